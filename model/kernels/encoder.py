"""The encoder, and the ring in which its states are cached."""

from typing import NamedTuple

from model.checkpoint import Checkpoint
from model.features import ACTIVITY
from model.kernels.algebra import TILE_WIDTH, affine, copy, exp, matrix
from model.kernels.arrays import Floats, Ints, aligned, ints, padded
from model.kernels.compiling import ONE, kernel
from model.kernels.gru import Cells, Gru, gru_step, make_cells, pack_gru
from model.kernels.vectors import LANES, floats, load, store

NO_ROW = -1


class Encoder(NamedTuple):
    gru: Gru
    key: Floats
    cells: Cells


class Ring(NamedTuple):
    """One row for each event encoded. The newest row takes the place of the oldest."""

    states: Floats  # [rows, layers, hidden]
    keys: Floats  # [rows, hidden]: exp(2 Wk h), as the attention wants them
    features: Floats  # [rows, float inputs], for the remaining time
    activities: Ints
    parents: Ints  # the row of the case's previous event


def pack_encoder(checkpoint: Checkpoint) -> Encoder:
    weights, size = checkpoint.weights, checkpoint.recipe.network
    columns = range(len(checkpoint.features.vocabularies))
    tables = [weights[f"embeddings.{column}.weight"] for column in columns]
    return Encoder(
        gru=pack_gru(weights, "encoder", size.layers, tables, at=0),
        key=matrix(2 * weights["key.weight"]),
        cells=make_cells(size.layers, size.hidden, rows=1),
    )


def make_ring(checkpoint: Checkpoint, rows: int) -> Ring:
    size = checkpoint.recipe.network
    return Ring(
        states=aligned(rows, size.layers, padded(size.hidden)),
        keys=aligned(rows, padded(size.hidden, TILE_WIDTH)),
        features=aligned(rows, len(checkpoint.features.gains)),
        activities=ints(rows),
        parents=ints(rows),
    )


@kernel
def advance(encoder: Encoder, ring: Ring, row: int, free: int, ids: Ints, features: Floats) -> int:
    """Encodes events that follow `row` into the rows from `free` on, and returns the last row."""
    before, after = encoder.cells.before, encoder.cells.after
    for event in range(len(ids)):
        for layer in range(len(before)):
            for j in range(0, before.shape[2], LANES):
                state = floats(0.0) if row == NO_ROW else load(ring.states[row, layer], j)
                store(before[layer, 0], j, state)
        gru_step(encoder.gru, ids[event:], features[event:], encoder.cells, ONE)

        parent, row = row, (free + event) % len(ring.parents)
        ring.parents[row], ring.activities[row] = parent, ids[event, ACTIVITY]
        for layer in range(len(after)):
            copy(after[layer, 0], ring.states[row, layer])
        for k in range(features.shape[1]):
            ring.features[row, k] = features[event, k]
        affine(after[-1], encoder.key, ring.keys[row:], ONE)
        for j in range(0, ring.keys.shape[1], LANES):
            store(ring.keys[row], j, exp(load(ring.keys[row], j)))
    return row
