"""Forecasts against a known truth, on seeded synthetic histories.

CIPLAN_SEEDS=200 python3 tests/commands/test_forecast_accuracy.py prints the manual's figures.
"""

import os
import statistics
import unittest
from dataclasses import replace

from harness import CommandTest
from synthetic_ci import Rules, commits, json_lines, record

WORKFLOW = ".github/workflows/ci.yml"
SEEDS = int(os.environ.get("CIPLAN_SEEDS", 20))
RUNS = 120
USUAL = Rules()


class Accuracy(CommandTest):
    def judge(self, before, after, keep_jobs_of=1):
        """How often the range of the change in minutes holds the truth, and the mean error."""
        self.write("before.yml", before.workflow())
        self.write(WORKFLOW, after.workflow())
        held, errors = 0, []
        for seed in range(SEEDS):
            made = commits(seed, RUNS)
            runs, minutes_before = record(made, before)
            minutes_after = record(made, after)[1]
            for run in runs:
                if run["id"] % keep_jobs_of:
                    del run["jobs"]
            self.write("history.jsonl", json_lines(runs))
            found = self.json("diff", "--base", "before.yml", WORKFLOW, "--history", "history.jsonl",
                              "--trials", "40", "--threads", "1")
            change = found["delta"]["billed_minutes"]
            held += change["low"] <= minutes_after - minutes_before <= change["high"]
            errors.append(found["after"]["billed_minutes"] / minutes_after - 1)
            if keep_jobs_of == 1:
                self.assertAlmostEqual(found["before"]["billed_minutes"], minutes_before, delta=2)
        if "CIPLAN_SEEDS" in os.environ:
            print(f"{self._testMethodName}: held {held / SEEDS:.0%}, bias {statistics.mean(errors):+.1%},"
                  f" mean error {statistics.mean(map(abs, errors)):.1%}")
        return held / SEEDS, statistics.mean(errors)

    def assert_honest(self, before, after, most_bias=0.01, **how):
        held, bias = self.judge(before, after, **how)
        self.assertGreaterEqual(held, 0.75)  # 20 histories at a true 90% fall below this 1 time in 90
        self.assertLess(abs(bias), most_bias)

    def test_rules_that_only_cancel_are_exact(self):
        self.assertEqual(self.judge(Rules(supersede=False, fail_fast=False), USUAL), (1, 0))

    def test_without_concurrency(self):
        self.assert_honest(USUAL, replace(USUAL, supersede=False))

    def test_without_fail_fast(self):
        self.assert_honest(USUAL, replace(USUAL, fail_fast=False), most_bias=0.02)

    def test_without_the_gate(self):
        self.assert_honest(USUAL, replace(USUAL, gate=False))

    def test_new_legs(self):
        self.assert_honest(USUAL, replace(USUAL, versions="abcd"), most_bias=0.02)

    def test_jobs_of_one_run_in_three(self):
        self.assert_honest(Rules(supersede=False), USUAL, keep_jobs_of=3, most_bias=0.02)


if __name__ == "__main__":
    unittest.main()
