"""Both tests on a grid of scores that may have gaps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np

from model.errors import UserError
from model.evaluation.comparison.hierarchical import Differences, Verdict, hierarchical_test
from model.evaluation.comparison.ranking import Ranking, rank
from model.evaluation.comparison.score_files import ScoreGrid

FINALISTS = 3
MAX_APPROACHES = 40
MAX_LOGS = 500


@dataclass(frozen=True)
class Duel:
    first: str
    second: str
    differences: dict[str, float]  # the mean on each log
    verdict: Verdict


@dataclass(frozen=True)
class Study:
    ranked_logs: list[str]
    ranking: Ranking
    duels: list[Duel]
    rope: float
    gaps: list[str]  # what was missing, and what was left out for it


def study(grid: ScoreGrid, only: Sequence[str], against: Sequence[str], rope: float) -> Study:
    """`against` names approaches that the winner meets, even if they are not among the best."""
    if not 0 < rope < 1:
        raise UserError(f"--rope must be above 0 and below 1, not {rope}.")
    if unknown := [name for name in (*only, *against) if name not in grid]:
        raise UserError(f"No scores of {unknown[0]!r}. The approaches are {', '.join(grid)}.")
    grid = {name: grid[name] for name in sorted(grid) if not only or name in (*only, *against)}
    logs = sorted({log for scores in grid.values() for log in scores})
    _check_size(grid, logs)
    gaps = list(_gaps(grid, logs))
    shared = {log: folds for log in logs if (folds := _shared_folds(grid, grid, log))}
    if not shared:
        advice = "Choose approaches that have some in common with --only."
        raise UserError(
            "\n".join(["No log and fold has a score of every approach.", *gaps, advice])
        )
    means = [[fmean(grid[name][log][k] for k in shared[log]) for name in grid] for log in shared]
    # Equal scores should tie, whatever their sums' last digits.
    ranking = rank(list(grid), np.round(means, 12))
    order = [standing.approach for standing in ranking.standings]
    pairs = [*combinations(order[:FINALISTS], 2)]
    pairs += [(order[0], name) for name in order[FINALISTS:] if name in against]
    duels = []
    for first, second in pairs:
        differences = dict(_differences(grid, first, second, logs))
        if single := [log for log, own in differences.items() if len(own.by_fold) == 1]:
            gaps.append(
                f"{first} and {second} share only one fold of {', '.join(single)}. The "
                "hierarchical test needs two or more, and leaves such logs out."
            )
        if usable := {log: own for log, own in differences.items() if log not in single}:
            verdict = hierarchical_test(list(usable.values()), rope)
            duels.append(
                Duel(first, second, {k: fmean(v.by_fold) for k, v in usable.items()}, verdict)
            )
    return Study(list(shared), ranking, duels, rope, gaps)


def _check_size(grid: ScoreGrid, logs: Sequence[str]) -> None:
    if not 2 <= len(grid) <= MAX_APPROACHES:
        raise UserError(f"A comparison takes 2 to {MAX_APPROACHES} approaches, not {len(grid):,}.")
    if len(logs) > MAX_LOGS:
        raise UserError(f"A comparison takes up to {MAX_LOGS} logs, not {len(logs):,}.")


def _all_folds(grid: ScoreGrid, log: str) -> set[str]:
    return {fold for scores in grid.values() for fold in scores.get(log, ())}


def _shared_folds(grid: ScoreGrid, approaches: Iterable[str], log: str) -> list[str]:
    return sorted(set.intersection(*(set(grid[name].get(log, ())) for name in approaches)))


def _gaps(grid: ScoreGrid, logs: Sequence[str]) -> Iterator[str]:
    """Logs with the same gap share a sentence."""
    places: dict[tuple[str, str], list[str]] = {}
    for log in logs:
        folds, shared = _all_folds(grid, log), _shared_folds(grid, grid, log)
        absent = [name for name in grid if not grid[name].get(log)]
        lacking = absent or [name for name in grid if len(grid[name][log]) < len(folds)]
        lost = sorted(folds.difference(shared))
        what = "" if absent else f"fold{'s' * (len(lost) > 1)} {', '.join(lost)} of "
        if lacking:
            places.setdefault((what, ", ".join(lacking)), []).append(log)
    for (what, names), own in places.items():
        yield f"Left out of the ranking: {what}{', '.join(own)} (missing for {names})."


def _differences(
    grid: ScoreGrid, first: str, second: str, logs: Sequence[str]
) -> Iterator[tuple[str, Differences]]:
    for log in logs:
        if folds := _shared_folds(grid, (first, second), log):
            by_fold = [grid[first][log][fold] - grid[second][log][fold] for fold in folds]
            # The folds' correlation is taken to be the share of the log that each one tests.
            yield log, Differences(by_fold, correlation=1 / len(_all_folds(grid, log)))
