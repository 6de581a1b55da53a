"""The latest messages of an output topic, and those that come after."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice

import structlog
from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from monitor.config import Settings
from monitor.kafka.clients import consumer
from monitor.kafka.reading import assign_all, latest, read_until
from monitor.kafka.rights import Right
from monitor.kafka.survey import explaining_failures
from monitor.kafka.topics import prepare

log = structlog.get_logger(__name__)

BATCH = 1000
# A case with few messages, or none, must not cost a reading of the whole topic.
SEARCHED_OFFSETS = 200_000


def tail(
    settings: Settings, topic: str, cases: Collection[str], last: int | None, follow: bool
) -> Iterator[list[bytes]]:
    """Batches of messages. With `last` as None, they begin at the topic's beginning."""
    prepare(settings, [Right("topic", topic, "Read")])
    keys = {case.encode(errors="surrogateescape") for case in cases}

    def wanted(record: ConsumerRecord) -> bool:
        return record.value is not None and (not keys or record.key in keys)

    with explaining_failures(settings), consumer(settings, max_poll_records=BATCH) as reader:
        ends = reader.end_offsets(assign_all(reader, topic))
        if last is None:
            past: Iterator[ConsumerRecord] = filter(wanted, read_until(reader, ends))
        else:
            past = iter((_search if keys else latest)(reader, ends, last, wanted))
        while batch := [record.value for record in islice(past, BATCH)]:
            yield batch
        while follow:
            polled = chain.from_iterable(reader.poll(timeout_ms=500).values())
            if batch := [record.value for record in polled if wanted(record)]:
                yield batch


def _search(
    reader: KafkaConsumer,
    ends: dict[TopicPartition, int],
    count: int,
    wanted: Callable[[ConsumerRecord], bool],
) -> list[ConsumerRecord]:
    firsts = reader.beginning_offsets(list(ends))
    reach = max(SEARCHED_OFFSETS // len(ends), 2 * count)
    recent = {each: max(firsts[each], end - reach) for each, end in ends.items()}
    found = latest(reader, ends, count, wanted, recent)
    if len(found) < count and recent != firsts:
        log.info("Only recent messages were searched. --from-beginning searches them all")
    return found
