"""Inference, compiled by numba.

Kernels allocate nothing and check no bounds: they work in arrays that `Predictor` sizes for them.
No row's arithmetic depends on the rows computed with it, so neither does any prediction.
"""
