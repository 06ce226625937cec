"""AlphaZero that teaches a laptop Go in minutes. Names load on first use, so importing is instant."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Agent": "azero.arena.agent",
    "AlphaBeta": "azero.search.alphabeta",
    "Analysis": "azero.search.player",
    "Player": "azero.search.player",
    "Random": "azero.search.flat_monte_carlo",
    "Rollout": "azero.search.flat_monte_carlo",
    "Run": "azero.api",
    "SearchSettings": "azero.search.settings",
    "UCT": "azero.search.uct",
    "UserError": "games.errors",
    "load": "azero.arena.agent",
    "open_run": "azero.api",
    "train": "azero.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'azero' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
