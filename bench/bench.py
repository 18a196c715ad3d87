#!/usr/bin/env python3
"""Measures ciplan beside other programs, other inputs and an earlier build, and prints the ratios."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from inputs import edited_repository, example_with_versions, fleet_history, repeat_history
from measuring import WHAT_COLUMNS, Bench, Command, Ours, Ratio, Unavailable, present, tool


def expand(bench: Bench) -> Iterator[Ratio]:
    files = sorted(present(bench.shared / "data/repos").glob("*/.github/workflows/*.y*ml"))
    ours, theirs = bench.race(
        Ours("expand", ["expand", *files]),
        [tool("actionlint"), "-shellcheck=", "-pyflakes=", *files],
    )
    what = f"expand {len(files)} files / actionlint, CPU"
    yield Ratio(what, ours.cpu_seconds, theirs.cpu_seconds, "s", at_most=0.2)


def simulate(bench: Bench) -> Iterator[Ratio]:
    """Jobs are counted as the baseline counts them. Only ciplan's time includes loading."""
    case = present(bench.shared / "data/generated/what-if/rules-on")
    history, trials = case / "sampled.jsonl", 500
    runs = [json.loads(line) for line in history.read_text(encoding="utf-8").splitlines()]
    jobs = trials * len(runs) * next(len(run["jobs"]) for run in runs if run.get("jobs"))
    baseline: Command = [sys.executable, bench.shared / "baselines/simpy_replay.py", history, "20"]
    theirs = 0.0
    for _ in range(bench.runs):
        done = subprocess.run(baseline, capture_output=True, text=True)
        if done.returncode != 0:
            raise Unavailable(f"needs SimPy 4 in {sys.executable}")
        theirs = max(theirs, float(done.stdout.split()[1]))
    options: Command = ["--history", history, f"--trials={trials}", "--threads=1"]
    (cost,) = bench.race(Ours("simulate", ["-C", case, "simulate", "after.yml", *options]))
    ours = jobs / cost.seconds
    yield Ratio("jobs a second, one thread / SimPy", ours / 1e6, theirs / 1e6, "million", at_least=20)


def history(bench: Bench) -> Iterator[Ratio]:
    iree = present(bench.shared / "data/histories/iree")
    small, large = bench.scratch / "small.jsonl", bench.scratch / "large.jsonl"
    once: Command = ["-C", iree, "simulate", "--trials=1", "--history"]
    repeat_history(iree / "history.jsonl", 250_000, small)
    repeat_history(iree / "history.jsonl", 2_500_000, large)
    both = Ours("250,000 jobs", [*once, small]), Ours("2,500,000 jobs", [*once, large])
    ours, tenfold, jq = bench.race(*both, [tool("jq"), ".id", small])
    peak, tenfold_peak = map(bench.peak_megabytes, both)
    yield Ratio("250,000 jobs: jq .id / simulate", jq.seconds, ours.seconds, "s", at_least=1.5)
    yield Ratio("250,000 jobs: memory / file size", peak, small.stat().st_size / 1e6, "MB", at_most=1)
    yield Ratio("ten times the jobs: time", tenfold.seconds, ours.seconds, "s", at_most=12)
    yield Ratio("ten times the jobs: memory", tenfold_peak, peak, "MB", at_most=12)


def edits(bench: Bench) -> Iterator[Ratio]:
    runs = present(bench.shared / "data/histories/iree/history.jsonl")
    iree: Command = ["-C", runs.parent, "--history", runs]
    diff, optimize, jq = bench.race(
        Ours("diff --unset concurrency", [*iree, "diff", "--unset", "ci.yml:concurrency"]),
        Ours("optimize", [*iree, "optimize"]),
        [tool("jq"), ".id", runs],
    )
    yield Ratio("diff --unset concurrency / jq .id", diff.seconds, jq.seconds, "s", at_most=5)
    yield Ratio("optimize / jq .id", optimize.seconds, jq.seconds, "s", at_most=50)


def versions(bench: Bench) -> Iterator[Ratio]:
    """Only the side with one version is held against an earlier build, which may read no others."""
    one, many = bench.scratch / "one", bench.scratch / "many"
    example_with_versions(one, 1)
    example_with_versions(many, 50)
    for words, slowdown in ((["report"], 1.1), (["diff", "--shards", "e2e=8"], 2)):
        with_many, with_one = bench.race(
            Ours(f"{words[0]} with 50 versions", ["-C", many, *words], slowdown=None),
            Ours(f"{words[0]} on the example", ["-C", one, *words], slowdown),
        )
        yield Ratio(f"{words[0]}: 50 versions / one", with_many.seconds, with_one.seconds, "s", at_most=2)


def write_monorepo(bench: Bench, workflows: int, runs: int, shards: int) -> Command:
    """Returns the options that read it."""
    generator = present(bench.shared / "baselines/monorepo.py")
    subprocess.run([sys.executable, generator, bench.scratch, *map(str, (workflows, runs, shards))], check=True)
    return ["-C", bench.scratch, "--history", "history.jsonl.gz"]


def monorepo(bench: Bench) -> Iterator[Ratio]:
    place = write_monorepo(bench, 80, 3000, 4)
    optimize, report = bench.race(
        Ours("optimize on 80 workflows", [*place, "optimize"]),
        Ours("report on 80 workflows", [*place, "report"]),
    )
    yield Ratio("80 workflows: optimize / report", optimize.seconds, report.seconds, "s", at_most=20)


def reshard(bench: Bench) -> Iterator[Ratio]:
    place = write_monorepo(bench, 1, 300, 256)
    shards, drop = bench.race(
        Ours("diff --shards on 256 shards", [*place, "diff", "--shards", "e2e=128"]),
        Ours("diff --drop on 256 shards", [*place, "diff", "--drop", "lint"]),
    )
    yield Ratio("256 shards: diff --shards / diff --drop", shards.seconds, drop.seconds, "s", at_most=3)


def check(bench: Bench) -> Iterator[Ratio]:
    edited_repository(present(bench.shared / "data/repos/astral-sh+uv"), bench.scratch)
    checked, expanded = bench.race(
        Ours("check without history", ["-C", bench.scratch, "check"]),
        Ours("expand on one repository", ["-C", bench.scratch, "expand"]),
    )
    yield Ratio("check without history / expand", checked.seconds, expanded.seconds, "s", at_most=2)


def machines(bench: Bench) -> Iterator[Ratio]:
    """Only the hosted side is held against an earlier build, which may know no machines."""
    fleet, hosted = bench.scratch / "fleet", bench.scratch / "hosted"
    for folder in (fleet, hosted):
        fleet_history(folder, machines=200, runs=1000, hosted=folder == hosted)
    replay: Command = ["simulate", "--history", "history.jsonl", "--trials=20"]
    on_fleet, on_hosted = bench.race(
        Ours("simulate on 200 machines", ["-C", fleet, *replay], slowdown=None),
        Ours("simulate on hosted runners", ["-C", hosted, *replay]),
    )
    yield Ratio("simulate: 200 machines / hosted runners", on_fleet.seconds, on_hosted.seconds, "s", at_most=3)


def shard(bench: Bench) -> Iterator[Ratio]:
    """On synthetic timings with a long tail, as real suites have."""
    draw = random.Random(1)
    commands: list[Ours] = []
    counts = (1_000, 10_000, 100_000)
    for count in counts:
        path = bench.scratch / f"{count}.json"
        times = {f"tests/test_{i // 20}.py::test_{i}": draw.lognormvariate(-2, 1.5) for i in range(count)}
        path.write_text(json.dumps(times))
        commands.append(Ours(f"shard {count:,} tests", ["shard", path, "--shards=16", "--format=json"]))
    costs = bench.race(*commands)
    for command, fewer, more in zip(commands[1:], costs, costs[1:]):
        yield Ratio(f"{command.what} / a tenth of them", more.seconds, fewer.seconds, "s", at_most=15)


PARTS: dict[str, Callable[[Bench], Iterator[Ratio]]] = {
    part.__name__: part
    for part in (expand, simulate, history, edits, versions, monorepo, reshard, check, machines, shard)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ciplan", type=Path, default="build/ciplan")
    parser.add_argument("--earlier", type=Path, help="an earlier build, to hold each command's time against")
    parser.add_argument("--shared", type=Path, default="../shared", help="holds data/ and baselines/")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    for build in (options.ciplan, options.earlier):
        if build and not build.is_file():
            parser.error(f"there is no build at {build}")
    earlier = options.earlier.resolve() if options.earlier else None
    all_hold = True
    print(f"{f'best of {options.runs}, on {os.cpu_count()} cores':<{WHAT_COLUMNS}} {'ratio':>7}  goal")
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="ciplan-bench-") as scratch:
            bench = Bench(options.ciplan.resolve(), earlier, options.shared.resolve(), Path(scratch), options.runs)
            try:
                for ratio in [*PARTS[name](bench), *bench.against_earlier]:
                    print(ratio, flush=True)
                    all_hold = all_hold and ratio.holds
            except Unavailable as reason:
                print(f"{name}: not measured: {reason}", flush=True)
                all_hold = False
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
