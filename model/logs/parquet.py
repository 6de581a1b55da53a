"""Parquet files."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from model.errors import UserError
from model.logs.grid import Table, as_text, check_shape, named, tidied
from model.logs.source import check_size


def read_parquet(data: bytes) -> Table:
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        check_shape(metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), len(data))
        schema = metadata.schema.to_arrow_schema()
        names = [field.name for field in schema if _is_plain(field)]
        # As dictionaries, a text that is repeated is held once.
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=names).read(names)
        columns = [[cell for part in column.chunks for cell in _cells(part)] for column in table]
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise UserError(f"it cannot be read as Parquet ({error}).") from None
    return Table(
        named(tidied(table.column_names), columns),
        lambda row: f"row {row + 1}",
        {"Format": "Parquet"},
        typed=True,
    )


def _is_plain(field: Any) -> bool:
    """Lists and structures are no attributes, nor is the row index that pandas saves."""
    nested = pa.types.is_nested(getattr(field.type, "storage_type", field.type))
    return not (nested or pa.types.is_null(field.type) or field.name.startswith("__index_level_"))


def _cells(part: Any) -> list[str]:
    if isinstance(part, pa.ExtensionArray):
        return [as_text(value) for value in part.to_pylist()]
    encoded = part.dictionary_encode()
    values = encoded.dictionary
    if pa.types.is_temporal(values.type):
        values = values.cast(pa.string())
    texts = [*tidied([as_text(_decoded(value)) for value in values.to_pylist()]), ""]
    return [texts[index if index is not None else -1] for index in encoded.indices.to_pylist()]


def _decoded(value: object) -> object:
    """Some writers do not mark their strings as text."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
