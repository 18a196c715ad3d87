"""What the tests of diff and check share: a small repository whose figures can be worked out by hand.

Its history is 30 pull requests in 30 days. Each runs lint for 2 minutes and both legs of test for
10, on Linux at $0.006 a minute and on macOS at $0.062: $20.76 in all, and a wait of 10 minutes.
"""

import json

import recordings
from harness import CommandTest
from recordings import DAY, MINUTE, stamp

CI = ".github/workflows/ci.yml"
SETTINGS = ".github/ciplan.yml"
WORKFLOW = """\
name: CI
on: pull_request
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - run: make lint
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    steps:
      - run: make test
"""
LINUX_LEG, MAC_LEG = "test (ubuntu-latest)", "test (macos-latest)"
NO_MAC = (", macos-latest]", "]")
GATED = ("  test:\n", "  test:\n    needs: lint\n")


def job(name, minutes, label="ubuntu-latest", conclusion="success", steps=None):
    return dict(name=name, minutes=minutes, label=label, conclusion=conclusion, steps=steps)


def usual_jobs(mac="success"):
    return [job("lint", 2), job(LINUX_LEG, 10), job(MAC_LEG, 10, "macos-latest", mac)]


def job_record(at, name, minutes, label, conclusion, steps):
    record = recordings.job(name, at, minutes * MINUTE, label, conclusion)
    for step, length in (steps or {}).items():
        times = {"started_at": stamp(at), "completed_at": stamp(at + length * MINUTE)}
        record.setdefault("steps", []).append({"name": step, "conclusion": "success", **times})
        at += length * MINUTE
    return record


def run(day, jobs, event="pull_request", **fields):
    """A run whose jobs all start at once."""
    at = round(day * DAY)
    conclusion = "failure" if any(each["conclusion"] == "failure" for each in jobs) else "success"
    return recordings.run(at, [job_record(at, **each) for each in jobs], event, conclusion, **fields)


class ReviewTest(CommandTest):
    """The workflow is saved both in place and under before/, for `--base before`."""

    def setUp(self):
        super().setUp()
        self.start_with(WORKFLOW)
        self.history([run(number, usual_jobs()) for number in range(30)])

    def start_with(self, text, path=CI):
        self.write(path, text)
        self.write(f"before/{path}", text)

    def history(self, runs):
        self.write("runs.jsonl", "".join(json.dumps(each) + "\n" for each in runs))
        self.recorded = ["--history", self.folder / "runs.jsonl", "--runs-per-month", str(len(runs))]

    def no_history(self):
        self.recorded = []

    def edit(self, old, new, path=CI):
        text = (self.folder / path).read_text()
        self.assertIn(old, text)
        self.write(path, text.replace(old, new, 1))

    def diff(self, *args, **how):
        return self.json("diff", "--base", "before", *self.recorded, *args, **how)

    def text(self, command, *args, **how):
        return self.ciplan(command, "--base", "before", *self.recorded, *args, **how).stdout

    def check(self, *args, **how):
        return self.json("check", "--base", "before", *self.recorded, *args, **how)

    def codes(self, document, key="findings"):
        return [each["code"] for each in document[key]]

    def assertSaves(self, document, usd):
        self.assertAlmostEqual(document["delta"]["cost_usd"]["mean"], -usd, places=4)
