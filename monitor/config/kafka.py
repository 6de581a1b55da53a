"""Settings for reaching Kafka, shared by every client."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from model.section import Section

ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[0-9a-fA-F:.]+\])(?::(?P<port>[0-9]{1,5}))?")
DEFAULT_PORT = 9092


def _addresses(value: object) -> object:
    # The value is never quoted back: people paste URLs with a password in them.
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list):
        return value
    addresses = []
    for part in parts:
        match = ADDRESS.fullmatch(str(part).strip())
        if not match or not 0 < int(match["port"] or DEFAULT_PORT) < 65536:
            raise ValueError("expected HOST:PORT, or several separated by commas, with no scheme")
        addresses.append(f"{match['host']}:{match['port'] or DEFAULT_PORT}")
    return ",".join(addresses)


def _legal(name: str) -> str:
    if not re.fullmatch(r"[a-zA-Z0-9._-]{1,230}", name) or name in (".", ".."):
        raise ValueError(f"{name!r} must be 1 to 230 ASCII letters, digits, '.', '_' and '-'")
    return name


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


Name = Annotated[str, AfterValidator(_legal)]
Mechanism = Annotated[Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], BeforeValidator(_upper)]


class KafkaSettings(Section):
    """The Kafka cluster. Every command and client uses these."""

    brokers: Annotated[str, BeforeValidator(_addresses), Field(min_length=1)] = "127.0.0.1:9092"
    """HOST:PORT of one or more brokers, separated by commas."""
    namespace: Name = "aston"
    """The prefix of all topics and consumer groups."""
    tls: bool | None = Field(default=None, examples=[True])
    """Whether to use TLS. If not set, it is on as soon as a user or a certificate is named."""
    ca_file: Path | None = Field(default=None, examples=["ca.pem"])
    """The authority that signed the brokers' certificates, if the system does not trust it."""
    cert_file: Path | None = Field(default=None, examples=["client.pem"])
    """A client certificate in PEM form."""
    key_file: Path | None = Field(default=None, examples=["client.key"])
    """Its private key, unless cert_file holds that too."""
    key_password: SecretStr | None = Field(default=None, examples=[""])
    """The password of an encrypted key. Give it as ASTON_KAFKA__KEY_PASSWORD."""
    mechanism: Mechanism = "SCRAM-SHA-512"
    """The SASL mechanism: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."""
    username: str | None = Field(default=None, min_length=1, examples=["aston"])
    """The SASL user."""
    password: SecretStr | None = Field(default=None, examples=[""])
    """The user's password. Give it as ASTON_KAFKA__PASSWORD, or use password_file."""
    password_file: Path | None = Field(default=None, examples=["/run/secrets/kafka-password"])
    """A file that holds only the password."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.password and self.password_file:
            raise ValueError("set password or password_file, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("ca_file and cert_file need TLS, but tls is false")
        return self

    @property
    def uses_tls(self) -> bool:
        implied = self.username or self.ca_file or self.cert_file
        return bool(implied) if self.tls is None else self.tls


class TopicSettings(Section):
    """Names of topics and groups, where the namespace's own will not do. See `aston topics`."""

    events: Name | None = Field(default=None, examples=["aston.events"])
    """The input: events of running cases."""
    predictions: Name | None = Field(default=None, examples=["aston.predictions"])
    """One prediction for every accepted event."""
    rejected: Name | None = Field(default=None, examples=["aston.rejected"])
    """Messages that could not be used, each with its reason."""
    cases: Name | None = Field(default=None, examples=["aston.cases"])
    """Finished cases."""
    alerts: Name | None = Field(default=None, examples=["aston.alerts"])
    """Alerts as they are raised and cleared."""
    models: Name | None = Field(default=None, examples=["aston.models"])
    """The trainer's reports."""
    inbox: Name | None = Field(default=None, examples=["aston.inbox"])
    """Private: backfilled cases, and events on their way to their case's partition."""
    state: Name | None = Field(default=None, examples=["aston.state"])
    """Private: the cases that the workers hold."""
    open_cases: Name | None = Field(default=None, examples=["aston.open_cases"])
    """Name a topic here to have one flat row kept in it for each open case."""
    worker_group: Name | None = Field(default=None, examples=["aston.worker"])
    """The workers' consumer group. Nothing else uses one."""
    transaction_prefix: Name | None = Field(default=None, examples=["aston.worker-"])
    """How the workers' transactional ids begin. The partition's number follows."""
    partitions: int = Field(default=4, ge=1, le=10_000)
    """Partitions of the topics that are created. The private ones follow the input instead."""
    replication: int | None = Field(default=None, ge=1, examples=[3])
    """Copies of the topics that are created. If not set, one on each broker, up to three."""
