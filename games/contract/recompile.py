"""A user's kernels in other forms, plain Python or bounds-checked, and their errors in plain words."""

import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CellType, FunctionType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from games.contract import rules
from games.errors import UserError
from games.jit.compiler import dispatcher

Kernel = Callable[..., Any]
Kernels = dict[str, Kernel]  # by their names in the contract


def _converted(kernels: Kernels, convert: Callable[[FunctionType, Any], Kernel]) -> Kernels:
    """`convert(copy of the function, kernel)` for every kernel, and every kernel that they call.

    This package's own kernels stay as they are: they use intrinsics that exist only when compiled.
    """
    copies: dict[int, Any] = {}  # of kernels and of their modules' namespaces

    def copy(value: Any) -> Any:
        if not is_jitted(value) or value.py_func.__module__.startswith("games."):
            return value
        if id(value) not in copies:
            original = value.py_func
            first_visit = id(original.__globals__) not in copies
            namespace = copies.setdefault(id(original.__globals__), dict(original.__globals__))
            cells = tuple(CellType() for _ in original.__closure__ or ())
            function = FunctionType(original.__code__, namespace, None, original.__defaults__, cells)
            function.__qualname__ = original.__qualname__
            copies[id(value)] = convert(function, value)
            for cell, old in zip(cells, original.__closure__ or (), strict=True):
                cell.cell_contents = copy(old.cell_contents)
            if first_visit:
                namespace.update({name: copy(each) for name, each in namespace.items()})
        return copies[id(value)]

    return {name: copy(kernel) for name, kernel in kernels.items()}


def uncompiled(kernels: Kernels) -> dict[str, Any]:
    """The kernels as plain Python, in which `print` and debuggers work."""

    def convert(function: FunctionType, kernel: Any) -> Kernel:
        function.__code__ = function.__code__.replace(co_filename=_users_name(function.__code__.co_filename))
        return function

    return _converted(kernels, convert)


def bounds_checked(kernels: Kernels) -> dict[str, Any]:
    """Kernels that raise IndexError where the fast ones would touch stray memory."""

    def convert(function: FunctionType, kernel: Any) -> Kernel:
        function.__qualname__ += "_checked"  # a cache file of its own
        options = {**kernel.targetoptions, "boundscheck": True, "nogil": True}
        checked: Kernel = dispatcher(function, kernel.stats.cache_path is not None, **options)
        return checked

    return _converted(kernels, convert)


def compiled(kernels: Kernels) -> Kernels:
    """Under the contract's signatures. A kernel that Numba refuses raises UserError with its line."""
    kernels = dict(kernels)
    for name, kernel in kernels.items():
        if is_jitted(kernel):
            try:
                kernels[name] = rules.compile_kernel(name, kernel)
            except Exception as error:  # Numba's errors share no base class
                raise UserError(_refusal(name, kernel, error)) from error
    return kernels


def _users_name(filename: str) -> str:
    """The file that `filename` is games.contract.loader's stored copy of, or else `filename`."""
    return str(getattr(sys.modules.get(Path(filename).stem), "__origin__", filename))


def _refusal(name: str, kernel: Any, error: Exception) -> str:
    """Numba's pages of text as one line. It reports the innermost failure first."""
    text, code = re.sub(r"\x1b\[\d*m", "", str(error)), kernel.py_func.__code__
    place = re.search(r'File "(.+)", line (\d+)', text)
    filename, line = place.groups() if place else (code.co_filename, code.co_firstlineno)
    lines = [each.strip() for each in text.splitlines() if each.strip() and "Failed in nopython" not in each]
    reason = lines[0] if lines else type(error).__name__
    if code.co_argcount != len(rules.SIGNATURES[name].args):
        reason = f"it must take {len(rules.SIGNATURES[name].args)} arguments, not {code.co_argcount}"
    elif helper := re.match(r"Untyped global name '(\w+)'.*<class 'function'>", reason):
        reason = f"{helper[1]} is called from a kernel, so it needs @games.kernel too"
    elif reason.startswith("No implementation of function") and len(lines) > 1:
        reason = f"it has no {lines[1].removeprefix('>>> ')}"
    elif reason.startswith("No conversion from"):
        wanted = str(rules.SIGNATURES[name].return_type).replace("none", "nothing")
        reason = f"it must return {wanted} ({reason.split(' for ')[0].lower()})"
    return f"{_users_name(filename)}, line {line}: Numba cannot compile `{name}`: {reason}"


def explain_call(error: Exception, kernel: Kernel, *arguments: Any) -> str:
    """`explain` a kernel's exception. Compiled code gives no line, so repeat the call in plain Python."""
    try:
        with np.errstate(all="ignore"):
            uncompiled({"": kernel})[""](*arguments)
    except Exception as again:
        error = again if type(again) is type(error) else error
    return explain(error)


def explain(error: BaseException, filename: str | None = None) -> str:
    """An exception in a user's code as one line, with the last line of `filename` that it passed through.

    Without `filename`, that is the last line outside this package and NumPy.
    """
    ours = tuple(str(Path(str(sys.modules[name].__file__)).parent) for name in ("games", "numpy", "numba"))
    frames = traceback.extract_tb(getattr(error, "first_traceback", error.__traceback__))  # see games.plain
    places = [(_users_name(each.filename), each.lineno) for each in frames]
    text = str(error)
    if isinstance(error, SyntaxError) and error.lineno:
        places, text = [*places, (_users_name(error.filename or ""), error.lineno)], error.msg
    places = [each for each in places if (each[0] == filename if filename else not each[0].startswith(ours))]
    where = "{}, line {}: ".format(*places[-1]) if places else f"{filename}: " if filename else ""
    return f"{where}{type(error).__name__}: {' '.join(text.split())}".removesuffix(": ")
