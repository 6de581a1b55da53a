"""Traces written as short strings."""

from msgspec.structs import replace

from model.events import SECOND, Event, Trace

START = 1_709_542_800 * SECOND  # 2024-03-04T09:00:00Z
HOUR = 3600 * SECOND


def trace(activities, case_id="case", start=START, finished=True):
    events = [Event(name, start + step * HOUR) for step, name in enumerate(activities)]
    return Trace(case_id, events, finished)


def log(*variants, copies=1):
    return [
        trace(variant, f"c{number}", START + number * HOUR)
        for number, variant in enumerate(variants * copies)
    ]


def shuffled(case, random):
    """The case with its activities in a random order, but for the first."""
    first, *rest = case.events
    moved = [
        replace(event, time=place.time)
        for event, place in zip(random.sample(rest, len(rest)), rest, strict=True)
    ]
    return Trace(case.case_id, [first, *moved], case.finished)
