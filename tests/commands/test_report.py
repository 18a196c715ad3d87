"""ciplan report: the record, added up."""

import csv
import io
import unittest

from harness import SHARED, needs_shared
from recordings import (DAY, EXAMPLE, HOUR, MACOS, MACOS_USD, UBUNTU, UBUNTU_USD, USUAL_USD,
                        WORKFLOW, RecordingTest, job, run, stamp, usual_run)

BREAKDOWNS = ("rows", "by_workflow", "by_job", "by_runner", "by_event")


def keyed(rows, key):
    return {row[key]: row for row in rows}


class Sums(RecordingTest):
    def setUp(self):
        super().setUp()
        self.write(".github/workflows/docs.yml", "on: push\njobs:\n  docs: {runs-on: ubuntu-latest, steps: [{run: x}]}\n")
        self.record([
            usual_run(0),
            usual_run(DAY, event="pull_request"),
            usual_run(2 * DAY, macos=590, event="pull_request"),
            run(3 * DAY, [job("docs", 3 * DAY, 61, queue=30)], file="docs.yml"),
        ])

    def test_each_job_is_rounded_up_and_priced_by_its_runner(self):
        report = self.json("report")
        runners = keyed(report["by_runner"], "runner")
        self.assertEqual((runners[UBUNTU]["billed_minutes"], runners[MACOS]["billed_minutes"]), (20, 20))
        self.assertAlmostEqual(report["totals"]["cost_usd"], 20 * UBUNTU_USD + 20 * MACOS_USD)
        self.assertEqual(report["per_month"]["billed_minutes"], 400)
        self.assertIn("These 4 runs cost $1.36 (40 billed minutes). That is about $13.60 a month.", self.text("report"))

    def test_sums_that_must_be_too_low_say_so(self):
        untimed = run(0, [{"name": "build", "conclusion": "success"}])
        self.record([untimed])
        self.assertIn("has no times for its jobs", self.text("report"))
        self.record([untimed, usual_run(HOUR)])
        self.assertIn("runs cost at least $0.35", self.text("report"))
        self.record([usual_run(0), run(HOUR, None), run(HOUR, None, file="docs.yml")])
        self.assertIn("All 3 come to at least $0.69", self.text("report"))

    def test_every_breakdown_adds_up_to_the_totals(self):
        for place in ((), EXAMPLE):
            report = self.json(*place, "report")
            for name in BREAKDOWNS:
                for measure in ("billed_minutes", "cost_usd", "runner_seconds"):
                    with self.subTest(place=place, name=name, measure=measure):
                        total = sum(row[measure] for row in report[name])
                        self.assertAlmostEqual(total, report["totals"][measure], places=3)

    def test_waits_by_workflow_event_job_and_runner(self):
        report = self.json("report")
        workflows = keyed(report["by_workflow"], "workflow")
        self.assertEqual(workflows[".github/workflows/ci.yml"]["wait_p50_seconds"], 400)
        self.assertEqual(workflows[".github/workflows/docs.yml"]["wait_p50_seconds"], 91)
        self.assertEqual(keyed(report["by_event"], "event")["pull_request"]["wait_p50_seconds"], 550)
        self.assertEqual(keyed(report["by_job"], "job")["build"]["job_p50_seconds"], 90)
        self.assertEqual(keyed(report["by_runner"], "runner")[MACOS]["queue_p50_seconds"], 10)

    def test_the_wait_is_split_into_work_needs_and_queueing(self):
        report = self.json("report", "--event", "pull_request")
        wait = report["totals"]["by_event"]["pull_request"]
        self.assertEqual([wait[part + "_seconds"] for part in ("work", "needs", "queue")], [440, 90, 20])
        path = keyed(report["critical_path"], "name")
        self.assertEqual({name: row["critical_share"] for name, row in path.items()}, {"build": 1, f"test ({MACOS})": 1})
        text = self.text("report", "--event", "pull_request")
        self.assertIn("pull_request 9m 10s 11m 10s 80% 16% 3.6% 2", text)
        self.assertIn("test (2 legs) 100% 82% build 100% 18%", text)

    def test_a_workflow_an_event_or_a_window_chooses_the_runs(self):
        for choice, minutes in (([".github/workflows/docs.yml"], 2), (["--event", "push"], 13),
                                (["--since", "2026-09-02", "--until", "2026-09-02"], 11)):
            with self.subTest(choice=choice):
                report = self.json("report", *choice)
                self.assertEqual(report["totals"]["billed_minutes"], minutes)
                self.assertEqual(sum(row["billed_minutes"] for row in report["rows"]), minutes)

    def test_an_event_without_runs_names_the_others(self):
        self.assertIn('The others are of "push" and "pull_request".', self.text("report", "--event", "release"))

    def test_legs_fold_unless_asked_for(self):
        self.assertIn("test (2 legs)", self.text("report"))
        self.assertIn(f"test ({MACOS}) ci.yml $1.24 20", self.text("report", "--legs"))

    def test_csv_has_the_rows_of_json(self):
        report = self.json("report")
        for by, name in (("all", "rows"), ("job", "by_job"), ("event", "by_event")):
            rows = list(csv.DictReader(io.StringIO(self.ciplan("report", "--by", by, "--format", "csv").stdout)))
            self.assertEqual([list(row) for row in rows], [list(row) for row in report[name]])
            self.assertEqual([float(row["cost_usd"]) for row in rows], [row["cost_usd"] for row in report[name]])

    def test_markdown_has_tables(self):
        self.assertIn("\n| macos-latest | $1.24 | 20 | 91% |", self.ciplan("report", "--format", "markdown").stdout)

    def test_it_needs_no_workflow_files(self):
        for file in (self.folder / ".github/workflows").iterdir():
            file.unlink()
        report = self.json("report")
        self.assertEqual(sum(row["billed_minutes"] for row in report["by_job"]), 40)
        self.assertEqual({row["job"] for row in report["by_job"]}, {None})


class Waste(RecordingTest):
    def spent_on(self):
        return {kind: (row.get("attempts"), row["billed_minutes"]) for kind, row in self.json("report")["spent_on"].items()}

    def test_an_attempt_counts_under_one_heading(self):
        superseded = run(HOUR, [job("build", HOUR, 70, conclusion="cancelled")], conclusion="cancelled", head_branch="a")
        flaky = usual_run(DAY, outcome="failure")
        flaky.update(conclusion="success", run_attempt=2, run_started_at=stamp(DAY + HOUR))
        flaky["jobs"].append(job(f"test ({MACOS})", DAY + HOUR, 300, MACOS, attempt=2))
        self.record([superseded, usual_run(HOUR + 65, head_branch="a"), flaky])
        spent = self.spent_on()
        self.assertEqual([spent[kind] for kind in ("cancelled_runs", "failed_runs", "reruns")], [(1, 2), (1, 11), (1, 5)])
        self.assertIn("1 re-run $0.31 5", self.text("report"))

    def test_rounding_is_what_was_billed_but_not_used(self):
        self.record([usual_run(0)])
        rounding = self.json("report")["spent_on"]["rounding"]
        self.assertAlmostEqual(rounding["billed_minutes"], 11 - 580 / 60, places=5)
        self.assertAlmostEqual(rounding["cost_usd"], 70 / 60 * UBUNTU_USD + 10 / 60 * MACOS_USD, places=5)

    def test_a_timeout_is_a_failure_though_github_calls_it_cancelled(self):
        self.record([run(0, [job("build", 0, 6 * HOUR, conclusion="cancelled")], conclusion="cancelled")])
        self.assertEqual(self.spent_on()["failed_runs"], (1, 360))

    def test_a_tolerated_failure_is_none(self):
        self.record([{**usual_run(0, outcome="failure"), "conclusion": "success"}])
        self.assertEqual(self.spent_on()["failed_runs"], (0, 0))

    def test_a_job_that_reached_no_runner_costs_nothing(self):
        queued = {**job("build", 0, 450, conclusion="cancelled"), "runner_name": None}
        self.record([run(0, [queued], conclusion="cancelled")])
        self.assertEqual(self.spent_on()["cancelled_runs"], (1, 0))


class Gaps(RecordingTest):
    def test_no_history_says_how_to_get_one(self):
        for command in ("report", "backtest"):
            self.assertIn("ciplan fetch", self.refused(command))
        self.record([usual_run(0)])
        self.assertIn("--since", self.refused("report", "--since", "2026-10-01"))

    def test_a_sample_is_called_one_and_scaled_by_kind_of_run(self):
        pushes = [usual_run(0)] + [run(day * DAY, None) for day in (1, 2, 30)]
        self.record(pushes + [usual_run(HOUR, macos=590, event="pull_request")])
        (self.folder / ".ciplan/runs.jsonl").rename(self.folder / ".ciplan/exported.jsonl")
        report = self.json("report")
        self.assertEqual(report["totals"]["billed_minutes"], 27)
        self.assertEqual(report["scaled_from_sample"]["billed_minutes"], 4 * 11 + 16)
        self.assertEqual([warning["code"] for warning in report["warnings"]], ["sampled-history"])
        self.assertIn("A sample of 2 runs cost $1.00 (27 billed minutes). All 5 come to about $2.04 a month.", self.text("report"))

    def test_a_commit_with_a_run_outside_the_sample_has_no_wait(self):
        commit = {"head_branch": "a", "head_sha": "a" * 40}
        quick = run(HOUR, [job("docs", HOUR, 30)], file="docs.yml", **commit)
        self.record([usual_run(0), run(HOUR, None, **commit), quick])
        pushes = self.json("report")["totals"]["by_event"]["push"]
        self.assertEqual((pushes["commits"], pushes["wait_p50_seconds"]), (1, 400))

    def test_runs_without_any_jobs_are_not_called_free(self):
        self.record([run(0, None), run(DAY, None)])
        self.assertNotIn("$", self.text("report"))

    def test_minutes_without_a_price_are_not_called_free(self):
        self.write(".github/workflows/ci.yml", WORKFLOW.replace("runs-on: ubuntu-latest", "runs-on: big-box"))
        self.record([run(0, [job("build", 0, 600, "big-box")])])
        text = self.text("report")
        self.assertIn("This run used 10 minutes, on runners with no price.", text)
        self.assertNotIn("$", text)

    def test_a_format_without_outcomes_shows_no_failure_rate(self):
        self.write("times.csv", "job,seconds\nbuild,90\n")
        self.assertNotIn("fails", self.text("report", "--history", "times.csv"))
        self.record([usual_run(0), usual_run(DAY, outcome="failure")])
        self.assertRegex(self.text("report"), r"fails test \(2 legs\) .* 25% build .* 0%")

    @needs_shared
    def test_a_real_history(self):
        report = self.json("-C", SHARED / "data/histories/iree", "report", "--history", "history.jsonl")
        for name in BREAKDOWNS:
            self.assertEqual(sum(row["billed_minutes"] for row in report[name]), 86891)


HEADER = "date,product,sku,quantity,unit_type,applied_cost_per_quantity,gross_amount,discount_amount,net_amount,organization,repository,workflow_path\n"


def charge(day, minutes, price=UBUNTU_USD, repository="shop", sku="actions_linux", file="ci.yml", product="actions", unit="minutes"):
    gross = round(minutes * price, 6)
    return f"2026-09-{day:02},{product},{sku},{minutes},{unit},{price},{gross},{gross / 2},{gross / 2},acme,{repository},.github/workflows/{file}\n"


def usual_charges(day):
    return charge(day, 6) + charge(day, 5, MACOS_USD, sku="actions_macos")


class Bill(RecordingTest):
    def setUp(self):
        super().setUp()
        self.write(".github/ciplan.yml", "repository: acme/shop\n")
        self.record([usual_run(day * DAY + HOUR) for day in range(4)])

    def compare(self, *rows, header=HEADER):
        self.write("bill.csv", header + "".join(rows))
        return self.json("report", "--billing", "bill.csv")["billing"]

    def test_only_common_days_and_this_repository_count(self):
        bill = self.compare(*map(usual_charges, (3, 4, 5)), charge(3, 500, repository="blog"),
                            charge(3, 900, sku="actions_storage", unit="gigabyte-hours"),
                            charge(3, 70, 0, sku="actions_self_hosted_linux"))
        self.assertEqual((bill["from"], bill["until"]), ("2026-09-03T00:00:00Z", "2026-09-05T00:00:00Z"))
        self.assertEqual((bill["recorded_minutes"], bill["billed_minutes"], bill["cost_error"]), (22, 22, 0))
        self.assertAlmostEqual(bill["charged_usd"], USUAL_USD)
        self.assertIn("The history matches the bill", self.text("report", "--billing", "bill.csv"))

    def test_the_gap_is_traced_to_its_workflow(self):
        bill = self.compare(usual_charges(2), charge(2, 100, file="release.yml"))
        self.assertAlmostEqual(bill["cost_error"], USUAL_USD / (USUAL_USD + 0.6) - 1, places=5)
        self.assertEqual(bill["by_workflow"][0]["workflow"], ".github/workflows/release.yml")
        text = self.text("report", "--billing", "bill.csv")
        self.assertIn("63% less than the bill", text)
        self.assertIn("release.yml $0 $0.60 -$0.60", text)
        self.assertIn('no minutes of "release.yml"', text)

    def test_other_prices_are_told_from_other_minutes(self):
        self.compare(charge(2, 6, 0.008), charge(2, 5, 0.08, sku="actions_macos"))
        self.assertIn("The minutes agree, so the prices differ", self.text("report", "--billing", "bill.csv"))

    def test_an_old_report_names_workflows(self):
        header = "Date,Product,SKU,Quantity,Unit Type,Price Per Unit ($),Owner,Repository Slug,Actions Workflow\n"
        bill = self.compare("2026-09-02,Actions,Compute - UBUNTU,11,minute,0.008,acme,shop,CI\n", header=header)
        self.assertEqual([(row["recorded_minutes"], row["billed_minutes"]) for row in bill["by_workflow"]], [(11, 11)])
        self.assertIsNone(bill["charged_usd"])

    def test_a_bill_that_does_not_fit_is_refused_and_the_report_stays(self):
        for rows, cause in ((charge(20, 6), "no day is in both"), (charge(2, 6, repository="blog"), "no minutes for acme/shop"), ("", "no minutes")):
            with self.subTest(cause=cause):
                self.write("bill.csv", HEADER + rows)
                done = self.ciplan("report", "--billing", "bill.csv", status=2)
                self.assertRegex(done.stderr, f"bill.csv.*{cause}")
                self.assertIn("These 4 runs cost", done.stdout)

    def test_among_several_repositories_none_is_guessed(self):
        self.write(".github/ciplan.yml", "")
        self.write("bill.csv", HEADER + charge(2, 6) + charge(2, 6, repository="blog"))
        self.assertIn('"repository:"', self.refused("report", "--billing", "bill.csv"))


if __name__ == "__main__":
    unittest.main()
