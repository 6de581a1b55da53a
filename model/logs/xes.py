"""XES, through pm4py's iterparse importer. No other module imports pm4py, which is AGPL.

The importer is fed from a parser of ours, a few traces at a time, and gets every value as text.
Left to itself it holds the whole log twice, takes times with no offset as UTC whatever the
settings say, and drops what it cannot parse.
"""

import sys
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from lxml import etree
from pm4py.objects.log.importer.xes.variants.iterparse import import_from_context

from model.errors import UserError
from model.logs.grid import Table, check_shape, shorten

NAME = "concept:name"
TYPED = [f"{{*}}{tag}" for tag in ("date", "int", "float", "boolean", "id")]
BATCH_TRACES = 200


def read_xes(stream: IO[bytes]) -> Table:
    columns: dict[str, list[str]] = {}
    starts: dict[str, int] = {}  # each case's first row
    rows = 0
    for number, trace in enumerate(_imported(stream), 1):
        if not trace:
            continue
        attributes = {f"case:{key}": value for key, value in trace.attributes.items() if key}
        name = _text(attributes.get(f"case:{NAME}"))
        if not name.strip():
            raise UserError(f"trace {number} has no {NAME}, so its case has no id.")
        if starts.setdefault(name, rows) != rows:
            raise UserError(f"two traces are named {shorten(name)}, and would merge in a stream.")
        _append(columns, rows, [{**event._dict, **attributes} for event in trace])
        rows += len(trace)
    if not rows:
        raise UserError("it holds no events.")
    for column in columns.values():
        column.extend([""] * (rows - len(column)))

    def where(row: int) -> str:
        name, start = list(starts.items())[bisect_right(list(starts.values()), row) - 1]
        return f"case {shorten(name)}, event {row - start + 1}"

    return Table(columns, where, {"Format": "XES"}, typed=True)


def _append(columns: dict[str, list[str]], rows: int, events: list[dict[str, Any]]) -> None:
    keys = [key for key in dict.fromkeys(chain.from_iterable(events)) if key]
    check_shape(rows + len(events), len(columns) + sum(key not in columns for key in keys))
    for key in keys:
        column = columns.setdefault(key, [])
        column.extend([""] * (rows - len(column)))
        column.extend([_text(event.get(key)) for event in events])


def _text(value: Any) -> str:
    if isinstance(value, dict):  # an attribute that has children
        value = value["value"]
    return sys.intern(value or "")


def _imported(stream: IO[bytes]) -> Iterator[Any]:
    """pm4py's traces."""
    elements = _trace_elements(stream)
    while True:
        steps = chain.from_iterable(map(_steps, islice(elements, BATCH_TRACES)))
        context = chain([("start", etree.Element("log"))], steps)
        if not (batch := import_from_context(context, 0, {"show_progress_bar": False})):
            return
        yield from batch


def _steps(trace: Any) -> Iterator[tuple[str, Any]]:
    """What iterparse would report of a trace, without the steps that add nothing to it."""
    for attribute in trace.iter(*TYPED):
        attribute.tag = "string"
    for holder in (trace, *trace.iterchildren("{*}event")):
        yield "start", holder
        for attribute in holder.iterchildren("{*}string"):
            yield "start", attribute
        if holder is not trace:
            yield "end", holder
    yield "end", trace


def _trace_elements(stream: IO[bytes]) -> Iterator[Any]:
    parser = etree.iterparse(
        stream,
        tag=("{*}trace", "{*}event"),
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for number, (_, element) in enumerate(parser):
            if not number:
                _check_document(element.getroottree())
            tag, parent = element.tag.rpartition("}")[2], element.getparent()
            expected = "trace" if tag == "event" else "log"
            if not parent.tag.endswith(expected):
                raise UserError(f"line {element.sourceline}: <{tag}> is not in a <{expected}>.")
            if tag == "trace":
                yield element
        _check_document(parser.root.getroottree())
    except etree.XMLSyntaxError as error:
        raise UserError(f"it is not well-formed XML, or was cut short: {error.msg}.") from None


def _check_document(tree: Any) -> None:
    info = tree.docinfo
    if info.system_url or (info.internalDTD is not None and info.internalDTD.entities()):
        raise UserError("it declares XML entities or refers to a DTD. XES has neither.")
    if (root := tree.getroot().tag.rpartition("}")[2]) != "log":
        raise UserError(f"it is XML but not XES: its root is <{root}>, not <log>.")
