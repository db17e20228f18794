"""Runs clients with real curl against a server whose limit they have to find."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CEILING = 40
JOBS = 8
SERVER = Path(__file__).parent.parent / "Servers" / "hidden.py"

# A client gets the URL, and a function that says whether it has to go on.
Client = Callable[[str, Callable[[], bool]], None]


@dataclass
class Score:
    accepted: int
    refused: int
    seconds: float

    @property
    def share_refused(self) -> float:
        return self.refused / (self.accepted + self.refused)


def pace_client(binary: str, option: str) -> Client:
    def run(url: str, goes_on: Callable[[], bool]) -> None:
        words = [binary, "-q", f"{CEILING}/s", option, "-j", f"{JOBS}", "--tick", "-x", "curl", "-gfs", "-D", "/dev/fd/3"]
        with subprocess.Popen([*words, "--url", url + "{}"], stderr=subprocess.DEVNULL) as pace:
            while goes_on():
                time.sleep(0.05)
            pace.terminate()

    return run


def halving_client(url: str, goes_on: Callable[[], bool]) -> None:
    """Halves its rate at each refusal, and adds a quarter of a request a second at each success."""
    rate, slots = float(CEILING), threading.Semaphore(JOBS)

    def request() -> None:
        nonlocal rate
        is_refused = subprocess.run(["curl", "-gfs", "--url", url]).returncode != 0
        rate = max(rate / 2, 1) if is_refused else min(rate + 0.25, CEILING)
        slots.release()

    with ThreadPoolExecutor(JOBS) as pool:
        while goes_on() and slots.acquire():
            pool.submit(request)
            time.sleep(1 / rate)


def score(client: Client, kind: str, seconds: float, successes: int) -> Score:
    """Lets a client work until the time is up or it has had enough successes."""
    with subprocess.Popen([sys.executable, str(SERVER), kind], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        log = server.stdout
        url = f"http://127.0.0.1:{log.readline().strip()}/"
        result = Score(0, 0, 0)

        def count() -> None:
            for status, moment in map(str.split, log):
                if float(moment) < seconds and result.accepted < successes:
                    result.accepted += status == "200"
                    result.refused += status != "200"
                    result.seconds = float(moment)

        reader = threading.Thread(target=count)
        reader.start()
        deadline = time.monotonic() + seconds + 0.3
        client(url, lambda: time.monotonic() < deadline and result.accepted < successes)
        server.terminate()
        reader.join()
    return result
