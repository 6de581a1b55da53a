from typing import Annotated

from typer import Option

from monitor.cli.log_options import LogFile, LogFlags, load_log, with_log_options
from monitor.cli.options import Broker, Config, Models, Namespace, configure
from monitor.cli.terminal import progress_bar


@with_log_options
def command(
    log: LogFile,
    all_open: Annotated[
        bool, Option("--all-open", help="The export holds only open cases.")
    ] = False,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
    *,
    log_flags: LogFlags,
) -> None:
    """Load the cases that were already open when the monitor was switched on."""
    from model.events import Trace
    from monitor.backfill import backfill, select_cases

    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=log_flags)
    traces = load_log(log, settings).traces
    if all_open:
        traces = [Trace(trace.case_id, trace.events, finished=False) for trace in traces]
    selection = select_cases(traces, settings.cases)
    with progress_bar("Backfilling") as progress:
        backfill(selection, settings, progress)
    print(
        f"Handed over {len(selection.open):,} open cases, each of which a worker will predict "
        f"once, and {len(selection.resting):,} that look finished but can reopen."
    )
    if not selection.open:
        print("If some should be open, set cases.end_activities or pass --all-open.")
