"""Scoring predicted suffixes."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from rapidfuzz.distance import OSA, DamerauLevenshtein, Levenshtein
from rapidfuzz.process import cpdist

from model.evaluation.prefixes import Prefix
from model.evaluation.tally import Tally

# Past this product of two lengths, nothing may be inserted between swapped activities. That
# restricted distance is bit-parallel; the full one would take hours on cases of 10,000 events.
DAMERAU_CELLS = 500 * 500


def tally_suffixes(tally: Tally, prefixes: Sequence[Prefix], suffixes: Sequence[str]) -> None:
    """Suffixes are spelt in the alphabet of the prefixes."""
    pairs = list(zip(prefixes, suffixes, strict=True))
    hits = [
        suffix[:1] == prefix.spelling[prefix.length : prefix.length + 1]
        for prefix, suffix in pairs
        if prefix.shows_next
    ]
    tally.average("next_accuracy", hits)
    if whole := [(prefix, suffix) for prefix, suffix in pairs if prefix.trace.finished]:
        _tally_whole(
            tally,
            [prefix.length for prefix, _ in whole],
            [suffix for _, suffix in whole],
            [prefix.spelling[prefix.length :] for prefix, _ in whole],
        )


def _tally_whole(tally: Tally, seen: list[int], predicted: list[str], actual: list[str]) -> None:
    predicted_length, true_length = (np.array([*map(len, texts)]) for texts in (predicted, actual))
    longer = np.maximum(predicted_length, true_length)
    distance = cpdist(predicted, actual, scorer=Levenshtein.distance)

    # Damerau's distance is slow to find. It lies between the gap in length and Levenshtein's.
    damerau = distance.copy()
    unsure = distance > np.abs(predicted_length - true_length)
    small = predicted_length * true_length <= DAMERAU_CELLS
    for chosen, metric in (unsure & small, DamerauLevenshtein), (unsure & ~small, OSA):
        pairs = [*compress(predicted, chosen)], [*compress(actual, chosen)]
        damerau[chosen] = cpdist(*pairs, scorer=metric.distance)

    similarity = 1 - distance / np.maximum(longer, 1)
    tally.average("similarity", similarity)
    tally.average("similarity_damerau", 1 - damerau / np.maximum(longer, 1))
    # An end marker on both suffixes adds one to their lengths and nothing to their distance.
    tally.average("similarity_with_end", 1 - distance / (longer + 1))
    tally.average("predicted_length", predicted_length)
    tally.average("true_length", true_length)
    tally.plot("similarity", seen, seen, similarity)
    tally.plot("length", true_length, true_length, predicted_length)
