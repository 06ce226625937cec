"""How far Numba has come, so that the page can explain the wait."""

from numba.core import event


class _Progress(event.Listener):
    """Numba compiles on one thread at a time."""

    depth = 0  # a function's callees are compiled while it is
    finished = 0

    def on_start(self, compilation: event.Event) -> None:
        self.depth += 1

    def on_end(self, compilation: event.Event) -> None:
        self.depth -= 1
        self.finished += 1


_progress = _Progress()
event.register("numba:compile", _progress)


def compiled_so_far() -> int | None:
    """How many functions this process has compiled; None unless it is at work on one."""
    return _progress.finished if _progress.depth else None
