"""Time follows the step: forecasts of edits to steps, against the runs that the edited file would have had."""

import copy
import json
import os
import random
import unittest

from recordings import MACOS, UBUNTU, stamp
from stepped import SECONDS, SteppedTest, job, run, usual_seconds, workflow

WORK = ["npm run build", "npm run lint", "npm test", "./e2e.sh", "make docs", "cargo audit"]
CACHE = {"uses": "actions/cache@v4", "with": {"path": "~/.npm", "key": "npm"}}


def varying(step, job, number):
    """The same for one step in one run, wherever it stands."""
    if step.get("run") not in WORK:
        return usual_seconds(step, job, number)
    return round(SECONDS[step["run"]] * random.Random(f"{step['run']} {number}").uniform(0.7, 1.5))


def shuffle_work(chance, jobs):
    """One edit, which moves work about and invents none."""
    name = chance.choice(list(jobs))
    work = jobs[name]["steps"][2:]
    step, other, fresh = chance.choice(work), chance.choice(list(jobs)), f"job{chance.randrange(10**6)}"
    kind = chance.choice(["split", "merge", "move", "copy", "name", "rename", "bump", "remove"])
    is_there = any(one.get("run") == step["run"] for one in jobs[other]["steps"])
    if kind in ("split", "move", "remove") and len(work) > 1 and not (kind == "move" and is_there):
        jobs[name]["steps"].remove(step)
        if kind == "split":
            jobs[fresh] = job("npm ci", step)
        elif kind == "move":
            jobs[other]["steps"].append(step)
    elif kind == "merge" and other != name:
        known = [one.get("run") for one in jobs[other]["steps"]]
        jobs[other]["steps"] += [one for one in jobs.pop(name)["steps"][2:] if one["run"] not in known]
    elif kind == "copy" and not is_there:
        jobs[other]["steps"].append(dict(step))
    elif kind == "name":
        step["name"] = f"Step {fresh}"
    elif kind == "rename":
        jobs[fresh] = jobs.pop(name)
    elif kind == "bump":
        jobs[name]["steps"][0] = {"uses": "actions/checkout@v5"}


class MovedWork(SteppedTest):
    RUNS = 8

    def test_work_keeps_its_time_wherever_it_goes(self):
        for seed in range(int(os.environ.get("SEEDS", 25))):
            chance = random.Random(seed)
            work = chance.sample(WORK, len(WORK))
            cuts = [0, *sorted(chance.sample(range(1, len(work)), chance.randrange(3))), len(work)]
            jobs = {f"job{a}": job("npm ci", *work[a:b]) for a, b in zip(cuts, cuts[1:])}
            self.given(jobs, varying)
            after = copy.deepcopy(jobs)
            for _ in range(chance.randint(1, 4)):
                shuffle_work(chance, after)
            found = self.edited(after)
            with self.subTest(seed=seed):
                self.assertEqual((found["after"]["billed_minutes"], self.guesses(found)), (self.truth(after, varying), []))


class Steps(SteppedTest):
    WHOLE = {"ci": job("npm ci", "npm run lint", "npm test")}

    def test_a_failure_goes_with_its_step(self):
        def lint_fails(step, job, number):
            return -20 if step.get("run") == "npm run lint" and number % 3 == 0 else usual_seconds(step, job, number)
        self.given(self.WHOLE, lint_fails)
        split = {"lint": job("npm ci", "npm run lint"), "test": job("npm ci", "npm test")}
        found = self.edited(split)
        self.assertEqual(found["after"]["billed_minutes"], self.truth(split, lint_fails))
        self.assertEqual({row["job"]: row["after"]["failures"] for row in found["jobs"] if row["after"]}, {"lint": 10, "test": 0})

    def test_a_step_in_a_local_action_is_the_same_step(self):
        self.given(self.WHOLE)
        self.write(".github/actions/prepare/action.yml", json.dumps({
            "inputs": {"check": {"default": "lint"}},
            "runs": {"using": "composite", "steps": [{"run": "npm ci", "shell": "bash"},
                                                     {"run": "npm run ${{ inputs.check }}", "shell": "bash"}]}}))
        found = self.edited({"ci": job({"uses": "./.github/actions/prepare"}, "npm test")})
        self.assertEqual((self.change(found), self.guesses(found)), ((0, 0, 0), []))

    def test_a_step_behind_a_call_is_the_same_step(self):
        self.given(self.WHOLE)
        self.write(".github/workflows/test.yml", workflow({"run": job("npm ci", "npm test")}, "workflow_call"))
        found = self.edited({"ci": job("npm ci", "npm run lint"), "test": {"uses": "./.github/workflows/test.yml"}})
        self.assertEqual((self.change(found), self.change(found, "wait_p50_seconds")), ((2, 2, 2), (-60, -60, -60)))

    def test_a_condition_on_a_step_counts(self):
        self.given(self.WHOLE, fields=lambda number: {"event": "push" if number % 3 == 0 else "pull_request"})
        found = self.edited({"ci": job("npm ci", "npm run lint", {"run": "npm test", "if": "github.event_name == 'push'"})})
        self.assertEqual(found["delta"]["billed_minutes"], {"mean": -200, "low": -200, "high": -200})

    def test_steps_side_by_side_take_the_longest(self):
        self.given(self.WHOLE)
        found = self.edited({"ci": job("npm ci", {"parallel": [{"run": "npm run lint"}, {"run": "npm test"}]})})
        self.assertEqual(self.change(found, "wait_p50_seconds")[1], -60)

    def test_a_replaced_step_is_no_saving_and_fails_no_budget(self):
        self.given(self.WHOLE)
        found = self.edited({"ci": job("npm ci", "npm run lint", "vitest run")}, "--max-cost-increase", "0%", command="check", status=None)
        low, mean, high = self.change(found)
        self.assertTrue(low < mean == 0 < high)
        self.assertEqual([one["status"] for one in found["budgets"]], ["met"])
        self.assertRegex(found["verdict"], 'cost is not known .* Guessed, not measured: the changed steps of "ci"')

    def test_scripts_that_are_joined_into_one_step_save_nothing(self):
        self.given({"test": job("npm ci", "npm run build", "npm test")})
        for script in ("npm ci && npm run build && npm test", "npm ci\nnpm run build\nnpm test\n", "./ci.sh"):
            with self.subTest(script):
                found = self.edited({"test": job(script)})
                self.assertAlmostEqual(self.change(found)[1], 0, delta=1)
                self.assertEqual(self.guesses(found), [("test", "changed-step")])

    def test_the_verdict_parts_what_is_measured_from_what_is_guessed(self):
        self.given({**self.WHOLE, "e2e": job("./e2e.sh"), "docs": job("make docs")})
        found = self.edited({**self.WHOLE, "docs": job("make docs html")}, "--runs-per-month", "30")
        self.assertRegex(found["verdict"], r'^Saves about \$2.88 .* Measured: -\$2.88. Guessed: the changed steps of "docs".')

    def test_a_new_job_that_only_looks_like_another_is_a_wide_guess(self):
        self.given(self.WHOLE)
        found = self.edited({**self.WHOLE, "more": job("npm ci", "npm test integration")})
        low, mean, high = self.change(found)
        self.assertEqual((mean, self.guesses(found)), (12, [("more", "new-job")]))
        self.assertTrue(low < 7 and high > 30, (low, high))

    def test_a_new_roll_up_is_brief(self):
        self.given(self.WHOLE)
        found = self.edited({**self.WHOLE, "green": {"runs-on": UBUNTU, "needs": ["ci"], "if": "always()",
                                                     "steps": [{"run": "test ${{ needs.ci.result }} = success"}]}})
        self.assertEqual((self.change(found), self.change(found, "wait_p50_seconds")[1]), ((1, 1, 1), 10))


class CachesAndRunners(SteppedTest):
    def test_a_new_cache_gains_no_more_than_the_steps_after_it_can_give(self):
        self.given({"ci": job("npm ci", "npm test")})
        found = self.edited({"ci": job({"uses": "actions/setup-node@v4", "with": {"cache": "npm"}}, "npm ci", "npm test")})
        low, mean, high = self.change(found, "wait_p50_seconds")
        self.assertTrue(-SECONDS["npm ci"] <= low < mean < 0 < high, (low, mean, high))
        self.assertEqual(self.guesses(found), [("ci", "cache")])

    @staticmethod
    def cached(step, job, number):
        return 20 if step.get("run") == "npm ci" and CACHE in job["steps"] else usual_seconds(step, job, number)

    def test_a_cache_gains_and_loses_what_it_does_in_another_job(self):
        jobs = {"lint": job(CACHE, "npm ci", "npm run lint"), "test": job("npm ci", "npm test")}
        self.given(jobs, self.cached)
        for after in {**jobs, "test": job(CACHE, "npm ci", "npm test")}, {**jobs, "lint": job("npm ci", "npm run lint")}:
            found = self.edited(after)
            self.assertEqual((found["after"]["billed_minutes"], self.guesses(found)), (self.truth(after, self.cached), []))

    def test_a_removed_cache_costs(self):
        self.given({"test": job(CACHE, "npm ci", "npm test")}, self.cached)
        self.assertGreater(self.change(self.edited({"test": job("npm ci", "npm test")}), "wait_p50_seconds")[1], 0)

    def test_a_runner_has_the_speed_that_like_steps_show(self):
        jobs = {"test": job("npm ci", "npm test"), "mac": job("npm ci", "npm test", on=MACOS), "docs": job("make docs", on=MACOS)}
        self.given(jobs)
        found = self.edited({**jobs, "docs": job("make docs")})
        self.assertAlmostEqual(found["runner_changes"][0]["speed_seen"], 2)
        self.assertEqual(found["after"]["billed_minutes"], self.truth({**jobs, "docs": job("make docs")}))

    def test_an_unseen_runner_keeps_the_time_as_a_guess(self):
        self.given({"test": job("npm test")})
        found = self.edited({"test": job("npm test", on="ubuntu-24.04-arm")})
        self.assertEqual((self.change(found)[1], self.guesses(found)), (0, [("test", "runner")]))
        self.assertIsNone(found["runner_changes"][0]["speed_seen"])


class Axes(SteppedTest):
    def test_an_axis_that_feeds_a_command_spans_both_readings(self):
        self.given({"test": job("npm ci", "npm test")})
        low, _, high = self.change(self.edited({"test": job(
            "npm ci", "npm test -- ${{ matrix.area }}", strategy={"matrix": {"area": ["api", "web", "cli"]}})}))
        self.assertTrue(low <= 7 and high >= 24, (low, high))

    def test_an_axis_that_picks_a_version_repeats_the_work(self):
        self.given({"test": job({"uses": "actions/setup-node@v4", "with": {"node-version": 20}}, "npm test")})
        found = self.edited({"test": job({"uses": "actions/setup-node@v4", "with": {"node-version": "${{ matrix.node }}"}},
                                         "npm test", strategy={"matrix": {"node": [20, 22]}})})
        self.assertAlmostEqual(self.change(found)[1], 11, delta=1)


class Gates(SteppedTest):
    JOBS = {"test": job("npm test")}

    def gated(self, condition, *args, **how):
        return self.edited({"test": job("npm test", **{"if": condition})}, *args, **how)

    def test_the_record_says_who_started_a_run(self):
        self.given(self.JOBS, fields=lambda n: {"actor": {"login": "renovate[bot]", "type": "Bot"} if n % 3 == 0 else {"login": "someone", "type": "User"}})
        for condition in "github.actor != 'renovate[bot]'", "${{ !endsWith(github.actor, '[bot]') }}":
            self.assertEqual(self.gated(condition)["delta"]["billed_minutes"], {"mean": -110, "low": -110, "high": -110})

    def test_the_record_says_which_were_drafts_or_had_a_label(self):
        self.given(self.JOBS, fields=lambda n: {"pull_requests": [
            {"number": n + 1, "draft": n % 5 == 0, "labels": [{"name": "full"}] if n % 2 else [], "base": {"ref": "main"}}]})
        self.assertEqual(self.gated("github.event.pull_request.draft == false")["delta"]["billed_minutes"]["high"], -66)
        self.assertEqual(self.gated("contains(github.event.pull_request.labels.*.name, 'full')")["delta"]["billed_minutes"]["high"], -165)

    def test_a_gate_that_no_run_shows_claims_no_saving(self):
        self.given(self.JOBS)
        found = self.gated("github.event.pull_request.draft == false")
        self.assertEqual((self.change(found), self.guesses(found)), ((-11, 0, 0), [("test", "condition")]))
        self.assertNotIn("Saves", found["verdict"])

    def test_git_says_which_paths_a_run_changed(self):
        self.given(self.JOBS)
        self.env["GIT_COMMITTER_DATE"] = stamp(-60)
        self.git("init", "-q")
        self.git("add", ".github")
        self.git("commit", "-qm", "start")
        runs = []
        for number in range(6):
            self.git("checkout", "-qb", f"topic-{number}", "main")
            self.git("add", str(self.write("src/a.js" if number < 2 else "docs/a.md", str(number))))
            self.git("commit", "-qm", "change")
            runs.append(run(number, self.JOBS, head_sha=self.git("rev-parse", "HEAD").strip(), head_branch=f"topic-{number}"))
        self.git("checkout", "-q", "main")
        self.record(runs)
        found = self.edited({
            "changes": {**job({"uses": "dorny/paths-filter@v3", "id": "paths", "with": {"filters": "code: ['src/**']"}}),
                        "outputs": {"code": "${{ steps.paths.outputs.code }}"}},
            "test": job("npm test", needs=["changes"], **{"if": "needs.changes.outputs.code == 'true'"})})
        rows = {row["job"]: row["after"] for row in found["jobs"]}
        self.assertEqual((rows["test"]["executions"], rows["changes"]["billed_minutes"]), (2, 6))

    def test_no_budget_is_met_on_the_old_value_of_a_new_variable(self):
        self.given(self.JOBS)
        dearer = {"test": job("npm test", on="${{ vars.BOX || 'macos-latest' }}")}
        wider = {"test": job("npm test -- ${{ matrix.n }}", strategy={"matrix": {"n": "${{ fromJSON(vars.PARTS || '[1,2,3]') }}"}})}
        for jobs, budget, value in ((dearer, ("--max-cost-increase", "5%"), f"vars.BOX={UBUNTU}"),
                                    (wider, ("--max-jobs", "2"), "vars.PARTS=[1]")):
            found = self.edited(jobs, *budget, command="check", status=2)
            self.assertEqual([one["status"] for one in found["budgets"]], ["undecided"])
            self.assertTrue(self.edited(jobs, *budget, "--context", value, command="check")["passed"])


if __name__ == "__main__":
    unittest.main()
