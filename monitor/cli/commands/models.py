from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.options import Broker, Config, Models, Namespace, configure
from monitor.cli.terminal import console, note, printable

if TYPE_CHECKING:
    from monitor.store import ModelStore
    from monitor.store.catalogue import Catalogue, Version

command = typer.Typer(
    no_args_is_help=True, help="List the stored models, or change which one serves."
)


@command.command("list")
def list_versions(
    config: Config = None, models: Models = None, broker: Broker = None, namespace: Namespace = None
) -> None:
    """Show each version with its training data and its scores."""
    from rich.table import Column, Table

    store = _open(config, models, broker, namespace)
    catalogue = store.catalogue()
    if not catalogue.versions:
        note(f"There is no model in {store.name} yet. `aston train LOG` makes one.")
        return
    counts = (Column(header, justify="right") for header in ("Cases", "Events"))
    table = Table("Version", "Created (UTC)", *counts, "Data", "Scores", box=None, pad_edge=False)
    roles = dict(zip(reversed(catalogue.served), ("current", "previous"), strict=False))
    for name, version in catalogue.versions.items():
        table.add_row(f"{name} {roles.get(name, '')}".strip(), *_describe(version))
    console().print(table)
    _mention_hold(catalogue)


@command.command()
def promote(
    version: Annotated[str, typer.Argument(help="Such as v12.")],
    config: Config = None,
    models: Models = None,
    broker: Broker = None,
    namespace: Namespace = None,
) -> None:
    """Make a version current. Running workers change to it within seconds."""
    _announce(_open(config, models, broker, namespace).promote(version))


@command.command()
def rollback(
    config: Config = None, models: Models = None, broker: Broker = None, namespace: Namespace = None
) -> None:
    """Go back to the version that served before, and keep the trainer from replacing it."""
    _announce(_open(config, models, broker, namespace).roll_back())


def _open(
    config: Path | None, models: str | None, broker: str | None, namespace: str | None
) -> "ModelStore":
    from monitor.store import ModelStore

    return ModelStore(configure(config, models=models, broker=broker, namespace=namespace).models)


def _describe(version: "Version") -> list[str]:
    from model.events import to_datetime

    extent = version.extent
    scores = [f"{name.replace('_', ' ')} {value:g}" for name, value in version.scores.items()]
    return [
        f"{to_datetime(version.created):%Y-%m-%d %H:%M}",
        f"{extent.cases:,}",
        f"{extent.events:,}",
        f"{to_datetime(extent.first_time).date()} to {to_datetime(extent.last_time).date()}",
        printable(", ".join(scores)),
    ]


def _announce(catalogue: "Catalogue") -> None:
    print(f"{catalogue.current} is now the current model.")
    _mention_hold(catalogue)


def _mention_hold(catalogue: "Catalogue") -> None:
    if catalogue.held:
        note(
            f"After this rollback the trainer stores better models but promotes none. "
            f"`aston models promote {catalogue.current}`, or a newer version, ends that."
        )
