"""Options that several commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from monitor.config import Settings

Config = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Settings (default: ./config.toml).")
]
Broker = Annotated[str | None, Option("--broker", metavar="HOST:PORT", help="Kafka brokers.")]
Models = Annotated[
    str | None, Option("--models", metavar="DIR", help="The model store: a folder or a URL.")
]
Namespace = Annotated[
    str | None, Option("--namespace", metavar="NAME", help="Prefix of all topics and groups.")
]
ProbePort = Annotated[
    int | None, Option(metavar="N", help="Serve /healthz, /readyz and /metrics on this port.")
]
ProbeHost = Annotated[
    str | None, Option(metavar="ADDRESS", help="Bind that port here (default: loopback).")
]


def configure(
    config: Path | None,
    *,
    broker: str | None = None,
    models: str | None = None,
    namespace: str | None = None,
    flags: Mapping[str, object] | None = None,
) -> "Settings":
    """Load the settings and start logging. Further flags are keyed "section.key"."""
    from monitor.config import load_settings
    from monitor.logging import configure_logging

    shared = {"kafka.brokers": broker, "models.store": models, "kafka.namespace": namespace}
    settings = load_settings(config, {**shared, **(flags or {})})
    configure_logging(settings.logging.level)
    return settings
