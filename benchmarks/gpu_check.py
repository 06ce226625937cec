"""The GPU's tests, `azero bench` and a three-minute run, in one report. It needs no network and no Ray."""

import argparse
import platform
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import torch

from azero import hardware

ROOT = Path(__file__).resolve().parents[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path, default=Path("results", "gpu-check.txt"))
    parser.add_argument("--minutes", type=float, default=3)
    arguments = parser.parse_args()
    if hardware.choose_device("auto") != "cuda":
        sys.exit("torch finds no GPU that it can use")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "numba", "numpy"))
    parts = [
        f"{torch.cuda.get_device_name()}, {hardware.cores()} cores, {platform.platform()}\n"
        f"Python {platform.python_version()}, {libraries}, CUDA {torch.version.cuda}"
    ]
    print(parts[0], flush=True)
    arguments.report.parent.mkdir(parents=True, exist_ok=True)
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            "pytest tests/cuda --quiet --numprocesses 4 -p no:cacheprovider".split(),
            "azero bench device=cuda".split(),
            [*f"azero selfplay device=cuda run.minutes={arguments.minutes}".split(), f"run.dir={folder}/run"],
        ):
            started = time.monotonic()
            done = subprocess.run(
                [sys.executable, "-m", *command],
                cwd=ROOT,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            ending = f"exit status {done.returncode}, after {time.monotonic() - started:.0f} s"
            part = f"$ {' '.join(command)}\n{done.stdout}{ending}"
            parts.append(part.replace(folder, "TEMP").replace(str(Path.home()), "~"))
            print(parts[-1], flush=True)
            arguments.report.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
            failed |= done.returncode != 0
    print(f"\n{'Something failed' if failed else 'All passed'}. The report is {arguments.report}.")
    sys.exit(failed)


if __name__ == "__main__":
    main()
