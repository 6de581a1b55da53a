"""How the deadline rules would have done on a log, beside plain rules on a case's age."""

import statistics
from dataclasses import dataclass

from model.events import SECOND, Trace
from model.logs.unfinished import end_of_log
from model.predictor import Encoding, Predictor
from monitor.alerts.checks import Check, Situation, check_of
from monitor.alerts.deadlines import Deadline, milestone_time
from monitor.config import Settings
from monitor.config.alerts import DeadlineRule

AGE_SHARES = (0.5, 0.8)


@dataclass(frozen=True)
class RuleScore:
    rule: str
    method: str  # "forecast", or the plain rule, such as "age over 50%"
    cases: int
    left_out: int  # further cases, whose deadline changed
    breaches: int
    caught: int  # breaches that were announced before their deadline
    false_alarms: int  # announced, and then on time
    warning_seconds: float | None  # the median, over the breaches caught


@dataclass(frozen=True)
class _Outcome:
    trace: Trace
    due: int
    known: int  # when the case was given its deadline
    done: int  # when it was finished, or the deadline if that came first
    breached: bool


def backtest_deadlines(
    settings: Settings, predictor: Predictor, traces: list[Trace], cutoff: int
) -> list[RuleScore]:
    """Scores the cases that began after the cut-off and were due before the log's end."""
    log_end = end_of_log(traces)
    later = [trace for trace in traces if trace.events[0].time > cutoff]
    scores = []
    for rule in settings.alerts.rules:
        if not isinstance(rule, DeadlineRule):
            continue
        outcomes, left_out = _outcomes(Deadline(rule, settings), predictor, later, log_end)
        check = check_of(rule, settings)
        alarms = {"forecast": [_first_alarm(check, predictor, outcome) for outcome in outcomes]}
        for share in AGE_SHARES:
            alarms[f"age over {share:.0%}"] = [_age_alarm(share, outcome) for outcome in outcomes]
        scores += [
            _score(rule.name, method, outcomes, left_out, times) for method, times in alarms.items()
        ]
    return scores


def _outcomes(
    deadline: Deadline, predictor: Predictor, traces: list[Trace], log_end: int
) -> tuple[list[_Outcome], int]:
    """And how many cases had several deadlines. The last would be news from the future."""
    outcomes, left_out = [], 0
    for trace in traces:
        dues = _dues(deadline, trace)
        if len(dues) > 1:
            left_out += 1
        elif dues and (due := min(dues)) <= log_end:
            done = milestone_time(predictor, trace.events)
            if done is None:
                done = trace.events[-1].time if trace.finished else due + 1
            outcomes.append(_Outcome(trace, due, dues[due], min(done, due), breached=done > due))
    return outcomes, left_out


def _dues(deadline: Deadline, trace: Trace) -> dict[int, int]:
    """Each deadline that the case had, and since when."""
    dues: dict[int, int] = {}
    names = {deadline.rule.due, deadline.rule.by}
    for length, event in enumerate(trace.events, 1):
        may_change = length == 1 or not names.isdisjoint(event.attributes or ())
        if may_change and (due := deadline.due(trace.events[:length])) is not None:
            dues.setdefault(due, event.time)
    return dues


def _first_alarm(check: Check, predictor: Predictor, outcome: _Outcome) -> int | None:
    """Goes through the case as the worker would: at each event, and on the timer in between."""
    events, encoding = outcome.trace.events, Encoding()
    for length, event in enumerate(events, 1):
        until = min(events[length].time, outcome.done) if length < len(events) else outcome.done
        now: int | None = event.time
        while now is not None and now < until:
            request = (outcome.trace.case_id, events, length, encoding)
            reading = check(Situation(predictor, request, now))
            if reading and reading.holds:
                return now
            now = reading.wake if reading else None
    return None


def _age_alarm(share: float, outcome: _Outcome) -> int | None:
    start = outcome.trace.events[0].time
    alarm = max(start + round(share * (outcome.due - start)), outcome.known)
    return alarm if alarm < outcome.done else None


def _score(
    rule: str, method: str, outcomes: list[_Outcome], left_out: int, alarms: list[int | None]
) -> RuleScore:
    raised = [(case, at) for case, at in zip(outcomes, alarms, strict=True) if at is not None]
    warnings = [(case.due - at) / SECOND for case, at in raised if case.breached]
    return RuleScore(
        rule=rule,
        method=method,
        cases=len(outcomes),
        left_out=left_out,
        breaches=sum(case.breached for case in outcomes),
        caught=len(warnings),
        false_alarms=len(raised) - len(warnings),
        warning_seconds=statistics.median(warnings) if warnings else None,
    )
