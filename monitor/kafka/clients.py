"""Every Kafka client, made from the one set of settings. Readers see only committed records."""

import logging
from typing import TYPE_CHECKING, Any

from kafka import KafkaAdminClient, KafkaProducer

from monitor.config import Settings
from monitor.kafka import embedded
from monitor.kafka.consumer import Consumer
from monitor.kafka.probe import find_cluster
from monitor.kafka.security import security_options

if TYPE_CHECKING:
    from faust.types.auth import CredentialsT

CLIENT_ID = "aston"
# Clients back off for up to 30 s by default, which outlasts most outages.
RECONNECT_MS = 1000

# It warns of a blocked event loop whenever another thread or process has the core for 0.1 s.
logging.getLogger("kafka.net.selector").setLevel(logging.ERROR)


def is_embedded(settings: Settings) -> bool:
    return find_cluster(settings.kafka).embedded


def producer(settings: Settings, **options: Any) -> KafkaProducer:
    return KafkaProducer(**_common(settings) | _topic_creation(settings) | options)


def consumer(settings: Settings, **options: Any) -> Consumer:
    """Starts at the earliest offset and commits nothing by itself."""
    ours = reader_options(settings) | _topic_creation(settings)
    return Consumer(**_common(settings) | ours | options)


def admin(settings: Settings) -> KafkaAdminClient:
    """Not for sharing between threads, and of no use on the embedded broker."""
    return KafkaAdminClient(**_common(settings))


def connection_options(settings: Settings) -> dict[str, Any]:
    """Keyword arguments for any client of aiokafka or kafka-python. They hold the password."""
    return {
        "bootstrap_servers": settings.kafka.brokers.split(","),
        "client_id": CLIENT_ID,
        **security_options(settings.kafka),
    }


def reader_options(settings: Settings) -> dict[str, Any]:
    """Further keyword arguments for a consumer of either library."""
    return {
        "isolation_level": "read_committed",
        "auto_offset_reset": "earliest",
        "enable_auto_commit": False,
        **(embedded.READER_OPTIONS if is_embedded(settings) else {}),
    }


def faust_options(settings: Settings) -> dict[str, Any]:
    """Keyword arguments for faust.App."""
    return {
        "broker": [f"kafka://{address}" for address in settings.kafka.brokers.split(",")],
        "broker_client_id": CLIENT_ID,
        "broker_credentials": _faust_credentials(security_options(settings.kafka)),
    }


def _faust_credentials(security: dict[str, Any]) -> "CredentialsT | None":
    from faust.auth import SASLCredentials, SSLCredentials

    context = security["ssl_context"]
    if "sasl_mechanism" not in security:
        return SSLCredentials(context) if context else None
    return SASLCredentials(
        username=security["sasl_plain_username"],
        password=security["sasl_plain_password"],
        mechanism=security["sasl_mechanism"],
        # Left out, the password would travel in plain text.
        ssl_context=context,
    )


def _common(settings: Settings) -> dict[str, Any]:
    version = {"api_version": embedded.API_VERSION} if is_embedded(settings) else {}
    return connection_options(settings) | version | {"reconnect_backoff_max_ms": RECONNECT_MS}


def _topic_creation(settings: Settings) -> dict[str, Any]:
    # A topic that a broker creates unasked has the wrong partitions and clean-up policy.
    return {"allow_auto_create_topics": is_embedded(settings)}
