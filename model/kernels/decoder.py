"""The decoder: attention over the prefix, a GRU step, and the next activity's probabilities."""

from typing import NamedTuple

import numpy as np

from model.checkpoint import Checkpoint
from model.kernels.algebra import NEVER, TILE_WIDTH, affine, copy, exp, matrix, softmax
from model.kernels.arrays import Floats, Ints, aligned, ints, padded
from model.kernels.compiling import kernel
from model.kernels.encoder import Ring
from model.kernels.gru import Cells, Gru, gru_step, make_cells, pack_gru
from model.kernels.vectors import LANES, floats, fma, load, smaller, store

HUGE = 1e15  # its inverse is as good as 0, and its square does not overflow


class Attention(NamedTuple):
    query: Floats
    score: Floats  # [hidden, made even]: -2 v
    # The prefix's last events, the newest first.
    keys: Floats  # [hidden, events]
    values: Floats  # [1 + events, hidden]: a matrix for `affine`, with no bias
    padding: Floats  # [events]: NEVER past the prefix
    queries: Floats  # [rows, hidden]
    shares: Floats  # [rows, events]
    contexts: Floats  # [rows, hidden]


class Decoder(NamedTuple):
    """Each row continues one beginning of a suffix, from `cells.before` and `previous`."""

    attention: Attention
    gru: Gru
    output: Floats
    cells: Cells
    previous: Ints  # [rows, 1]
    probabilities: Floats  # [rows, ids]


def pack_decoder(checkpoint: Checkpoint, rows: int, events: int) -> Decoder:
    """A decoder of so many rows at once, with attention over so many events."""
    weights, size = checkpoint.weights, checkpoint.recipe.network
    hidden, events = padded(size.hidden, TILE_WIDTH), padded(events)
    output = matrix(weights["output.weight"], weights["output.bias"])
    output[0, len(weights["output.bias"]) :] = NEVER
    attention = Attention(
        query=matrix(2 * weights["query.weight"]),
        score=np.pad(-2 * weights["score.weight"][0], (0, size.hidden % 2)),
        keys=aligned(padded(size.hidden, 2), events),
        values=aligned(1 + events, hidden),
        padding=aligned(events),
        queries=aligned(rows, hidden),
        shares=aligned(rows, events),
        contexts=aligned(rows, hidden),
    )
    return Decoder(
        attention=attention,
        gru=pack_gru(weights, "decoder", size.layers, [weights["previous.weight"]], size.hidden),
        output=output,
        cells=make_cells(size.layers, size.hidden, rows),
        previous=ints(rows, 1),
        probabilities=aligned(rows, output.shape[1]),
    )


@kernel
def recall(attention: Attention, ring: Ring, row: int, events: int) -> None:
    """Fetches from the ring the prefix's last events, of which the newest is in `row`."""
    for event in range(events):
        copy(ring.states[row, -1], attention.values[1 + event])
        for k in range(len(attention.keys)):
            attention.keys[k, event] = ring.keys[row, k]
        row = ring.parents[row]
    for event in range(events + -events % LANES):
        attention.padding[event] = 0.0 if event < events else NEVER


@kernel
def start(decoder: Decoder, ring: Ring, row: int) -> None:
    """Puts the decoder's first row at the end of the prefix."""
    for layer in range(len(decoder.cells.before)):
        copy(ring.states[row, layer], decoder.cells.before[layer, 0])
    decoder.previous[0, 0] = ring.activities[row]


@kernel
def decode(decoder: Decoder, rows: int, events: int) -> None:
    """One step of each row: fills `cells.after` and `probabilities`."""
    attention, cells = decoder.attention, decoder.cells
    _attend(attention, cells.before[-1], rows, events)
    gru_step(decoder.gru, decoder.previous, attention.contexts, cells, rows)
    affine(cells.after[-1], decoder.output, decoder.probabilities, rows)
    softmax(decoder.probabilities, rows, decoder.output.shape[1])


@kernel
def _attend(attention: Attention, states: Floats, rows: int, events: int) -> None:
    """contexts = softmax(v · tanh(q + k)) @ values

    tanh(q + k) = 1 - 2 / (1 + exp(2q) exp(2k)). The keys' exponentials are cached, and softmax
    ignores the leading 1, so each term is one fraction. Two of them share a division.
    """
    query, score, keys, values, padding, queries, shares, contexts = attention
    affine(states, query, queries, rows)
    for row in range(rows):
        for j in range(0, queries.shape[1], LANES):
            store(queries[row], j, exp(load(queries[row], j)))
    for row in range(rows):
        for j in range(0, events, LANES):
            scores = floats(0.0)
            for k in range(0, len(score), 2):
                one = smaller(fma(queries[row, k], load(keys[k], j), 1.0), HUGE)
                other = smaller(fma(queries[row, k + 1], load(keys[k + 1], j), 1.0), HUGE)
                scores = scores + fma(score[k], other, score[k + 1] * one) / (one * other)
            store(shares[row], j, scores + load(padding, j))
    softmax(shares, rows, events)
    affine(shares, values[: 1 + events], contexts, rows)
