"""Loading the cases that were already running, by way of the workers' inbox."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from model.errors import UserError
from model.event_message import MAX_FIELD_LENGTH, BadEvent, check_attributes
from model.events import SECOND, Trace
from model.logs.unfinished import end_of_log
from monitor.config import Settings
from monitor.config.cases import CaseSettings
from monitor.engine.inbox import MAX_RECORD_BYTES, seal
from monitor.kafka.names import Names
from monitor.kafka.partitioning import home_partition
from monitor.kafka.sending import sender
from monitor.kafka.topics import prepare_topics


@dataclass(frozen=True)
class Selection:
    open: list[Trace]
    resting: list[Trace]  # they look finished, and may yet go on

    @property
    def traces(self) -> list[Trace]:
        """The most recently active come last, so that they are the last to be forgotten."""
        return sorted([*self.resting, *self.open], key=lambda trace: trace.events[-1].time)


def select_cases(traces: list[Trace], rules: CaseSettings) -> Selection:
    """A finished case is kept if the log shows cases going on after as long a pause."""
    pauses = (b.time - a.time for trace in traces for a, b in pairwise(trace.events))
    horizon = end_of_log(traces) - max(max(pauses, default=0), rules.grace * SECOND)
    resting = [trace for trace in traces if trace.finished and trace.events[-1].time >= horizon]
    resting.sort(key=lambda trace: trace.events[-1].time, reverse=True)
    return Selection([trace for trace in traces if not trace.finished], resting[: rules.max_ended])


def letters(selection: Selection, rules: CaseSettings) -> list[tuple[str, bytes]]:
    """All are sealed before any is sent, so that a refusal leaves nothing half loaded."""
    sealed = []
    for trace in selection.traces:
        if len(trace.events) > rules.max_events:
            raise UserError(
                f"Case {trace.case_id} has {len(trace.events):,} events, and cases.max_events "
                f"allows {rules.max_events:,}."
            )
        _check_sizes(trace)
        letter = seal(trace.case_id, trace.events, trace.finished)
        if len(letter) > MAX_RECORD_BYTES:
            raise UserError(
                f"Case {trace.case_id} takes {len(letter):,} bytes when compressed; the limit is "
                f"{MAX_RECORD_BYTES:,}. Leave the large attributes out of the export."
            )
        sealed.append((trace.case_id, letter))
    return sealed


def _check_sizes(trace: Trace) -> None:
    """The feed's limits. A letter may be compressed, but the journal's records are not."""
    for event in trace.events:
        names = (trace.case_id, event.activity, event.resource, event.lifecycle, event.event_id)
        if any(name and len(name) > MAX_FIELD_LENGTH for name in names):
            raise UserError(
                f"Case {trace.case_id[:60]} has an id or a name of over {MAX_FIELD_LENGTH:,} "
                "characters."
            )
        try:
            check_attributes(event.attributes or {})
        except BadEvent as error:
            raise UserError(
                f"Case {trace.case_id}, at {event.activity}: {error.detail} Leave the large "
                "attributes out of the export."
            ) from None


def backfill(
    selection: Selection, settings: Settings, progress: Callable[[int, int], None]
) -> None:
    sealed = letters(selection, settings.cases)
    inbox = Names.of(settings).inbox
    partitions = prepare_topics(settings, "backfill")[inbox]
    with sender(settings, inbox) as send:
        for done, (case_id, letter) in enumerate(sealed, 1):
            send(case_id.encode(), letter, partition=home_partition(case_id, partitions))
            progress(done, len(sealed))
