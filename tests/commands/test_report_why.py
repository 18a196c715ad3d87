"""ciplan report: steps, flakes, and the causes of a change, on synthetic histories."""

import csv
import io
import random
import unittest

from recordings import DAY, EXAMPLE, HOUR, MACOS, MACOS_USD, UBUNTU, UBUNTU_USD, RecordingTest, job, run, stamp

WORKFLOW = """\
on: [push, pull_request, workflow_dispatch]
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - {name: Install, run: make deps}
      - {name: Test, run: make unit}
  browser:
    runs-on: ubuntu-latest
    steps:
      - {name: Test, run: make browser}
"""
CHECKOUT = "Run actions/checkout@v4"


def stepped(name, ready, steps, conclusion="success", queue=0, **how):
    """`steps` gives seconds by name. The last step has the job's conclusion."""
    record, at = job(name, ready, sum(steps.values()), conclusion=conclusion, queue=queue, **how), ready + queue
    record["steps"] = []
    for step, seconds in steps.items():
        record["steps"].append({"name": step, "conclusion": "success", "started_at": stamp(at), "completed_at": stamp(at + seconds)})
        at += seconds
    record["steps"][-1]["conclusion"] = conclusion
    return record


def unit(at, install=100, test=130, more=None, name="unit", **how):
    """By default 4 billed minutes."""
    return stepped(name, at, {CHECKOUT: 5, "Install": install, "Test": test, **(more or {})}, **how)


def browser(at, test=590, **how):
    """By default 10."""
    return stepped("browser", at, {"Test": test}, **how)


def rerun(at, first, *later, **fields):
    """A run whose last attempt passed."""
    jobs = first + [{**record, "run_attempt": number} for number, attempt in enumerate(later, 2) for record in attempt]
    return run(at, jobs, run_attempt=len(later) + 1, **fields)


def only(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


class WhyTest(RecordingTest):
    def setUp(self):
        super().setUp()
        self.write(".github/workflows/ci.yml", WORKFLOW)


class Steps(WhyTest):
    def test_time_by_step_and_on_the_critical_path(self):
        self.record([run(0, [unit(0), browser(0)]), run(DAY, [unit(DAY, install=700), browser(DAY, queue=10)])])
        report = self.json("report")
        self.assertEqual(only(report["by_step"], "job", "name", "kind", "executions", "runner_seconds", "critical_seconds")[:3],
                         [("browser", "Test", "work", 2, 1180, 590), ("unit", "Install", "install", 2, 800, 700),
                          ("unit", "Test", "work", 2, 260, 130)])
        self.assertEqual(report["by_step_kind"]["checkout"], {"runner_seconds": 10, "critical_seconds": 5})
        text = self.text("report")
        self.assertIn("Install unit $0.08 36% 49% 6m 40s set-up", text)
        self.assertIn("Set-up is 36% of the jobs' time (installs 36%) and 49% of the wait.", text)
        self.assertIn("setting jobs up $0.08 ", text)

    def test_the_kinds_add_up_though_steps_overlap_or_leave_gaps(self):
        overlapping, gappy = unit(0), browser(0)
        overlapping["steps"][1]["completed_at"] = overlapping["completed_at"]
        gappy["completed_at"] = stamp(600)
        self.record([run(0, [overlapping, gappy])])
        report = self.json("report")
        self.assertAlmostEqual(sum(kind["runner_seconds"] for kind in report["by_step_kind"].values()), 835, places=3)
        self.assertEqual(report["by_step_kind"]["runner"]["runner_seconds"], 10)
        self.assertIn(("Install", 230), only(report["by_step"], "name", "runner_seconds"))

    def test_a_skipped_step_is_no_execution(self):
        skipping = unit(DAY, install=0)
        skipping["steps"][1]["conclusion"] = "skipped"
        self.record([run(0, [unit(0)]), run(DAY, [skipping])])
        self.assertIn(("Install", 1), only(self.json("report")["by_step"], "name", "executions"))

    def test_without_the_workflow_names_tell_set_up_from_work(self):
        (self.folder / ".github/workflows/ci.yml").unlink()
        kinds = {"Set up job": "runner", "Run actions/cache@v4": "cache", "Run python -m pip install .": "install",
                 "Test the installer": "work", "Complete the docs": "work", "Post a comment": "work",
                 "Run actions/upload-artifact@v4": "artifacts", "Post Run actions/cache@v4": "cache", "Complete job": "runner"}
        self.record([run(0, [stepped("a", 0, dict.fromkeys(kinds, 10))])])
        self.assertEqual(dict(only(self.json("report")["by_step"], "name", "kind")), kinds)

    def test_missing_steps_are_owned_up_to(self):
        self.record([run(0, [job("unit", 0, 235)])])
        self.assertIn("The history has no times of steps.", self.text("report", "--by", "step"))
        self.record([run(0, [job("unit", 0, 235)]), run(DAY, [unit(DAY)])])
        self.assertIn("This covers the 50% of the time that has recorded steps.", self.text("report"))

    def test_csv_has_the_rows_of_json(self):
        report = self.json(*EXAMPLE, "report", "--compare", "14d")
        for options, rows in ((("--by", "step"), report["by_step"]), (("--by", "flake"), report["flaky"]),
                              (("--compare", "14d"), report["change"]["causes"])):
            table = list(csv.DictReader(io.StringIO(self.ciplan(*EXAMPLE, "report", *options, "--format", "csv").stdout)))
            self.assertEqual([float(row["cost_usd"]) for row in table[:len(rows)]], [row["cost_usd"] for row in rows])
            self.assertLessEqual(set(rows[0]), set(table[0]))


class Flakes(WhyTest):
    def flaky(self, *keys):
        return only(self.json("report")["flaky"], "job", "flakes", *keys)

    def test_one_flake_pays_for_every_try_and_for_the_jobs_that_ran_again(self):
        self.record([rerun(0, [unit(0), browser(0, conclusion="failure")], [browser(HOUR, conclusion="failure")],
                           [unit(2 * HOUR), browser(2 * HOUR)]), run(DAY, [unit(DAY), browser(DAY)])])
        self.assertEqual(self.flaky("tries", "step", "billed_minutes", "other_jobs_minutes", "wait_seconds"),
                         [("browser", 1, 2, "Test", 20, 4, 2 * HOUR)])
        self.assertIn("browser 1 50% $0.14 24 2h Test", self.text("report"))

    def test_a_job_that_first_ran_in_the_re_run_was_due_anyway(self):
        self.record([rerun(0, [unit(0, conclusion="failure")], [unit(HOUR), browser(HOUR + 235)])])
        self.assertEqual(self.flaky("billed_minutes", "other_jobs_minutes"), [("unit", 1, 4, 0)])

    def test_a_job_that_fails_for_good_or_is_fixed_by_a_commit_is_not_flaky(self):
        self.record([rerun(0, [unit(0, conclusion="failure")], [unit(HOUR, conclusion="failure")], conclusion="failure", head_branch="a"),
                     run(DAY, [unit(DAY)], head_branch="a")])
        self.assertEqual(self.flaky(), [])
        self.assertIn("No recorded job failed and then passed", self.text("report", "--by", "flake"))

    def test_a_later_run_counts_only_with_the_same_input(self):
        commit = {"head_branch": "main", "head_sha": "a" * 40}
        for first, second, flakes in (("push", "push", [("unit", 1, 0, None)]), ("push", "pull_request", []),
                                      ("workflow_dispatch", "workflow_dispatch", [])):
            with self.subTest(events=(first, second)):
                self.record([run(0, [unit(0, conclusion="failure")], first, "failure", **commit), run(DAY, [unit(DAY)], second, **commit)])
                self.assertEqual(self.flaky("billed_minutes", "wait_seconds"), flakes)

    def test_a_roll_up_only_echoes_the_flake(self):
        self.write(".github/workflows/ci.yml", WORKFLOW + """\
  all:
    needs: [unit]
    if: always()
    runs-on: ubuntu-latest
    steps: [{run: "test ${{ needs.unit.result }} = success"}]
""")
        self.record([rerun(0, [unit(0, conclusion="failure"), job("all", 235, 3, conclusion="failure")], [unit(HOUR), job("all", HOUR + 235, 3)])])
        self.assertEqual(self.flaky("other_jobs_minutes"), [("unit", 1, 1)])


class ComparingTest(WhyTest):
    def history(self, jobs_of, hours=8, days=20):
        """A run every so many hours, up to the end of the last day. The spans meet on 11 September."""
        moments = range(hours * HOUR, days * DAY + 1, hours * HOUR)
        return [run(at, jobs_of(at, at / DAY), "pull_request") for at in moments]

    def compare(self, runs, span="10d"):
        self.record(runs)
        change = self.json("report", "--compare", span)["change"]
        for measure in ("billed_minutes", "unpriced_minutes", "cost_usd"):
            self.assertAlmostEqual(sum(cause[measure] for cause in change["causes"]), change[measure], places=3)
            self.assertAlmostEqual(change["after"][measure] - change["before"][measure], change[measure], places=3)
        self.assertAlmostEqual(sum(cause["wait_seconds"] for cause in change["wait_causes"]), change["wait_p50_seconds"] or 0, places=3)
        return change


class Compare(ComparingTest):
    def test_nothing_changed(self):
        change = self.compare(self.history(lambda at, day: [unit(at), browser(at)]))
        self.assertEqual((change["causes"], change["wait_causes"]), ([], []))
        self.assertIn("cost $2.52, the same as in the 10 days before. Pull requests wait 9m 50s, the same as before.",
                      self.text("report", "--compare", "10d"))

    def test_a_slower_step_first_uses_up_its_slack(self):
        change = self.compare(self.history(lambda at, day: [unit(at, install=700 if day >= 12 else 100), browser(at)]))
        self.assertEqual(only(change["causes"], "cause", "job", "step", "since", "billed_minutes"),
                         [("duration", "unit", "Install", stamp(12 * DAY), 250)])
        self.assertEqual(only(change["wait_causes"], "cause", "step", "wait_seconds"), [("duration", "Install", 835 - 590)])
        self.assertIn('unit duration: "Install" +$1.50 +250 13 Sep 1m 40s 10m', self.text("report", "--compare", "10d"))

    def test_a_step_that_tips_its_job_over_a_minute_gets_the_minute(self):
        change = self.compare(self.history(lambda at, day: [unit(at, test=140 if day > 10 else 130)]))
        self.assertEqual(only(change["causes"], "step", "billed_minutes"), [("Test", 30)])

    def test_a_job_without_steps_that_slows_day_by_day(self):
        change = self.compare(self.history(lambda at, day: [job("unit", at, 600 + round(30 * max(day - 8, 0)))]))
        (cause,) = change["causes"]
        self.assertEqual((cause["cause"], cause["step"], cause["gradual"], cause["since"][:10]), ("duration", None, True, "2026-09-09"))

    def test_more_runs(self):
        usual = self.history(lambda at, day: [unit(at)])
        change = self.compare(usual + [run(at, [unit(at)]) for at in range(14 * DAY + HOUR, 20 * DAY, 6 * HOUR)])
        self.assertEqual(only(change["causes"], "cause", "job", "since", "before", "after", "billed_minutes"),
                         [("runs", None, stamp(14 * DAY + HOUR), 30, 54, 96)])

    def test_another_runner_has_its_price_and_its_speed(self):
        change = self.compare(self.history(lambda at, day: [browser(at, 290, label=MACOS) if day > 10 else browser(at)]))
        self.assertEqual(only(change["causes"], "cause", "job", "runner", "billed_minutes"), [("runner", "browser", MACOS, -150)])
        self.assertAlmostEqual(change["cost_usd"], 150 * MACOS_USD - 300 * UBUNTU_USD)
        self.assertEqual(only(change["wait_causes"], "cause", "wait_seconds"), [("runner", -300)])

    def test_a_move_to_a_runner_with_no_price_is_not_called_free(self):
        self.compare(self.history(lambda at, day: [browser(at, label="box" if day > 10 else UBUNTU)]))
        self.assertIn("Runners with no price took 300 minutes", self.text("report", "--compare", "10d"))

    def test_a_queue_moves_the_wait_and_not_the_bill(self):
        change = self.compare(self.history(lambda at, day: [unit(at), browser(at, queue=305 if day >= 11 else 5)]))
        self.assertEqual(change["causes"], [])
        self.assertEqual(only(change["wait_causes"], "cause", "job", "runner", "since", "wait_seconds"),
                         [("runner", "browser", UBUNTU, stamp(11 * DAY), 300)])

    def test_re_runs_are_laid_to_the_job_that_failed(self):
        runs = self.history(lambda at, day: [unit(at), browser(at)])
        for place, at in enumerate(range(15 * DAY, 20 * DAY + 1, 8 * HOUR), 44):
            runs[place] = rerun(at, [unit(at), browser(at, conclusion="failure")], [unit(at + HOUR), browser(at + HOUR)], event="pull_request")
        self.assertEqual(only(self.compare(runs)["causes"], "cause", "job", "since", "billed_minutes"), [("reruns", "browser", stamp(15 * DAY), 16 * 14)])

    def test_one_hang_is_no_slower_step(self):
        runs = self.history(lambda at, day: [browser(at, 6 * HOUR, conclusion="cancelled") if day == 19 else browser(at)])
        self.assertEqual(only(self.compare(runs)["causes"], "cause", "job", "since", "billed_minutes"), [("other", "browser", None, 350)])

    def test_without_versions_a_new_job_or_step_is_an_edit_with_no_commit(self):
        change = self.compare(self.history(lambda at, day: [unit(at, more={"Scan": 60} if day >= 13 else None)] + [browser(at)] * (day >= 11)))
        self.assertEqual(only(change["causes"], "cause", "job", "step", "since", "commit", "billed_minutes"),
                         [("edit", "browser", None, stamp(11 * DAY), None, 280), ("edit", "unit", "Scan", stamp(13 * DAY), None, 22)])
        self.assertEqual(only(change["wait_causes"], "job")[0], ("browser",))

    def test_among_noise_the_one_change_is_found_and_no_other_is_dated(self):
        for seed in range(3):
            draw = random.Random(seed)

            def about(seconds):
                return round(seconds * draw.lognormvariate(0, 0.1))

            change = self.compare(self.history(lambda at, day: [
                unit(at, about(300 if day >= 14 else 100), about(130), conclusion=draw.choice(["failure"] + ["success"] * 9)),
                browser(at, about(590), queue=about(20))], hours=4))
            dated = [cause for cause in change["causes"] + change["wait_causes"] if cause["since"]]
            self.assertEqual({(cause["step"], cause["since"][:10]) for cause in dated}, {("Install", "2026-09-15")})
            self.assertAlmostEqual(dated[0]["billed_minutes"], 37 * 200 / 60, delta=15)

    def test_a_sample_that_is_thinner_in_one_span_is_no_change(self):
        runs = self.history(lambda at, day: [unit(at)] if day > 10 or day % 1 == 0 else None)
        change = self.compare(runs)
        self.assertEqual((change["causes"], change["scaled"], change["before"]["billed_minutes"]), ([], True, 120))

    def test_days_before_the_history_are_not_days_without_runs(self):
        change = self.compare(self.history(lambda at, day: [unit(at)], hours=2, days=15))
        self.assertLess(abs(change["billed_minutes"]), 0.02 * change["after"]["billed_minutes"])
        self.assertIn("only 49% of the earlier span", self.text("report", "--compare", "10d"))

    def test_what_cannot_be_compared_is_refused(self):
        self.record(self.history(lambda at, day: [unit(at)]))
        self.write("times.csv", "job,seconds\nunit,90\n")
        for options, cause in ((["30d"], "needs 60 days of history"), (["30"], "with its unit"), (["0d"], "an hour or more"),
                               (["7d", "--by", "job"], "leave out --by"), (["7d", "--history", "times.csv"], "no dates")):
            with self.subTest(options=options):
                self.assertIn(cause, self.refused("report", "--compare", *options))

    def test_the_trend_adds_up_to_the_totals(self):
        report = self.json(*EXAMPLE, "report")
        self.assertEqual(len(report["trend"]), 30)
        for measure in ("runs", "billed_minutes"):
            self.assertEqual(sum(day[measure] for day in report["trend"]), report["totals"][measure])


class AcrossVersions(ComparingTest):
    RENAMED = WORKFLOW.replace("unit:", "checks:").replace("@v4", "@v5").replace("name: Install", "name: Install all")

    def setUp(self):
        super().setUp()
        self.commit(WORKFLOW, -DAY)

    @staticmethod
    def renamed(at, install=100):
        return stepped("checks", at, {CHECKOUT.replace("v4", "v5"): 5, "Install all": install, "Test": 130})

    def test_a_renamed_job_and_its_steps_are_one_row_each_under_their_latest_names(self):
        self.commit(self.RENAMED, 12 * DAY)
        runs = self.history(lambda at, day: [self.renamed(at) if day >= 12 else unit(at), browser(at)])
        runs.append(run(20 * DAY - HOUR, [unit(20 * DAY - HOUR), browser(20 * DAY - HOUR)]))
        self.assertEqual([cause["cause"] for cause in self.compare(runs)["causes"]], ["runs"])
        report = self.json("report")
        self.assertEqual(set(only(report["rows"], "job", "name")), {("browser", "browser"), ("checks", "checks")})
        self.assertEqual(only(report["by_step"], "job", "name", "executions", "runner_seconds")[1:], [
            ("checks", "Test", 61, 61 * 130), ("checks", "Install all", 61, 6100), ("checks", "Run actions/checkout@v5", 61, 305)])

    def test_a_renamed_file_and_another_matrix_value_keep_their_rows(self):
        matrix = WORKFLOW.replace("  browser:\n", "  browser:\n    strategy: {matrix: {node: [20, 22]}}\n")
        self.commit(matrix, -HOUR)
        (self.folder / ".github/workflows/ci.yml").unlink()
        self.commit(matrix.replace("20, 22", "22, 24"), DAY, file="main.yml")
        self.record([run(at, [job(f"browser ({node})", at, 60) for node in nodes], file=file)
                     for at, nodes, file in ((0, (20, 22), "ci.yml"), (2 * DAY, (22, 24), "main.yml"))])
        self.assertEqual(only(self.json("report")["rows"], "workflow", "name", "billed_minutes"),
                         [(".github/workflows/main.yml", f"browser ({node})", 2) for node in (22, 24)])

    def test_an_edit_is_named_by_its_commit_though_it_renames_the_job_and_others_follow(self):
        self.commit(WORKFLOW + "# earlier\n", 6 * DAY)
        commit = self.commit(self.RENAMED.replace("make deps", "make deps --all"), 12 * DAY - HOUR)
        self.commit(self.RENAMED.replace("make deps", "make deps --all") + "# later\n", 15 * DAY)
        change = self.compare(self.history(lambda at, day: [self.renamed(at, 700) if day >= 12 else unit(at), browser(at)]))
        self.assertEqual(only(change["causes"], "cause", "job", "step", "since", "commit", "billed_minutes"),
                         [("edit", "checks", "Install all", stamp(12 * DAY - HOUR), commit, 250)])
        self.assertIn(f"12 Sep, {commit[:7]}", self.text("report", "--compare", "10d"))

    def test_a_step_that_slows_days_after_an_edit_is_not_laid_to_it(self):
        self.commit(self.RENAMED, 11 * DAY)
        change = self.compare(self.history(lambda at, day: [self.renamed(at, 700 if day >= 16 else 100) if day >= 11 else unit(at)]))
        self.assertEqual(only(change["causes"], "cause", "since", "commit"), [("duration", stamp(16 * DAY), None)])

    def test_a_revert_is_named_by_its_own_commit(self):
        self.commit(WORKFLOW[:WORKFLOW.index("  browser")], -HOUR)
        revert = self.commit(WORKFLOW, 12 * DAY)
        change = self.compare(self.history(lambda at, day: [unit(at)] + [browser(at)] * (day >= 12)))
        self.assertEqual(only(change["causes"], "cause", "job", "commit"), [("edit", "browser", revert)])

    def test_more_runs_after_a_new_trigger_are_an_edit(self):
        self.commit(WORKFLOW.replace("push, ", ""), -HOUR)
        commit = self.commit(WORKFLOW, 14 * DAY)
        pushes = [run(at, [unit(at), browser(at)]) for at in range(14 * DAY + HOUR, 20 * DAY, 6 * HOUR)]
        change = self.compare(self.history(lambda at, day: [unit(at), browser(at)]) + pushes)
        self.assertEqual(only(change["causes"], "cause", "job", "commit"), [("edit", None, commit)])

    def test_steps_are_told_by_what_the_files_say_that_they_do(self):
        self.write(".github/actions/prepare/action.yml",
                   "runs:\n  using: composite\n  steps: [{uses: actions/setup-node@v4}, {run: npm ci, shell: bash}]\n")
        self.commit("""\
on: push
jobs:
  unit:
    runs-on: ubuntu-latest
    strategy: {matrix: {node: [20, 22]}}
    steps:
      - {name: Get the code, uses: actions/checkout@v4}
      - {name: Prepare, uses: ./.github/actions/prepare}
      - {name: Warm up, uses: actions/cache@v4}
      - run: pip install . && pytest
      - {name: "Test on ${{ matrix.node }}", run: npm test}
""", -HOUR)
        names = ["Get the code", "Prepare", "Warm up", "Run pip install . && pytest", "Test on {}", "Post Warm up"]
        self.record([run(0, [stepped(f"unit ({node})", 0, {name.format(node): 60 - i for i, name in enumerate(names)}) for node in (20, 22)])])
        self.assertEqual(only(self.json("report")["by_step"], "name", "kind"), [
            ("Get the code", "checkout"), ("Prepare", "install"), ("Warm up", "cache"), (names[3], "work"),
            ("Test on ${{ matrix.node }}", "work"), ("Post Warm up", "cache")])


class BuiltInRuns(WhyTest):
    def test_dependabot_and_pages_are_free_on_standard_runners_beside_the_list_price(self):
        kinds = (("dependabot/dependabot-updates", UBUNTU), ("pages/pages-build-deployment", UBUNTU),
                 ("dependabot/dependabot-updates", "macos-15-large"), ("copilot-pull-request-reviewer/copilot", UBUNTU))
        self.record([run(0, [job("work", 0, 600, label)], "dynamic", path=f"dynamic/{path}") for path, label in kinds])
        report = self.json("report")
        self.assertEqual((report["free_built_in_usd"], report["totals"]["cost_usd"]), (0.12, 0.95))
        self.assertIn("$0.12 for these runs is not charged: Dependabot", self.text("report"))


if __name__ == "__main__":
    unittest.main()
