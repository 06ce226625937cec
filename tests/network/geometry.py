"""Checks the Winograd kernels with vectors of LANES and blocks of ROWS, which LLVM can emulate anywhere.

python geometry.py LANES ROWS, with a cache folder of its own
"""

import sys

import numpy as np
from llvmlite import ir

from azero.network.backends import simd


def times_in_pairs(self, a, b):
    """What x86's pmaddwd does, in portable instructions."""
    builder, count = self.builder, 2 * simd.LANES
    halves, wide = (ir.VectorType(ir.IntType(bits), count) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(each, halves), wide) for each in (a, b)))
    picks = (self.kind(list(range(first, count, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, pick) for pick in picks))


simd.LANES, simd.ROWS = map(int, sys.argv[1:])
simd._Vectors.times_in_pairs = times_in_pairs
from azero.network.backends import int16, winograd  # noqa: E402

rng = np.random.default_rng(0)
x, weight = rng.integers(100, size=(3, 7, 8, 32)), rng.normal(size=(48, 32, 3, 3)).astype("f")
patches = np.lib.stride_tricks.sliding_window_view(
    np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2)
)
exact = np.einsum("brcijk,oijk->brco", patches, weight)
for kind, sums, (weights, steps) in (
    (np.int16, np.int32, int16._quantised(weight, 100)),
    (np.float32, np.float32, (winograd.transformed(weight), 1)),
):
    out, work = np.empty(exact.shape, sums), winograd.new_work(3, 7, 8, 48, kind, sums)
    winograd.convolve(x.astype(kind), weights, out, work)
    assert np.abs(out * steps - exact).max() < 0.01 * np.abs(exact).max()
total = np.zeros_like(weights)
winograd.add_weight_gradient(x.astype("f"), out, total, work)
gradient = np.einsum("brcijk,brco->oijk", patches, out)
assert np.abs(winograd.untransformed(total) - gradient).max() < 1e-3 * np.abs(gradient).max()
