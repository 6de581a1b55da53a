"""What counting alone achieves. A model is worth its cost only where it does better."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

CONTEXT = 3
ENOUGH_EXAMPLES = 10
FINALISTS = 64
FIRST_JURY = 32


class CountingBaseline:
    """Predicts the medoid of the training suffixes that followed the same last activities.

    Traces, prefixes and suffixes are strings with one character for each activity.
    """

    def __init__(self, traces: Iterable[str]) -> None:
        # (variant, cut, cases of that variant); slicing waits until a context is asked for.
        self._examples: defaultdict[str, list[tuple[str, int, int]]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        self._medoids: dict[str, str] = {}
        for variant, cases in Counter(traces).items():
            for cut in range(1, len(variant) + 1):
                example = (variant, cut, cases)
                for size in range(min(CONTEXT, cut) + 1):
                    context = variant[cut - size : cut]
                    self._examples[context].append(example)
                    self._counts[context] += cases

    def predict(self, prefix: str) -> str:
        context = self._context(prefix)
        if context not in self._medoids:
            suffixes: Counter[str] = Counter()
            for variant, cut, cases in self._examples[context]:
                suffixes[variant[cut:]] += cases
            self._medoids[context] = medoid(suffixes) if suffixes else ""
        return self._medoids[context]

    def _context(self, prefix: str) -> str:
        for size in range(CONTEXT, 1, -1):
            if self._counts[prefix[-size:]] >= ENOUGH_EXAMPLES:
                return prefix[-size:]
        return prefix[-1] if self._counts[prefix[-1]] else ""


def medoid(suffixes: Counter[str]) -> str:
    """The suffix with the highest mean similarity to all of them.

    Comparing all pairs is quadratic, so ever larger samples first thin out the candidates
    (sequential halving). The finalists are compared with every suffix.
    """
    texts = list(suffixes)
    shares = np.array(list(suffixes.values())) / suffixes.total()
    random = np.random.default_rng(0)
    candidates, jury_size = texts, FIRST_JURY
    while len(candidates) > FINALISTS:
        votes = random.multinomial(jury_size, shares)
        jury = np.flatnonzero(votes)
        ranked = _ranked(candidates, [texts[index] for index in jury], votes[jury])
        candidates, jury_size = ranked[: max(len(ranked) // 3, FINALISTS)], jury_size * 3
    return _ranked(candidates, texts, shares)[0]


def _ranked(candidates: Sequence[str], jury: Sequence[str], weights: np.ndarray) -> list[str]:
    closeness = cdist(candidates, jury, scorer=Levenshtein.normalized_similarity) @ weights
    return [candidates[index] for index in np.argsort(-closeness, kind="stable")]


class MedianBaseline:
    """Predicts the median remaining time that followed the same last activity in training."""

    def __init__(self, examples: Iterable[tuple[str, float]]) -> None:
        by_activity = defaultdict(list)
        for activity, seconds in examples:
            by_activity[activity].append(seconds)
        self._medians = {activity: median(times) for activity, times in by_activity.items()}
        self._overall = median([time for times in by_activity.values() for time in times] or [0])

    def predict(self, activity: str) -> float:
        return self._medians.get(activity, self._overall)
