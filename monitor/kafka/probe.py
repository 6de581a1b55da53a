"""A first connection, made to learn what is there or exactly why it fails.

The clients proper retry for half a minute and then report any failure as a timeout.
"""

import asyncio
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

from aiokafka import errors
from aiokafka.conn import create_conn
from aiokafka.protocol.metadata import MetadataRequest

from model.errors import UserError
from monitor.config.kafka import KafkaSettings
from monitor.kafka.embedded import CLUSTER_ID_PREFIX
from monitor.kafka.security import security_options

TIMEOUT_SECONDS = 10
FAILURES = (OSError, EOFError, errors.KafkaError)


@dataclass(frozen=True)
class Cluster:
    brokers: tuple[str, ...]
    embedded: bool


@cache
def find_cluster(kafka: KafkaSettings) -> Cluster:
    """Asked once in a process. Raises UserError, with the cause, if no broker lets us in."""
    metadata = ask(kafka, kafka.brokers.split(","), MetadataRequest([]))
    advertised = tuple(f"{host}:{port}" for _, host, port, *_ in metadata.brokers)
    if not advertised:
        raise UserError(f"Kafka at {kafka.brokers} is starting or stopping: it lists no brokers.")
    if not set(advertised) <= set(kafka.brokers.split(",")):
        try:
            ask(kafka, list(advertised), MetadataRequest([]))
        except UserError as error:
            raise UserError(
                f"Kafka at {kafka.brokers} sends its clients to addresses that do not work from "
                f"here (its advertised.listeners).\n{error}"
            ) from None
    return Cluster(advertised, (metadata.cluster_id or "").startswith(CLUSTER_ID_PREFIX))


def ask(kafka: KafkaSettings, addresses: list[str], request: Any) -> Any:
    """The first answer that any of these brokers gives to an aiokafka request."""
    # In a thread of its own, because the caller may be inside an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _ask_all(kafka, addresses, request)).result()


async def _ask_all(kafka: KafkaSettings, addresses: list[str], request: Any) -> Any:
    security = security_options(kafka)
    causes = {}

    async def attempt(address: str) -> Any:
        try:
            return await _ask_one(address, security, request)
        except FAILURES as error:
            causes[address] = _cause(kafka, error)

    for finished in asyncio.as_completed(map(attempt, addresses)):
        if (answer := await finished) is not None:
            return answer
    raise UserError(
        "\n".join(f"Cannot use Kafka at {where}: {causes[where]}" for where in sorted(causes))
    )


async def _ask_one(address: str, security: dict[str, Any], request: Any) -> Any:
    host, _, port = address.rpartition(":")
    connection = await create_conn(
        host.strip("[]"), int(port), request_timeout_ms=1000 * TIMEOUT_SECONDS, **security
    )
    try:
        return await connection.send(request)
    finally:
        connection.close()


def _cause(kafka: KafkaSettings, error: BaseException) -> str:
    match error.__cause__ if isinstance(error.__cause__, ssl.SSLError) else error:
        case errors.SaslAuthenticationFailed():
            return f"it refused the user {kafka.username} or the password ({kafka.mechanism})."
        case errors.UnsupportedSaslMechanismError():
            return f"it does not offer {kafka.mechanism}. Set kafka.mechanism to one that it does."
        case errors.IllegalSaslStateError():
            return "this port does not take a user and password. Remove kafka.username."
        case ssl.SSLCertVerificationError() as distrust:
            return (
                f"its certificate is not trusted: {distrust.verify_message.rstrip('.')}. "
                "Check the host's name, and name the signing authority in kafka.ca_file."
            )
        case ssl.SSLError() as alert if "ALERT" in (alert.reason or ""):
            return (
                f"it refused the TLS connection ({alert.reason}). "
                "It may want a client certificate that it trusts: see kafka.cert_file."
            )
        case socket.gaierror():
            return "the host's name is not known."
        case TimeoutError():
            return f"no answer in {TIMEOUT_SECONDS} seconds."
        case ConnectionRefusedError():
            return "nothing is listening there. Name a running broker with --broker HOST:PORT."
        case ssl.SSLError() | ConnectionError() | errors.KafkaConnectionError() | EOFError():
            return f"it closed the connection. {_protocol_hint(kafka)}"
        case other:
            return f"{other}."


def _protocol_hint(kafka: KafkaSettings) -> str:
    if not kafka.uses_tls:
        return "If this port needs TLS or a login, set kafka.tls or kafka.username."
    wanted = "a client certificate" if kafka.username else "a login or a client certificate"
    return f"This port may not use TLS (kafka.tls = false), or may want {wanted}."
