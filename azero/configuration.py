"""From `setting=value` pairs to a typed settings object, for the command line and for Python alike.

This is the only module that imports Hydra. Composing, unlike `@hydra.main`, writes no files and leaves
logging and the working directory alone.
"""

import difflib
import keyword
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from importlib.resources import files
from typing import Any, get_type_hints

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from games.errors import UserError

TEXT, TEXTS = (str, str | None), (list[str], list[str] | None)


def kinds_in(schema: type) -> dict[str, Any]:
    """The type of each setting and group, by its dotted name."""
    kinds = {}
    for name, kind in get_type_hints(schema).items():
        kinds[name.rstrip("_")] = kind  # a field named after a keyword, such as from_
        if isinstance(kind, type) and is_dataclass(kind):
            kinds |= {f"{name}.{inner}": each for inner, each in kinds_in(kind).items()}
    return kinds


def options(group: str) -> list[str]:
    """The files in configs/GROUP."""
    folder = files("azero.configs") / group
    names = [entry.name for entry in folder.iterdir()] if group.isidentifier() and folder.is_dir() else []
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))


def compose(
    command: str, schema: type, overrides: Mapping[str, str], filled: Mapping[str, Sequence[str] | str] = {}
) -> Any:
    """configs/COMMAND.yaml, if there is one, over the dataclass `schema`, and then the `overrides`.

    That file lists `COMMAND_schema` first in its defaults. `filled` gives values that need no parsing.
    """
    ConfigStore.instance().store(name=f"{command}_schema", node=schema)
    primary = command if (files("azero.configs") / f"{command}.yaml").is_file() else f"{command}_schema"
    if "game.path" in overrides:
        overrides = {"game": "file", **overrides}
    words = [_override(key, value, kinds_in(schema)) for key, value in overrides.items()]
    with _as_users_error(), _own_hydra():
        config = hydra.compose(primary, words)
        for key, value in filled.items():
            OmegaConf.update(config, key, value)
    return config


def settings_of(config: Any) -> Any:
    with _as_users_error():
        return OmegaConf.to_object(config)


def as_yaml(config: Any) -> str:
    return re.sub(r"(?m)^( *\w+)_:", r"\1:", OmegaConf.to_yaml(config))


def given_names(overrides: Collection[str]) -> set[str]:
    """The settings that these keys choose. Choosing a search or a runtime sets its name."""
    return {f"{key}.name" if key in ("search", "runtime") else key for key in overrides}


def refuse_ignored(settings: Any, given: Collection[str]) -> None:
    """Raise UserError if a setting that the user chose would have no effect."""
    for name, reason in getattr(settings, "ignored", dict)().items():
        if name in given:
            raise UserError(f"{name} has no effect {reason}; leave it out")


def values_in(value: str, kind: Any) -> list[str]:
    """The values of a sweep, such as 1,2,3."""
    if kind in TEXT:
        return value.split(",")
    with _as_users_error():
        override = OverridesParser.create().parse_override(f"key={value}")
    return list(override.sweep_string_iterator()) if override.is_sweep_override() else [value]


def _override(key: str, value: str, kinds: dict[str, Any]) -> str:
    """In Hydra's grammar. Text is quoted here, so that a user never quotes a name twice."""
    if key not in kinds and "game.options" in kinds and re.fullmatch(r"game\.\w+", key):  # the game's own
        plain = re.fullmatch(r"[\w.+-]+|'[^']*'|\"[^\"]*\"", value, re.ASCII)
        return f"++game.options.{key[5:]}={value if plain else _quoted(value)}"
    if key not in kinds and not options(key):
        close = difflib.get_close_matches(key, kinds, 1) or [
            each for each in kinds if each.endswith(f".{key}")
        ]
        raise UserError(f"there is no setting {key}" + (f"; try {close[0]}" if close else ""))
    name = key + "_" * keyword.iskeyword(key.split(".")[-1])
    if known := options(key):
        if value not in known:
            raise UserError(f"{key}={value} is not one of {', '.join(known)}")
    elif value != "null" and not re.fullmatch(r"'[^']*'|\"[^\"]*\"", value):
        if kinds.get(key) in TEXT:
            return f"{name}={_quoted(value)}"
        if kinds.get(key) in TEXTS and not re.match(r"\[\s*['\"]", value):
            items = [item.strip() for item in value.removeprefix("[").removesuffix("]").split(",")]
            return f"{name}=[{','.join(_quoted(item) for item in items if item)}]"
    try:
        swept = OverridesParser.create().parse_override(f"{key}={value}").is_sweep_override()
    except HydraException:
        raise UserError(f"{key}: cannot read the value {value!r}") from None
    if swept:
        raise UserError(f"{key}={value} is several values; add --multirun to run each")
    return f"{name}={value}"


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


@contextmanager
def _own_hydra() -> Iterator[None]:
    """There is one Hydra in a process, and the caller's program may be using it."""
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        with hydra.initialize_config_module("azero.configs", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs


@contextmanager
def _as_users_error() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        key = getattr(cause, "full_key", None)
        raise UserError((f"{key}: " if key else "") + str(cause).strip().splitlines()[0]) from error
