"""From bytes to text."""

import io
from functools import partial

import chardet

from model.errors import UserError

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Not cp1250 or the Chinese and Korean ones: chardet takes some Western names for those.
CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932"]

_detect = partial(chardet.detect, include_encodings=UNICODE + CODE_PAGES)


def open_text(data: bytes, encoding: str | None) -> io.TextIOWrapper:
    """The lines of a file, with their own line endings."""
    name = encoding or _detect(data, max_bytes=len(data) + 1)["encoding"]
    if name is None:
        raise UserError("it is in no known format of logs. If it is text, set --encoding.")
    try:
        data.decode(name)  # so that a fault is reported here, with its line
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(f"line {line} is not text in {name}. Set --encoding.") from None
    except LookupError:
        raise UserError(f"--encoding {name} names no encoding of text.") from None
    return io.TextIOWrapper(io.BytesIO(data), name, newline="")
