"""Files that give each case's role in each fold: case_id,fold_0,fold_1,..."""

import re
from collections.abc import Collection
from pathlib import Path

from model.errors import UserError
from model.evaluation.splits import Split
from model.events import Trace
from model.logs.grid import Table, plain, quoted
from model.logs.table import read_table

CASE = "case_id"
FOLD = re.compile(r"fold([0-9]{1,9})")
ROLES = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "val": "validation",
    "test": "test",
}


def log_name(path: Path) -> str:
    """What a log is called in the scores, and by its fold file."""
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


def find_fold_file(place: Path, log: str) -> Path:
    if not place.is_dir():
        return place
    found = sorted(path for path in place.iterdir() if log_name(path).lower() == log.lower())
    if len(found) != 1:
        names = ", ".join(path.name for path in found) or "none"
        raise UserError(f"{place} must hold one fold file such as {log}.csv. It holds {names}.")
    return found[0]


def read_folds(path: Path, traces: list[Trace], keep_validation: bool) -> list[Split]:
    """Unless they are kept, validation cases join the training cases, to be drawn anew."""
    table = read_table(path, [CASE])
    rows = _rows_by_case(path, table)
    _check_same_cases(path, rows, {trace.case_id for trace in traces})
    ordered = sorted(traces, key=lambda trace: trace.case_id)
    splits = []
    for fold, column in _fold_columns(path, table):
        roles = _roles(path, table, column)
        cases: dict[str, list[Trace]] = {role: [] for role in ROLES.values()}
        for trace in ordered:
            role = roles[rows[trace.case_id]]
            cases["train" if role == "validation" and not keep_validation else role].append(trace)
        for role in "train", "test":
            if not cases[role]:
                raise UserError(f"{path}: no case has the role {role} in {column}.")
        splits.append(Split(str(fold), cases["train"], cases["test"], cases["validation"] or None))
    return splits


def _fold_columns(path: Path, table: Table) -> list[tuple[int, str]]:
    found = [(int(m[1]), name) for name in table.header if (m := FOLD.fullmatch(plain(name)))]
    if not found or len(dict(found)) < len(found):
        raise UserError(
            f"{path} needs one column for each fold, named fold_0, fold_1 and so on. "
            f"Its columns are {quoted(table.header)}."
        )
    return sorted(found)


def _rows_by_case(path: Path, table: Table) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, case_id in enumerate(table.column(CASE)):
        if rows.setdefault(case_id, row) != row:
            raise UserError(f"{path}, {table.where(row)}: case {case_id!r} is listed again.")
    return rows


def _check_same_cases(path: Path, listed: Collection[str], logged: Collection[str]) -> None:
    for strays, fault in (
        ([case for case in listed if case not in logged], "lists cases that are not in the log"),
        ([case for case in logged if case not in listed], "lacks cases of the log"),
    ):
        if strays:
            raise UserError(f"{path} {fault}: {len(strays):,}, such as {min(strays)!r}.")


def _roles(path: Path, table: Table, column: str) -> list[str]:
    roles = []
    for row, cell in enumerate(table.column(column)):
        if not (role := ROLES.get(cell.lower())):
            raise UserError(
                f"{path}, {table.where(row)}: {column} is {cell!r}, not train, validation or test."
            )
        roles.append(role)
    return roles
