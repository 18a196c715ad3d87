"""ciplan backtest: it must find an error where there is one, and name the job."""

import unittest

from recordings import (DAY, EXAMPLE, HOUR, MACOS_USD, UBUNTU, USUAL_USD, WORKFLOW, RecordingTest, job, run, stamp,
                        usual_run)


def forty_runs(**newest):
    return [usual_run(i * HOUR, **(newest if i >= 30 else {})) for i in range(40)]


class Replay(RecordingTest):
    def test_an_unchanged_workflow_has_no_error(self):
        self.record(forty_runs(macos=590))
        result = self.json("backtest")
        self.assertEqual(result["observed"]["billed_minutes"], 40 * 11 + 50)
        self.assertEqual((result["error"]["cost_usd"], result["error"]["wait_p50_seconds"], result["jobs"]), (0, 0, []))
        self.assertIn("The replay matches the record in cost and the median wait.", self.text("backtest"))

    def test_a_job_that_the_workflow_lacks_is_blamed(self):
        runs = forty_runs()
        for i, record in enumerate(runs):
            record["jobs"].append(job("docs", i * HOUR, 120))
        self.record(runs)
        result = self.json("backtest")
        self.assertAlmostEqual(result["error"]["billed_minutes"], -2 / 13, places=5)
        self.assertEqual([(row["name"], row["job"]) for row in result["jobs"]], [("docs", None)])
        self.assertIn("docs ci.yml -$0.48 -80 0s fits no job", self.text("backtest"))

    def test_an_error_in_the_wait_alone_is_blamed_too(self):
        self.write(".github/workflows/ci.yml", WORKFLOW.replace("    needs: build\n", ""))
        self.record(forty_runs())
        result = self.json("backtest")
        self.assertEqual((result["error"]["cost_usd"], result["error"]["wait_p50_seconds"]), (0, -0.25))
        self.assertEqual([(row["job"], row["observed"]["wait_seconds"]) for row in result["jobs"]], [("test", 400)])

    def test_runs_without_jobs_are_on_neither_side(self):
        self.record(forty_runs() + [run(i * HOUR + 900, None) for i in range(40)])
        result = self.json("backtest")
        self.assertEqual((result["replayed"]["runs"], result["runs_without_jobs"], result["error"]["cost_usd"]), (40, 40, 0))
        self.record([run(0, None)])
        self.assertIn("not their jobs", self.refused("backtest"))

    def test_the_example_was_scheduled_by_other_code_and_replays_alike(self):
        error = self.json(*EXAMPLE, "backtest", "--trials", "2")["error"]
        for measure in ("cost_usd", "billed_minutes", "wait_p50_seconds", "wait_p90_seconds"):
            self.assertLess(abs(error[measure]), 0.002, measure)


class Forecast(RecordingTest):
    def test_it_does_not_see_the_runs_that_it_forecasts(self):
        self.record(forty_runs(macos=590))
        forecast = self.json("backtest")["forecast"]
        self.assertEqual((forecast["older_runs"], forecast["newer_runs"], forecast["from"]), (30, 10, "2026-09-02T06:00:00Z"))
        self.assertEqual((forecast["observed"]["billed_minutes"], forecast["predicted"]["billed_minutes"]), (160, 110))
        self.assertAlmostEqual(forecast["error"]["wait_p50_seconds"], 400 / 700 - 1, places=5)
        (blamed,) = forecast["jobs"]
        self.assertEqual(blamed["job"], "test")
        self.assertAlmostEqual(blamed["predicted"]["cost_usd"] - blamed["observed"]["cost_usd"], -50 * MACOS_USD)
        self.assertEqual(blamed["predicted"]["wait_seconds"] - blamed["observed"]["wait_seconds"], -300)
        text = self.text("backtest")
        self.assertIn("A forecast of the newest runs is off by -47% in cost and -43% in the median wait.", text)
        self.assertIn("test ci.yml -$3.10 -50 -5m", text)
        self.assertIn("(missed)", text)

    def test_it_does_not_see_that_they_were_cancelled(self):
        cut = [run(i * HOUR, [job("build", i * HOUR, 30, conclusion="cancelled")], conclusion="cancelled") for i in range(30, 40)]
        self.record(forty_runs()[:30] + cut)
        forecast = self.json("backtest")["forecast"]
        self.assertEqual((forecast["observed"]["cancelled_runs"], forecast["predicted"]["cancelled_runs"]), (10, 0))

    def test_runs_known_only_by_their_jobs_are_forecast_too(self):
        self.write(".github/workflows/docs.yml", "on: push\njobs:\n  docs: {runs-on: ubuntu-latest, steps: [{run: x}]}\n")
        self.record([{**record, "path": None} for record in forty_runs()])
        self.assertEqual(self.json("backtest")["forecast"]["error"]["cost_usd"], 0)

    def test_the_split_goes_by_the_chosen_runs(self):
        self.record(forty_runs() + [usual_run(9 * DAY + i * HOUR, event="pull_request") for i in range(20)])
        forecast = self.json("backtest", "--event", "push")["forecast"]
        self.assertEqual((forecast["newer_runs"], forecast["predicted"]["runs"]), (10, 10))

    def test_too_few_runs_give_none(self):
        self.record(forty_runs()[:19])
        self.assertIsNone(self.json("backtest")["forecast"])
        self.assertIn("No forecast was tested", self.text("backtest"))

    def test_threads_do_not_change_it(self):
        self.record([usual_run(i * HOUR, macos=200 + 37 * i % 300) for i in range(40)])
        self.assertEqual(*(self.json("backtest", "--threads", threads) for threads in ("1", "3")))


class PastEdits(RecordingTest):
    """At EDIT, macOS goes. Before it a run took 11 minutes and 400 s."""

    EDIT = 2 * DAY
    WITHOUT_MACOS = WORKFLOW.replace(", macos-latest", "")

    def setUp(self):
        super().setUp()
        self.first = self.commit(WORKFLOW, -DAY)
        self.edit = self.commit(self.WITHOUT_MACOS, self.EDIT)
        self.before = [usual_run(i * HOUR, ubuntu=190 + 10 * (i % 3)) for i in range(30)]

    def after(self, count=10, ubuntu=200, start=EDIT + HOUR, **fields):
        return [run(at, [job("build", at, 90, queue=10), job(f"test ({UBUNTU})", at + 100, ubuntu, queue=10)], **fields)
                for at in range(start, start + count * HOUR, HOUR)]

    def edits(self, runs, *options):
        self.record(runs)
        return self.json("backtest", "--edits", *options)["edits"]

    def test_the_forecast_stands_between_what_was_and_what_happened(self):
        (edit,) = self.edits(self.before + self.after(ubuntu=320))
        self.assertEqual([edit[key] for key in ("commit", "date", "runs_before", "runs_after")], [self.edit, stamp(self.EDIT), 30, 10])
        self.assertEqual(edit["naive"], {"runs": 30, "billed_minutes_per_run": 11, "cost_usd_per_run": USUAL_USD, "wait_p50_seconds": 400})
        self.assertEqual((edit["observed"]["billed_minutes_per_run"], edit["observed"]["wait_p50_seconds"]), (8, 430))
        self.assertAlmostEqual(edit["forecast"]["billed_minutes_per_run"]["mean"], 6, delta=0.05)
        score = self.json("backtest", "--edits")["track_record"]["billed_minutes_per_run"]
        self.assertEqual((score["edits"], score["held"], round(score["error"], 2), score["naive_error"]), (1, 0, 0.25, 0.375))
        text = self.text("backtest", "--edits")
        self.assertRegex(text, r'On 1 past edit, ciplan was off by 25% in cost and 2.% in the wait; "nothing changes" by 621% and 7%')
        self.assertIn("(missed)", text)

    def test_it_is_what_diff_said_then(self):
        (edit,) = self.edits(self.before + self.after())
        said = self.json("diff", "--base", self.first, "--until", stamp(self.EDIT), "--next", "10")["next"]
        self.assertEqual(edit["forecast"], said)

    def test_nothing_that_came_after_the_edit_reaches_its_forecast(self):
        (plain,) = self.edits(self.before + self.after())
        again = {**self.before[0], "run_attempt": 2, "run_started_at": stamp(self.EDIT + 60),
                 "jobs": self.before[0]["jobs"] + [job("build", self.EDIT + 60, 9000, attempt=2)]}
        later = {"slower runs": self.before + self.after(ubuntu=5000),
                 "a late run of the old version": self.before + self.after() + [usual_run(3 * DAY, ubuntu=5000)],
                 "a run that was still going": self.before + self.after() + [usual_run(self.EDIT - HOUR, ubuntu=5000)],
                 "a re-run of an old run": [again] + self.before[1:] + self.after(),
                 "a try of the edit on its branch": self.before + self.after() + self.after(5, 5000, 35 * HOUR, head_sha=self.edit)}
        for what, runs in later.items():
            with self.subTest(what):
                (edit,) = self.edits(runs)
                self.assertEqual(edit["forecast"], plain["forecast"])
        (edit,) = self.edits(self.before + [usual_run(35 * HOUR, ubuntu=5000)] + self.after())
        self.assertNotEqual(edit["forecast"], plain["forecast"])

    def test_each_side_needs_five_runs_and_ends_at_the_next_edit(self):
        self.assertEqual(self.edits(self.before + self.after(4)), [])
        self.assertIn("Left out: 1 edit with fewer than 5 runs", self.text("backtest", "--edits"))
        revert = self.commit(WORKFLOW, 3 * DAY)
        edits = self.edits(self.before + self.after(5) + [usual_run(3 * DAY + i * HOUR) for i in range(7)])
        self.assertEqual([(edit["commit"], edit["runs_before"], edit["runs_after"]) for edit in edits], [(self.edit, 30, 5), (revert, 5, 7)])
        self.assertAlmostEqual(edits[1]["forecast"]["billed_minutes_per_run"]["mean"], 11, delta=0.5)

    def test_only_the_edited_and_chosen_workflows_count(self):
        docs = "on: push\njobs:\n  docs: {runs-on: ubuntu-latest, steps: [{run: x}]}\n"
        self.commit(docs, self.EDIT + 60, file="docs.yml")
        self.commit(docs + "# edited\n", self.EDIT + 8 * HOUR, file="docs.yml")
        others = [run(at, [job("docs", at, 30)], file="docs.yml") for at in range(self.EDIT + HOUR, 3 * DAY, HOUR)]
        runs = self.before + self.after() + others
        self.assertEqual([(edit["workflows"], edit["runs_after"]) for edit in self.edits(runs)],
                         [([".github/workflows/ci.yml"], 10), ([".github/workflows/docs.yml"], 16)])
        self.assertEqual(len(self.edits(runs, ".github/workflows/docs.yml")), 1)
        self.assertEqual(self.edits(runs, "--event", "pull_request"), [])

    def test_a_sample_stands_for_its_kind_of_run(self):
        pushes = self.after(5, ubuntu=590) + [run(3 * DAY + i * HOUR, None) for i in range(10)]
        before = [usual_run(i * HOUR, event="pull_request") for i in range(10)]
        (edit,) = self.edits(before + pushes + self.after(5, start=4 * DAY, event="pull_request"))
        self.assertEqual((edit["runs_after"], edit["observed"]["billed_minutes_per_run"]), (10, (15 * 12 + 5 * 6) / 20))

    def test_every_run_is_replayed_and_forecast_as_it_ran(self):
        self.record(self.before + self.after(5))
        result = self.json("backtest")
        self.assertEqual((result["error"]["cost_usd"], result["jobs"]), (0, []))
        self.assertAlmostEqual(result["forecast"]["error"]["cost_usd"], 0, delta=0.02)

    def test_it_says_why_there_is_nothing_to_score(self):
        self.record(self.after())
        self.assertIn("were not edited within the history", self.text("backtest", "--edits"))
        (self.folder / ".git").rename(self.folder / "gone")
        self.assertIn("Run this in a clone", self.text("backtest", "--edits"))


if __name__ == "__main__":
    unittest.main()
