"""Says once, through logging, that Numba is compiling, since that is a wait that needs explaining."""

import logging

from numba.core import event


class _Notice(event.Listener):
    given = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.given:
            self.given = True
            logging.getLogger(__name__).info("Compiling for this machine. That is done once, then cached.")

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())
