"""A game between a person and a network, as the terminal and the web page both hold it."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from azero.arena.agent import Agent
from azero.frontends import go_scoring
from azero.search.player import Analysis, Budget
from games import Game, Position, sgf
from games.go import GoPosition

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


def think(agent: Agent, position: Position, budget: Budget, every: float = 0.1) -> Iterator[Analysis]:
    """`Agent.think`, for an opponent who may pass with dead stones on the board."""
    searched = go_scoring.resumed(position) if isinstance(position, GoPosition) else position
    return agent.think(searched, budget, every)


def best_move(agent: Agent, position: Position, analysis: Analysis) -> str:
    """The move to make or suggest, given the last analysis from `think`."""
    if isinstance(position, GoPosition):
        return go_scoring.choose_move(agent, position, analysis)
    return analysis.move


def varied_move(agent: Agent, position: Position, analysis: Analysis, rng: random.Random) -> str:
    """`best_move`, but for some variety in the opening."""
    if position.ply >= VARIED_MOVES or analysis.proven:
        return best_move(agent, position, analysis)
    least = GOOD_SHARE * analysis.policy[analysis.move]
    good = {move: share for move, share in analysis.policy.items() if share >= least and move != "pass"}
    return rng.choices(list(good), list(good.values()))[0] if good else best_move(agent, position, analysis)


@dataclass(frozen=True)
class Ending:
    winner: int | None
    margin: float | None  # player 0's, if the game has a score
    dead: tuple[int, ...] = ()  # the cells of stones that count as captured
    owners: np.ndarray | None = None  # (rows, cols): +1 for player 0's cells, -1 for player 1's
    resigned: bool = False

    def text(self, game: Game) -> str:
        if self.winner is None:
            return "A draw"
        counted = self.margin and (self.margin < 0) == self.winner
        how = " by resignation" if self.resigned else f" by {abs(self.margin or 0):g}" if counted else ""
        return f"{game.player_names[self.winner]} wins{how}"

    @property
    def result(self) -> str:
        """As SGF writes it."""
        return f"{'BW'[self.winner or 0]}+R" if self.resigned else sgf.result_of(self.margin or 0)


def resignation(player: int) -> Ending:
    return Ending(1 - player, None, resigned=True)


def ending(agent: Agent, position: Position) -> Ending:
    """How a finished game came out. In Go, the network says which stones are dead."""
    if not isinstance(position, GoPosition):
        return Ending(position.winner, position.score)
    count = go_scoring.count(agent, position)
    return Ending(count.winner, count.margin, tuple(map(position.game.names.index, count.dead)), count.owners)


def suffix_of(position: Position) -> str:
    return ".sgf" if isinstance(position, GoPosition) else ".txt"


def saved(position: Position, names: tuple[str, str], result: str, comments: Mapping[int, str]) -> bytes:
    """The game so far as a file: SGF for Go, and for other games just the moves, one a line."""
    if isinstance(position, GoPosition):
        return sgf.dumps(sgf.Record.from_position(position, names=names, result=result, comments=comments))
    return "".join(f"{move}\n" for move in position.moves).encode()
