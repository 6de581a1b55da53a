"""The `aston` command. Each module in `commands` is one command, and imports its work late."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import typer

from model.errors import UserError
from monitor.cli.terminal import printable

COMMANDS = [
    *("demo", "inspect", "train", "predict", "evaluate", "compare"),
    *("worker", "trainer", "dashboard", "replay", "tail", "models"),
    *("config", "topics", "check", "backfill", "reset"),
]


def build_app(wanted: str | None = None) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        command = import_module(f"monitor.cli.commands.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("aston-monitor"))
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Predict the rest of each running case from events on Kafka. Start with `aston demo`."""


def main() -> None:
    # Imports make many objects and no garbage. Collecting them was a quarter of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As stderr does. A locale that lacks a character is no reason to stop.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="aston")
    except UserError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        _fail("This command needs PyTorch, which is not installed, as in the slim image.")
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    sys.exit("Error: " + "\n".join(map(printable, message.split("\n"))))
