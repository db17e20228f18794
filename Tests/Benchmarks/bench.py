"""Measures pace beside its peers. Usage: bench.py BINARY [ROW...]"""

import itertools
import json
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import budgets
import concurrency
from adapting import halving_client, pace_client, score
from measuring import Trace, finish, following_time, intake, peak_memory, race, redis, shell, start_times, trace
from measuring import instruction_count, wake_ups, wall_time

PACKAGES = {"pv": "pv", "ts": "moreutils", "/usr/bin/time": "time", "strace": "strace", "redis-server": "redis-server"}
PACKAGES |= {"mawk": "mawk", "perl": "perl", "jq": "jq", "parallel": "parallel", "curl": "curl", "valgrind": "valgrind"}


class Bench:
    def __init__(self, binary: str, scratch: Path) -> None:
        self.pace = binary
        self.quoted = shlex.quote(binary)
        self.scratch = scratch
        self.misses = 0

    def report(self, work: str, figures: str, holds: bool) -> None:
        self.misses += not holds
        print(f"{'ok  ' if holds else 'MISS'} {work}: {figures}", flush=True)

    def compare(self, work: str, peer: str, times: tuple[float, float], most: float) -> None:
        ours, theirs = times
        figures = f"{ours * 1e3:.2f} ms, {peer} {theirs * 1e3:.2f} ms, ratio {ours / theirs:.3f} (at most {most:.3g})"
        self.report(work, figures, ours <= theirs * most)

    def file(self, name: str, lines: int, line: Callable[[int], str]) -> str:
        path = self.scratch / f"{name}-{lines}"
        if not path.exists():
            with path.open("w") as file:
                for start in range(0, lines, 100_000):
                    file.write("".join(f"{line(n + 1)}\n" for n in range(start, min(start + 100_000, lines))))
        return str(path)

    def numbers(self, lines: int) -> str:
        return self.file("numbers", lines, str)

    def log(self, lines: int) -> str:
        chance = random.Random(1)
        stem = '2026-01-01T00:00:00Z INFO 192.0.2.{} "GET /api/items/{}?q={} HTTP/1.1" 200 {} "Mozilla/5.0 (X11)"'
        return self.file("log", lines, lambda n: stem.format(n % 250, n, "x" * chance.randrange(70), n % 9973))

    def keyed_log(self) -> str:
        """500,000 lines of about 130 bytes, a hundredth of a second apart, over 1,000 keys. One in 97 is an error."""
        chance = random.Random(1)

        def line(n: int) -> str:
            time = f"2026-01-01T{n // 360_000:02}:{n // 6000 % 60:02}:{n // 100 % 60:02}.{n % 100:02}0Z"
            key, level = n * 7919 % 1000, "INFO" if n % 97 else "ERROR"
            address = f"https://site{key:03}.example/api/items/{n}?q={'x' * chance.randrange(50)}"
            return f'{time} {level} host{key:03} "GET {address} HTTP/1.1" 200 {n % 9973}'

        return self.file("keyed", 500_000, line)

    def against(self, options: str, peer: str, path: str, most: float) -> None:
        name, *arguments = shlex.split(peer)
        times = race([self.pace, *shlex.split(options), path], [tool(name), *arguments, path], 9)
        self.compare(options, peer, times, most)

    def intervals(self) -> None:
        def lateness(run: Trace, interval: float) -> tuple[int, float]:
            gaps = run.gaps()
            return sum(gap < interval for gap in gaps), (statistics.median(gaps) - interval) * 1e6

        lines = self.numbers(300)
        loop = trace(shell(f'while read -r line; do echo "$line"; sleep 0.01; done < {lines}'))
        run = trace([self.pace, "10ms", lines])
        (short, late), (_, loop_late) = lateness(run, 0.01), lateness(loop, 0.01)
        pv_short, _ = lateness(trace(["pv", "-qlL", "100", lines]), 0.01)
        self.report(
            "10ms",
            f"{short} gaps short (pv {pv_short}), {late:.0f} us late (sleep loop {loop_late:.0f}, 1/{loop_late / late:.0f}),"
            f" {run.core_share:.1%} of a core (loop {loop.core_share:.1%})",
            short == 0 and late <= loop_late / 30 and run.core_share <= 0.025,
        )
        run = trace([self.pace, "1ms", self.numbers(3000)])
        short, share = lateness(run, 0.001)[0], run.rate() / 1000
        figures = f"{short} gaps short, {share:.1%} of the rate, {run.core_share:.1%} of a core"
        self.report("1ms", figures, short == 0 and share >= 0.95 and run.core_share <= 0.08)

    def rates(self) -> None:
        for name, rate in (("100/s", 100), ("10k/s", 10_000), ("1M/s", 1_000_000)):
            run = trace([self.pace, "-p", name, self.numbers(rate * 5)])
            share, fullest = run.rate() / rate, run.fullest_second()
            figures = f"{share:.2%} of the rate, fullest second {fullest}, {run.core_share:.1%} of a core"
            self.report(name, figures, share >= 0.995 and fullest <= rate and run.core_share <= 0.15)

    def throughput(self) -> None:
        for work, path in (("2M log lines", self.log(2_000_000)), ("20M short lines", self.numbers(20_000_000))):
            ours, theirs = (shell(f"cat {path} | {tool} | cat") for tool in (f"{self.quoted} -p 1000M/s", "pv -ql"))
            self.compare(f"-p 1000M/s, {work}", "pv -ql", race(ours, theirs, 9), 0.9)

    def copying(self) -> None:
        path, copy = self.log(2_000_000), self.scratch / "copy"
        for work, script in (("to a file", f"TOOL {path} > {copy}"), ("between pipes", f"cat {path} | TOOL | cat")):
            ours, theirs = (shell(script.replace("TOOL", f"{tool} -qL 1T")) for tool in (self.quoted, "pv"))
            self.compare(f"-L 1T, {work}", "pv", race(ours, theirs, 9), 1)
        run, peer = (trace([tool, "-qL", "1M", self.log(40_000)]) for tool in (self.pace, "pv"))
        ours_gap, their_gap = (max(each.gaps()) * 1e3 for each in (run, peer))
        figures = f"{run.core_share:.2%} of a core (pv {peer.core_share:.2%}), longest gap {ours_gap:.0f} ms (pv {their_gap:.0f})"
        self.report("-L 1M", figures, run.core_share <= 0.01)

    def stamps(self) -> None:
        ours, theirs = (shell(f"cat {self.log(300_000)} | {tool} | cat") for tool in (f"{self.quoted} 0", "ts"))
        self.compare("stamps on 300k log lines", "ts", race(ours, theirs, 5), 1 / 30)

    def dropping(self) -> None:
        def taking(path: str, buffer: str) -> float:
            words = [self.pace, "-p", "1h", "-b", buffer, "-o", "drop-oldest"]
            return statistics.median(intake(words, f"cat {path}")[0] for _ in range(7))

        log, numbers = self.log(2_000_000), self.numbers(20_000_000)
        tail = shell(f"cat {log} | tail -n 10")
        self.compare("drop-oldest, 2M log lines", "tail", (taking(log, "10"), race(tail, tail, 4)[0]), 1)
        self.compare("drop-oldest -b 1M, 20M lines", "-b 1000", (taking(numbers, "1M"), taking(numbers, "1000")), 2)

    def start(self) -> None:
        self.compare("start to exit", "pv", race([self.pace, "1s"], [tool("pv"), "-q"], 500), 1)

    def memory(self) -> None:
        log, numbers = self.log(2_000_000), self.numbers(20_000_000)
        for options, path in (("-p 1000M/s", log), ("-p 1000M/s", numbers), ("0", log), ("1h -o drop-oldest", log)):
            sources = [f"cat {' '.join([path] * times)}" for times in (1, 10)]
            if "drop" in options:
                once, tenfold = (intake([self.pace, *options.split()], source)[1] for source in sources)
            else:
                once, tenfold = (peak_memory(f"{self.quoted} {options}", source, self.scratch) for source in sources)
            figures = f"{once / 1e6:.1f} MB, {tenfold / 1e6:.1f} MB on ten times the input"
            self.report(f"memory, {options}, {Path(path).name}", figures, tenfold <= min(10e6, once + 1e6))

        self.memory_of_what_waits()

    def memory_of_what_waits(self) -> None:
        keys = self.file("busy", 900_000, lambda n: f"key{n % 300} {n}")
        peak = peak_memory(f"{self.quoted} -p 1000/4s --key-field 1 --buffer-bytes 1M", f"cat {keys}", self.scratch)
        self.report("memory, 300 busy keys in 1 MiB", f"{peak / 1e6:.1f} MB", peak <= 10e6 + 1.25 * 2**20)
        peak = peak_memory(f"{self.quoted} -p 0 --batch-bytes 32M -x wc -l", "seq 4000000", self.scratch)
        self.report("memory, a batch of 4M short lines", f"{peak / 1e6:.1f} MB", peak <= 120e6)

    def commands(self) -> None:
        lines = self.numbers(2000)
        ours, theirs = shell(f"{self.quoted} -p 0 {lines} -x true {{}}"), shell(f"xargs -n1 true < {lines}")
        self.compare("2,000 runs of true", "xargs -n1", race(ours, theirs, 3), 1)
        starts = start_times([self.pace, "-p", "20ms", self.numbers(200), "-x", "true"], "true", self.scratch)
        closest = min(later - earlier for earlier, later in zip(starts, starts[1:]))
        self.report("starts at 20ms", f"the closest of {len(starts)} are {closest * 1e3:.2f} ms apart", closest >= 0.02)

    def content(self) -> None:
        log, counting = self.keyed_log(), "mawk '{s[$3]++; print}'"
        self.against("-pq 1h --key-field 3 -b 0 -o drop-newest", "mawk '!s[$3]++'", log, 0.7)
        first_of_host = "perl -ne 'print if m{//([^/]+)} and not $s{$1}++'"
        self.against("-pq 1h --key '//([^/]+)' -b 0 -o drop-newest", first_of_host, log, 2.2)
        for options in ("-p 0 --key-field 3", "-p --replay --speed 1000000"):
            self.against(options, counting, log, 0.7)
        for options in ("-p 0 --unique", "-pq --debounce 1s"):
            self.against(options, counting, log, 1)
        line = '2026-01-01T00:00:00Z {} host{:03} "GET https://site.example/api/items/{} HTTP/1.1" 200'
        errors = self.file("errors", 500_000, lambda n: line.format("INFO" if n % 10 else "ERROR", n % 1000, n))
        self.against("-p 5/s --drop --pass ERROR", "perl -ne 'print if /ERROR/'", errors, 0.8)
        self.against("-p 5/s --drop --pass 'ERROR|FATAL'", "perl -ne 'print if /ERROR|FATAL/'", log, 1)
        self.against("0 --json", "jq -Rc '{record:.}'", log, 0.08)

    def fields(self) -> None:
        event = '{{"time":"2026-01-01T00:00:00Z","level":"info","user":{{"name":"User {0}","id":{1}}},"path":"/api/items/{0}"}}'
        events = self.file("events", 500_000, lambda n: event.format(n, n * 7919 % 1000))
        self.against("-pq 1h --key-field .user.id -b 0 -o drop-newest", "jq -r .user.id", events, 0.1)
        row = '{0},user{0}@example.com,"Doe, Jane",t{1},2026-01-01T00:00:00Z,a note of some length,{0}.50'
        header = "id,email,name,tenant,created,note,amount"
        rows = self.file("rows", 500_001, lambda n: header if n == 1 else row.format(n, n * 7919 % 1000))
        reading = "python3 -c 'import csv, sys\nfor _ in csv.reader(open(sys.argv[1], newline=\"\")): pass'"
        self.against("-q 1h --csv --key-field tenant -b 0 -o drop-newest", reading, rows, 0.5)

    def keys(self) -> None:
        def cpu(count: int, pace: list[str]) -> float:
            path = self.file(f"keys-{count}", 1_000_000, lambda n: f"host{n * 7919 % count:06} /{n}")
            return finish(subprocess.Popen([self.pace, "-p", *pace, "--key-field", "1", path], stdout=subprocess.DEVNULL))

        # The burst lets every record go at once, and the hour keeps every key alive.
        times = cpu(100_000, ["1h", "--burst", "10k"]), cpu(100, ["1h", "--burst", "10k"])
        self.compare("CPU for 1M records over 100,000 live keys", "100 keys", times, 3)

    def sharing(self) -> None:
        directory = str(self.scratch / "store")
        flock = [tool("flock"), str(self.scratch / "lock"), "true"]
        for work, pace, status in (("granted", "1us", 0), ("refused", "1h", 75)):
            times = race([self.pace, "try", work, pace, "--store", directory], flock, 300, (0, status))
            self.compare(f"pace try, {work}", "flock", times, 2)
        with redis(self.scratch) as url:
            for name, store in (("a directory", directory), ("Redis", url)):
                words = [self.pace, "-p", "1000/s", "--share", "four", "--store", store, self.numbers(1250)]
                share = trace(*[words] * 4).rate() / 1000
                self.report(f"four processes at 1000/s on {name}", f"{share:.1%} of the rate", share >= 0.95)
                keyed = [self.pace, "-p", "1h", "--burst", "1k", "--key", ".*", "--store", store, "--share"]
                for count in (10, 10_000):
                    wall_time([*keyed, f"keys{count}", self.numbers(count)])
                turns = self.file("ten", 1000, lambda n: f"{n % 10 + 1}")
                times = race([*keyed, "keys10000", turns], [*keyed, "keys10", turns], 5)
                self.compare(f"1,000 shared turns among 10,000 live keys on {name}", "10 keys", times, 1.5)

        words = [self.pace, "-p", "100ms", "--share", "fifty", "--store", directory, self.numbers(2)]
        share = trace(*[words] * 50).core_share
        self.report("50 callers at 100ms on a directory", f"{share:.1%} of a core", share <= 0.1)

    def following(self) -> None:
        paths = [self.scratch / f"followed-{n}" for n in range(300)]
        commands = [self.pace, "-p", "0", "-f"], ["tail", "-qF"]
        times = [[following_time(words, paths, 500) for words in commands] for _ in range(5)]
        ours, theirs = (statistics.median(column) for column in zip(*times))
        self.compare("CPU for 500 writes among 300 followed files", "tail -F", (ours, theirs), 2)

    def rotations(self) -> None:
        def job(count: int, name: str, operand: str, earlier: str) -> list[str]:
            """A run that goes on from the state which the shell commands `earlier` have left."""
            folder = self.scratch / f"{name}-{count}"
            folder.mkdir()
            run = f"{self.quoted} -p 0 -f --once --state state {operand}"
            fill = f"for n in $(seq {count} -1 1); do echo $n > app.log.$n; done; echo new > app.log"
            wall_time(shell(f"cd {folder}; {earlier.replace('RUN', run).replace('FILL', fill)}; mv state saved"))
            return shell(f"cd {folder}; cp saved state; exec {run}")

        for work, count, operand, earlier in (
            ("a second run of 'app.log*' beside {} rotations", 1000, "'app.log*'", "FILL; RUN"),
            ("catching up on {} rotations", 1000, "app.log", "echo 0 > app.log; RUN; mv app.log app.log.9999; FILL"),
            ("starting on {} files", 3000, "'*.log'", "for n in $(seq COUNT); do echo $n > $n.log; done; : > state"),
        ):
            many, few = (job(n, work.split()[0], operand, earlier.replace("COUNT", str(n))) for n in (count, count // 10))
            self.compare(work.format(count), "a tenth as many", race(many, few, 5), 15)

    def state(self) -> None:
        state = self.scratch / "state"
        for work, script, rounds, most in (
            ("2,000 runs of true", f"{self.quoted} -p 0 STATE {self.numbers(2000)} -x true {{}}", 5, 1.25),
            ("2M log lines", f"cat {self.log(2_000_000)} | {self.quoted} -p 0 STATE | cat", 15, 1.2),
        ):
            ours, theirs = (shell(f": > {state}; " + script.replace("STATE", word)) for word in (f"--state {state}", ""))
            self.compare(f"--state, {work}", "without", race(ours, theirs, rounds), most)
        lines = self.numbers(500)
        ours = shell(f"rm -f {state}; {self.quoted} -p 0 --state {state} {lines} -x true {{}}")
        theirs = shell(f"rm -f {state}; {tool('parallel')} --will-cite -j1 --resume --joblog {state} true :::: {lines}")
        self.compare("--state, 500 runs of true", "parallel --resume --joblog", race(ours, theirs, 3), 1)

    def ids(self) -> None:
        def second_run(count: int) -> tuple[str, str]:
            """Does a list of addresses, and returns it and the command that finds them all done."""
            path = self.file("addresses", count, lambda n: f"user{n * 7919 % count}@mail{n % 977}.example")
            run = f"{self.quoted} -p 0 --id 0 --state {self.scratch / f'ids-{count}'} {path}"
            wall_time(shell(run))
            return path, run

        (path, run), (_, long_run) = second_run(1_000_000), second_run(10_000_000)
        peer = f"mawk 'NR==FNR{{s[$0];next}} !($0 in s)' {path} {path}"
        self.compare("a second run over 1M ids", "mawk", race(shell(run), shell(peer), 5), 1)
        ours, theirs = (peak_memory(command, ":", self.scratch) for command in (run, peer))
        self.report("its memory", f"{ours / 1e6:.1f} MB, mawk {theirs / 1e6:.1f} MB (at most 0.75)", ours <= 0.75 * theirs)
        self.compare("a second run over 10M ids", "1M", race(shell(long_run), shell(run), 3), 15)

    def results(self) -> None:
        lines, state, out = self.numbers(2000), self.scratch / "results.state", self.scratch / "results"
        fresh = f"rm -f {state} {out};"
        ours = shell(f"{fresh} {self.quoted} 0 -k -j 4 --state {state} --output {out} {lines} -x echo {{}}")
        plain = shell(f"{fresh} {self.quoted} -p 0 -j 4 {lines} -x echo {{}} > {out}")
        theirs = shell(f"{fresh} {tool('parallel')} --will-cite -j4 -k --joblog {state} echo :::: {lines} > {out}")
        work = "-k -j 4 --state --output, 2,000 runs of echo"
        self.compare(work, "-j 4 alone", race(ours, plain, 7), 1.25)
        self.compare(work, "parallel -k --joblog", race(ours, theirs, 3), 0.2)

    def workers(self) -> None:
        lines, few = self.numbers(100_000), self.numbers(2000)
        ours = [self.pace, "0", "--workers", "1", lines, "-x", "jq", "--unbuffered", "-c", "{seq}"]
        times = race(ours, shell(f"xargs -n1 true < {few}"), 5)
        self.compare("--workers 1 -x jq, 1,000 records", "xargs -n1 true", (times[0] / 100, times[1] / 2), 1 / 20)
        here, state, out = Path(__file__).parent, self.scratch / "workers.state", self.scratch / "answers"
        worker = f"{sys.executable} {here / 'upper.py'}"
        driver = shell(f"{sys.executable} {here / 'driver.py'} {worker} < {lines} > {out}")
        for options, most in (("-p", 1), (f"-k --state {state} --output {out}", 1.5)):
            ours = shell(f"rm -f {state}; {self.quoted} 0 {options} --workers 1 {lines} -x {worker} > {self.scratch / 'shown'}")
            work = "a Python worker" if most == 1 else "a Python worker with -k --state --output"
            self.compare(f"{work}, 100,000 records", "a Python driver", race(ours, driver, 5), most)

    def bookkeeping(self) -> None:
        state, out = self.scratch / "bookkeeping.state", self.scratch / "enriched.csv"

        def with_and_without(work: str, options: str, rest: str, most: float) -> None:
            ours, plain = (shell(f"rm -f {state} {out}; {self.quoted} {words} {rest}") for words in (options, ""))
            self.compare(work, "without", race(ours, plain, 7), most)

        row = '{0},user{0}@example.com,"Doe, Jane",a note of some length'
        rows = self.file("people", 100_001, lambda n: "id,email,name,note" if n == 1 else row.format(n))
        worker = f"0 --csv --workers 1 -j 64 {rows} -x jq -c --unbuffered '{{seq, output: .row.email}}'"
        with_and_without("100,000 rows through jq, -k --tag --state --output", f"-k --tag --state {state} --output {out}", worker, 2)
        keys = f"-p --key-field 1 --key-limit 100/d --buffer-bytes 1G {self.numbers(200_000)}"
        with_and_without("--key-limit 100/d over 200,000 keys, --state", f"--state {state}", keys, 2)

    def prompts(self) -> None:
        chance = random.Random(1)
        words = 'the quick brown fox said "hello" and left the office today with 123 numbers\n'.split(" ")

        def line(n: int) -> str:
            messages = [{"role": role, "content": " ".join(chance.choices(words, k=k))} for role, k in (("system", 20), ("user", 50))]
            return json.dumps({"prompt": {"model": "m", "messages": messages}, "u": f"user{n % 1000}", "tokens": n % 900})

        options = "-p --limit 1000000Munits/d --key-field .u --cost-field .tokens"
        self.against(options, "jq -c .u", self.file("prompts", 200_000, line), 0.15)

    def calendar(self) -> None:
        ours, sliding = (shell(f"seq 1000 | {self.quoted} --dry-run --limit {limit} 2>&1") for limit in ("1/d@UTC", "1/d"))
        self.compare("--dry-run --limit 1/d@UTC", "--limit 1/d", race(ours, sliding, 21), 5)

    def dry_run(self) -> None:
        lines = self.numbers(1_000_000)
        for command in ("", "-x echo {}"):
            words = f"{self.quoted} 1s --dry-run {command} 2> /dev/null"
            ours, theirs = race(shell(f"{words} < {lines}"), shell(f"mawk '{{printf \"%.6f %s\\n\", NR - 1, $0}}' {lines}"), 3)
            peak = peak_memory(words, f"cat {lines}", self.scratch)
            figures = f"{ours:.2f} s in {peak / 1e6:.1f} MB (mawk prints such lines in {theirs:.2f} s)"
            self.report(f"1s --dry-run {command}, 1M records", figures, (command != "" or ours <= 4 * theirs) and peak <= 10e6)

    def instructions(self) -> None:
        def for_a_record(words: list[str], ending: list[str]) -> int:
            few, many = (instruction_count([*words, self.numbers(count), *ending], self.scratch) for count in (3000, 6000))
            return (many - few) // 3000

        theirs = for_a_record(["mawk", '{printf "%.6f %s\\n", NR - 1, $0}'], [])
        for command, most in (("", 15_500), ("-x echo {}", 28_000)):
            ours = for_a_record([self.pace, "1s", "--dry-run"], command.split())
            self.report(f"instructions for a record of 1s --dry-run {command}", f"{ours:,} (mawk {theirs:,})", ours <= most)

    def moving(self) -> None:
        def sleeping_loop(count: int, gap: str) -> Trace:
            script = f'$| = 1; my $start = time; for (1..{count}) {{ print "$_\\n"; sleep {gap} }}'
            return trace([tool("perl"), "-MTime::HiRes=time,sleep", "-e", script])

        def furthest_from_area(run: Trace) -> float:
            """How far the number released ever is from the area under the ramp, as a share of the whole area."""
            times = list(itertools.accumulate(run.gaps(), initial=0.0))
            return max(abs(100 * t + 90 * t * t - count) for count, t in enumerate(times)) / len(times)

        ours = furthest_from_area(trace([self.pace, "-p", "100/s", "--ramp", "5s=1000/s", self.numbers(2750)]))
        theirs = furthest_from_area(sleeping_loop(2750, "1 / (100 + 180 * (time - $start))"))
        self.report("100/s --ramp 5s=1000/s", f"{ours:.2%} from the area (perl loop {theirs:.2%})", ours <= 0.01)

        run = trace([self.pace, "-p", "5k/s", "--jitter", "poisson", self.numbers(100_000)])
        ours, theirs = run.rate() / 5000, sleeping_loop(100_000, "-log(1 - rand) / 5000").rate() / 5000
        figures = f"{ours:.1%} of the rate, {run.core_share:.1%} of a core (perl loop {theirs:.1%} of the rate)"
        self.report("5k/s --jitter poisson", figures, abs(ours - 1) <= 0.02)

    def adapting(self) -> None:
        clients = [pace_client(self.pace, "--adapt"), pace_client(self.pace, "--backoff"), halving_client]
        for kind, possible in (("window", 580), ("bucket", 580), ("random", 1200), ("ban", 300)):
            seconds, successes = (50, possible) if kind == "ban" else (30, 10**6)
            # The clients run side by side, each against a server of its own, and so meet the same noise.
            with ThreadPoolExecutor() as pool:
                scores = list(pool.map(lambda client: score(client, kind, seconds, successes), clients))
            if kind == "ban":
                texts = [f"{each.accepted} rows in {each.seconds:.1f} s" for each in scores]
                holds = scores[0].accepted == possible and scores[0].seconds <= 1.3 * 30
            else:
                texts = [f"{each.accepted / possible:.0%} used, {each.share_refused:.1%} refused" for each in scores]
                holds = scores[0].accepted >= possible * (0.9 if kind == "random" else 0.75) and scores[0].share_refused <= 0.08
            self.report(f"--adapt, {kind}", f"{texts[0]} (--backoff {texts[1]}; halving {texts[2]})", holds)

    def open_requests(self) -> None:
        # The clients mostly wait, so three rows can run side by side.
        with ThreadPoolExecutor(3) as pool:
            results = pool.map(lambda row: concurrency.times(self.pace, row), concurrency.ROWS)
        for row, times in zip(concurrency.ROWS, results):
            peer = row.peer if isinstance(row.peer, str) else "the least possible"
            self.compare(f"{row.runs} x {row.options} against busy.py {row.server}", peer, times, row.most)

    def slots(self) -> None:
        with redis(self.scratch) as url:
            for store in (str(self.scratch / "store"), url):
                run = f"{self.quoted} -p --tick -n 80 --share slots --store {store} --shared-jobs 4 -x sleep 0.2"
                share = 3 * 80 * 0.2 / 4 / wall_time(shell(f"{run} & {run} & {run}; wait"))
                self.report(f"three runs on 4 slots in {store}", f"{share:.1%} used (at least 90%)", share >= 0.9)
        ours = [self.pace, "wait", "slots", "--store", str(self.scratch / "store"), "--shared-jobs", "4", "-x", "true"]
        sem = [tool("env"), f"PARALLEL_HOME={self.scratch}", "sem", "--will-cite", "--fg", "-j", "4", "--id", "slots", "true"]
        self.compare("pace wait --shared-jobs 4 -x true", "sem --fg", race(ours, sem, 21), 1 / 20)

    def tokens(self) -> None:
        (ours, refused), (theirs, their_refused) = map(budgets.time_and_refusals, (budgets.pace_client(self.pace), budgets.settling_client))
        figures = f"{ours:.1f} s, {refused:.1%} refused (a script that settles: {theirs:.1f} s, {their_refused:.1%} refused)"
        self.report("300 prompts under a token limit", figures, ours <= 1.1 * theirs and refused <= 0.02)

    def idle(self) -> None:
        for work, given in (("idle input", b""), ("waiting out 1h", b"a\nb\n")):
            count = wake_ups([self.pace, "1h"], given, 5)
            self.report(work, f"{count} wake-ups in 5 s", count == 0)


ROWS: list[Callable[[Bench], None]] = [
    Bench.intervals,
    Bench.rates,
    Bench.throughput,
    Bench.copying,
    Bench.stamps,
    Bench.dropping,
    Bench.start,
    Bench.memory,
    Bench.idle,
    Bench.commands,
    Bench.state,
    Bench.ids,
    Bench.results,
    Bench.workers,
    Bench.bookkeeping,
    Bench.prompts,
    Bench.calendar,
    Bench.dry_run,
    Bench.instructions,
    Bench.moving,
    Bench.adapting,
    Bench.open_requests,
    Bench.slots,
    Bench.tokens,
    Bench.content,
    Bench.fields,
    Bench.keys,
    Bench.sharing,
    Bench.following,
    Bench.rotations,
]


def tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise SystemExit(f"{name} is missing; the Debian packages needed are: {' '.join(PACKAGES.values())}")
    return path


def main(binary: str, names: list[str]) -> int:
    rows = {row.__name__: row for row in ROWS}
    if not rows.keys() >= set(names):
        raise SystemExit(f"the rows are: {' '.join(rows)}")
    for name in PACKAGES:
        tool(name)
    with tempfile.TemporaryDirectory(prefix="pace-bench-") as scratch:
        bench = Bench(str(Path(binary).resolve()), Path(scratch))
        for name in names or rows:
            rows[name](bench)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]) if len(sys.argv) > 1 else __doc__)
