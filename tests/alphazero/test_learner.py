"""The optimiser's arithmetic, and the learning rate's schedule."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from azero.alphazero.learner import Learner
from azero.alphazero.optimizers import Muon
from azero.alphazero.replay import Batch
from azero.alphazero.settings import TrainSettings
from azero.network.layers import tower
from azero.network.settings import Shape
from azero.plugins import Sources


@given(st.integers(0, 1000), st.sampled_from([4, 16]))
def test_muon_steps_along_nesterovs_momentum_with_its_singular_values_evened_out(seed, channels):
    rng = np.random.default_rng(seed)
    expected = rng.normal(size=(2, channels, 8, 3, 3))
    weights, momentum = (
        [torch.tensor(each, dtype=torch.float32) for each in expected],
        np.zeros_like(expected),
    )
    muon = Muon(weights, lr=0.1, weight_decay=0.5, dtype=torch.float32)
    for _ in range(3):
        gradient = rng.normal(size=expected.shape) * [[[[[1]]]], [[[[100]]]]]  # its size must not matter
        for weight, each in zip(weights, gradient, strict=True):
            weight.grad = torch.tensor(each, dtype=torch.float32)
        muon.step()
        momentum = 0.9 * momentum + 0.1 * gradient
        u, s, v = np.linalg.svd(
            (0.9 * momentum + 0.1 * gradient).reshape(2, channels, -1), full_matrices=False
        )
        s /= np.linalg.norm(s, axis=1, keepdims=True)
        for _ in range(5):
            s = 3.4445 * s - 4.7750 * s**3 + 2.0315 * s**5
        assert 0.6 < s.min() and s.max() < 1.25
        expected = 0.95 * expected - 0.1 * (u * s[:, None] @ v).reshape(expected.shape)
    assert np.array(weights) == pytest.approx(expected, abs=1e-4)


def test_the_rates_warm_up_then_fall_with_the_budget_and_every_layer_learns():
    shape, settings = (
        Shape(3, 3, 4, 1, 0, False, False, tower(2, 16, pooling=1)),
        TrainSettings(final_rate=0.2),
    )
    learner, rng = Learner(shape, settings, Sources(), "cpu", 0, timed=False), np.random.default_rng(0)
    ones, before = np.ones(8, "f"), {name: each.clone() for name, each in learner.model.named_parameters()}
    planes, policy = rng.integers(256, size=(8, 3, 3, 4), dtype="u1"), np.eye(9, dtype="f")[:8]
    batch = Batch(planes, policy, ones, ones, ones, np.zeros((8, 0), "f"), ones, ones)
    for steps, progress, factor in ((0, 0, 0.05), (9, 0, 0.5), (19, 0, 1), (500, 0.5, 0.6), (900, 1, 0.2)):
        learner.steps = steps
        learner.step(batch, progress)
        rates = [group["lr"] for optimizer in learner._optimizers for group in optimizer.param_groups]
        assert rates == pytest.approx([factor * settings.rate, factor * settings.muon_rate])
    assert all((each - before[name]).abs().max() > 1e-4 for name, each in learner.model.named_parameters())
