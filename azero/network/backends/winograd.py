"""3x3 convolution of small boards on a CPU, by Winograd's F(3x3, 3x3) (Lavin and Gray, 2016).

A 3x3 tile of the output takes 25 multiplications a pair of channels, where the direct way takes 81, and
nine tiles cover a 9x9 board exactly. Boards go through a few at a time, so the work stays in the cache.
Activations are (boards, rows, cols, channels), with channels a multiple of COLUMNS. They are float32, or
int16 from 0 to INT16_TOP; then sums are int32, which may wrap round on the way to a result that fits.
"""

from typing import Any, NamedTuple

import numpy as np

from azero.network.backends.simd import COLUMNS, ROWS, multiply, sandwich
from games.jit.compiler import copy_into, flat_view, inline_kernel, kernel, lean_kernel

TILE, SPAN, POINTS = 3, 5, 25
CHUNK_TILES = 36  # at least; a layer's weights are fetched once for so many
# Polynomials are evaluated at 0, 1, -1, 2 and infinity.
_INPUT = np.array(
    [[2, -1, -2, 1, 0], [0, 2, 1, -1, 0], [0, 2, -3, 1, 0], [0, -1, 0, 1, 0], [0, 2, -1, -2, 1]]
)
_WEIGHT = np.array([[3, 0, 0], [3, 3, 3], [-1, 1, -1], [1, 2, 4], [0, 0, 6]]) / 6
_OUTPUT = np.array([[1, 1, 1, 1, 0], [0, 1, -1, 2, 0], [0, 1, 1, 4, 1]])
_BOTH_WAYS = np.kron(_WEIGHT, _WEIGHT).astype(np.float32)
INT16_TOP = 2**15 // int(np.kron(_INPUT, _INPUT).clip(0).sum(1).max())  # so that a transformed tile fits

_from_input, _to_output, _from_gradient = sandwich(_INPUT), sandwich(_OUTPUT), sandwich(_OUTPUT.T)


def fits(channels: int) -> bool:
    return channels % COLUMNS == 0


def padded(channels: int) -> int:
    return -(-channels // COLUMNS) * COLUMNS


def transformed(weight: np.ndarray) -> np.ndarray:
    """Weights (outputs, inputs, 3, 3) as `convolve` takes them: (point, block of outputs, input, output)."""
    outputs, inputs = weight.shape[:2]
    taps = np.zeros((TILE * TILE, outputs // COLUMNS, padded(inputs), COLUMNS), np.float32)
    taps[:, :, :inputs] = weight.reshape(-1, COLUMNS, inputs, TILE * TILE).transpose(3, 0, 2, 1)
    return _mixed(_BOTH_WAYS, taps)


def untransformed(gradient: np.ndarray) -> np.ndarray:
    """The gradient of the weights, from that of their `transformed` form."""
    taps = _mixed(np.ascontiguousarray(_BOTH_WAYS.T), gradient)
    return taps.transpose(1, 3, 0, 2).reshape(-1, TILE, TILE, gradient.shape[2]).transpose(0, 3, 1, 2)


@kernel
def _mixed(matrix: np.ndarray, array: np.ndarray) -> np.ndarray:
    """`matrix` times `array`, along its first axis. NumPy's product would wake a thread on every core."""
    result = np.zeros((len(matrix), *array.shape[1:]), np.float32)
    for row in range(len(matrix)):
        target = flat_view(result[row], np.float32)
        for col in range(len(array)):
            source, factor = flat_view(array[col], np.float32), matrix[row, col]
            for i in range(len(source) if factor else 0):
                target[i] += factor * source[i]
    return result


class Work(NamedTuple):
    """Working space for one thread."""

    boards: int  # the most in one call
    bordered: np.ndarray  # one board, with zeros round it
    whole: np.ndarray  # one board's output, in whole tiles
    stride: int  # from one point to the next in these two; odd in cache lines, so they spread over its sets
    before: np.ndarray  # (point, tile, channel), flat
    after: np.ndarray


@kernel
def new_work(boards: int, rows: int, cols: int, channels: int, kind: Any, sums: Any) -> Work:
    """For activations of the dtype `kind`, whose products add up in the dtype `sums`."""
    down, across = -(-rows // TILE), -(-cols // TILE)
    boards = max(1, min(boards, -(-CHUNK_TILES // (down * across))))
    stride = ((boards * down * across + ROWS) * channels) | 16
    board, size = (TILE * down + 2) * (TILE * across + 2) * channels, POINTS * stride
    bordered, whole = _aligned(board, kind), _aligned(board, sums)
    return Work(boards, bordered, whole, stride, _aligned(size, kind), _aligned(size, sums))


@kernel
def _aligned(size: int, dtype: Any) -> np.ndarray:
    """Zeros that start a cache line."""
    array = np.zeros(size + 32, dtype)
    return array[-np.int64(array.ctypes.data) % 64 // array.itemsize :][:size]


@inline_kernel
def _spread(x: np.ndarray, out: np.ndarray, work: Work, border: int) -> int:
    """Transform the tiles of an input (`border` 1) or of an output's gradient (0). Returns how many."""
    _, rows, cols, channels = x.shape
    width, tile, bordered = (TILE * -(-cols // TILE) + 2) * channels, 0, work.bordered
    bordered[:] = 0
    for board in range(len(x)):
        for row in range(rows):
            copy_into(
                bordered[(row + border) * width + border * channels :], flat_view(x[board, row], x.dtype)
            )
        for row in range(0, rows, TILE):
            for col in range(0, cols, TILE):
                for lane in range(0, channels, COLUMNS):
                    to, at = tile * channels + lane, row * width + col * channels + lane
                    if border:
                        _from_input(out, to, SPAN * work.stride, work.stride, bordered, at, width, channels)
                    else:
                        _from_gradient(
                            out, to, SPAN * work.stride, work.stride, bordered, at, width, channels
                        )
                tile += 1
    return tile


@lean_kernel
def convolve(x: np.ndarray, weights: np.ndarray, out: np.ndarray, work: Work) -> None:
    """Convolve up to `work.boards` boards with `transformed` weights."""
    _, rows, cols, outputs = out.shape
    inputs, flat, tiles = x.shape[3], flat_view(weights, x.dtype), _spread(x, work.before, work, 1)
    for point in range(POINTS):
        for column in range(0, outputs, COLUMNS):
            for tile in range(0, tiles, ROWS):
                multiply(
                    (work.after, point * work.stride + tile * outputs + column, outputs),
                    (work.before, point * work.stride + tile * inputs, inputs, 1),
                    (flat, (point * outputs + column) * inputs, COLUMNS),
                    inputs,
                    False,
                )
    width, tile, whole = TILE * -(-cols // TILE) * outputs, 0, work.whole
    for board in range(len(out)):
        for row in range(0, rows, TILE):
            for col in range(0, cols, TILE):
                for lane in range(0, outputs, COLUMNS):
                    to, at = row * width + col * outputs + lane, tile * outputs + lane
                    _to_output(whole, to, width, outputs, work.after, at, SPAN * work.stride, work.stride)
                tile += 1
        for row in range(rows):
            copy_into(
                flat_view(out[board, row], out.dtype), whole[row * width : row * width + cols * outputs]
            )


@lean_kernel
def add_weight_gradient(x: np.ndarray, gradient: np.ndarray, total: np.ndarray, work: Work) -> None:
    """Add to `total` the gradient of the `transformed` weights, given that of the output."""
    inputs, outputs, flat = x.shape[3], gradient.shape[3], flat_view(total, np.float32)
    tiles = _spread(x, work.before, work, 1)
    _spread(gradient, work.after, work, 0)
    for point in range(POINTS):
        for column in range(0, outputs, COLUMNS):
            for row in range(0, inputs, ROWS):
                multiply(
                    (flat, (point * outputs + column) * inputs + row * COLUMNS, COLUMNS),
                    (work.before, point * work.stride + row, 1, inputs),
                    (work.after, point * work.stride + column, outputs),
                    tiles,
                    True,
                )


@lean_kernel
def normalise(y: np.ndarray, skip: np.ndarray, out: np.ndarray, factors: np.ndarray, most: float) -> None:
    """`out` = a × `y` + b + `skip`, in [0, `most`]. `factors` is a row of a and b. `skip` may be empty."""
    a, b, zero, top = factors[0], factors[1], np.float32(0), np.float32(most)
    for board in range(len(y)):
        for row in range(y.shape[1]):
            line, result = flat_view(y[board, row], y.dtype), flat_view(out[board, row], out.dtype)
            if len(skip):
                other = flat_view(skip[board, row], out.dtype)
                for i in range(len(line)):
                    result[i] = _clipped(a[i] * np.float32(line[i]) + b[i] + np.float32(other[i]), zero, top)
            else:
                for i in range(len(line)):
                    result[i] = _clipped(a[i] * np.float32(line[i]) + b[i], zero, top)


@inline_kernel
def _clipped(x: Any, low: Any, high: Any) -> Any:
    x = low if x < low else x  # a NaN stays one
    return high if x > high else x
