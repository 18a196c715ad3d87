"""What an edit gives up."""

import unittest

from reviewing import CI, GATED, LINUX_LEG, MAC_LEG, NO_MAC, WORKFLOW, ReviewTest, job, run, usual_jobs

ROLL_UP = WORKFLOW + """\
  done:
    needs: [lint, test]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - if: contains(needs.*.result, 'failure')
        run: exit 1
"""
DOCS = "  docs:\n    runs-on: ubuntu-latest\n    steps: [{run: make docs}]\n"
TRIGGER = "on: pull_request"


class RequiredChecks(ReviewTest):
    def setUp(self):
        super().setUp()
        self.no_history()

    def finding(self, name, status=1):
        found = self.check("--require", name, status=status)["findings"]
        (only,) = [each for each in found if each["code"].startswith("required-check-")]
        return only["code"], only["line"], only["text"]

    def assertKept(self, name):
        self.assertEqual([code for code in self.codes(self.check("--require", name)) if code.startswith("required-check-")], [])

    def test_a_renamed_leg(self):
        self.edit("macos-latest", "macos-15")
        code, line, text = self.finding(MAC_LEG)
        self.assertEqual((code, line), ("required-check-lost", 13))
        self.assertIn('If "test (macos-15)" replaces it', text)
        self.assertKept(LINUX_LEG)

    def test_a_skipped_matrix_reports_no_legs(self):
        self.edit("  test:\n", "  test:\n    if: github.event_name == 'push'\n")
        code, line, text = self.finding(MAC_LEG)
        self.assertEqual((code, line), ("required-check-lost", 9))
        self.assertIn('reports only as "test"', text)

    def test_a_skipped_single_job_passes_but_is_a_risk(self):
        self.edit("  lint:\n", "  lint:\n    if: github.event_name == 'push'\n")
        self.assertEqual(self.finding("lint", status=0)[0], "required-check-skipped")

    def test_a_matrix_that_an_output_may_skip(self):
        self.edit("  test:\n", "  test:\n    needs: lint\n    if: needs.lint.outputs.code == 'true'\n")
        self.assertEqual(self.finding(MAC_LEG)[0], "required-check-conditional")

    def test_a_matrix_that_only_a_run_can_list(self):
        self.edit("[ubuntu-latest, macos-latest]", "${{ fromJSON(vars.SYSTEMS) }}")
        self.assertEqual(self.finding(MAC_LEG, status=0)[0], "required-check-unsure")

    def test_filters(self):
        for trigger, code in [
            ("{paths: [src/**]}", "required-check-filtered"),
            ("{paths-ignore: [docs/**]}", "required-check-filtered"),
            ("{types: [opened]}", "required-check-filtered"),
            ("{branches: [release]}", "required-check-lost"),
        ]:
            with self.subTest(trigger=trigger):
                self.write(CI, WORKFLOW.replace(TRIGGER, f"on:\n  pull_request: {trigger}"))
                self.assertEqual(self.finding("lint")[0], code)

    def test_a_filter_that_grows_wider_or_has_its_opposite(self):
        self.start_with(WORKFLOW.replace(TRIGGER, "on: {pull_request: {paths: [src/**]}}"))
        self.edit("[src/**]", "[src/**, lib/**]")
        self.assertKept("lint")
        self.write(f"before/{CI}", WORKFLOW)
        self.write(".github/workflows/skip.yml", WORKFLOW.replace(TRIGGER, "on: {pull_request: {paths-ignore: [src/**, lib/**]}}"))
        self.assertKept("lint")

    def test_filters_are_compared_by_what_they_let_through(self):
        for old, new, is_kept in [
            ("paths: ['src/*.c']", "paths: ['src/**']", True),
            ("paths: ['src/**', 'src/a.c']", "paths: ['src/**']", True),
            ("paths-ignore: ['**.md']", "paths-ignore: ['docs/*.md']", True),
            ("paths: ['src/**']", "paths: ['src/*']", False),
            ("paths: ['src/**']", "paths: ['src/**', '!**.md']", False),
            ("paths: ['src/**']", "paths: ['src/**'], types: [opened]", False),
        ]:
            with self.subTest(old=old, new=new):
                self.start_with(WORKFLOW.replace(TRIGGER, "on: {pull_request: {%s}}" % old))
                self.edit(old, new)
                found = self.codes(self.check("--require", "lint", status=0 if is_kept else 1))
                self.assertEqual(found, [] if is_kept else ["required-check-filtered", "step-lost"])

    def test_opposite_filters_must_leave_no_gap(self):
        self.start_with(WORKFLOW.replace(TRIGGER, "on: {pull_request: {paths: [src/**, lib/**]}}"))
        self.start_with(WORKFLOW.replace(TRIGGER, "on: {pull_request: {paths-ignore: [src/**, lib/**]}}"), ".github/workflows/skip.yml")
        self.edit(", lib/**", "")
        self.assertEqual(self.finding("lint")[0], "required-check-filtered")

    def test_filters_tell_a_default_branch_that_nothing_else_does(self):
        for branch in ("master", "v2"):
            with self.subTest(branch=branch):
                self.start_with(WORKFLOW.replace(TRIGGER, "on: {pull_request: {branches: [%s]}}" % branch))
                self.edit(*NO_MAC)
                self.assertKept("lint")
                self.assertEqual(self.finding(MAC_LEG)[0], "required-check-lost")
                self.assertEqual(self.diff()["checks_removed"], [MAC_LEG])

    def test_the_event_tells_the_default_branch_of_a_checkout(self):
        self.git("init")
        self.env["GITHUB_EVENT_PATH"] = str(self.write("event.json", '{"repository": {"default_branch": "v2"}}'))
        self.edit(TRIGGER, "on: {pull_request: {branches: [v2]}}")
        self.assertKept("lint")

    def test_a_queue_that_only_some_workflows_are_prepared_for(self):
        self.start_with("on: pull_request\njobs:\n" + DOCS, ".github/workflows/docs.yml")
        self.edit(TRIGGER, "on: [pull_request, merge_group]")
        self.assertKept("lint")
        self.assertEqual(self.finding("docs", status=0)[0], "required-check-not-in-queue")

    def test_the_merge_queue(self):
        self.start_with(WORKFLOW.replace(TRIGGER, "on: [pull_request, merge_group]"))
        self.edit(", merge_group", "")
        code, line, text = self.finding("lint")
        self.assertEqual((code, line), ("required-check-not-in-queue", 2))
        self.assertIn("no `merge_group` trigger", text)

    def test_a_push_does_not_serve_a_fork(self):
        self.start_with(WORKFLOW.replace(TRIGGER, "on: [push, pull_request]"))
        self.edit(", pull_request", "")
        self.assertEqual(self.finding("lint")[0], "required-check-not-on-forks")
        self.write(CI, WORKFLOW)
        self.assertKept("lint")
        self.assertEqual(self.diff()["checks_removed"], [])

    def test_a_check_that_moves_to_another_workflow_is_kept(self):
        self.edit("  lint:", "  style:")
        self.write(".github/workflows/lint.yml", WORKFLOW.split("  test:")[0].replace("CI", "Lint"))
        self.assertKept("lint")

    def test_a_misspelt_name_fails(self):
        code, _, text = self.finding("lnit")
        self.assertEqual(code, "required-check-missing")
        self.assertIn('Did you mean "lint"?', text)
        self.assertIn('Did you mean "lint"?', self.finding("CI / lint (pull_request)")[2])

    def test_with_no_rule_known_a_removed_check_is_a_risk(self):
        self.edit(*NO_MAC)
        self.assertEqual(self.codes(self.check()), ["platform-lost", "checks-removed"])


class RollUps(ReviewTest):
    def setUp(self):
        super().setUp()
        self.no_history()
        self.start_with(ROLL_UP)

    def findings(self, status=1):
        return self.codes(self.check("--require", "done", status=status))

    def test_a_new_job_must_be_needed(self):
        self.write(CI, ROLL_UP + DOCS)
        self.assertEqual(self.findings(), ["roll-up-misses-job"])
        self.edit("[lint, test]", "[lint, test, docs]")
        self.assertEqual(self.findings(status=0), [])

    def test_it_is_only_a_risk_if_no_rule_is_known(self):
        self.write(CI, ROLL_UP + DOCS)
        self.assertEqual(self.codes(self.check()), ["roll-up-misses-job"])

    def test_a_job_that_may_fail_need_not_be_needed(self):
        self.write(CI, ROLL_UP + DOCS + "    continue-on-error: true\n")
        self.assertEqual(self.findings(status=0), [])

    def test_passing_when_a_need_fails(self):
        for old, new in [
            ("    if: always()\n", ""),
            ("contains(needs.*.result, 'failure')", "needs.lint.result == 'failure'"),
            ("contains(needs.*.result, 'failure')", "failure()"),
            ("always()", "always() && !contains(needs.*.result, 'failure')"),
            ("always()", "always() && needs.test.result == 'success'"),
        ]:
            with self.subTest(new=new):
                self.write(CI, ROLL_UP.replace(old, new))
                self.assertEqual(self.findings(), ["roll-up-passes-on-failure"])

    def test_a_gap_is_found_among_many_edited_jobs(self):
        ids = [f"j{n}" for n in range(600)]
        many = "".join(DOCS.replace("docs", each) for each in ids)
        self.start_with(ROLL_UP.replace("[lint,", f"[{', '.join(ids)}, lint,") + many)
        self.write(CI, (self.folder / CI).read_text().replace("ubuntu-latest\n", "ubuntu-24.04\n") + DOCS)
        self.assertEqual(self.findings(), ["roll-up-misses-job"])

    def test_one_that_runs_only_to_fail(self):
        only_fails = ROLL_UP.replace("always()", "failure()").replace("if: contains(needs.*.result, 'failure')\n        ", "")
        self.write(CI, only_fails)
        self.assertEqual(self.findings(status=0), [])
        self.start_with(only_fails)
        self.write(CI, only_fails + DOCS)
        self.assertEqual(self.findings(), ["roll-up-misses-job"])

    def test_a_skipped_need_fails_one_that_allows_no_skip(self):
        head = ROLL_UP.split("      - if: contains")[0]
        green = "      - uses: re-actors/alls-green@release/v1\n        with: {jobs: '${{ toJSON(needs) }}'%s}\n"
        for text, status, codes in [
            (ROLL_UP, 0, []),
            (ROLL_UP.replace("'failure')", "'failure') || contains(needs.*.result, 'skipped')"), 1, ["roll-up-fails-on-skip"]),
            (head + green % "", 1, ["roll-up-fails-on-skip"]),
            (head + green % ", allowed-skips: lint", 0, []),
            (head + "      - run: test ${{ needs.lint.result }} = success\n", 1, ["roll-up-fails-on-skip"]),
        ]:
            with self.subTest(text=text):
                self.start_with(text)
                self.edit("  lint:\n", "  lint:\n    if: github.event_name == 'push'\n")
                self.assertEqual(self.findings(status), [*codes, "step-lost"])

    def test_a_renamed_job_keeps_its_old_gap(self):
        self.start_with(ROLL_UP + DOCS)
        self.edit("  docs:", "  manual:")
        self.assertEqual(self.findings(status=0), [])

    def test_an_old_gap_is_not_this_edits(self):
        self.start_with(ROLL_UP + DOCS)
        self.edit(*GATED)
        self.assertEqual(self.findings(status=0), [])


class ReplayedRisks(ReviewTest):
    def texts(self, *args):
        return {each["code"]: each["text"] for each in self.diff(*args)["findings"]}

    def test_failures_that_only_a_removed_leg_caught(self):
        runs = [run(n, usual_jobs("failure" if n < 3 else "success")) for n in range(30)]
        runs[0]["jobs"][1]["conclusion"] = runs[9]["jobs"][0]["conclusion"] = runs[9]["conclusion"] = "failure"
        self.history(runs)
        self.edit(*NO_MAC)
        self.assertEqual(
            self.texts()["missed-failures"],
            f'2 of 4 recorded failures were caught only by what would no longer run: "{MAC_LEG}".',
        )

    def test_another_hour_misses_no_failure(self):
        self.start_with(WORKFLOW.replace(TRIGGER, "on: {schedule: [{cron: '0 0 * * *'}]}"))
        self.history([run(n, usual_jobs("failure"), event="schedule", head_branch="main") for n in range(30)])
        self.edit("0 0 *", "0 0,12 *")
        self.assertEqual(self.texts(), {})

    def test_passes_that_would_time_out(self):
        self.assertEqual(self.texts("--set", "jobs.test.timeout-minutes=11"), {})
        self.assertEqual(
            self.texts("--set", "jobs.test.timeout-minutes=9"),
            {"passes-time-out": 'Every recorded pass of "test" would now time out.'},
        )
        self.check("--set", "jobs.test.timeout-minutes=9", status=1)
        self.history([run(n, [job("lint", 2 + 4 * (n % 2))]) for n in range(30)])
        self.assertEqual(
            self.texts("--set", "jobs.lint.timeout-minutes=5"),
            {"passes-time-out": '15 recorded passes of "lint" would now time out.'},
        )

    def test_commits_left_without_a_result(self):
        self.history([run(n // 2 + n % 2 / 1440, usual_jobs()) for n in range(30)])
        cancel = ["--set", "concurrency.cancel-in-progress=true", "--set"]
        self.assertEqual(self.texts(*cancel, "concurrency.group=${{ github.ref }}"), {})
        self.assertRegex(self.texts(*cancel, "concurrency.group=all")["lost-results"], "^15 more of the 30 ")

    def test_cancelling_on_the_default_branch_is_seen_without_history(self):
        self.no_history()
        self.start_with(WORKFLOW.replace(TRIGGER, "on: [push, pull_request]"))
        group = "concurrency={group: '${{ %s }}', cancel-in-progress: true}"
        self.assertIn("default-branch-cancelled", self.texts("--set", group % "github.ref"))
        self.assertEqual(self.texts("--set", group % "github.head_ref || github.run_id"), {})


if __name__ == "__main__":
    unittest.main()
