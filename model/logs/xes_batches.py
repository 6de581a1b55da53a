"""An XES file cut into small, checked XES documents that pm4py can be trusted with.

Given the file itself, pm4py would hold all of it at once, expand its entities, take times with no
offset as UTC whatever the settings say, and drop each value that it cannot parse.
"""

from collections.abc import Iterator
from typing import IO, Any

from lxml import etree

from model.errors import UserError

TYPED = [f"{{*}}{tag}" for tag in ("date", "int", "float", "boolean", "id")]
BATCH_BYTES = 2**20


def xes_batches(stream: IO[bytes]) -> Iterator[bytes]:
    """Documents of whole traces, in which every value is a string."""
    batch = bytearray()
    for trace in _traces(stream):
        for attribute in trace.iter(*TYPED):
            attribute.tag = "string"
        batch += etree.tostring(trace, with_tail=False)
        trace.clear()
        if len(batch) >= BATCH_BYTES:
            yield b"<log>" + batch + b"</log>"
            batch.clear()
    yield b"<log>" + batch + b"</log>"


def _traces(stream: IO[bytes]) -> Iterator[Any]:
    parser = etree.iterparse(
        stream,
        tag="{*}trace",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for number, (_, trace) in enumerate(parser):
            if not number:
                _check_document(trace.getroottree())
            if trace.getparent().getparent() is not None:
                raise UserError(f"line {trace.sourceline}: <trace> is not directly in the <log>.")
            yield trace
    except etree.XMLSyntaxError as error:
        raise UserError(f"it is not well-formed XML, or was cut short: {error.msg}.") from None
    _check_document(parser.root.getroottree())
    for event in parser.root.iter("{*}event"):  # those of traces have been cleared away
        raise UserError(f"line {event.sourceline}: <event> is not in a <trace>, so it has no case.")


def _check_document(tree: Any) -> None:
    info = tree.docinfo
    if info.system_url or (info.internalDTD is not None and info.internalDTD.entities()):
        raise UserError("it declares XML entities or refers to a DTD. XES has neither.")
    if (root := tree.getroot().tag.rpartition("}")[2]) != "log":
        raise UserError(f"it is XML but not XES: its root is <{root}>, not <log>.")
