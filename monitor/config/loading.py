"""Reading settings from a file, the environment and flags."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import EnvSettingsSource, SettingsError

from model.errors import UserError
from monitor.config.settings import Settings

DEFAULT_FILE = Path("config.toml")
# The tests' variables, and those that Kubernetes sets for a service such as aston-dashboard.
FOREIGN = re.compile(r"^ASTON_TEST_|[^_]_(PORT|SERVICE)(_|$)")


def load_settings(path: Path | None = None, flags: Mapping[str, object] | None = None) -> Settings:
    """Flags are keyed "section.key"; those that are None were not given."""
    if path is None and DEFAULT_FILE.is_file():
        path = DEFAULT_FILE
    tables = _read_file(path) if path else {}
    for section, values in _read_environment().items():
        _merge(tables, section, values)
    for name, value in (flags or {}).items():
        if value is not None:
            section, key = name.split(".")
            _merge(tables, section, {key: value})
    try:
        return Settings(**tables)
    except ValidationError as error:
        raise UserError("\n".join(map(_explain, error.errors()))) from None


def _merge(tables: dict[str, Any], section: str, values: object) -> None:
    earlier = tables.get(section)
    both = isinstance(earlier, dict) and isinstance(values, dict)
    tables[section] = {**earlier, **values} if both else values  # type: ignore[dict-item]


def _read_file(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise UserError(f"Cannot read the configuration {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not in UTF-8, as TOML must be. Save it so.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.{_lookalike(text, error)}") from None


def _lookalike(text: str, error: Exception) -> str:
    """Pasted text brings curly quotes and no-break spaces, which nobody sees for what they are."""
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not found.isascii():
            return f" There stands a {unicodedata.name(found, 'control character').lower()}."
    return ""


def _read_environment() -> dict[str, Any]:
    for name, value in os.environ.items():
        if name.upper().startswith("ASTON_") and not FOREIGN.search(name.upper()):
            _check_variable(name, value)
    try:
        return EnvSettingsSource(Settings)()
    except SettingsError as error:
        raise UserError(f'{error}. Lists and tables are JSON there, as in ["a", "b"].') from None


def _check_variable(name: str, value: str) -> None:
    first, nested, _ = name.lower().removeprefix("aston_").partition("__")
    if first in Settings.model_fields and (nested or value.lstrip().startswith("{")):
        return
    if nested:
        raise UserError(f"{name}: {_unknown((first,))}")
    meant: dict[str, list[str]] = {}
    for section, key in _keys():
        for short in (key, f"{section}_{key}"):
            meant.setdefault(short, []).append(f"ASTON_{section}__{key}".upper())
    # A section's name alone stands for its first key, as --models does for models.store.
    meant |= {section: meant[f"{section}_{key}"] for section, key in reversed(_keys())}
    if close := difflib.get_close_matches(first, meant, n=1, cutoff=0.8):
        raise UserError(f"{name} is no setting. Did you mean {' or '.join(meant[close[0]])}?")


def _explain(error: ErrorDetails) -> str:
    # The value is left out: it may be a password.
    where = tuple(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return _unknown(where)
    return f"Setting {'.'.join(where)}: {error['msg'].removeprefix('Value error, ')}"


def _keys() -> list[tuple[str, str]]:
    return [
        (section, key)
        for section, field in Settings.model_fields.items()
        for key in getattr(field.annotation, "model_fields", ())
    ]


def _unknown(where: tuple[str, ...]) -> str:
    name = ".".join(where)
    if len(where) <= 2 and (homes := [f"[{s}]" for s, key in _keys() if key == where[-1]]):
        return f"Unknown setting {name}. It belongs under {' or '.join(homes)}."
    known = [f"{section}.{key}" if len(where) > 1 else section for section, key in _keys()]
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean {close[0]}?" if close else "`aston config` lists all settings."
    return f"Unknown setting {name}. {hint}"
