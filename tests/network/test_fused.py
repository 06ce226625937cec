"""The compiled convolution, against torch's in double precision."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from azero.alphazero import precision
from azero.network.backends import fused
from azero.network.settings import Shape
from azero.network.tower import ConvNorm

sides, widths = st.integers(1, 13), st.sampled_from([16, 32, 48])


@settings(max_examples=40, deadline=None)
@given(st.integers(2, 50), sides, sides, st.integers(1, 40), widths, st.booleans(), st.integers(1, 3))
def test_a_layer_and_its_gradients_are_torchs(boards, rows, cols, inputs, outputs, skips, threads):
    torch.manual_seed(0)
    ours, boards = ConvNorm(inputs, outputs, 3), max(boards, 30 // (rows * cols))
    torch.nn.init.normal_(ours.norm.weight), torch.nn.init.normal_(ours.norm.bias)
    x, skip, push = (torch.randn(boards, size, rows, cols) for size in (inputs, outputs, outputs))
    assert fused.applies(x, ours.conv)
    fused.use_threads(threads)
    results = []
    for layer, kind in ((copy.deepcopy(ours).double(), torch.float64), (ours, torch.float32)):
        given = [each.to(kind, copy=True).requires_grad_() for each in (x, skip)[: 1 + skips]]
        out = layer(*given)
        (out * out * push).sum().backward()  # smooth where rounding could flip a ReLU
        results.append([out, *layer.buffers(), *(each.grad for each in (*given, *layer.parameters()))])
    fused.use_threads(1)
    for expected, found in zip(*results, strict=True):
        assert (expected - found).abs().max() <= 1e-4 * (1 + expected.abs().max())


def test_a_nan_is_not_hidden():
    x = torch.rand(4, 16, 3, 3)
    x[0, 0, 0, 0] = np.nan
    assert ConvNorm(16, 16, 3)(x).isnan().all()


@pytest.mark.parametrize("faster", [True, False])
def test_auto_trains_in_the_faster_precision(monkeypatch, faster):
    shape = Shape(3, 3, 4, 1, 0, False, False, 1, 16)
    assert precision._seconds(shape, faster) > 0
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: True)
    monkeypatch.setattr(precision, "_seconds", lambda shape, mixed: mixed != faster)
    assert precision.is_mixed("auto", shape, "cpu", None) == faster
    assert precision.is_mixed("auto", shape, "cpu", "a user's network")
    assert not precision.is_mixed("float32", shape, "cpu", None)
