"""A hash of what a game's rules do, whatever their text."""

import hashlib
import random
from collections.abc import Iterator

import numpy as np

from games.contract.game import Game, Position

GAMES, MOVES = 300, 4000  # random games are played until either is reached


def input_planes(position: Position) -> np.ndarray:
    """What the network is shown, as (rows, cols, planes): the game's planes, or else its cells."""
    game = position.game
    if game.planes is None:
        return position.cells()[:, :, None]
    out = np.zeros((game.rows, game.cols, len(game.plane_max)), np.uint8)
    position.call("planes", out)
    return out


def sample_positions(start: Position) -> Iterator[Position]:
    """Those of a fixed sample of random games."""
    rng, made = random.Random(0), 0
    for _ in range(GAMES):
        yield (position := start)
        while actions := sorted(position.legal_actions()):
            # Python promises the same `random()` in every version, and makes no such promise of `choice`.
            yield (position := position.play(actions[int(rng.random() * len(actions))]))
        made += position.ply
        if made >= MOVES:
            return


def decisions(game: Game) -> Iterator[Position]:
    """The sample's positions in which a player is to move."""
    return (
        position for position in sample_positions(game.start()) if not (position.over or position.awaits_roll)
    )


def first_decision(game: Game) -> Position:
    return next(decisions(game))


def fingerprint(game: Game, planes: bool = False) -> str:
    """Hash the legal moves, movers, outcomes and scores of a fixed sample of random games.

    It changes with the rules, but not with comments, the state's layout or the order of `legal`. With
    `planes` it also covers what the network sees. A rule that random play never meets goes unnoticed.
    """
    digest = hashlib.sha256()

    def add(*numbers: object) -> None:
        for each in numbers:
            digest.update(np.asarray(each, "<i8").tobytes() + b"|")

    add(game.rows, game.cols, game.action_planes, game.extra_actions, game.max_length)
    if game.players != 2:
        add(game.players)
    if planes:
        add(game.plane_max, game.plain_planes or len(game.plane_max), *(game.second_view or ()))
        add(*filter(None, [game.static_planes]))
    for position in sample_positions(game.start()):
        mover = 0 if position.over else position.to_play
        add([position.outcome, mover, round(1000 * (position.score or 0)), *sorted(position.legal_actions())])
        if position.awaits_roll:
            add([round(1e6 * share) for _, share in sorted(position.chances().items())])
        elif planes and not position.over:
            add(input_planes(position))
    return digest.hexdigest()[:16]
