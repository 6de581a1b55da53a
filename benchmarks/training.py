"""CPU time of one epoch, beside a plain training that pads every pair to the longest trace.

Each contender takes some steps on random batches, and its time is scaled to all prefixes.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from benchmarks.timing import cpu_seconds
from model.features import ACTIVITY
from model.learning.calibration import time_unit
from model.learning.examples import examples_of
from model.learning.fitting import fit_features
from model.learning.loop import Learner
from model.logs.reader import read_log
from model.network import Network
from model.settings import PAPER, TrainingSettings
from model.training import reproducible
from monitor.config import Settings

PADDED_STEPS, PACKED_STEPS, IGNORED = 2, 40, -100


def padded_steps(network, optimiser, examples, size, random):
    places = np.arange(examples.lengths.max())
    for _ in range(PADDED_STEPS):
        cuts = random.integers(len(examples.cases), size=(size, 1))
        starts = examples.starts[examples.cases[cuts]]
        last = starts + examples.lengths[examples.cases[cuts]] - 1
        prefix, suffix = cuts - places[::-1], cuts + places
        rows, padding = np.maximum(prefix, starts), torch.tensor(prefix < starts)
        memory, state = network.encode(
            torch.tensor(examples.ids[rows]).long(), torch.tensor(examples.floats[rows])
        )
        keys, rows, logits = network.key(memory), np.minimum(suffix, last), []
        for previous in torch.tensor(examples.ids[rows, ACTIVITY]).long().T:
            step, state = network.step(previous, state, memory, keys, padding)
            logits.append(step)
        wanted = torch.tensor(np.where(suffix <= last, examples.following[rows], IGNORED))
        optimiser.zero_grad()
        cross_entropy(torch.stack(logits, dim=2), wanted, ignore_index=IGNORED).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()


def packed_steps(learner):
    for number in range(1, PACKED_STEPS + 1):
        learner.step(number)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("log", type=Path)
    options.add_argument("--rounds", type=int, default=3)
    given, settings = options.parse_args(), Settings(log={"all_finished": True})
    traces = read_log(given.log, settings.log, settings.events.timezone).traces
    features = fit_features(traces, settings.features)
    examples = examples_of(traces, features, None, None)
    keys = {key: value for key, value in PAPER.items() if key.startswith("training.")}
    paper = TrainingSettings(**{key.partition(".")[2]: value for key, value in keys.items()})
    whole = settings.network.model_copy(update={"window": PAPER["network.window"]})

    def packed(size, training):
        learner = Learner(Network(features, size), examples, time_unit(examples), training)
        learner.step(1)  # compiles
        return partial(packed_steps, learner), PACKED_STEPS * training.batch

    with reproducible(paper):
        network = Network(features, whole)
        plain = network, torch.optim.Adam(network.parameters()), examples, paper.batch
        contenders = {
            "padded": (
                partial(padded_steps, *plain, np.random.default_rng(0)),
                PADDED_STEPS * paper.batch,
            ),
            "the paper's settings": packed(whole, paper),
            "the defaults": packed(settings.network, settings.training),
        }
        seconds = cpu_seconds({name: work for name, (work, _) in contenders.items()}, given.rounds)
    epoch = {name: seconds[name] / n * len(examples.cases) for name, (_, n) in contenders.items()}
    padded = epoch.pop("padded")
    print(f"{given.log.name}: one epoch takes {padded:,.0f} s padded")
    for name, ours in epoch.items():
        print(f"  packed, with {name}: {ours:.1f} s, {padded / ours:.0f}x")


if __name__ == "__main__":
    main()
