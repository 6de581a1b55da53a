"""The worklist as CSV, made a little at a time."""

import asyncio
import io
from collections.abc import AsyncIterator, Sequence
from typing import Any

from model.events import LAST_TIME, format_time
from model.logs.export import write_csv
from monitor.dashboard.case import Case, expected_path
from monitor.dashboard.index import Query
from monitor.dashboard.register import Register

CHUNK_STEPS = 2000
# Excel spills what exceeds 32,767 UTF-16 units into a new row, where it could be a formula.
CELL_CHARACTERS = 16_000
HEADER = (
    *("case_id", "run", "state", "events", "started_at", "last_event_at", "last_activity"),
    *("resource", "path_so_far", "expected_path", "confidence"),
    *("earliest_finish", "expected_finish", "latest_finish", "alerts", "flags"),
)


async def csv_chunks(register: Register, query: Query, now: int) -> AsyncIterator[bytes]:
    """Every case that matches now, each as it stands when its turn comes."""
    _, cases = register.index.select(query, now, whole=True)
    yield _encoded([HEADER], "utf-8-sig")  # without the mark, Excel reads another encoding
    rows, steps = [], 0
    for case in cases:
        rows.append(_row(case, register.flow.with_lifecycle))
        steps += 10 + len(case.steps)
        if steps >= CHUNK_STEPS or case is cases[-1]:
            yield _encoded(rows, "utf-8")
            rows, steps = [], 0
            await asyncio.sleep(0)


def _encoded(rows: Sequence[Sequence[Any]], encoding: str) -> bytes:
    text = io.StringIO()
    write_csv(text, (), rows)
    return text.getvalue().encode(encoding)


def _row(case: Case, with_lifecycle: bool) -> list[object]:
    labels = [step.label(with_lifecycle) for step in case.steps]
    last, outlook = case.steps[-1], case.outlook
    is_cut = outlook and len(outlook.path) < outlook.path_length
    prediction = case.prediction if is_cut else None  # unpacking it is slow
    finish = outlook and outlook.finish
    raised = case.alerts.raised if case.alerts and not case.outcome else []
    return [
        *(case.case_id, case.run, case.outcome or "open", case.position),
        *(format_time(case.steps[0].time), format_time(last.time), labels[-1], last.resource),
        _path(labels),
        outlook and _path(expected_path(prediction) if prediction else outlook.path),
        outlook and outlook.confidence,
        *([format_time(min(time, LAST_TIME)) for time in finish] if finish else [None] * 3),
        "; ".join(alert.rule for alert in raised),
        "; ".join(case.flags),
    ]


def _path(labels: Sequence[str]) -> str:
    text, half = " > ".join(labels), CELL_CHARACTERS // 2
    return text if len(text) <= CELL_CHARACTERS else f"{text[:half]} … {text[-half:]}"
