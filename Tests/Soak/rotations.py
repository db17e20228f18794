"""Rotates a followed log at each step of a run that resumes it, and checks that no line is lost.

Usage: rotations.py BINARY SPACING. strace stops the run after a system call, and the log is rotated while the run
stands still. A SPACING of 1 tries every call that concerns a file, 2 tries every second call, and so on.
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

OPTIONS = ["-p", "0", "-f", "--once", "--state", "state", "log"]


class Call(NamedTuple):
    """A system call of a run. `occurrence` counts the calls that have this name, from 1."""

    name: str
    occurrence: int


class Log:
    """A log of consecutive numbers, with its rotations log.1, log.2 and so on."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "log"
        self.written = 0
        self.rotations = 0

    def write(self) -> None:
        with self.path.open("a") as log:
            log.write(f"{self.written + 1}\n{self.written + 2}\n")
        self.written += 2

    def make_room(self) -> Path:
        """Gives each rotation the next higher number, and returns the path that is then free."""
        for number in range(self.rotations, 0, -1):
            (self.folder / f"log.{number}").rename(self.folder / f"log.{number + 1}")
        self.rotations += 1
        return self.folder / "log.1"

    def rename(self) -> None:
        self.path.rename(self.make_room())
        self.write()

    def rename_twice(self) -> None:
        self.rename()
        self.rename()

    def copy_and_truncate(self) -> None:
        self.make_room().write_bytes(self.path.read_bytes())
        self.path.write_bytes(b"")
        self.write()


class Job:
    """A job whose first run has left one line owed and two unread, after which the log may have been rotated."""

    def __init__(self, binary: str, folder: Path, earlier_rotations: int) -> None:
        self.binary = binary
        self.folder = folder
        self.log = Log(folder)
        self.output = ""
        self.messages = ""
        self.log.write()
        self.finish(self.start(options=["-n", "1"]))
        self.log.write()
        for _ in range(earlier_rotations):
            self.log.rename()

    def start(self, options: list[str], tracing: list[str] | None = None, trace: int = -1) -> subprocess.Popen[str]:
        # With -D, strace runs beside pace, so the process that is returned is pace itself.
        tracer = ["strace", "-D", "-o", f"/dev/fd/{trace}", *tracing] if tracing else []
        return subprocess.Popen(
            [*tracer, self.binary, *OPTIONS, *options],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[trace] if tracing else [],
            text=True,
        )

    def finish(self, pace: subprocess.Popen[str]) -> None:
        output, messages = pace.communicate()
        self.output += output
        self.messages += messages

    def run_traced(self, tracing: list[str], when_stopped: Callable[[], None]) -> list[str]:
        """Runs pace under strace, and returns the lines of the trace."""
        reader, writer = os.pipe()
        pace = self.start([], tracing, writer)
        os.close(writer)
        lines: list[str] = []
        with open(reader) as trace:
            for line in trace:
                lines.append(line)
                if line.startswith("--- stopped by SIGSTOP"):
                    when_stopped()
                    pace.send_signal(signal.SIGCONT)
        self.finish(pace)
        return lines

    def list_calls(self) -> list[Call]:
        """The calls of an undisturbed run that concern files, from the first that names the log."""
        counts: Counter[str] = Counter()
        calls: list[Call] = []
        for line in self.run_traced(["-e", "trace=%file,%fstat,getdents64,pread64"], lambda: None):
            name, parenthesis, arguments = line.partition("(")
            counts[name] += 1
            if parenthesis and (calls or name != "execve" and '"log"' in arguments):
                calls.append(Call(name, counts[name]))
        return calls

    def run_with_rotation(self, rotate: Callable[[Log], None], call: Call) -> bool:
        """Rotates the log after the call, and returns whether the run has made that call."""
        written = self.log.written
        injection = f"inject={call.name}:signal=STOP:when={call.occurrence}"
        self.run_traced(["-e", f"trace={call.name}", "-e", injection], lambda: rotate(self.log))
        return self.log.written > written

    def kept_its_promise(self) -> bool:
        """Runs the job to its end. Every line must have come once and in order."""
        self.finish(self.start([]))
        numbers = [int(word) for word in self.output.split()]
        return numbers == list(range(1, self.log.written + 1)) and not self.messages


def main(binary: str, spacing: int) -> None:
    tried = 0
    faults = 0
    for earlier_rotations in (0, 2):
        with tempfile.TemporaryDirectory(prefix="pace-rotation-") as folder:
            calls = Job(binary, Path(folder), earlier_rotations).list_calls()
        for offset, rotate in enumerate((Log.rename, Log.rename_twice, Log.copy_and_truncate)):
            for call in calls[offset % spacing :: spacing]:
                with tempfile.TemporaryDirectory(prefix="pace-rotation-") as folder:
                    job = Job(binary, Path(folder), earlier_rotations)
                    tried += job.run_with_rotation(rotate, call)
                    if not job.kept_its_promise():
                        faults += 1
                        case = f"{earlier_rotations} earlier rotations, {rotate.__name__} after {call}"
                        print(f"{case}: {' '.join(job.output.split())} {job.messages!r}", file=sys.stderr)
    if faults > 0 or tried == 0:
        sys.exit(f"{faults} faults in {tried} rotations")
    print(f"{tried} rotations during a run: no line was repeated or lost")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]))
