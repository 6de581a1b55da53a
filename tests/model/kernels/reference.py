"""What PyTorch says, by the plainest route."""

from itertools import product

import numpy as np
import torch

from model.features import ACTIVITY, END
from model.network import Network
from model.prediction import ForecastSettings, SearchSettings
from model.predictor import Encoding, Predictor
from model.remaining import CEILING


def predict(checkpoint, events, samples=0, case_id="case", **search):
    predictor = Predictor(checkpoint, SearchSettings(**search), ForecastSettings(samples=samples))
    return predictor.predict([(case_id, events, len(events), Encoding())])[0]


class Reference:
    @torch.no_grad()
    def __init__(self, checkpoint, events):
        self.checkpoint, self.network = checkpoint, Network.of(checkpoint)
        ids, floats = map(torch.tensor, checkpoint.features.encode([(events, 0, len(events))]))
        self.memory, self.state = self.network.encode(ids[None].long(), floats[None])
        self.last, self.floats = int(ids[-1, ACTIVITY]), floats[-1]

    def ids(self, suffix):
        return [1 + self.checkpoint.activities.index(name) for name in suffix]

    @torch.no_grad()
    def steps(self, suffix):
        """[1 + len(suffix), ids]: the probabilities before each activity, and after the last."""
        state, keys, rows = self.state, self.network.key(self.memory), []
        for previous in [self.last, *self.ids(suffix)]:
            logits, state = self.network.step(torch.tensor([previous]), state, self.memory, keys)
            rows.append(logits[0].double().softmax(0))
        return torch.stack(rows).numpy()

    def probability(self, suffix):
        return self.steps(suffix)[range(len(suffix) + 1), [*self.ids(suffix), END]].prod()

    def every_suffix(self):
        lengths = range(self.checkpoint.longest_trace + 1)
        suffixes = (s for n in lengths for s in product(self.checkpoint.activities, repeat=n))
        return {suffix: self.probability(suffix) for suffix in suffixes}

    @torch.no_grad()
    def quantiles(self):
        outputs = self.network.remaining(self.memory[0, -1], self.floats)
        timescale = self.checkpoint.timescale
        scaled = np.sort(outputs.numpy()) @ np.array(timescale.calibration).T
        return timescale.unit * np.expm1(np.maximum.accumulate(scaled.clip(0, CEILING)))
