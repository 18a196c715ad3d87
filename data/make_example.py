#!/usr/bin/env python3
"""Writes a synthetic month of runs for the workflows in workflows/example.

usage: make_example.py [OUTPUT]

The schedule follows those workflows' rules: needs, always(), fail-fast, the default timeout and
the concurrency group. It shares no code with ciplan, so replaying it is a test of the simulator.
"""

import gzip
import json
import math
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

SEED = 7
MINUTE, HOUR, DAY = 60, 3600, 86400
FIRST_DAY = int(datetime(2026, 11, 23, tzinfo=timezone.utc).timestamp())
DAYS = 30
CANCEL_SECONDS = 8
DEFAULT_TIMEOUT_SECONDS = 360 * MINUTE
NEVER = 2**62
REPOSITORY = "example/synthetic-shop"

UBUNTU, WINDOWS, MACOS = "ubuntu-latest", "windows-latest", "macos-latest"
SLOWNESS = {UBUNTU: 1.0, WINDOWS: 1.7, MACOS: 1.2}
START_SECONDS = {UBUNTU: 3, WINDOWS: 6, MACOS: 9}
CHECKOUT = ("Run actions/checkout@v4", 4)
INSTALL = ("Install", 35)

Json = dict[str, object]


@dataclass(frozen=True)
class Job:
    """A job of a workflow. Its last step does the work, and is the one that can fail."""

    id: str
    legs: dict[str, str]  # display name to runner label
    steps: list[tuple[str, int]]  # name and typical seconds on Ubuntu
    needs: tuple[str, ...] = ()
    always: bool = False
    fail_fast: bool = False
    flaky_share: float = 0.0


@dataclass(frozen=True)
class Workflow:
    name: str
    file: str
    jobs: list[Job]


BUILD = Job("build", {"build / bundle": UBUNTU}, [CHECKOUT, INSTALL, ("Bundle", 85)])
TEST = Job(
    "test",
    {f"test ({os}, {node})": os for os in SLOWNESS for node in (20, 22, 24)},
    [CHECKOUT, ("Run actions/setup-node@v4", 6), INSTALL, ("Test", 200)],
    fail_fast=True,
    flaky_share=0.002,
)
E2E = Job(
    "e2e",
    {f"e2e ({shard})": UBUNTU for shard in (1, 2, 3, 4)},
    [CHECKOUT, INSTALL, ("Install browsers", 50), ("Test", 690)],
    needs=("build",),
    flaky_share=0.02,
)
ROLL_UP = Job(
    "ci-passed",
    {"CI passed": UBUNTU},
    [("Fail unless every job passed", 1)],
    needs=("lint", "test", "build", "e2e", "coverage"),
    always=True,
)
LINT = Job("lint", {"lint": UBUNTU}, [CHECKOUT, INSTALL, ("Lint", 24)])
COVERAGE = Job(
    "coverage", {"coverage": UBUNTU}, [CHECKOUT, ("Merge reports", 130)], ("test",), always=True
)
SCAN = Job("scan", {"scan": UBUNTU}, [CHECKOUT, ("Scan", 520)])
LICENCES = Job("licences", {"licences": UBUNTU}, [CHECKOUT, ("Check licences", 6)])
SOAK = Job(
    "soak",
    {f"soak ({os})": os for os in (UBUNTU, WINDOWS)},
    [CHECKOUT, INSTALL, ("Soak", 1300)],
    needs=("build",),
    flaky_share=0.06,
)

CI = Workflow("CI", "ci.yml", [LINT, TEST, BUILD, E2E, COVERAGE, ROLL_UP])
SECURITY = Workflow("Security", "security.yml", [SCAN, LICENCES])
NIGHTLY = Workflow("Nightly", "nightly.yml", [BUILD, SOAK])


@dataclass(frozen=True)
class Commit:
    sha: str
    branch: str
    pull_request: int  # 0 on main
    pace: float  # all of a commit's jobs are slow or fast together
    breaks: frozenset[str] = frozenset()  # the legs that it makes fail
    hangs: frozenset[str] = frozenset()


@dataclass
class Execution:
    job: Job
    name: str
    attempt: int
    created: int
    started: int
    ended: int
    conclusion: str
    steps: list[tuple[str, int]] = field(default_factory=list)  # none: it reached no runner

    def cancel(self, moment: int) -> None:
        if moment >= self.ended:
            return
        self.conclusion = "cancelled"
        if moment < self.started:
            self.steps, self.started, self.ended = [], self.created, moment
        else:
            self.ended = moment + CANCEL_SECONDS


@dataclass
class Run:
    workflow: Workflow
    event: str
    commit: Commit
    created: int
    attempt_started: int
    attempt: int = 1
    conclusion: str = ""
    executions: list[Execution] = field(default_factory=list)

    def latest(self) -> list[Execution]:
        return list({execution.name: execution for execution in self.executions}.values())

    def ended(self) -> int:
        return max(execution.ended for execution in self.executions)


def vary(rng: random.Random, typical: float, spread: float) -> int:
    return max(1, round(typical * math.exp(rng.gauss(0, spread))))


def execute(rng: random.Random, run: Run, job: Job, name: str, ready: int) -> Execution:
    """One leg, as it goes if nothing cancels it."""
    label = job.legs[name]
    scale = SLOWNESS[label] * run.commit.pace
    steps = [("Set up job", vary(rng, 2, 0.3))]
    steps += [(step, vary(rng, seconds * scale, 0.08)) for step, seconds in job.steps]
    conclusion = "success"
    last_step, last_seconds = steps[-1]
    if name in run.commit.hangs and run.attempt == 1:
        conclusion = "cancelled"
        steps[-1] = (last_step, DEFAULT_TIMEOUT_SECONDS - sum(s for _, s in steps[:-1]))
    elif name in run.commit.breaks or rng.random() < job.flaky_share:
        conclusion = "failure"
        steps[-1] = (last_step, math.ceil(last_seconds * rng.uniform(0.3, 1)))
    started = ready + vary(rng, START_SECONDS[label], 0.4)
    ended = started + sum(seconds for _, seconds in steps)
    return Execution(job, name, run.attempt, ready, started, ended, conclusion, steps)


def play_job(rng: random.Random, run: Run, job: Job, start: int, cancelled_at: int) -> None:
    """Adds a job's legs to the current attempt. A re-run keeps the legs that passed."""
    needed = [e for e in run.latest() if e.job.id in job.needs]
    passed = {e.name for e in run.latest() if e.conclusion == "success"}
    if any(e.attempt == run.attempt for e in needed):
        passed = set()
    ready = max([start] + [e.ended for e in needed])
    needs_passed = all(e.conclusion == "success" for e in needed)
    if not job.always and (not needs_passed or ready >= cancelled_at):
        conclusion = "cancelled" if ready >= cancelled_at else "skipped"
        name = job.id if len(job.legs) > 1 else next(iter(job.legs))
        run.executions.append(Execution(job, name, run.attempt, ready, ready, ready, conclusion))
        return
    legs = [execute(rng, run, job, name, ready) for name in job.legs if name not in passed]
    stop = NEVER if job.always else cancelled_at
    if job.fail_fast:
        stop = min([stop] + [leg.ended for leg in legs if leg.conclusion == "failure"])
    for leg in legs:
        leg.cancel(stop)
        if job is ROLL_UP and not needs_passed:
            leg.conclusion = "failure"
    run.executions += legs


def play_attempt(rng: random.Random, run: Run, start: int, cancelled_at: int) -> None:
    for job in run.workflow.jobs:
        play_job(rng, run, job, start, cancelled_at)
    passed = all(e.conclusion == "success" for e in run.latest())
    run.conclusion = "success" if passed else "failure"
    if cancelled_at < run.ended():
        run.conclusion = "cancelled"


def play(rng: random.Random, run: Run, free_at: int = 0, next_push: int = NEVER) -> Run:
    """`free_at` is when the run's concurrency group comes free; `next_push` supersedes it."""
    play_attempt(rng, run, max(run.created, free_at), next_push)
    rerun_at = run.ended() + vary(rng, 12 * MINUTE, 0.6)
    looks_flaky = run.workflow is CI and run.conclusion == "failure" and not run.commit.breaks
    if looks_flaky and rerun_at + HOUR < next_push:
        run.attempt, run.attempt_started = 2, rerun_at
        play_attempt(rng, run, rerun_at, NEVER)
    return run


def draw_breakage(rng: random.Random) -> frozenset[str]:
    """Most bugs break every platform; a few break only one."""
    kinds: list[tuple[list[str], int]] = [
        ([], 70),
        (["lint"], 7),
        (list(TEST.legs), 9),
        ([leg for leg, label in TEST.legs.items() if label == WINDOWS], 3),
        ([leg for leg, label in TEST.legs.items() if label == MACOS], 2),
        (list(BUILD.legs) + list(TEST.legs), 2),
        (rng.sample(list(E2E.legs), 2), 7),
    ]
    return frozenset(rng.choices([legs for legs, _ in kinds], [odds for _, odds in kinds])[0])


def draw_commit(rng: random.Random, branch: str, number: int, may_break: bool) -> Commit:
    breaks = draw_breakage(rng) if may_break else frozenset()
    hangs = frozenset(["e2e (3)"] if rng.random() < 0.015 and not breaks else [])
    sha = f"{rng.getrandbits(160):040x}"
    return Commit(sha, branch, number, math.exp(rng.gauss(0, 0.07)), breaks, hangs)


def pull_request(rng: random.Random, number: int, opened: int) -> Iterator[Run]:
    """Pushes to a branch until it is done, then its merge into main."""
    pushes = [opened]
    while rng.random() < 0.6:
        soonest, latest = (5, 14) if rng.random() < 0.4 else (30, 180)
        pushes.append(pushes[-1] + rng.randrange(soonest * MINUTE, latest * MINUTE))
    free_at = 0
    for pushed, next_push in zip(pushes, pushes[1:] + [NEVER]):
        commit = draw_commit(rng, f"topic-{number}", number, may_break=next_push != NEVER)
        run = play(rng, Run(CI, "pull_request", commit, pushed, pushed), free_at, next_push)
        free_at = run.ended()
        yield run
        for event in ("push", "pull_request"):
            yield play(rng, Run(SECURITY, event, commit, pushed, pushed))
    merged = free_at + vary(rng, 40 * MINUTE, 0.7)
    commit = draw_commit(rng, "main", 0, may_break=rng.random() < 0.1)
    for workflow in (CI, SECURITY):
        yield play(rng, Run(workflow, "push", commit, merged, merged))


def month(rng: random.Random) -> list[Run]:
    runs: list[Run] = []
    number = 100
    main = draw_commit(rng, "main", 0, may_break=False)
    for midnight in range(FIRST_DAY, FIRST_DAY + DAYS * DAY, DAY):
        night = midnight + 2 * HOUR + 17 * MINUTE + rng.randrange(4 * MINUTE)
        merges = [run for run in runs if run.commit.branch == "main" and run.created < night]
        main = max(merges, key=lambda run: run.created).commit if merges else main
        runs.append(play(rng, Run(NIGHTLY, "schedule", main, night, night)))
        is_workday = datetime.fromtimestamp(midnight, timezone.utc).weekday() < 5
        for _ in range(rng.randint(3, 5) if is_workday else 0):
            number += 1
            runs += pull_request(rng, number, midnight + rng.randrange(8 * HOUR, 16 * HOUR))
    return sorted(runs, key=lambda run: run.created)


def stamp(moment: int) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def step_records(execution: Execution) -> Iterator[Json]:
    start = execution.started
    for name, seconds in execution.steps:
        end = min(start + seconds, execution.ended)
        yield {"name": name, "started_at": stamp(start), "completed_at": stamp(end)}
        if end == execution.ended:
            return
        start = end


def job_record(execution: Execution) -> Json:
    return {
        "name": execution.name,
        "run_attempt": execution.attempt,
        "status": "completed",
        "conclusion": execution.conclusion,
        "created_at": stamp(execution.created),
        "started_at": stamp(execution.started),
        "completed_at": stamp(execution.ended),
        "labels": [execution.job.legs.get(execution.name, UBUNTU)],
        "runner_name": "synthetic" if execution.steps else None,
        "steps": list(step_records(execution)),
    }


def run_record(run_id: int, run: Run) -> Json:
    commit = run.commit
    pull = {"number": commit.pull_request, "head": {"ref": commit.branch}, "base": {"ref": "main"}}
    return {
        "id": run_id,
        "name": run.workflow.name,
        "path": f".github/workflows/{run.workflow.file}",
        "event": run.event,
        "head_branch": commit.branch,
        "head_sha": commit.sha,
        "run_attempt": run.attempt,
        "status": "completed",
        "conclusion": run.conclusion,
        "created_at": stamp(run.created),
        "run_started_at": stamp(run.attempt_started),
        "updated_at": stamp(run.ended()),
        "pull_requests": [pull] if commit.pull_request else [],
        "repository": {"full_name": REPOSITORY, "private": True, "default_branch": "main"},
        "head_repository": {"full_name": REPOSITORY},
        "jobs": [job_record(execution) for execution in run.executions],
    }


def main() -> None:
    default = Path(__file__).parent / "example" / "synthetic.jsonl.gz"
    output = Path(sys.argv[1]) if len(sys.argv) > 1 else default
    records = [run_record(i, run) for i, run in enumerate(month(random.Random(SEED)), 1001)]
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    output.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
