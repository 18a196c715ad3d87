"""Synthetic workflows whose jobs are lists of steps, with the runs that they would have had."""

import json
import math
from datetime import datetime

import recordings
from harness import CommandTest
from recordings import DAY, MACOS, UBUNTU, stamp

CI = ".github/workflows/ci.yml"
OVERHEAD = 4
CHECKOUT = {"uses": "actions/checkout@v4"}
SECONDS = {"actions/checkout": 6, "actions/cache": 0, "actions/setup-node": 0, "npm ci": 110, "npm run build": 240,
           "npm run lint": 60, "npm test": 600, "./e2e.sh": 900, "make docs": 180, "cargo audit": 30}


def steps(*scripts):
    return [CHECKOUT, *(one if isinstance(one, dict) else {"run": one} for one in scripts)]


def job(*scripts, on=UBUNTU, **more):
    return {"runs-on": on, **more, "steps": steps(*scripts)}


def workflow(jobs, on=("push", "pull_request")):
    return json.dumps({"on": on, "jobs": jobs}, indent=1)


def usual_seconds(step, job, number):
    return SECONDS[step.get("run") or step["uses"].split("@")[0]] * (2 if job["runs-on"] == MACOS else 1)


def run(number, jobs, seconds=usual_seconds, **fields):
    """`seconds` gives None for a step that is skipped, and less than 0 for one that fails after so long."""
    created, ends, records = number * DAY // 2, {}, []
    for name, one in jobs.items():
        needs = one.get("needs", [])
        start = max((ends[need] for need in needs), default=created)
        at, rows, failed = start + OVERHEAD, [], False
        for step in one["steps"]:
            length = None if failed else seconds(step, one, number)
            outcome = "skipped" if length is None else "failure" if length < 0 else "success"
            rows.append({"name": step.get("name") or f"Run {step.get('run') or step['uses']}", "conclusion": outcome,
                         "number": len(rows) + 2, "started_at": stamp(at), "completed_at": stamp(at + abs(length or 0))})
            at, failed = at + abs(length or 0), failed or outcome == "failure"
        ends[name] = at
        record = recordings.job(name, start, at - start, one["runs-on"], "failure" if failed else "success")
        records.append({**record, "runner_name": f"hosted {number} {name}", "steps": rows})
    outcome = "failure" if any(one["conclusion"] == "failure" for one in records) else "success"
    return recordings.run(created, records, conclusion=outcome, **{"event": "pull_request", **fields})


def minutes(runs):
    """What GitHub bills for them."""
    def moment(text):
        return datetime.strptime(text, "%Y-%m-%dT%H:%M:%SZ")
    return sum(math.ceil((moment(record["completed_at"]) - moment(record["started_at"])).total_seconds() / 60)
               for one in runs for record in one["jobs"])


class SteppedTest(CommandTest):
    RUNS = 30

    def given(self, jobs, seconds=usual_seconds, fields=lambda number: {}):
        self.write("before/" + CI, workflow(jobs))
        self.write(CI, workflow(jobs))
        self.record([run(number, jobs, seconds, **fields(number)) for number in range(self.RUNS)])

    def record(self, runs):
        self.write(".ciplan/runs.jsonl", "".join(json.dumps(one) + "\n" for one in runs))

    def edited(self, jobs, *args, command="diff", **how):
        self.write(CI, workflow(jobs))
        return self.json(command, "--base", "before", *args, **how)

    def truth(self, jobs, seconds=usual_seconds):
        return minutes([run(number, jobs, seconds) for number in range(self.RUNS)])

    def change(self, found, measure="billed_minutes"):
        """For each run: the low end, the mean and the high end."""
        runs = 1 if measure.startswith("wait") else self.RUNS
        return tuple(found["delta"][measure][end] / runs for end in ("low", "mean", "high"))

    def guesses(self, found):
        return [(one["job"], one["kind"]) for one in found["guesses"]]
