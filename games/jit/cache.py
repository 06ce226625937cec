"""Keeping Numba's cache honest.

Numba watches only a function's own file, though it compiles in kernels and constants from others. So a
kernel's cache is named after a digest of every source that it can have drawn on.
"""

import hashlib
import re
import sys
import sysconfig
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.extending import is_jitted

_OURS = ("games", "azero")
_LIBRARIES = tuple(sysconfig.get_path(part) for part in ("stdlib", "purelib", "platlib"))
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _file_of(module: str) -> str | None:
    """The source of one of our modules or a user's. Libraries are left to Numba, which knows its version."""
    package = module.rpartition(".")[0]
    if module.partition(".")[0] not in _OURS:
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        return file if file.endswith(".py") and not file.startswith(_LIBRARIES) else None
    if package and not (_file_of(package) or "").endswith("__init__.py"):
        return None
    return getattr(find_spec(module), "origin", None)


@cache
def _read(file: str) -> tuple[bytes, set[str]]:
    """A file's hash, and the files that it imports from at its top level."""
    source, imported = Path(file).read_bytes(), set()
    for package, names in _IMPORT.findall(source.decode("latin-1")):
        for name in re.findall(r"[A-Za-z_][\w.]*", re.sub(r"#.*|\bas \w+", "", names)):
            imported.add(_file_of(f"{package}.{name}") or _file_of(package) if package else _file_of(name))
    return hashlib.sha256(source).digest(), {each for each in imported if each}


@cache
def _digest(file: str) -> bytes:
    files = [file]
    for each in files:  # grows as the walk reaches new ones
        files += _read(each)[1] - set(files)
    return b"".join(sorted(_read(each)[0] for each in files))


def _parts(function: Any) -> list[Any]:
    """The kernels that `function` closes over."""
    return [cell.cell_contents for cell in function.__closure__ or () if is_jitted(cell.cell_contents)]


def cache_name(function: Any) -> str:
    """A name that changes with the function's file, with all that it imports, and with its parts."""
    parts = "".join(f"{part.__module__}.{part.py_func.__qualname__}" for part in _parts(function))
    digest = hashlib.sha256(_digest(function.__globals__["__file__"]) + parts.encode())
    return f"{function.__qualname__}_{digest.hexdigest()[:10]}"


class Cache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a file is empty or cut short, and unpickling it may raise anything
            self.flush()
            return None

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba's key pickles a closure, and a kernel pickles differently in each process."""
        if len(_parts(self._function)) == len(self._function.__closure__ or ()):
            return signature, codegen.magic_tuple()
        return super()._index_key(signature, codegen)
