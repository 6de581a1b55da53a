"""The normalised beam search in PyTorch, with the kernels' pruning: two baselines.

Both take a stream of (case id, the case's events so far) and give the best suffix of each.
"""

import math

import torch

from model.features import ACTIVITY, END
from model.kernels.beam import GAP, LEAD, REPEAT, SIDE_EXIT
from model.network import Network
from model.predictor import length_limit


class Baseline:
    def __init__(self, checkpoint, search):
        self.network, self.features = Network.of(checkpoint), checkpoint.features
        self.labels, self.width = ["", *checkpoint.activities], search.width
        assert 1 < self.width <= len(self.labels), "the beam must be crowded from its first step"
        self.limit = length_limit(checkpoint)
        self.penalties = [((5 + n) / 6) ** search.alpha for n in range(self.limit + 1)]

    def inputs(self, spans):
        ids, floats = self.features.encode(spans)
        return torch.from_numpy(ids).long(), torch.from_numpy(floats)

    def best_steps(self, totals):
        """From [..., hypotheses, ids]: the log-probabilities and flat places of the steps kept."""
        repeats = totals < totals.amax(dim=-2, keepdim=True)
        repeats[..., END] = False
        worth = totals.add(repeats, alpha=math.log(REPEAT)).flatten(-2)
        places = worth.topk(min(self.width, worth.shape[-1])).indices
        return totals.flatten(-2).gather(-1, places), places


class Plain(Baseline):
    """Encodes the whole prefix again and searches, one event at a time."""

    @torch.inference_mode()
    def predict(self, stream):
        return [[self.labels[id_] for id_ in self.search(events)] for _, events in stream]

    def search(self, events):
        ids, floats = self.inputs([(events, 0, len(events))])
        memory, state = self.network.encode(ids[None], floats[None])
        keys, previous = self.network.key(memory), ids[-1:, ACTIVITY]
        suffixes, so_far = [[]], torch.zeros(1)
        best, reserve, floor = None, (-math.inf, []), -math.inf
        for penalty in self.penalties:
            logits, state = self.network.step(previous, state, memory, keys)
            totals = so_far[:, None] + logits.log_softmax(dim=1)
            ending, row = max((total, row) for row, total in enumerate(totals[:, END].tolist()))
            floor = max(floor, ending - GAP)
            if ending >= floor:
                reserve = max(reserve, (ending / penalty, suffixes[row]))
            steps = [
                (total, *divmod(place, totals.shape[1]))
                for total, place in zip(
                    *map(torch.Tensor.tolist, self.best_steps(totals)), strict=True
                )
            ]
            least_to_win = max(floor, min(SIDE_EXIT, steps[0][0] - LEAD))
            for total, row, activity in steps:
                if activity == END and total >= least_to_win:
                    best = max(best or (-math.inf,), (total / penalty, suffixes[row]))
            steps = [step for step in steps if step[2] != END and step[0] >= floor]
            if not steps:
                break
            suffixes = [[*suffixes[row], activity] for _, row, activity in steps]
            so_far, rows, previous = map(torch.tensor, zip(*steps, strict=True))
            state = state[:, rows]
        return (best or reserve)[-1]


class Batched(Baseline):
    """Caches each case's encoder states, searches many events together, and drops finished ones."""

    def __init__(self, checkpoint, search, batch=128):
        super().__init__(checkpoint, search)
        self.batch = batch
        size = checkpoint.recipe.network
        self.start = torch.zeros(size.layers, size.hidden), torch.zeros(0, 2 * size.hidden)

    @torch.inference_mode()
    def predict(self, stream):
        cache, suffixes = {}, []
        for first in range(0, len(stream), self.batch):
            suffixes += self.search(*self.advance(stream[first : first + self.batch], cache))
        return suffixes

    def advance(self, batch, cache):
        """One encoder step for each event. A case's second event in the batch waits a round."""
        ids, floats = self.inputs([(events, len(events) - 1, len(events)) for _, events in batch])
        embedded = self.network.embed(ids, floats)
        rounds, seen, encoded = [], {}, [None] * len(batch)
        for place, (case, _) in enumerate(batch):
            seen[case] = turn = seen.get(case, -1) + 1
            if turn == len(rounds):
                rounds.append([])
            rounds[turn].append(place)
        for places in rounds:
            before = [cache.get(batch[place][0], self.start) for place in places]
            states = torch.stack([state for state, _ in before], dim=1)
            top, states = self.network.encoder(embedded[places, None], states)
            rows = torch.cat([top, self.network.key(top)], dim=2)
            for place, (_, past), state, row in zip(
                places, before, states.unbind(1), rows, strict=True
            ):
                past = torch.cat([past, row])[-self.network.window :]
                encoded[place] = cache[batch[place][0]] = state, past
        states, pasts = zip(*encoded, strict=True)
        lengths = torch.tensor([len(past) for past in pasts])
        memory, keys = torch.nn.utils.rnn.pad_sequence(pasts, batch_first=True).chunk(2, dim=2)
        return ids[:, ACTIVITY], torch.stack(states, dim=1), memory, keys, lengths

    def step(self, previous, state, memory, keys, padding):
        """`Network.step` for [events, hypotheses], which share their event's memory uncopied."""
        network, (events, width) = self.network, previous.shape
        queries = network.query(state[-1]).view(events, width, 1, -1)
        scores = (queries + keys[:, None]).tanh_() @ network.score.weight[0] + padding[:, None]
        inputs = torch.cat([scores.softmax(dim=2) @ memory, network.previous(previous)], dim=2)
        top, state = network.decoder(inputs.view(events * width, 1, -1), state)
        return network.output(top).view(events, width, -1).log_softmax(dim=2), state

    def search(self, previous, state, memory, keys, lengths):
        count = len(previous)
        padding = torch.where(torch.arange(memory.shape[1]) < lengths[:, None], 0.0, -math.inf)
        live, previous, so_far = torch.arange(count), previous[:, None], torch.zeros(count, 1)
        suffixes = torch.zeros(count, 1, 0, dtype=torch.long)
        best, reserve = Winners(count, self.limit), Winners(count, self.limit)
        floor = torch.full((count, 1), -math.inf)
        for penalty in self.penalties:
            scores, state = self.step(previous, state, memory, keys, padding)
            totals = so_far[:, :, None] + scores
            endings = totals[:, :, END]
            floor = floor.maximum(endings.amax(dim=1, keepdim=True) - GAP)
            reserve.offer(live, endings.masked_fill(endings < floor, -math.inf), penalty, suffixes)
            so_far, places = self.best_steps(totals)
            rows, previous = places // totals.shape[2], places % totals.shape[2]
            suffixes = suffixes.gather(1, rows[:, :, None].expand(-1, -1, suffixes.shape[2]))
            ends = previous == END
            wins = ends & (so_far >= floor.maximum((so_far[:, :1] - LEAD).clamp(max=SIDE_EXIT)))
            best.offer(live, so_far.masked_fill(~wins, -math.inf), penalty, suffixes)
            so_far = so_far.masked_fill(ends | (so_far < floor), -math.inf)
            suffixes = torch.cat([suffixes, previous[:, :, None]], dim=2)
            rows = rows + totals.shape[1] * torch.arange(len(live))[:, None]
            going = (so_far > -math.inf).any(dim=1)
            if not going.any():
                break
            if not going.all():
                kept = (live, rows, previous, so_far, suffixes, floor, lengths)
                live, rows, previous, so_far, suffixes, floor, lengths = (t[going] for t in kept)
                longest = int(lengths.max())
                memory, keys, padding = (t[going, :longest] for t in (memory, keys, padding))
            state = state[:, rows.flatten()]
        winners = torch.where(best.scores[:, None] > -math.inf, best.suffixes, reserve.suffixes)
        return [[self.labels[id_] for id_ in row if id_ != END] for row in winners.tolist()]


class Winners:
    """The best ending so far for each event."""

    def __init__(self, count, limit):
        self.scores = torch.full((count,), -math.inf)
        self.suffixes = torch.full((count, limit), END)

    def offer(self, live, totals, penalty, suffixes):
        total, row = totals.max(dim=1)
        better = (total / penalty > self.scores[live]).nonzero()[:, 0]
        if len(better):
            events = live[better]
            self.scores[events] = total[better] / penalty
            self.suffixes[events, : suffixes.shape[2]] = suffixes[better, row[better]]
