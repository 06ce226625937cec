"""A player for another version of a game: one with the same rules, and other planes or another state."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import games
from azero.search.player import Analysis, Budget, Player
from games import Game, Position, UserError


class Translated(Player):
    def __init__(self, player: Player, theirs: Game, ours: Game) -> None:
        """`player` knows only the game `theirs`, and is to play `ours`. Raises UserError."""
        if games.fingerprint(theirs) != games.fingerprint(ours) or theirs.names != ours.names:
            raise UserError(f"{theirs.file} has other rules or moves than {ours.file or ours.label}")
        self.player, self.name, self.budget, self._game = player, player.name, player.budget, theirs
        self._twins = WeakKeyDictionary[Position, Position]()

    def _twin(self, position: Position) -> Position:
        twin = self._game.start()
        for each in position.line()[1:]:
            twin = self._twins[each] = self._twins.get(each) or twin.play(each.action or 0)
        return twin

    def search(self, position: Position, budget: Budget) -> Analysis:
        return self.player.search(self._twin(position), budget)

    def search_many(self, positions: Sequence[Position], budget: Budget) -> list[Analysis]:
        return self.player.search_many(list(map(self._twin, positions)), budget)
