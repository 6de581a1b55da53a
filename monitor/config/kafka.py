"""Settings for reaching Kafka, shared by every client."""

from model.section import Section


class KafkaSettings(Section):
    """The Kafka cluster."""

    brokers: str = "127.0.0.1:9092"
    """HOST:PORT of one or more brokers, separated by commas."""
    namespace: str = "aston"
    """The prefix of all topics and consumer groups."""


class TopicSettings(Section):
    """Names of topics and groups, where the namespace's own will not do."""
