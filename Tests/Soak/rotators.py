"""Follows the logs of real programs that rotate by themselves, and checks that each line comes exactly once.

Usage: rotators.py BINARY [NAME...]. The runs of pace lie between zero and three rotations apart, as runs from cron do.
Each set-up is tried with the name of its log, and with a pattern.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

FILE_SIZE = 4096
LINE_SIZE = 64
JARS = ":".join(f"/usr/share/java/log4j-{part}.jar" for part in ("api", "core"))
JAVA = """
import java.io.*;
public class Writer {
    public static void main(String[] words) throws IOException {
        var log = org.apache.logging.log4j.LogManager.getRootLogger();
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) log.error(line);
    }
}
"""
LOG4J = """<Configuration><Appenders><RollingFile name="file" fileName="logs/app.log" filePattern="logs/PATTERN">
<PatternLayout pattern="%m%n"/><SizeBasedTriggeringPolicy size="4KB"/><DefaultRolloverStrategy max="99"/>
</RollingFile></Appenders><Loggers><Root level="info"><AppenderRef ref="file"/></Root></Loggers></Configuration>"""
HANDLER = f"""
import gzip, logging.handlers, os, shutil, sys
handler = logging.handlers.RotatingFileHandler("logs/app.log", maxBytes={FILE_SIZE}, backupCount=99)
def compress(source, target):
    with open(source, "rb") as plain, gzip.open(target, "wb") as packed: shutil.copyfileobj(plain, packed)
    os.remove(source)
if sys.argv[1:]: handler.namer, handler.rotator = lambda name: name + ".gz", compress
logging.root.addHandler(handler)
for line in sys.stdin: logging.error(line.rstrip())
"""
LOGURU = f"""
import sys
from loguru import logger
logger.remove()
logger.add("logs/app.log", rotation={FILE_SIZE}, compression=(sys.argv + [None])[1], format="{{message}}")
for line in sys.stdin: logger.info(line.rstrip())
"""


class Setup(NamedTuple):
    """A program that logs the lines of its standard input into the folder `logs`."""

    words: list[str]
    files: dict[str, str] = {}
    log: str = "app.log"
    pattern: str = "*.log"


def log4j(pattern: str) -> Setup:
    words = ["java", "-cp", JARS, "-Dlog4j.configurationFile=log4j2.xml", "Writer.java"]
    return Setup(words, {"Writer.java": JAVA, "log4j2.xml": LOG4J.replace("PATTERN", pattern)})


SETUPS = {
    "svlogd": Setup(["svlogd", "-l", "100", "logs"], {"logs/config": f"s{FILE_SIZE}\nn99\n"}, "current", "cur*"),
    "python": Setup([sys.executable, "-c", HANDLER], pattern="app.log*"),
    "python-gzip": Setup([sys.executable, "-c", HANDLER, "gzip"], pattern="app.log*"),
    # Debian installs loguru for its own Python.
    "loguru": Setup(["/usr/bin/python3", "-c", LOGURU]),
    "loguru-zip": Setup(["/usr/bin/python3", "-c", LOGURU, "zip"]),
    "log4j2": log4j("app-%i.log.gz"),
    "log4j2-plain": log4j("app-%i.log"),
    "log4j2-months": log4j("$${date:yyyy-MM}/app-%d{MM-dd-yyyy}-%i.log.gz"),
}


def await_line(log: Path, line: bytes) -> None:
    """Waits until the line is in the log, or in one of its plain rotations."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            if any(path.is_file() and line in path.read_bytes() for path in log.parent.iterdir()):
                return
        except FileNotFoundError:
            pass
        time.sleep(0.01)
    raise AssertionError("the program has not written its last line")


def fault(binary: str, setup: Setup, operand: str, folder: Path) -> str | None:
    (folder / "logs").mkdir()
    for name, text in setup.files.items():
        (folder / name).write_text(text)
    chance = random.Random(operand)
    lines: list[bytes] = []
    with subprocess.Popen(setup.words, cwd=folder, stdin=subprocess.PIPE) as writer:
        assert writer.stdin is not None
        for rotations in [0, 2, 0, 1, 3, 1, 2, 0, 3]:
            count = rotations * FILE_SIZE // LINE_SIZE + chance.randint(1, 5)
            new = [f"line {len(lines) + number}".ljust(LINE_SIZE - 1, ".").encode() + b"\n" for number in range(count)]
            lines += new
            writer.stdin.write(b"".join(new))
            writer.stdin.flush()
            await_line(folder / "logs" / setup.log, new[-1])
            words = [binary, "-p", "0", "-f", "--once", "--state", "state", f"logs/{operand}"]
            run = subprocess.run(words, cwd=folder, capture_output=True)
            if (run.stdout, run.stderr, run.returncode) != (b"".join(new), b"", 0):
                return f"{len(run.stdout.splitlines())} of {count} lines after {rotations} rotations, {run.stderr!r}"
    return None


def main(binary: str, names: list[str]) -> int:
    faults = 0
    for name in names or SETUPS:
        for operand in (SETUPS[name].log, SETUPS[name].pattern):
            with tempfile.TemporaryDirectory(prefix="pace-rotator-") as folder:
                found = fault(binary, SETUPS[name], operand, Path(folder))
            print(f"{name}, {operand}: {found or 'each line once'}")
            faults += found is not None
    return 1 if faults else 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(str(Path(sys.argv[1]).resolve()), sys.argv[2:]))
