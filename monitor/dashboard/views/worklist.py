"""Cases as rows."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from model.events import clamped_datetime
from monitor.dashboard.case import Case, Outlook
from monitor.dashboard.index import Query
from monitor.dashboard.register import Register

STEPS_SHOWN = 8
CHOICES = 500


class Named(msgspec.Struct):
    case_id: str
    run: str | None


def page(register: Register, query: Query, now: int) -> dict[str, Any]:
    total, cases = register.index.select(query, now)
    flow = register.flow
    return {
        "total": total,
        "cases": [row(case, flow.with_lifecycle) for case in cases],
        "late": register.index.count(Query(only="late"), now),
        "activities": dict(flow.open.most_common(CHOICES)),
        "rules": dict(flow.rules.most_common(CHOICES)),
    }


def lookup(register: Register, wanted: Iterable[Named]) -> dict[str, Any]:
    cases = (register.find((each.case_id, each.run)) for each in wanted)
    return {"cases": [case and row(case, register.flow.with_lifecycle) for case in cases]}


def row(case: Case, with_lifecycle: bool) -> dict[str, Any]:
    last, outlook = case.steps[-1], case.outlook
    return {
        "case_id": case.case_id,
        "run": case.run,
        "outcome": case.outcome,
        "flags": case.flags,
        "events": case.position,
        "started": clamped_datetime(case.steps[0].time),
        "last_event": clamped_datetime(last.time),
        "resource": last.resource,
        "recent": [step.label(with_lifecycle) for step in case.steps[-STEPS_SHOWN:]],
        "expected": outlook and expectation(outlook, STEPS_SHOWN),
        "alerts": case.alerts.raised if case.alerts and not case.outcome else [],
    }


def expectation(outlook: Outlook, steps: int) -> dict[str, Any]:
    return {
        "path": outlook.path[:steps],
        "steps": outlook.path_length,
        "confidence": outlook.confidence,
        "finish": finish(outlook),
    }


def finish(outlook: Outlook) -> dict[str, datetime] | None:
    if outlook.finish is None:
        return None
    return dict(zip(("p10", "p50", "p90"), map(clamped_datetime, outlook.finish), strict=True))
