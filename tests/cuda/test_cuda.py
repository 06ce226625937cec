"""All that needs a GPU. `make gpu-check` runs these."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from network.test_inference import SHAPES, loaded, opinionated

import azero
import games
from azero.alphazero.learner import Learner
from azero.alphazero.replay import Batch
from azero.alphazero.settings import TrainSettings
from azero.arena.match import play_match
from azero.network import checkpoint as checkpoints
from azero.network import inference
from azero.network.backends import captured
from azero.plugins import Sources
from azero.run_files import read_settings
from azero.search.player import Budget

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

GO = SHAPES["go"]


def lesson(seed, count=64):
    rng = np.random.default_rng(seed)
    planes = 255 * rng.integers(2, size=(count, GO.rows, GO.cols, GO.planes), dtype="u1")
    owners = planes[..., 0].reshape(count, -1).astype("f") / 127.5 - 1
    policy, ones = np.eye(GO.actions, dtype="f")[owners.argmax(1)], np.ones(count, "f")
    return Batch(planes, policy, *(owners[:, 0].copy() for _ in range(3)), owners, ones, ones)


def trained(device, steps, **settings):
    learner = Learner(GO, TrainSettings(**settings), Sources(), device, 0, timed=False)
    for step in range(steps):
        learner.step(lesson(step), step / 100)
    return learner


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_cuda_computes_what_the_cpu_does_and_takes_new_weights(shape):
    checkpoint = opinionated(shape)[1]
    on_card = loaded(shape, checkpoint, "auto", "cuda")
    for count in (1, 37, 64, 37, 50, 3, 1, 9):
        planes = checkpoint.probe[-count:]
        assert max(inference.errors(loaded(shape, checkpoint, "float")(planes), on_card(planes))) < 0.01
        checkpoint.weights["whole.bias"] -= 0.1
        checkpoint.weights["stem.norm.bias"] += 0.05
        on_card.load(checkpoint)


def test_threads_that_capture_and_replay_at_once_get_their_own_answers():
    checkpoint = opinionated(GO)[1]

    def worst_error(seed):
        rng = np.random.default_rng(seed)
        own = replace(checkpoint, weights=checkpoint.weights | {"stem.norm.bias": rng.random(32, "f")})
        exact, on_card = loaded(GO, own, "float")(own.probe), loaded(GO, own, "auto", "cuda")
        draws = (rng.integers(64, size=rng.integers(1, 300)) for _ in range(100))
        return max(np.abs(on_card(own.probe[rows]).ownership - exact.ownership[rows]).max() for rows in draws)

    with ThreadPoolExecutor(8) as pool:
        learner = pool.submit(trained, "cuda", 50)
        assert max(pool.map(worst_error, range(40))) < 0.05
    assert not learner.result().has_diverged()


def test_an_evaluator_and_its_graphs_serve_the_next_network_of_its_shape():
    checkpoint, counts = opinionated(GO)[1], []
    for _ in range(40):
        on_card = loaded(GO, checkpoint, "auto", "cuda")
        for _ in range(3):
            on_card(checkpoint.probe)
        counts.append(len(captured._graphs))
    assert counts[-1] == counts[2]


@pytest.mark.parametrize("optimizer", ["muon", "adam", "sgd"])
def test_a_captured_step_learns_what_the_cpus_does(optimizer):
    first = trained("cpu", 0).weights()
    cpu, card = (trained(device, 12, optimizer=optimizer, precision="float32") for device in ("cpu", "cuda"))
    assert card._descend._graphs
    for name in ("blocks.1.first.conv.weight", "per_cell.weight", "stem.norm.running_mean"):
        moved = cpu.weights()[name] - first[name]
        assert np.linalg.norm(card.weights()[name] - cpu.weights()[name]) < 0.1 * np.linalg.norm(moved)
    assert card.take_figures()["loss/policy"] == pytest.approx(cpu.take_figures()["loss/policy"], rel=0.01)


def test_a_learner_that_goes_back_to_an_earlier_state_takes_the_same_steps_again():
    learner, ends = trained("cuda", 10, precision="float32"), []
    state = learner.state()
    for _ in range(2):
        for step in range(10):
            learner.step(lesson(step), 0.5)
        ends.append(learner.state()[1])
        learner.restore(*state)
    for name in ("model/per_cell.weight", "optimizer1/0/momentum"):
        assert np.linalg.norm(ends[0][name] - ends[1][name]) < 0.05 * np.linalg.norm(
            ends[0][name] - state[1][name]
        )


@pytest.mark.parametrize(
    ("command", "settings"),
    [("selfplay", ()), ("selfplay", ("game=go", "game.sizes=[5,7]", "replay.priority=1")), ("muzero", ())],
)
def test_a_run_resumes_on_the_gpu_and_then_on_the_cpu(selfplay, command, settings):
    steps = []
    for budget, device in ((40, "cuda"), (80, "cuda"), (100, "cpu")):
        folder = selfplay(*settings, f"device={device}", "workers=2", f"run.games={budget}", command=command)
        steps.append(checkpoints.read(checkpoints.find(folder)).progress["steps"])
    assert 0 < steps[0] < steps[1] < steps[2] and read_settings(folder)["device"] == "cpu"


def test_your_own_loss_may_wait_for_the_gpu(selfplay, tmp_path):
    (tmp_path / "loss.py").write_text(
        "def extra_losses(outputs, batch):\n"
        "    return {'own': outputs['value'].mean() * batch['weight'].mean().item()}"
    )
    folder = selfplay("device=cuda", "train.loss_path=loss.py")
    assert checkpoints.read(checkpoints.find(folder)).progress["steps"] > 3


def test_the_shipped_network_beats_many_untrained_ones(untrained):
    game, shipped = games.make("connect4"), azero.load("connect4", device="cuda", seed=0)
    shipped.budget = Budget(16)
    for seed in range(12):
        rival = azero.load(untrained(game, blocks=1 + seed % 3), device="cuda", seed=seed)
        rival.budget = Budget(4)
        assert play_match(shipped, rival, game, 8, seed).score >= 0.75
