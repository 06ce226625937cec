"""A game's moves, each with its win rate, the best move and what was lost. For any game."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from azero.arena.agent import Agent
from azero.frontends import playing
from azero.search.player import Budget
from games import Position, customs

MISTAKE = 0.1  # the least loss that is worth pointing out
MOST_OUTCOMES = 36  # of one roll, that are searched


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


def _prospects(position: Position) -> dict[Position, float]:
    """What to search for a position's value, each with its share. Before a roll, luck must not count."""
    if not position.awaits_roll:
        return {position if position.over else customs.resumed(position): 1.0}
    dice, chances = random.Random(0), position.chances()
    if len(chances) > MOST_OUTCOMES:
        return {position.rolled(dice): 1 / MOST_OUTCOMES for _ in range(MOST_OUTCOMES)}
    return {position.play(roll).rolled(dice): share for roll, share in chances.items()}


def review(agent: Agent, line: Sequence[Position], budget: Budget | None = None) -> list[MoveReview]:
    """Review the moves of `line`, as `Position.line()` or `Record.positions()` gives it.

    Every position gets the whole budget, and all of them share the network's batches. Rolls get no review.
    """
    if len(line) < 2:
        return []
    last = line[-1]
    # A roll in a row of them needs no value: only the one that follows a move does.
    wanted = [number and not line[number - 1].awaits_roll for number in range(len(line))]
    prospects = [
        _prospects(at) if after_a_move or not at.awaits_roll else {}
        for at, after_a_move in zip(line, wanted, strict=True)
    ]
    searched = [position for each in prospects for position in each if not position.over]
    found = dict(zip(searched, agent.analyze_many(searched, budget), strict=True))

    def value_of(position: Position) -> float:
        """For player 0, since moves need not alternate."""
        if position.over:
            return playing.ending(agent, position).value
        return found[position].value * (1 - 2 * position.to_play)

    values = [sum(share * value_of(position) for position, share in each.items()) for each in prospects]
    reviews = []
    for number, move in enumerate(last.moves[1 - len(line) :], 1):
        if line[number - 1].awaits_roll:
            continue
        player, best = line[number - 1].to_play, found[next(iter(prospects[number - 1]))].move
        before, reached = ((1 + value * (1 - 2 * player)) / 2 for value in values[number - 1 : number + 1])
        loss = 0.0 if move == best else max(0.0, before - reached)
        reviews.append(MoveReview(number, player, move, reached, best, before, loss))
    return reviews


def worst(reviews: Sequence[MoveReview], count: int = 5) -> list[MoveReview]:
    """The costliest mistakes, worst first."""
    return sorted((each for each in reviews if each.loss >= MISTAKE), key=lambda each: -each.loss)[:count]
