"""Checks for settings, with messages that name the setting."""

import math
from collections.abc import Collection

from games.errors import UserError


def check_ranges(settings: object, prefix: str, **ranges: tuple[float, float]) -> None:
    """Raise UserError unless each named field is None or inside its closed range."""
    for name, (low, high) in ranges.items():
        value = getattr(settings, name)
        if value is not None and not (low <= value <= high and math.isfinite(value)):
            allowed = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
            raise UserError(f"{prefix}{name} must be {allowed}, not {value}")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UserError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
