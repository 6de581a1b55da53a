"""A simulated loan office. All of it is invented, and a seed decides everything."""

import math
from datetime import UTC, datetime, timedelta
from random import Random

from model.events import Event, Scalar, Trace, to_time

FIRST_DAY = datetime(2024, 3, 4, tzinfo=UTC)
APPLICATIONS_A_DAY = 30
OPENS, CLOSES, SATURDAY = 9, 17, 5
LARGE_LOAN = 20_000

# How often each clerk asks for more documents, and each analyst declines.
CLERKS = {"clerk-1": 0.06, "clerk-2": 0.08, "clerk-3": 0.1, "clerk-4": 0.6}
ANALYSTS = {"analyst-1": 0.1, "analyst-2": 0.7}


def simulate(cases: int, change_at: int | None = None, seed: int = 0) -> list[Trace]:
    """Applications in order of arrival. From number `change_at` on, they are signed online."""
    random = Random(seed)
    moment, traces = FIRST_DAY, []
    for number in range(cases):
        moment += timedelta(days=random.expovariate(APPLICATIONS_A_DAY))
        online = change_at is not None and number >= change_at
        traces.append(Trace(f"L-{1001 + number}", _Application(random, moment, online).run()))
    return traces


class _Application:
    def __init__(self, random: Random, arrival: datetime, online: bool) -> None:
        self._random = random
        self._now = arrival
        self._online = online
        self._amount = 500 * math.ceil(random.lognormvariate(math.log(24), 0.8))
        self._express = self._happens(0.25)
        self._clerk = random.choice(list(CLERKS))
        self._events: list[Event] = []

    def run(self) -> list[Event]:
        priority = "express" if self._express else "standard"
        self._record("Apply", "portal", {"amount": self._amount, "priority": priority})
        if self._gather_documents() and self._assess() and self._offer():
            self._sign()
            self._staff("Pay out", "cashier-1", hours=2)
        return self._events

    def _gather_documents(self) -> bool:
        self._staff("Check documents", self._clerk, hours=2)
        doubt = CLERKS[self._clerk]
        while self._happens(doubt):
            self._staff("Request documents", self._clerk, hours=0.3)
            if self._happens(0.1):
                self._customer("Withdraw", hours=60)
                return False
            self._customer("Receive documents", hours=30)
            self._staff("Check documents", self._clerk, hours=2)
            doubt /= 2
        return True

    def _assess(self) -> bool:
        self._system("Check credit")
        decider, strictness = self._clerk, 0.08
        if self._amount >= LARGE_LOAN:
            decider = self._random.choice(list(ANALYSTS))
            strictness = ANALYSTS[decider]
            self._staff("Assess risk", decider, hours=5)
        declined = self._happens(strictness)
        if declined:
            self._staff("Decline", decider, hours=1)
        return not declined

    def _offer(self) -> bool:
        """Since the change, a small loan that passes the credit check needs no offer."""
        if self._online and self._amount < LARGE_LOAN:
            return True
        self._staff("Make offer", self._clerk, hours=2)
        while self._happens(0.15):
            self._staff("Remind customer", self._clerk, hours=14)
            if self._happens(0.3):
                self._customer("Withdraw", hours=30)
                return False
        self._customer("Accept offer", hours=10)
        return True

    def _sign(self) -> None:
        if self._online:
            self._customer("Verify identity", hours=6)
            self._customer("Sign online", hours=2)
        else:
            self._staff("Send contract", self._clerk, hours=1)
            self._customer("Return contract", hours=20)

    def _staff(self, activity: str, resource: str, hours: float) -> None:
        self._now = after_working(self._now, self._wait(hours))
        self._record(activity, resource)

    def _customer(self, activity: str, hours: float) -> None:
        self._now += self._wait(hours)
        self._record(activity, "portal")

    def _system(self, activity: str) -> None:
        self._now += self._wait(0.05)
        self._record(activity, "scoring-service")

    def _wait(self, hours: float) -> timedelta:
        median = hours / 3 if self._express else hours
        return timedelta(hours=self._random.lognormvariate(math.log(median), 0.5))

    def _happens(self, chance: float) -> bool:
        return self._random.random() < chance

    def _record(
        self, activity: str, resource: str, attributes: dict[str, Scalar] | None = None
    ) -> None:
        time = to_time(self._now.replace(microsecond=0))
        self._events.append(Event(activity, time, resource, attributes=attributes))


def after_working(moment: datetime, work: timedelta) -> datetime:
    """When this much work is done, if it is done only on weekdays in office hours."""
    while True:
        opening = moment.replace(hour=OPENS, minute=0, second=0, microsecond=0)
        start, closing = max(moment, opening), opening.replace(hour=CLOSES)
        if moment.weekday() < SATURDAY and start < closing:
            if start + work < closing:
                return start + work
            work -= closing - start
        moment = opening + timedelta(days=1)
