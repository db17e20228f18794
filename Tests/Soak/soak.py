"""Runs pace under each policy and each kind of pace against an erratic world, and checks that it stays flat and loses nothing.

Usage: soak.py BINARY SECONDS. Linux only: it reads /proc. Give at least 240 seconds, so that the memory is level.
"""

import json
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

# pace keeps a rotated log open for a minute after it has left that file, which it may do late.
LONGEST_KEPT = 150
# Under `fail` the buffer is large enough for the run to last, and a flood ends it.
BUFFERS = {"block": 100, "drop-oldest": 100, "drop-newest": 100, "fail": 50_000}
COMMANDS = [["pause"], ["step"], ["resume"], ["resume"], ["resume"], ["flush"]]
NEW_PACES = [["set", "3000/s"], ["set", "500us"]]


def pace_options(kind: str, seconds: float) -> str:
    """A ramp or a timetable changes every few seconds for as long as the soak lasts."""
    changes = range(min(int(seconds) // 5, 1000))
    if kind == "ramp":
        return "3000/s --jitter poisson " + " ".join(f"--ramp 5s={(300, 6000)[n % 2]}/s" for n in changes)
    if kind == "timetable":
        times = [time.strftime("%H:%M:%S", time.localtime(time.time() + 5 * n)) for n in changes]
        paces = [("3000/s", "0", "off", "500us")[n % 4] for n in changes[:-1]] + ["3000/s"]
        return " ".join(f"--at {moment}={pace}" for moment, pace in zip(times, paces))
    return "3000/s"


def record(number: int) -> bytes:
    return b"%d %s\n" % (number, b"x" * (number % 200))


class Soak:
    def __init__(self, binary: str, policy: str, pace: str, folder: Path) -> None:
        self.binary, self.policy, self.folder = binary, policy, folder
        # A new pace would replace a ramp or a timetable.
        self.commands = COMMANDS if "--" in pace else COMMANDS + NEW_PACES
        self.log = folder / "log"
        self.log.touch()
        self.written = 0
        self.rotations = 0
        self.output = bytearray()
        self.samples: list[tuple[int, int, int]] = []  # kB of memory, threads, descriptors other than logs
        self.first_seen: dict[int, float] = {}  # when each open, rotated log was first seen, by its inode
        self.over = threading.Event()
        options = f"-p {pace} -f log -o {policy} -b {BUFFERS[policy]} --control c --stats-file stats --undelivered rest"
        with (folder / "messages").open("wb") as messages:
            self.pace = subprocess.Popen([binary, *options.split()], cwd=folder, stdout=subprocess.PIPE, stderr=messages)

    def write(self, count: int) -> None:
        with self.log.open("ab") as file:
            file.write(b"".join(record(self.written + n + 1) for n in range(count)))
        self.written += count

    def produce(self, chance: random.Random) -> None:
        self.write(chance.choice((1, 1, 1, 10, 300)))
        if chance.random() < 0.02:
            # Some are kept: a file that comes and goes while pace is stopped is lost, and pace can only say so.
            self.rotations += 1
            self.log.rename(self.folder / f"log.{self.rotations % 20}")
            self.log.touch()
        time.sleep(chance.expovariate(5))

    def consume(self) -> None:
        assert self.pace.stdout is not None
        chance = random.Random(2)
        while piece := self.pace.stdout.read(4096):
            self.output += piece
            if chance.random() < 0.02:
                self.over.wait(chance.uniform(0, 2))

    def control(self, command: list[str]) -> None:
        status = subprocess.run([self.binary, "ctl", "c", *command], cwd=self.folder, capture_output=True).returncode
        # A step outside a pause is refused.
        assert status == 0 or command == ["step"], f"{command} exited with {status}, and pace with {self.pace.poll()}"

    def meddle(self, chance: random.Random) -> None:
        time.sleep(chance.uniform(0.1, 1))
        self.control(chance.choice(self.commands))
        if chance.random() < 0.1:
            self.pace.send_signal(signal.SIGSTOP)
            time.sleep(chance.uniform(0, 1))
            self.pace.send_signal(signal.SIGCONT)
        assert self.pace.poll() is None, f"pace ended with status {self.pace.returncode}: {self.surprises()}"
        process = Path(f"/proc/{self.pace.pid}")
        memory = next(line for line in (process / "status").read_text().splitlines() if line.startswith("RssAnon"))
        threads = len(list((process / "task").iterdir()))
        self.samples.append((int(memory.split()[1]), threads, self.check_descriptors(process)))

    def check_descriptors(self, process: Path) -> int:
        """Counts the descriptors that are not logs. How many logs are open varies by chance, so each is judged by its age."""
        others, rotated = 0, set()
        for link in (process / "fd").iterdir():
            with suppress(FileNotFoundError):
                name, node = link.readlink().name, link.stat().st_ino
                others += not name.startswith("log")
                if name.startswith("log."):
                    rotated.add(node)
        now = time.monotonic()
        self.first_seen = {node: self.first_seen.get(node, now) for node in rotated}
        age = now - min(self.first_seen.values(), default=now)
        assert age < LONGEST_KEPT, f"a rotated log has been open for {age:.0f} seconds"
        return others

    def repeat(self, step: Callable[[random.Random], None]) -> None:
        chance = random.Random(self.policy + step.__name__)
        while not self.over.is_set():
            step(chance)

    def counts(self) -> dict[str, int]:
        counts: dict[str, int] = json.loads((self.folder / "stats").read_text())
        return counts

    def surprises(self) -> list[str]:
        expected = ("pace: drop", "unsent", "did not fit", "is incomplete", "the timetable is off")
        return [line for line in (self.folder / "messages").read_text().splitlines() if not any(e in line for e in expected)]

    def await_reading(self) -> None:
        deadline = time.monotonic() + 120
        while not (self.folder / "stats").exists() or self.counts()["read"] < self.written:
            assert time.monotonic() < deadline, f"{self.written} written: {self.counts()} {self.surprises()}"
            time.sleep(0.2)

    def run(self, seconds: float) -> str:
        with ThreadPoolExecutor() as pool:
            try:
                pool.submit(self.consume)
                self.write(1)
                self.await_reading()
                actors = [pool.submit(self.repeat, step) for step in (self.produce, self.meddle)]
                time.sleep(seconds)
                self.over.set()
                for actor in actors:
                    actor.result()
                self.control(["resume"])
                self.await_reading()
                if self.policy == "fail":
                    self.write(2 * BUFFERS["fail"])
                else:
                    self.pace.terminate()
                assert self.pace.wait(120) == (3 if self.policy == "fail" else -signal.SIGTERM)
            finally:
                self.over.set()
                self.pace.kill()
        return f"{self.check_accounts()}; {self.check_flatness()}"

    def check_accounts(self) -> str:
        assert not self.surprises(), self.surprises()
        counts = self.counts()
        released, rest = (
            [line + b"\n" for line in bytes(text).split(b"\n")[:-1]] for text in (self.output, (self.folder / "rest").read_bytes())
        )
        numbers = [int(line.split()[0]) for line in released]
        assert numbers == sorted(numbers), "records left out of order"
        # The flood is not read to its end, and may be cut inside a record.
        whole = len(released) + len(rest) if self.policy == "fail" else self.written
        assert sorted(released + rest) == sorted(map(record, range(1, whole + 1))), "a record is lost, torn or doubled"
        assert counts["released"] == len(released) and counts["waiting"] == 0 and counts["read"] - whole in (0, 1)
        assert (counts["dropped"] > 0) == self.policy.startswith("drop")
        return ", ".join(f"{name} {counts[name]}" for name in ("read", "released", "dropped", "unsent"))

    def check_flatness(self) -> str:
        quarter = len(self.samples) // 4
        figures = []
        for index, (name, slack) in enumerate((("kB", 1024), ("threads", 1), ("other descriptors", 1))):
            early, late = (statistics.median(s[index] for s in part) for part in (self.samples[quarter : 2 * quarter], self.samples[-quarter:]))
            assert late <= early + slack, f"{name} grew from {early} to {late}"
            figures.append(f"{early:.0f} to {late:.0f} {name}")
        return ", ".join(figures)


def main(binary: str, seconds: float) -> None:
    def soak(case: tuple[str, str]) -> str:
        policy, kind = case
        with tempfile.TemporaryDirectory(prefix="pace-soak-") as folder:
            return f"{policy}, {kind}: " + Soak(binary, policy, pace_options(kind, seconds), Path(folder)).run(seconds)

    cases = [(policy, "fixed pace") for policy in BUFFERS] + [("block", "ramp"), ("drop-oldest", "timetable")]
    with ThreadPoolExecutor(len(cases)) as pool:
        for line in pool.map(soak, cases):
            print(line)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), float(sys.argv[2]))
