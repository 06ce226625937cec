import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from azero.cli import main

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def outside_data():
    """Third-party test files, which are not part of the project."""
    folder = Path(os.environ.get("AZERO_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("AZERO_TEST_DATA does not name a folder of third-party test files")
    return folder


@pytest.fixture(scope="session")
def gnugo():
    path = shutil.which("gnugo") or shutil.which("gnugo", path="/usr/games")
    if path is None:
        pytest.skip("GNU Go is not installed")
    return path


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    """`untrained(game)` is the path of a small checkpoint with random weights."""
    import numpy as np

    from azero import methods
    from azero.network.backends.models import weights_of
    from azero.network.checkpoint import Checkpoint, describe_game
    from azero.plugins import Sources

    def write(game, method="alphazero", **options):
        parts = methods.named(method)
        defaults = parts.settings()
        net = replace(defaults.net, **{"blocks": 1, "channels": 16} | options)
        shape = parts.shape(game, net)
        model = parts.learner()(shape, defaults.train, Sources(), "cpu", 0, timed=False).model
        probe = 255 * np.random.default_rng(0).integers(
            2, size=(16, game.rows, game.cols, shape.planes), dtype="u1"
        )
        path = tmp_path_factory.mktemp("untrained") / f"{game.label}.safetensors"
        Checkpoint(method, describe_game(game), net, shape.layers, weights_of(model), probe).write(path)
        return path

    return write


@pytest.fixture
def selfplay(tmp_path, monkeypatch, tmp_path_factory):
    """Runs a small, repeatable `azero selfplay` in this process, and returns the run folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))

    def run(*overrides, folder="run", command="selfplay"):
        small = (
            "game=tictactoe runtime=local workers=1 device=cpu net.blocks=1 net.channels=16 train.batch=32"
        )
        budget = [] if any(word.startswith("run.minutes") for word in overrides) else ["run.games=24"]
        main([command, *small.split(), *budget, f"run.dir={folder}", *overrides])
        return tmp_path / folder

    return run


@pytest.fixture
def refused(selfplay, capsys):
    """The one line with which a command is refused."""

    def run(*overrides, **options):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            selfplay(*overrides, **options)
        assert exit.value.code == 2
        (line,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("azero: ")]
        return line

    return run
