"""The learned weights of a game's playout policy."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from azero.files import pack, unpack
from azero.validation import check_choice
from games import Game

CONTENT = "rollout policy"


def to_bytes(game: Game, weights: np.ndarray, notes: dict[str, float]) -> bytes:
    """A file like those in checkpoints/pretrained/rollout, which are named after their games."""
    return pack(CONTENT, {"game": game.name, "notes": notes}, {"weights": weights})


def read(path: Path) -> np.ndarray:
    return unpack(CONTENT, path)[1]["weights"]


@cache
def _shipped(name: str) -> np.ndarray | None:
    path = Path(str(files("azero.pretrained") / "rollout" / f"{name}.safetensors"))
    return read(path) if path.is_file() else None


def playout_weights(game: Game, rollouts: str = "learned", own: np.ndarray | None = None) -> np.ndarray:
    """What to give the game's `playout` kernel. No weights make it uniform.

    `rollouts` is "uniform" or "learned". The learned weights are `own`, or else the shipped ones, if any.
    """
    check_choice("rollouts", rollouts, ("learned", "uniform"))
    weights = _shipped(game.name) if own is None and game.source is None else own
    return np.array(() if weights is None or rollouts == "uniform" else weights, np.float32).ravel()
