"""What diff says from the files alone."""

import unittest

from reviewing import NO_MAC, SETTINGS, WORKFLOW, ReviewTest

LINT = "  lint:\n"


def scheduled(*crons):
    return "on:\n  schedule:\n" + "".join(f"    - cron: '{cron}'\n" for cron in crons)


class FilesAlone(ReviewTest):
    def setUp(self):
        super().setUp()
        self.no_history()

    def jobs(self, *args):
        events = self.diff(*args)["demand"]["events"]
        return {each["name"]: (each["before"]["jobs"], each["after"]["jobs"]) for each in events}

    def test_jobs_are_counted_for_each_event_that_changes(self):
        self.start_with(WORKFLOW.replace("on: pull_request", "on: {pull_request: {}, push: {branches: [main], tags: [v*]}}"))
        self.edit(LINT, LINT + "    if: github.event_name != 'push'\n")
        self.assertEqual(self.jobs(), {"pushes to main": (3, 2), "tags": (3, 2)})
        self.assertRegex(self.text("diff"), "^Jobs of the edited workflows for pushes to main: 2 instead of 3")
        self.assertEqual(self.jobs("--event", "pull_request"), {})

    def test_the_table_says_which_runner_loses_jobs(self):
        self.edit(*NO_MAC)
        text = self.text("diff")
        self.assertRegex(text, r"on macos-latest, \$0.062 a minute +1 +0\n")
        self.assertNotIn("on ubuntu-latest", text)

    def test_another_runner_gives_the_ratio_of_the_prices(self):
        self.start_with("runners: {box: {usd-per-minute: 0.003}}\n", SETTINGS)
        for label, words in {
            "macos-latest": '"macos-latest" instead of "ubuntu-latest", at 10.3 times the price a minute.',
            "windows-latest": '"windows-latest" instead of "ubuntu-latest", at 67% more a minute.',
            "box": '"box" instead of "ubuntu-latest", at 50% less a minute.',
            "ubuntu-24.04": '"ubuntu-24.04" instead of "ubuntu-latest", at the same price.',
            "unpriced": '"unpriced" instead of "ubuntu-latest". ',
            "${{ vars.RUNNER }}": 'a runner that is not known instead of "ubuntu-latest". ',
        }.items():
            with self.subTest(label=label):
                verdict = self.diff("--set", f"jobs.lint.runs-on={label}")["verdict"]
                self.assertIn(f"For pull requests, 1 job runs on {words}", verdict)

    def test_what_only_a_run_can_tell_is_a_range(self):
        for edit, shown in (("jobs.lint.if=vars.LINT == 'yes'", "2 to 3"),
                            ("jobs.test.strategy.matrix.os=${{ fromJSON(vars.SYSTEMS) }}", "2 or more")):
            self.assertRegex(self.text("diff", "--set", edit), f"jobs for pull requests +3 +{shown}\n")

    def test_a_schedule_is_counted_over_a_year(self):
        for crons, runs in ((["*/5 * * * *"], 8640), (["* * * * *"], 8640), (["0 0 1 * *"], 12 * 30 / 365),
                            (["0 0 * * *", "0 12 * * *"], 60)):
            with self.subTest(crons=crons):
                self.start_with(WORKFLOW.replace("on: pull_request\n", scheduled("0 0 * * *")))
                self.edit(scheduled("0 0 * * *"), scheduled(*crons))
                [schedule] = self.diff()["demand"]["schedules"]
                self.assertEqual(schedule["runs_per_month"], {"before": 30, "after": round(runs, 6)})
        self.assertRegex(self.text("diff"), "^The schedule of ci.yml starts 60 runs a month instead of 30")

    def test_a_schedule_that_only_moves_is_no_change(self):
        self.start_with(WORKFLOW.replace("on: pull_request\n", scheduled("0 0 * * FRI")))
        self.edit("0 0 * * FRI", "7 3 * * MON")
        self.assertEqual(self.diff()["demand"], {"events": [], "schedules": []})


if __name__ == "__main__":
    unittest.main()
