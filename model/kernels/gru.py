"""One step of a stack of GRU layers, for many rows at once."""

from typing import NamedTuple

import numpy as np

from model.checkpoint import Weights
from model.kernels.algebra import TILE_WIDTH, affine, matrix, sigmoid, tanh
from model.kernels.arrays import Floats, Ints, aligned, padded
from model.kernels.compiling import inlined, kernel
from model.kernels.vectors import LANES, fma, load, store


class Gru(NamedTuple):
    """Weights. Their columns are the gates reset, update and new, each in whole vectors."""

    embedded: Floats  # [ids of all columns, gates]: the embeddings times their input weights
    first_ids: Ints  # [id columns]: where each column's ids begin in `embedded`
    first: Floats  # [1 + float inputs, gates]
    deeper: Floats  # [layers - 1, 1 + hidden, gates]
    recurrent: Floats  # [layers, 1 + hidden, gates]


class Cells(NamedTuple):
    before: Floats  # [layers, rows, hidden]
    after: Floats
    from_input: Floats  # [rows, gates]
    from_state: Floats


def pack_gru(weights: Weights, name: str, layers: int, tables: list[Floats], at: int) -> Gru:
    """The GRU of that name. From input `at` on, it is fed the tables' embeddings side by side."""

    def gates(kind: str, layer: int) -> tuple[Floats, Floats]:
        weight, bias = (weights[f"{name}.{part}_{kind}_l{layer}"] for part in ("weight", "bias"))
        return _pad_gates(weight), _pad_gates(bias)

    def stack(kind: str, first_layer: int) -> Floats:
        stacked = aligned(layers - first_layer, *matrix(*gates("hh", 0)).shape)
        for layer in range(first_layer, layers):
            stacked[layer - first_layer] = matrix(*gates(kind, layer))
        return stacked

    weight, bias = gates("ih", 0)
    columns = slice(at, at + sum(table.shape[1] for table in tables))
    parts = np.split(weight[:, columns], len(tables), axis=1)
    # Unlike `@`, einsum rounds the same way whatever the threads that BLAS is given.
    products = [np.einsum("ge,ie->gi", *pair) for pair in zip(parts, tables, strict=True)]
    return Gru(
        embedded=matrix(np.hstack(products))[1:],
        first_ids=np.cumsum([0, *map(len, tables[:-1])], dtype=np.int32),
        first=matrix(np.delete(weight, columns, axis=1), bias),
        deeper=stack("ih", 1),
        recurrent=stack("hh", 0),
    )


def _pad_gates(weight: Floats) -> Floats:
    gates = weight.reshape(3, -1, *weight.shape[1:])
    spaced = np.zeros((3, padded(gates.shape[1]), *weight.shape[1:]), np.float32)
    spaced[:, : gates.shape[1]] = gates
    return spaced.reshape(-1, *weight.shape[1:])


def make_cells(layers: int, hidden: int, rows: int) -> Cells:
    states, gates = (layers, rows, padded(hidden)), (rows, padded(3 * padded(hidden), TILE_WIDTH))
    return Cells(aligned(*states), aligned(*states), aligned(*gates), aligned(*gates))


@kernel
def gru_step(gru: Gru, ids: Ints, inputs: Floats, cells: Cells, rows: int) -> None:
    """From cells.before to cells.after, given ids [rows, columns] and float inputs."""
    before, after, from_input, from_state = cells
    affine(inputs, gru.first, from_input, rows)
    for row in range(rows):
        for column in range(len(gru.first_ids)):
            _add(gru.embedded[gru.first_ids[column] + ids[row, column]], from_input[row])
    for layer in range(len(before)):
        if layer:
            affine(after[layer - 1], gru.deeper[layer - 1], from_input, rows)
        affine(before[layer], gru.recurrent[layer], from_state, rows)
        for row in range(rows):
            _gate(from_input[row], from_state[row], before[layer, row], after[layer, row])


@inlined
def _add(source: Floats, target: Floats) -> None:
    for j in range(0, len(source), LANES):
        store(target, j, load(target, j) + load(source, j))


@inlined
def _gate(from_input: Floats, from_state: Floats, before: Floats, after: Floats) -> None:
    hidden = len(before)
    for j in range(0, hidden, LANES):
        z, n = hidden + j, 2 * hidden + j
        reset = sigmoid(load(from_input, j) + load(from_state, j))
        update = sigmoid(load(from_input, z) + load(from_state, z))
        new = tanh(fma(reset, load(from_state, n), load(from_input, n)))
        store(after, j, fma(update, load(before, j) - new, new))
