"""Judging a challenger against the current model, on cases that neither has learnt from."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from model.checkpoint import Checkpoint
from model.evaluation.scores import similarity
from model.events import Trace, label
from model.prediction import ForecastSettings
from model.predictor import Encoding, Predictor
from monitor.config import Settings
from monitor.model_reports import GateScores
from monitor.store.trained_cases import TrainedCases, case_key

ONE_IN = 5
FEWEST_CASES = 10
MOST_CASES = 400
MOST_PREFIXES = 64  # of one case, so that a very long one neither stalls nor decides the gate
CACHE_BYTES = 32 * 2**20


def is_reserved(trace: Trace) -> bool:
    """Whether a case is kept for the gate. The trainer never learns from it, open or finished."""
    return int.from_bytes(case_key(trace)[:4]) % ONE_IN == 0


def gate_cases(traces: Iterable[Trace], trained: TrainedCases) -> list[Trace]:
    """The latest reserved cases that the current model, perhaps made from a log, has not seen."""
    unseen = [t for t in traces if len(t.events) > 1 and is_reserved(t) and t not in trained]
    return sorted(unseen, key=lambda trace: trace.events[-1].time)[-MOST_CASES:]


def judge(
    current: Checkpoint, challenger: Checkpoint, traces: list[Trace], settings: Settings
) -> GateScores:
    counts = np.array([len(_cuts(trace)) for trace in traces])
    old, new = (_totals(model, traces, settings) for model in (current, challenger))
    total = int(counts.sum())
    # One standard error of the mean gain. Prefixes of a case go together, so cases are the unit.
    residuals = new - old - counts * (new - old).sum() / total
    error = math.sqrt(len(traces) * residuals.var(ddof=1)) / total
    return {
        "cases": len(traces),
        "predictions": total,
        "current": round(float(old.sum()) / total, 4),
        "challenger": round(float(new.sum()) / total, 4),
        "margin": round(error, 4),
    }


def wins(scores: GateScores) -> bool:
    return scores["challenger"] - scores["current"] > scores["margin"]


def _cuts(trace: Trace) -> range:
    """Lengths of the prefixes to score. The whole trace is left out, as in live accuracy."""
    last = len(trace.events) - 1
    return range(1, last + 1, math.ceil(last / MOST_PREFIXES))


def _totals(checkpoint: Checkpoint, traces: list[Trace], settings: Settings) -> NDArray[np.float64]:
    """For each case, the sum of the similarities of the suffixes that a worker would publish."""
    sampled = settings.search.strategy == "consensus"
    forecast = settings.forecast if sampled else ForecastSettings(samples=0)
    predictor = Predictor(checkpoint, settings.search, forecast, CACHE_BYTES)
    return np.array([_total(predictor, trace) for trace in traces])


def _total(predictor: Predictor, trace: Trace) -> float:
    labels = [label(event, predictor.checkpoint.with_lifecycle) for event in trace.events]
    cuts, encoding = _cuts(trace), Encoding()
    predictions = predictor.predict([(trace.case_id, trace.events, cut, encoding) for cut in cuts])
    total = 0.0
    for cut, prediction in zip(cuts, predictions, strict=True):
        # An open case can only judge as many steps as it has taken.
        known = None if trace.finished else len(labels) - cut
        total += similarity(prediction["suffix"][:known], labels[cut:])
    return total
