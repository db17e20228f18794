"""Runs pace with random options, sources and endings, and checks the guarantees on each run.

Usage: trials.py BINARY FIRST_SEED COUNT. A failure prints its seed, which repeats the same command.
"""

import json
import os
import random
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from copies import CopyTrial
from sources import KINDS, Source

INTERVAL = 0.002
IN_FIRST_PART = 9
KEYS = 3

# A trial takes one choice from each of three or more groups. A new option is one more choice.
GROUPS: list[list[str]] = [
    ["--burst 3"],
    ["--limit 5/20ms", "--limit 5units/20ms --cost-field 3", "--limit 10units/20ms --cost 2", "--limit 2/20ms@UTC"],
    ["--jitter 1ms", "--jitter poisson"],
    ["--ramp 30ms=250/s", "--at 00:00=2ms --at 12:00=3ms"],
    ["--batch 3", "--batch-bytes 200", "--batch 4 --batch-wait 3ms"],
    ["-b 0", "-b 3", "--buffer-bytes 1K"],
    ["-o drop-oldest", "-o drop-newest", "-o fail"],
    ["--max-age 30ms"],
    ["--key-field 2", "--key key[0-9]", "--key-field 2 --fields", "--key-field 2 --key-limit 2/9ms",
     "--key-field 2 --key-field @file"],
    ["--debounce 3ms", "--unique"],
    ["--drop", "--pass #1", "--mark-drops", "--lockstep"],
    ["--replay", "--replay --speed 4"],
    ["--id 4", "--id 0", "--id 2 --id 4"],
    ["--share name --store store"],
    ["--state state", "--state state -f --once", "--grace 1s"],
    ["--linger", "--stats", "--control socket", "--wait-at-most 1m"],
]
COMMANDS = ["", "-j 3", "--retry 1 --retry-delay 1ms", "-j 2 --halt", "--timeout 1m"]
COMMANDS += ["-j 3 --backoff --retry-delay 1ms", "-j 3 --jobs-per-key 1 --retry 1 --retry-delay 1ms", "--halt-after 2"]
COMMANDS += ["-j 3 --backoff-on 1 --retry-delay 10us", "-j 3 --adapt", "-j 3 -k", "-j 3 -k --retry 1 --retry-delay 1ms"]
COMMANDS += ["--shared-jobs 2", "--shared-jobs 3 -k --retry 1 --retry-delay 1ms", "--retry forever --retry-on 75 --retry-delay 1ms"]
SCRIPT = '{ echo Pace-Cost: 2 >&3; } 2> /dev/null; case "$*" in *"#17 "*) exit 1;; *"#5 "*) exit $((75 * (PACE_ATTEMPT < 3)));; esac'
WORKERS = ["--workers 1", "--workers 3", "--workers 2 -j 5 -k", "--workers 2 --retry 1 --retry-delay 1ms --timeout 1m"]
WORKERS += ["--workers 2 --shared-jobs 3"]
WORKER = """{seq, cost: 2} + (.attempt as $n | (.records // [.record]) | join(" ")
    | if test("#17 ") then {error: "no"} elif test("#5 ") and $n < 3 then {retry_after: 0.001} else {} end)"""


@dataclass
class Release:
    text: bytes
    time: float | None


def record(number: int) -> bytes:
    return b"10:00:00.%03d key%d 1 #%d %s\n" % (number * 2, number % KEYS, number, b"x" * (number * 7 % 90))


def number_of(text: bytes) -> int:
    return int(text.split(b"#")[1].split()[0])


class Trial:
    def __init__(self, binary: str, seed: int, folder: Path) -> None:
        self.folder = folder
        chance = random.Random(seed)
        self.records = [record(n) for n in range(chance.randint(20, 50))]
        self.source = chance.choice(KINDS)
        self.ending = chance.choice(["input", "count", "signal"])
        self.lines_before_signal = chance.randint(1, 8)
        self.tries_first = chance.random() < 0.3
        while True:
            chosen = [chance.choice(group) for group in chance.sample(GROUPS, chance.randint(3, 6))]
            runs_commands = chance.random() < 0.35
            self.style = "--json" if runs_commands else chance.choice(["-p", "-t elapsed", "--json"])
            chosen += [self.style, "--undelivered rest", f"-n {chance.randint(1, 9)}" if self.ending == "count" else ""]
            if runs_commands and chance.random() < 0.3:
                chosen.append(f"{chance.choice(WORKERS)} -x jq -c --unbuffered '{WORKER}'")
            elif runs_commands:
                chosen.append(f"{chance.choice(COMMANDS)} -x sh -c '{SCRIPT}' sh {{}}")
            # A timetable takes the place of the pace.
            pace = [] if any(choice.startswith("--at") for choice in chosen) else ["-i", f"{INTERVAL}"]
            self.words = [binary, *pace, *shlex.split(" ".join(chosen))]
            if subprocess.run(self.words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True).returncode != 2:
                break

    def has(self, prefix: str) -> bool:
        return any(word.startswith(prefix) for word in self.words)

    def describe(self) -> str:
        return f"{self.source}, ended by {self.ending}: {shlex.join(self.words[1:])}"

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() if path.is_file() else b"" for path in self.folder.rglob("*")}

    def check_dry_run(self) -> None:
        """A dry run changes no file, keeps the same pace, and counts the records that it does not show."""
        before = self.files()
        words = [self.words[0], "--dry-run", *self.words[1:]]
        dry = subprocess.run(words, cwd=self.folder, input=b"".join(self.records), capture_output=True)
        assert dry.returncode in {0, 3 if self.has("fail") else 0}, ("dry run", dry.returncode, dry.stderr)
        assert self.files() == before, "the dry run changed a file"
        releases = [release for line in dry.stdout.splitlines(keepends=True) if (release := self.parse(line))]
        shown = [release.text for release in releases]
        assert len(set(shown)) == len(shown) and set(shown) <= set(self.records), ("dry run", shown)
        # Under --debounce every record has to wait, and with -b 0 none may.
        is_all_dropped = b"; %d more would be dropped" % len(self.records) in dry.stderr
        assert shown or is_all_dropped and self.has("--debounce") and "-b 0" in self.describe(), ("dry run", dry.stderr)
        # For a batch of a command, only the first record is shown.
        if not (self.has("-x") and self.has("--batch") or self.has("-n") or self.has("fail")):
            dropped = re.search(rb"(\d+) more would be dropped", dry.stderr)
            assert len(shown) + (int(dropped[1]) if dropped else 0) == len(self.records), ("dry run", dry.stderr)
        self.check_order_and_pace(releases, by_file=False)

    def run(self) -> None:
        if self.tries_first:
            self.check_dry_run()
        first, second = self.records[:IN_FIRST_PART], self.records[IN_FIRST_PART:]
        source = Source(self.source, self.folder, b"".join(first), b"".join(second))
        with source.feed(self.words) as pace:
            assert pace.stdout is not None and pace.stderr is not None
            lines = []
            if self.ending == "signal":
                lines += [pace.stdout.readline() for _ in range(self.lines_before_signal)]
                pace.terminate()
            lines += pace.stdout.readlines()
            messages = pace.stderr.read()
        allowed = {0, 3 if self.has("fail") else 0, 123 if self.has("-x") else 0}
        assert pace.returncode in allowed | {-signal.SIGTERM if self.ending == "signal" else 0}, (pace.returncode, messages)
        rest = (self.folder / "rest").read_bytes() + source.take_unread()
        releases = [release for line in lines if line and (release := self.parse(line))]
        if self.has("-k") and not self.has("--batch"):
            numbers = [number_of(release.text) for release in releases]
            assert numbers == sorted(numbers), f"results out of order: {numbers}"
        if self.has("--state") and self.has("-k"):
            # The next run writes the results that were kept, and sends the records that are still to do.
            later = self.run_again(["0", "-k", "--json", "-x", "true"])
            rest = (self.folder / "rest").read_bytes()
            rest += b"".join(json.loads(line)["record"].encode() + b"\n" for line in later.splitlines())
        elif self.has("--state"):
            rest = (self.folder / "rest").read_bytes() + self.run_again(["0", "-p"])
        if self.has("--state") and self.has("--id") and not self.has("--once"):
            # A failed record that has been saved is still to do, and the later run has sent it.
            rest = rest.removeprefix((self.folder / "rest").read_bytes())
        self.check_accounts(releases, rest)
        self.check_order_and_pace(releases, by_file=self.has("@file") and self.source == "two files")

    def run_again(self, options: list[str]) -> bytes:
        """Finishes the job. A followed pipe brings nothing new, because its records have been kept."""
        words = [self.words[0], "--state", "state"]
        words += [word for pair in zip(self.words, self.words[1:]) if pair[0] == "--id" for word in pair]
        if not self.has("--once"):
            text = b"".join(self.records[::-1] * 2 if self.has("--id") else self.records)
            return subprocess.run(words + options, cwd=self.folder, input=text, capture_output=True).stdout
        with open(self.folder / "one" if self.source == "redirection" else os.devnull) as stdin:
            words += ["-f", "--once", *options[:1], *{"file": ["one"], "two files": ["one", "two"]}.get(self.source, [])]
            return subprocess.run(words + options[1:], cwd=self.folder, stdin=stdin, capture_output=True).stdout

    def parse(self, line: bytes) -> Release | None:
        if b" dropped" in line:
            return None
        if self.style == "-p":
            return Release(line, None)
        if self.style != "--json":
            stamp, text = line.split(b" ", 1)
            return Release(text, float(stamp))
        entry = json.loads(line)
        time = datetime.fromisoformat(entry["released"]).timestamp()
        return None if "error" in entry else Release(entry["record"].encode() + b"\n", time)

    def check_accounts(self, releases: list[Release], rest: bytes) -> None:
        kept = rest.splitlines(keepends=True)
        if self.has("--lockstep") and not self.has("-x") and self.ending == "signal":
            # What was still in the pipe counts as unsent, and is read all the same.
            kept = [text for text in kept if all(text != release.text for release in releases[-4:])]
        seen = sorted([release.text for release in releases] + kept)
        assert seen == self.records, f"lost, torn or doubled: {[number_of(text) for text in seen]}"

    def check_order_and_pace(self, releases: list[Release], by_file: bool) -> None:
        # Commands end in any order, so their records are judged by their starts.
        if self.has("-x"):
            releases = sorted(releases, key=lambda release: release.time or 0)
        keys = KEYS if self.has("--key") else 1
        # A shared turn may be used up to 50 ms late, and the wall clock is read to a tenth of a millisecond.
        slack = 0.05 if self.has("--share") else 0.0002 if self.style == "--json" else 0.000002
        # A ramp makes up for a delay of up to 10 ms, as a rate does.
        catch_up = 0.01 if self.has("--ramp") else 0
        lanes: dict[tuple[int, bool], list[Release]] = {}
        for release in releases:
            number = number_of(release.text)
            is_in_second_file = by_file and number >= IN_FIRST_PART
            lanes.setdefault((number % keys, is_in_second_file), []).append(release)
        for lane in lanes.values():
            lane = [release for release in lane if not (self.has("--pass") and b"#1" in release.text)]
            numbers = [number_of(release.text) for release in lane]
            assert numbers == sorted(numbers), f"out of order: {numbers}"
            # Random gaps may be as short as they like.
            turns = [] if self.has("poisson") else self.turns(lane)
            for first, time in enumerate(turns):
                for count, later in enumerate(turns[first:], start=-2 if self.has("--burst") else 0):
                    assert later - time >= count * INTERVAL - slack - catch_up, f"early: {turns}"
        turns = self.turns(releases)
        if self.has("--limit"):
            assert all(b - a >= 0.02 - slack for a, b in zip(turns, turns[5:])), f"over the limit: {turns}"

    def turns(self, releases: list[Release]) -> list[float]:
        times = [release.time for release in releases if release.time is not None]
        return sorted(set(times) if self.has("--batch") else times)


def main(binary: str, first: int, count: int) -> int:
    def attempt(seed: int) -> bool:
        with tempfile.TemporaryDirectory(prefix="pace-trial-") as folder:
            kind: type[Trial | CopyTrial] = CopyTrial if seed % 10 == 0 else Trial
            trial = kind(binary, seed, Path(folder))
            try:
                trial.run()
            except (AssertionError, ValueError, LookupError, OSError) as error:
                print(f"seed {seed}, {trial.describe()}\n  {error!r}")
                return False
        return True

    with ThreadPoolExecutor(3) as pool:
        passed = sum(pool.map(attempt, range(first, first + count)))
    print(f"{passed} of {count} trials kept the guarantees")
    return 0 if passed == count else 1


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    sys.exit(main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]), int(sys.argv[3])))
