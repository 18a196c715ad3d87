"""diff: the verdict, the figures and their causes."""

import unittest

from reviewing import CI, GATED, LINUX_LEG, MAC_LEG, NO_MAC, SETTINGS, WORKFLOW, ReviewTest, job, run, usual_jobs

SHARDED = """\
name: CI
on: pull_request
jobs:
  e2e:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2]
    steps:
      - name: Install
        run: make install
      - name: Test
        run: make e2e SHARD=${{ matrix.shard }}/2
"""
CALLER = "name: CI\non: pull_request\njobs:\n  build:\n    uses: ./.github/workflows/build.yml\n"
CALLED = """\
on: [workflow_call, workflow_dispatch]
jobs:
  bundle:
    runs-on: ubuntu-latest
    steps: [{run: make}]
"""
BUILD = ".github/workflows/build.yml"


class DiffFigures(ReviewTest):
    def test_the_verdict_comes_first_and_the_base_last(self):
        self.edit(*NO_MAC)
        self.edit(*GATED)
        lines = self.text("diff", "--require", MAC_LEG, "--require", "test (ubuntu-latest)").splitlines()
        self.assertEqual(
            lines[0],
            "Blocks merges. A lower bill is no saving while nothing can merge.",
        )
        self.assertEqual(lines[2], f'BLOCKS  Required check "{MAC_LEG}" is no longer reported. (ci.yml:14)')
        self.assertRegex("\n".join(lines), r"cost a month +\$20.76 +\$2.16 +-\$18.60 +-\$19\.\d+ to -\$17\.\d+\n")
        self.assertRegex("\n".join(lines), r"pull request wait, p90 +10m +12m +\+2m +\+1m \d+s to \+2m \d+s\n")
        self.assertRegex("\n".join(lines), r"jobs a pull request +3 +2 +-1\n")
        self.assertRegex(lines[-1], "^Working tree against before. 30 runs, .* matches the recorded bill")

    def test_each_line_gets_its_share(self):
        self.edit(*NO_MAC)
        self.edit(*GATED)
        effects = [
            (each["file"], each["line"], each["text"], each["cost_usd"]["mean"], each["wait_p50_seconds"]["mean"])
            for each in self.diff()["effects"]
        ]
        self.assertEqual(effects, [
            (CI, 14, "test: 1 leg dropped (os macos-latest)", -18.6, 0),
            (CI, 9, "test now needs lint", 0, 120),
        ])

    def test_shares_add_up_however_many_edits_there_are(self):
        extra = "".join(f"  j{n}:\n    runs-on: ubuntu-latest\n    steps: [{{run: a{n}}}]\n" for n in range(20))
        self.write(CI, WORKFLOW.replace(*NO_MAC) + extra)
        result = self.diff()
        self.assertSaves(result, -sum(each["cost_usd"]["mean"] for each in result["effects"]))

    def test_comments_and_layout_change_nothing(self):
        self.write(CI, "# A comment\r\n" + WORKFLOW.replace("\n", "\r\n").replace("make lint", "'make lint'"))
        result = self.diff()
        self.assertEqual(result["verdict"], "No change to the workflows.")
        self.assertEqual(result["delta"]["cost_usd"], {"mean": 0, "low": 0, "high": 0})
        self.assertFalse(result["changed"])

    def test_changed_steps_are_never_no_change(self):
        self.edit("make lint", "make lint types")
        self.assertRegex(self.diff()["verdict"], r'^Little change in cost \(\$0 to \+.* Guessed, not measured: the changed steps of "lint".$')
        self.assertIn('Not modelled: the steps of "lint" changed', self.text("diff"))

    def test_a_path_filter_that_cannot_be_judged_is_never_no_change(self):
        verdict = self.diff("--set", "on.pull_request.paths=[src/**]")["verdict"]
        self.assertRegex(verdict, "^What the changed trigger does to 30 recorded runs is not known.")

    def test_a_small_change_that_rests_on_a_lower_bound_says_at_least(self):
        self.start_with(WORKFLOW.replace(*GATED) + "concurrency: {group: all, cancel-in-progress: true}\n")
        stopped = {**run(9, [job("lint", 5, conclusion="cancelled")]), "conclusion": "cancelled"}
        self.history([*(run(n / 10, usual_jobs()) for n in range(60)), stopped, run(9 + 4.9 / 1440, usual_jobs())])
        result = self.diff("--unset", "concurrency")
        self.assertFalse(result["at_least"]["after"])
        self.assertRegex(result["verdict"], r"^Costs at least \$0.68 more")

    def test_a_made_up_time_is_named_in_the_verdict(self):
        self.write(CI, WORKFLOW + "  docs:\n    runs-on: ubuntu-latest\n    steps: [{run: make docs}]\n")
        self.assertIn('Guessed, not measured: the time of "docs".', self.diff()["verdict"])

    def test_moving_work_to_a_runner_without_a_price_is_no_saving(self):
        verdict = self.diff("--runs-on", "lint=big-box")["verdict"]
        self.assertRegex(verdict, r"^The change in cost is not known: \$0.36 less a month, but .*60 minutes more")

    def test_another_runner_shows_its_break_even_speed(self):
        self.assertIn("It breaks even at 1.67 times the speed.", self.text("diff", "--runs-on", "lint=windows-latest"))

    def test_a_short_history_speaks_of_these_runs(self):
        self.history([run(0, [job("lint", 2), job(MAC_LEG, 10, "macos-latest")])])
        self.recorded = self.recorded[:2]
        self.edit(*NO_MAC)
        result = self.diff()
        self.assertIn("$0.62 for this run", result["verdict"])
        self.assertIsNone(result["per_month"])

    def test_a_public_repository_leads_with_wait(self):
        self.history([{**run(n, [job("lint", 2), job("test (ubuntu-latest)", 10)]), "repository": {"private": False}} for n in range(30)])
        self.start_with(WORKFLOW.replace(*NO_MAC))
        self.assertRegex(self.diff("--speedup", "test=2")["verdict"], "^Pull requests wait 5m less. Saves .* at list price")

    def test_without_history_it_shows_jobs_and_checks_and_no_money(self):
        self.no_history()
        self.edit(*NO_MAC)
        text = self.text("diff")
        self.assertRegex(text, "^A pull request runs 2 jobs instead of 3. Cost and wait are not known")
        self.assertIn(f'Checks removed: "{MAC_LEG}".', text)
        self.assertIn("ciplan fetch", text)
        self.assertNotRegex(text, r"\$[\d.,]+(?![\d.,]| a minute)")

    def test_markdown_fits_a_comment_and_keeps_names_as_text(self):
        names = ", ".join(f"'<b>@team|{n}{'x' * 80}'" for n in range(250))
        jobs = "".join(
            f"  j{n}:\n    runs-on: ubuntu-latest\n    strategy: {{matrix: {{n: [{names}]}}}}\n    steps: [{{run: a}}]\n"
            for n in range(3)
        )
        self.write(CI, WORKFLOW + jobs)
        text = self.text("diff", "--format", "markdown", "--legs", "--trials", "2")
        self.assertRegex(text, r"^\*\*Costs \$\S+ to ")
        self.assertLess(len(text), 65536)
        self.assertEqual(text.count("<details>"), text.count("</details>"))
        self.assertNotRegex(text, r"(?<!\\)<b>|@team")


class DiffFiles(ReviewTest):
    def test_a_job_that_runs_despite_failures_keeps_its_own(self):
        self.start_with(WORKFLOW.replace("  test:\n", "  test:\n    needs: lint\n    if: ${{ !cancelled() }}\n"))
        self.history([run(0, [job("lint", 2, conclusion="failure"), *usual_jobs("failure")[1:]])])
        results = {one["name"]: one["result"] for one in self.diff("--set", "jobs.lint.if=false", "--trace")["trace"]}
        self.assertEqual(results[MAC_LEG], "failure")

    def test_a_deleted_workflow_saves_all_of_it(self):
        (self.folder / CI).unlink()
        result = self.diff()
        self.assertSaves(result, 20.76)
        self.assertEqual((result["workflows_removed"], len(result["checks_removed"])), ([CI], 3))

    def test_an_added_workflow_runs_with_the_others(self):
        self.write(".github/workflows/docs.yml", "on: pull_request\njobs:\n  docs:\n    runs-on: ubuntu-latest\n    steps: [{run: docs}]\n")
        result = self.diff()
        self.assertEqual((result["after"]["runs"], result["checks_added"]), (60, ["docs"]))
        self.assertSaves(result, -30 * 5 * 0.006)

    def test_a_follower_runs_as_often_as_the_workflow_that_it_names(self):
        after = ".github/workflows/after.yml"
        self.start_with("on: {workflow_run: {workflows: [CI], types: [completed]}}\n"
                        "jobs:\n  ship:\n    runs-on: ubuntu-latest\n    steps: [{run: ship}]\n", after)
        self.history([run(day, usual_jobs()) for day in range(30)]
                     + [run(day + 0.007, [job("ship", 5)], "workflow_run", path=after) for day in range(30)])
        self.edit("name: CI", "name: Build")
        self.assertSaves(self.diff(), 30 * 5 * 0.006)
        self.edit("[CI]", "[Build]", after)
        self.assertSaves(self.diff(), 0)
        self.edit("on: pull_request", "on: workflow_dispatch")
        self.assertEqual(self.diff()["after"]["runs"], 0)

    def test_a_renamed_workflow_keeps_its_history(self):
        self.edit(*NO_MAC)
        (self.folder / CI).rename(self.folder / ".github/workflows/main.yaml")
        result = self.diff()
        self.assertSaves(result, 18.6)
        self.assertEqual(result["workflows_renamed"], ["ci.yml to main.yaml"])
        self.assertEqual(result["workflows_added"] + result["workflows_removed"], [])

    def test_a_called_workflow_counts_through_its_caller(self):
        self.start_with(CALLER)
        self.start_with(CALLED, BUILD)
        self.history([run(n, [job("build / bundle", 10)]) for n in range(30)])
        self.edit("ubuntu", "windows", BUILD)
        for named in ([], [CI], [BUILD]):
            with self.subTest(named=named):
                result = self.check("--max-cost-increase", "70%", *named)
                self.assertSaves(result, -300 * 0.004)
                self.assertEqual([(each["file"], each["line"]) for each in result["effects"]], [(BUILD, 4)])

    def test_an_edit_of_a_workflow_without_runs_is_not_called_no_change(self):
        self.start_with(WORKFLOW.replace("CI", "Other").replace("lint", "style").replace("test:", "unit:"), BUILD)
        self.edit(*NO_MAC, BUILD)
        self.assertIn("Cost and wait are not known", self.diff()["verdict"])

    def test_a_broken_workflow_is_no_saving_and_hides_no_other(self):
        self.start_with(CALLED, BUILD)
        self.edit("jobs:", "jobs: [", BUILD)
        self.edit(*NO_MAC)
        result = self.diff(status=2)
        self.assertSaves(result, 18.6)
        self.assertEqual(result["not_compared"], [BUILD])
        self.edit("jobs:", "jobs: [")
        result = self.diff(status=2)
        self.assertSaves(result, 0)
        self.assertRegex(result["verdict"], "^Not compared, because of errors")

    def test_a_lost_callee_breaks_its_caller_and_saves_nothing(self):
        self.start_with(CALLED, BUILD)
        self.start_with(WORKFLOW + f"  build:\n    uses: ./{BUILD}\n")
        (self.folder / BUILD).unlink()
        result = self.diff(status=2)
        self.assertSaves(result, 0)
        self.assertEqual((result["not_compared"], result["findings"]), ([CI], []))

    def test_a_runner_that_a_variable_chooses_is_not_no_change(self):
        self.edit("runs-on: ubuntu-latest", "runs-on: ${{ vars.BOX }}")
        self.assertEqual(self.diff()["verdict"], 'The effect is not known. Guessed, not measured: the runner or legs of "lint".')
        self.assertRegex(self.diff("--context", "vars.BOX=macos-latest")["verdict"], "^Costs about")

    def test_a_wide_range_is_not_given_by_its_middle(self):
        self.write(CI, WORKFLOW + "  docs:\n    runs-on: ubuntu-latest\n    steps: [{run: sphinx-build .}]\n")
        self.assertRegex(self.diff()["verdict"], r"^Costs \$[\d.]+ to \$[\d.]+ more a month\.")

    def test_fewer_quick_pushes_are_no_longer_wait(self):
        self.start_with(WORKFLOW.replace("on: pull_request", "on: [push, pull_request]"))
        quick = [job("lint", 1), job(LINUX_LEG, 1), job(MAC_LEG, 1, "macos-latest")]
        self.history([run(n, usual_jobs()) for n in range(30)]
                     + [run(n + 0.3, usual_jobs(), event="push", head_branch="main") for n in range(10)]
                     + [run(n + 0.6, quick, event="push", head_branch="spike") for n in range(20)])
        self.edit("[push, pull_request]", "{push: {branches: [main]}, pull_request: }")
        text = self.text("diff")
        self.assertIn("The wait is the same.", text)
        self.assertRegex(text, "commits in that wait +30 +10 +-20")
        self.assertIn("longer, but they are not the same ones.", self.diff("--event", "push")["verdict"])

    def test_errors_in_a_copy_given_as_the_base_are_shown(self):
        self.write(f"before/{CI}", WORKFLOW.replace("  test:\n", "  test:\n    needs: gone\n"))
        self.assertRegex(self.refused("diff", "--base", "before"), r"ci.yml:9:12: in --base before, .*gone")

    def test_only_new_traps_are_warned_of(self):
        self.start_with(WORKFLOW.replace("        os:", "        v: [3.10]\n        os:"))
        self.edit(*GATED)
        self.assertNotIn("number-loses-zero", self.codes(self.diff(), "warnings"))
        self.edit("[3.10]", "[3.10, 3.20]")
        self.assertEqual(self.codes(self.diff(), "warnings").count("number-loses-zero"), 1)

    def test_a_price_that_the_base_lacks_is_used(self):
        self.write(f"before/{SETTINGS}", "runners: {ubuntu-latest: {usd-per-minute: 1}}")
        self.write(SETTINGS, "runners: {ubuntu-latest: {usd-per-minute: 0}, box: {usd-per-minute: 0.25}}")
        self.assertSaves(self.diff("--runs-on", "lint=box"), 60 * 0.75)


class DiffShards(ReviewTest):
    def setUp(self):
        super().setUp()
        self.start_with(SHARDED)
        legs = [job(f"e2e ({n})", 14, steps={"Install": 2, "Test": 12}) for n in (1, 2)]
        self.history([run(n, legs) for n in range(30)])

    def test_several_counts_give_one_table(self):
        rows = self.diff("--shards", "e2e=6,1,4,4")["shard_counts"]
        self.assertEqual(
            [(row["count"], row["current"], row["after"]["billed_minutes"], row["after"]["wait_p50_seconds"]) for row in rows],
            [(1, False, 30 * 26, 26 * 60), (2, True, 30 * 28, 14 * 60), (4, False, 30 * 32, 8 * 60), (6, False, 30 * 36, 6 * 60)],
        )
        self.assertRegex(self.text("diff", "--shards", "e2e=4,6"), r"\n4 +\$5.76 +\+\$0.72 +960 +8m +-6m +8m\n")

    def test_the_fewest_shards_near_the_shortest_wait_are_recommended(self):
        result = self.diff("--shards", "e2e=12,24,25")
        self.assertEqual([row["count"] for row in result["shard_counts"] if row["recommended"]], [24])
        self.assertEqual(result["after"]["wait_p50_seconds"], 180)

    def test_each_count_has_its_own_findings(self):
        text = self.text("diff", "--shards", "e2e=1,4", "--require", "e2e (2)")
        self.assertIn('BLOCKS  With 1: Required check "e2e (2)" is no longer reported.', text)
        self.assertNotIn("Blocks merges", text)

    def test_only_diff_compares_several(self):
        self.assertIn("only diff compares several", self.refused("check", "--shards", "e2e=3,4"))

    def test_shards_that_no_longer_cover_the_tests_fail(self):
        two_systems = "[1, 2]\n        os: [a, b]\n        exclude: [{os: b, shard: 2}]"
        for old, new, code, words in [
            ("[1, 2]", "[1]", "shard-total-mismatch", "some tests never run"),
            ("[1, 2]", "[1, 2, 3]", "shard-total-mismatch", "fail or repeat"),
            ("}}/2", "}}/3", "shard-total-mismatch", "some tests never run"),
            ("[1, 2]", "[1, 3]", "shard-missing", "no shard 2"),
            ("[1, 2]", two_systems, "shard-missing", 'no shard 2 for "b"'),
        ]:
            with self.subTest(new=new):
                self.write(CI, SHARDED.replace(old, new))
                finding = self.check(status=1)["findings"][0]
                self.assertEqual(finding["code"], code)
                self.assertIn(words, finding["text"])

    def test_a_fault_that_was_there_before_is_not_this_edits(self):
        self.start_with(SHARDED.replace("}}/2", "}}/3"))
        self.edit("    strategy", "    timeout-minutes: 60\n    strategy")
        self.assertEqual(self.check()["findings"], [])

    def test_versions_are_no_shards(self):
        self.start_with(SHARDED.replace("shard", "major").replace("/2", "").replace("[1, 2]", "[1, 2, 3]").replace("SHARD", "V"))
        self.edit("[1, 2, 3]", "[1, 3]")
        self.assertEqual(self.codes(self.check()), ["leg-lost", "checks-removed"])


if __name__ == "__main__":
    unittest.main()
