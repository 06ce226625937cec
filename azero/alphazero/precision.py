"""Choosing between float32 and mixed bfloat16 for training."""

import time
from functools import cache

import torch

from azero.network.backends import winograd
from azero.network.settings import Shape
from azero.network.tower import Block

TRIAL_CELLS = 10_000  # in a trial's batch


def has_bfloat16(device: str) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def can_fuse(shape: Shape, device: str, source: str | None) -> bool:
    """Whether float32 training takes the fast path of `azero.network.backends.fused`."""
    return device == "cpu" and source is None and winograd.fits(shape.channels)


def is_mixed(precision: str, shape: Shape, device: str, source: str | None) -> bool:
    if precision != "auto" or not has_bfloat16(device):
        return precision == "bfloat16"
    return not can_fuse(shape, device, source) or _seconds(shape, True) < _seconds(shape, False)


@cache
def _seconds(shape: Shape, mixed: bool) -> float:
    """How long one thread takes to train one block."""
    threads, times = torch.get_num_threads(), []
    torch.set_num_threads(1)
    with torch.random.fork_rng(devices=[]):
        block = Block(shape.channels).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        x = torch.rand(TRIAL_CELLS // (shape.rows * shape.cols) + 1, shape.rows, shape.cols, shape.channels)
    x = x.permute(0, 3, 1, 2).to(torch.bfloat16 if mixed else torch.float32).requires_grad_()
    for _ in range(5):
        started = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            out = block(x)
        out.backward(x.detach())
        times.append(time.perf_counter() - started)
    torch.set_num_threads(threads)
    return min(times)
