"""From bytes to text."""

import io

import chardet

from model.errors import UserError

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
CODE_PAGES = [f"cp{page}" for page in (*range(1250, 1257), 850, 932, 949)]
ENCODINGS = [*UNICODE, *CODE_PAGES, "gb18030", "mac_roman"]


def open_text(data: bytes, encoding: str | None) -> io.TextIOWrapper:
    """The lines of a file, with their own line endings."""
    try:
        encoding = encoding or _encoding(data)
        data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"line {line} is not text in {encoding}. Set --encoding.") from None
    except LookupError:
        raise UserError(f"--encoding {encoding} names no encoding of text.") from None
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


def _encoding(data: bytes) -> str:
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    if guess is None:
        raise UserError("it is in no known format of logs. If it is text, set --encoding.")
    if guess.lower().startswith("utf"):
        return guess
    # A few names cannot tell code pages apart, so only what Western Excel writes is trusted.
    if data.decode(guess, "replace") != data.decode("cp1252", "replace"):
        raise UserError(
            f"its encoding is not Unicode and may be {guess}. Set --encoding {guess}, "
            "or --encoding cp1252 for a Western European file, or save it as UTF-8."
        )
    return "ascii" if guess == "ascii" else "cp1252"
