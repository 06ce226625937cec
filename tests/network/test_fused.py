"""The compiled convolution, against torch's in double precision."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from azero import hardware
from azero.network.backends import fused, precision
from azero.network.backends.tower import Convolution
from azero.network.layers import tower
from azero.network.settings import Shape

sides, widths = st.integers(1, 13), st.sampled_from([16, 32, 48])


@settings(max_examples=40, deadline=None)
@given(st.integers(2, 50), sides, sides, st.integers(1, 40), widths, st.booleans(), st.integers(1, 3))
def test_a_layer_and_its_gradients_are_torchs(boards, rows, cols, inputs, outputs, skips, threads):
    torch.manual_seed(0)
    ours, boards = Convolution(inputs, outputs, 3), max(boards, 30 // (rows * cols))
    torch.nn.init.normal_(ours.norm.weight), torch.nn.init.normal_(ours.norm.bias)
    x, skip, push = (torch.randn(boards, size, rows, cols) for size in (inputs, outputs, outputs))
    ours.fused = True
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
    layer = Convolution(16, 16, 3)
    layer.fused = True
    assert layer(x).isnan().all()


SHAPE = Shape(3, 3, 4, 1, 0, False, False, tower(1, 16))


@pytest.mark.parametrize("fastest", ["fused", "float32", "bfloat16"])
def test_auto_trains_in_the_fastest_way(monkeypatch, fastest):
    assert precision._fused_agrees(3, 3, 16)
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: True)
    monkeypatch.setattr(precision, "_trial", lambda way, *size: (way != fastest, []))
    assert precision.choose("auto", SHAPE, "cpu", own_network=False) == fastest
    assert precision.choose("auto", SHAPE, "cpu", own_network=True) == "bfloat16"
    assert precision.choose("auto", SHAPE, "cpu", own_network=False, timed=False) == "fused"
    assert precision.choose("float32", SHAPE, "cpu", own_network=False) != "bfloat16"


def test_a_kernel_that_disagrees_with_torch_is_not_used(monkeypatch, caplog):
    monkeypatch.setattr(
        fused.winograd, "untransformed", lambda total, real=fused.winograd.untransformed: -real(total)
    )
    shape = Shape(2, 7, 4, 1, 0, False, False, tower(1, 16))  # a size that no other test has checked
    assert precision.choose("float32", shape, "cpu", own_network=False, timed=False) == "float32"
    assert "disagrees with torch" in caplog.text
