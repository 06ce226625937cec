"""Lending one network to any number of searches. Loading it can take seconds, so that is done once."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from azero.arena.agent import Agent
from azero.search.settings import SearchSettings

IDLE_AGENTS = 2  # they remember the network's answers, which spares the next search some work


class Lender:
    """Safe to use from several threads."""

    def __init__(self, open_agent: Callable[[], Agent]) -> None:
        self._open_agent = open_agent
        self._first: Agent | None = None  # never lent, only copied
        self._idle: list[tuple[Agent, SearchSettings]] = []
        self._lock = threading.Lock()

    def load(self) -> Agent:
        with self._lock:
            self._first = self._first or self._open_agent()
            return self._first

    @contextmanager
    def lend(self, search: SearchSettings) -> Iterator[Agent]:
        """An agent that no other thread has."""
        with self._lock:
            agent, configured = self._idle.pop() if self._idle else (None, None)
        agent = agent or self._another()
        if configured != search:
            agent.configure(search)
        try:
            yield agent
        finally:
            with self._lock:
                self._idle = [*self._idle, (agent, search)][-IDLE_AGENTS:]

    def _another(self) -> Agent:
        """It must be configured before use. Threads can share a network on a CPU, but not on a GPU."""
        first = self.load()
        return copy.copy(first) if first.inference.device == "cpu" else self._open_agent()
