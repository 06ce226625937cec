"""What the page needs to draw a game, a position and its ending."""

from dataclasses import asdict
from functools import lru_cache

import numpy as np

from azero.frontends import playing
from azero.frontends.web.fields import Json
from games import Game, Position, verdicts
from games.customs import Ending


def flat(owners: np.ndarray | None) -> list[float] | None:
    return None if owners is None else owners.astype(float).round(2).ravel().tolist()


@lru_cache(maxsize=64)
def board_of(game: Game) -> Json:
    look = playing.look_of(game)
    return {
        "rows": game.rows,
        "cols": game.cols,
        "rowNames": game.row_names,
        "colNames": game.col_names,
        "players": game.player_names,
        "look": look,
        "turns": look == "chequers" and game.second_view is not None,  # each side has a home of its own
    }


def _must_pass(position: Position | None) -> bool:
    """Whether the only move is off the board, in a game that is played on one."""
    if position is None or board_of(position.game)["look"] == "text":
        return False
    return [position.game.clicks(action) for action in position.legal_actions()] == [()]


def position_json(position: Position, ahead: int = 0) -> Json:
    """`ahead` of its last moves are only a continuation that is being looked at."""
    game = position.game
    return {
        "board": board_of(game),
        "cells": position.cells().ravel().tolist(),
        "toPlay": position.to_play,
        "legal": [{"move": game.names[a], "clicks": game.clicks(a)} for a in position.legal_actions()],
        "trail": [game.clicks(action) for action in position.actions[-ahead - 1 :]],
        "ahead": ahead,
        "mustPass": _must_pass(position),
        "hadToPass": _must_pass(position.previous),
        "diagram": repr(position) if game.draw else None,
    }


def ending_json(position: Position, ending: Ending) -> Json:
    return {
        "text": ending.text(position.game),
        "value": ending.value,
        "dead": ending.dead,
        "groups": verdicts.groups(position),
        "ownership": flat(ending.owners),
        "sums": [asdict(term) for term in verdicts.sums(position, ending)],
        "line": verdicts.winning_line(position),
    }
