"""Loads rows into SQLite through workers, while pace and the workers are killed at seeded random moments.

Usage: workers.py BINARY SEED ROWS. The pace is 500 rows a second.
"""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

WORKERS = 2
# The table has no key, so that a repeated row shows. The worker tells its process id, so that it can be killed.
WORKER = """
import json, os, sqlite3, sys
database = sqlite3.connect("rows.db", isolation_level=None, timeout=60)
database.execute("PRAGMA synchronous = OFF")
with open("worker" + os.environ["PACE_SLOT"], "w") as file:
    file.write(str(os.getpid()))
for line in sys.stdin:
    if line.strip():
        task = json.loads(line)
        database.execute("INSERT INTO rows VALUES (?, ?)", (task["seq"], int(task["row"]["id"])))
        print(json.dumps({"seq": task["seq"]}), flush=True)
"""


class Load:
    def __init__(self, binary: str, folder: Path, chance: random.Random) -> None:
        self.binary, self.folder, self.chance = binary, folder, chance
        self.kills_of_pace = self.kills_of_workers = 0

    def kill_worker(self, pace: int) -> None:
        with suppress(OSError, ValueError):
            worker = int((self.folder / f"worker{self.chance.randint(1, WORKERS)}").read_text())
            parent = subprocess.run(["ps", "-o", "ppid=", "-p", f"{worker}"], capture_output=True).stdout
            if int(parent) == pace:
                os.kill(worker, signal.SIGKILL)
                self.kills_of_workers += 1

    def run_for_a_while(self) -> bool:
        """Says whether the job is finished."""
        words = [self.binary, "-q", "500/s", "--workers", f"{WORKERS}", "--state", "state", "--csv", "rows.csv"]
        pace = subprocess.Popen([*words, "-x", sys.executable, "-c", WORKER], cwd=self.folder, stderr=subprocess.PIPE)
        for _ in range(self.chance.randint(1, 5)):
            time.sleep(self.chance.uniform(0, 0.4))
            self.kill_worker(pace.pid)
        time.sleep(self.chance.uniform(0, 0.4))
        pace.kill()
        # The workers have its stderr, so this waits until they have seen the end of their input.
        messages = pace.communicate()[1]
        assert pace.returncode in (0, 123, -signal.SIGKILL) or b"3 workers in a row" in messages, messages
        self.kills_of_pace += pace.returncode == -signal.SIGKILL
        return pace.returncode == 0


def main(binary: str, seed: int, count: int) -> None:
    with tempfile.TemporaryDirectory(prefix="pace-workers-") as name:
        folder = Path(name)
        (folder / "rows.csv").write_text("id,note\n" + "".join(f'{n},"a, b"\n' for n in range(1, count + 1)))
        with closing(sqlite3.connect(folder / "rows.db", isolation_level=None)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("CREATE TABLE rows (seq, id)")
            load = Load(binary, folder, random.Random(seed))
            while not load.run_for_a_while():
                pass
            rows = database.execute("SELECT seq, id FROM rows").fetchall()
    assert set(rows) == {(n, n) for n in range(1, count + 1)}, "a row is missing, or has another's number"
    repeats, open_requests = len(rows) - count, load.kills_of_pace * WORKERS + load.kills_of_workers
    assert repeats <= open_requests, f"{repeats} rows were repeated, but at most {open_requests} requests were open"
    print(f"{count} rows, {load.kills_of_pace} kills of pace, {load.kills_of_workers} of workers: none lost, {repeats} repeated")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]), int(sys.argv[3]))
