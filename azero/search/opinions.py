"""A network's own opinion of positions, with no search."""

from collections.abc import Sequence

import numpy as np

from azero.network.encoding import Encoder, Evaluator, Outputs, planes_of
from azero.search.player import Analysis
from games import Position


def opinions(
    encoder: Encoder, network: Evaluator, positions: Sequence[Position], symmetries: int
) -> list[Analysis]:
    """Each is the mean over the first few symmetries."""
    planes = planes_of(encoder, positions, symmetries)
    outputs = network(planes.reshape(-1, *planes.shape[2:]))
    by_position = zip(*(np.split(each, len(positions)) for each in outputs), strict=True)
    return [_opinion(encoder, at, Outputs(*own)) for at, own in zip(positions, by_position, strict=True)]


def _opinion(encoder: Encoder, position: Position, outputs: Outputs) -> Analysis:
    game, mover, turns = position.game, position.to_play, len(outputs.value)
    moves, ownership = position.legal_moves() or [""], None
    places = encoder.actions[mover, :turns][:, list(position.legal_actions()) or [0]]
    logits = np.take_along_axis(outputs.policy, places, 1).mean(0, dtype=np.float64)
    priors = np.exp(logits - logits.max())
    if outputs.ownership.size:
        owners = np.take_along_axis(outputs.ownership, encoder.cells[mover, :turns], 1).mean(0)
        ownership = (1 - 2 * mover) * owners.reshape(game.rows, game.cols)
    return Analysis(
        move=moves[int(priors.argmax())],
        value=float(outputs.value.mean()),
        policy={} if position.over else dict(zip(moves, (priors / priors.sum()).tolist(), strict=True)),
        score=float(outputs.score.mean()) * game.score_unit if outputs.score.any() else None,
        ownership=ownership,
    )
