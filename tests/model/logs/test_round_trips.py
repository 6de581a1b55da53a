"""Whatever is written comes back, in every format."""

import gzip
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.errors import UserError
from model.events import SECOND, Event, Trace
from model.logs.grid import CHUNK_ROWS, tidy
from tests.logs import WRITERS, as_csv, rows_of
from tests.traces import START, log, trace

TRAPS = ["007", "7", "NA", "null", "2024-01", "1e5", "True", "<unk>", "R&D", 'a "b", c;\nd']
names = st.sampled_from(TRAPS) | st.text("ab1 ,;|'\"<>&é漢😀", min_size=1, max_size=6).filter(
    lambda text: tidy(text) == text
)
times = st.integers(0, 3).map(lambda step: START + step * 40_000_250_000) | st.integers(
    -(10**8), 3 * 10**9
).map(lambda seconds: seconds * SECOND)
events = st.builds(Event, names, times, st.none() | names)
logs = st.dictionaries(names, st.lists(events, min_size=1, max_size=5), min_size=1, max_size=4).map(
    lambda cases: [Trace(*case) for case in cases.items()]
)


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=30)
@given(logs, st.booleans())
def test_cases_come_back_in_time_order_with_ties_as_written(read, kind, traces, packed):
    data = WRITERS[kind](traces)
    found = read(gzip.compress(data) if packed else data, all_finished=True).traces
    assert found == [Trace(t.case_id, sorted(t.events, key=lambda e: e.time)) for t in traces]


@given(logs, st.sampled_from(",;\t|"), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_separator_and_encoding_change_nothing(read, traces, separator, encoding):
    saved = as_csv(traces, separator).decode().encode(encoding)
    assert read(saved).traces == read(as_csv(traces)).traces


@pytest.mark.parametrize("kind", WRITERS)
def test_a_log_of_several_chunks_is_whole(read, kind):
    traces = log("ABC", "AB", copies=CHUNK_ROWS // 4)
    assert read.rows(WRITERS[kind](traces)) == rows_of(traces)


@pytest.mark.parametrize("kind", WRITERS)
def test_damage_gives_a_log_or_one_clear_error(read, kind):
    data, dice, refused = WRITERS[kind]([trace("ABC"), trace("AB", "other")]), random.Random(1), 0
    for _ in range(100):
        at = dice.randrange(len(data))
        try:
            read(
                data[:at] + dice.randbytes(dice.randrange(3)) + data[at + dice.choice((1, 9999)) :]
            )
        except UserError:
            refused += 1
    assert refused > 30
