"""Training and scoring every split of every log, resuming where an earlier run stopped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from model.checkpoint import Checkpoint
from model.errors import UserError
from model.evaluation.cache import Cache, key_of
from model.evaluation.pool import Pool, Progress, Task
from model.evaluation.scoring import score_counting, score_model
from model.evaluation.splits import Split
from model.evaluation.tally import FIGURES, Scores
from model.prediction import ForecastSettings, SearchSettings, Strategy
from model.settings import Recipe

COUNTING = "counting"
# Rough costs for each event, which only pace the progress bar.
TRAINING_COST = 10
SCORING_COSTS = {"consensus": 5}


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    search: SearchSettings
    forecast: ForecastSettings
    strategies: Sequence[Strategy]

    @property
    def approaches(self) -> list[str]:
        return [*self.strategies, COUNTING]

    def settings_for(self, strategy: Strategy) -> tuple[SearchSettings, ForecastSettings]:
        """Only consensus needs the forecast, so the others are timed without it."""
        search = self.search.model_copy(update={"strategy": strategy})
        return search, self.forecast if strategy == "consensus" else ForecastSettings(samples=0)


@dataclass
class Trial:
    """One split of one log, and what has been found on it so far."""

    log: str
    split: Split
    checkpoint: Checkpoint | None = None
    scores: dict[str, Scores] = field(default_factory=dict)


class Experiment:
    """Fills in the trials in their order, and calls `on_done` with each that is complete."""

    def __init__(
        self, plan: Plan, cache: Cache, trials: Sequence[Trial], on_done: Callable[[Trial], None]
    ) -> None:
        self._plan = plan
        self._cache = cache
        self._trials = trials
        self._on_done = on_done
        self._pool = Pool()

    def run(self, jobs: int, progress: Progress) -> None:
        for place, trial in enumerate(self._trials):
            self._start(place, trial)
        total = sum(
            self._cost(trial, approach)
            for trial in self._trials
            for approach in self._plan.approaches
            if approach not in trial.scores
        ) + sum(self._training_cost(trial) for trial in self._trials if not trial.checkpoint)
        self._pool.run(jobs, lambda done: progress(int(100 * done / total), 100))

    def _start(self, place: int, trial: Trial) -> None:
        split, recipe = trial.split, self._plan.recipe
        known, tested = (
            key_of(split.train, split.validation),
            key_of(split.test, split.cutoff, FIGURES),
        )
        milestone = recipe.features.milestone
        key = key_of(known, recipe)

        def go_on(checkpoint: Checkpoint) -> None:
            trial.checkpoint = checkpoint
            for strategy in self._plan.strategies:
                settings = self._plan.settings_for(strategy)
                work = partial(score_model, checkpoint, *settings, replace(split, train=[]))
                self._score(
                    place, trial, strategy, key_of(checkpoint.fingerprint, tested, settings), work
                )

        def keep(checkpoint: Checkpoint) -> None:
            self._cache.keep_checkpoint(key, checkpoint)
            go_on(checkpoint)

        counting = partial(score_counting, split, milestone)
        self._score(place, trial, COUNTING, key_of(known, tested, milestone), counting)
        if checkpoint := self._cache.checkpoint(key):
            go_on(checkpoint)
        else:
            training = partial(_train, trial.log, replace(split, test=[]), recipe)
            self._pool.add(Task(place, self._training_cost(trial), training, keep))

    def _score(
        self, place: int, trial: Trial, approach: str, key: str, work: Callable[[Progress], Scores]
    ) -> None:
        def record(scores: Scores) -> None:
            trial.scores[approach] = scores
            if len(trial.scores) == len(self._plan.approaches):
                self._on_done(trial)

        def keep(scores: Scores) -> None:
            self._cache.keep_scores(key, scores)
            record(scores)

        if scores := self._cache.scores(key):
            record(scores)
        else:
            self._pool.add(Task(place, self._cost(trial, approach), work, keep))

    @staticmethod
    def _cost(trial: Trial, approach: str) -> int:
        return SCORING_COSTS.get(approach, 1) * trial.split.tested_events

    @staticmethod
    def _training_cost(trial: Trial) -> int:
        return TRAINING_COST * sum(len(trace.events) for trace in trial.split.train)


def _train(log: str, split: Split, recipe: Recipe, progress: Progress) -> Checkpoint:
    # A run that only scores need not wait for PyTorch to load.
    from model.training import train

    try:
        return train(split.train, recipe, validation=split.validation, progress=progress)
    except UserError as error:
        raise UserError(f"{log}, {split.title}: {error}") from None
