"""The forecast of the runs to come."""

import random
import statistics
import unittest

from stepped import CI, SteppedTest, job, minutes, run, usual_seconds, workflow

JOBS = {"lint": job("npm run lint"), "test": job("npm test")}


def slower_in(numbers, noise=0.05):
    def seconds(step, job, number):
        factor = random.Random(f"{step} {number}").uniform(1 - noise, 1 + noise)
        return round(usual_seconds(step, job, number) * factor * (2 if step.get("run") == "npm test" and number in numbers else 1))
    return seconds


class Next(SteppedTest):
    RUNS = 120

    def per_run(self, *args):
        return self.json("simulate", *args)["next"]["billed_minutes_per_run"]

    def test_it_starts_from_how_the_jobs_run_now(self):
        self.given(JOBS, slower_in(range(90, 120)))
        self.assertAlmostEqual(self.per_run()["mean"], 22.7, delta=0.7)
        self.assertRegex(self.ciplan("simulate").stdout, r'Next month: \$[\d.]+ to .*\n"test" now takes \d+% more time')

    def test_a_burst_that_has_passed_moves_nothing(self):
        self.given(JOBS, slower_in(range(50, 60)))
        found = self.json("simulate")
        self.assertAlmostEqual(found["next"]["billed_minutes_per_run"]["mean"], found["totals"]["billed_minutes"] / self.RUNS, delta=1)

    def test_the_range_of_an_edit_follows_the_job_that_it_touches(self):
        self.given(JOBS, slower_in(range(90, 120)))
        low, high = map(lambda text: int(text.replace(",", "")), next(
            line for line in self.ciplan("diff", "--drop", "test").stdout.splitlines() if line.startswith("billed minutes")).split()[-3::2])
        self.assertTrue(low < -60 * 20.7 < high, (low, high))

    def test_fewer_runs_have_a_wider_range(self):
        self.given(JOBS, slower_in(range(0, 120, 3)))
        few, many = (self.json("simulate", "--next", str(count))["next"] for count in (3, 300))
        self.assertEqual(few["runs"], {"mean": 3, "low": 3, "high": 3})
        self.assertLess(few["billed_minutes_per_run"]["low"], many["billed_minutes_per_run"]["low"] - 2)

    def test_nine_ranges_in_ten_hold(self):
        held = []
        for seed in range(30):
            def seconds(step, job, number):
                return round(usual_seconds(step, job, number) * random.Random(f"{seed} {step} {number}").lognormvariate(0, 0.5))
            self.write(CI, workflow(JOBS))
            self.record([run(number, JOBS, seconds) for number in range(40)])
            found = self.per_run("--next", "20")
            held.append(found["low"] <= minutes([run(number, JOBS, seconds) for number in range(40, 60)]) / 20 <= found["high"])
        self.assertGreaterEqual(statistics.mean(held), 0.8)

    def test_work_that_the_files_do_not_explain_is_not_multiplied(self):
        self.given(JOBS)
        self.record([run(number, {**JOBS, "other": job("./e2e.sh")}) for number in range(self.RUNS)])
        found = self.edited({**JOBS, "again": job("npm test")})
        self.assertEqual(found["next"]["billed_minutes_per_run"]["mean"], 2 + 11 + 16 + 11)

    def test_a_moved_cron_fires_as_often_as_the_record_shows(self):
        for path, minute in ("before/" + CI, 0), (CI, 1):
            self.write(path, workflow(JOBS, {"schedule": [{"cron": f"{minute} */12 * * *"}]}))
        self.record([run(number, JOBS, event="schedule", head_branch="main") for number in range(60) if number % 7 != 3])
        self.assertEqual(self.json("diff", "--base", "before")["delta"]["billed_minutes"]["mean"], 0)

    def test_without_runs_there_is_none(self):
        self.write(CI, workflow(JOBS))
        self.assertIsNone(self.json("simulate")["next"])


if __name__ == "__main__":
    unittest.main()
