"""Fitting vocabularies and scales to traces."""

from collections import Counter

import msgspec
import numpy as np

from model.errors import UserError
from model.events import Trace, has_lifecycles, is_named, label
from model.features import TIME_FEATURES, YEAR, Features, as_category, as_number
from model.logs.unfinished import end_of_log
from model.settings import FeatureSettings

MOST_ACTIVITIES = 5_000
MOST_CATEGORIES = 10_000  # of each attribute, and resources. Rarer ones count as unknown.
CYCLES = slice(5, TIME_FEATURES)
SEASON = slice(9, TIME_FEATURES)


def fit_features(
    traces: list[Trace], settings: FeatureSettings, known: Features | None = None
) -> Features:
    """Ids that `known` has given out keep their meaning."""
    _check_names(traces, settings)
    with_lifecycle = known.with_lifecycle if known else has_lifecycles(traces)
    events = [event for trace in traces for event in trace.events]
    found = [
        Counter(label(event, with_lifecycle) for event in events),
        Counter(event.resource or "" for event in events),
        *(
            Counter(as_category(e.attributes.get(name)) for e in events if e.attributes)
            for name in settings.categorical
        ),
    ]
    old = known.vocabularies if known else [[] for _ in found]
    activities = list(dict.fromkeys(old[0] + sorted(found[0])))
    if len(activities) > MOST_ACTIVITIES:
        raise UserError(
            f"There are {len(activities):,} different activities, and the limit is "
            f"{MOST_ACTIVITIES:,}. Check that the activity column holds no ids or free text."
        )
    unscaled = Features(
        with_lifecycle=with_lifecycle,
        categorical=settings.categorical,
        numeric=settings.numeric,
        vocabularies=[activities, *map(_grown, old[1:], found[1:])],
        tick=_tick(traces),
        centres=[],
        gains=[],
    )
    return _with_scales(unscaled, traces)


def _check_names(traces: list[Trace], settings: FeatureSettings) -> None:
    events = [event for trace in traces for event in trace.events]
    present = {name for event in events for name in event.attributes or ()}
    for name in settings.categorical + settings.numeric:
        if name not in present:
            raise UserError(
                f"No event has the attribute {name!r} that [features] names. "
                f"Found: {', '.join(sorted(present)[:30]) or 'none'}."
            )
    for name in settings.numeric:
        if all(np.isnan(as_number(e.attributes.get(name))) for e in events if e.attributes):
            raise UserError(f"The attribute {name!r} holds no numbers. Is it categorical?")
    milestone = settings.milestone
    if milestone is not None and not any(is_named(event, (milestone,)) for event in events):
        activities = ", ".join(sorted({event.activity for event in events})[:30])
        raise UserError(f"No event is the milestone {milestone!r}. Activities: {activities}.")


def _grown(names: list[str], found: Counter[str]) -> list[str]:
    commonest = [name for name, _ in found.most_common() if name]
    return list(dict.fromkeys(names + commonest))[:MOST_CATEGORIES]


def _tick(traces: list[Trace]) -> float:
    gaps = np.concatenate([np.diff([event.time for event in trace.events]) for trace in traces])
    return float(np.quantile(gaps[gaps > 0], 0.1)) if (gaps > 0).any() else 1.0


def _with_scales(features: Features, traces: list[Trace]) -> Features:
    raw = features.measure([(trace.events, 0, len(trace.events)) for trace in traces])[1]
    centres, spreads = np.nanmean(raw, axis=0), np.nanstd(raw, axis=0)
    gains = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)
    centres[CYCLES], gains[CYCLES] = 0, 1
    # A cycle that the log does not go through twice would be learnt as a trend, and run past.
    span = end_of_log(traces) - min(t.events[0].time for t in traces)
    if span < 2 * YEAR:
        gains[SEASON] = 0
    return msgspec.structs.replace(features, centres=centres.tolist(), gains=gains.tolist())
