"""Training's fast path on a CPU: convolution, batch norm, skip and ReLU as one step of autograd."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from azero.network.backends import winograd
from azero.network.backends.winograd import add_weight_gradient, convolve, new_work, normalise
from games.jit.compiler import kernel

MAX_THREADS = 16
FEWEST_BOARDS = 16  # that are worth waking a thread for

_pool = ThreadPoolExecutor(MAX_THREADS - 1, "convolve")  # starts its threads only as they are needed
_threads = 1


def use_threads(threads: int) -> None:
    global _threads
    _threads = min(threads, MAX_THREADS)


def _shared(work: Callable[..., Any], batched: tuple[np.ndarray, ...], *common: Any) -> Any:
    """Share the boards of the `batched` arrays among the threads. Returns the sum of any results."""
    count = len(batched[0])
    size = -(-count // max(1, min(_threads, count // FEWEST_BOARDS)))
    parts = [[array[start : start + size] for array in batched] for start in range(0, count, size)]
    others = [_pool.submit(work, *part, *common) for part in parts[1:]]
    results = [work(*parts[0], *common), *(other.result() for other in others)]
    return None if results[0] is None else sum(results[1:], results[0])


@kernel
def _lines(x: np.ndarray) -> np.ndarray:
    """A view with one line for each row of each board: long enough to fill vectors, short enough to cache."""
    return x.reshape(-1, x.shape[2] * x.shape[3])


@kernel
def _convolve(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fill `y`. Returns the sums of its lines, and of their squares."""
    work = new_work(len(x), x.shape[1], x.shape[2], max(x.shape[3], y.shape[3]), x.dtype, y.dtype)
    sums = np.zeros((2, y.shape[2] * y.shape[3]), np.float32)
    plain, squares = sums[0], sums[1]
    for start in range(0, len(x), work.boards):
        convolve(x[start : start + work.boards], weights, y[start : start + work.boards], work)
        lines = _lines(y[start : start + work.boards])
        for line in range(len(lines)):
            for i in range(len(plain)):
                plain[i] += lines[line, i]
                squares[i] += lines[line, i] * lines[line, i]
    return sums


@kernel
def _through_relu(gradient: np.ndarray, out: np.ndarray, y: np.ndarray, passed: np.ndarray) -> np.ndarray:
    """Fill `passed` with the gradient before the ReLU. Returns the sums of its lines, alone and times `y`."""
    given, outs, ys, results = _lines(gradient), _lines(out), _lines(y), _lines(passed)
    sums = np.zeros((2, given.shape[1]), np.float32)
    plain, products = sums[0], sums[1]
    for line in range(len(given)):
        for i in range(len(plain)):
            results[line, i] = given[line, i] * np.float32(outs[line, i] > 0)
        for i in range(len(plain)):
            plain[i] += results[line, i]
            products[i] += results[line, i] * ys[line, i]
    return sums


@kernel
def _through_convolution(
    passed: np.ndarray,
    y: np.ndarray,
    x: np.ndarray,
    back: np.ndarray,
    factors: np.ndarray,
    turned: np.ndarray,
) -> np.ndarray:
    """Fill `back`, unless it is empty, with the gradient of `x`. Returns that of the transformed weights.

    The gradient of `y` is a × `passed` + b × `y` + c, with those three in `factors`.
    """
    _, rows, cols, channels = y.shape
    work, (a, b, c) = new_work(len(x), rows, cols, max(x.shape[3], channels), x.dtype, y.dtype), factors
    total = np.zeros(
        (winograd.POINTS, channels // winograd.COLUMNS, x.shape[3], winograd.COLUMNS), np.float32
    )
    room = np.empty((work.boards, rows, cols, channels), np.float32)
    for start in range(0, len(x), work.boards):
        stop = min(len(x), start + work.boards)
        gradient = room[: stop - start]
        given, ys, results = _lines(passed[start:stop]), _lines(y[start:stop]), _lines(gradient)
        for line in range(len(given)):
            for i in range(cols * channels):
                results[line, i] = a[i] * given[line, i] + b[i] * ys[line, i] + c[i]
        add_weight_gradient(x[start:stop], gradient, total, work)
        if len(back):
            convolve(gradient, turned, back[start:stop], work)
    return total


def _boards(x: Tensor) -> np.ndarray:
    return x.detach().permute(0, 2, 3, 1).contiguous().numpy()


def _tensor(boards: np.ndarray) -> Tensor:
    return torch.from_numpy(boards).permute(0, 3, 1, 2)


def _new(shape: tuple[int, ...]) -> np.ndarray:
    return torch.empty(shape).numpy()  # torch's memory starts on a cache line


def _by_channel(sums: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Sums of lines, as means for each channel."""
    means: np.ndarray = sums.reshape(2, -1, y.shape[3]).sum(1, dtype=np.float64) / (y.size / y.shape[3])
    return means


def _by_line(y: np.ndarray, *factors: np.ndarray) -> np.ndarray:
    return np.tile(np.array(factors, np.float32), y.shape[2])


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, gain: Tensor, shift: Tensor, skip: Tensor | None, norm: Any
    ) -> Tensor:
        boards = _boards(x)
        y, out = (_new((*boards.shape[:3], len(weight))) for _ in range(2))
        mean, square = _by_channel(
            _shared(_convolve, (boards, y), winograd.transformed(weight.numpy(force=True))), y
        )
        variance = np.maximum(square - mean * mean, 0)
        inverse = 1 / np.sqrt(variance + norm.eps)
        scale = gain.numpy(force=True) * inverse
        factors = _by_line(y, scale, shift.numpy(force=True) - mean * scale)
        _shared(normalise, (y, y[:0] if skip is None else _boards(skip), out), factors, np.inf)
        count = y.size / len(weight)
        for running, now in (
            (norm.running_mean, mean),
            (norm.running_var, variance * count / max(1, count - 1)),
        ):
            running.numpy()[:] += norm.momentum * (now - running.numpy())
        norm.num_batches_tracked += 1
        result = _tensor(out)
        ctx.save_for_backward(_tensor(boards), weight, _tensor(y), result)
        ctx.statistics = mean, inverse, scale
        return result

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight, y, out), (mean, inverse, scale) = ctx.saved_tensors, ctx.statistics
        x, y, wanted = _boards(x), _boards(y), ctx.needs_input_grad
        passed, back = _new(y.shape), _new(x.shape if wanted[0] else (0, *x.shape[1:]))
        plain, products = _by_channel(_shared(_through_relu, (_boards(gradient), _boards(out), y, passed)), y)
        along = (products - mean * plain) * inverse  # the mean of the gradient times the normalised `y`
        slope = -scale * along * inverse
        factors = _by_line(y, scale, slope, -scale * plain - slope * mean)
        turned = winograd.transformed(weight.numpy(force=True).swapaxes(0, 1)[:, :, ::-1, ::-1])
        total = _shared(_through_convolution, (passed, y, x, back), factors, turned)
        gain, shift = torch.from_numpy(np.array([along, plain], np.float32) * (y.size // len(weight)))
        weights = torch.from_numpy(winograd.untransformed(total))
        return (
            _tensor(back) if wanted[0] else None,
            weights,
            gain,
            shift,
            _tensor(passed) if wanted[4] else None,
            None,
        )


def applies(x: Tensor, conv: nn.Conv2d) -> bool:
    return (
        conv.training
        and conv.kernel_size == (3, 3)
        and winograd.fits(conv.out_channels)
        and x.device.type == "cpu"
        and x.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
    )


def conv_norm_relu(x: Tensor, conv: nn.Conv2d, norm: nn.BatchNorm2d, skip: Tensor | None) -> Tensor:
    """relu(norm(conv(x)) + skip), where `applies`. Fastest on tensors with their channels last."""
    weight: Tensor = conv.weight
    if missing := winograd.padded(x.shape[1]) - x.shape[1]:
        x = nn.functional.pad(x.permute(0, 2, 3, 1), (0, missing)).permute(0, 3, 1, 2)
        weight = nn.functional.pad(weight, (0, 0, 0, 0, 0, missing))
    result: Tensor = _Layer.apply(x, weight, norm.weight, norm.bias, skip, norm)
    return result
