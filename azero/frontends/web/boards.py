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
        "players": game.player_names[: game.players],
        "scoreUnit": game.score_unit,
        "look": look,
        "turns": look == "chequers" and game.second_view is not None,  # each side has a home of its own
    }


def _must_pass(position: Position | None) -> bool:
    """Whether the only move is a pass, or a nameless one off the board of a game that is played on one."""
    if position is None or position.awaits_roll or len(position.legal_actions()) != 1:
        return False
    game, (action,) = position.game, position.legal_actions()
    nameless = game.names[action].isdecimal() and board_of(game)["look"] != "text"
    return not game.clicks(action) and (game.names[action] == "pass" or nameless)


def _diagram(position: Position) -> tuple[str | None, dict[str, str]]:
    """A game's own text, and what its moves mean if that ends with a legend: `0: e3, 1: e4`."""
    if not position.game.draw:
        return None, {}
    diagram = repr(position)
    above, _, legend = diagram.rpartition("\n")
    rest, meanings = f", {legend}", {}
    for move in reversed(position.legal_moves()):
        rest, _, meanings[move] = rest.rpartition(f", {move}: ")
    whole = meanings and not rest and legend.startswith(f"{position.legal_moves()[0]}: ")
    return (above, meanings) if whole else (diagram, {})


def _last_moves(position: Position, count: int) -> list[tuple[Position, int]]:
    """The last so many actions, each with the position before it. Rolls do not count."""
    moves: list[tuple[Position, int]] = []
    while position.previous is not None and len(moves) < count:
        if position.action is not None and not position.previous.awaits_roll:
            moves.insert(0, (position.previous, position.action))
        position = position.previous
    return moves


def position_json(position: Position, ahead: int = 0) -> Json:
    """`ahead` of its last moves are only a continuation. Before a roll, its outcomes are the legal moves."""
    game = position.game
    diagram, meanings = _diagram(position)
    trail = _last_moves(position, ahead + 1)
    before, action = trail[-1] if trail else (None, 0)
    return {
        "board": board_of(game),
        "cells": position.cells().ravel().tolist(),
        "labels": list(map(str, position.labels())),
        "toPlay": None if position.awaits_roll else position.to_play,
        "legal": [{"move": game.names[a], "clicks": game.clicks(a)} for a in position.legal_actions()],
        "meanings": meanings,
        "lastMeaning": before and _diagram(before)[1].get(game.names[action]),
        "trail": [game.clicks(action) for _, action in trail],
        "ahead": ahead,
        "mustPass": _must_pass(position),
        "hadToPass": _must_pass(before),
        "diagram": diagram,
    }


def ending_json(position: Position, ending: Ending) -> Json:
    puzzle = position.game.players == 1
    return {
        "text": ending.text(position.game),
        "value": ending.value(position.game),
        "lead": ending.margin if puzzle else None,
        "dead": ending.dead,
        "groups": verdicts.groups(position),
        "ownership": flat(ending.owners),
        "sums": [asdict(term) for term in verdicts.sums(position, ending)],
        "line": verdicts.winning_line(position),
    }
