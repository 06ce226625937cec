"""The framing of GTP version 2: lines in, replies out. It knows nothing of Go."""

import queue
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import BinaryIO

LONGEST_LINE = 1 << 16  # in bytes
_CONTROLS = dict.fromkeys([*range(32), 127]) | {ord("\t"): " "}

# A command takes its arguments, and gives its reply whole, or line by line as it comes.
Command = Callable[[list[str]], str | Iterator[str] | None]


class Failure(Exception):
    """A command has failed, with this message, and has changed nothing."""


class Connection:
    """A controller. A thread reads ahead, so that a running command can tell when another is waiting."""

    def __init__(self, commands: BinaryIO, replies: BinaryIO) -> None:
        self._commands, self._replies = commands, replies
        self._lines: queue.Queue[bytes] = queue.Queue(maxsize=100)
        self._next: bytes | None = None

    def _read(self, stream: BinaryIO) -> None:
        try:
            while line := stream.readline(LONGEST_LINE):
                self._lines.put(line)
                while line and not line.endswith(b"\n"):
                    line = stream.readline(LONGEST_LINE)
        finally:
            self._lines.put(b"")

    def interrupted(self, wait: bool = False) -> bool:
        """Whether another line, even a blank one, or the end of the input has arrived."""
        if self._next is None and (wait or not self._lines.empty()):
            while self._next is None:
                try:
                    self._next = self._lines.get(timeout=0.5)  # Windows delivers Ctrl-C only between waits
                except queue.Empty:
                    continue
        return self._next is not None

    def serve(self, commands: Mapping[str, Command]) -> None:
        """Answer commands until `quit` or the end of the input.

        Finish importing first: on Windows, loading a library hangs behind a pending read of standard input.
        """
        threading.Thread(target=self._read, args=[self._commands], daemon=True).start()
        while self.interrupted(wait=True) and (line := self._next):
            self._next = None
            text, comment, _ = line.decode("utf-8-sig", "surrogateescape").translate(_CONTROLS).partition("#")
            if not (words := text.split()):
                continue
            number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
            name, *arguments = words or [""]
            try:
                if len(line) == LONGEST_LINE and not comment:
                    raise Failure("line too long")
                if name not in commands:
                    raise Failure("unknown command")
                reply = commands[name](arguments) or ""
            except Failure as failure:
                self._write(f"?{number} {failure}\n\n")
                continue
            if isinstance(reply, str):
                self._write(f"={number} {reply}\n\n" if reply else f"={number}\n\n")
            else:
                self._write(f"={number}\n")
                for part in reply:
                    self._write(f"{part}\n")
                self._write("\n")
            if name == "quit":
                return

    def _write(self, text: str) -> None:
        self._replies.write(text.encode(errors="replace"))
        self._replies.flush()
