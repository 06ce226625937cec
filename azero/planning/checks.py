"""Range checks on settings, with one wording."""

import math
from numbers import Integral

from games.errors import UserError

MAX_COUNT = 100_000_000  # of steps, episodes, runs or simulations


def check_counts(low: int = 1, high: int = MAX_COUNT, /, **settings: int | None) -> None:
    """Raise UserError unless each setting is None or a whole number from `low` to `high`."""
    for name, value in settings.items():
        if value is not None and not (isinstance(value, int | Integral) and low <= value <= high):
            raise UserError(f"{name} must be a whole number from {low} to {high:,}, not {value}")


def check_fractions(**settings: float | None) -> None:
    """Raise UserError unless each setting is None or from 0 to 1."""
    for name, value in settings.items():
        if value is not None and not 0 <= value <= 1:
            raise UserError(f"{name} must be from 0 to 1, not {value}")


def check_sizes(**settings: float) -> None:
    """Raise UserError unless each setting is finite and not negative."""
    for name, value in settings.items():
        if not 0 <= value < math.inf:
            raise UserError(f"{name} must be a finite number from 0 up, not {value}")


def check_choice(name: str, value: str, *choices: str) -> None:
    if value not in choices:
        raise UserError(f"{name} must be {' or '.join(choices)}, not {value!r}")
