"""The two things that are learnt: the suffix, and the quantiles of the remaining time."""

import numpy as np
import torch
from torch import Tensor

from model.features import END
from model.learning.batches import Batch, Ints
from model.learning.examples import Examples
from model.remaining import LEVELS

# The remaining time is wanted for open cases. Ended ones count just enough that it is 0 after an
# activity that always ends a case, for streams that do not mark their ends.
REACHED_WEIGHT = 0.02


def suffix_loss(logits: Tensor, examples: Examples, steps: Ints) -> Tensor:
    """Summed cross-entropy, split in two: whether the case ends, and if not, what comes next.

    For a finished case the parts add up to the usual loss. An unfinished one answers only the
    first question at its last event: it goes on.
    """
    following = torch.as_tensor(examples.following[steps], device=logits.device)
    scores = logits.log_softmax(dim=1)
    told = scores.gather(1, following[:, None])[:, 0]
    ends = (examples.following[steps] == END) & ~examples.unseen[steps]
    weights = examples.choice_weights[steps] + ends
    loss = -told @ torch.as_tensor(weights, device=logits.device)
    if (weights != 1).any():
        goes_on = scores[:, END + 1 :].logsumexp(dim=1)
        loss = loss - goes_on @ torch.as_tensor(1 - weights, device=logits.device)
    return loss


def timing_loss(outputs: Tensor, examples: Examples, batch: Batch, unit: float) -> Tensor:
    """Summed pinball loss, in Powell's form for censored data.

    Quantiles are cut off where the log is. One that lies further out is neither right nor wrong,
    so the cases that happened to finish in time do not pull it down.
    """
    rows = batch.events
    target = outputs.new_tensor(np.log1p(examples.remaining[rows] / unit))[:, None]
    visible = outputs.new_tensor(np.log1p(examples.visible[rows] / unit))[:, None]
    weights = batch.event_weights * np.where(examples.reached[rows], REACHED_WEIGHT, 1)
    errors = outputs.clamp(max=visible) - target
    slopes = (errors > 0).float() - outputs.new_tensor(LEVELS)
    return (slopes * errors).mean(dim=1) @ outputs.new_tensor(weights)
