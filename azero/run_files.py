"""Reading a run folder. Only names that a run writes are looked at, so a user's copies do no harm."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from azero import migrations
from azero.files import SUFFIX
from games.errors import UserError

SETTINGS_FILE = "settings.yaml"


def numbered(folder: Path, suffix: str = SUFFIX) -> list[Path]:
    """The files 000000, 000001 and so on, oldest first."""
    pattern = re.compile(f"[0-9]{{6,7}}{re.escape(suffix)}")
    found = (path for path in folder.glob("[0-9]*") if pattern.fullmatch(path.name))
    return sorted(found, key=lambda path: (len(path.name), path.name))


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def read_settings(folder: Path) -> dict[str, Any]:
    """A run's settings, by their dotted names."""
    try:
        return flatten(migrations.settings(dict(yaml.safe_load((folder / SETTINGS_FILE).read_bytes()))))
    except FileNotFoundError:
        raise UserError(f"{folder / SETTINGS_FILE} is missing") from None
    except (AttributeError, TypeError, ValueError, yaml.YAMLError) as error:
        raise UserError(f"{folder / SETTINGS_FILE} does not hold a run's settings") from error
