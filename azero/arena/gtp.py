"""An outside Go engine as a Player, spoken to in GTP over its standard input and output."""

import contextlib
import math
import os
import queue
import shlex
import shutil
import subprocess
import threading
import time
from collections import deque
from pathlib import Path
from typing import IO

import psutil

from azero.arena.match import RESIGN, PlayerFailure
from azero.search.player import Analysis, Budget, Player
from games import Game, Position
from games.errors import UserError

GAME = "go"
COLOURS = ("black", "white")
LONGEST_LINE, LONGEST_REPLY = 4096, 1000  # in characters, and in lines


def check_game(game: Game) -> None:
    if game.name != GAME:
        raise UserError(f"a GTP engine plays Go, not {game.label}")


def split_command(command: str) -> list[str]:
    """The words of a command line, with the program found. No shell is involved. Raises UserError."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape = ""  # a backslash is part of a path
    try:
        words = [str(Path.home()) + word[1:] if word.startswith("~/") else word for word in lexer]
    except ValueError as error:
        raise UserError(f"cannot read the engine command {command!r}: {str(error).lower()}") from None
    if not words:
        raise UserError("gtp: needs the engine's command after it")
    # Debian installs GNU Go in a folder that is often not on the PATH.
    program = shutil.which(words[0]) or shutil.which(words[0], path="/usr/games")
    if program is None:
        raise UserError(f"cannot start the engine {command!r}: there is no program {words[0]}")
    return [program, *words[1:]]


class GtpEngine(Player):
    """One engine process. It is quickest given one game at a time, since any other must be replayed to it.

    Its strength is set on its command line; of a budget, only seconds a move can be passed on. An engine
    that exits, refuses a command or is silent for `timeout` seconds raises PlayerFailure.
    """

    def __init__(self, command: str, timeout: float = 60.0, seconds: float | None = None) -> None:
        if not 0 < timeout <= 1e6:
            raise UserError(f"timeout must be above 0 and at most a million seconds, not {timeout}")
        self.name, self.command, self.timeout = "the engine", command, timeout
        self.budget = Budget(seconds=seconds)
        self._lines: queue.Queue[str | None] = queue.Queue(maxsize=10_000)
        self._complaints: deque[str] = deque(maxlen=1)
        self._setup: tuple[str, ...] = ()  # the commands that built the engine's board
        self._process = subprocess.Popen(
            split_command(command),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._error_reader = threading.Thread(
            target=self._read_errors, args=[self._process.stderr], daemon=True
        )
        self._error_reader.start()
        threading.Thread(target=self._read_replies, args=[self._process.stdout], daemon=True).start()
        self.name = " ".join(f"{self.ask('name')} {self.ask('version')}".split())[:40] or self.name

    def _read_replies(self, stream: IO[str]) -> None:
        with stream:
            while line := stream.readline(LONGEST_LINE):
                self._lines.put(line.strip())
        self._lines.put(None)

    def _read_errors(self, stream: IO[str]) -> None:
        with stream:
            while line := stream.readline(LONGEST_LINE):
                if line.strip():
                    self._complaints.append(line.strip()[:200])

    def _failure(self, what: str) -> PlayerFailure:
        self.kill()
        return PlayerFailure(self.name, f"({self.command}) {what}")

    def _send(self, command: str) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError, ValueError):  # it has exited, which reading will show
            self._process.stdin.write(command + "\n")
            self._process.stdin.flush()

    def ask(self, command: str, thinking: float = 0.0) -> str:
        """The engine's answer. It has `thinking` seconds besides the timeout."""
        self._send(command)
        deadline = time.monotonic() + self.timeout + thinking
        reply: list[str] = []
        while True:
            try:
                line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                line = ""
            if line is None:
                self._lines.put(None)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(1)
                self._error_reader.join(1)
                said = "".join(f": {complaint}" for complaint in self._complaints)
                raise self._failure(f"exited with status {self._process.poll()} at {command!r}{said}")
            if time.monotonic() >= deadline:
                raise self._failure(f"did not answer {command!r} within timeout={self.timeout:g} seconds")
            if reply and not line:
                break
            if reply or line.startswith(("=", "?")):  # anything before that is a banner or a log
                reply[LONGEST_REPLY:] = [line]
        text = "\n".join(reply)[1:].strip()
        if reply[0].startswith("?"):
            raise self._failure(f"refused {command!r}: {' '.join(text.split())[:200]}")
        return text

    def search(self, position: Position, budget: Budget) -> Analysis:
        setup = _commands(position, budget)
        known = len(self._setup) if setup[: len(self._setup)] == self._setup else 0
        for command in setup[known:]:
            self.ask(command)
        colour = COLOURS[position.to_play]
        answer = self.ask(f"genmove {colour}", budget.seconds or 0)
        move = answer.lower() if answer.lower() in ("pass", RESIGN) else answer.upper()[:40]
        self._setup = setup if move == RESIGN else (*setup, f"play {colour} {move}")
        return Analysis(move, -1.0 if move == RESIGN else 0.0, {move: 1.0})

    def kill(self) -> None:
        """End the engine, and any process that it started, at once. Any thread may call this."""
        if self._process.poll() is None:
            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    child.kill()
            self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self._send("quit")
        with contextlib.suppress(OSError):
            assert self._process.stdin is not None
            self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self.kill()


def _commands(position: Position, budget: Budget) -> tuple[str, ...]:
    """The commands that take an engine from nothing to `position`."""
    game, line = position.game, position.line()
    check_game(game)
    commands = [f"boardsize {game.rows}", "clear_board", f"komi {game.options['komi']:g}"]
    if budget.seconds is not None:
        commands.append(f"time_settings 0 {max(1, math.floor(budget.seconds))} 1")
    stones = enumerate(line[0].cells().ravel().tolist())
    commands += [f"play {COLOURS[stone - 1]} {game.names[cell]}" for cell, stone in stones if stone]
    commands += [f"play {COLOURS[at.to_play]} {move}" for at, move in zip(line, position.moves, strict=False)]
    return tuple(commands)
