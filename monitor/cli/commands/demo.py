import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monitor.cli.log_options import LogFlags, load_log, with_log_options
from monitor.cli.options import Config, configure
from monitor.cli.terminal import note


@with_log_options
def command(
    log: Annotated[
        Path | None, Argument(metavar="[LOG]", help="Your event log (default: a simulated one).")
    ] = None,
    once: Annotated[bool, Option("--once", help="Replay briefly, and then exit.")] = False,
    rate: Annotated[int | None, Option(metavar="N", min=1, help="Events a second.")] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The dashboard's (default: a free one).")
    ] = 0,
    config: Config = None,
    *,
    log_flags: LogFlags,
) -> None:
    """Run everything at once on an embedded broker: no Kafka, data or settings needed."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background job ignores it
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    note("Starting the demo. Ctrl-C ends it, and leaves nothing behind.")

    from monitor.cli.demo_view import demo_view, summary
    from monitor.demo.run import run_demo
    from monitor.demo.scenario import loan_office, users_log
    from monitor.logging import configure_logging

    if log is None:
        scenario = loan_office(once)
    else:
        settings = configure(config, flags=log_flags)
        scenario = users_log(log.name, load_log(log, settings).traces, settings, once)
    configure_logging("error")
    with demo_view(scenario.title, scenario.zone) as show:
        status = run_demo(scenario, show, once=once, rate=rate, port=port)
    print(summary(status))
