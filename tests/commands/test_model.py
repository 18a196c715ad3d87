"""The rules of docs/model.md, each on a history small enough to work out by hand."""

import json
import unittest

from harness import SHARED, CommandTest, needs_shared
from synthetic_ci import START, Rules, commits, json_lines, moment, record

CI = ".github/workflows/ci.yml"
DAY = 86400
SUPERSEDE = "concurrency: {group: '${{ github.ref }}', cancel-in-progress: true}\n"


def job(name, start, end, result="success", **more):
    times = dict(created_at=start, started_at=start, completed_at=end)
    return dict(name=name, conclusion=result, **{**times, **more})


def run(number, at, *jobs, **more):
    """The jobs' times count from the run's creation."""
    dated = [{key: moment(START + at + value) if key.endswith("_at") else value for key, value in one.items()}
             for one in jobs]
    usual = dict(path=CI, event="pull_request", head_branch=f"topic-{number}", head_sha=f"{number:040}")
    return dict(id=number, created_at=moment(START + at), jobs=dated, **{**usual, **more})


def plain(name, more=""):
    return f"  {name}: {{runs-on: ubuntu-latest, steps: [{{run: make {name}}}], {more}}}\n"


class ModelTest(CommandTest):
    def given(self, jobs, *runs, head="on: [push, pull_request]\n", settings=""):
        self.write(CI, f"{head}jobs:\n{jobs}")
        self.write(".github/ciplan.yml", "delays: {cancel-seconds: 0}\n" + settings)
        self.write("history.jsonl", json_lines(runs))

    def simulate(self, *args):
        return self.json("simulate", "--history", "history.jsonl", "--trace", *args)

    def diff(self, *args):
        return self.json("diff", "--history", "history.jsonl", *args)

    def edited(self, old, new, *args):
        before = (self.folder / CI).read_text()
        self.assertIn(old, before)
        self.write("before.yml", before)
        self.write(CI, before.replace(old, new))
        return self.diff("--base", "before.yml", CI, *args)

    def assert_assumes(self, found, pattern):
        self.assertRegex("\n".join(one["text"] for one in found["assumptions"]), pattern)

    def spans(self, found):
        return [(row["name"], row["start"], row["end"], row["result"]) for row in found["trace"]]


class Replay(ModelTest):
    def test_a_partial_rerun_repeats_only_what_it_repeated(self):
        self.given(plain("a") + plain("b"),
                   run(1, 0, job("a", 0, 120, run_attempt=1), job("b", 0, 60, "failure", run_attempt=1),
                       job("b", 1000, 1180, run_attempt=2), run_attempt=2))
        totals = self.simulate()["totals"]
        self.assertEqual((totals["runs"], totals["billed_minutes"], totals["wait_p50_seconds"]), (1, 6, 120))

    def test_a_rerun_never_cancels_its_own_slower_first_attempt(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 300, "failure", run_attempt=1), job("a", 400, 700, run_attempt=2),
                                   run_attempt=2), head="on: pull_request\n" + SUPERSEDE)
        after = self.diff("--speedup", "a=0.5")["after"]
        self.assertEqual((after["billed_minutes"], after["cancelled_runs"]), (20, 0))

    def test_a_job_without_times_keeps_its_outcome_and_takes_a_usual_time(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 600)),
                   run(2, 5000, {"name": "a", "conclusion": "failure", "runner_name": "r"}))
        self.assertEqual([(row[2] - row[1], row[3]) for row in self.spans(self.simulate())],
                         [(600, "success"), (600, "failure")])

    def test_a_name_in_another_letter_case_still_fits(self):
        self.given(plain("build"), run(1, 0, job("BUILD", 0, 61)))
        found = self.simulate()
        self.assertEqual((found["totals"]["billed_minutes"], found["unmatched"]), (2, []))

    def test_the_head_of_a_pull_request_is_never_taken_for_a_tag(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 60), head_branch="x"),
                   run(2, 1, job("a", 0, 60), head_branch="x", event="push"),
                   run(3, 900, job("a", 0, 60), head_branch="nightly", event="push"),
                   head="on: {pull_request: {}, push: {branches: [main], tags: ['**']}}\n")
        self.assertEqual([row["run"] for row in self.simulate()["trace"]], [1, 3])

    def test_without_history_the_default_branch_is_the_one_that_filters_name(self):
        self.given(plain("a", "if: github.ref == 'refs/heads/master'"), head="on: {push: {branches: [master]}}\n")
        self.assertEqual(self.json("simulate")["totals"]["billed_minutes"], 5)

    def test_a_run_dated_by_its_first_job_still_supersedes(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 100, "cancelled"), head_branch="x"),
                   run(2, 104, job("a", 0, 300), head_branch="x"), head="on: pull_request\n" + SUPERSEDE)
        self.assertEqual(self.diff("--unset", "concurrency")["after"]["billed_minutes"], 10)

    def test_what_a_person_cancelled_stays_cancelled(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 100, "cancelled"), head_branch="x"),
                   run(2, 900, job("a", 0, 300), head_branch="x"), head="on: pull_request\n" + SUPERSEDE)
        after = self.diff("--unset", "concurrency")["after"]
        self.assertEqual((after["billed_minutes"], after["cancelled_runs"], after["lost_results"]), (7, 1, 0))

    def test_a_group_of_all_branches_loses_results(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 300)), run(2, 60, job("a", 0, 300)))
        after = self.diff("--set", "concurrency={group: all, cancel-in-progress: true}")["after"]
        self.assertEqual((after["cancelled_runs"], after["lost_results"]), (1, 1))

    def test_only_a_job_that_reads_results_fails_for_its_needs(self):
        roll_up = "  all: {needs: a, if: always(), runs-on: ubuntu-latest, steps: [{run: 'x ${{ needs.a.result }}'}]}\n"
        self.given(plain("a", "if: github.event_name == 'push'") + roll_up + plain("b", "needs: a, if: always()"),
                   run(1, 0, job("a", 0, 60, "failure"), job("all", 60, 70, "failure"), job("b", 60, 90, "failure")))
        self.assertEqual([row[3] for row in self.spans(self.simulate())], ["skipped", "success", "failure"])

    def test_a_commit_waits_for_all_its_workflows_or_its_required_checks(self):
        self.write(".github/workflows/docs.yml", "on: pull_request\njobs:\n" + plain("docs"))
        same = dict(head_branch="x", head_sha="1" * 40)
        self.given(plain("a"), run(1, 0, job("a", 0, 100), **same),
                   run(2, 2, job("docs", 0, 500), path=".github/workflows/docs.yml", **same))
        wait = lambda: self.simulate()["totals"]["by_event"]["pull_request"]["wait_p50_seconds"]
        self.assertEqual(wait(), 502)
        self.write(".github/ciplan.yml", "budgets: {require: [a]}")
        self.assertEqual(wait(), 100)

    def test_a_workflow_without_runs_and_work_without_a_job_are_named(self):
        self.write(".github/workflows/docs.yml", "on: pull_request\njobs:\n" + plain("docs"))
        self.given(plain("a"), run(1, 0, job("a", 0, 100), job("gone", 0, 45)))
        found = self.simulate()
        self.assertEqual(found["totals"]["billed_minutes"], 2)
        self.assertEqual([(one["name"], one["runner_seconds"]) for one in found["unmatched"]], [("gone", 45)])
        self.assertEqual(found["without_history"], [".github/workflows/docs.yml"])


class Unknowns(ModelTest):
    def test_a_condition_follows_what_each_run_shows(self):
        self.given(plain("a", "if: vars.GO == 'yes'"),
                   run(1, 0, job("a", 0, 120)), run(2, 500, job("a", 0, 0, "skipped")))
        self.assertEqual(self.simulate()["totals"]["billed_minutes"], 2)
        self.assertEqual(self.simulate("--context", "vars.GO=yes")["totals"]["billed_minutes"], 4)

    def test_a_new_unknown_condition_claims_no_saving(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 600)))
        found = self.diff("--set", "jobs.a.if=vars.GO == 'yes'")
        self.assertEqual(found["delta"]["billed_minutes"], {"mean": 0, "low": -10, "high": 0})
        self.assert_assumes(found, "new condition.*claims no saving")

    def test_a_generated_matrix_has_the_legs_of_each_run(self):
        matrix = "needs: a, strategy: {matrix: {n: '${{ fromJSON(needs.a.outputs.n) }}'}}"
        self.given(plain("a") + plain("t", matrix),
                   run(1, 0, job("a", 0, 60), job("t (x)", 60, 120)),
                   run(2, 500, job("a", 0, 60), job("t (x)", 60, 120), job("t (y)", 60, 240)))
        self.assertEqual({row["name"]: row["billed_minutes"] for row in self.simulate()["jobs"]},
                         {"a": 2, "t (x)": 2, "t (y)": 3})

    def test_with_no_donor_the_figure_is_a_lower_bound(self):
        self.given(plain("a", "timeout-minutes: 20"), run(1, 0, job("a", 0, 1200, "cancelled")))
        edit = ("--set", "jobs.a.timeout-minutes=60")
        self.assert_assumes(self.diff(*edit), "at least")
        self.assertRegex(self.ciplan("diff", "--history", "history.jsonl", *edit).stdout.splitlines()[0], "at least")

    def test_a_cancelled_hang_goes_on_to_the_timeout_that_others_met(self):
        self.given(plain("a", "timeout-minutes: 60"), run(1, 0, job("a", 0, 3600, "cancelled")),
                   run(2, 9000, job("a", 0, 1200, "cancelled"), head_branch="x"),
                   run(3, 10200, job("a", 0, 300), head_branch="x"), head="on: pull_request\n" + SUPERSEDE)
        self.assertEqual(self.diff("--unset", "concurrency")["delta"]["billed_minutes"]["mean"], 40)

    def test_a_new_job_takes_five_minutes_and_says_so(self):
        self.given(plain("a") + plain("b"), run(1, 0, job("a", 0, 60)))
        found = self.simulate()
        self.assertEqual([(row["basis"], row["billed_minutes"]) for row in found["jobs"]],
                         [("observed", 1), ("default", 5)])
        self.assert_assumes(found, '5 minutes.*"b"')

    def test_a_new_leg_takes_the_effect_of_each_axis(self):
        seconds = {"t (a, x)": 600, "t (a, y)": 1200, "t (b, x)": 1800}
        self.given(plain("t", "strategy: {matrix: {os: [a, b], v: [x, y]}}"),
                   *(run(i, i * 9000, *(job(name, 0, end) for name, end in seconds.items())) for i in range(1, 30)))
        new = self.simulate()["jobs"][3]
        self.assertEqual(new["basis"], "estimated")
        self.assertAlmostEqual(new["billed_minutes"] / 29, 60, delta=2)


class Edits(ModelTest):
    def test_another_label_keeps_the_times_and_shows_other_speeds(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 600, labels=["ubuntu-latest"])))
        found = self.diff("--runs-on", "a=windows-latest")
        self.assertEqual((found["after"]["cost_usd"], found["jobs"][0]["after"]["basis"]), (0.1, "estimated"))
        change = found["runner_changes"][0]
        self.assertEqual(change["cost_at_double_speed_usd"], 0.05)
        self.assertAlmostEqual(change["break_even_speed"], 10 / 6, places=2)

    def test_a_removed_step_takes_its_time_along(self):
        steps = [dict(name=name, started_at=moment(START + start), completed_at=moment(START + end))
                 for name, start, end in (("Scan", 0, 240), ("Test", 240, 600))]
        self.given("  a: {runs-on: ubuntu-latest, steps: [{name: Scan, run: x}, {name: Test, run: y}]}\n",
                   run(1, 0, job("a", 0, 600, steps=steps)))
        self.assertEqual(self.edited("{name: Scan, run: x}, ", "")["after"]["billed_minutes"], 6)

    def test_the_workflows_env_is_part_of_every_jobs_steps(self):
        self.given(plain("a") + plain("b"), run(1, 0, job("a", 0, 60), job("b", 0, 60)))
        self.assertEqual([one["job"] for one in self.diff("--set", "env.OPT=3")["not_modelled"]], ["a", "b"])

    def test_queueing_on_a_pool_is_not_charged_twice(self):
        self.given("  a: {runs-on: box, steps: [{run: x}], strategy: {matrix: {n: [x, y]}}}\n",
                   run(1, 0, job("a (x)", 0, 300), job("a (y)", 300, 600, created_at=0)))
        found = self.diff("--capacity", "box=2")
        self.assertEqual((found["before"]["wait_p50_seconds"], found["after"]["wait_p50_seconds"]), (600, 300))
        self.assert_assumes(found, "recorded peak")

    def test_more_own_runners_than_were_ever_seen_is_warned_of(self):
        self.given("  a: {runs-on: box, steps: [{run: x}]}\n  b: {runs-on: box, needs: a, steps: [{run: y}]}\n",
                   run(1, 0, job("a", 0, 300), job("b", 300, 600)))
        codes = lambda *edit: [warning["code"] for warning in self.diff(*edit)["warnings"]]
        self.assertIn("above-recorded-peak", codes("--unset", "jobs.b.needs"))
        self.assertNotIn("above-recorded-peak", codes("--speedup", "a=2"))

    def test_the_plan_caps_macos_jobs(self):
        self.given("  a: {runs-on: macos-latest, steps: [{run: x}], strategy: {matrix: {n: [1, 2, 3, 4, 5, 6]}}}\n",
                   run(1, 0, *(job(f"a ({n})", 0, 300) for n in range(1, 7))), settings="github-plan: free")
        found = self.simulate()
        self.assertEqual(found["totals"]["wait_p50_seconds"], 600)
        self.assert_assumes(found, "other repositories")

    def test_a_new_cron_brings_its_own_runs(self):
        self.given(plain("a"), run(1, 0, job("a", 0, 120)), run(2, 10 * DAY, job("a", 0, 120)), head="on:\n  pull_request:\n")
        after = self.diff("--set", "on.schedule=[{cron: '0 3 * * *'}]")["after"]
        self.assertEqual((after["runs"], after["billed_minutes"]), (12, 24))

    def test_a_new_trigger_follows_the_other_runs(self):
        self.write(".github/workflows/docs.yml", "on: push\njobs:\n" + plain("docs"))
        pushed = dict(path=".github/workflows/docs.yml", event="push", head_branch="main")
        self.given(plain("a"), run(1, 0, job("a", 0, 120)),
                   *(run(i, i * 1000, job("docs", 0, 60), **pushed) for i in (2, 3, 4)), head="on:\n  pull_request:\n")
        self.assertEqual(self.diff("--set", "ci.yml:on.push={branches: [main]}")["delta"]["billed_minutes"]["mean"], 6)


class Shards(ModelTest):
    """Each shard has a minute of set-up, and together they have 24 minutes of work."""

    def sharded(self, values, total):
        return (f"  t:\n    runs-on: ubuntu-latest\n    strategy: {{matrix: {{shard: {json.dumps(values)}}}}}\n"
                f"    steps: [{{name: Test, run: 'test --shard ${{{{ matrix.shard }}}}{total}'}}]\n")

    def recorded(self, number, names):
        at, end = number * 9000, 60 + 24 * 60 // len(names)
        steps = [dict(name="Test", started_at=moment(START + at + 60), completed_at=moment(START + at + end))]
        return run(number, at, *(job(name, 0, end, steps=steps) for name in names))

    def figures(self, totals):
        return totals["billed_minutes"], totals["wait_p50_seconds"]

    def test_runs_with_fewer_shards_than_the_file_are_split_again(self):
        self.given(self.sharded([1, 2, 3, 4], "/4"), self.recorded(1, ["t (1)", "t (2)"]))
        found = self.simulate()
        self.assertEqual(self.figures(found["totals"]), (28, 420))
        self.assert_assumes(found, "work of 2 is split over 4")

    def test_so_are_runs_with_more_and_with_the_total_in_their_names(self):
        self.given(self.sharded(["1/2", "2/2"], ""), self.recorded(1, [f"t ({i}/3)" for i in (1, 2, 3)]))
        found = self.simulate()
        self.assertEqual((self.figures(found["totals"]), found["unmatched"]), ((26, 780), []))

    WHOLE = "  t:\n    runs-on: ubuntu-latest\n    steps: [{name: Test, run: test}]\n"

    def test_a_total_in_the_workflows_env_changes_no_steps(self):
        self.given(plain("a") + self.sharded([1, 2], "/$SHARD_TOTAL"), self.recorded(1, ["t (1)", "t (2)"]),
                   head="on: pull_request\nenv: {SHARD_TOTAL: 2}\n")
        self.write("before.yml", (self.folder / CI).read_text())
        self.write(CI, (self.folder / CI).read_text().replace("[1, 2]", "[1, 2, 3]").replace("L: 2", "L: 3"))
        self.assertEqual(self.diff("--base", "before.yml", CI)["not_modelled"], [])

    def test_a_job_is_split_for_the_first_time(self):
        self.given(self.WHOLE, self.recorded(1, ["t"]))
        found = self.edited(self.WHOLE, self.sharded([1, 2, 3], "/3"))
        self.assertEqual((self.figures(found["after"]), found["not_modelled"]), ((27, 540), []))

    def test_a_first_axis_of_mere_numbers_repeats_the_work(self):
        self.given(self.WHOLE, self.recorded(1, ["t"]))
        found = self.edited(self.WHOLE, self.sharded([1, 2], "").replace("shard", "api"))
        self.assertAlmostEqual(found["after"]["billed_minutes"], 50, delta=3)

    def test_shards_are_joined_to_one_job(self):
        self.given(self.sharded([1, 2, 3], "/3"), self.recorded(1, ["t (1)", "t (2)", "t (3)"]))
        found = self.edited(self.sharded([1, 2, 3], "/3"), self.WHOLE)
        self.assertEqual((self.figures(found["after"]), found["not_modelled"]), ((25, 1500), []))
        self.write(CI, (self.folder / "before.yml").read_text())
        self.assertEqual(self.figures(self.diff("--shards", "t=1")["after"]), (25, 1500))

    def test_a_history_of_two_counts_is_priced_at_todays(self):
        self.given(self.sharded([1, 2, 3], "/3"), self.recorded(1, ["t (1)", "t (2)"]),
                   *(self.recorded(i, ["t (1)", "t (2)", "t (3)"]) for i in (2, 3)))
        found = self.simulate()
        self.assertEqual((found["unmatched"], len(found["trace"])), ([], 9))
        self.assertEqual(self.figures(found["totals"]), (81, 540))

    def test_a_callers_shards_split_only_the_called_jobs_that_read_them(self):
        self.write(".github/workflows/t.yml",
                   "on: {workflow_call: {inputs: {part: {type: string}}}}\njobs:\n" + plain("build") +
                   "  run: {runs-on: ubuntu-latest, steps: [{name: Test, run: 'test ${{ inputs.part }}'}]}\n")
        recorded = self.recorded(1, ["t (1) / run", "t (2) / run"])
        recorded["jobs"] += run(1, 9000, job("t (1) / build", 0, 90), job("t (2) / build", 0, 90))["jobs"]
        self.given("  t:\n    uses: ./.github/workflows/t.yml\n    strategy: {matrix: {shard: [1, 2]}}\n"
                   "    with: {part: '${{ matrix.shard }}/2'}\n", recorded)
        found = self.diff("--shards", "t=4")
        minutes = lambda path: sum(row["after"]["billed_minutes"] for row in found["jobs"] if row["job"] == path)
        self.assertEqual((minutes("t/run"), found["after"]["wait_p50_seconds"], found["not_modelled"]), (28, 420, []))
        self.assertAlmostEqual(minutes("t/build"), 8, delta=0.5)


class Draws(ModelTest):
    """Much is drawn here: half of the runs have no jobs, and cancelled ones go on."""

    def setUp(self):
        super().setUp()
        runs = record(commits(1, 60), Rules())[0]
        for one in runs[::2]:
            del one["jobs"]
        self.write("history.jsonl", json_lines(runs))
        self.write(CI, Rules(supersede=False, fail_fast=False, gate=False).workflow())

    def assert_no_change(self, found):
        self.assertGreater(self.simulate()["ranges"]["cost_usd"]["high"], self.simulate()["ranges"]["cost_usd"]["low"])
        for metric in ("cost_usd", "runner_seconds", "wait_p50_seconds"):
            self.assertEqual(found["delta"][metric], {"mean": 0, "low": 0, "high": 0})

    def test_renaming_a_job_changes_no_draw(self):
        self.assert_no_change(self.edited("  lint:", "  style:"))

    def test_moving_a_job_changes_no_draw(self):
        text = (self.folder / CI).read_text()
        lint, test = text[text.index("  lint:"):text.index("  test:")], text[text.index("  test:"):]
        self.assert_no_change(self.edited(lint + test, test + lint))

    def test_a_new_job_changes_no_draw_of_the_others(self):
        found = self.edited("  lint:", plain("first") + "  lint:")
        kept = [row for row in found["jobs"] if row["job"] != "first"]
        self.assertEqual(len(kept), 10)
        for row in kept:
            self.assertEqual(row["before"]["runner_seconds"], row["after"]["runner_seconds"])

    def test_threads_change_nothing_and_the_seed_does(self):
        one = self.simulate("--threads", "1")
        self.assertEqual(json.dumps(one), json.dumps(self.simulate("--threads", "5")))
        self.assertNotEqual(one["totals"], self.simulate("--seed", "7")["totals"])


@needs_shared
class PublicHistory(CommandTest):
    def test_iree_without_concurrency(self):
        """Of its 122 superseded runs, 16 held jobs of 3 to 6 hours. Completing each cancelled job by
        the mean of its longer executions gives 105,400 minutes, and 16 runs that were stopped in
        set-up add about 200 each."""
        found = self.json("-C", SHARED / "data/histories/iree", "diff", CI, "--history", "history.jsonl",
                          "--unset", "concurrency")
        self.assertAlmostEqual(found["before"]["cancelled_runs"] - found["after"]["cancelled_runs"], 122, delta=3)
        self.assertAlmostEqual(found["after"]["billed_minutes"], 108_600, delta=3000)


if __name__ == "__main__":
    unittest.main()
