"""From bytes to text."""

import io

import chardet

from model.errors import UserError

# Given more code pages to choose from, chardet takes a lone "Décision" for Cyrillic.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# Pasted terminal output leaves these in names, and chardet takes a few of them for a binary file.
BLANKED = bytes.maketrans(b"\a\b\x1a\x1b", b"    ")


def open_text(data: bytes, encoding: str | None) -> io.TextIOWrapper:
    """The lines of a file, with their own line endings."""
    if not data:
        raise UserError("it is empty.")
    seen, size = data.translate(BLANKED), len(data) + 1
    name = encoding or chardet.detect(seen, max_bytes=size, include_encodings=ENCODINGS)["encoding"]
    if name is None:
        raise UserError("it is in no known format of logs. If it is text, set --encoding.")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), name, newline="")
        text.read()  # so that a fault is reported here, with its line
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(f"line {line} is not text in {name}. Set --encoding.") from None
    except LookupError:
        raise UserError(f"--encoding {name} names no encoding of text.") from None
    text.seek(0)
    return text
