"""When to train a challenger, and what becomes of it. Nothing here knows of Kafka."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from model.checkpoint import Checkpoint
from model.events import SECOND, Trace
from model.settings import Recipe
from monitor.config import Settings
from monitor.config.trainer import TrainerSettings
from monitor.model_reports import DecisionReport, GateScores, Trigger, Verdict, report_time
from monitor.store import ModelStore
from monitor.store.trained_cases import TrainedCases
from monitor.trainer.gate import FEWEST_CASES, gate_cases, is_reserved, judge, wins
from monitor.trainer.window import Entry

# Workers wait for the first model, so after this long a few cases have to do.
FIRST_MODEL_PATIENCE = 60


@dataclass(frozen=True)
class Champion:
    version: str
    checkpoint: Checkpoint
    trained: TrainedCases
    created: float
    folder: str

    @classmethod
    def load(cls, store: ModelStore, version: str) -> Self:
        entry = store.catalogue().find(version)
        trained = store.trained_cases(version)
        return cls(*store.load(version), trained, entry.created / SECOND, entry.folder)

    def predates(self, trace: Trace) -> bool:
        """Whether this finished case has something to teach that the model has not had."""
        if trace.events[-1].time > self.checkpoint.extent.last_time:
            return True
        return trace not in self.trained and not is_reserved(trace)


def current_champion(store: ModelStore, held: Champion | None) -> Champion | None:
    catalogue = store.catalogue()
    if held and held.folder == catalogue.current_folder:
        return held
    return Champion.load(store, catalogue.current) if catalogue.current else None


def first_model_is_due(finished: int, waited: float, rules: TrainerSettings) -> bool:
    return finished >= (rules.min_cases if waited < FIRST_MODEL_PATIENCE else FEWEST_CASES)


def due(
    window: list[Entry],
    champion: Champion,
    rules: TrainerSettings,
    *,
    decided: float,
    drifted: float,
    now: float,
) -> Trigger | None:
    """`decided` and `drifted` are the times of the last decision and drift, or 0."""
    new = sum(entry.arrived > decided and champion.predates(entry.trace) for entry in window)
    trigger: Trigger
    if drifted > decided and len(window) >= min(rules.min_cases, rules.window):
        trigger = "drift"
    elif new >= min(rules.new_cases, max(rules.min_cases, len(window) - new), rules.window):
        trigger = "cases"
    elif new and now - max(decided, champion.created) >= rules.every:
        trigger = "time"
    else:
        return None
    judges = gate_cases((entry.trace for entry in window), champion.trained)
    return trigger if len(judges) >= FEWEST_CASES else None


def refresh(
    settings: Settings,
    store: ModelStore,
    champion: Champion | None,
    gather: Callable[[], list[Trace]],
    trigger: Trigger,
) -> DecisionReport:
    """Train on the cases that are not reserved, and let the reserved ones decide."""
    began, traces = time.time(), gather()

    from model.training import train  # torch takes seconds to import, and may never be needed

    lessons = [trace for trace in traces if not is_reserved(trace)]
    parent = champion.checkpoint if champion else None
    challenger = train(lessons, _recipe(settings, parent), start_from=parent)
    verdict, version, scores = decide(settings, store, champion, challenger, traces)
    finished = sum(trace.finished for trace in lessons)
    return {
        "schema": 1,
        "type": "decision",
        "time": report_time(time.time()),
        "began": report_time(began),
        "trigger": trigger,
        "verdict": verdict,
        "current": champion.version if champion else None,
        "model": version,
        "finished_cases": finished,
        "open_cases": len(lessons) - finished,
        "scores": scores,
    }


def decide(
    settings: Settings,
    store: ModelStore,
    champion: Champion | None,
    challenger: Checkpoint,
    traces: list[Trace],
) -> tuple[Verdict, str | None, GateScores | None]:
    trained, scores, figures = TrainedCases(), None, {}
    if champion:
        trained = champion.trained
        if len(judges := gate_cases(traces, trained)) < FEWEST_CASES:
            return "refused", None, None
        scores = judge(champion.checkpoint, challenger, judges, settings)
        if not wins(scores):
            return "refused", None, scores
        figures = {"similarity": scores["challenger"], "against": scores["current"]}
    trained = trained.extended(trace for trace in traces if not is_reserved(trace))
    beaten = champion.version if champion else None
    version, after = store.offer(challenger, trained, figures, beaten)
    if after.current != version:
        return "held" if after.held else "superseded", version, scores
    return "promoted" if champion else "first", version, scores


def _recipe(settings: Settings, parent: Checkpoint | None) -> Recipe:
    """The parent's size and attributes hold, unless the trainer's own settings name others."""
    if parent is None:
        return settings.recipe
    inherited, own = parent.recipe, settings.recipe
    return Recipe(
        features=inherited.features.model_copy(update=own.features.model_dump(exclude_unset=True)),
        network=inherited.network.model_copy(update=own.network.model_dump(exclude_unset=True)),
        training=own.training,
    )
