"""Predictions for prefixes of cases, from a checkpoint and the compiled kernels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, starmap
from operator import itemgetter
from zlib import crc32

import msgspec
import numpy as np

from model.cache import EncoderCache, Encoding
from model.checkpoint import Checkpoint
from model.events import Event
from model.features import ACTIVITY, UNKNOWN, Span
from model.kernels.arrays import Floats, Ints, Longs
from model.kernels.batch import BEAM, Plan, foretell_one, predict_batch
from model.kernels.beam import MOST_SUFFIXES, make_beam
from model.kernels.decoder import pack_decoder
from model.kernels.encoder import pack_encoder
from model.kernels.forecast import make_forecaster
from model.kernels.ranking import make_ranking
from model.kernels.results import ACTIVITIES, LISTS, NUMBERS, make_results, rounded_in_python
from model.kernels.sampling import make_futures
from model.kernels.search import DRAWN, GIVEN, LIKELIEST, Search
from model.kernels.timing import pack_timing
from model.kernels.tree import make_tree
from model.lasting import Lasting
from model.prediction import (
    Forecast,
    ForecastSettings,
    Prediction,
    Quantiles,
    SearchSettings,
)
from model.remaining import LEVELS, P10, P50, P90
from model.settings import NetworkSettings

__all__ = ["Encoding", "Predictor", "Request", "compile_kernels"]

# A case's id, its events, how many of them form the prefix, and its handle on the cache.
Request = tuple[str, list[Event], int, Encoding]

CACHE_BYTES = 256 * 2**20
BATCH = 256  # requests in one call of the kernels
MOST_NEXT, MOST_CHANCES = 10, 40
LONGEST_SUFFIX = 500
SUFFIX_BYTES = 64_000  # as JSON. A message holds at most seven suffixes.
RARE_START = 0.001
RULES = {"argmax": LIKELIEST, "random": DRAWN, "consensus": GIVEN}


class Predictor:
    """A prediction depends on the model, the settings, the case's id and its prefix, and no more.

    A predictor works in arrays of its own, so only one thread may use it at a time.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        search: SearchSettings,
        forecast: ForecastSettings,
        cache_bytes: int = CACHE_BYTES,
    ) -> None:
        self.checkpoint = checkpoint
        self._labels = np.array(["", *checkpoint.activities], dtype=object)
        self._seed = crc32(checkpoint.fingerprint.encode())
        self._cache = EncoderCache(checkpoint, cache_bytes)
        self._encoder, self._timing = pack_encoder(checkpoint), pack_timing(checkpoint)
        self._search = _make_search(checkpoint, search, forecast)
        samples, ids, limit = self._search.samples, self._search.ids, self._search.limit
        self._forecaster = make_forecaster(samples, ids, limit)
        self._plan = _make_plan(checkpoint, search, forecast)
        self._rows, self._events = search.width + samples, 0
        self._attend_to(NetworkSettings().window)
        self.watch(())

    @property
    def hits(self) -> int:
        """How often a case's earlier events were found in the cache."""
        return self._cache.hits

    @property
    def misses(self) -> int:
        """How often they had to be encoded again. A case's first event is neither."""
        return self._cache.misses

    def warm(self) -> None:
        """Loads the kernels from disk, or compiles them, so that the first event does not wait."""
        request = ("", [Event("", 0)], 1, Encoding())
        self.predict([request])
        self._lasting((*request[:3], Encoding()))

    def watch(self, labels: Iterable[str]) -> None:
        """Lists these activities in every forecast's `chances`, however unlikely they are."""
        ids = self.checkpoint.features.indexes[ACTIVITY]
        self._watched = sorted(ids.keys() & set(labels))
        watched = np.array([ids[name] for name in self._watched], np.int32)
        self._plan = self._plan._replace(watched=watched)
        lists = MOST_SUFFIXES + 4
        entries = lists * max(self._search.limit, MOST_CHANCES) + len(watched)
        self._results = make_results(BATCH * lists, BATCH * entries)

    def knows(self, event: Event) -> bool:
        return self.checkpoint.features.activity_id(event) != UNKNOWN

    def is_plausible_start(self, event: Event) -> bool:
        """Whether cases begin like this. Nothing speaks against an activity that is new."""
        activity = self.checkpoint.features.activity_id(event)
        return activity == UNKNOWN or bool(self._plan.first_shares[activity] >= RARE_START)

    def predict(self, requests: Sequence[Request]) -> list[Prediction]:
        predictions: list[Prediction] = []
        for first in range(0, len(requests), BATCH):
            batch = requests[first : first + BATCH]
            self._run(batch)
            predictions += self._unpack(batch)
        return predictions

    def chance_of_lasting(self, request: Request, elapsed_seconds: float, seconds: float) -> float:
        """P(remaining > seconds | remaining > elapsed), both counted from the last event."""
        lasting = self._lasting(request)
        return (
            0.0 if _is_past_milestone(request) else lasting.chance_after(elapsed_seconds, seconds)
        )

    def remaining_after(self, request: Request, elapsed_seconds: float) -> Quantiles:
        """The remaining seconds from the last event, given that so many have gone by since."""
        lasting = self._lasting(request)
        if _is_past_milestone(request):
            return {"p10": 0.0, "p50": 0.0, "p90": 0.0}
        p10, p50, p90 = (
            rounded_in_python(lasting.quantile_after(elapsed_seconds, float(LEVELS[level])))
            for level in (P10, P50, P90)
        )
        return {"p10": p10, "p50": p50, "p90": p90}

    def _attend_to(self, length: int) -> None:
        """Sizes the arrays for a prefix this long."""
        window = self._plan.window
        if self._events < min(length, window):
            self._events = min(2 * length, window)
            self._decoder = pack_decoder(self.checkpoint, self._rows, self._events)
            self._cache.reserve(self._events + 1)

    def _prepare(self, requests: Sequence[Request]) -> tuple[Longs, Ints, Floats]:
        """The kernels' jobs, and the inputs of the events that are not in the cache."""
        self._attend_to(max(map(itemgetter(2), requests)))
        claim, seed = self._cache.claim, self._seed
        jobs: list[int] = []
        spans: list[Span] = []
        try:
            for case_id, events, length, encoding in requests:
                jobs += claim(events, length, encoding, spans)
                jobs += length, crc32(case_id.encode("utf-8", "surrogatepass"), seed)
            ids, floats = self.checkpoint.features.encode(spans)
        except BaseException:
            self._cache.forget()  # handles now name rows that will never be written
            raise
        return np.array(jobs, np.int64).reshape(len(requests), -1), ids, floats

    def _lasting(self, request: Request) -> Lasting:
        jobs, ids, floats = self._prepare([request])
        foretell_one(jobs[0], ids, floats, self._encoder, self._cache.ring, self._timing)
        return Lasting([0.0, *self._timing.seconds.tolist()], self._timing.unit)

    def _run(self, requests: Sequence[Request]) -> None:
        jobs, ids, floats = self._prepare(requests)
        predict_batch(
            jobs,
            ids,
            floats,
            self._plan,
            self._encoder,
            self._cache.ring,
            self._decoder,
            self._timing,
            self._search,
            self._forecaster,
            self._results,
        )

    def _unpack(self, requests: Sequence[Request]) -> Iterator[Prediction]:
        """Reads the results in the order in which `predict_batch` wrote them."""
        activities, cuts, numbers, sizes = self._results
        names = self._labels[activities[: sizes[ACTIVITIES]]].tolist()
        lists = map(names.__getitem__, starmap(slice, pairwise(cuts[: 1 + sizes[LISTS]].tolist())))
        values = iter(numbers[: sizes[NUMBERS]].tolist())
        with_forecast = self._plan.forecast
        for request in requests:
            suffixes = int(next(values))
            yield {
                "suffix": next(lists),
                "probability": next(values),
                "alternatives": [
                    {"suffix": next(lists), "probability": next(values)} for _ in range(1, suffixes)
                ],
                "forecast": self._forecast(request, lists, values) if with_forecast else None,
            }

    def _forecast(
        self, request: Request, lists: Iterator[list[str]], values: Iterator[float]
    ) -> Forecast:
        forecast: Forecast = {
            "path": next(lists),
            "next": dict(zip(next(lists), values, strict=False)),
            "ends": next(values),
            "chances": dict(zip(next(lists) + self._watched, values, strict=False)),
            "remaining_seconds": {"p10": next(values), "p50": next(values), "p90": next(values)},
            "surprise": {
                "probability": next(values),
                "unknown_activity": not self.knows(request[1][request[2] - 1]),
            },
        }
        if _is_past_milestone(request):
            forecast["remaining_seconds"] = {"p10": 0.0, "p50": 0.0, "p90": 0.0}
        return forecast


def compile_kernels() -> None:
    """Loads or compiles the kernels before there is a model. They are the same for every model."""
    blank = Checkpoint.blank(["A"], NetworkSettings())
    Predictor(blank, SearchSettings(), ForecastSettings(), cache_bytes=0).warm()


def _is_past_milestone(request: Request) -> bool:
    reached = request[3].milestone_at
    return reached is not None and reached <= request[2]


def length_limit(checkpoint: Checkpoint) -> int:
    """No suffix is longer than the longest trace seen, nor so long that a message grows large."""
    widest = max((len(msgspec.json.encode(name)) for name in checkpoint.activities), default=0)
    return max(min(checkpoint.longest_trace, LONGEST_SUFFIX, SUFFIX_BYTES // (widest + 1)), 1)


def _make_search(
    checkpoint: Checkpoint, search: SearchSettings, forecast: ForecastSettings
) -> Search:
    ids, limit = 1 + len(checkpoint.activities), length_limit(checkpoint)
    samples = forecast.samples
    if not samples and search.strategy == "consensus":
        samples = ForecastSettings().samples
    return Search(
        tree=make_tree(1 + (search.width + samples) * limit),
        beam=make_beam(search.width, 0 if search.strategy == "beam" else search.alpha, ids, limit),
        futures=make_futures(samples),
        samples=samples,
        ids=ids,
        limit=limit,
        first_step=np.zeros(ids, np.float32),
        suffix=np.zeros(limit, np.int32),
    )


def _make_plan(checkpoint: Checkpoint, search: SearchSettings, forecast: ForecastSettings) -> Plan:
    firsts = [0, *(checkpoint.first_activities.get(name, 0) for name in checkpoint.activities)]
    return Plan(
        rule=RULES.get(search.strategy, BEAM),
        forecast=forecast.samples > 0,
        window=checkpoint.recipe.network.window,
        next=make_ranking(MOST_NEXT),
        chances=make_ranking(MOST_CHANCES),
        watched=np.zeros(0, np.int32),
        first_shares=np.array(firsts) / max(sum(firsts), 1),
    )
