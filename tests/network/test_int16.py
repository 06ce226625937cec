"""The int16 tower, against torch's in float."""

import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from azero.network.backends import int16, simd, winograd
from azero.network.backends.models import as_input, make_model, weights_of
from azero.network.checkpoint import Checkpoint
from azero.network.inference import Inference
from azero.network.layers import tower
from azero.network.settings import NetSettings, Shape

needs_avx2 = pytest.mark.skipif(not simd.HAS_INT16, reason="needs AVX2")
sides, widths = st.integers(1, 13), st.sampled_from([16, 32, 48])


@needs_avx2
@settings(max_examples=25, deadline=None)
@given(st.integers(1, 40), sides, sides, st.sampled_from([4, 16, 36]), st.integers(1, 4), widths)
def test_inference_is_torchs_from_several_threads(boards, rows, cols, planes, blocks, channels):
    torch.manual_seed(0)
    shape = Shape(rows, cols, planes, 1, 1, True, True, tower(blocks, channels))
    model, inference = make_model(shape, None), Inference(shape, device="cpu", threads=1, precision="int16")
    inputs = np.random.default_rng(0).integers(256, size=(4, boards, rows, cols, planes), dtype="u1")
    inference.load(
        Checkpoint("alphazero", {}, NetSettings(), shape.layers, weights_of(model), np.concatenate(inputs))
    )
    assert inference.name == "int16"
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(inference, inputs))
    for each, answer in zip(inputs, answers, strict=True):
        for head, expected in model(as_input(torch.tensor(each))).items():
            assert getattr(answer, head) == pytest.approx(expected.detach().numpy(), abs=5e-4)


@needs_avx2
@settings(max_examples=40, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([16, 128, 512]), st.sampled_from([-3, 0, 3]), st.booleans())
def test_the_most_extreme_inputs_overflow_nothing(seed, channels, lean, full):
    rng = np.random.default_rng(seed)
    weight = rng.normal(lean, size=(16, channels, 3, 3)).astype(np.float32)
    x = (
        np.ones((2, 6, 6, channels), np.int16)
        if full
        else rng.integers(2, size=(2, 6, 6, channels), dtype="i2")
    )
    x[1, 1:4, 1:4] = (weight[0] > 0).transpose(1, 2, 0)  # the most that an output can be
    x *= winograd.INT16_TOP
    rounded, steps = int16._quantised(weight, winograd.INT16_TOP)
    sums = np.empty((2, 6, 6, 16), np.int32)
    winograd.convolve(x, rounded, sums, winograd.new_work(2, 6, 6, channels, np.int16, np.int32))
    exact = torch.conv2d(torch.tensor(x).float().permute(0, 3, 1, 2), torch.tensor(weight), padding=1)
    assert np.abs(sums * steps - exact.permute(0, 2, 3, 1).numpy()).max() < 0.01 * exact.abs().max()


@needs_avx2
def test_weights_or_inputs_of_another_size_are_refused():
    shape, ranges = Shape(3, 3, 4, 1, 0, False, False, tower(1, 16)), defaultdict(lambda: (0, 1))
    weights = weights_of(make_model(shape, None))
    with pytest.raises(ValueError, match="inputs of shape"):
        int16.Int16Evaluator(shape, weights, ranges)(np.zeros((1, 3, 3, 64), np.uint8))
    weights["blocks.0.first.conv.weight"] = np.zeros((16, 8, 3, 3), np.float32)
    with pytest.raises(ValueError, match="wrong size"):
        int16.Int16Evaluator(shape, weights, ranges)


@needs_avx2
@pytest.mark.parametrize(
    ("features", "instruction"),
    [("+avx512bw", r"vpmaddwd.*zmm"), ("+avx512bw,+avx512vnni", r"vpdpwssd.*zmm")],
)
@pytest.mark.slow
def test_the_kernel_compiles_for_avx512(tmp_path, features, instruction):
    code = f"""
import re, numba, numpy as np
from azero.network.backends.winograd import Work, convolve
x, y = np.zeros((1, 3, 3, 16), np.int16), np.zeros((1, 3, 3, 16), np.int32)
work = Work(1, x.ravel(), y.ravel(), 0, x.ravel(), y.ravel())
convolve.compile(signature := tuple(map(numba.typeof, (x, x, y, work))))
assert re.search({instruction!r}, convolve.inspect_asm(signature))
"""
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "+avx2," + features}
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | target | {"NUMBA_CACHE_DIR": tmp_path}
    )
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("lanes", "rows"), [pytest.param(8, 4, marks=pytest.mark.slow), (16, 8)], ids=["AVX2", "AVX-512"]
)
def test_each_vector_geometry_convolves_rightly_on_any_processor(tmp_path, lanes, rows):
    script = Path(__file__).with_name("geometry.py")
    done = subprocess.run(
        [sys.executable, script, str(lanes), str(rows)], env=os.environ | {"NUMBA_CACHE_DIR": tmp_path}
    )
    assert done.returncode == 0
