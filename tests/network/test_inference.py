from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st

import azero
import games
from azero.files import pack, unpack
from azero.network import checkpoint as checkpoints
from azero.network import inference
from azero.network.backends import int16, simd
from azero.network.backends.cuda import padded
from azero.network.backends.models import as_input, load_weights, make_model, weights_of
from azero.network.checkpoint import Checkpoint
from azero.network.growth import grown
from azero.network.layers import KINDS, Layer, dense_tower, tower
from azero.network.settings import NetSettings, Shape, shape_of

SHAPES = {
    "go": Shape(5, 5, 16, 1, 1, True, True, tower(2, 32)),
    "planes": Shape(4, 7, 4, 3, 0, False, False, tower(1, 16)),
    "flat": Shape(3, 5, 4, 0, 40, False, True, tower(1, 12)),
    "dense": Shape(1, 1, 12, 0, 6, False, False, dense_tower(2, 32)),
    "every layer": Shape(
        6, 5, 8, 1, 1, True, True, (*tower(2, 16, pooling=2), Layer("convolution", "last", 16))
    ),
}


def opinionated(shape):
    """A model with lively outputs and batch norms, and a checkpoint of it."""
    torch.manual_seed(0)
    probe = 255 * np.random.default_rng(0).integers(
        2, size=(64, shape.rows, shape.cols, shape.planes), dtype="u1"
    )
    model = make_model(shape, None).train()
    with torch.no_grad():
        for _ in range(30):
            model(as_input(torch.tensor(probe)))
        for layer in (model.per_cell, model.whole):
            layer.weight *= 30
            layer.bias.normal_()
        for name, weight in model.named_parameters():
            if ".shift." in name:
                weight.normal_(std=0.3)
    return model.eval(), Checkpoint("alphazero", {}, NetSettings(), shape.layers, weights_of(model), probe)


def loaded(shape, checkpoint, precision, device="cpu"):
    result = inference.Inference(shape, device=device, threads=1, precision=precision)
    result.load(checkpoint)
    return result


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(
    ("precision", "tolerance"), [("float", 1e-5), ("int16", 0.005), ("int8", 0.05), ("torch", 1e-5)]
)
def test_every_back_end_computes_what_torch_does(shape, precision, tolerance):
    assert {layer.kind for each in SHAPES.values() for layer in each.layers} == set(KINDS)
    if shape.dense and precision.startswith("int"):
        pytest.skip("dense layers run only in float")
    if precision == "int16" and not int16.suits(shape):
        pytest.skip("int16 needs AVX2, and channels in sixteens")
    model, checkpoint = opinionated(shape)
    evaluator, unseen = loaded(shape, checkpoint, precision), 255 - checkpoint.probe[:9]
    assert evaluator.name == precision
    for head, expected in model(as_input(torch.tensor(unseen))).items():
        assert np.abs(getattr(evaluator(unseen), head) - expected.detach().numpy()).mean() < tolerance


@pytest.mark.parametrize(
    ("outlier", "finer"), [(300, "int16" if simd.HAS_INT16 else "float"), (1e5, "float")]
)
def test_int8_gives_way_where_it_is_inaccurate(outlier, finer):
    shape = SHAPES["go"]
    _, checkpoint = opinionated(shape)
    checkpoint.weights["stem.norm.bias"][0] = outlier  # one channel takes up the whole range of a byte
    for name, weight in checkpoint.weights.items():
        if name.endswith(("first.conv.weight", "summary.conv.weight", "per_cell.weight")):
            weight[:, 0] = 0
    assert loaded(shape, checkpoint, "int8").name == finer


@pytest.mark.parametrize("faster", ["int8", "float"] + ["int16"] * simd.HAS_INT16)
def test_auto_takes_the_fastest(monkeypatch, faster):
    monkeypatch.setattr(inference, "_seconds", lambda evaluator, planes: evaluator.name != faster)
    assert loaded(SHAPES["go"], opinionated(SHAPES["go"])[1], "auto").name == faster


@given(st.integers(1, 10_000))
def test_captured_batch_sizes_waste_little(count):
    assert count <= padded(count) <= max(count + 127, 1.25 * count)


def test_the_documented_api(untrained):
    game = games.make("connect4")
    position = game.start().play("4").play("4")
    analysis = azero.load(untrained(game)).analyze(position, simulations=60)
    assert analysis.move in position.legal_moves()
    assert -1 <= analysis.value <= 1
    assert sorted(analysis.policy) == list("1234567")
    assert sum(analysis.policy.values()) == pytest.approx(1)


def edited(path, change):
    header, arrays = unpack("checkpoint", path)
    change(header, arrays)
    return pack("checkpoint", header, arrays)


def zeroed(path):
    data = bytearray(path.read_bytes())
    data[-9000:-8000] = bytes(1000)
    return bytes(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: b"", "not an azero checkpoint"),
        (lambda path: path.read_bytes()[:-100], "cut short"),
        (lambda path: (2**60).to_bytes(8, "little") + b"{}", "not an azero checkpoint"),
        (lambda path: safetensors.numpy.save({"a": np.zeros(1)}), "not an azero checkpoint"),
        (lambda path: edited(path, lambda h, a: h.update(format=99)), "newer azero"),
        (lambda path: edited(path, lambda h, a: h["net"].update(channels=10**9)), "net.channels"),
        (lambda path: edited(path, lambda h, a: h["layers"].append(["residual", "more", 16])), "do not fit"),
        (lambda path: edited(path, lambda h, a: h["layers"].append(["build", "x", 16])), "unknown"),
        (lambda path: edited(path, lambda h, a: h.update(method="os.system")), "method"),
        (zeroed, "checksum"),
        (lambda path: edited(path, lambda h, a: h["game"]["options"].update(size=10**6)), "game.size"),
        (lambda path: edited(path, lambda h, a: a["whole.bias"].fill(np.nan)), "not finite"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(untrained, tmp_path, spoil, message):
    (tmp_path / "bad").write_bytes(spoil(untrained(games.make("go", size=5))))
    with pytest.raises(ValueError, match=message) as error:
        azero.load(tmp_path / "bad")
    assert "\n" not in str(error.value)


def test_a_network_refuses_another_game(untrained):
    path = untrained(games.make("go", size=5))
    with pytest.raises(ValueError, match="go5, not connect4"):
        azero.load(path, game=games.make("connect4"))
    with pytest.raises(ValueError, match="go5, not hex"):
        azero.load(path).analyze(games.make("hex").start())
    assert checkpoints.read(path).matching_game().options == {"size": 5, "komi": 7.5}


@pytest.mark.parametrize("size", [5, 13, 19])
def test_a_go_network_plays_any_size_in_integers_as_it_does_in_floats(size):
    position = games.make("go", size=size).start().play("C3").play("D4")
    quick, exact = (azero.load("go9", inference=each, seed=0) for each in ("auto", "float"))
    assert quick.evaluate([position], 8)[0].value == pytest.approx(
        exact.evaluate([position], 8)[0].value, abs=0.1
    )
    assert quick.analyze(position, 30).ownership.shape == (size, size)


def test_a_grown_tower_starts_with_the_same_answers():
    agent = azero.load("go9", device="cpu")
    net, old = agent.checkpoint.net, agent.module()
    larger = replace(net, blocks=net.blocks + 1, channels=net.channels + 16, pooling=net.pooling + 2)
    new = make_model(shape_of(agent.game, larger), None)
    load_weights(new, grown(agent.checkpoint.weights, weights_of(new)))
    planes = torch.from_numpy(agent.planes([agent.game.start().play("E5").play("C3")]))
    assert all(torch.allclose(new(planes)[head], answer, atol=1e-4) for head, answer in old(planes).items())
    with pytest.raises(games.UserError, match="layers that the new one lacks"):
        grown(weights_of(new), agent.checkpoint.weights)
