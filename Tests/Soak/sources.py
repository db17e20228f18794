"""Runs pace on the input of a trial, which is offered in one of the ways that a user might."""

import fcntl
import os
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

KINDS = ["file", "two files", "redirection", "pipe", "fifo"]
# The seconds after which a run counts as stuck.
PATIENCE = 60


class Source:
    def __init__(self, kind: str, folder: Path, first: bytes, second: bytes) -> None:
        """The input is `first` and then `second`. Together they must fit into a pipe."""
        self.operands: list[str] = []
        self._folder = folder
        self._size = len(first + second)
        self._reader: int | None = None
        self._writer: int | None = None
        if kind == "two files":
            (folder / "one").write_bytes(first)
            (folder / "two").write_bytes(second)
            self.operands = ["one", "two"]
        elif kind == "file":
            (folder / "one").write_bytes(first + second)
            self.operands = ["one"]
        elif kind == "redirection":
            (folder / "one").write_bytes(first + second)
            self._reader = os.open(folder / "one", os.O_RDONLY)
        elif kind == "pipe":
            self._reader, writer = os.pipe()
            os.write(writer, first + second)
            os.close(writer)
        else:
            os.mkfifo(folder / "fifo")
            self._reader = os.open(folder / "fifo", os.O_RDONLY | os.O_NONBLOCK)
            self._writer = os.open(folder / "fifo", os.O_WRONLY)
            os.write(self._writer, first + second)
            self.operands = ["fifo"]

    @contextmanager
    def feed(self, words: list[str]) -> Iterator[subprocess.Popen[bytes]]:
        """Runs pace on this input. A run that is stuck gets killed, so that its trial fails instead of hanging."""
        with subprocess.Popen(
            words[:1] + self.operands + words[1:],
            cwd=self._folder,
            stdin=subprocess.DEVNULL if self.operands else self._reader,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as pace:
            watchdog = threading.Timer(PATIENCE, pace.kill)
            watchdog.start()
            try:
                self._end()
                yield pace
            finally:
                watchdog.cancel()

    def _end(self) -> None:
        """Ends the input. A FIFO has to stay open until pace has begun to read it, or pace would wait for a writer."""
        if self._writer is None:
            return
        deadline = time.monotonic() + PATIENCE
        while self._unread_size(self._writer) == self._size and time.monotonic() < deadline:
            time.sleep(0.002)
        os.close(self._writer)

    @staticmethod
    def _unread_size(fifo: int) -> int:
        return int.from_bytes(fcntl.ioctl(fifo, termios.FIONREAD, bytes(4)), sys.byteorder)

    def take_unread(self) -> bytes:
        """What pace has left unread in a pipe, a FIFO or a redirected file."""
        if self._reader is None:
            return b""
        # A process that another trial is starting can hold a copy of the writer for a moment, so this waits for the end.
        os.set_blocking(self._reader, True)
        with open(self._reader, "rb") as rest:
            return rest.read()
