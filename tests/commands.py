"""Running a short `aston` command in this process, which saves a second of imports each time."""

import json
from dataclasses import dataclass
from unittest.mock import patch

from typer.testing import CliRunner

from model.errors import UserError
from monitor.cli import build_app
from tests.processes import environment


@dataclass
class Outcome:
    stdout: str
    stderr: str
    failed: bool


def aston(*arguments, settings=None, env=None, answer=None):
    # Logging is set up for a whole process, so it is left as the test run has it.
    with patch("monitor.logging.configure_logging"), patch("monitor.kafka.topics.log"):
        result = CliRunner().invoke(
            build_app(arguments[0]),
            [str(argument) for argument in arguments],
            env=(environment(settings) if settings else {}) | (env or {}),
            input=answer,
        )
    if not isinstance(result.exception, UserError | SystemExit | None):
        raise result.exception
    error = str(result.exception) if isinstance(result.exception, UserError) else ""
    return Outcome(result.stdout, result.stderr + error, result.exit_code != 0)


def request_for(settings, command, principal):
    options = ("--for", command, "--principal", principal, "--format", "json")
    return json.loads(aston("topics", *options, settings=settings).stdout)
