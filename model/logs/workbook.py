"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from model.errors import UserError
from model.logs.grid import (
    CHUNK_ROWS,
    HEADER_ROWS,
    Chunk,
    Table,
    Wanted,
    as_text,
    header_fit,
    quoted,
    table_of,
)
from model.logs.source import check_size

MAX_SHEET_CELLS = 100_000_000
FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^<>]*(?<!/)>')
FILLED_ROW = re.compile(rb'row r="(\d{1,9})"[^<>]*(?<!/)>')


def read_workbook(data: bytes, wanted: Wanted, name: str | None) -> Table:
    try:
        if data.startswith(b"PK"):
            _check_archive(data)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), wanted, name)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise UserError(
            f"it cannot be read as a workbook ({error}). "
            "Is it damaged, protected by a password, or a zip archive to unpack first?"
        ) from None
    rows = sheet.to_python(skip_empty_area=False)
    if not rows:
        raise UserError(f"the sheet {sheet.name!r} is empty.")
    fits = _fits(sheet, wanted)
    start = fits.index(max(fits))
    table = table_of(list(map(as_text, rows[start])), _chunks(rows, start + 1), "row")
    table.facts = {"Format": "workbook", "Sheet": sheet.name, "Header": f"row {start + 1}"}
    table.typed = True
    return table


def _chunks(rows: Sequence[Sequence[object]], first: int) -> Iterator[Chunk]:
    for start in range(first, len(rows), CHUNK_ROWS):
        cells = [list(map(as_text, row)) for row in rows[start : start + CHUNK_ROWS]]
        yield range(start + 1, start + 1 + len(cells)), cells


def _fits(sheet: CalamineSheet, wanted: Wanted) -> list[tuple[int, int]]:
    head = sheet.to_python(skip_empty_area=False, nrows=HEADER_ROWS)
    return [header_fit([as_text(value) for value in row], wanted) for row in head] or [(0, 0)]


def _choose_sheet(book: CalamineWorkbook, wanted: Wanted, name: str | None) -> CalamineSheet:
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is not None or not names:
        if name not in names:
            raise UserError(f"there is no sheet {name!r}. The sheets are {quoted(names)}.")
        names = [name]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    fits = [max(_fits(sheet, wanted)) for sheet in sheets]
    logs = [name for name, fit in zip(names, fits, strict=True) if fit[0] == len(wanted)]
    if len(logs) > 1:
        raise UserError(f"the sheets {quoted(logs)} each have the columns needed. Set --sheet.")
    return sheets[fits.index(max(fits))]


def _check_archive(data: bytes) -> None:
    """Calamine unpacks without limit, and ends the process if a sheet's area does not fit."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), len(data))
        for part in archive.infolist():
            # This reads no more than the size declared, and fails if there is more.
            with archive.open(part) as stream:
                xml = stream.read(part.file_size + 1)
            rows = max(map(int, FILLED_ROW.findall(xml)), default=0)
            columns = max(map(_column_number, set(FAR_COLUMN.findall(xml))), default=26)
            if rows * columns > MAX_SHEET_CELLS:
                raise UserError(
                    f"a sheet spans {rows:,} rows and {columns:,} columns, more than the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Is there a stray value far from the table?"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
