"""Follows logs through random histories, with the real logrotate, and checks that each line comes exactly once.

Usage: logs.py BINARY FIRST_SEED COUNT. A failure prints its seed and its history.
"""

import contextlib
import random
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# "dated" stands for a program that writes to a new name each day, and never rotates.
METHODS = ["create", "nocreate", "copytruncate", "copy", "dated"]
COMPRESSORS = {"": "", "gzip": ".gz", "xz": ".xz", "zstd": ".zst"}
# File times are this coarse, and nothing but its time tells how old a rotation is.
TICK = 0.012


def await_watching(pid: int) -> None:
    """Waits until pace watches its files, which it does once it knows their names."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with contextlib.suppress(FileNotFoundError):
            if any("inotify" in str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()):
                return
        time.sleep(0.01)
    raise AssertionError("pace has not begun to watch its files")


class History:
    def __init__(self, binary: str, seed: int, folder: Path) -> None:
        self.binary = binary
        self.folder = folder
        self.chance = random.Random(seed)
        self.method = self.chance.choice(METHODS)
        self.compressor = self.chance.choice(list(COMPRESSORS))
        self.is_delayed = self.chance.random() < 0.5
        names = ["'app-*.log'", "app-*"] if self.method == "dated" else ["app.log", "'app.log*'", "app.log*"]
        self.operand = self.chance.choice(names)
        self.steps = [f"{self.method} {self.compressor} {'delayed ' * self.is_delayed}{self.operand}:"]
        self.day = 10
        self.written = 0
        directives = [self.method, "rotate 99", "missingok"]
        if self.compressor:
            directives += ["compress", f"compresscmd /usr/bin/{self.compressor}", "compressoptions -1"]
            directives += [f"compressext {COMPRESSORS[self.compressor]}", "delaycompress" * self.is_delayed]
        (folder / "conf").write_text("\n".join([f"{folder}/app.log {{", *directives, "}", ""]))

    @property
    def log(self) -> Path:
        return self.folder / (f"app-{self.day}.log" if self.method == "dated" else "app.log")

    def write(self, count: int) -> None:
        self.steps.append(f"write({count})")
        with self.log.open("a") as log:
            log.write("".join(f"{self.written + n + 1}\n" for n in range(count)))
        self.written += count

    def rotate(self) -> None:
        self.steps.append("rotate")
        time.sleep(TICK)
        if self.method != "dated":
            subprocess.run(["logrotate", "-f", "-s", "status", "conf"], cwd=self.folder, check=True)
        else:
            old = self.folder / f"app-{self.day - self.is_delayed}.log"
            self.day += 1
            if self.compressor and old.exists():
                removal = ["--rm"] * (self.compressor == "zstd")
                subprocess.run([self.compressor, "-q1", *removal, old], check=True)
        time.sleep(TICK)

    def start(self, options: str) -> subprocess.Popen[bytes]:
        self.steps.append(f"run({options})")
        line = f"exec {shlex.quote(self.binary)} -pq -f --state state {options} {self.operand} >> out 2>> err"
        return subprocess.Popen(["sh", "-c", line], cwd=self.folder)

    def change(self) -> None:
        if self.chance.random() < 0.6:
            self.write(self.chance.choice([1, 3, 400, 20000]))
        else:
            self.rotate()

    def run(self) -> None:
        # Only a log of which a kibibyte has been read can be told from its copy for certain.
        self.write(400 if self.method == "copy" else self.chance.choice([0, 2, 400]))
        self.start("0 --once").wait()
        for _ in range(self.chance.randint(5, 14)):
            kind = self.chance.random()
            if kind < 0.65:
                self.change()
            elif kind < 0.88:
                self.start("0 --once " + self.chance.choice(["", "-n 1", "-n 300"])).wait()
            else:
                pace = self.start(self.chance.choice(["0", "20000/s", "100/s"]))
                # The shell cannot name a log that is missing, so pace has to have started before the log comes back.
                if self.method == "nocreate" and self.operand == "app.log*":
                    await_watching(pace.pid)
                else:
                    time.sleep(self.chance.choice([0, 0.1]))
                for _ in range(self.chance.randint(1, 4)):
                    self.change()
                self.steps.append("stop")
                pace.terminate()
                pace.wait()
        self.start("0 --once").wait()
        numbers = [int(word) for word in (self.folder / "out").read_text().split()]
        lost = sorted(set(range(1, self.written + 1)) - set(numbers))
        assert not lost and len(numbers) == self.written, f"{len(numbers)} of {self.written} lines; lost {lost[:3]}"
        assert numbers == sorted(numbers), "out of order"
        assert not (self.folder / "err").read_text(), (self.folder / "err").read_text()


def main(binary: str, first: int, count: int) -> int:
    def attempt(seed: int) -> bool:
        with tempfile.TemporaryDirectory(prefix="pace-log-") as folder:
            history = History(binary, seed, Path(folder))
            try:
                history.run()
            except (AssertionError, ValueError) as error:
                print(f"seed {seed}, {' '.join(history.steps)}\n  {error!r}")
                return False
        return True

    with ThreadPoolExecutor(3) as pool:
        passed = sum(pool.map(attempt, range(first, first + count)))
    print(f"{passed} of {count} histories gave each line once")
    return 0 if passed == count else 1


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    sys.exit(main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]), int(sys.argv[3])))
