"""The plan as a whole: its price, its patch, --pick and --apply."""

import os
import resource
import subprocess
import unittest

from harness import CIPLAN
from optimizing import CI, RUNS, OptimizeTest, commit, on_main, took, workflow, yaml_job

WASTEFUL = "# caf\u00e9\n" + workflow(yaml_job("lint"), yaml_job("test"), on="[push, pull_request]  # both")
KEPT = ["add-gate", "cancel-superseded", "duplicate-triggers", "timeout"]


def wasteful_runs(**fields):
    def jobs(n):
        hangs = n == 7
        return (took("lint", 1, "failure" if n % 5 == 0 else "success"),
                took("test", 300 if hangs else 20, "failure" if hangs else "success"))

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
        savings = [-each["delta"]["cost_usd"]["mean"] for each in result["suggestions"]]
        self.assertEqual(sorted(each["lever"] for each in result["suggestions"]), KEPT)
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
        self.assertEqual(self.levers(), [])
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
        for bad in ("0", "5", "timeouts", "1,"):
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
        self.assertEqual(len(self.optimize("--apply", status=2)["suggestions"]), len(KEPT))
        self.assertEqual(self.saved(), WASTEFUL.encode())

    def test_minutes_without_a_price_are_saved_too(self):
        runs = wasteful_runs()
        for job in (job for run in runs for job in run["jobs"]):
            job["labels"] = ["own-box"]
        self.given(WASTEFUL.replace("ubuntu-latest", "own-box"), runs)
        self.assertEqual(sorted(self.levers()), KEPT)
        text = self.text("optimize")
        self.assertIn("minutes a month on runners with no price", text)
        self.assertNotIn("$0", text)

    def test_without_history(self):
        (self.folder / ".ciplan/runs.jsonl").unlink()
        self.assertIn("ciplan fetch", self.text("optimize"))
        self.assertEqual(self.optimize()["suggestions"], [])
        self.assertIn("without recorded runs", self.refused("optimize", "--max-wait", "p90=10m"))

    def test_the_budget_of_the_settings_is_the_default_limit(self):
        asked = self.optimize("--max-wait", "p90=20m", status=None)
        self.assertNotEqual(self.optimize()["combined"], asked["combined"])
        self.write(".github/ciplan.yml", "budgets: {max-wait: p90=20m}")
        self.assertEqual(self.optimize(status=None), asked)
        self.assertIn("add-gate", self.levers("--max-wait", "p90=9h"))

    def test_a_limit_needs_its_unit(self):
        self.assertIn("--max-wait", self.refused("optimize", "--max-wait", "p90=20"))

    def test_threads_change_nothing(self):
        self.assertEqual(self.optimize("--threads", "1"), self.optimize("--threads", "3"))

    def test_markdown_holds_the_patch(self):
        page = self.ciplan("optimize", "--format", "markdown").stdout
        self.assertIn("```diff\n" + self.optimize()["combined"]["patch"], page)


if __name__ == "__main__":
    unittest.main()
