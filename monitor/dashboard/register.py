"""All cases that the dashboard holds, and what each message means for them.

Topics are read independently, so nothing here depends on their order. Every message about a case
says how many events it had: the one with the most decides whether it is open. An end wins a tie.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import chain

from model.events import Event
from monitor.config.dashboard import DashboardSettings
from monitor.dashboard.alerts import Alert, Alerts
from monitor.dashboard.case import Case, Key, Outcome, answered_step, history_of
from monitor.dashboard.flow import Flow
from monitor.dashboard.index import Index
from monitor.messages import AlertMessage, FinishedCase, PredictionMessage

# How far one topic may run ahead of another, in cases.
SKEW = 100_000


class Register:
    def __init__(self, limits: DashboardSettings, loading: bool) -> None:
        self.limits = limits
        # Most of what the topics hold is long over, so no totals are kept while it is loaded.
        self.loading = loading
        self.open: OrderedDict[str, Case] = OrderedDict()  # longest silent first
        self.finished: OrderedDict[Key, Case] = OrderedDict()
        self.flow = Flow()
        self.index = Index()
        self.steps = 0
        self.dropped = 0
        self._early_alerts: OrderedDict[Key, Alerts] = OrderedDict()
        self._forgotten: OrderedDict[Key, int] = OrderedDict()  # the position at which each ended

    def __iter__(self) -> Iterator[Case]:
        return chain(self.finished.values(), self.open.values())

    def find(self, key: Key) -> Case | None:
        case = self.open.get(key[0])
        return case if case and case.run == key[1] else self.finished.get(key)

    def runs(self, case_id: str) -> list[Case]:
        """The cases held under one id, latest first."""
        ended = [case for case in reversed(self.finished.values()) if case.case_id == case_id]
        return [self.open[case_id], *ended] if case_id in self.open else ended

    def add_prediction(self, message: PredictionMessage, raw: bytes) -> bool:
        """Returns whether this is news."""
        key, position = (message["case_id"], message["run"]), message["position"]
        case, step, history = self.find(key), answered_step(message), history_of(message)
        if position <= (case.predicted if case else self._forgotten.get(key, 0)):
            return False
        self._learn_labels(message)
        case = case or self._begin(key)
        appends = (
            0 < case.position == position - 1
            and step.time >= case.steps[-1].time
            and not history
            and ("partial" in message["flags"]) == ("partial" in case.flags)
        )
        unchanged_steps = len(case.steps) if appends else 0
        self._withdraw(case, unchanged_steps)
        if position > case.position or (position == case.position and not case.outcome):
            case.outcome = "ended" if message["closed"] else None
        if history:
            case.add_events(history)
        case.add_prediction(step, message, raw)
        self._enter(case, unchanged_steps)
        return True

    def add_finished(self, finished: FinishedCase) -> None:
        key, position = (finished.case_id, finished.run), len(finished.events)
        case = self.find(key)
        if position <= (0 if case else self._forgotten.get(key, 0)):
            return
        case = case or self._begin(key)
        outcome: Outcome | None = finished.outcome if position >= case.position else case.outcome
        if outcome != case.outcome or len(case.steps) < max(position, case.position):
            self._withdraw(case)
            case.outcome = outcome
            case.add_events(finished.events)
            case.add_flags(finished.flags)
            self._enter(case)

    def add_open(self, key: Key, events: list[Event], raised: Iterable[Alert]) -> None:
        """Take in a case from the workers' state, which outlasts the other topics."""
        case = self.find(key)
        if case is None and len(events) <= self._forgotten.get(key, 0):
            return
        case = case or self._begin(key)
        missing = {alert.id: alert for alert in raised if alert.id not in (case.alerts or ())}
        if missing or len(case.steps) < max(len(events), case.position):
            self._withdraw(case)
            if len(events) > case.position:
                case.outcome = None
            case.add_events(events)
            if missing:
                case.alerts = Alerts(missing | (case.alerts or {}))
            self._enter(case)

    def add_alert(self, message: AlertMessage) -> bool:
        """Returns whether this is news."""
        key = message["case_id"], message["run"]
        if (case := self.find(key)) is None:
            alerts = self._early_alerts.setdefault(key, Alerts())
            _trim(self._early_alerts)
            return alerts.add(message)
        if not self.loading:
            self.flow.count_present(case, -1)
        case.alerts = case.alerts or Alerts()
        is_news = case.alerts.add(message)
        if not self.loading:
            self.count(case, len(case.steps))
        return is_news

    def count(self, case: Case, counted_steps: int = 0) -> None:
        """Put a case in the totals and the index. After loading, this is due for every case."""
        self.flow.count_past(case, +1, counted_steps)
        self.flow.count_present(case, +1)
        self.index.put(case, self.flow.with_lifecycle)

    def _begin(self, key: Key) -> Case:
        self._forgotten.pop(key, None)
        return Case(*key, steps=[], alerts=self._early_alerts.pop(key, None))

    def _withdraw(self, case: Case, unchanged_steps: int = 0) -> None:
        """Take a case out of the lists and totals, before it is changed."""
        if not case.steps:
            return
        self.steps -= len(case.steps)
        if case.outcome:
            del self.finished[case.key]
        else:
            del self.open[case.case_id]
        if not self.loading:
            self.flow.count_present(case, -1)
            if not unchanged_steps:
                self.flow.count_past(case, -1)

    def _enter(self, case: Case, unchanged_steps: int = 0) -> None:
        if case.outcome:
            self.finished[case.key] = case
        else:
            if earlier := self.open.get(case.case_id):  # its end is yet to be read
                self._withdraw(earlier)
                earlier.outcome = "replaced"
                self._enter(earlier)
            self.open[case.case_id] = case
        self.steps += len(case.steps)
        if not self.loading:
            self.count(case, unchanged_steps)
        self._keep_within_limits()

    def _keep_within_limits(self) -> None:
        limits = self.limits
        while self.finished and (
            len(self.finished) > limits.max_finished or self.steps > limits.max_events
        ):
            case = self._forget(next(iter(self.finished.values())))
            self._forgotten[case.key] = case.position
            _trim(self._forgotten)
        while self.open and (len(self.open) > limits.max_open or self.steps > limits.max_events):
            self._forget(next(iter(self.open.values())))
            self.dropped += 1

    def _forget(self, case: Case) -> Case:
        self._withdraw(case)
        if not self.loading:
            self.index.remove(case)
        return case

    def _learn_labels(self, message: PredictionMessage) -> None:
        """Name events as the model does. Only its predictions show whether it uses lifecycles."""
        if "label" in message and not self.flow.with_lifecycle:
            self.flow = Flow()
            self.flow.with_lifecycle = True
            for case in () if self.loading else self:
                self.count(case)


def _trim(recent: OrderedDict[Key, int] | OrderedDict[Key, Alerts]) -> None:
    if len(recent) > SKEW:
        recent.popitem(last=False)
