"""How the GTP engine conducts a game."""

from dataclasses import dataclass

from azero.arena.levels import LEVELS
from azero.validation import check_ranges
from games.errors import UserError


@dataclass
class EngineSettings:
    level: int | None = None  # from 1 to 10, in place of search.simulations
    resign: float = 0.02  # resign under this win rate; 0 plays every game out
    cleanup: bool = True  # before passing, capture enough dead stones to win even if they count as alive
    lag: float = 0.1  # seconds that a move may take to reach the controller's clock
    version: str | None = None  # what `version` answers; Lizzie wants 0.15 or later

    def __post_init__(self) -> None:
        check_ranges(self, "", level=(1, len(LEVELS)), resign=(0, 0.5), lag=(0, 60))
        if self.version is not None and not self.version.isprintable():
            raise UserError("version must be one line of text")
