"""TensorBoard curves and pictures. This is the only module that imports TensorBoard."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from azero.search.player import Analysis
from games import Position

CELL = 24  # pixels
WOOD, RED, BLACK, WHITE = np.array([(222, 184, 120), (200, 30, 30), (15, 15, 15), (250, 250, 250)])


def board_picture(position: Position, shade: np.ndarray, high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """RGB pixels of a board, each cell tinted towards `high` or `low` by `shade` (rows, cols) in [-1, 1]."""
    tint = WOOD + np.abs(shade)[..., None] * (np.where(shade[..., None] > 0, high, low) - WOOD)
    pixels = tint.repeat(CELL, 0).repeat(CELL, 1)
    y, x = np.indices(pixels.shape[:2]) % CELL - (CELL - 1) / 2
    pieces, distance = position.cells().repeat(CELL, 0).repeat(CELL, 1), np.hypot(x, y) / CELL
    pixels[(pieces > 0) & (distance < 0.38)] = 128
    for content, colour in ((1, BLACK), (2, WHITE)):
        pixels[(pieces == content) & (distance < 0.33)] = colour
    pixels[::CELL] = pixels[:, ::CELL] = WOOD // 2
    return pixels.astype(np.uint8)


class Metrics:
    """Every curve is against the training step."""

    def __init__(self, folder: Path, step: int) -> None:
        # TensorBoard hides what a killed run wrote after its last save, so the curves stay continuous.
        self._writer = SummaryWriter(str(folder), purge_step=step + 1 if step else None)
        names = ["elo/estimate", "elo/low", "elo/high"]
        self._writer.add_custom_scalars({"Strength": {"Elo, with its 95% interval": ["Margin", names]}})

    def scalars(self, figures: Mapping[str, float], step: int) -> None:
        for name, value in figures.items():
            self._writer.add_scalar(name, value, step)

    def pictures(self, name: str, position: Position, analysis: Analysis, step: int) -> None:
        """The network's policy in this position and, if it has that head, its ownership."""
        game = position.game
        shares = np.zeros(game.area)
        for action in position.legal_actions():
            shares[list(game.clicks(action)[-1:])] += analysis.policy[game.names[action]]
        policy = (shares / max(shares.max(), 1e-9)).reshape(game.rows, game.cols)
        self._writer.add_image(
            f"{name}/policy", board_picture(position, policy, RED, RED), step, dataformats="HWC"
        )
        if analysis.ownership is not None:
            picture = board_picture(position, analysis.ownership, BLACK, WHITE)
            self._writer.add_image(f"{name}/ownership", picture, step, dataformats="HWC")

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
