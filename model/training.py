"""Traces in, a checkpoint out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import structlog
import torch
from threadpoolctl import threadpool_limits

from model.checkpoint import Checkpoint, Extent
from model.errors import UserError
from model.events import Trace, has_lifecycles, label
from model.features import UNKNOWN
from model.learning.calibration import calibrate, time_unit
from model.learning.examples import Window, examples_of
from model.learning.fitting import fit_features
from model.learning.loop import Learner, Progress, optimise
from model.network import Network
from model.settings import Recipe, TrainingSettings

log = structlog.get_logger(__name__)

FEWEST_TO_SPLIT = 20  # with fewer cases none can be spared, and all are validated on


def train(
    traces: list[Trace],
    recipe: Recipe,
    *,
    validation: list[Trace] | None = None,
    start_from: Checkpoint | None = None,
    progress: Progress | None = None,
) -> Checkpoint:
    """The same arguments give the same checkpoint.

    Without `validation`, some of the traces are held out. An unfinished trace is taken to be still
    running at the time of the latest event. `start_from` lends its weights if they fit the recipe.
    """
    traces = [trace for trace in traces if trace.events]
    known = traces + (validation or [])
    if not traces:
        raise UserError("There are no cases to learn from.")
    settings, milestone = recipe.training, recipe.features.milestone
    if not validation:
        traces, validation = _split(traces, settings)
    if start_from and not _fits(start_from, recipe, known):
        log.info("Starting from fresh weights: the size, attributes or lifecycles have changed")
        start_from = None
    features = fit_features(known, recipe.features, start_from.features if start_from else None)
    window = Window.of(known)
    examples = examples_of(traces, features, milestone, window)
    held_out = examples_of(validation, features, milestone, window)
    unit = time_unit(examples)
    with reproducible(settings):
        network = Network(features, recipe.network)
        if start_from:
            _inherit(network, start_from)
        learner = Learner(
            network.to(settings.device), examples, unit, settings, warm=bool(start_from)
        )
        network, verdict, curve = optimise(learner, held_out, progress or (lambda *_: None))
        timescale = calibrate(verdict.outputs, held_out, verdict.rows, unit)
    firsts = Counter(label(trace.events[0], features.with_lifecycle) for trace in known)
    longest = max(len(trace.events) for trace in known)
    return Checkpoint(
        weights=network.weights(),
        features=features,
        recipe=recipe,
        timescale=timescale,
        first_activities=(start_from.first_activities if start_from else {}) | dict(firsts),
        longest_trace=max(longest, start_from.longest_trace if start_from else 0),
        extent=_extent(known),
        curve=curve,
    )


@contextmanager
def reproducible(settings: TrainingSettings) -> Iterator[None]:
    """Seeded and on one thread, which is also quickest for matrices this small."""
    device = torch.device(settings.device)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UserError(f'training.device is "{device}", but PyTorch finds no such device.')
    threads = torch.get_num_threads()
    with threadpool_limits(1), torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(settings.seed)
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads)


def _split(traces: list[Trace], settings: TrainingSettings) -> tuple[list[Trace], list[Trace]]:
    if len(traces) < FEWEST_TO_SPLIT:
        return traces, traces
    shuffled = [traces[i] for i in np.random.default_rng(settings.seed).permutation(len(traces))]
    count = min(max(round(settings.validation_share * len(traces)), 1), len(traces) - 1)
    return shuffled[count:], shuffled[:count]


def _fits(checkpoint: Checkpoint, recipe: Recipe, traces: list[Trace]) -> bool:
    def shape(recipe: Recipe) -> tuple[object, ...]:
        size, features = recipe.network, recipe.features
        return size.hidden, size.layers, size.embedding, features.categorical, features.numeric

    labels_fit = checkpoint.with_lifecycle or not has_lifecycles(traces)
    return labels_fit and shape(checkpoint.recipe) == shape(recipe)


@torch.no_grad()
def _inherit(network: Network, checkpoint: Checkpoint) -> None:
    """Only vocabularies grow. A new name starts as the unknown one, which is what it was."""
    for name, weight in network.named_parameters():
        old = torch.tensor(checkpoint.weights[name])
        weight[: len(old)] = old
        if name.startswith(("embeddings", "previous")):
            weight[len(old) :] = old[UNKNOWN]


def _extent(traces: list[Trace]) -> Extent:
    return Extent(
        cases=len(traces),
        unfinished=sum(not trace.finished for trace in traces),
        events=sum(len(trace.events) for trace in traces),
        first_time=min(trace.events[0].time for trace in traces),
        last_time=max(trace.events[-1].time for trace in traces),
    )
