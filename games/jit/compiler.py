"""The decorators that turn plain functions into compiled, cached kernels.

A kernel that closes over other kernels is compiled, and cached, once for each choice of them. That is how
search is handed its parts at no cost.
"""

import sys
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic

from games.jit.cache import Cache, cache_name


def dispatcher(function: Any, cached: bool, signature: Any = None, **options: Any) -> Any:
    """`numba.njit` with our cache. Given a `signature`, it compiles at once, and for no other."""
    compiled = numba.jit(**options | {"nopython": True})(function)
    if cached:
        compiled._cache = Cache(function)
    if signature is not None:
        compiled.compile(signature)
        compiled.disable_compile()
    return compiled


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    # Code typed into a notebook has no file to cache beside.
    cached = "__file__" in function.__globals__ and function.__module__ in sys.modules
    if cached:
        function.__qualname__ = cache_name(function)
        # Numba caches beside the code's file. For a user's game, `__file__` is the loader's stored copy.
        function.__code__ = function.__code__.replace(co_filename=function.__globals__["__file__"])
    return cast(F, dispatcher(function, cached, nogil=True, error_model="numpy", **options))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on first use, cache it on disk, and run it without the GIL."""
    return _compile(function)


def lean_kernel[F: Callable[..., Any]](function: F) -> F:
    """A `kernel` without reference counting, which is several times faster in small functions.

    It cannot allocate or return an array, nor assign one array to a slice of another: see `scratch`
    and `copy_into`.
    """
    return _compile(function, _nrt=False)


def inline_kernel[F: Callable[..., Any]](function: F) -> F:
    """A `lean_kernel` that is always inlined into its compiled callers."""
    return _compile(function, _nrt=False, forceinline=True)


def view_kernel[F: Callable[..., Any]](function: F) -> F:
    """A function that gives a view of its argument. It is written into its callers, and copies nothing."""
    return _compile(function, inline="always")


def _flat_array(context: Any, builder: Any, kind: Any, data: Any, length: Any) -> Any:
    item = context.get_data_type(kind.dtype)
    size = context.get_constant(types.intp, context.get_abi_sizeof(item))
    array = context.make_array(kind)(context, builder)
    data = builder.bitcast(data, item.as_pointer())
    context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


@intrinsic(prefer_literal=True)
def scratch(typing_context: Any, length: Any, dtype: Any) -> Any:
    """In a kernel: an uninitialised array on the stack. `length` must be a constant."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), size=length.literal_value)
        return _flat_array(context, builder, kind, data, arguments[0])

    return kind(length, dtype), generate


@intrinsic
def flat_view(typing_context: Any, array: Any, dtype: Any) -> Any:
    """In a kernel: `array.ravel().view(dtype)` at no cost. The view must not outlive `array`."""
    if array.layout != "C":
        return None
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        size = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        length = builder.udiv(builder.mul(source.nitems, source.itemsize), size)
        return _flat_array(context, builder, kind, source.data, length)

    return kind(array, dtype), generate


@inline_kernel
def copy_into(target: Any, source: Any) -> None:
    """Copy the flat array `source` to the start of `target`."""
    for i in range(len(source)):
        target[i] = source[i]
