"""How close a predicted suffix is to the actual one."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein


def similarity(predicted: Sequence[str], actual: Sequence[str]) -> float:
    """1 - Levenshtein distance / the greater length. Two empty suffixes score 1."""
    return Levenshtein.normalized_similarity(predicted, actual)
