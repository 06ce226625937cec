"""Checks for settings, with messages that name the setting."""

import math
from collections.abc import Collection
from numbers import Integral

from games.errors import UserError

MAX_COUNT = 100_000_000  # of steps, episodes, runs or simulations


def _check(name: str, value: float | None, low: float, high: float, whole: bool = False) -> None:
    """Raise UserError unless `value` is None, or is finite and inside the closed range."""
    of_its_kind = isinstance(value, Integral) if whole else value not in (math.inf, -math.inf)
    if value is not None and not (of_its_kind and low <= value <= high):
        allowed = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise UserError(f"{name} must be {'a whole number ' * whole}{allowed}, not {value}")


def check_ranges(settings: object, prefix: str, **ranges: tuple[float, float]) -> None:
    """Check the named fields of `settings`."""
    for name, (low, high) in ranges.items():
        _check(prefix + name, getattr(settings, name), low, high)


def check_counts(low: int = 1, high: int = MAX_COUNT, /, **settings: int | None) -> None:
    for name, value in settings.items():
        _check(name, value, low, high, whole=True)


def check_fractions(**settings: float | None) -> None:
    for name, value in settings.items():
        _check(name, value, 0, 1)


def check_sizes(**settings: float) -> None:
    for name, value in settings.items():
        _check(name, value, 0, math.inf)


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UserError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
