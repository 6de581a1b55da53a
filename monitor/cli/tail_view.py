"""How `aston tail` shows a message."""

import base64
import json
import sys
from collections.abc import Callable
from datetime import datetime, tzinfo
from itertools import groupby
from typing import Any

import msgspec
from rich.style import Style
from rich.text import Text

from monitor.cli.terminal import console, excerpt, printable
from monitor.messages import SCHEMA, AlertMessage, PredictionMessage, RejectedMessage

Printer = Callable[[list[bytes]], None]

SPANS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))
SHOWN_STEPS = 8


def json_printer() -> Printer:
    to_terminal = sys.stdout.isatty()

    def show(values: list[bytes]) -> None:
        lines = map(_escaped, values) if to_terminal else values
        sys.stdout.buffer.write(b"\n".join(lines) + b"\n")
        sys.stdout.flush()

    return show


def text_printer(kind: str, zone: tzinfo) -> Printer:
    shape, render = VIEWS[kind]
    decode: Callable[[bytes], object] = msgspec.json.Decoder(shape).decode
    screen = console()
    written = _coloured if screen.color_system and not screen.no_color else str

    def entry(value: bytes) -> Text:
        try:
            return render(decode(value), zone)
        except ValueError:
            return Text().append(f"Not a message of schema {SCHEMA}: {excerpt(value)}", "red")

    return lambda values: print("\n".join(map(written, map(entry, values))), flush=True)


def _coloured(text: Text) -> str:
    """Rich's own printing takes ten times as long. Our spans are in order, and never overlap."""
    plain, done = text.plain, 0
    pieces: list[str] = []
    for start, end, style in text.spans:
        pieces += plain[done:start], Style.parse(str(style)).render(plain[start:end])
        done = end
    return "".join(pieces) + plain[done:]


def _escaped(value: bytes) -> bytes:
    """The same JSON, with no character that could steer a terminal."""
    text = value.decode(errors="replace")
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text).encode()


def _prediction(message: PredictionMessage, zone: tzinfo) -> Text:
    text = _heading(message["timestamp"], message["case_id"], zone)
    text.append(f"#{message['position']} ", "dim")
    text.append(printable(message.get("label", message["activity"])), "bold")
    forecast = message["forecast"]
    notes: list[str] = list(message["flags"])
    if forecast and forecast["surprise"]["unknown_activity"]:
        notes.append("unknown activity")
    if notes:
        text.append(f"  [{', '.join(notes)}]", "yellow")
    if message["closed"]:
        return text.append("  closed", "green")
    text.append(f"\n    → {_steps(message['suffix'])}")
    text.append(f"  {message['probability']:.0%}", "magenta")
    if forecast:
        left = forecast["remaining_seconds"]
        low, middle, high = _span(left["p10"]), _span(left["p50"]), _span(left["p90"])
        text.append(f"  {middle} to go ({low} to {high})", "dim")
    return text


def _alert(message: AlertMessage, zone: tzinfo) -> Text:
    text = _heading(message["timestamp"], message["case_id"], zone)
    text.append(f"{message['state']:8}", "red" if message["state"] == "raised" else "green")
    text.append(printable(message["rule"]), "bold")
    return text.append(f"  {printable(message['summary'])}")


def _rejection(message: RejectedMessage, _: tzinfo) -> Text:
    text = Text()
    if source := message["source"]:
        text.append(f"{source['partition']}:{source['offset']}  ", "dim")
    text.append(printable(message["reason"]), "red").append(f"  {printable(message['detail'])}")
    return text.append(f"\n    {excerpt(base64.b64decode(message['value_base64']))}", "dim")


VIEWS: dict[str, tuple[type, Callable[[Any, tzinfo], Text]]] = {
    "predictions": (PredictionMessage, _prediction),
    "alerts": (AlertMessage, _alert),
    "rejected": (RejectedMessage, _rejection),
}


def _heading(moment: datetime, case_id: str, zone: tzinfo) -> Text:
    when = f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}"
    return Text.assemble((when, "dim"), "  ", (printable(case_id), "cyan"), "  ")


def _steps(suffix: list[str]) -> str:
    runs = [(printable(activity), len(list(run))) for activity, run in groupby(suffix)]
    steps = [f"{name} ({count} times)" if count > 1 else name for name, count in runs]
    if len(steps) > SHOWN_STEPS:
        hidden = sum(count for _, count in runs[SHOWN_STEPS - 2 : -1])
        steps[SHOWN_STEPS - 2 : -1] = [f"({hidden} more)"]
    return " → ".join(steps) or "ends here"


def _span(seconds: float) -> str:
    unit, size = next((span for span in SPANS if seconds >= 2 * span[1]), SPANS[-1])
    return f"{seconds / size:.0f}{unit}"
