"""The workers' and the trainer's messages, made by hand, as (kind of topic, case id, value)."""

import base64
from collections import defaultdict

from model.events import Event, format_time
from monitor.kafka.topics import Names
from monitor.messages import FinishedCase, case_parts, encode
from tests.streams import send
from tests.traces import HOUR, START


def at(hour):
    return format_time(START + round(hour * HOUR))


def prediction(case_id, position=1, activity="A", path="BC", hour=None, hours_left=2, **fields):
    path = list(path)
    forecast = {
        "path": path,
        "next": dict.fromkeys(path[:1], 0.75),
        "ends": 0.25 if path else 1,
        "chances": dict.fromkeys(path, 0.75),
        "remaining_seconds": {
            name: share * hours_left * 3600
            for name, share in (("p10", 0.5), ("p50", 1), ("p90", 2))
        },
        "surprise": {"probability": 0.9, "unknown_activity": False},
    }
    message = {
        "schema": 1,
        "case_id": case_id,
        "run": "0:0",
        "position": position,
        "activity": activity,
        "timestamp": at(position - 1 if hour is None else hour),
        "model": "v1",
        "strategy": "beam_normalized",
        "suffix": path,
        "probability": 0.5,
        "alternatives": [{"suffix": [*path[:1], "Z"], "probability": 0.125}],
        "forecast": forecast,
        "closed": False,
        "flags": [],
        "source": {"partition": 0, "offset": position},
    }
    if fields.get("closed"):
        message |= {"suffix": [], "alternatives": [], "forecast": None}
    return "predictions", case_id, encode(message | fields)


def predictions(case_id, activities, closed=False, **fields):
    """One for each event, each foretelling the rest."""
    return [
        prediction(
            *(case_id, position, activity, activities[position:] or "Z"),
            closed=closed and position == len(activities),
            **fields,
        )
        for position, activity in enumerate(activities, 1)
    ]


def finished(case_id, activities, outcome="ended", run="0:0"):
    events = [Event(name, START + step * HOUR) for step, name in enumerate(activities)]
    (part,) = case_parts(FinishedCase(case_id, run, outcome, [], events))
    return "cases", case_id, part


def alert(case_id, state="raised", rule="Late", hour=1, run="0:0"):
    message = {
        "schema": 1,
        "id": f"{case_id} {run} {rule}",
        "case_id": case_id,
        "run": run,
        "rule": rule,
        "kind": "deadline",
        "state": state,
        "timestamp": at(hour),
        "summary": "It is likely to be late.",
        "evidence": {"risk": 0.8, "deadline": at(48)},
    }
    return "alerts", case_id, encode(message)


def rejection(offset, value=b"{", reason="invalid_json"):
    message = {
        "schema": 1,
        "reason": reason,
        "detail": "It cannot be read.",
        "source": {"partition": 0, "offset": offset},
        "value_base64": base64.b64encode(value).decode(),
        "truncated": False,
    }
    return "rejected", "", encode(message)


def report(kind, hour, model="v1", **fields):
    usual = {
        "accuracy": {"cases": 50, "predictions": 200, "similarity": 0.8, "next_activity": 0.9},
        "drift": {"before": 0.8, "after": 0.5},
        "decision": {
            **{"trigger": "drift", "verdict": "promoted", "current": "v1"},
            **{"finished_cases": 500, "open_cases": 50, "scores": None, "began": at(hour)},
        },
    }
    message = {"schema": 1, "type": kind, "time": at(hour), "model": model}
    return "models", kind, encode(message | usual[kind] | fields)


def produce(settings, producer, messages):
    by_topic = defaultdict(list)
    for kind, case_id, value in messages:
        by_topic[getattr(Names.of(settings), kind)].append((case_id.encode(), value))
    for topic, records in by_topic.items():
        send(producer, topic, records)
