"""What this machine offers."""

import logging
import shutil
import warnings
from functools import cache

from llvmlite import binding

from azero.validation import check_choice
from games.errors import UserError

log = logging.getLogger(__name__)

DEVICES = ("auto", "cpu", "cuda")


def cores() -> int:
    """How many processors this process may use, within its affinity and a container's quota."""
    import loky

    return int(loky.cpu_count())


def _has(*features: str) -> bool:
    return any(map(binding.get_host_cpu_features().get, features))


def has_fast_int8() -> bool:
    """Whether bytes multiply at full speed. An x86 processor needs VNNI instructions for that."""
    return not _has("sse2") or _has("avx512vnni", "avxvnni")


def has_bfloat16(device: str) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device == "cpu":
        return _has("avx512bf16")
    import torch

    return torch.cuda.is_bf16_supported(including_emulation=False)


def core_speed() -> float:
    """A core's rough worth in training."""
    return 1.0 if has_fast_int8() else 0.4


def _cuda_trouble() -> str | None:
    """Why torch cannot compute on the GPU. It calls a card available even if it has no kernels for it."""
    import torch

    with warnings.catch_warnings(action="ignore"):
        if not torch.cuda.is_available():
            return "torch finds no CUDA GPU" if torch.version.cuda else "this torch was built without CUDA"
        try:
            torch.ones(1, device="cuda").add(1).cpu()
        except RuntimeError as error:
            return f"torch {torch.__version__} fails on it ({str(error).strip().splitlines()[0]})"
    return None


@cache
def choose_device(device: str) -> str:
    """`cpu` or `cuda` for a `device` setting. Loads torch only if CUDA is asked for or may be there."""
    check_choice("device", device, DEVICES)
    if device == "cpu" or (device == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    if (trouble := _cuda_trouble()) is None:
        return "cuda"
    if device == "cuda":
        raise UserError(f"device=cuda cannot be used: {trouble}")
    log.warning("Using the CPU, not the GPU: %s.", trouble)
    return "cpu"
