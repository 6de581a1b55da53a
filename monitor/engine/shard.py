"""One partition's share of the work: its records in, its outputs out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from model.event_message import BadEvent, event_message
from model.events import SECOND, Event
from monitor.engine import inbox as letters
from monitor.engine.answers import Answerer, Question, ask
from monitor.engine.case import Case, Origin, Status
from monitor.engine.casebook import Casebook
from monitor.engine.journal import Restorer, clock_record
from monitor.engine.outputs import Outputs, rejection
from monitor.engine.publisher import Publisher
from monitor.mapping import event_reader
from monitor.messages import REPLAY_HEADER, Source, encode

# A slice ends after so much work, counted in events held by the cases that it touches.
SLICE_WORK = 2000
RECORD_WORK = 12
# A longer gap between two calls was a pause or an outage, which does not make cases idle.
LONGEST_BEAT = 5.0

# From a case id and the number of partitions to the one that holds the case.
Partitioner = Callable[[str, int], int]


class InputRecord(Protocol):
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def headers(self) -> Sequence[tuple[str, bytes]]: ...


class Shard:
    """Times handed in are seconds since the epoch. Each call does one short slice of work."""

    def __init__(
        self,
        answerer: Answerer,
        rejections: Counter[str],
        partition: int,
        partitions: int,
        home_of: Partitioner,
        open_cases: Callable[[], int],
    ) -> None:
        settings = answerer.settings
        self.book = Casebook(settings, answerer.counts)
        self._publisher = Publisher(answerer, self.book)
        self._counts, self._rejections = answerer.counts, rejections
        self._partition, self._partitions = partition, partitions
        self._home_of = home_of
        self._open_cases = open_cases
        self._rules = settings.cases
        self._max_ended = -(-settings.cases.max_ended // partitions)
        self._read = event_reader(settings)
        self._restorer = Restorer()
        self._questions: list[Question] = []
        self._last_beat = 0.0
        self._served = 0.0
        self._saved_clock = 0

    def restore(self, key: bytes, value: bytes | None) -> None:
        self._restorer.add(key, value)

    def resume(self, now: float) -> None:
        self.book.take_over(self._restorer)
        self._restorer = Restorer()
        self._publisher.alarms.resume()
        self._last_beat = now
        self._served = self._saved_clock = self.book.clock

    def process(
        self,
        records: Sequence[InputRecord],
        start: int,
        now: float,
        out: Outputs,
        inbox: bool = False,
    ) -> int:
        """Take records from `start` on. Returns the index of the first that is left."""
        self._beat(now)
        self.book.max_open = self._rules.max_open - self._open_cases() + len(self.book.open)
        take = self._take_letter if inbox else self._take_message
        work = 0
        while start < len(records) and work < SLICE_WORK:
            work += RECORD_WORK + take(records[start], out)
            start += 1
        self._publisher.answer(self._questions, round(now * SECOND), out)
        self._questions = []
        for _ in self.book.trim(self._max_ended):
            pass
        self._publisher.flush(round(now * SECOND), out)
        return start

    def tick(self, now: float, out: Outputs) -> bool:
        """Do what time alone brings about. Returns whether there is more of it."""
        self._beat(now)
        wall = round(now * SECOND)
        more = _spend(self.book.sweep(self._max_ended)) or _spend(self._publisher.ring(wall, out))
        self._publisher.flush(wall, out)
        self._save_clock(out)
        return more

    def _beat(self, now: float) -> None:
        self._served += 1000 * min(max(now - self._last_beat, 0), LONGEST_BEAT)
        self._last_beat = now
        self.book.clock = int(self._served)

    def _save_clock(self, out: Outputs) -> None:
        interval = 1000 * min(60, max(self._rules.idle / 10, 1))
        if self.book.clock - self._saved_clock >= interval and (self.book.open or self.book.ended):
            self._saved_clock = self.book.clock
            out.state.append(clock_record(self.book.clock))

    def _take_message(self, record: InputRecord, out: Outputs) -> int:
        try:
            if (incoming := self._read(record.value)) is None:
                self._counts["filtered"] += 1
                return 0
            case_id, event, end = incoming
            replayed = REPLAY_HEADER in record.headers
            origin = Origin(self._partition, record.offset, record.timestamp, replayed)
            if self.book.find(case_id) is None:
                home = self._home_of(case_id, self._partitions)
                if home != self._partition:
                    letter = letters.seal(case_id, [event] if event else [], end, origin)
                    out.forwarded.append((home, case_id.encode(), letter))
                    self._counts["forwarded"] += 1
                    return 0
            return self._take_event(case_id, event, end, origin)
        except BadEvent as error:
            source: Source = {"partition": self._partition, "offset": record.offset}
            self._reject(error, record.key or b"", record.value or b"", source, out)
            return 0

    def _take_letter(self, record: InputRecord, out: Outputs) -> int:
        letter = letters.unseal(record.value or b"")
        case_id, events, origin = letter.case_id, letter.events, letter.origin
        try:
            if origin is not None:
                return self._take_event(case_id, next(iter(events), None), letter.end, origin)
            case = self.book.load(
                case_id, events, letter.end, f"{self._partition}:b{record.offset}"
            )
            if case is not None and case.status is Status.OPEN:
                self._questions.append(ask(case, case.events[-1], ["backfilled"], None))
            return 4 * len(events)
        except BadEvent as error:
            lines = b"\n".join(encode(event_message(case_id, e, letter.end)) for e in events)
            self._reject(error, case_id.encode(), lines, origin.source if origin else None, out)
            return 0

    def _take_event(self, case_id: str, event: Event | None, end: bool, origin: Origin) -> int:
        if event is None:
            self.book.abandon(case_id)
            self._counts["deleted"] += 1
            return 0
        if (admitted := self.book.admit(case_id, event, end, origin)) is None:
            return 0
        case, flags = admitted
        self._questions.append(ask(case, event, flags, origin))
        return len(case.events)

    def _reject(
        self, error: BadEvent, key: bytes, value: bytes, source: Source | None, out: Outputs
    ) -> None:
        self._rejections[error.reason] += 1
        out.rejected.append(rejection(error, key, value, source))


def _spend(cases: Iterator[Case]) -> bool:
    """Go through lazily handled cases until a slice is used up. Returns whether it was."""
    work = 0
    for case in cases:
        work += RECORD_WORK + len(case.events)
        if work >= SLICE_WORK:
            return True
    return False
