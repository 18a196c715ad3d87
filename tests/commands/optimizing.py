"""What the tests of optimize share: workflows from parts, and synthetic runs on a whole-minute grid."""

from harness import CommandTest
from recordings import HOUR, MINUTE, UBUNTU, RecordingTest, job, run, stamp

CI = ".github/workflows/ci.yml"
RUNS = 30


def yaml_job(id, *keys, on=UBUNTU, script="make"):
    lines = [*keys, f"runs-on: {on}", "steps:", f"  - run: {script}"]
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
        return [each["lever"] for each in self.optimize(*args)[key]]

    def one(self, lever, *args, key="suggestions"):
        found = [each for each in self.optimize(*args)[key] if each["lever"] == lever]
        self.assertEqual(len(found), 1, f"{lever} among {self.levers(*args, key=key)}")
        return found[0]

    def none(self, lever, *args):
        result = self.optimize(*args)
        offered = result["suggestions"] + result["trade_offs"] + result["advice"]
        self.assertNotIn(lever, [each["lever"] for each in offered])

    def applied(self, *args):
        self.ciplan("optimize", "--apply", *args)
        return (self.folder / CI).read_bytes().decode()

    def assertSaves(self, suggestion, usd):
        self.assertAlmostEqual(suggestion["delta"]["cost_usd"]["mean"], -usd, places=4)

    def assertWaits(self, suggestion, minutes, event="pull_request"):
        change = suggestion["delta"]["by_event"][event]["wait_p50_seconds"]["mean"]
        self.assertAlmostEqual(change, minutes * MINUTE, places=2)
