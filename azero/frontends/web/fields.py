"""Reading the fields of a request. Each function raises UserError unless the field is of its kind."""

from collections.abc import Generator
from typing import Any

from games.errors import UserError

Json = dict[str, Any]
Stream = Generator[Json, None, None]
NOTHING = type(None)


def take(body: Any, name: str, *kinds: type) -> Any:
    if not isinstance(body, dict) or type(body.get(name)) not in kinds:
        raise UserError(f"the request's {name!r} is missing or of the wrong kind")
    return body.get(name)


def take_text(body: Any, name: str) -> str:
    """Empty if it is missing."""
    return take(body, name, str, NOTHING) or ""


def take_list(body: Any, name: str, kind: type) -> list[Any]:
    """Empty if it is missing."""
    items: list[Any] = take(body, name, list, NOTHING) or []
    if not all(type(item) is kind for item in items):
        raise UserError(f"the request's {name!r} holds something of the wrong kind")
    return items


def take_index(body: Any, name: str, count: int) -> int | None:
    """From 0 to just under `count`, or None if it is missing."""
    index: int | None = take(body, name, int, NOTHING)
    if index is not None and not 0 <= index < count:
        raise UserError(f"the request's {name!r} is out of range")
    return index


def take_player(body: Any, name: str) -> int | None:
    return take_index(body, name, 2)
