"""Ways to measure a command. Linux only: they lean on socket time stamps and /proc."""

import os
import socket
import statistics
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SO_TIMESTAMPNS = 35


@dataclass
class Trace:
    """When a command wrote, by the kernel's clock, and what that cost."""

    writes: list[tuple[int, int]]  # nanoseconds, lines
    core_share: float

    def gaps(self) -> list[float]:
        """Seconds from each line to the next."""
        times = [moment for moment, lines in self.writes for _ in range(lines)]
        return [(later - earlier) / 1e9 for earlier, later in zip(times, times[1:])]

    def rate(self) -> float:
        """Lines a second, from the first write to the last."""
        lines = sum(count for _, count in self.writes) - self.writes[0][1]
        return lines * 1e9 / (self.writes[-1][0] - self.writes[0][0])

    def fullest_second(self) -> int:
        most = held = oldest = 0
        for moment, lines in self.writes:
            held += lines
            while self.writes[oldest][0] <= moment - 10**9:
                held -= self.writes[oldest][1]
                oldest += 1
            most = max(most, held)
        return most


def trace(*commands: list[str]) -> Trace:
    """Runs commands side by side, their output on a packet socket that stamps each write as it is made."""
    receiver, sender = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    receiver.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 22)
    began = time.monotonic()
    children = [subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=sender.fileno()) for words in commands]
    sender.close()
    writes: list[tuple[int, int]] = []
    space = bytearray(1 << 20)
    while True:
        size, extras, _, _ = receiver.recvmsg_into([space], 64)
        if size == 0:
            break
        seconds, nanoseconds = struct.unpack("qq", extras[0][2])
        writes.append((seconds * 10**9 + nanoseconds, space.count(b"\n", 0, size)))
    cpu = sum(finish(child) for child in children)
    return Trace(sorted(writes), cpu / (time.monotonic() - began))


def finish(child: subprocess.Popen[bytes]) -> float:
    """Waits for a command that must succeed, and returns its processor time."""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise SystemExit(f"exit {child.returncode} from {child.args!r}")
    return float(usage.ru_utime + usage.ru_stime)


def wall_time(words: list[str], statuses: tuple[int, ...] = (0,)) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 1)]
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(words[0], words, os.environ, file_actions=quiet), 0)
    elapsed = time.perf_counter() - began
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise SystemExit(f"status {status} from {words}")
    return elapsed


def race(ours: list[str], theirs: list[str], rounds: int, statuses: tuple[int, ...] = (0,)) -> tuple[float, float]:
    """Median wall times of two commands that take turns, so that both meet the same noise."""
    pairs = [(wall_time(ours, statuses), wall_time(theirs)) for _ in range(rounds)]
    return statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs)


def shell(script: str) -> list[str]:
    return ["/bin/bash", "-c", script]


def intake(words: list[str], source: str) -> tuple[float, int]:
    """How long a command that then goes on waiting takes to read all of a pipe, and its peak memory by then."""
    began = time.perf_counter()
    writer = subprocess.Popen(shell(source), stdout=subprocess.PIPE)
    reader = subprocess.Popen(words, stdin=writer.stdout, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    finish(writer)
    while proc_field(Path(f"/proc/{reader.pid}"), "State") != "S":
        pass
    elapsed = time.perf_counter() - began
    peak = int(proc_field(Path(f"/proc/{reader.pid}"), "VmHWM")) * 1024
    reader.terminate()
    reader.communicate()
    return elapsed, peak


def peak_memory(command: str, source: str, scratch: Path) -> int:
    report = scratch / "peak"
    wall_time(shell(f"{source} | /usr/bin/time -f %M -o {report} {command} | cat"))
    return int(report.read_text()) * 1024


def instruction_count(words: list[str], scratch: Path) -> int:
    """How many instructions a command executes, as callgrind counts them."""
    report = scratch / "callgrind"
    subprocess.run(["valgrind", "--tool=callgrind", f"--callgrind-out-file={report}", *words], check=True, capture_output=True)
    return next(int(line.split()[1]) for line in report.read_text().splitlines() if line.startswith("totals:"))


def start_times(words: list[str], program: str, scratch: Path) -> list[float]:
    """When a command's children call exec, as strace sees it."""
    log = scratch / "starts"
    subprocess.run(["strace", "-f", "--seccomp-bpf", "-ttt", "-e", "execve", "-o", log, *words], check=True)
    return [float(line.split()[1]) for line in log.read_text().splitlines() if f'/{program}", [' in line]


def wake_ups(words: list[str], given: bytes, seconds: float) -> int:
    """Context switches in all threads of a command that has been given some input, and half a second to settle."""
    child = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert child.stdin is not None
    child.stdin.write(given)
    child.stdin.flush()

    def switches() -> dict[str, int]:
        fields = ("voluntary_ctxt_switches", "nonvoluntary_ctxt_switches")
        tasks = Path(f"/proc/{child.pid}/task").iterdir()
        return {task.name: sum(int(proc_field(task, field)) for field in fields) for task in tasks}

    time.sleep(0.5)
    before = switches()
    time.sleep(seconds)
    after = switches()
    child.terminate()
    child.communicate()
    return sum(count - before.get(task, 0) for task, count in after.items()) + len(before.keys() - after.keys())


def following_time(words: list[str], paths: list[Path], writes: int) -> float:
    """The processor time of a command that follows files, from its start until it has passed on so many writes."""
    for path in paths:
        path.write_text("first\n")
    child = subprocess.Popen([*words, *paths], stdout=subprocess.PIPE)
    assert child.stdout is not None
    for _ in paths:
        child.stdout.readline()
    time.sleep(0.2)
    for number in range(writes):
        with paths[number * 7 % len(paths)].open("a") as file:
            file.write(f"{number}\n")
        child.stdout.readline()
    child.terminate()
    usage = os.wait4(child.pid, 0)[2]
    return float(usage.ru_utime + usage.ru_stime)


def proc_field(task: Path, name: str) -> str:
    lines = (task / "status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(name + ":"))


@contextmanager
def redis(scratch: Path) -> Iterator[str]:
    """A server of our own on a free port of the loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", str(scratch)]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as server:
        assert server.stdout is not None
        if not any(b"Ready to accept" in line for line in server.stdout):
            raise SystemExit("redis-server did not start")
        try:
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.terminate()
