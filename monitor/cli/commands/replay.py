"""aston replay"""

import math
from typing import TYPE_CHECKING, Annotated

from typer import Option

from model.errors import UserError
from monitor.cli.log_options import LogFile, LogFlags, load_log, with_log_options
from monitor.cli.options import Broker, Config, Models, Namespace, configure
from monitor.cli.output import json_output
from monitor.cli.terminal import note, progress_bar

if TYPE_CHECKING:
    from model.events import Trace
    from monitor.config import Settings
    from monitor.replay import Plan


@with_log_options
def command(
    log: LogFile,
    speed: Annotated[
        float | None, Option(metavar="X", help="Keep the log's pauses, X times shorter.")
    ] = None,
    rate: Annotated[float | None, Option(metavar="N", help="Send N events a second.")] = None,
    stdout: Annotated[
        bool, Option("--stdout", help="Print the messages in place of sending them.")
    ] = False,
    shift_to_now: Annotated[
        bool, Option("--shift-to-now", help="Move all times, so that the log ends as it is sent.")
    ] = False,
    loop: Annotated[bool, Option("--loop", help="Repeat for ever, with fresh case ids.")] = False,
    laps: Annotated[
        int | None, Option(metavar="N", min=1, help="Loop, but only N times in all.")
    ] = None,
    untrained: Annotated[
        bool, Option("--untrained", help="Only the cases that the current model never saw.")
    ] = False,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
    *,
    log_flags: LogFlags,
) -> None:
    """Send a log to Kafka as a stream of events, at full speed unless paced."""
    from monitor.replay import Plan, replay_to_kafka

    _check_pace(speed, rate)
    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=log_flags)
    plan = Plan(speed, rate, shift_to_now, laps or (None if loop else 1))
    traces = load_log(log, settings).traces
    if untrained:
        traces = _untrained(traces, settings)
    if stdout:
        _print(traces, plan)
        return
    with progress_bar("Replaying") as progress:
        sent = replay_to_kafka(traces, plan, settings, progress)
    note(f"Sent {sent:,} events.")


def _check_pace(speed: float | None, rate: float | None) -> None:
    if speed is not None and rate is not None:
        raise UserError("Give --speed or --rate, not both.")
    for option, value in (("--speed", speed), ("--rate", rate)):
        if value is not None and not 0 < value < math.inf:
            raise UserError(f"{option} must be a number above 0. Leave it out for full speed.")


def _untrained(traces: "list[Trace]", settings: "Settings") -> "list[Trace]":
    from monitor.store import ModelStore

    trained = ModelStore(settings.models).trained_cases()
    unseen = [trace for trace in traces if trace not in trained]
    if not unseen:
        raise UserError("The current model was trained on every case of this log.")
    note(f"The current model was not trained on {len(unseen):,} of these cases.")
    return unseen


def _print(traces: "list[Trace]", plan: "Plan") -> None:
    from monitor.replay import replay

    paced = plan.speed or plan.rate
    with json_output() as out:

        def send(key: bytes, value: bytes) -> None:
            out.write(value + b"\n")
            if paced:
                out.flush()

        replay(traces, plan, send)
