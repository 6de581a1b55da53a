"""One case in full. However long it is, an answer holds a bounded part of it."""

from typing import Annotated, Any, NamedTuple

import msgspec
from rapidfuzz.distance import Levenshtein

from model.evaluation.scores import similarity
from model.events import clamped_datetime
from monitor.dashboard.case import PATH_STEPS, Case, Outlook, Step
from monitor.dashboard.register import Register
from monitor.dashboard.views.worklist import STEPS_SHOWN, expectation, finish, row

PAGE = 50
TREND_POINTS = 200
RUNS_SHOWN = 20

Count = Annotated[int, msgspec.Meta(ge=1)]


class Asked(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    run: str | None = None
    until: Count | None = None  # the last event of the page
    at: Count | None = None  # the position whose prediction is set beside what happened


class Answered(NamedTuple):
    outlook: Outlook
    step: Step
    rest: int  # the place of the first step that was still to come


def view(register: Register, asked: Asked) -> dict[str, Any] | None:
    runs = register.runs(asked.id)
    case = next((each for each in runs if asked.run in (None, each.run)), None)
    if case is None:
        return None
    with_lifecycle = register.flow.with_lifecycle
    labels = [step.label(with_lifecycle) for step in case.steps]
    answered = _answered(case)
    stop = min(asked.until or len(labels), len(labels))
    start = max(stop - PAGE, 0)
    ended = case.outcome == "ended"
    rests = {id(each.step): each.rest for each in answered if ended}
    prediction = case.prediction if case.outlook else None
    return row(case, with_lifecycle) | {
        "alerts": list((case.alerts or {}).values()),
        "runs": [
            {"run": each.run, "started": clamped_datetime(each.steps[0].time)}
            for each in runs[:RUNS_SHOWN]
        ],
        "prediction": prediction and {**prediction, "history": None},
        "held": len(labels),
        "timeline": [
            _entry(case.steps[place], place, labels, rests.get(id(case.steps[place])))
            for place in range(start, stop)
        ],
        "trend": [
            {"position": each.outlook.position, "finish": finish(each.outlook)}
            for each in answered[:: -(len(answered) // TREND_POINTS + 1)][::-1]
        ],
        "comparison": _comparison(answered, labels, asked.at)
        if case.outcome and answered
        else None,
    }


def _answered(case: Case) -> list[Answered]:
    """The predictions in the order they were made, which for late events is not that of time."""
    found = [(outlook, place) for place, step in enumerate(case.steps) if (outlook := step.outlook)]
    answered, rest = [], 0
    for outlook, place in sorted(found):
        rest = max(rest, place + 1)
        answered.append(Answered(outlook, case.steps[place], rest))
    return answered


def _entry(step: Step, place: int, labels: list[str], rest: int | None) -> dict[str, Any]:
    outlook = step.outlook
    return {
        "number": place + 1,
        "label": labels[place],
        "time": clamped_datetime(step.time),
        "resource": step.resource,
        "notes": step.notes,
        "model": step.model,
        "position": outlook and outlook.position,
        "probability": outlook and outlook.probability,
        "expected": outlook and expectation(outlook, STEPS_SHOWN),
        "similarity": None if outlook is None or rest is None else _score(outlook, labels, rest),
    }


def _score(outlook: Outlook, labels: list[str], rest: int) -> float:
    return round(similarity(outlook.path, labels[rest : rest + PATH_STEPS]), 4)


def _comparison(answered: list[Answered], labels: list[str], at: int | None) -> dict[str, Any]:
    earlier = [each for each in answered if each.outlook.position <= (at or 0)]
    outlook, _, rest = earlier[-1] if earlier else answered[0]
    actual = labels[rest : rest + PATH_STEPS]
    return {
        "position": outlook.position,
        "first": answered[0].outlook.position,
        "last": answered[-1].outlook.position,
        "after": labels[rest - 1],
        "pairs": aligned(list(outlook.path), actual),
        "predicted_steps": outlook.path_length,
        "actual_steps": len(labels) - rest,
        "similarity": _score(outlook, labels, rest),
        "finish": finish(outlook),
    }


def aligned(predicted: list[str], actual: list[str]) -> list[tuple[str | None, str | None]]:
    """The two side by side with the fewest differences. None stands opposite an extra step."""
    return [
        (
            predicted[block.src_start + step] if block.tag != "insert" else None,
            actual[block.dest_start + step] if block.tag != "delete" else None,
        )
        for block in Levenshtein.opcodes(predicted, actual)
        for step in range(max(block.src_end - block.src_start, block.dest_end - block.dest_start))
    ]
