"""A synthetic repository whose true outcome is known under any of its workflows.

Commits have a hidden time and outcome for every job. `record` schedules them by GitHub's rules, in
code that shares nothing with ciplan, and keeps only what GitHub would: a cancelled job's true time
is lost.
"""

import json
import math
import random
from dataclasses import dataclass
from datetime import datetime, timezone

START = 1_790_000_000
START_DELAY, CANCEL_DELAY = 3, 8
SYSTEMS = {"ubuntu-latest": 300, "windows-latest": 560, "macos-latest": 420}


@dataclass(frozen=True)
class Rules:
    supersede: bool = True
    fail_fast: bool = True
    gate: bool = True
    versions: str = "abc"

    def workflow(self):
        concurrency = "concurrency: {group: 'ci-${{ github.ref }}', cancel-in-progress: true}\n"
        return f"""on: pull_request
{concurrency * self.supersede}jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{{run: make lint}}]
  test:
    needs: [{"lint" * self.gate}]
    runs-on: ${{{{ matrix.os }}}}
    strategy:
      fail-fast: {json.dumps(self.fail_fast)}
      matrix:
        os: [{", ".join(SYSTEMS)}]
        version: [{", ".join(self.versions)}]
    steps: [{{run: make test}}]
""".replace("    needs: []\n", "")


@dataclass
class Commit:
    at: int
    branch: int
    jobs: dict  # name: (seconds, fails)


def commits(seed, count):
    draw = random.Random(seed)
    factors = {version: draw.lognormvariate(0, 0.1) for version in "abcd"}
    made = []
    at, branch = START, 0
    for _ in range(count):
        is_follow_up = draw.random() < 0.35
        at += int(draw.uniform(30, 900) if is_follow_up else draw.uniform(3000, 9000))
        branch += not is_follow_up
        pace = draw.lognormvariate(0, 0.1)
        broken = draw.random() < 0.2
        share, point = draw.choice([0.2, 0.6, 1]), draw.uniform(0.2, 1)
        jobs = {"lint": (round(70 * draw.lognormvariate(0, 0.2)), draw.random() < 0.1)}
        for system, usual in SYSTEMS.items():
            for version, factor in factors.items():
                seconds = usual * factor * pace * draw.lognormvariate(0, 0.15)
                fails = draw.random() < (share if broken else 0.005)
                part = point if fails else 1
                jobs[f"test ({system}, {version})"] = (math.ceil(seconds * part), fails)
        made.append(Commit(at, branch, jobs))
    return made


def job(name, ready, seconds, fails, cancel_at):
    start = ready + START_DELAY
    if cancel_at <= start:
        return dict(name=name, ready=min(ready, cancel_at), start=None, end=cancel_at, result="cancelled")
    if cancel_at < start + seconds:
        return dict(name=name, ready=ready, start=start, end=cancel_at + CANCEL_DELAY, result="cancelled")
    result = "failure" if fails else "success"
    return dict(name=name, ready=ready, start=start, end=start + seconds, result=result)


def schedule(commit, rules, admitted, superseded_at):
    lint = job("lint", admitted, *commit.jobs["lint"], superseded_at)
    if rules.gate and lint["result"] != "success":
        return [lint, dict(name="test", ready=lint["end"], start=None, end=lint["end"], result="skipped")]
    ready = lint["end"] if rules.gate else admitted
    names = [f"test ({system}, {version})" for system in SYSTEMS for version in rules.versions]
    failures = [ready + START_DELAY + commit.jobs[name][0] for name in names if commit.jobs[name][1]]
    cancel_at = min([superseded_at] + failures * rules.fail_fast)
    return [lint] + [job(name, ready, *commit.jobs[name], cancel_at) for name in names]


def moment(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def as_record(one):
    ran = one["start"] is not None
    return {
        "name": one["name"],
        "conclusion": one["result"],
        "created_at": moment(one["ready"]),
        "started_at": moment(one["start"] if ran else one["ready"]),
        "completed_at": moment(one["end"]),
        "runner_name": "runner" if ran else "",
    }


def record(made, rules):
    """The runs as GitHub would list them, and their billed minutes."""
    runs, minutes, freed = [], 0, 0
    for index, commit in enumerate(made):
        following = made[index + 1] if index + 1 < len(made) else None
        superseded = rules.supersede and following and following.branch == commit.branch
        admitted = max(commit.at, freed) if rules.supersede else commit.at
        jobs = schedule(commit, rules, admitted, following.at if superseded else math.inf)
        end = max(one["end"] for one in jobs)
        freed = end if superseded else 0
        minutes += sum(math.ceil((one["end"] - one["start"]) / 60) for one in jobs if one["start"])
        results = {one["result"] for one in jobs}
        was_cut = superseded and following.at < end and "cancelled" in results
        runs.append({
            "id": index + 1,
            "path": ".github/workflows/ci.yml",
            "event": "pull_request",
            "head_branch": f"topic-{commit.branch}",
            "head_sha": f"{index:040x}",
            "conclusion": "cancelled" if was_cut else "failure" if "failure" in results else "success",
            "created_at": moment(commit.at),
            "updated_at": moment(end),
            "jobs": [as_record(one) for one in jobs],
        })
    return runs, minutes


def json_lines(runs):
    return "".join(json.dumps(run) + "\n" for run in runs)
