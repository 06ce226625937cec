"""A game between a person and a network, as the terminal and the web page both hold it."""

import random
from collections.abc import Iterator

import numpy as np

from azero.arena.agent import ALL_SYMMETRIES, Agent
from azero.search.player import Analysis, Budget, Player
from games import Game, Position, customs

VARIED_MOVES = 4  # so many opening moves are drawn from the good ones, or every game would be the same
GOOD_SHARE = 0.6  # of the favourite's visits


def look_of(game: Game) -> str:
    """How to draw a game: its `board` style, with squares told apart by how the game is played on them."""
    clicks = [game.clicks(action) for action in range(game.actions)]
    if game.draw and not any(clicks) and not game.cells:
        return "text"
    if game.board != "squares":
        return game.board
    if any(len(cells) > 1 for cells in clicks):
        return "chequers"
    named = zip(game.names, clicks, strict=True)
    if game.rows > 1 and all(cells and name == game.col_names[cells[0] % game.cols] for name, cells in named):
        return "columns"  # a move names a column, down which a piece drops
    dots = np.zeros((game.rows, game.cols), bool)
    dots[::2, ::2] = True
    return "lattice" if np.array_equal(game.start().cells() > 2, dots) else "felt"


def judge(agent: Player) -> customs.Judge:
    """A network's opinion of who will own each cell. Other players have none."""
    if not isinstance(agent, Agent):
        return lambda positions: [None] * len(positions)
    return lambda positions: [each.ownership for each in agent.evaluate(positions, ALL_SYMMETRIES)]


def think(agent: Player, position: Position, budget: Budget, every: float = 0.1) -> Iterator[Analysis]:
    """`Player.think`, against a person."""
    return agent.think(customs.resumed(position), budget, every)


def best_move(agent: Player, position: Position, analysis: Analysis) -> str:
    """The move to make or suggest, given the last analysis from `think`."""
    return customs.choose_move(judge(agent), position, analysis.move, analysis.value, analysis.policy)


def varied_move(agent: Player, position: Position, analysis: Analysis, rng: random.Random) -> str:
    """`best_move`, but for some variety in the opening."""
    if position.ply >= VARIED_MOVES or analysis.proven:
        return best_move(agent, position, analysis)
    least = GOOD_SHARE * analysis.policy[analysis.move]
    good = {move: share for move, share in analysis.policy.items() if share >= least and move != "pass"}
    return rng.choices(list(good), list(good.values()))[0] if good else best_move(agent, position, analysis)


def ending(agent: Player, position: Position) -> customs.Ending:
    """How a finished game came out."""
    return customs.ending(judge(agent), position)
