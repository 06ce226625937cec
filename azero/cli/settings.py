"""From a command line to a typed settings object, through Hydra's compose API.

Composing, unlike `@hydra.main`, writes no files and leaves logging and the working directory alone.
"""

import difflib
import itertools
import keyword
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from importlib.resources import files
from typing import Any, Generic, TypeVar, cast, get_type_hints

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from games.errors import UserError

T = TypeVar("T")

_OVERRIDE = re.compile(r"(\+{0,2})([A-Za-z_][\w.]*)=(.*)", re.DOTALL)
_TEXT, _TEXTS = (str, str | None), (list[str], list[str] | None)
_FLAGS = "  --cfg job     print the settings and exit\n  --multirun    run once for each value of key=a,b,c"


@dataclass
class Job(Generic[T]):
    settings: T
    given: dict[str, str]  # the overrides as typed, by key
    sweep: str | None  # under --multirun, the values that tell this job from the others


def parse(command: str, schema: type[T], arguments: list[str], about: str, positional: str = "") -> T:
    """The settings of a command that runs once. See `parse_jobs`."""
    jobs = parse_jobs(command, schema, arguments, about, positional)
    if len(jobs) > 1:
        raise UserError(f"azero {command} does not take --multirun")
    return jobs[0].settings


def parse_jobs(
    command: str, schema: type[T], arguments: list[str], about: str, positional: str = ""
) -> list[Job[T]]:
    """Compose configs/COMMAND.yaml, if there is one, over the dataclass `schema`, and apply overrides.

    That file lists `COMMAND_schema` first in its defaults. Bare arguments fill the field `positional`.
    `--help` and `--cfg job` print and exit. Raises UserError with one line that names the setting.
    """
    kinds = dict(_fields(schema))
    flags, pairs, bare = _split(arguments, kinds)
    if bare and (not positional or (len(bare) > 1 and kinds[positional] not in _TEXTS)):
        raise UserError(f"{bare[-1]!r} is not of the form setting=value; see azero {command} --help")
    ConfigStore.instance().store(name=f"{command}_schema", node=schema)
    primary = command if (files("azero.configs") / f"{command}.yaml").is_file() else f"{command}_schema"
    jobs = []
    with initialize_config_module("azero.configs", version_base="1.3"):
        try:
            choices = {
                key: _sweep(value, kinds.get(key)) if "multirun" in flags else [value]
                for key, value in pairs.items()
            }
            for values in itertools.product(*choices.values()):
                given = dict(zip(choices, values, strict=True))
                overrides = [
                    f"{key}{'_' * keyword.iskeyword(key.split('.')[-1])}={_literal(key, value, kinds)}"
                    for key, value in given.items()
                ]
                config = compose(primary, overrides)
                if bare:
                    OmegaConf.update(config, positional, bare if kinds[positional] in _TEXTS else bare[0])
                if "help" in flags:
                    print(_help(command, about, kinds, _yaml(config)))
                    sys.exit(0)
                if "cfg" in flags:
                    print(_yaml(config), end="")
                    continue
                sweep = ",".join(f"{key}={given[key]}" for key in choices if len(choices[key]) > 1)
                settings = cast(T, OmegaConf.to_object(config))
                jobs.append(Job(settings, given, (sweep or "0") if "multirun" in flags else None))
        except (HydraException, OmegaConfBaseException) as error:
            raise UserError(_one_line(error)) from error
    if "cfg" in flags:
        sys.exit(0)
    return jobs


def _fields(schema: type, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, kind in get_type_hints(schema).items():
        yield prefix + name.rstrip("_"), kind  # a field named after a keyword, such as from_
        if isinstance(kind, type) and is_dataclass(kind):
            yield from _fields(kind, f"{prefix}{name}.")


def _options(group: str) -> list[str]:
    folder = files("azero.configs") / group
    names = [entry.name for entry in folder.iterdir()] if folder.is_dir() else []
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))


def _split(arguments: list[str], kinds: dict[str, Any]) -> tuple[set[str], dict[str, str], list[str]]:
    """Sort the arguments into flags, overrides and bare words."""
    flags, pairs, bare = set(), {}, []
    names = {"-h": "help", "--help": "help", "-m": "multirun", "--multirun": "multirun"}
    words = iter(arguments)
    for word in words:
        if word in names:
            flags.add(names[word])
        elif word == "--cfg=job" or (word in ("-c", "--cfg") and next(words, "job") == "job"):
            flags.add("cfg")
        elif word.startswith("-"):
            raise UserError(f"{word} is not an option; settings are written setting=value")
        elif match := _OVERRIDE.fullmatch(word):
            key = match[2]
            if key not in kinds and not _options(key):
                close = difflib.get_close_matches(key, kinds, 1) or [
                    k for k in kinds if k.endswith(f".{key}")
                ]
                raise UserError(f"there is no setting {key}" + (f"; try {close[0]}" if close else ""))
            pairs[key] = match[3]
        else:
            bare.append(word)
    return flags, pairs, bare


def _sweep(value: str, kind: Any) -> list[str]:
    if kind in _TEXT:
        return value.split(",")
    override = OverridesParser.create().parse_override(f"key={value}")
    return list(override.sweep_string_iterator()) if override.is_sweep_override() else [value]


def _literal(key: str, value: str, kinds: dict[str, Any]) -> str:
    """`value` in Hydra's grammar. Text is quoted here, so that a user never quotes a name twice."""
    if options := _options(key):
        if value not in options:
            raise UserError(f"{key}={value} is not one of {', '.join(options)}")
    elif value != "null" and not re.fullmatch(r"'[^']*'|\"[^\"]*\"", value):
        if kinds.get(key) in _TEXT:
            return QuotedString(value, Quote.single).with_quotes()
        if kinds.get(key) in _TEXTS and not re.match(r"\[\s*['\"]", value):
            items = [item.strip() for item in value.removeprefix("[").removesuffix("]").split(",")]
            return f"[{','.join(QuotedString(item, Quote.single).with_quotes() for item in items if item)}]"
    try:
        swept = OverridesParser.create().parse_override(f"{key}={value}").is_sweep_override()
    except HydraException:
        raise UserError(f"{key}: cannot read the value {value!r}") from None
    if swept:
        raise UserError(f"{key}={value} is several values; add --multirun to run each")
    return value


def _one_line(error: BaseException) -> str:
    cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
    key = getattr(cause, "full_key", None)
    return (f"{key}: " if key else "") + str(cause).strip().splitlines()[0]


def _yaml(config: Any) -> str:
    return re.sub(r"(?m)^( *\w+)_:", r"\1:", OmegaConf.to_yaml(config))


def _help(command: str, about: str, kinds: dict[str, Any], defaults: str) -> str:
    groups = "".join(f"  {key}={'|'.join(_options(key))}\n" for key in kinds if _options(key))
    usage = f"usage: azero {command} [setting=value ...]"
    return f"{usage}\n\n{about.strip()}\n\n{groups}{_FLAGS}\n\nSettings:\n{defaults}"
