"""One hypothesis step in the kernels, beside its matrix products alone in BLAS."""

import numpy as np
from numba import njit
from threadpoolctl import threadpool_limits

from benchmarks.timing import cpu_seconds
from model.features import TIME_FEATURES
from model.kernels.arrays import ints
from model.kernels.decoder import decode, pack_decoder, recall, start
from model.kernels.encoder import NO_ROW, advance, make_ring, pack_encoder
from model.prediction import SearchSettings
from tests.models import random_checkpoint

PREFIX, ACTIVITIES, REPEATS = 20, 36, 32_000
STACKED = 64  # searches in one product: BLAS at its best, which is near the arithmetic limit


@njit
def kernel_steps(encoder, ring, decoder, ids, floats, rows):
    row = advance(encoder, ring, np.int64(NO_ROW), np.int64(0), ids, floats)
    recall(decoder.attention, ring, row, len(ids))
    start(decoder, ring, row)
    for _ in range(REPEATS):
        decode(decoder, rows, len(ids))


@njit
def blas_steps(products, repeats):
    for _ in range(repeats):
        for left, right, result in products:
            np.dot(left, right, result)


def products_of(rows, hidden, layers):
    """Only what the kernels multiply: the embedding is folded in, and the keys are cached."""
    query, context, output = (hidden, hidden), (PREFIX, hidden), (hidden, ACTIVITIES + 1)
    return tuple(
        tuple(np.ones(shape, np.float32) for shape in ((rows, m), (m, n), (rows, n)))
        for m, n in (query, context, *[(hidden, 3 * hidden)] * 2 * layers, output)
    )


def main():
    checkpoint = random_checkpoint([f"a{n}" for n in range(ACTIVITIES)])
    size, rows = checkpoint.recipe.network, SearchSettings().width
    parts = pack_encoder(checkpoint), make_ring(checkpoint, PREFIX)
    parts += (pack_decoder(checkpoint, rows, PREFIX),)
    inputs = ints(PREFIX, 2), np.zeros((PREFIX, TIME_FEATURES), np.float32)
    small, large = (products_of(n * rows, size.hidden, size.layers) for n in (1, STACKED))
    contenders = {
        "kernels": lambda: kernel_steps(*parts, *inputs, rows),
        f"BLAS, {rows} rows at once": lambda: blas_steps(small, REPEATS),
        f"BLAS, {STACKED * rows} rows at once": lambda: blas_steps(large, REPEATS // STACKED),
    }
    with threadpool_limits(1):
        cpu_seconds(contenders, rounds=1)  # compiles
        cost = {name: 1e6 * s / REPEATS / rows for name, s in cpu_seconds(contenders, 7).items()}
    ours = cost.pop("kernels")
    print(f"One hypothesis step after {PREFIX} events, at width {rows}: {ours:.2f} us")
    for name, theirs in cost.items():
        print(f"  its matrix products in {name}: {theirs:.2f} us; the step is {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
