#!/usr/bin/env python3
"""Measures ciplan beside other programs on the same inputs, and prints the ratios.

Rivals take turns, so that a busy machine slows both, and the best of each one's runs counts.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

Command = list[str | Path]


class Unavailable(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Ratio:
    what: str
    ours: float
    theirs: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def holds(self) -> bool:
        return (self.at_least or 0) <= self.ours / self.theirs <= (self.at_most or float("inf"))

    def __str__(self) -> str:
        goal = f"<= {self.at_most:g}" if self.at_most else f">= {self.at_least:g}"
        return (
            f"{self.what:<46} {self.ours / self.theirs:7.2f}  {goal:<7} "
            f"{'ok' if self.holds else 'MISSED':<6}  {self.ours:.4g} / {self.theirs:.4g} {self.unit}"
        )


def tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Unavailable(f"needs {name}")
    return path


def present(path: Path) -> Path:
    if not path.exists():
        raise Unavailable(f"needs {path}")
    return path


def measure(command: Command) -> Cost:
    # actionlint ends with 1 when it has findings.
    fine = (0, 1) if Path(command[0]).name == "actionlint" else (0,)
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in fine:
            errors.seek(0)
            raise Unavailable(f"{command[0]} failed: {errors.read().decode()[-400:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime)


def repeat_history(source: Path, jobs: int, target: Path) -> None:
    """Copies of a history, one after the other in time, up to so many jobs."""
    lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
    stamp = re.compile(r'(?<=")\d{4}-\d\d-\d\d(?=T)')
    days = {day: date.fromisoformat(day) for line in lines for day in stamp.findall(line)}
    span = max(days.values()) - min(days.values()) + timedelta(1)
    counts = [len(json.loads(line).get("jobs", [])) for line in lines]
    with target.open("w", encoding="utf-8") as out:
        copy = 0
        while jobs > 0:
            later = {text: str(day + copy * span) for text, day in days.items()}
            for line, count in zip(lines, counts):
                if jobs > 0:
                    line = line.replace('"id":', f'"id":{copy + 1}')
                    out.write(stamp.sub(lambda day: later[day[0]], line))
                    jobs -= count
            copy += 1


@dataclass(frozen=True)
class Bench:
    ciplan: Path
    shared: Path
    scratch: Path
    runs: int

    def race(self, *commands: Command) -> list[Cost]:
        rounds = [[measure(command) for command in commands] for _ in range(self.runs)]
        return [
            Cost(min(c.seconds for c in costs), min(c.cpu_seconds for c in costs))
            for costs in zip(*rounds)
        ]

    def peak_megabytes(self, command: Command) -> float:
        """Through time(1), since a child of this process starts out with Python's peak."""
        report = self.scratch / "peak"
        measure([tool("time"), "-f", "%M", "-o", report, *command])
        return int(report.read_text()) * 1024 / 1e6

    def expand(self) -> Iterator[Ratio]:
        files = sorted(present(self.shared / "data/repos").glob("*/.github/workflows/*.y*ml"))
        ours, theirs = self.race(
            [self.ciplan, "expand", *files],
            [tool("actionlint"), "-shellcheck=", "-pyflakes=", *files],
        )
        what = f"expand {len(files)} files / actionlint, CPU"
        yield Ratio(what, ours.cpu_seconds, theirs.cpu_seconds, "s", at_most=0.2)

    def simulate(self) -> Iterator[Ratio]:
        """Jobs are counted as the baseline counts them. Only ciplan's time includes loading."""
        case = present(self.shared / "data/generated/what-if/rules-on")
        history, trials = case / "sampled.jsonl", 500
        runs = [json.loads(line) for line in history.read_text(encoding="utf-8").splitlines()]
        jobs = trials * len(runs) * next(len(run["jobs"]) for run in runs if run.get("jobs"))
        simulate: Command = [self.ciplan, "-C", case, "simulate", "after.yml", "--history", history]
        baseline: Command = [sys.executable, self.shared / "baselines/simpy_replay.py", history, "20"]
        ours = theirs = 0.0
        for _ in range(self.runs):
            done = subprocess.run(baseline, capture_output=True, text=True)
            if done.returncode != 0:
                raise Unavailable(f"needs SimPy 4 in {sys.executable}")
            theirs = max(theirs, float(done.stdout.split()[1]))
            ours = max(ours, jobs / measure([*simulate, f"--trials={trials}", "--threads=1"]).seconds)
        yield Ratio("jobs a second, one thread / SimPy", ours / 1e6, theirs / 1e6, "million", at_least=20)

    def history(self) -> Iterator[Ratio]:
        iree = present(self.shared / "data/histories/iree")
        small, large = self.scratch / "small.jsonl", self.scratch / "large.jsonl"
        simulate: Command = [self.ciplan, "-C", iree, "simulate", "--trials=1", "--history"]
        repeat_history(iree / "history.jsonl", 250_000, small)
        repeat_history(iree / "history.jsonl", 2_500_000, large)
        ours, jq, tenfold = self.race([*simulate, small], [tool("jq"), ".id", small], [*simulate, large])
        peak, tenfold_peak = (self.peak_megabytes([*simulate, path]) for path in (small, large))
        yield Ratio("250,000 jobs: jq .id / simulate", jq.seconds, ours.seconds, "s", at_least=1.5)
        yield Ratio("250,000 jobs: memory / file size", peak, small.stat().st_size / 1e6, "MB", at_most=1)
        yield Ratio("ten times the jobs: time", tenfold.seconds, ours.seconds, "s", at_most=12)
        yield Ratio("ten times the jobs: memory", tenfold_peak, peak, "MB", at_most=12)

    def edits(self) -> Iterator[Ratio]:
        history = present(self.shared / "data/histories/iree/history.jsonl")
        ciplan: Command = [self.ciplan, "-C", history.parent, "--history", history]
        diff, optimize, jq = self.race(
            [*ciplan, "diff", "--unset", "ci.yml:concurrency"],
            [*ciplan, "optimize"],
            [tool("jq"), ".id", history],
        )
        yield Ratio("diff --unset concurrency / jq .id", diff.seconds, jq.seconds, "s", at_most=5)
        yield Ratio("optimize / jq .id", optimize.seconds, jq.seconds, "s", at_most=50)

    def shard(self) -> Iterator[Ratio]:
        """On synthetic timings with a long tail, as real suites have."""
        draw = random.Random(1)
        commands: list[Command] = []
        counts = (1_000, 10_000, 100_000)
        for count in counts:
            path = self.scratch / f"{count}.json"
            times = {f"tests/test_{i // 20}.py::test_{i}": draw.lognormvariate(-2, 1.5) for i in range(count)}
            path.write_text(json.dumps(times))
            commands.append([self.ciplan, "shard", path, "--shards=16", "--format=json"])
        costs = self.race(*commands)
        for count, fewer, more in zip(counts[1:], costs, costs[1:]):
            yield Ratio(f"shard {count:,} tests / a tenth of them", more.seconds, fewer.seconds, "s", at_most=15)


PARTS: dict[str, Callable[[Bench], Iterator[Ratio]]] = {
    part.__name__: part for part in (Bench.expand, Bench.simulate, Bench.history, Bench.edits, Bench.shard)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ciplan", type=Path, default="build/ciplan")
    parser.add_argument("--shared", type=Path, default="../shared", help="holds data/ and baselines/")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    all_hold = True
    print(f"{f'best of {options.runs}, on {os.cpu_count()} cores':<46} {'ratio':>7}  goal")
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="ciplan-bench-") as scratch:
            bench = Bench(options.ciplan.resolve(), options.shared.resolve(), Path(scratch), options.runs)
            try:
                for ratio in PARTS[name](bench):
                    print(ratio, flush=True)
                    all_hold = all_hold and ratio.holds
            except Unavailable as reason:
                print(f"{name}: not measured: {reason}", flush=True)
                all_hold = False
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
