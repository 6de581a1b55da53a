"""The alerts of one case."""

from datetime import datetime

import msgspec

from monitor.messages import AlertMessage, RuleKind, encode

CLEARED_KEPT = 20


class Alert(msgspec.Struct, gc=False):
    id: str
    rule: str
    kind: RuleKind
    # These are not known of an alert whose message has gone from its topic.
    summary: str | None = None
    evidence: msgspec.Raw | None = None
    raised_at: datetime | None = None
    cleared_at: datetime | None = None


class Alerts(dict[str, Alert]):
    """By id, oldest first."""

    __slots__ = ()

    @property
    def raised(self) -> list[Alert]:
        return [alert for alert in self.values() if alert.cleared_at is None]

    def add(self, message: AlertMessage) -> bool:
        """Returns whether this is news. An id is raised once and cleared once."""
        alert, time = self.get(message["id"]), message["timestamp"]
        clears = message["state"] == "cleared"
        if alert and (alert.cleared_at or (alert.raised_at and not clears)):
            return False
        if alert is None:
            alert = self[message["id"]] = Alert(message["id"], message["rule"], message["kind"])
        if clears:
            alert.cleared_at = time
            for old in [each for each in self.values() if each.cleared_at][:-CLEARED_KEPT]:
                del self[old.id]
        else:
            alert.raised_at, alert.summary = time, message["summary"]
            alert.evidence = msgspec.Raw(encode(message["evidence"]))
        return True
