"""The rules by which people count a game. Search and training always count by area, as the board stands."""

import re
from typing import NamedTuple


class RuleSet(NamedTuple):
    title: str  # as SGF's RU has it
    spellings: str  # a pattern for what else files and GUIs call it
    territory: bool = False  # it counts territory and prisoners, not area
    unpaid_stones: int | None = None  # White gets a point for each handicap stone past these; None: nothing
    suicide: bool = False  # of several stones, which azero accepts and never plays


DEFAULT = "chinese"
RULE_SETS = {
    "chinese": RuleSet("Chinese", "chin|cn|中国", unpaid_stones=0),
    "japanese": RuleSet("Japanese", "jap|jp|korea|日本", territory=True),
    "aga": RuleSet("AGA", "aga|bga|french", unpaid_stones=1),
    "nz": RuleSet("NZ", "nz|new.?zealand", suicide=True),
    "tromp-taylor": RuleSet("Tromp-Taylor", "tromp", suicide=True),
}


def recognised(text: str) -> str | None:
    """The name of the rules that `text` stands for."""
    return next((name for name, each in RULE_SETS.items() if re.match(each.spellings, text.lower())), None)
