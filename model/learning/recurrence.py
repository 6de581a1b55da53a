"""A GRU stack with optional attention, unrolled over packed sequences, and its gradient.

At these sizes PyTorch spends its time dispatching operations, so the time loop is compiled.
Sequences are sorted from long to short and packed step by step: `sizes[t]` of them reach step t.
Shapes name L layers, B sequences, T packed steps, N remembered events and the hidden size H.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
ONE, HALF, ZERO = np.float32(1), np.float32(0.5), np.float32(0)

compiled = njit(cache=True, fastmath=True, error_model="numpy")


class Operands(NamedTuple):
    """All that has a gradient. The encoder's memory is empty."""

    initial: Floats  # [L, B, H]
    drive: Floats  # [T, 3H]: what is known in advance of the first layer's gates
    input_weights: Floats  # [L, 3H, H]; the first layer's read the context
    input_biases: Floats  # [L, 3H]
    state_weights: Floats  # [L, 3H, H]
    state_biases: Floats  # [L, 3H]
    query: Floats  # [H, H]
    score: Floats  # [H]
    memory: Floats  # [N, H]
    keys: Floats  # [N, H]


class Layout(NamedTuple):
    sizes: Ints  # [steps]
    starts: Ints  # [B]: each sequence attends to memory[start : start + count]
    counts: Ints  # [B]
    masks: Floats  # [L - 1, T, H]: dropout between layers


class Tape(NamedTuple):
    """What the forward pass leaves for the backward pass."""

    inputs: Floats  # [L, T, H]
    before: Floats  # [L, T, H]
    after: Floats  # [L, T, H]
    gates: Floats  # [L, T, 3H]: reset, update, candidate; the backward pass leaves gradients here
    recalled: Floats  # [L, T, 3H]: the state's share of the gates; likewise
    queries: Floats  # [T, H]; likewise
    shares: Floats  # [T, longest memory]: the attention weights


@njit(inline="always", fastmath=True, error_model="numpy")
def tanh(x: np.float32) -> np.float32:
    """A rational approximation to float32's precision, which vectorises where libm's does not."""
    x = min(max(x, np.float32(-7.9053111)), np.float32(7.9053111))
    s = x * x
    p = np.float32(-2.76076847742355e-16) * s + np.float32(2.00018790482477e-13)
    p = p * s + np.float32(-8.60467152213735e-11)
    p = p * s + np.float32(5.12229709037114e-08)
    p = p * s + np.float32(1.48572235717979e-05)
    p = p * s + np.float32(6.37261928875436e-04)
    p = p * s + np.float32(4.89352455891786e-03)
    q = np.float32(1.19825839466702e-06) * s + np.float32(1.18534705686654e-04)
    q = q * s + np.float32(2.26843463243900e-03)
    q = q * s + np.float32(4.89352518554385e-03)
    return x * p / q


@compiled
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(target)):
        for k in range(target.shape[1]):
            target[i, k] = source[i, k]


@compiled
def _multiply(left: Floats, right: Floats, target: Floats) -> None:
    for i in range(len(target)):
        for k in range(target.shape[1]):
            target[i, k] = left[i, k] * right[i, k]


@compiled
def _add(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        for k in range(source.shape[1]):
            target[i, k] += source[i, k]


@compiled
def _cell(
    gates: Floats, bias: Floats, recalled: Floats, state_bias: Floats, before: Floats, after: Floats
) -> None:
    hidden = np.uint64(before.shape[1])  # unsigned indexes need no check for wrapping around
    both = hidden + hidden
    for i in range(len(before)):
        for k in range(both):
            total = gates[i, k] + bias[k] + recalled[i, k] + state_bias[k]
            gates[i, k] = HALF + HALF * tanh(HALF * total)
        for k in range(hidden):
            recalled[i, both + k] += state_bias[both + k]
        for k in range(hidden):
            fresh = gates[i, both + k] + bias[both + k]
            after[i, k] = tanh(fresh + gates[i, k] * recalled[i, both + k])
        for k in range(hidden):
            gates[i, both + k] = after[i, k]
        for k in range(hidden):
            after[i, k] += gates[i, hidden + k] * (before[i, k] - after[i, k])


@compiled
def _cell_backward(gates: Floats, recalled: Floats, before: Floats, d_state: Floats) -> None:
    """Replaces gates and recalled by their gradients, and d_state by its direct part."""
    hidden = np.uint64(before.shape[1])
    both = hidden + hidden
    d_candidate = np.empty(hidden, np.float32)
    for i in range(len(before)):
        for k in range(hidden):
            update, candidate = gates[i, hidden + k], gates[i, both + k]
            d_fresh = d_state[i, k] * (ONE - update)
            d_candidate[k] = d_fresh * (ONE - candidate * candidate)
            recalled[i, hidden + k] = d_fresh * update * (before[i, k] - candidate)
        for k in range(hidden):
            d_state[i, k] *= gates[i, hidden + k]
        for k in range(hidden):
            reset = gates[i, k]
            recalled[i, k] = d_candidate[k] * recalled[i, both + k] * reset * (ONE - reset)
        for k in range(hidden):
            recalled[i, both + k] = d_candidate[k] * gates[i, k]
        for k in range(both):
            gates[i, k] = recalled[i, k]
        for k in range(hidden):
            gates[i, both + k] = d_candidate[k]


@compiled
def _attend(x: Operands, layout: Layout, queries: Floats, shares: Floats, context: Floats) -> None:
    keys, memory, score = x.keys, x.memory, x.score
    for i in range(len(queries)):
        start, count = np.uint64(layout.starts[i]), np.uint64(layout.counts[i])
        highest, total = np.float32(-1e30), ZERO
        for j in range(count):
            energy = ZERO
            for k in range(len(score)):
                energy += score[k] * tanh(queries[i, k] + keys[start + j, k])
            shares[i, j] = energy
            highest = max(highest, energy)
        for j in range(count):
            shares[i, j] = np.exp(shares[i, j] - highest)
            total += shares[i, j]
        for j in range(count):
            share = shares[i, j] = shares[i, j] / total
            for k in range(len(score)):
                context[i, k] += share * memory[start + j, k]


@compiled
def _attend_backward(
    x: Operands,
    d: Operands,
    layout: Layout,
    queries: Floats,
    shares: Floats,
    context: Floats,
    d_context: Floats,
) -> None:
    """Adds to the gradients of memory, keys and score, and replaces the queries by theirs."""
    keys, memory, score = x.keys, x.memory, x.score
    d_keys, d_memory, d_score = d.keys, d.memory, d.score
    d_query, mixed = np.empty_like(score), np.empty_like(score)
    for i in range(len(queries)):
        start, count = np.uint64(layout.starts[i]), np.uint64(layout.counts[i])
        d_query[:] = 0
        for j in range(count):
            share, d_energy = shares[i, j], ZERO
            for k in range(len(score)):
                d_energy += d_context[i, k] * (memory[start + j, k] - context[i, k]) * share
                mixed[k] = tanh(queries[i, k] + keys[start + j, k])
            for k in range(len(score)):
                d_memory[start + j, k] += share * d_context[i, k]
                d_score[k] += d_energy * mixed[k]
            for k in range(len(score)):
                d_sum = d_energy * score[k] * (ONE - mixed[k] * mixed[k])
                d_keys[start + j, k] += d_sum
                d_query[k] += d_sum
        for k in range(len(score)):
            queries[i, k] = d_query[k]


@compiled
def _forward(x: Operands, flipped: Operands, layout: Layout, tape: Tape) -> None:
    start = previous = 0
    for size in layout.sizes:
        now = slice(start, start + size)
        for layer in range(len(x.initial)):
            last = tape.after[layer][previous:] if start else x.initial[layer]
            _copy(last, tape.before[layer][now])
        if len(x.memory):
            np.dot(tape.before[-1][now], flipped.query, tape.queries[now])
            _attend(x, layout, tape.queries[now], tape.shares[now], tape.inputs[0][now])
        for layer in range(len(x.initial)):
            inputs, before = tape.inputs[layer][now], tape.before[layer][now]
            gates, recalled = tape.gates[layer][now], tape.recalled[layer][now]
            if layer:
                _multiply(tape.after[layer - 1][now], layout.masks[layer - 1][now], inputs)
            np.dot(inputs, flipped.input_weights[layer], gates)
            if not layer:
                _add(x.drive[now], gates)
            np.dot(before, flipped.state_weights[layer], recalled)
            after = tape.after[layer][now]
            _cell(gates, x.input_biases[layer], recalled, x.state_biases[layer], before, after)
        previous, start = start, start + size


@compiled
def _backward(x: Operands, d: Operands, layout: Layout, tape: Tape, d_after: Floats) -> None:
    """d.initial carries each state's gradient back in time, and so ends as its own name says."""
    stop = len(x.drive)
    scratch = np.empty_like(x.initial[0])
    for size in layout.sizes[::-1]:
        now, passed = slice(stop - size, stop), scratch[:size]
        for layer in range(len(x.initial) - 1, -1, -1):
            gates, recalled = tape.gates[layer][now], tape.recalled[layer][now]
            d_state = d.initial[layer][:size]
            _add(d_after[layer][now], d_state)
            _cell_backward(gates, recalled, tape.before[layer][now], d_state)
            _add(np.dot(recalled, x.state_weights[layer], passed), d_state)
            np.dot(gates, x.input_weights[layer], passed)
            if layer:
                _multiply(passed, layout.masks[layer - 1][now], passed)
                _add(passed, d.initial[layer - 1])
        if len(x.memory):
            queries = tape.queries[now]
            _attend_backward(x, d, layout, queries, tape.shares[now], tape.inputs[0][now], passed)
            _add(np.dot(queries, x.query, passed), d.initial[-1])
        stop -= size


def forward(x: Operands, layout: Layout) -> Tape:
    layers, steps, hidden = len(x.initial), len(x.drive), len(x.score)
    tape = Tape(
        inputs=np.zeros((layers, steps, hidden), np.float32),
        before=np.empty((layers, steps, hidden), np.float32),
        after=np.empty((layers, steps, hidden), np.float32),
        gates=np.empty((layers, steps, 3 * hidden), np.float32),
        recalled=np.empty((layers, steps, 3 * hidden), np.float32),
        queries=np.zeros((steps, hidden), np.float32),
        shares=np.empty((steps, layout.counts.max(initial=1)), np.float32),
    )
    flipped = x._replace(
        input_weights=x.input_weights.mT.copy(),
        state_weights=x.state_weights.mT.copy(),
        query=x.query.T.copy(),
    )
    _forward(x, flipped, layout, tape)
    return tape


def backward(x: Operands, layout: Layout, tape: Tape, d_after: Floats) -> Operands:
    """The gradient of every operand, given that of `tape.after`. Uses up the tape."""
    d = Operands(*map(np.zeros_like, x._replace(drive=x.drive[:0])))
    _backward(x, d, layout, tape, d_after)
    every_step = np.ones(len(x.drive), np.float32)
    return d._replace(
        drive=tape.gates[0],
        input_weights=tape.gates.mT @ tape.inputs,
        input_biases=every_step @ tape.gates,
        state_weights=tape.recalled.mT @ tape.before,
        state_biases=every_step @ tape.recalled,
        query=tape.queries.T @ tape.before[-1],
    )
