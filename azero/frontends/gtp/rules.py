"""Rules as KataGo's commands spell them: a name, or a JSON object of their parts."""

import json

from azero.frontends.gtp.protocol import Failure
from games.go.rule_sets import RULE_SETS, recognised

WEIGHTS = {"scoring": 4, "whiteHandicapBonus": 2, "suicide": 1}  # how much each part matters to a count


def _parts(name: str) -> dict[str, object]:
    rules = RULE_SETS[name]
    return {
        "hasButton": False,
        "ko": "POSITIONAL",
        "scoring": "TERRITORY" if rules.territory else "AREA",
        "suicide": rules.suicide,
        "tax": "SEKI" if rules.territory else "NONE",
        "whiteHandicapBonus": {None: "0", 0: "N", 1: "N-1"}[rules.unpaid_stones],
    }


def described(name: str) -> str:
    return json.dumps(_parts(name), separators=(",", ":"))


def named(text: str) -> str:
    """The rules that `text` names or, if it lists their parts, the nearest that azero has. Raises Failure."""
    if not text.startswith("{"):
        if (name := recognised(text)) is None:
            raise Failure(f"the rules must be one of {', '.join(RULE_SETS)}")
        return name
    try:
        wanted = json.loads(text)
    except (ValueError, RecursionError):
        raise Failure("syntax error") from None
    if wanted.get("hasButton") or wanted.get("tax") == "ALL":
        raise Failure("there are no rules with a button or a tax on every group")
    return max(
        RULE_SETS,
        key=lambda name: sum(WEIGHTS[key] for key in WEIGHTS if _parts(name)[key] == wanted.get(key)),
    )
