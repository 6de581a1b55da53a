"""What the README and the pages show is checked against the product."""

import re
import shlex
import tomllib
from pathlib import Path
from urllib.parse import unquote

import pytest
from typer.main import get_command

from monitor.cli import build_app
from monitor.config import Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# At the start of a line or of a pipe's stage, after any prompt, variables and folder.
COMMAND = re.compile(r"(?:^|[|;&] )\s*(?:\$ )?(?:\w+=\S+ )*(?:\S*/bin/)?aston (.*?)(?=$| [|>&;#])")

ASTON = get_command(build_app())

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(text, *languages):
    return [body for language, body in FENCE.findall(text) if language in languages]


def prose(text):
    return FENCE.sub("", text)


def inline_code(text):
    return [" ".join(code.split()) for code in re.findall(r"`([^`]+)`", prose(text))]


def command_lines(text):
    shown = "".join(blocks(text, "", "sh", "bash", "console")).replace("\\\n", " ")
    lines = [*shown.splitlines(), *inline_code(text)]
    return [found for line in lines for found in COMMAND.findall(line)]


def unknown_words(line):
    """Those commands and options of `aston LINE` that do not exist."""
    command, words = ASTON, shlex.split(re.sub(r"[][]", "", line))
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        names = re.split(r"\\?\|", words.pop(0))
        if names in (["..."], ["COMMAND"]):
            return []
        if unknown := [name for name in names if name not in command.commands]:
            return unknown
        command = command.commands[names[0]]
    options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    given = [word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)]
    return [name for name in given if name not in {*options, "--help", "-h"}]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_these_checks_see_mistakes():
    text = "```sh\nA=1 aston replay x \\\n --sped 2 | aston tial\n```\n`aston models undo`"
    assert list(map(unknown_words, command_lines(text))) == [["--sped"], ["tial"], ["undo"]]


@each_page
def test_toml_examples_load_as_settings(page):
    for example in blocks(page.read_text(), "toml"):
        assert Settings(**tomllib.loads(example)).model_fields_set


@each_page
def test_command_lines_name_real_commands_and_options(page):
    lines = command_lines(page.read_text())
    assert {line: unknown for line in lines if (unknown := unknown_words(line))} == {}


@each_page
def test_variables_name_real_settings(page):
    named = set(re.findall(r"\bASTON_([A-Z]+)__([A-Z_]+)", page.read_text())) - {("SECTION", "KEY")}
    for section, key in named:
        assert key.lower() in Settings.model_fields[section.lower()].annotation.model_fields


@each_page
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page.read_text())):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
