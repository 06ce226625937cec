"""Choosing the arithmetic of a training step: torch's float32, mixed bfloat16, or the fused kernels."""

import logging
import time
from functools import cache

import torch

from azero import hardware
from azero.network.backends import winograd
from azero.network.backends.tower import Residual, use_fused
from azero.network.settings import Shape

log = logging.getLogger(__name__)

TRIAL_CELLS = 10_000  # in a trial's batch
TOLERANCE = 1e-3


def choose(precision: str, shape: Shape, device: str, own_network: bool, timed: bool = True) -> str:
    """The fastest way that the setting `precision` allows. Unless `timed`, the choice never varies."""
    mixed = precision == "auto" and hardware.has_bfloat16(device) and (timed or device == "cuda")
    if precision == "bfloat16" or (mixed and (device == "cuda" or own_network)):
        return "bfloat16"
    if shape.dense:
        return "float32"
    size = shape.rows, shape.cols, shape.channels
    fusable = device == "cpu" and not own_network and winograd.fits(shape.channels) and _fused_agrees(*size)
    ways = ["fused"] * fusable + ["float32"] + ["bfloat16"] * mixed
    return min(ways, key=lambda way: _trial(way, *size)[0]) if timed and len(ways) > 1 else ways[0]


@cache
def _fused_agrees(*size: int) -> bool:
    """The kernels are compiled for this processor, which may be of a kind that they have never met."""
    results = zip(_trial("fused", *size)[1], _trial("float32", *size)[1], strict=True)
    if all((ours - theirs).norm() <= TOLERANCE * theirs.norm() for ours, theirs in results):
        return True
    log.warning("The fast convolution disagrees with torch on this processor, so torch's is used.")
    return False


@cache
def _trial(way: str, rows: int, cols: int, channels: int) -> tuple[float, list[torch.Tensor]]:
    """How long one thread takes to train one block, and the block's output and gradients."""
    threads, times, mixed = torch.get_num_threads(), [], way == "bfloat16"
    torch.set_num_threads(1)
    with torch.random.fork_rng(devices=[]):
        torch.random.default_generator.manual_seed(0)
        block = Residual(channels, channels).to(memory_format=torch.channels_last)
        x = torch.rand(TRIAL_CELLS // (rows * cols) + 1, rows, cols, channels).permute(0, 3, 1, 2)
    use_fused(block, way == "fused")
    x = x.to(torch.bfloat16 if mixed else torch.float32).requires_grad_()
    for _ in range(5):
        started = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            out = block(x)
        gradients = torch.autograd.grad(out, [x, *block.parameters()], out.detach())
        times.append(time.perf_counter() - started)
    torch.set_num_threads(threads)
    return min(times), [out.detach(), *gradients]
