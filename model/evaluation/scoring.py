"""Scoring one approach on one split."""

import gc
import time
from collections.abc import Iterator

from model.checkpoint import Checkpoint
from model.evaluation.baselines import CountingBaseline, MedianBaseline
from model.evaluation.forecasts import tally_forecasts, tally_time_errors
from model.evaluation.pool import Progress
from model.evaluation.prefixes import Alphabet, Prefix, batches, remaining_times
from model.evaluation.splits import Split
from model.evaluation.suffixes import tally_suffixes
from model.evaluation.tally import Scores, Tally
from model.events import has_lifecycles
from model.prediction import ForecastSettings, Prediction, SearchSettings
from model.predictor import Encoding, Predictor, Request


def score_model(
    checkpoint: Checkpoint,
    search: SearchSettings,
    forecast: ForecastSettings,
    split: Split,
    progress: Progress,
) -> Scores:
    predictor = Predictor(checkpoint, search, forecast)
    predictor.warm()
    alphabet = Alphabet(checkpoint.with_lifecycle)
    activities = frozenset(checkpoint.activities)
    tally = Tally()
    tested = batches(split, alphabet, checkpoint.recipe.features.milestone)
    done, total = 0, split.tested_events
    for prefixes, predictions, seconds in predict_batches(predictor, tested):
        tally.average("microseconds", [1e6 * seconds / len(prefixes)] * len(prefixes))
        tally_suffixes(tally, prefixes, [alphabet.spell(one["suffix"]) for one in predictions])
        pairs = zip(prefixes, (one["forecast"] for one in predictions), strict=True)
        if forecasts := [(prefix, cast) for prefix, cast in pairs if cast]:
            tally_forecasts(tally, forecasts, activities)
        done += len(prefixes)
        progress(done, total)
    return tally.scores(prefixes=tally.count("similarity"))


def predict_batches(
    predictor: Predictor, tested: Iterator[list[Prefix]]
) -> Iterator[tuple[list[Prefix], list[Prediction], float]]:
    """Each batch with its predictions, made as a worker makes them, and their CPU time."""
    encoding = Encoding()
    for prefixes in tested:
        requests: list[Request] = []
        for prefix in prefixes:
            if prefix.is_first:
                encoding = Encoding()
            requests.append((prefix.trace.case_id, prefix.trace.events, prefix.length, encoding))
        # Collecting the logs' and the libraries' objects would be charged to the predictions.
        gc.freeze()
        start = time.process_time()
        predictions = predictor.predict(requests)
        seconds = time.process_time() - start
        gc.unfreeze()
        yield prefixes, predictions, seconds


def score_counting(split: Split, milestone: str | None, progress: Progress) -> Scores:
    alphabet = Alphabet(has_lifecycles(split.known))
    counting = CountingBaseline(
        alphabet.spell(alphabet.labels(trace)) for trace in split.known if trace.finished
    )
    timelines = [
        list(zip(alphabet.labels(trace), remaining_times(trace, milestone), strict=False))
        for trace in split.known
    ]
    medians = MedianBaseline(step for timeline in timelines for step in timeline)
    open_medians = MedianBaseline(step for timeline in timelines for step in timeline[:-1])
    tally = Tally()
    done, total = 0, split.tested_events
    for prefixes in batches(split, alphabet, milestone):
        suffixes = [counting.predict(prefix.spelling[: prefix.length]) for prefix in prefixes]
        tally_suffixes(tally, prefixes, suffixes)
        timed = [prefix for prefix in prefixes if prefix.remaining is not None]
        _tally_medians(tally, "remaining_mae", timed, medians)
        waiting = [prefix for prefix in timed if prefix.is_waiting]
        _tally_medians(tally, "open_remaining_mae", waiting, open_medians)
        done += len(prefixes)
        progress(done, total)
    return tally.scores(prefixes=tally.count("similarity"))


def _tally_medians(
    tally: Tally, name: str, prefixes: list[Prefix], medians: MedianBaseline
) -> None:
    seconds = [medians.predict(prefix.labels[prefix.length - 1]) for prefix in prefixes]
    tally_time_errors(tally, name, prefixes, seconds)
