"""What the tests of optimize share: workflows from parts, and synthetic runs on a whole-minute grid."""

import shutil
import subprocess

from harness import CommandTest
from recordings import HOUR, MINUTE, UBUNTU, RecordingTest, job, run, stamp

CI = ".github/workflows/ci.yml"
RUNS = 30


def yaml_job(id, *keys, on=UBUNTU, script=None, steps=None):
    """`steps` are flow mappings, in place of the one script."""
    items = steps or [f"run: {script or f'make {id}'}"]
    lines = [*keys, f"runs-on: {on}", "steps:", *(f"  - {item}" for item in items)]
    return f"  {id}:\n" + "".join(f"    {line}\n" for line in lines)


def matrix_job(id, matrix, *keys, **how):
    return yaml_job(id, *keys, "strategy:", "  fail-fast: false", f"  matrix: {matrix}", **how)


def workflow(*jobs, on="[pull_request]", head=""):
    return f"name: CI\non: {on}\n{head}jobs:\n" + "".join(jobs)


def took(name, minutes, conclusion="success", after=0, label=UBUNTU, steps=None):
    """A job for `commit`, which starts `after` so many minutes."""

    def at(start):
        begin = start + round(after * MINUTE)
        record = job(name, begin, round(minutes * MINUTE), label, conclusion)
        for step, length in (steps or {}).items():
            end = begin + length * MINUTE
            record.setdefault("steps", []).append(
                {"name": step, "conclusion": "success", "started_at": stamp(begin), "completed_at": stamp(end)}
            )
            begin = end
        return record

    return at


def commit(number, *jobs, event="pull_request", late=0, **fields):
    """The run of a commit; commits are 12 hours apart, and `late` is in minutes."""
    at = number * 12 * HOUR + late * MINUTE
    records = [each(at) for each in jobs]
    conclusions = [each["conclusion"] for each in records]
    outcome = next((bad for bad in ("failure", "cancelled") if bad in conclusions), "success")
    fields = {"head_branch": f"topic-{number}", "head_sha": f"{number:020x}{late:020x}", **fields}
    return run(at, records, event, outcome, **fields)


def on_main(number, *jobs, event="push", **fields):
    return commit(number, *jobs, event=event, head_branch="main", late=360, **fields)


class OptimizeTest(CommandTest):
    record, text = RecordingTest.record, RecordingTest.text

    def given(self, text, runs):
        self.write(CI, text)
        self.record(runs)

    def optimize(self, *args, **how):
        return self.json("optimize", *args, **how)

    def levers(self, *args, key="suggestions"):
        """But for `runner`, which has a guess for nearly every job."""
        return [each["lever"] for each in self.optimize(*args)[key] if each["lever"] != "runner"]

    def planned(self, *args):
        return sorted(each["lever"] for each in self.optimize(*args)["suggestions"] if each["in_plan"])

    def doubted(self, lever, words, *args):
        """It is offered, stays out of the plan, and says what to look at."""
        suggestion = self.one(lever, *args)
        self.assertEqual((suggestion["in_plan"], suggestion["proven"]), (False, False))
        self.assertIn(words, " ".join(suggestion["look_at"]))
        return suggestion

    def one(self, lever, *args, key="suggestions"):
        found = [each for each in self.optimize(*args)[key] if each["lever"] == lever]
        self.assertEqual(len(found), 1, f"{lever} among {self.levers(*args, key=key)}")
        return found[0]

    def none(self, lever, *args):
        result = self.optimize(*args)
        offered = result["suggestions"] + result["trade_offs"] + result["advice"]
        self.assertNotIn(lever, [each["lever"] for each in offered])

    def applied(self, *args):
        """Every patch must be valid and keep the comments, and a default plan must give up nothing."""
        path = self.folder / CI
        before = self.write("before.yml", path.read_bytes())
        faults = self.lint()
        self.ciplan("optimize", "--apply", *args)
        text = path.read_bytes().decode()
        self.assertLessEqual(self.lint(), faults, text)
        self.assertEqual(text.count("# "), before.read_text().count("# "), text)
        if "--pick" not in args:
            required = [word for pair in zip(args, args[1:]) if pair[0] == "--require" for word in pair]
            self.assertEqual(self.json("check", CI, "--base", before, *required)["findings"], [], text)
        return text

    def lint(self):
        """How many faults actionlint finds, where it is installed."""
        if not shutil.which("actionlint"):
            return 0
        command = ["actionlint", "-oneline", "-shellcheck=", "-pyflakes=", "-ignore", "label .* is unknown", CI]
        return len(subprocess.run(command, cwd=self.folder, capture_output=True).stdout.splitlines())

    def assertSaves(self, suggestion, usd):
        self.assertAlmostEqual(suggestion["delta"]["cost_usd"]["mean"], -usd, places=4)

    def assertWaits(self, suggestion, minutes, event="pull_request"):
        change = suggestion["delta"]["by_event"][event]["wait_p50_seconds"]["mean"]
        self.assertAlmostEqual(change, minutes * MINUTE, places=2)
