"""Interrupts a job that collects results, and compares its file with that of a job that was left alone.

Usage: results.py BINARY SEED COUNT. The job is killed COUNT times, and loses its power COUNT times. Then both
happen as often to a job under --id, whose list is shuffled and grows between the runs.
"""

import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

JOBS = 8
RECORDS = 120
LINES = [f"key{n * n % 11} {n}\n" for n in range(1, RECORDS + 1)]
# A result has from 0 bytes to 1 MB. Every thirteenth record is refused once, with a body that must not be kept.
SCRIPT = """
n=${1#* }
if [ $((n % 13)) = 0 ] && [ $PACE_ATTEMPT = 1 ]; then echo refused; echo 'Retry-After: 0.02' >&3; exit 75; fi
sleep 0.0$((n * n % 10)); echo $n >> ran
yes $n | head -c $((n % 40 == 1 ? 1000000 : n % 5 * n * n))
"""


class Job:
    def __init__(self, binary: str, folder: Path) -> None:
        self.folder = folder
        (folder / "in").write_text("".join(LINES))
        self.listed = RECORDS // 2
        (folder / "ran").touch()
        self.words = [binary, "-q", "5ms", "--key-field", "1", "-k", "-j", f"{JOBS}", "--backoff", "--state", "state"]
        self.words += ["--output", "out", "in", "-x", "sh", "-c", SCRIPT, "sh", "{}"]

    def shuffle(self, chance: random.Random, growth: int) -> None:
        """Makes it a job under --id, and gives it a longer list in another order."""
        self.words[1:1] = [] if "--id" in self.words else ["--id", "2"]
        self.listed = min(self.listed + growth, RECORDS)
        (self.folder / "in").write_text("".join(chance.sample(LINES[: self.listed], self.listed)))

    def finish(self) -> bytes:
        subprocess.run(self.words, cwd=self.folder, check=True)
        assert {path.name for path in self.folder.glob(".state*")} <= {".state.ids"}, "something is left beside the state"
        return (self.folder / "out").read_bytes()

    def kill_after(self, seconds: float, tracer: list[str]) -> bool:
        """Says whether the kill came before the end of the job."""
        process = subprocess.Popen([*tracer, *self.words], cwd=self.folder, stderr=subprocess.PIPE)
        # A kill while strace is still starting would leave a helper of strace behind, which never closes stderr.
        while tracer and process.poll() is None and Path(f"/proc/{process.pid}/comm").read_text() != "pace\n":
            time.sleep(0.001)
        time.sleep(seconds)
        process.kill()
        # Its commands have its stderr, so this waits for them too.
        messages = process.communicate()[1]
        assert process.returncode in (0, -signal.SIGKILL), messages
        return process.returncode != 0

    def lose_power_after(self, seconds: float, chance: random.Random) -> bool:
        """Kills the job, and then takes from each file a random part of what was written after its last sync."""
        sizes = {path.name: path.stat().st_size for path in self.folder.iterdir()}
        log = self.folder / "trace"
        log.write_text("")
        # With -D the process that is started, and killed, is pace itself.
        tracer = ["strace", "-Dfqqy", "-b", "execve", "-s0", "-o", f"{log}"]
        tracer += ["-e", "write,fsync,ftruncate,rename,renameat,unlink"]
        if not self.kill_after(seconds, tracer):
            return False
        for name, size in synced_sizes(log.read_text(), sizes).items():
            path = self.folder / name
            if re.match(r"out|\.?state", name) and path.exists() and size < (whole := path.stat().st_size):
                os.truncate(path, chance.randint(size, whole))
                # Some file systems keep the size, and fill the lost part with NULs.
                if chance.random() < 0.3:
                    os.truncate(path, whole)
        return True


def synced_sizes(trace: str, before: dict[str, int]) -> dict[str, int]:
    """How much of each file is on the disk for certain, according to a trace of the system calls."""
    sizes, synced = dict(before), dict(before)
    begun: dict[str, tuple[str, str, str, int]] = {}
    for line in trace.splitlines():
        thread, call = line.split(maxsplit=1)
        if found := re.match(r"(write|fsync|ftruncate)\(\d+<[^>]*/([^/>]+)>(?:, (\d+))?", call):
            begun[thread] = (found[1], found[2], found[3], sizes.get(found[2], 0))
        elif found := re.match(r'(rename|unlink)[^"]*"(?:[^"]*/)?([^"/]+)"', call):
            begun[thread] = (found[1], found[2], "", 0)
        if not (result := re.search(r"= (\d+)$", call)) or thread not in begun:
            continue
        kind, name, argument, size_at_start = begun.pop(thread)
        if kind == "write":
            sizes[name] = sizes.get(name, 0) + int(result[1])
            synced.setdefault(name, 0)
        elif kind == "fsync":
            synced[name] = max(synced.get(name, 0), size_at_start)
        elif kind == "ftruncate":
            sizes[name], synced[name] = int(argument), min(synced.get(name, 0), int(argument))
        elif kind == "rename":
            sizes["state"], synced["state"] = sizes.pop(name), synced.pop(name)
        else:
            sizes[name] = synced[name] = 0
    # A rename whose end the trace does not show may have happened, and has then put a synced file in place.
    if any(call[0] == "rename" for call in begun.values()):
        del synced["state"]
    return synced


def main(binary: str, seed: int, count: int) -> None:
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory(prefix="pace-results-") as folder:
        began = time.monotonic()
        expected = Job(binary, Path(folder)).finish()
        longest = (time.monotonic() - began) / 2
    assert len(expected) > 3_000_000 and b"refused" not in expected
    for has_ids, is_power_cut in product((False, True), repeat=2):
        left = count
        while left > 0:
            with tempfile.TemporaryDirectory(prefix="pace-results-") as folder:
                job, before = Job(binary, Path(folder)), left
                while left > 0:
                    moment = chance.uniform(0, longest)
                    if has_ids:
                        job.shuffle(chance, 20)
                    if not (job.lose_power_after(moment, chance) if is_power_cut else job.kill_after(moment, [])):
                        break
                    left -= 1
                if has_ids:
                    job.shuffle(chance, RECORDS)
                # Under --id the results come in another order, so only their bytes are counted.
                found, wanted = (sorted(text) if has_ids else list(text) for text in (job.finish(), expected))
                assert found == wanted, "the file differs from that of an undisturbed job"
                repeats = len((job.folder / "ran").read_text().split()) - RECORDS
                assert is_power_cut or repeats <= JOBS * (before - left), f"{repeats} commands were repeated"
        blows = ("power cuts" if is_power_cut else "kills") + " under --id" * has_ids
        print(f"{count} {blows}: the file has the results of an undisturbed job")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]), int(sys.argv[3]))
