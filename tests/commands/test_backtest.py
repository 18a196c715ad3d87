"""ciplan backtest: it must find an error where there is one, and name the job."""

import unittest

from recordings import (DAY, EXAMPLE, HOUR, MACOS_USD, WORKFLOW, RecordingTest, job, run,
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


if __name__ == "__main__":
    unittest.main()
