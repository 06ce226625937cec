"""Games from a user's own Python file.

Each text is stored once, under its hash, in the user's cache folder, and Numba caches beside that copy.
So an edited file can never meet old compiled code, and workers that receive the text share the cache.
"""

import hashlib
import inspect
import re
import sys
from dataclasses import replace
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from games.contract.game import NAMES, Game
from games.contract.recompile import bounds_checked, explain, uncompiled
from games.errors import UserError
from games.paths import folder_name, user_path

MAX_BYTES = 4_000_000
_TAKEN = re.compile(rf"({'|'.join(NAMES)}|pretrained|con|prn|aux|nul|com|lpt)(\d.*)?", re.IGNORECASE)


def load(path: str | Path, compiled: bool = True, **options: Any) -> Game:
    """Run the file at `path` and return its `make(**options)`. Raises UserError with the line at fault.

    The kernels check their indices. With `compiled=False` they run as plain Python, for debugging.
    """
    path = user_path(path)
    if not path.is_file():
        raise UserError(f"there is no game file {path}")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is too large for a game file: the limit is {MAX_BYTES:,} bytes")
    try:
        text = decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError) as error:
        raise UserError(f"{path} is not Python source saved as UTF-8") from error
    return _build(text, str(path), compiled, tuple(sorted(options.items())))


def from_source(text: str, filename: str | None = None, /, **options: Any) -> Game:
    """Like `load`, from the text of a game file. Messages call it `filename`."""
    return _build(text, filename, True, tuple(sorted(options.items())))


def import_source(text: str, filename: str | None = None) -> ModuleType:
    """Run `text` as a module, once in each process. Tracebacks call it `filename`.

    The module is in `sys.modules` under a name that depends only on the text, and its kernels are cached.
    Raises UserError that names the line at fault.
    """
    from filelock import FileLock
    from platformdirs import user_cache_path

    content = text.encode()
    name = f"azero_file_{hashlib.sha256(content).hexdigest()[:20]}"
    if name in sys.modules:
        if filename:
            vars(sys.modules[name])["__origin__"] = filename
        return sys.modules[name]
    stored = user_cache_path("azero") / "sources" / name / f"{name}.py"
    stored.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(stored.with_suffix(".lock")):
        if not stored.is_file() or stored.read_bytes() != content:
            stored.write_bytes(content)
    filename = filename or str(stored)
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(__file__=str(stored), __origin__=filename)
    try:
        exec(compile(text, filename, "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        del sys.modules[name]
        if isinstance(error, Exception):
            raise UserError(explain(error, filename)) from error
        raise
    return module


@cache
def _build(text: str, filename: str | None, compiled: bool, given: tuple[tuple[str, Any], ...]) -> Game:
    from filelock import FileLock

    # Numba freezes globals, and `make` may set them from its options: each choice is a module of its own.
    options = dict(given)
    module = import_source(f"{text}\n# {options!r}\n" if options else text, filename)
    make, filename = getattr(module, "make", None), module.__origin__
    if not callable(make):
        raise UserError(f"{filename} must define make(), which returns a games.Game")
    known = inspect.signature(make).parameters
    for option in options:
        if option not in known and not any(each.kind is each.VAR_KEYWORD for each in known.values()):
            raise UserError(f"game.{option} does not apply to {filename}: make() has no such argument")
    try:
        game = make(**options)
    except UserError as error:
        raise UserError(f"{filename}: {error}") from error
    except Exception as error:
        raise UserError(explain(error, filename)) from error
    if not isinstance(game, Game):
        raise UserError(f"{filename}: make() must return a games.Game, not {type(game).__name__}")
    game = replace(game, file=filename, source=text, options=options, label=_label(game, options))
    if not compiled:
        return replace(game, debugging=True, **uncompiled(game.given))
    game = replace(game, **bounds_checked(game.given))
    with FileLock(Path(str(module.__file__)).with_suffix(".lock")):  # one process compiles; the others load
        game.kernels  # noqa: B018
    return game


def _label(game: Game, options: dict[str, Any]) -> str:
    """A folder name that is safe on every platform, and is no built-in game's."""
    label = str(game.label)
    if game.label == game.name:
        label += "".join(f"-{key}{value}" for key, value in options.items())
    label = folder_name(label)
    return f"my-{label}" if _TAKEN.fullmatch(label) else label
