"""The optimisation: steps, validation, and keeping the best weights."""

import copy
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from model.checkpoint import CurvePoint
from model.errors import UserError
from model.learning.batches import (
    Batch,
    Ints,
    endless_cuts,
    hiding_rates,
    make_batch,
    shuffled_cuts,
)
from model.learning.budget import budget
from model.learning.examples import Examples
from model.learning.losses import suffix_loss, timing_loss
from model.learning.optimiser import AdamW
from model.learning.teaching import teach_compiled, teach_plainly
from model.network import Network
from model.settings import TrainingSettings

Progress = Callable[[int, int], None]

VALIDATIONS = 20
FEWEST_VALIDATED, MOST_VALIDATED = 2048, 8192  # cuts
WARM_UP = 0.03  # of the budget
AVERAGED = 0.05  # of the budget: the memory of the moving average


class Losses(NamedTuple):
    suffix: Tensor
    timing: Tensor
    outputs: Tensor  # [events, levels]


class Learner:
    """Trains a network in place. `average` is the version that is validated and kept."""

    def __init__(
        self,
        network: Network,
        examples: Examples,
        unit: float,
        settings: TrainingSettings,
        warm: bool = False,
    ) -> None:
        self.network, self.examples, self.unit, self.settings = network, examples, unit, settings
        self.steps = budget(examples, network.window, settings, warm)
        self.average = copy.deepcopy(network).eval()
        self._weights: list[Tensor] = list(network.parameters())
        self._averages: list[Tensor] = list(self.average.parameters())
        self._optimiser = AdamW(self._weights, settings.weight_decay)
        random = np.random.default_rng(settings.seed)
        self._cuts = endless_cuts(examples, settings.batch, settings.prefixes_per_case, random)
        self._hiding = hiding_rates(examples), random
        self._steps_per_cut = float(examples.suffix_steps.mean())

    def step(self, number: int) -> float:
        """Returns the batch's cross-entropy per suffix step."""
        settings = self.settings
        batch = make_batch(
            self.examples, next(self._cuts), self.network.window, settings.device, self._hiding
        )
        losses = self.losses(self.network, self.examples, batch)
        # Dividing by the batch's own number of steps would favour the batches with short suffixes.
        suffix = losses.suffix / self._steps_per_cut / len(batch.cuts)
        (suffix + (settings.timing_weight or 1) * losses.timing / len(batch.cuts)).backward()
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0, foreach=True)
        rate, memory = settings.learning_rate, 1.0
        if settings.anneal:
            rate *= min(number / (WARM_UP * self.steps), 1 - (number - 1) / self.steps)
            memory = max(min(AVERAGED * self.steps, number / 4), 1)
        self._optimiser.step(rate)
        with torch.no_grad():
            torch._foreach_lerp_(self._averages, self._weights, 1 / memory)
        return suffix.item()

    def losses(self, network: Network, examples: Examples, batch: Batch) -> Losses:
        teach = teach_compiled if self.settings.device == "cpu" else teach_plainly
        top, logits = teach(network, batch)
        outputs = network.remaining(
            top if self.settings.timing_weight else top.detach(), batch.floats
        )
        suffix = suffix_loss(logits, examples, batch.steps)
        return Losses(suffix, timing_loss(outputs, examples, batch, self.unit), outputs)


class Verdict(NamedTuple):
    suffix: float
    timing: float
    rows: Ints
    outputs: NDArray[np.float32]  # [rows, levels]


def validation_batches(learner: Learner, examples: Examples) -> list[Batch]:
    """A fixed sample of the cuts, so that validating costs little on a large log."""
    settings, random = learner.settings, np.random.default_rng(learner.settings.seed)
    count = np.clip(learner.steps * settings.batch // VALIDATIONS, FEWEST_VALIDATED, MOST_VALIDATED)
    cuts = np.sort(shuffled_cuts(examples, settings.prefixes_per_case, random)[:count])
    parts = np.array_split(cuts, math.ceil(len(cuts) / 256))
    return [make_batch(examples, part, learner.network.window, settings.device) for part in parts]


@torch.no_grad()
def validate(learner: Learner, examples: Examples, batches: list[Batch]) -> Verdict:
    losses = [learner.losses(learner.average, examples, batch) for batch in batches]
    return Verdict(
        suffix=sum(loss.suffix.item() for loss in losses) / sum(len(b.steps) for b in batches),
        timing=sum(loss.timing.item() for loss in losses) / sum(len(b.cuts) for b in batches),
        rows=np.concatenate([batch.events[batch.cuts.cpu().numpy()] for batch in batches]),
        outputs=torch.cat([loss.outputs[b.cuts] for loss, b in zip(losses, batches, strict=True)])
        .cpu()
        .numpy(),
    )


def optimise(
    learner: Learner, held_out: Examples, progress: Progress
) -> tuple[Network, Verdict, list[CurvePoint]]:
    """The network with the best validation loss, its verdict, and the learning curve."""
    settings, batches = learner.settings, validation_batches(learner, held_out)
    interval = math.ceil(learner.steps / (settings.epochs or VALIDATIONS))
    curve: list[CurvePoint] = []
    best, lowest, waited, recent = None, math.inf, 0, []
    for number in range(1, learner.steps + 1):
        recent.append(learner.step(number))
        progress(number, learner.steps)
        if number % interval and number < learner.steps:
            continue
        verdict = validate(learner, held_out, batches)
        curve.append(CurvePoint(number, float(np.mean(recent)), verdict.suffix))
        recent, waited = [], waited + 1
        if (loss := verdict.suffix + settings.timing_weight * verdict.timing) < lowest:
            best, lowest, waited = (copy.deepcopy(learner.average), verdict), loss, 0
        if waited == settings.patience:
            break
    if best is None:
        raise UserError("Training diverged. Lower training.learning_rate.")
    progress(learner.steps, learner.steps)
    return *best, curve
