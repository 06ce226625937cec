"""What this machine offers."""

import os
import shutil

import psutil
from llvmlite import binding

from games.errors import UserError


def cores() -> int:
    """How many processors this process may use."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def has_fast_int8() -> bool:
    """Whether bytes multiply at full speed. An x86 processor needs VNNI instructions for that."""
    features = binding.get_host_cpu_features()
    return not features.get("sse2") or any(map(features.get, ("avx512vnni", "avxvnni")))


def core_speed() -> float:
    """A core's rough worth in training."""
    return 1.0 if has_fast_int8() else 0.4


def choose_device(device: str) -> str:
    """`cpu` or `cuda` for a `device` setting. Loads torch only if CUDA is asked for or may be there."""
    if device not in ("auto", "cpu", "cuda"):
        raise UserError(f"device must be auto, cpu or cuda, not {device!r}")
    if device == "cpu" or (device == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise UserError("device=cuda, but torch finds no CUDA GPU here")
    return "cuda" if torch.cuda.is_available() else "cpu"
