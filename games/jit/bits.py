"""Bitboards for kernels: a set of cells as the bits of an int64."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from games.jit.compiler import flat_view, inline_kernel


def bitboard(cells: Iterable[int]) -> int:
    """The set of `cells`, as a number that fits an int64."""
    return int(np.uint64(sum(1 << cell for cell in cells)).view(np.int64))


@intrinsic
def count_bits(typing_context: Any, bits: Any) -> Any:
    """In a kernel: how many bits are set."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(*values)


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """In a kernel: the index of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(*values, cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def shift_down(typing_context: Any, bits: Any, steps: Any) -> Any:
    """In a kernel: `bits >> steps` without copying the sign, which on a board of 64 is a cell."""
    signature = types.int64(types.int64, types.int64)
    return signature, lambda context, builder, signature, values: builder.lshr(*values)


@inline_kernel
def list_bits(bits: int, offset: int, moves: np.ndarray, count: int) -> int:
    """Append `offset` plus each set bit's index to the first `count` of `moves`. Returns the new count."""
    while bits:
        moves[count] = offset + lowest_bit(bits)
        bits &= bits - 1
        count += 1
    return count


@inline_kernel
def paint(out: np.ndarray, start: int, count: int, boards: tuple[int, ...]) -> None:
    """Write one input plane for each of `boards` (4, 8 or 12) over `count` cells from `start`.

    Eight cells of four planes are packed a byte a plane, so that one shift yields a cell's four.
    """
    words, groups = flat_view(out, np.uint32), len(boards) // 4
    for first in range(0, count, 8):
        for group in range(groups):
            packed = 0
            for plane in range(4):
                packed |= (boards[4 * group + plane] >> first & 0xFF) << 8 * plane
            for cell in range(8):
                if first + cell < count:
                    words[np.uint64((start + first + cell) * groups + group)] = packed >> cell & 0x01010101
