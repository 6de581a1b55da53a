from typing import TYPE_CHECKING, Annotated

from typer import Option, confirm

from monitor.cli.options import Broker, Config, Models, Namespace, configure
from monitor.cli.terminal import progress_bar

if TYPE_CHECKING:
    from monitor.config import Settings
    from monitor.kafka.names import Names
    from monitor.reset import Plan, Target


def command(
    to: Annotated[
        str,
        Option(
            "--to",
            metavar="earliest|latest|TIME",
            help="Where in the input to go on from. TIME is that of the Kafka records, "
            "as in 2024-03-04T09:00.",
        ),
    ],
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
) -> None:
    """Forget all cases and start again. The input topic and the models stay as they are."""
    from monitor.reset import Reset

    settings = configure(config, broker=broker, models=models, namespace=namespace)
    reset = Reset(settings, _target(to, settings))
    print(_preview(reset.plan(), reset.names), flush=True)
    if not yes:
        confirm("Reset?", abort=True, err=True)
    with progress_bar("Resetting") as progress:
        reset.run(progress)
    print("Done. Run `aston backfill` if you need the open cases back, and start the workers.")


def _target(text: str, settings: "Settings") -> "Target":
    from model.errors import UserError
    from model.event_message import BadEvent, parse_time

    if (word := text.lower()) in ("earliest", "latest"):
        return "earliest" if word == "earliest" else "latest"
    try:
        return parse_time(text, settings.events.timezone)
    except BadEvent:
        raise UserError(
            f"--to {text} is not earliest, latest or a time such as 2024-03-04T09:00."
        ) from None


def _preview(plan: "Plan", names: "Names") -> str:
    lines = [
        "A reset will:",
        f"  forget {plan.open_cases:,} open and {plan.ended_cases:,} ended cases in {names.state}",
        f"  drop whatever waits in {names.inbox}, such as a backfill",
        f"  clear {plan.alerts:,} standing alerts in {names.alerts}",
    ]
    if names.open_cases:
        lines.append(f"  remove {plan.rows:,} rows from {names.open_cases}")
    ahead = f"with about {plan.messages_ahead:,} messages to read"
    lines.append(f"  go on in {names.events} {ahead if plan.messages_ahead else 'from its end'}")
    lines.append("The input, the models and what was already published stay as they are.")
    return "\n".join(lines)
