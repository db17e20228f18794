"""Kills eight processes that share slots at seeded random moments, and checks that no slot is used twice or lost.

Usage: slots.py BINARY SEED KILLS [STORE]. Without STORE, the store is a temporary directory.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROCESSES = 8
SLOTS = 3
# The lock on a file of the slot's own shows whether two commands ever have that slot at once.
SCRIPT = "flock -n slot.$PACE_SLOT sleep 0.03; case $? in 0) echo $PACE_SLOT >> used;; 1) echo $PACE_SLOT >> twice;; esac"


def start(binary: str, store: str, folder: Path, chance: random.Random) -> subprocess.Popen[bytes]:
    caller = chance.choice([["wait", "x"], ["--tick", "--share", "x"], ["200/s", "--tick", "-j", "2", "--share", "x"]])
    words = [binary, *caller, "-q", "--store", store, "--shared-jobs", f"{SLOTS}", "-x", "sh", "-c", SCRIPT]
    return subprocess.Popen(words, cwd=folder, start_new_session=True)


def kill(process: subprocess.Popen[bytes], with_commands: bool) -> None:
    if process.poll() is None:
        (os.killpg if with_commands else os.kill)(process.pid, signal.SIGKILL)
    process.wait()


def main(binary: str, seed: int, kills: int, store: str) -> None:
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory(prefix="pace-slots-") as name:
        folder = Path(name)
        processes = [start(binary, store, folder, chance) for _ in range(PROCESSES)]
        try:
            while not (folder / "used").exists():
                time.sleep(0.02)
            for _ in range(kills):
                time.sleep(chance.uniform(0, 0.2))
                index = chance.randrange(PROCESSES)
                kill(processes[index], with_commands=chance.random() < 0.5)
                processes[index] = start(binary, store, folder, chance)
        finally:
            for process in processes:
                kill(process, with_commands=False)
        last_kill = time.monotonic()
        status = [binary, "ctl", "--share", "x", "--store", store, "status", "--json"]
        while (report := json.loads(subprocess.check_output(status, cwd=folder)))["slots"] or report["waiting_for_slot"]:
            assert time.monotonic() < last_kill + 60, f"still taken: {report}"
            time.sleep(0.1)
        used = (folder / "used").read_text().split()
        assert not (folder / "twice").exists(), f"used twice: {(folder / 'twice').read_text().split()}"
        assert max(map(int, used)) <= SLOTS, f"beyond {SLOTS}: {used}"
        waited = time.monotonic() - last_kill
        print(f"{kills} kills, {len(used)} commands: never more than {SLOTS} at once, and all slots are free after {waited:.1f} s")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]), int(sys.argv[3]), (sys.argv[4:] + ["store"])[0])
