"""Offers the input of a trial to pace in one of the ways that a user might."""

import os
import subprocess
from pathlib import Path

KINDS = ["file", "two files", "redirection", "pipe", "fifo"]


class Source:
    def __init__(self, kind: str, folder: Path, first: bytes, second: bytes) -> None:
        """The input is `first` and then `second`. Together they must fit into a pipe."""
        self.operands: list[str] = []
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

    @property
    def stdin(self) -> int | None:
        return subprocess.DEVNULL if self.operands else self._reader

    def end(self) -> None:
        """Ends the input. A FIFO must stay open until pace has opened it, so call this after the first output."""
        if self._writer is not None:
            os.close(self._writer)

    def take_unread(self) -> bytes:
        """What pace has left unread in a pipe, a FIFO or a redirected file."""
        if self._reader is None:
            return b""
        # A process that another trial is starting can hold a copy of the writer for a moment, so this waits for the end.
        os.set_blocking(self._reader, True)
        with open(self._reader, "rb") as rest:
            return rest.read()
