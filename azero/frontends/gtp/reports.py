"""Live analysis: what Leela Zero's and KataGo's commands ask for, and the lines that answer them."""

import math
from dataclasses import dataclass, field, replace

from azero.frontends.gtp import words as word
from azero.frontends.gtp.protocol import Failure
from azero.frontends.gtp.words import parse
from azero.search.player import Analysis, Ban, Budget, Candidate
from games import Position

# KataGo's switches for what azero does not have. GUIs send them unasked, and do without the answer.
UNANSWERED = ("pvVisits", "pvEdgeVisits", "ownershipStdev", "movesOwnership", "movesOwnershipStdev")


@dataclass
class Request:
    player: int
    dialect: str = "lz"
    interval: float = math.inf  # between lines, in seconds
    minmoves: int = 1
    maxmoves: int = 1000
    ownership: bool = False
    root: bool = False
    bans: dict[tuple[int, str], int] = field(default_factory=dict)  # (player, move): until what depth

    @classmethod
    def of(cls, dialect: str, words: list[str], position: Position) -> "Request":
        """Raises Failure."""
        request = cls(position.to_play, dialect, interval=1.0)
        if words and words[0].lower() in word.COLOURS:
            request.player, words = word.colour(words[0]), words[1:]
        if words and words[0].isdigit():
            words = ["interval", *words]
        while words:
            length = 4 if words[0] in ("allow", "avoid") else 2
            request._take(words[0], words[1:length], position.game.names)
            words = words[length:]
        return request

    def _take(self, key: str, words: list[str], moves: tuple[str, ...]) -> None:
        if key == "interval":
            self.interval = parse(words, word.count)[0] / 100 or self.interval
        elif key in ("minmoves", "maxmoves"):
            setattr(self, key, parse(words, word.count)[0] or getattr(self, key))
        elif key in ("allow", "avoid"):
            player, listed, depth = parse(words, word.colour, word.vertices, word.count)
            if not listed <= set(moves) or not depth:
                raise Failure("syntax error")
            for move in listed if key == "avoid" else set(moves) - listed:
                self.bans[player, move] = max(depth, self.bans.get((player, move), 0))
        elif key in ("ownership", "rootInfo") and self.dialect == "kata":
            setattr(self, key.removesuffix("Info"), *parse(words, word.switch))
        elif key in UNANSWERED and self.dialect == "kata":
            parse(words, word.switch)
        else:
            raise Failure("syntax error")

    def within(self, budget: Budget) -> Budget:
        """Bans need a search, however short."""
        bans = frozenset(Ban(*banned, depth) for banned, depth in self.bans.items())
        return replace(
            budget, simulations=1 if bans and budget.simulations == 0 else budget.simulations, bans=bans
        )

    def line(self, analysis: Analysis) -> str:
        """Every figure is for the player to move."""
        searched = [each for each in analysis.candidates if each.visits]
        unsearched = analysis.policy.keys() - {each.move for each in searched}
        others = sorted(move for move in unsearched if (self.player, move) not in self.bans)
        others.sort(key=lambda move: -analysis.policy[move])
        moves = searched + [
            Candidate(move, 0, analysis.value, analysis.policy[move], (move,), analysis.score)
            for move in others[: max(0, self.minmoves - len(searched))]
        ]
        parts = [
            f"info move {each.move} visits {each.visits} {self._figures(each)} order {order} "
            f"pv {' '.join(each.line)}"
            for order, each in enumerate(moves[: self.maxmoves])
        ]
        if self.root:
            visits = 1 + sum(each.visits for each in searched)
            parts.append(f"rootInfo visits {visits} {_outlook(analysis.value, analysis.score)}")
        if self.ownership and analysis.ownership is not None:
            owners = (1 - 2 * self.player) * analysis.ownership.ravel()
            parts.append("ownership " + " ".join(f"{owner:.3f}" for owner in owners.tolist()))
        return " ".join(parts)

    def _figures(self, move: Candidate) -> str:
        rate = (1 + move.value) / 2
        low = max(0.0, rate - 1.96 * math.sqrt(max(0.0, rate * (1 - rate)) / (move.visits + 1)))
        if self.dialect == "lz":
            return f"winrate {round(1e4 * rate)} prior {round(1e4 * move.prior)} lcb {round(1e4 * low)}"
        outlook = _outlook(move.value, move.score)
        return f"{outlook} prior {move.prior:.6f} lcb {low:.6f} utilityLcb {2 * low - 1:.6f}"


def _outlook(value: float, score: float | None) -> str:
    """In KataGo's fields. azero predicts one score and no spread, but some GUIs read them all."""
    lead = f"{score or 0:.3f}"
    scores = f"scoreMean {lead} scoreStdev 0 scoreLead {lead} scoreSelfplay {lead}"
    return f"utility {value:.6f} winrate {(1 + value) / 2:.6f} {scores}"
