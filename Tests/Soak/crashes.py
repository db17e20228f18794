"""Kills a job at seeded random moments and runs it again until it is done, under keys, jobs, failures, holds and
rotation.

Usage: crashes.py BINARY SEED KILLS. Half of the jobs follow a log that is rotated between and during the runs. Half
know their records by id, and their list, unless it is followed, is shuffled and grows between the runs.
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path

JOBS = 8
RECORDS = 240
MODES = ["", "--lockstep", "--retry forever --retry-delay 1ms", "--share x --store s --shared-jobs 5"]
# Every seventh record fails at its first try, and every thirteenth is throttled.
# The run's number tells which kill a repeat belongs to.
SCRIPT = """
if [ $((${1#* } % 7)) = 0 ] && mkdir "tried/${1#* }" 2> /dev/null; then exit 1; fi
if [ $((${1#* } % 13)) = 0 ] && [ $PACE_ATTEMPT = 1 ]; then echo 'Retry-After: 0.003' >&3; exit 75; fi
sleep 0.00$((${1#* } % 9)); echo "$0 $PACE_SEQ ${1#* }" >> delivered
"""


class Job:
    def __init__(self, binary: str, folder: Path, chance: random.Random, follows: bool, has_ids: bool) -> None:
        self.binary, self.folder, self.chance, self.follows = binary, folder, chance, follows
        self.written = self.runs = self.rotations = 0
        self.is_shuffled = has_ids and not follows
        self.mode = chance.choice(MODES).split() + ["--id", "2"] * has_ids
        (folder / "tried").mkdir()
        self.write(20 if follows or has_ids else RECORDS)

    def write(self, count: int) -> None:
        numbers = range(self.written + 1, min(self.written + count, RECORDS) + 1)
        with (self.folder / "log").open("a") as log:
            log.writelines(f"key{number * number % 11} {number}\n" for number in numbers)
        self.written += len(numbers)
        if self.is_shuffled:
            lines = (self.folder / "log").read_text().splitlines(keepends=True)
            (self.folder / "log").write_text("".join(self.chance.sample(lines, len(lines))))

    def rotate(self, may_copy: bool) -> None:
        self.rotations += 1
        log, rotated = self.folder / "log", self.folder / f"log-{20260000 + self.rotations}"
        if may_copy and self.chance.random() < 0.5:
            rotated.write_bytes(log.read_bytes())
            log.write_bytes(b"")
        else:
            log.rename(rotated)
        self.write(self.chance.randint(1, 12))

    def start(self, *options: str) -> subprocess.Popen[bytes]:
        self.runs += 1
        words = [self.binary, "-pq", "4ms", "--key-field", "1", "-j", f"{JOBS}", "--backoff", "--state", "state"]
        words += ["log", *self.mode, *options]
        command = ["-x", "sh", "-c", SCRIPT, f"{self.runs}", "{}"]
        return subprocess.Popen(words + command, cwd=self.folder, stderr=subprocess.PIPE)

    def interrupt(self, how: signal.Signals) -> bool:
        """Runs it for a moment, and says whether there may be more to do."""
        pace = self.start(*["-f"] * self.follows)
        time.sleep(self.chance.uniform(0, 0.03))
        if self.follows and self.chance.random() < 0.3 and (self.folder / "delivered").exists():
            self.rotate(may_copy=False)
        time.sleep(self.chance.uniform(0, 0.03))
        pace.send_signal(how)
        # Its commands have its stderr, so this waits for them too.
        messages = pace.communicate()[1]
        assert pace.returncode in (0, 123, -how), messages
        if self.follows and (self.folder / "delivered").exists():
            for _ in range(self.chance.randint(0, 2)):
                self.rotate(may_copy=True)
        if self.is_shuffled:
            self.write(self.chance.randint(1, 12))
        return self.written < RECORDS if self.follows or self.is_shuffled else pace.returncode != 0

    def finish(self, most_repeats: int) -> None:
        self.write(RECORDS)
        for _ in range(2):
            pace = self.start(*["-f", "--once"] * self.follows)
            messages = pace.communicate()[1]
        assert pace.returncode == 0, messages
        rows = [[int(word) for word in line.split()] for line in (self.folder / "delivered").read_text().splitlines()]
        assert self.is_shuffled or all(position == number for _, position, number in rows), f"PACE_SEQ has slipped: {rows}"
        last_run = {number: run for run, _, number in rows}
        assert sorted(last_run) == list(range(1, RECORDS + 1)), f"lost: {set(range(1, RECORDS + 1)) - set(last_run)}"
        assert len({(run, number) for run, _, number in rows}) == len(rows), "repeated within a run"
        repeats = Counter(run for run, _, number in rows if last_run[number] != run)
        assert max(repeats.values(), default=0) <= most_repeats, f"repeated, by run: {repeats}"


def main(binary: str, seed: int, kills: int) -> None:
    chance = random.Random(seed)
    for how, most_repeats in ((signal.SIGKILL, JOBS), (signal.SIGTERM, 0)):
        for follows, has_ids in product((False, True), repeat=2):
            left = kills // 4
            while left > 0:
                with tempfile.TemporaryDirectory(prefix="pace-crash-") as folder:
                    job = Job(binary, Path(folder), chance, follows, has_ids)
                    while left > 0 and job.interrupt(how):
                        left -= 1
                    job.finish(most_repeats)
        print(f"{kills} times {how.name}: nothing lost, and at most {most_repeats} repeated by each")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]), int(sys.argv[3]))
