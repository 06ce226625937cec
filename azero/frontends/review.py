"""A game's moves, each with its win rate, the best move and what was lost. For any game."""

from collections.abc import Sequence
from dataclasses import dataclass

from azero.arena.agent import Agent
from azero.frontends import playing
from azero.search.player import Budget
from games import Position, customs

MISTAKE = 0.1  # the least loss that is worth pointing out


@dataclass(frozen=True)
class MoveReview:
    """Win rates are from 0 to 1, for the player who moved, with a draw as half a win."""

    number: int  # from 1
    player: int
    move: str
    win_rate: float  # after the move
    best: str
    best_win_rate: float  # before the move
    loss: float  # 0 for the best move

    @property
    def first_player_win_rate(self) -> float:
        """After the move, for player 0: what a graph of the game shows."""
        return 1 - self.win_rate if self.player else self.win_rate


def review(agent: Agent, line: Sequence[Position], budget: Budget | None = None) -> list[MoveReview]:
    """Review the moves of `line`, as `Position.line()` or `Record.positions()` gives it.

    Every position gets the whole budget, and all of them share the network's batches.
    """
    if len(line) < 2:
        return []
    last = line[-1]
    searched = [customs.resumed(position) for position in (line[:-1] if last.over else line)]
    analyses = agent.analyze_many(searched, budget)
    # For player 0, since moves need not alternate.
    values = [each.value * (1 - 2 * at.to_play) for at, each in zip(searched, analyses, strict=True)]
    if last.over:
        values.append(playing.ending(agent, last).value)
    reviews = []
    for number, move in enumerate(last.moves[1 - len(line) :], 1):
        player, best = line[number - 1].to_play, analyses[number - 1].move
        before, reached = ((1 + value * (1 - 2 * player)) / 2 for value in values[number - 1 : number + 1])
        loss = 0.0 if move == best else max(0.0, before - reached)
        reviews.append(MoveReview(number, player, move, reached, best, before, loss))
    return reviews


def worst(reviews: Sequence[MoveReview], count: int = 5) -> list[MoveReview]:
    """The costliest mistakes, worst first."""
    return sorted((each for each in reviews if each.loss >= MISTAKE), key=lambda each: -each.loss)[:count]
