"""config.toml, written out from the settings' own defaults and descriptions."""

import inspect
import json
import textwrap
from collections.abc import Iterator

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from monitor.config.settings import Settings

HEADER = """\
# Every setting of aston-monitor, at its default. Remove the "#" before a value to change it.
# ASTON_SECTION__KEY variables override this file, and flags override both.
# Durations are seconds, or text such as "90s", "15m", "4h" and "5d".
"""


def default_config() -> str:
    return HEADER + "".join(f"{line}\n" for line in _lines())


def _lines() -> Iterator[str]:
    for name, section in Settings.model_fields.items():
        yield ""
        yield from _comment(inspect.getdoc(section.annotation))
        yield f"[{name}]"
        for key, field in getattr(section.annotation, "model_fields", {}).items():
            yield from _comment(field.description)
            yield f"#{key} = {_value(field)}"


def _comment(text: str | None) -> Iterator[str]:
    for paragraph in (text or "").split("\n\n"):
        yield from textwrap.wrap(paragraph, 100, initial_indent="# ", subsequent_indent="# ")


def _value(field: FieldInfo) -> str:
    """TOML has no null, so a setting that is unset by default shows an example or nothing."""
    default = field.get_default(call_default_factory=True)
    if default is None:
        return f"{json.dumps(field.examples[0]) if field.examples else '...'}  # not set"
    return json.dumps(to_jsonable_python(default))
