"""Files of scores: approach,log,fold,similarity."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from model.errors import UserError
from model.logs.grid import BadCell
from model.logs.numbers import parse_numbers
from model.logs.table import read_table

KEYS = ("approach", "log", "fold")
SCORE = "similarity"

# By approach, log and fold.
ScoreGrid = dict[str, dict[str, dict[str, float]]]


def read_scores(paths: Sequence[Path]) -> ScoreGrid:
    """A row may be given twice, as the counting baseline's is by two runs, if it agrees."""
    grid: ScoreGrid = defaultdict(lambda: defaultdict(dict))
    sources: dict[tuple[str, ...], str] = {}
    for path in paths:
        for where, (approach, log, fold), score in _rows(path):
            folds = grid[approach][log]
            if score is None:
                continue
            first = sources.setdefault((approach, log, fold), where)
            if folds.setdefault(fold, score) != score:
                raise UserError(
                    f"{where}: {approach} on fold {fold} of {log} scores {score}, but "
                    f"{folds[fold]} in {first}. Give each run its own `aston evaluate --name`."
                )
    return {approach: dict(logs) for approach, logs in grid.items()}


def _rows(path: Path) -> Iterator[tuple[str, list[str], float | None]]:
    table = read_table(path, [*KEYS, SCORE])
    try:
        scores = parse_numbers(table.column(SCORE), likely=".")
    except BadCell as fault:
        raise UserError(f"{path}, {table.where(fault.row)}: {fault}") from None
    if not scores:
        raise UserError(f"{path} holds no scores.")
    for row, (*names, score) in enumerate(zip(*map(table.column, KEYS), scores, strict=True)):
        where = f"{path}, {table.where(row)}"
        if "" in names:
            raise UserError(f"{where}: the {KEYS[names.index('')]} is empty.")
        if score is not None and not 0 <= score <= 1:
            raise UserError(f"{where}: the {SCORE} {score} is not between 0 and 1.")
        yield where, names, score
