"""Small synthetic histories, written by the second, and the workflow that they belong to."""

import itertools
import json
from datetime import datetime, timezone

from harness import ROOT, CommandTest

EXAMPLE = ("-C", ROOT / "workflows/example")
MINUTE, HOUR, DAY = 60, 3600, 86400
FIRST_DAY = int(datetime(2026, 9, 1, tzinfo=timezone.utc).timestamp())
UBUNTU, MACOS = "ubuntu-latest", "macos-latest"
UBUNTU_USD, MACOS_USD = 0.006, 0.062

WORKFLOW = """\
name: CI
on: [push, pull_request]
concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true
jobs:
  build:
    runs-on: ubuntu-latest
    steps: [{run: make}]
  test:
    needs: build
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    steps: [{run: make test}]
"""

run_ids = itertools.count(1)


def stamp(seconds):
    return datetime.fromtimestamp(FIRST_DAY + seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def job(name, ready, seconds, label=UBUNTU, conclusion="success", queue=0, attempt=1):
    return {
        "name": name,
        "labels": [label],
        "conclusion": conclusion,
        "run_attempt": attempt,
        "runner_name": "runner",
        "created_at": stamp(ready),
        "started_at": stamp(ready + queue),
        "completed_at": stamp(ready + queue + seconds),
    }


def run(at, jobs, event="push", conclusion="success", file="ci.yml", **fields):
    """With `jobs` None, a run that is listed without them."""
    number = next(run_ids)
    record = {
        "id": number,
        "path": f".github/workflows/{file}",
        "event": event,
        "head_branch": f"branch-{number}",
        "head_sha": f"{number:040x}",
        "status": "completed",
        "conclusion": conclusion,
        "created_at": stamp(at),
        **fields,
    }
    return record if jobs is None else {**record, "jobs": jobs}


def usual_run(at, ubuntu=200, macos=290, outcome="success", **fields):
    """A run of WORKFLOW. By default: 2 + 4 minutes on Ubuntu, 5 on macOS, and a wait of 400 s."""
    jobs = [
        job("build", at, 90, queue=10),
        job(f"test ({UBUNTU})", at + 100, ubuntu, queue=10),
        job(f"test ({MACOS})", at + 100, macos, MACOS, outcome, queue=10),
    ]
    return run(at, jobs, conclusion=outcome, **fields)


USUAL_USD = 6 * UBUNTU_USD + 5 * MACOS_USD


class RecordingTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write(".github/workflows/ci.yml", WORKFLOW)

    def record(self, runs):
        """Where every command finds them."""
        self.write(".ciplan/runs.jsonl", "".join(json.dumps(record) + "\n" for record in runs))

    def commit(self, workflow, at, file="ci.yml"):
        """Commits that text to the default branch, and returns the commit."""
        self.write(f".github/workflows/{file}", workflow)
        self.env.update(GIT_AUTHOR_DATE=stamp(at), GIT_COMMITTER_DATE=stamp(at))
        self.git("init")
        self.git("add", "--all", ".github")
        self.git("commit", "-m", "edit")
        return self.git("rev-parse", "HEAD").strip()

    def text(self, *args, **how):
        """The output, with single blanks for all white space."""
        return " ".join(self.ciplan(*args, **how).stdout.split())
