"""Says through logging that Numba is compiling, and how far it is, since that wait needs explaining."""

import logging
import time

from numba.core import event

REPORT_SECONDS = 10.0

log = logging.getLogger(__name__)


class _Notice(event.Listener):
    def __init__(self) -> None:
        self.done, self.said = 0, 0.0

    def on_start(self, compilation: event.Event) -> None:
        if not self.said:
            self.said = time.monotonic()
            log.info("Compiling for this machine. That is done once, then cached.")

    def on_end(self, compilation: event.Event) -> None:
        self.done += 1
        if REPORT_SECONDS < (waited := time.monotonic() - self.said):
            self.said += waited
            if waited < 3 * REPORT_SECONDS:  # otherwise it finished long ago, and this is a straggler
                log.info("  %d functions are compiled so far.", self.done)


event.register("numba:compile", _Notice())
