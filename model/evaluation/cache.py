"""Finished work on disk, under a hash of all that it depends on."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path

import msgspec
from pydantic import BaseModel

from model.checkpoint import DESCRIPTION_FILE, WEIGHTS_FILE, Checkpoint
from model.errors import UserError
from model.evaluation.tally import Scores

# Part of every key, so that what another version wrote is never read.
FORMAT = 1


def key_of(*inputs: object) -> str:
    versioned = (FORMAT, version("aston-monitor"), inputs)
    encoded = msgspec.json.encode(versioned, enc_hook=BaseModel.model_dump, order="deterministic")
    return hashlib.sha256(encoded).hexdigest()[:32]


class Cache:
    """Whatever is missing or damaged reads as None, and is made again."""

    def __init__(self, folder: Path) -> None:
        self._checkpoints = folder / "checkpoints"
        self._scores = folder / "scores"

    def checkpoint(self, key: str) -> Checkpoint | None:
        paths = [self._checkpoints / key / name for name in (DESCRIPTION_FILE, WEIGHTS_FILE)]
        try:
            return Checkpoint.from_files({path.name: path.read_bytes() for path in paths})
        except (FileNotFoundError, UserError):
            return None

    def keep_checkpoint(self, key: str, checkpoint: Checkpoint) -> None:
        for name, content in checkpoint.to_files().items():
            write_whole(self._checkpoints / key / name, content)

    def scores(self, key: str) -> Scores | None:
        try:
            return msgspec.json.decode((self._scores / f"{key}.json").read_bytes(), type=Scores)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def keep_scores(self, key: str, scores: Scores) -> None:
        write_whole(self._scores / f"{key}.json", msgspec.json.encode(scores))


def write_whole(path: Path, content: bytes) -> None:
    """An interruption leaves the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
