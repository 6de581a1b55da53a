"""What `aston check` says."""

from collections import Counter

from rich.text import Text

from model.errors import UserError
from model.event_message import event_message
from monitor.check import Sample, check_cluster, sample_input
from monitor.cli.terminal import console, excerpt, printable
from monitor.config import Settings
from monitor.kafka.names import Names
from monitor.kafka.probe import find_cluster
from monitor.kafka.topics import WHAT_TO_ASK
from monitor.messages import encode
from monitor.store import ModelStore

STYLES = {"ok": "green", "note": "yellow", "problem": "red"}
SHOWN_ACTIVITIES = 10
# Past this share of rejected messages or of unknown activities, the mapping is taken to be wrong.
TOO_MANY = 0.5


class Checklist:
    def __init__(self) -> None:
        self._screen = console()
        self.problems = 0

    def add(self, verdict: str, text: str) -> None:
        self.problems += verdict == "problem"
        line = Text.assemble((f"{verdict:9}", STYLES.get(verdict, "")), printable(text))
        self._screen.print(line, soft_wrap=True)

    def detail(self, text: str) -> None:
        self.add("", f"  {text}")


def report(settings: Settings, sample_size: int, shown: int) -> None:
    """Raises UserError at the end if a worker could not do its job."""
    checklist = Checklist()
    _cluster(checklist, settings)
    sample = _input(checklist, settings, sample_size, shown)
    _model(checklist, settings, sample)
    if checklist.problems:
        raise UserError(f"Not ready. Problems found: {checklist.problems}.")


def _cluster(checklist: Checklist, settings: Settings) -> None:
    kafka = settings.kafka
    brokers = ", ".join(find_cluster(kafka).brokers)
    login = f", as {kafka.username} ({kafka.mechanism})" if kafka.username else ""
    checklist.add("ok", f"Connected to {brokers}{' with TLS' if kafka.uses_tls else ''}{login}.")
    findings = check_cluster(settings)
    for finding in findings:
        checklist.add("problem" if finding.fatal else "note", finding.text)
    if any(finding.fatal for finding in findings):
        checklist.detail(WHAT_TO_ASK)
    else:
        checklist.add("ok", "A worker has its rights, and its topics fit or can be created.")


def _input(checklist: Checklist, settings: Settings, size: int, shown: int) -> Sample:
    topic = Names.of(settings).events
    try:
        sample = sample_input(settings, size)
    except UserError as error:
        checklist.add("problem", f"{topic} cannot be read. {error}")
        return Sample()
    if sample is None or not sample.messages:
        state = "is empty" if sample else "was not found (see topics.events)"
        checklist.add("note", f"The input {topic} {state}, so the mapping is untested.")
        return Sample()

    rejected = sample.rejected.total()
    bad = rejected > TOO_MANY * (rejected + len(sample.events))
    counts = f"{len(sample.events):,} events, {sample.filtered:,} filtered, {rejected:,} rejected"
    if sample.deletions:
        counts += f", {sample.deletions:,} deletions"
    verdict = "problem" if bad else "note" if rejected or not sample.events else "ok"
    checklist.add(verdict, f"The last {sample.messages:,} messages of {topic}: {counts}.")
    for event in sample.events[-shown:] if shown else []:
        checklist.detail(excerpt(encode(event_message(*event)), 500))
    if sample.first_filtered and not sample.events:
        checklist.detail("Look at mapping.filter. One of those that were filtered:")
        checklist.detail(f"  {excerpt(sample.first_filtered, 500)}")
    for reason, count in sample.rejected.most_common():
        example, message = sample.examples[reason]
        checklist.detail(f"{count:,} rejected as {reason}: {example.detail}")
        checklist.detail(f"  {excerpt(message, 500)}")
    return sample


def _model(checklist: Checklist, settings: Settings, sample: Sample) -> None:
    try:
        version, checkpoint = ModelStore(settings.models).load()
    except UserError as error:
        checklist.add("note", str(error))
        return
    if not sample.events:
        checklist.add("ok", f"Model {version} knows {len(checkpoint.activities)} activities.")
        return
    unknown: Counter[str] = sample.unknown_activities(checkpoint)
    share = unknown.total() / len(sample.events)
    checklist.add(
        "problem" if share > TOO_MANY else "note" if unknown else "ok",
        f"Unknown to model {version}: the activities of {share:.1%} of these events.",
    )
    for activity, count in unknown.most_common(SHOWN_ACTIVITIES):
        checklist.detail(f"{count:,} of {activity!r}")
    if unknown:
        known = ", ".join(map(repr, checkpoint.activities[:SHOWN_ACTIVITIES]))
        more = ", ..." if len(checkpoint.activities) > SHOWN_ACTIVITIES else ""
        checklist.detail(f"It knows {known}{more}. mapping.values renames activities.")
