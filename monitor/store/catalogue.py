"""What a store holds and which version serves, and the rules by which that changes."""

from typing import Annotated

import msgspec
from msgspec.structs import replace

from model.checkpoint import Extent
from model.errors import UserError

FORMAT = 1
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")]


class Version(msgspec.Struct, frozen=True):
    folder: FileName
    created: int  # microseconds since the epoch
    checksums: dict[FileName, str]  # SHA-256
    extent: Extent
    scores: dict[str, float]
    parent: str | None


class Catalogue(msgspec.Struct, frozen=True):
    format: int = FORMAT
    published: int = 0  # versions so far: a pruned version's name is never used again
    versions: dict[str, Version] = {}  # oldest first
    served: list[str] = []  # the current version last, and before it those to roll back to
    held: bool = False  # a person went back to an older version, so the trainer may not promote

    @property
    def current(self) -> str | None:
        return self.served[-1] if self.served else None

    @property
    def current_folder(self) -> str | None:
        """Unlike the name, this differs in a store that was deleted and made again."""
        return self.find(self.current).folder if self.current else None

    @property
    def next_name(self) -> str:
        return f"v{self.published + 1}"

    def find(self, name: str) -> Version:
        if name not in self.versions:
            known = ", ".join(self.versions) or "none"
            raise UserError(f"The model store has no version {name}. Its versions: {known}.")
        return self.versions[name]

    def adding(self, version: Version) -> "Catalogue":
        versions = {**self.versions, self.next_name: version}
        return replace(self, published=self.published + 1, versions=versions)

    def promoting(self, name: str) -> "Catalogue":
        """Going to an older version is a rollback by another name, so it holds too."""
        self.find(name)
        order = list(self.versions)
        older = self.current is not None and order.index(name) < order.index(self.current)
        earlier = [other for other in self.served if other != name]
        return replace(self, served=[*earlier, name], held=older)

    def rolling_back(self) -> "Catalogue":
        if len(self.served) < 2:
            raise UserError(
                "No stored version served before this one, so there is nothing to roll back to. "
                "`aston models list` shows what can be promoted."
            )
        return replace(self, served=self.served[:-1], held=True)

    def pruned(self, keep: int) -> "Catalogue":
        kept = {*list(self.versions)[-keep:], *self.served[-2:]}
        return replace(
            self,
            versions={name: version for name, version in self.versions.items() if name in kept},
            served=[name for name in self.served if name in kept],
        )


class _Header(msgspec.Struct):
    format: int


def decode_catalogue(data: bytes, where: str) -> Catalogue:
    try:
        if (found := msgspec.json.decode(data, type=_Header).format) > FORMAT:
            raise UserError(
                f"{where} has format {found}, and this release reads up to {FORMAT}. "
                "Upgrade aston-monitor."
            )
        return msgspec.json.decode(data, type=Catalogue)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(
            f"{where} is corrupt ({error}). Delete it to go back to the catalogue before it."
        ) from None
