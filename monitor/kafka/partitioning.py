"""Which partition holds a case."""

from confluent_kafka import murmur2


def home_partition(case_id: str, partitions: int) -> int:
    """Where Java's and Python's producers send a message with this key."""
    return murmur2(case_id.encode(), partitions)
