"""A review as the page gets it: one position at a time, so that it shows early and can stop at once."""

from collections.abc import Callable, Generator, Iterable, Sequence

from azero.arena.agent import Agent
from azero.frontends.review import MISTAKE, Outlook, judge_move, outlook_of, prospects_of
from azero.frontends.web.fields import Json, Stream
from azero.search.player import Analysis
from games import Position

GRADES = {"blunder": 3 * MISTAKE, "mistake": MISTAKE}  # the least loss for each

Search = Callable[[Position], Iterable[Analysis]]  # the last analysis counts


def verdicts(agent: Agent, search: Search, line: Sequence[Position], first: int) -> Stream:
    """A verdict on each move of `line` from the index `first`, and empty updates while a search lasts."""
    outlooks: dict[int, Outlook] = {}
    moves = line[-1].moves[1 - len(line) :]
    for index in range(first, len(line) - 1):
        if line[index].awaits_roll:
            continue
        if index not in outlooks:
            outlooks[index] = yield from _outlook(agent, search, line[index])
        outlooks[index + 1] = yield from _outlook(agent, search, line[index + 1])
        yield _verdict(index, line[index], moves[index], outlooks[index], outlooks[index + 1])


def _outlook(agent: Agent, search: Search, position: Position) -> Generator[Json, None, Outlook]:
    prospects = prospects_of(position)
    found: dict[Position, Analysis] = {}
    for each in prospects:
        for analysis in () if each.over else search(each):
            if each in found:
                yield {}  # only at an update does the server notice that the page has gone
            found[each] = analysis
    return outlook_of(agent, prospects, found)


def _verdict(index: int, position: Position, move: str, before: Outlook, after: Outlook) -> Json:
    """In a puzzle a move is also a mistake if it costs score, since the solution may be out of reach."""
    game = position.game
    review = judge_move(index + 1, position.to_play, move, before, after)
    score_loss = 0.0
    if game.players == 1 and move != review.best and before.score is not None and after.score is not None:
        score_loss = max(0.0, before.score - after.score)
    harm = max(review.loss, score_loss / game.score_unit)
    return {
        "index": index,
        "before": {"value": before.value, "lead": before.score},
        "after": {"value": after.value, "lead": after.score},
        "best": review.best,
        "loss": review.loss,
        "scoreLoss": score_loss,
        "grade": next((name for name, least in GRADES.items() if harm >= least), None),
    }
