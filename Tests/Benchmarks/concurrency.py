"""Runs pace with real curl against a server that limits how many requests are open, or how many come in a second."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

SERVER = Path(__file__).parent.parent / "Servers" / "busy.py"


@dataclass
class Row:
    server: str
    options: str
    # The options of the peer, or the least possible time in seconds.
    peer: str | float
    most: float
    requests: int = 400
    runs: int = 1


ROWS = [
    *(Row(f"4 0.2 0.2{wait}", f"0 -j {jobs}", "0 -j 4", 1.3) for wait in ("", " 1") for jobs in (8, 32)),
    Row("8 0.1 1 1", "0 -j 50", "0 -j 8", 1.3),
    *(Row(f"4 0.2 0.2{wait}", "0 -j 8", "0 -j 4", 1.6, runs=2) for wait in ("", " 1")),
    *(Row(f"8,2,8 0.2 0.2{wait}", "0 -j 16", 30, 1.5, requests=900) for wait in ("", " 1")),
    Row("20/s 0.2 0.2 1", "0 -j 8", 20.2, 1.14 * 1.1),
    Row("20/s 1.5 1.5 1", "0 -j 50", 21.5, 1.05 * 1.1),
]


def job_time(binary: str, server: str, options: str, requests: int, runs: int = 1) -> float:
    """The time until all of several runs, which divide the requests among them, have succeeded."""
    with subprocess.Popen([sys.executable, str(SERVER), *server.split()], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        url = f"http://127.0.0.1:{process.stdout.readline().strip()}/"
        words = [binary, "-q", *options.split(), "--backoff", "--tick", "-n", f"{requests // runs}"]
        began = time.monotonic()
        clients = [subprocess.Popen([*words, "-x", "curl", "-gfs", "-D", "/dev/fd/3", "--url", url + "{}"]) for _ in range(runs)]
        statuses = [client.wait() for client in clients]
        process.terminate()
    if any(statuses):
        raise SystemExit(f"statuses {statuses} from {words}")
    return time.monotonic() - began


def times(binary: str, row: Row) -> tuple[float, float]:
    ours = job_time(binary, row.server, row.options, row.requests, row.runs)
    return ours, job_time(binary, row.server, row.peer, row.requests) if isinstance(row.peer, str) else row.peer
