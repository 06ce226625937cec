import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
    import torch

    from azero.network.checkpoint import Checkpoint, describe_game
    from azero.network.models import make_model, weights_of
    from azero.network.settings import NetSettings, shape_of

    def write(game, **options):
        net = NetSettings(**{"blocks": 1, "channels": 16} | options)
        shape = shape_of(game, net)
        torch.manual_seed(0)
        probe = 255 * np.random.default_rng(0).integers(
            2, size=(16, game.rows, game.cols, shape.planes), dtype="u1"
        )
        path = tmp_path_factory.mktemp("untrained") / f"{game.label}.safetensors"
        kind = "muzero" if net.dynamics else "tower"
        Checkpoint(kind, describe_game(game), net, weights_of(make_model(shape, None)), probe).write(path)
        return path

    return write
