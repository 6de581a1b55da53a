"""The four things that the store asks of a file system."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import fsspec
from fsspec.implementations.local import LocalFileSystem

from model.errors import UserError


class Files:
    """Paths are relative to the store. Every failure but "missing" and "exists" is a UserError."""

    def __init__(self, location: str) -> None:
        self.name = _without_secrets(location)
        self._has_secrets = self.name != location
        with self._explained():
            # Other processes write here too, so a cached listing would be wrong.
            self._system, self._root = fsspec.url_to_fs(location, use_listings_cache=False)

    def names(self, folder: str = "") -> list[str]:
        with self._explained(), suppress(FileNotFoundError):
            paths = self._system.ls(f"{self._root}/{folder}", detail=False)
            return [PurePosixPath(path).name for path in paths]
        return []

    def read(self, path: str) -> bytes:
        with self._explained(FileNotFoundError):
            return bytes(self._system.cat_file(f"{self._root}/{path}"))

    def create(self, path: str, data: bytes) -> None:
        """The file appears whole or not at all. Of two writers, one gets FileExistsError."""
        with self._explained(FileExistsError):
            if isinstance(self._system, LocalFileSystem):
                _create_on_disk(Path(self._root, path), data)
            else:
                self._system.pipe_file(f"{self._root}/{path}", data, mode="create")

    def remove(self, path: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            self._system.rm(f"{self._root}/{path}", recursive=True)

    @contextmanager
    def _explained(self, *expected: type[Exception]) -> Iterator[None]:
        try:
            yield
        except expected as error:
            raise type(error)(self._cause(error)) from None
        except Exception as error:  # each fsspec backend raises its own client's errors
            raise UserError(
                f"Cannot use the model store {self.name}: {self._cause(error)}"
            ) from None

    def _cause(self, error: Exception) -> str:
        """A backend may quote any part of the URL, in any encoding. A missing package does not."""
        if self._has_secrets and not isinstance(error, ImportError):
            return f"{type(error).__name__} (its text is left out, since the URL may hold a secret)"
        return str(error)


def _without_secrets(location: str) -> str:
    """A URL without its user, its password, which may hold slashes, and its query."""
    scheme, separator, rest = location.partition("://")
    return scheme + separator + re.sub(r"^(?:[^/:]*:.*|[^/]*)@|\?.*", "", rest)


def _create_on_disk(path: Path, data: bytes) -> None:
    """fsspec checks and then writes, which is neither exclusive nor atomic. A hard link is both."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.draft")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
    for folder in (path.parent, path.parent.parent):  # the parent may be new as well
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
