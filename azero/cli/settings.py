"""From a command line to settings: its flags, its bare words, its sweeps and its help."""

import itertools
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from azero import configuration
from azero.configuration import TEXTS, kinds_in, options
from azero.run_files import flatten
from games.errors import UserError

_OVERRIDE = re.compile(r"\+{0,2}([A-Za-z_][\w.]*)=(.*)", re.DOTALL)
_FLAGS = "  --cfg job     print every setting and exit\n  --multirun    run once for each value of key=a,b,c"


@dataclass
class Job[T]:
    settings: T
    given: set[str]  # the settings that the user chose
    sweep: str | None  # under --multirun, the values that tell this job from the others


def parse[T](command: str, schema: type[T], arguments: list[str], about: str, positional: str = "") -> T:
    """The settings of a command that runs once. See `parse_jobs`."""
    job, *others = parse_jobs(command, schema, arguments, about, positional)
    if others:
        raise UserError(f"azero {command} does not take --multirun")
    configuration.refuse_ignored(job.settings, job.given)
    return job.settings


def parse_jobs[T](
    command: str,
    schema: type[T],
    arguments: list[str],
    about: str,
    positional: str = "",
    meanings: Mapping[str, str] = {},
) -> list[Job[T]]:
    """Bare arguments fill the field `positional`. `--help` and `--cfg job` print and exit.

    The help lists the settings that have `meanings`, or else all. Raises UserError, naming the setting.
    """
    kinds, (flags, pairs, bare), jobs = kinds_in(schema), split(arguments), []
    if bare and (not positional or (len(bare) > 1 and kinds[positional] not in TEXTS)):
        raise UserError(f"{bare[-1]!r} is not of the form setting=value; see azero {command} --help")
    filled = {positional: bare if kinds[positional] in TEXTS else bare[0]} if bare else {}
    choices = {
        key: configuration.values_in(value, kinds.get(key)) if "multirun" in flags else [value]
        for key, value in pairs.items()
    }
    for values in itertools.product(*choices.values()):
        given = dict(zip(choices, values, strict=True))
        config = configuration.compose(command, schema, given, filled)
        if "help" in flags:
            print(_help(command, about, kinds, configuration.as_yaml(config), meanings))
            sys.exit(0)
        if "cfg" in flags:
            print(configuration.as_yaml(config), end="")
            continue
        sweep = ",".join(f"{key}={given[key]}" for key in choices if len(choices[key]) > 1) or "0"
        settings, names = configuration.settings_of(config), configuration.given_names(given)
        jobs.append(Job(settings, names, sweep if "multirun" in flags else None))
    if "cfg" in flags:
        sys.exit(0)
    return jobs


def split(arguments: list[str]) -> tuple[set[str], dict[str, str], list[str]]:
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
            pairs[match[1]] = match[2]
        else:
            bare.append(word)
    return flags, pairs, bare


def _help(command: str, about: str, kinds: dict[str, Any], settings: str, meanings: Mapping[str, str]) -> str:
    groups = "".join(f"  {key}={'|'.join(options(key))}\n" for key in kinds if options(key))
    if meanings:
        values = flatten(yaml.safe_load(settings))
        shown = {key: key if values[key] is None else f"{key}={values[key]}".lower() for key in meanings}
        settings = "\n".join(f"  {shown[key]:<27}{meaning}" for key, meaning in meanings.items())
    usage = f"usage: azero {command} [setting=value ...]"
    return f"{usage}\n\n{about.strip()}\n\n{groups}{_FLAGS}\n\nSettings:\n{settings}"
