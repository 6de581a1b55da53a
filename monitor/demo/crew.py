"""The demo's processes and its folder, none of which outlives it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from model.errors import UserError
from monitor.config import Settings

PYTHON = (sys.executable, "-P", "-m")
LINES_SHOWN = 12


class Crew:
    def __init__(self, folder: Path, keeper: IO[bytes], cleanup: ExitStack) -> None:
        self.folder = folder
        self._keeper, self._cleanup = keeper, cleanup
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, service: str, settings: Settings) -> None:
        """Run `aston SERVICE` with these settings, and with none of the user's."""
        inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith("ASTON_")}
        sections = {
            f"ASTON_{name.upper()}": section.model_dump_json(exclude_unset=True)
            for name, section in settings
        }
        with self._file(service, "out").open("wb") as out, self._file(service).open("wb") as log:
            process = subprocess.Popen(
                [*PYTHON, "monitor", service],
                cwd=self.folder,
                env=inherited | sections,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for the demo to handle
            )
        self._cleanup.callback(_end, process)
        self._keeper.write(b"%d\n" % process.pid)
        self._running[service] = process

    def first_line(self, service: str) -> str | None:
        line, complete, _ = self._file(service, "out").read_text().partition("\n")
        return line if complete else None

    def times_logged(self, service: str, text: str) -> int:
        return self._file(service).read_bytes().count(text.encode())

    def check(self) -> None:
        for service, process in self._running.items():
            if (status := process.poll()) is not None:
                raise UserError(f"The {service} ended with status {status}.\n{self.log(service)}")

    def log(self, service: str) -> str:
        lines = self._file(service).read_text(errors="replace").splitlines()
        return "\n".join(["Its log ends:", *lines[-LINES_SHOWN:]]) if lines else "Its log is empty."

    def _file(self, service: str, kind: str = "log") -> Path:
        return self.folder / f"{service}.{kind}"


@contextmanager
def hire_crew() -> Iterator[Crew]:
    with ExitStack() as cleanup:
        folder = tempfile.TemporaryDirectory(prefix="aston-demo-")
        keeper = subprocess.Popen(
            [*PYTHON, "monitor.demo.keeper", folder.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        cleanup.callback(_end, keeper)
        cleanup.enter_context(folder)
        assert keeper.stdin is not None
        yield Crew(Path(folder.name), keeper.stdin, cleanup)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Their broker and their folder go too, so there is nothing for them to save."""
    with process:
        process.kill()
