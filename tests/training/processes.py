"""Running `azero selfplay` as a real process, and watching it."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil

from azero.runs.folder import RunFolder

SCRIPT = Path(__file__).parents[2] / "scripts" / "selfplay.py"
SMALL = ["game=connect4", "net.blocks=1", "net.channels=16", "train.batch=64", "device=cpu"]
# Saves are how these tests see progress, so most of them ask for one a second. The tests may be
# under nohup, whose ignored hang-up is inherited.
EAGER = """
import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)
from azero import cli; from azero.runs import loop; loop.SAVE_SECONDS = 1; cli.main()
"""


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def ray_workers(parent, kind="Worker"):
    """The actors of a kind among a process's descendants."""
    found = []
    for child in parent.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if " ".join(child.cmdline()).startswith(f"ray::{kind}"):
                found.append(child)
    return found


class Run:
    """Whatever happens, every process that it started is ended on the way out."""

    def __init__(self, folder, *overrides, eager=True):
        self.folder, self._log, self.family = folder, folder.with_suffix(".log"), set()
        with self._log.open("w") as log:
            command = [
                sys.executable,
                *(["-c", EAGER, "selfplay"] if eager else [SCRIPT]),
                *SMALL,
                f"run.dir={folder.name}",
                *overrides,
            ]
            self.process = psutil.Popen(command, cwd=folder.parent, stdout=log, stderr=subprocess.STDOUT)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.note_family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def note_family(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            self.family |= {self.process, *self.process.children(recursive=True)}
        return self.family

    @property
    def output(self):
        return self._log.read_text()

    def until(self, condition, what):
        def checked():
            assert self.process.poll() is None, self.output
            return condition()

        return wait_for(checked, what)

    def stop(self, signal):
        """Send the signal, and see every process go. Returns the exit status."""
        self.note_family()
        self.process.send_signal(signal)
        status = self.process.wait(30)
        wait_for(lambda: not any(map(is_alive, self.family)), "the run's processes to end", 20)
        return status

    def saved(self):
        """The counters of the last save."""
        with contextlib.suppress(KeyError, FileNotFoundError):
            return RunFolder(self.folder).newest_state()[0]["counters"]
        return {"games": 0, "seconds": 0}

    def plays_on(self):
        games = self.saved()["games"]
        self.until(lambda: self.saved()["games"] > games, "more games")
