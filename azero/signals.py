"""Requests to stop: Ctrl-C, `kill`, and a terminal that closes."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

TERMINATING = tuple(getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))


class Interrupt(KeyboardInterrupt):
    """Any of the requests, which all unwind as Ctrl-C does."""

    def __init__(self, number: int) -> None:
        self.number = number


def interrupt(number: int) -> None:
    raise Interrupt(number)


@contextmanager
def handled_by(handle: Callable[[int], object], numbers: Iterable[int]) -> Iterator[None]:
    """Only the main thread gets signals. Under `nohup`, a hang-up stays ignored."""
    before = {
        number: signal.signal(number, lambda number, frame: handle(number))
        for number in (numbers if threading.current_thread() is threading.main_thread() else ())
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
