"""Traces written as short strings."""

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
