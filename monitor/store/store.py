"""Publishing and loading versions.

A version's files lie in a folder of their own, such as `v12-5f0c9a1e`, and count for nothing
until a catalogue names them. Catalogues are numbered files that are never rewritten, and the
highest holds. Creating the next is the one step that changes the store: of two writers only one
can, and the other starts again from what the first did. So there is no lock to go stale.
"""

import math
import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from hashlib import sha256

import msgspec
import structlog

from model.checkpoint import Checkpoint
from model.errors import UserError
from model.events import Trace, to_time
from monitor.config.trainer import ModelSettings
from monitor.store.catalogue import Catalogue, Version, decode_catalogue
from monitor.store.files import Files
from monitor.store.trained_cases import TrainedCases

log = structlog.get_logger(__name__)

CATALOGUES = "catalogue"
CATALOGUES_KEPT = 100
CASE_KEYS = "trained-cases.bin"


class ModelStore:
    def __init__(self, settings: ModelSettings) -> None:
        self._files = Files(settings.store)
        self._keep = settings.keep
        self.name = self._files.name

    def catalogue(self) -> Catalogue:
        return self._read_catalogue(self._latest())

    def current(self) -> str | None:
        return self.catalogue().current

    def load(self, version: str | None = None) -> tuple[str, Checkpoint]:
        name, entry = self._find(version)
        names = [file for file in entry.checksums if file != CASE_KEYS]
        files = {file: self._read_checked(name, entry, file) for file in names}
        try:
            return name, Checkpoint.from_files(files)
        except UserError as error:
            raise UserError(f"Model {name} in {self.name}: {error}") from None

    def trained_cases(self, version: str | None = None) -> TrainedCases:
        return TrainedCases(self._read_checked(*self._find(version), CASE_KEYS))

    def publish(
        self,
        checkpoint: Checkpoint,
        traces: Iterable[Trace] = (),
        scores: Mapping[str, float] | None = None,
    ) -> str:
        """Store a model that was trained on these traces, and make it current."""
        cases = TrainedCases().extended(traces)
        return self._add(checkpoint, cases, scores or {}, None, lambda _: True)[0]

    def offer(
        self,
        checkpoint: Checkpoint,
        cases: TrainedCases,
        scores: Mapping[str, float],
        beaten: str | None,
    ) -> tuple[str, Catalogue]:
        """Store a challenger. It serves only if the version it beat still does, and is not held."""
        return self._add(
            checkpoint, cases, scores, beaten, lambda now: now.current == beaten and not now.held
        )

    def promote(self, version: str) -> Catalogue:
        return self._switch(lambda catalogue: catalogue.promoting(version))

    def roll_back(self) -> Catalogue:
        return self._switch(Catalogue.rolling_back)

    def _switch(self, rule: Callable[[Catalogue], Catalogue]) -> Catalogue:
        def change(catalogue: Catalogue) -> Catalogue:
            changed = rule(catalogue)
            self.load(changed.current)  # what does not load must not become current
            return changed

        return self._commit(change)

    def _add(
        self,
        checkpoint: Checkpoint,
        cases: TrainedCases,
        scores: Mapping[str, float],
        parent: str | None,
        may_serve: Callable[[Catalogue], bool],
    ) -> tuple[str, Catalogue]:
        files = {**checkpoint.to_files(), CASE_KEYS: bytes(cases)}
        Checkpoint.from_files(files)  # what does not load must not be published
        figures = _figures(checkpoint, scores)
        checksums = {file: sha256(data).hexdigest() for file, data in files.items()}

        def change(catalogue: Catalogue) -> Catalogue:
            folder = f"{catalogue.next_name}-{secrets.token_hex(4)}"
            for file, data in files.items():
                self._files.create(f"{folder}/{file}", data)
            now = to_time(datetime.now(UTC))
            added = catalogue.adding(
                Version(folder, now, checksums, checkpoint.extent, figures, parent)
            )
            serving = added.promoting(catalogue.next_name) if may_serve(catalogue) else added
            return serving.pruned(self._keep)

        committed = self._commit(change)
        return f"v{committed.published}", committed

    def _commit(self, change: Callable[[Catalogue], Catalogue]) -> Catalogue:
        while True:
            number = self._latest()
            try:
                catalogue = change(self._read_catalogue(number))
                text = msgspec.json.format(msgspec.json.encode(catalogue))
                self._files.create(_catalogue_path(number + 1), text)
            except (FileExistsError, UserError) as error:
                if self._latest() > number:
                    continue  # another writer won, and may have swept our folder away
                raise UserError(str(error)) from None
            # A writer that slept long enough could have filled the place of a swept catalogue.
            if self._latest() < number + CATALOGUES_KEPT:
                self._sweep(number + 1, catalogue)
                return catalogue

    def _sweep(self, number: int, catalogue: Catalogue) -> None:
        """Remove what no later catalogue can name: pruned versions, and what lost or crashed."""
        named = {version.folder for version in catalogue.versions.values()}
        try:
            for folder in set(self._files.names()) - named:
                match = re.fullmatch(r"v(\d+)-[0-9a-f]{8}", folder)
                if match and int(match[1]) <= catalogue.published:
                    self._files.remove(folder)
            for file in self._files.names(CATALOGUES):
                match = re.match(r"(\d{10})\.json", file)
                if match and int(match[1]) <= number - CATALOGUES_KEPT:
                    self._files.remove(f"{CATALOGUES}/{file}")
        except UserError as error:
            log.warning("Old versions were not removed", cause=str(error))

    def _latest(self) -> int:
        matches = (re.fullmatch(r"(\d{10})\.json", file) for file in self._files.names(CATALOGUES))
        return max((int(match[1]) for match in matches if match), default=0)

    def _read_catalogue(self, number: int) -> Catalogue:
        if not number:
            return Catalogue()
        path = _catalogue_path(number)
        return decode_catalogue(self._read(path), f"{self.name}/{path}")

    def _find(self, version: str | None) -> tuple[str, Version]:
        catalogue = self.catalogue()
        name = version or catalogue.current
        if name is None:
            raise UserError(
                f"There is no model in {self.name} yet. Run `aston train LOG`, "
                "or name another store with --models."
            )
        return name, catalogue.find(name)

    def _read_checked(self, name: str, version: Version, file: str) -> bytes:
        data = self._read(f"{version.folder}/{file}")
        if sha256(data).hexdigest() != version.checksums.get(file):
            raise UserError(
                f"Model {name} is corrupt: {self.name}/{version.folder}/{file} "
                "does not match its checksum."
            )
        return data

    def _read(self, path: str) -> bytes:
        try:
            return self._files.read(path)
        except FileNotFoundError:
            raise UserError(f"The model store lacks {self.name}/{path}.") from None


def _figures(checkpoint: Checkpoint, scores: Mapping[str, float]) -> dict[str, float]:
    """JSON has no NaN, so one would make the catalogue unreadable."""
    loss = min((point.validation_loss for point in checkpoint.curve), default=math.nan)
    figures = {"validation_loss": round(loss, 4), **scores}
    return {name: value for name, value in figures.items() if math.isfinite(value)}


def _catalogue_path(number: int) -> str:
    return f"{CATALOGUES}/{number:010}.json"
