"""The plan as a whole: its price, its patch, --pick and --apply."""

import os
import resource
import subprocess
import unittest

from harness import CIPLAN
from optimizing import CI, RUNS, OptimizeTest, commit, matrix_job, on_main, took, workflow, yaml_job

WASTEFUL = "# caf\u00e9\n" + workflow(yaml_job("lint"), yaml_job("test"), on="[push, pull_request]  # both")
PLANNED = ["cancel-superseded", "duplicate-triggers", "timeout"]


def wasteful_runs(*more, **fields):
    def jobs(n):
        hangs = n == 7
        return (took("lint", 1, "failure" if n % 5 == 0 else "success"),
                took("test", 300 if hangs else 20, "failure" if hangs else "success"), *more)

    runs = [commit(n, *jobs(n), event=event, late=late, **fields)
            for n in range(RUNS) for event in ("push", "pull_request") for late in (0, 5)]
    return runs + [on_main(n, *jobs(1), **fields) for n in range(10)]


class Plan(OptimizeTest):
    def setUp(self):
        super().setUp()
        self.given(WASTEFUL, wasteful_runs())

    def saved(self, path=CI):
        return (self.folder / path).read_bytes()

    def test_is_ranked_and_saves_less_than_its_parts(self):
        result = self.optimize()
        savings = [-each["delta"]["cost_usd"]["mean"] for each in result["suggestions"] if each["in_plan"]]
        self.assertEqual(self.planned(), PLANNED)
        self.assertEqual(savings, sorted(savings, reverse=True))
        together = result["baseline"]["cost_usd"] - result["combined"]["after"]["cost_usd"]
        self.assertTrue(savings[0] < together < sum(savings))

    def test_diff_prices_each_patch_as_it_was_offered(self):
        self.git("init")
        self.git("add", CI)
        self.git("commit", "-m", "start")
        result = self.optimize()
        for offer in [*result["suggestions"], result["combined"]]:
            self.write("offer.patch", offer["patch"])
            self.git("apply", "offer.patch")
            self.assertEqual(self.json("check")["delta"], offer["delta"])
            self.git("checkout", CI)

    def test_apply_writes_the_printed_patch_and_leaves_nothing_to_suggest(self):
        self.write("plan.patch", self.ciplan("optimize", "--format", "patch").stdout)
        self.assertEqual(self.saved(), WASTEFUL.encode())
        self.git("apply", "plan.patch")
        patched = self.saved()
        self.write(CI, WASTEFUL).chmod(0o640)
        self.assertIn(f"Wrote {CI}.", self.text("optimize", "--apply"))
        self.assertEqual(self.saved(), patched)
        self.assertEqual((self.folder / CI).stat().st_mode & 0o777, 0o640)
        self.assertEqual(self.planned(), [])
        self.assertEqual(self.ciplan("optimize", "--format", "patch").stdout, "")
        self.assertEqual(os.listdir((self.folder / CI).parent), ["ci.yml"])

    def test_line_ends_and_encodings_are_kept(self):
        clean = self.applied()
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
            with self.subTest(encoding=encoding):
                self.write(CI, WASTEFUL.replace("\n", "\r\n").encode(encoding))
                self.write("plan.patch", self.optimize()["combined"]["patch"])
                self.git("apply", "--check", "plan.patch")
                self.ciplan("optimize", "--apply")
                self.assertEqual(self.saved(), clean.replace("\n", "\r\n").encode(encoding))

    def test_pick_by_number_and_lever(self):
        result = self.optimize("--pick", "1, timeout", "--pick", "shards")
        picked = [each["lever"] for each in result["suggestions"] if each["in_plan"]]
        self.assertEqual(picked, ["duplicate-triggers", "timeout"])
        self.assertNotIn("concurrency", result["combined"]["patch"])
        for bad in ("0", "50", "timeouts", "1,"):
            self.assertIn("--pick takes", self.refused("optimize", "--pick", bad, "--apply"))
        self.assertEqual(self.saved(), WASTEFUL.encode())

    def second_workflow(self, padding=""):
        self.write(".github/workflows/more.yml", padding + WASTEFUL.replace("name: CI", "name: More"))
        self.record(wasteful_runs() + wasteful_runs(file="more.yml"))

    def test_only_a_named_workflow_is_edited(self):
        self.second_workflow()
        self.assertEqual(self.optimize(CI, "--apply")["combined"]["written"], [CI])

    def test_if_one_file_cannot_be_written_none_changes(self):
        self.second_workflow(padding="# long\n" * 1000)
        before = self.saved(), self.saved(".github/workflows/more.yml")
        done = subprocess.run(
            [CIPLAN, "optimize", "--apply"], cwd=self.folder, env=self.env, capture_output=True, text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
        self.assertEqual(done.returncode, 2)
        self.assertIn("more.yml", done.stderr)
        self.assertNotIn("Wrote", done.stdout)
        self.assertEqual((self.saved(), self.saved(".github/workflows/more.yml")), before)

    def test_a_broken_workflow_hides_no_result_but_stops_apply(self):
        self.write(".github/workflows/broken.yml", "on: push\njobs: [\n")
        self.assertEqual(len(self.optimize("--apply", status=2)["combined"]["suggestions"]), len(PLANNED))
        self.assertEqual(self.saved(), WASTEFUL.encode())

    def test_minutes_without_a_price_are_saved_too(self):
        runs = wasteful_runs()
        for job in (job for run in runs for job in run["jobs"]):
            job["labels"] = ["own-box"]
        self.given(WASTEFUL.replace("ubuntu-latest", "own-box"), runs)
        self.assertEqual(self.planned(), PLANNED)
        text = self.text("optimize")
        self.assertIn("minutes a month on runners with no price", text)
        self.assertNotIn("$0", text)

    def test_without_history(self):
        (self.folder / ".ciplan/runs.jsonl").unlink()
        self.assertIn("ciplan fetch", self.text("optimize"))
        self.assertNotIn("$", self.text("optimize"))
        self.assertEqual(sorted(self.levers()), PLANNED)
        self.assertEqual(self.planned(), ["cancel-superseded"])
        self.assertIn("without recorded runs", self.refused("optimize", "--max-wait", "p90=10m"))

    def test_the_budget_of_the_settings_is_the_default_limit(self):
        asked = self.optimize("--max-wait", "p90=20m", status=None)
        self.assertNotEqual(self.optimize()["combined"], asked["combined"])
        self.write(".github/ciplan.yml", "budgets: {max-wait: p90=20m}")
        self.assertEqual(self.optimize(status=None), asked)
        self.assertIn("add-gate", self.levers("--max-wait", "p90=9h"))

    def test_a_limit_needs_its_unit(self):
        for option, value in (("--max-wait", "p90=20"), ("--cut-cost", "30"), ("--cut-cost", "100%"), ("--cut-wait", "5")):
            self.assertIn(option, self.refused("optimize", option, value))

    def test_a_cut_that_the_plan_makes(self):
        result = self.optimize("--cut-cost", "30%")
        self.assertLess(result["combined"]["after"]["cost_usd"], 0.7 * result["baseline"]["cost_usd"])
        self.assertIsNone(result["nearest_to_targets"])

    def test_a_cut_beyond_the_plan_names_the_picks_that_make_it(self):
        plain = self.optimize()
        cut = 100 * (1 - plain["combined"]["after"]["cost_usd"] / plain["baseline"]["cost_usd"]) + 2
        target = ("--cut-cost", f"{cut:.1f}%")
        result = self.optimize(*target, status=1)
        picks = ",".join(map(str, result["nearest_to_targets"]["suggestions"]))
        self.assertRegex(result["verdict"], f"--pick {picks} meets the target.* needs a look")
        self.assertEqual(self.optimize(*target, "--pick", picks)["combined"]["after"], result["nearest_to_targets"]["after"])
        self.assertIn("comes nearest", self.optimize("--cut-cost", "99%", status=1)["verdict"])

    def test_each_plan_of_the_frontier_can_be_picked(self):
        frontier = self.optimize()["frontier"]
        costs = [plan["after"]["cost_usd"] for plan in frontier]
        self.assertGreater(len(costs), 1)
        self.assertEqual(costs, sorted(costs))
        for plan in frontier:
            picked = self.optimize("--pick", ",".join(map(str, plan["suggestions"])))
            self.assertEqual(picked["combined"]["after"], plan["after"])

    def test_one_edit_in_many_files_is_one_suggestion(self):
        self.second_workflow()
        suggestion = self.one("duplicate-triggers")
        self.assertEqual(len(suggestion["edits"]), 2)
        self.assertIn("in 2 workflows", suggestion["title"])

    def test_a_required_check_of_another_app_is_no_obstacle(self):
        self.assertLessEqual(set(PLANNED), set(self.planned("--require", "codecov/patch")))

    def test_with_nothing_to_propose_it_says_where_the_time_goes(self):
        self.given(workflow(yaml_job("x86")), [commit(n, took("x86", 30)) for n in range(RUNS)])
        text = self.text("optimize")
        for words in ("No edit was found", '"x86" has 100% of the money', '"x86" has 100% of the wait', "Nothing to apply to"):
            self.assertIn(words, text)

    def test_threads_change_nothing(self):
        self.assertEqual(self.optimize("--threads", "1"), self.optimize("--threads", "3"))

    def test_markdown_holds_the_patch(self):
        page = self.ciplan("optimize", "--format", "markdown").stdout
        self.assertIn("```diff\n" + self.optimize()["combined"]["patch"], page)


class GivesUpNothing(OptimizeTest):
    """One history in which every lever that can enter the default plan does."""

    REQUIRED = ("--require", "lint", "--require", "test")

    def setUp(self):
        super().setUp()
        node = ["uses: actions/checkout@v5", "uses: actions/setup-node@v4", "{name: Install, run: npm ci}"]
        shard = '{name: Test, run: "npx jest --shard=${{ matrix.shard }}/4"}'
        self.write("package-lock.json", "{}")
        self.write(".github/ciplan.yml", "shards: {e2e: shard}\n")
        runs = wasteful_runs(*(took(f"e2e ({n})", 6, steps={"Install": 5, "Test": 1}) for n in range(1, 5)))
        jobs = (yaml_job("lint"), yaml_job("test"), matrix_job("e2e", "{shard: [1, 2, 3, 4]}", steps=[*node, shard]))
        self.given(workflow(*jobs, on="[push, pull_request]"), runs)

    def jobs_that_run(self):
        events = (("pull_request",), ("push", "--ref", "main"), ("push", "--ref", "refs/tags/v1"))
        listings = [self.json("expand", "--event", *event)["workflows"][0] for event in events]
        return [(each["fires"], {(job["job"], *job["runs_on"]) for job in each["jobs"]}) for each in listings]

    def test_coverage_is_the_same_after_each_lever_and_after_all(self):
        levers = sorted(set(self.planned(*self.REQUIRED)))
        self.assertEqual(levers, ["add-gate", "cache", "cancel-superseded", "duplicate-triggers", "shards", "timeout"])
        before = self.write("start.yml", (self.folder / CI).read_text())
        running = self.jobs_that_run()
        for picks in [*(("--pick", lever) for lever in levers), ()]:
            with self.subTest(picks):
                self.assertNotEqual(self.applied(*self.REQUIRED, *picks), before.read_text())
                self.assertEqual(self.json("check", CI, "--base", before, *self.REQUIRED)["findings"], [])
                self.assertEqual(self.jobs_that_run(), running)
            self.write(CI, before.read_text())


if __name__ == "__main__":
    unittest.main()
