"""What a file holds, judged by how it begins."""

import io
import re
from pathlib import Path
from typing import Literal

from model.errors import UserError
from model.logs.source import open_source

Format = Literal["JSON lines", "XML", "table"]


def format_of(stream: io.BufferedReader, path: Path) -> Format:
    # Without its NULs and its byte-order mark, the beginning is the same in UTF-8 and UTF-16.
    head = stream.peek()[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if re.match(rb"\[\s*\{", head):
        raise UserError("it is a JSON array. Write one event a line, as `jq -c '.[]'` does.")
    if re.match(rb"<(?:[?!]|(?:\w+:)?(?:log|html|table)\b)", head):
        return "XML"
    name = path.name.lower().removesuffix(".gz")
    is_json = re.match(rb'\{\s*"', head) or name.endswith((".jsonl", ".ndjson"))
    return "JSON lines" if is_json else "table"


def is_json_lines(path: Path) -> bool:
    with open_source(path) as stream:
        return format_of(stream, path) == "JSON lines"
