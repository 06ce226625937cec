"""Clears away a private Ray once the run that started it is gone, however it went.

It runs as a process of its own, with a pipe from the run as its input. After a `kill -9`, Ray would
otherwise leave its folder for good, and its agents and half-started workers for a minute.
"""

import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil


def belongs(process: psutil.Process, folder: Path) -> bool:
    """Every process of that Ray writes its output to a log in the folder."""
    with suppress(psutil.Error):
        written = (file.path for file in process.open_files() if getattr(file, "mode", "w") != "r")
        return any(Path(path).is_relative_to(folder) for path in written)
    return False


def main(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    born = psutil.Process().create_time()
    sys.stdin.read()
    for _ in range(2):  # one may have started another just before it died
        for process in psutil.process_iter(["create_time"]):
            if (process.info["create_time"] or 0) >= born and belongs(process, folder):
                with suppress(psutil.Error):
                    process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
