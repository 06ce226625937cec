"""The one table of methods. Each is loaded only when it is asked for by name."""

from collections.abc import Mapping
from functools import cache
from pkgutil import resolve_name

from azero.alphazero.method import Method
from azero.validation import check_choice

METHODS = {
    "alphazero": "azero.alphazero.method:Method",
    "alphago": "azero.alphago.method:AlphaGo",
    "muzero": "azero.muzero.method:MuZero",
}
SELF_PLAY = ("alphazero", "muzero")
SEARCH_OWNERS = {"apv": "alphago"}  # these searches serve any method's network


@cache
def named(name: str) -> Method:
    check_choice("method", name, METHODS)
    method: Method = resolve_name(METHODS[name])()
    return method


def searching(method: Method, search: str) -> Method:
    """The method that provides `search` for a network of `method`."""
    return method if search in method.searches else named(SEARCH_OWNERS[search])


def of_self_play(overrides: Mapping[str, str]) -> Method:
    """The method that a self-play command asks for: by `method`, or by the recipe of its name."""
    recipe = overrides.get("recipe", "")
    name = overrides.get("method", recipe if recipe in SELF_PLAY else Method.name)
    check_choice("method", name, SELF_PLAY)
    return named(name)
