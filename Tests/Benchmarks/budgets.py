"""Sends prompts to a server that limits tokens, with estimates that average twice the true cost."""

import random
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

TOKENS = 30_000
SECONDS = 2
ESTIMATE = 2000
JOBS = 16
SERVER = Path(__file__).parent.parent / "Servers" / "tokens.py"
ASK = 'cost=$(curl -gs -D /dev/fd/3 --url "$1") && echo "Pace-Cost: $cost" >&3'

Client = Callable[[list[str]], None]


def pace_client(binary: str) -> Client:
    def run(urls: list[str]) -> None:
        words = [binary, "-q", "--limit", f"{TOKENS}units/{SECONDS}s", "--cost", f"{ESTIMATE}", "--backoff", "-j", f"{JOBS}"]
        subprocess.run([*words, "-x", "sh", "-c", ASK, "sh", "{}"], input="\n".join(urls), text=True, check=True)

    return run


def settling_client(urls: list[str]) -> None:
    """Reserves the estimate before each request, and settles at the true cost afterwards."""
    lock = threading.Lock()
    reservations: list[list[float]] = []

    def ask(url: str) -> None:
        with lock:
            while sum(cost for moment, cost in reservations if moment > time.monotonic() - SECONDS) + ESTIMATE > TOKENS:
                time.sleep(0.002)
            reservations.append(reservation := [time.monotonic(), ESTIMATE])
        try:
            reservation[1] = int(urlopen(url).read())
        except HTTPError as refusal:
            reservation[1] = 0
            time.sleep(float(refusal.headers["Retry-After"]))
            ask(url)

    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(ask, urls))


def time_and_refusals(client: Client) -> tuple[float, float]:
    """The seconds that 300 prompts take, and the share of the requests that were refused."""
    chance = random.Random(1)
    with subprocess.Popen([sys.executable, SERVER, f"{TOKENS}", f"{SECONDS}"], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        port = server.stdout.readline().strip()
        began = time.monotonic()
        try:
            client([f"http://127.0.0.1:{port}/{chance.randint(100, ESTIMATE - 100)}" for _ in range(300)])
        finally:
            server.terminate()
        seconds, statuses = time.monotonic() - began, server.stdout.read().split()
    return seconds, statuses.count("429") / len(statuses)
