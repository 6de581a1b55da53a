"""XES through pm4py."""

from pathlib import Path

from model.events import Event, Trace, to_time


def read_xes(path: Path) -> list[Trace]:
    import pm4py

    log = pm4py.read_xes(
        str(path.resolve()),
        variant="iterparse",
        return_legacy_log_object=True,
        encoding=None,
        show_progress_bar=False,
    )
    traces = []
    for trace in filter(None, log):
        attributes = {k: v for k, v in trace.attributes.items() if isinstance(v, str | int | float)}
        case_id = str(attributes.pop("concept:name"))
        events = [
            Event(
                event["concept:name"],
                to_time(event["time:timestamp"]),
                event.get("org:resource"),
                event.get("lifecycle:transition", "").lower() or None,
                attributes=None if position else attributes or None,
            )
            for position, event in enumerate(sorted(trace, key=lambda e: e["time:timestamp"]))
        ]
        traces.append(Trace(case_id, events))
    return traces
