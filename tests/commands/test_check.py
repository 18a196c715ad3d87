"""check: budgets, exit statuses, and what it tells GitHub Actions."""

import json
import unittest

from reviewing import CI, GATED, LINUX_LEG, MAC_LEG, NO_MAC, SETTINGS, WORKFLOW, ReviewTest, job, run

DEARER = ("runs-on: ubuntu-latest", "runs-on: macos-latest")  # lint: $3.36 more, which is 16.2%
NO_FASTER = ("--duration", "lint=2m")
OTHER = ".github/workflows/other.yml"


class Budgets(ReviewTest):
    def statuses(self, *args, status):
        return [each["status"] for each in self.check(*args, status=status)["budgets"]]

    def test_each_budget_on_both_sides_of_its_limit(self):
        self.edit(*DEARER)
        self.edit(*GATED)
        for option, enough, too_little in [
            ("--max-cost-increase", "17%", "16%"),
            ("--max-cost-increase", "3.36usd", "$3.35"),
            ("--max-cost", "24.12 USD", "24.11usd"),
            ("--max-wait", "p90=12m", "p90=11m59s"),
            ("--max-wait-increase", "p50=2m", "p50=119s"),
            ("--max-wait-increase", "p90=20%", "p90=19.9%"),
            ("--max-jobs", "3", "2"),
        ]:
            with self.subTest(option=option, limit=enough):
                self.assertEqual(self.statuses(option, enough, *NO_FASTER, status=0), ["met"])
                self.assertEqual(self.statuses(option, too_little, *NO_FASTER, status=1), ["exceeded"])

    def test_a_limit_needs_its_unit(self):
        for option, limit in [
            ("--max-cost-increase", "10"), ("--max-cost-increase", "-5%"), ("--max-cost-increase", "nan%"),
            ("--max-cost", "10%"), ("--max-cost", "0x10usd"), ("--max-wait", "20m"), ("--max-wait", "p90=20"),
            ("--max-wait", "p90=5%"), ("--max-wait-increase", "p95=1m"), ("--max-jobs", "2.5"), ("--require", " "),
        ]:
            with self.subTest(option=option, limit=limit):
                self.assertIn(f'{option} "{limit}": write', self.refused("check", f"{option}={limit}"))

    def test_only_the_low_end_of_the_range_counts(self):
        self.edit("macos-latest]", "macos-latest, windows-latest]")
        value = self.check("--max-cost-increase", "1000%")["budgets"][0]["value"]
        self.assertLess(value["low"], value["mean"])
        result = self.check("--max-cost-increase", f"{(value['low'] + value['mean']) / 2:.6f}%")
        self.assertIn("not clearly over", result["budgets"][0]["text"])
        self.check("--max-cost-increase", f"{value['low'] * 0.99:.6f}%", status=1)

    def test_a_lost_required_check_fails_whatever_it_saves(self):
        self.edit(*NO_MAC)
        statuses = self.statuses("--max-cost-increase", "0%", "--require", MAC_LEG, "--require", LINUX_LEG, status=1)
        self.assertEqual(statuses, ["met", "exceeded", "met"])

    def test_warn_only_says_it_but_passes(self):
        self.edit(*DEARER)
        result = self.check("--max-cost-increase", "1%", "--warn-only")
        self.assertFalse(result["passed"])
        self.assertRegex(result["verdict"], "^Would fail: over budget.")
        self.edit("jobs:", "jobs: [")
        self.check("--warn-only", status=2)

    def test_jobs_are_counted_for_one_event(self):
        self.start_with(WORKFLOW.replace("on: pull_request", "on: [push, pull_request]"))
        self.assertEqual(self.check("--max-jobs", "3")["budgets"][0]["value"]["mean"], 3)

    def test_lack_of_history_never_passes_in_silence(self):
        self.no_history()
        self.assertEqual(self.statuses("--max-cost-increase", "5%", "--max-jobs", "9", status=0), ["met", "met"])
        self.edit(*DEARER)
        for budget in (["--max-cost-increase", "5%"], ["--max-cost", "5usd"], ["--max-wait", "p50=1h"]):
            with self.subTest(budget=budget):
                self.assertIn("ciplan fetch", self.text("check", *budget, status=2))
                text = self.text("check", *budget, "--if-no-history", "warn")
                self.assertRegex(text, "^Passed, but not every budget could be checked.")

    def test_an_edited_workflow_that_should_have_runs_and_has_none(self):
        other = WORKFLOW.replace("CI", "Other").replace("lint", "style").replace("test:", "unit:")
        for trigger, status in [("pull_request", 2), ("release", 0)]:
            with self.subTest(trigger=trigger):
                self.start_with(other.replace("pull_request", trigger), OTHER)
                self.edit(*DEARER, OTHER)
                self.assertIn("Cost and wait are not known", self.text("check", "--max-cost-increase", "5%", status=status))

    def test_dollars_need_a_month(self):
        self.history([run(0, [job("lint", 2), job(LINUX_LEG, 10), job(MAC_LEG, 10, "macos-latest")])])
        self.recorded = self.recorded[:2]
        self.edit(*DEARER)
        self.assertIn("--runs-per-month", self.text("check", "--max-cost-increase", "5usd", status=2))
        self.assertEqual(self.statuses("--max-cost-increase", "5%", status=1), ["exceeded"])

    def test_minutes_without_a_price_stop_only_a_budget_that_they_could_turn(self):
        self.start_with(WORKFLOW.replace("runs-on: ubuntu-latest", "runs-on: box"))
        self.history([run(n, [job("lint", 2, "box"), job(LINUX_LEG, 10), job(MAC_LEG, 10, "macos-latest")]) for n in range(30)])
        for edit, budget, status in [
            ("lint=0.5", "--max-cost-increase=5usd", 2),
            ("lint=0.5", "--max-cost-increase=5%", 2),
            ("lint=2", "--max-cost-increase=0%", 0),
            ("test=2", "--max-cost-increase=0usd", 0),
            ("test=0.5", "--max-cost-increase=5usd", 1),
            ("test=0.5", "--max-cost-increase=5%", 2),
            ("test=2", "--max-cost=1000usd", 2),
            ("test=2", "--max-cost=1usd", 1),
            ("lint=0.5", "--max-wait=p50=1h", 0),
        ]:
            with self.subTest(edit=edit, budget=budget):
                text = self.text("check", "--speedup", edit, budget, "--if-no-history", "warn", status=status)
                self.assertEqual('no price is known for "box"' in text, status == 2)


class BudgetSettings(ReviewTest):
    def test_a_change_cannot_raise_its_own_limit_or_lower_a_price(self):
        self.write(f"before/{SETTINGS}", "budgets: {max-cost-increase: 10%}")
        self.write(SETTINGS, "budgets: {max-cost-increase: 90%}\nrunners: {macos-latest: {usd-per-minute: 0}}")
        self.edit(*DEARER)
        result = self.check(status=1)
        self.assertSaves(result, -3.36)
        self.assertIn("settings-from-base", self.codes(result, "warnings"))

    def test_an_option_replaces_its_kind_and_adds_required_checks(self):
        self.start_with("budgets:\n  max-cost-increase: [1%, 1usd]\n  max-wait: {p50: 1h}\n  require: lint\n", SETTINGS)
        self.edit(*DEARER)
        budgets = self.check("--max-cost-increase", "20%", "--require", MAC_LEG)["budgets"]
        self.assertEqual([each["limit"] for each in budgets], ["20%", "p50=1h", MAC_LEG, "lint"])

    def test_mistakes_have_their_line(self):
        self.write(SETTINGS, "budgets:\n  max-cost-increse: 5%\n  max-cost: 500\n  require: [{a: b}]\n")
        message = self.refused("check", "--base", "before")
        self.assertRegex(message, r'ciplan.yml:2:3: .*did you mean "max-cost-increase"')
        self.assertRegex(message, r"ciplan.yml:3:13: .*500usd")
        self.assertRegex(message, r"ciplan.yml:4:13: require takes")

    def test_mended_settings_can_pass(self):
        self.write(f"before/{SETTINGS}", "budgets: {max-cost: 500}")
        self.write(SETTINGS, "budgets: {max-cost: 500usd}")
        self.assertEqual(self.check()["budgets"][0]["status"], "met")


class InActions(ReviewTest):
    def setUp(self):
        super().setUp()
        self.env.update(
            GITHUB_ACTIONS="true",
            GITHUB_OUTPUT=str(self.write("output", "earlier=1\n")),
            GITHUB_STEP_SUMMARY=str(self.write("summary", "Earlier")),
        )

    def outputs(self):
        return dict(line.split("=", 1) for line in (self.folder / "output").read_text().splitlines())

    def test_each_budget_blames_its_own_line(self):
        self.edit(*DEARER)
        self.edit(*GATED)
        text = self.text("check", "--max-cost-increase", "1%", "--max-wait-increase", "p50=1m", status=1)
        self.assertIn(f"\n::error file={CI},line=5,title=ciplan%3A max-cost-increase::Cost rises by 16.2%25 ", text)
        self.assertIn(f"\n::error file={CI},line=9,title=ciplan%3A max-wait-increase::", text)
        self.assertNotIn("::error", self.text("check", "--max-cost-increase", "1%", "--warn-only"))

    def test_outputs_and_summary_are_appended(self):
        self.edit(*NO_MAC)
        self.edit(*GATED)
        verdict = self.check("--require", MAC_LEG, "--require", LINUX_LEG, status=1)["verdict"]
        self.assertEqual(self.outputs(), {
            "earlier": "1", "passed": "false", "changed": "true", "verdict": verdict,
            "cost-before-usd": "20.76", "cost-after-usd": "2.16", "cost-change-usd": "-18.6",
            "cost-change-percent": "-89.6", "wait-p50-change-seconds": "120",
            "wait-p90-change-seconds": "120", "checks-removed": f'["{MAC_LEG}"]',
        })
        summary = (self.folder / "summary").read_text()
        self.assertRegex(summary, r"^Earlier\n+\*\*Failed. Blocks merges. A lower bill")
        self.assertIn("\n|---", summary)

    def test_figures_that_are_not_known_are_empty(self):
        self.no_history()
        self.edit(*NO_MAC)
        self.check()
        self.assertEqual((self.outputs()["passed"], self.outputs()["cost-change-usd"]), ("true", ""))

    def test_errors_are_annotated_and_fail_the_step(self):
        self.edit("  test:\n", "  test:\n    needs: lnit\n")
        self.assertIn(f"::error file={CI},line=9,", self.text("check", status=2))
        self.assertEqual(self.outputs()["passed"], "false")
        self.refused("check", "--base", "nowhere")
        self.assertEqual(self.outputs()["verdict"], "Failed: nothing could be compared.")
        self.assertIn("nowhere", (self.folder / "summary").read_text())

    def test_a_name_starts_no_command_and_sets_no_output(self):
        name = "a\n::add-mask::x\npassed=true"
        self.start_with(WORKFLOW.replace("  lint:\n", f"  lint:\n    name: {json.dumps(name)}\n"))
        self.write(CI, WORKFLOW)
        text = self.text("check", "--require", name, status=1)
        self.assertNotRegex(text, r"(?m)^\s*::add-mask")
        self.assertEqual(self.outputs()["passed"], "false")
        self.assertEqual(json.loads(self.outputs()["checks-removed"]), [name])

    def test_a_summary_that_cannot_be_written_is_an_error(self):
        message = self.refused("check", "--base", "before", env={"GITHUB_STEP_SUMMARY": "no/such/folder"})
        self.assertIn("cannot append to $GITHUB_STEP_SUMMARY", message)

    def test_diff_tells_actions_nothing(self):
        self.edit(*NO_MAC)
        self.assertNotIn("::", self.text("diff", "--require", MAC_LEG))
        self.assertEqual(self.outputs(), {"earlier": "1"})


if __name__ == "__main__":
    unittest.main()
