"""From the bytes of a fetch to the engine's records, with the overrides of aiokafka on the way."""

import struct
from itertools import accumulate, pairwise

from aiokafka import TopicPartition
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import DefaultRecord
from aiokafka.record.util import calc_crc32c
from hypothesis import given
from hypothesis import strategies as st

from monitor.kafka.marker import Position
from monitor.worker.aiokafka_fixes import CommittedRecords, fill_batch
from monitor.worker.feed import Feed
from monitor.worker.fetching import Batch

SOURCE = TopicPartition("events", 0)
TRANSACTIONAL_CONTROL = 0x30


def packed(start, end):
    builder = BatchBuilder(1 << 20, 0)
    for offset in range(start, end):
        builder.append(timestamp=0, key=None, value=b"%d" % offset)
    return struct.pack(">q", start) + bytes(builder._build())[8:]


def batch(start, end, stable_end):
    data = packed(start, end)
    return Batch(
        SOURCE, start, end, stable_end, len(data), 0, CommittedRecords(SOURCE, data, [], start)
    )


@given(sizes=st.lists(st.integers(1, 700), min_size=1, max_size=5), data=st.data())
def test_repeated_and_skipping_batches_change_nothing(sizes, data):
    spans = list(pairwise([0, *accumulate(sizes)]))
    total, seen = spans[-1][1], []
    feed = Feed(SOURCE, Position(0), wake=lambda: None)
    for span in [*data.draw(st.lists(st.sampled_from(spans), max_size=6)), *spans]:
        feed.accept(batch(*span, total))
    while feed.pending:
        feed.unpack()
        taken = feed.records[feed.index : feed.index + data.draw(st.integers(200, 2000))]
        feed.index += len(taken)
        seen += [int(record.value) for record in taken]
        assert feed.position.offset == len(seen)
    assert seen == list(range(total))
    assert feed.buffered_bytes == 0


def test_a_feed_is_caught_up_only_at_the_stable_end():
    feed = Feed(SOURCE, Position(0), wake=lambda: None)
    for start, end in (0, 3), (3, 5):
        assert feed.caught_up_at is None
        feed.accept(batch(start, end, stable_end=5))
        feed.unpack()
        feed.index = len(feed.records)
    assert feed.caught_up_at is not None


def test_records_are_not_copied():
    assert [type(record) for record in batch(0, 1, 1).take(5)] == [DefaultRecord]


def test_a_control_batch_that_compaction_emptied_is_passed():
    # From the attributes on: last offset delta, two times, producer, epoch, sequence, no records.
    body = struct.pack(">hiqqqhii", TRANSACTIONAL_CONTROL, 0, 0, 0, 7, 0, -1, 0)
    emptied = struct.pack(">qiibI", 0, len(body) + 9, 0, 2, calc_crc32c(body)) + body
    records = CommittedRecords(SOURCE, emptied + packed(1, 3), [], 0)
    assert [record.offset for record in records.unpacked] == [1, 2]


@given(
    records=st.lists(st.tuples(st.binary(max_size=9), st.none() | st.binary()), min_size=1),
    size=st.integers(1, 200),
)
def test_filling_a_batch_equals_appending_to_it(records, size):
    ours, theirs = BatchBuilder(size, 0), BatchBuilder(size, 0)
    for key, value in records:
        theirs.append(timestamp=5, key=key, value=value)
    assert fill_batch(ours, [None, *records], 1, 5) - 1 == theirs.record_count() > 0
    assert (ours.record_count(), ours._build()) == (theirs.record_count(), theirs._build())
