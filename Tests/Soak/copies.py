"""One random trial of -L, which copies bytes and so has other options and other checks than a stream of records."""

import random
import shlex
import signal
import time
from pathlib import Path

from sources import KINDS, Source

RATE = 100_000
BURST = 5000
# The last piece stands for 20 ms that are not waited out, and a rate makes up for a delay of 10 ms.
UNPACED_BYTES = 0.03 * RATE

GROUPS: list[list[str]] = [
    [f"--burst {BURST}"],
    ["--limit 3000B/50ms"],
    ["--ramp 50ms=50kB/s", "--at 00:00=0 --at 12:00=1MB/s", "--share name --store store"],
    ["--linger"],
    ["--stats", "-P", "--stats-file stats", "--control socket"],
]
# A copy must not take these for the start of a text, and convert or split it.
OPENINGS = [b"", b"\xef\xbb\xbf", b"\xff\xfea\0\r\0\n\0", b"\x1f\x8b\x08", b"\r\r", b"\0\0\0"]


class CopyTrial:
    def __init__(self, binary: str, seed: int, folder: Path) -> None:
        self.folder = folder
        chance = random.Random(seed)
        self.data = chance.choice(OPENINGS) + chance.randbytes(chance.randint(1, 20_000))
        self.cut = chance.randint(0, len(self.data))
        self.source = chance.choice(KINDS)
        self.ending = chance.choice(["input", "signal"])
        chosen = [chance.choice(group) for group in chance.sample(GROUPS, chance.randint(0, 4))]
        self.words = [binary, "-L", f"{RATE}", *shlex.split(" ".join(chosen))]

    def describe(self) -> str:
        return f"{self.source}, ended by {self.ending}: {shlex.join(self.words[1:])}"

    def run(self) -> None:
        source = Source(self.source, self.folder, self.data[: self.cut], self.data[self.cut :])
        began = time.monotonic()
        with source.feed(self.words) as pace:
            assert pace.stdout is not None and pace.stderr is not None
            copy = pace.stdout.read(1)
            if self.ending == "signal":
                pace.terminate()
            copy += pace.stdout.read()
            messages = pace.stderr.read()
        elapsed = time.monotonic() - began
        unread = source.take_unread()

        assert pace.returncode in {0, -signal.SIGTERM if self.ending == "signal" else 0}, (pace.returncode, messages)
        assert self.data.startswith(copy) and self.data[len(copy) :].endswith(unread), "the bytes have changed"
        assert pace.returncode != 0 or copy == self.data, f"only {len(copy)} of {len(self.data)} bytes were copied"
        allowed = RATE * elapsed + UNPACED_BYTES + (BURST if "--burst" in self.words else 0)
        assert len(copy) <= allowed, f"early: {len(copy)} bytes in {elapsed} s"
