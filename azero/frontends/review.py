"""A game's moves, each with its win rate, the best move and what was lost. For any game."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from azero.arena.agent import Agent
from azero.frontends import playing
from azero.search.player import Analysis, Budget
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


@dataclass(frozen=True)
class Outlook:
    """What a position is worth to player 0, since moves need not alternate."""

    value: float
    score: float | None = None
    best: str = ""  # the best move, if a player is to make one


def prospects_of(position: Position) -> dict[Position, float]:
    """What to search for a position's value, each with its share. Before a roll, luck must not count."""
    if not position.awaits_roll:
        return {position if position.over else customs.resumed(position): 1.0}
    dice, chances = random.Random(0), position.chances()
    if len(chances) > MOST_OUTCOMES:
        return {position.rolled(dice): 1 / MOST_OUTCOMES for _ in range(MOST_OUTCOMES)}
    return {position.play(roll).rolled(dice): share for roll, share in chances.items()}


def outlook_of(
    agent: Agent, prospects: Mapping[Position, float], found: Mapping[Position, Analysis]
) -> Outlook:
    """The mean over `prospects`, given what was `found` in those that are not over."""
    parts = [_final(agent, each) if each.over else _expected(each, found[each]) for each in prospects]
    shares = list(prospects.values())
    scores = [each.score for each in parts if each.score is not None]
    return Outlook(
        value=math.sumprod(shares, [each.value for each in parts]),
        score=math.sumprod(shares, scores) if len(scores) == len(parts) else None,
        best=parts[0].best if len(parts) == 1 else "",
    )


def _final(agent: Agent, position: Position) -> Outlook:
    ending = playing.ending(agent, position)
    return Outlook(ending.value(position.game), ending.margin)


def _expected(position: Position, analysis: Analysis) -> Outlook:
    sign = 1 - 2 * position.to_play
    return Outlook(sign * analysis.value, analysis.score and sign * analysis.score, analysis.move)


def judge_move(number: int, player: int, move: str, before: Outlook, after: Outlook) -> MoveReview:
    possible, reached = ((1 + each.value * (1 - 2 * player)) / 2 for each in (before, after))
    loss = 0.0 if move == before.best else max(0.0, possible - reached)
    return MoveReview(number, player, move, reached, before.best, possible, loss)


def review(agent: Agent, line: Sequence[Position], budget: Budget | None = None) -> list[MoveReview]:
    """Review the moves of `line`, as `Position.line()` or `Record.positions()` gives it.

    Every position gets the whole budget, and all of them share the network's batches. Rolls get no review.
    """
    decisions = [index for index, position in enumerate(line[:-1]) if not position.awaits_roll]
    if not decisions:
        return []
    needed = sorted({*decisions, *(index + 1 for index in decisions)})
    prospects = {index: prospects_of(line[index]) for index in needed}
    searched = [position for each in prospects.values() for position in each if not position.over]
    found = dict(zip(searched, agent.analyze_many(searched, budget), strict=True))
    outlooks = {index: outlook_of(agent, each, found) for index, each in prospects.items()}
    moves = line[-1].moves[1 - len(line) :]
    return [
        judge_move(index + 1, line[index].to_play, moves[index], outlooks[index], outlooks[index + 1])
        for index in decisions
    ]


def worst(reviews: Sequence[MoveReview], count: int = 5) -> list[MoveReview]:
    """The costliest mistakes, worst first."""
    return sorted((each for each in reviews if each.loss >= MISTAKE), key=lambda each: -each.loss)[:count]
