"""How `simulate` reads, and that names stay text in every format of every report."""

import csv
import io
import json
import re
import unittest

from harness import SHARED, needs_shared
from recordings import DAY, EXAMPLE, HOUR, MACOS, RecordingTest, job, run, usual_run


class Reading(RecordingTest):
    def test_the_answer_comes_first(self):
        self.record([usual_run(0)])
        lines = self.ciplan("simulate").stdout.splitlines()
        self.assertEqual(lines[0], "Costs $0.35 for this run (11 billed minutes). The wait for its result is 6m 40s.")
        self.assertEqual(lines[1], "3 jobs ran for 9m 40s in all; each is rounded up to a whole minute.")

    def test_one_run_shows_its_critical_path_in_order(self):
        self.record([usual_run(0)])
        self.assertIn(f"build 1m 30s test ({MACOS}) 4m 50s queueing 20s", self.text("simulate"))

    def test_a_longer_history_is_shown_by_the_month(self):
        self.record([usual_run(0), usual_run(15 * DAY)])
        text = self.text("simulate")
        self.assertIn("Costs about $1.38 a month (44 billed minutes).", text)
        self.assertIn("job cost a month minutes share mean time test (2 legs) $1.34 36", text)
        self.assertIn("Costs about $34.60 a month", self.text("simulate", "--runs-per-month", "100"))

    def test_legs_fold_unless_asked_for(self):
        self.record([usual_run(0)])
        self.assertNotIn("test (ubuntu-latest)", self.text("simulate"))
        self.assertIn("test (ubuntu-latest) $0.02 4", self.text("simulate", "--legs"))

    def test_the_answer_says_when_much_recorded_work_is_left_out(self):
        one = usual_run(0)
        self.record([{**one, "jobs": [*one["jobs"], job("gone", 0, 600)]}])
        self.assertIn("leaves out 10m of recorded work", self.ciplan("simulate").stdout.splitlines()[0])

    def test_it_says_which_runs_the_figures_are_for(self):
        self.record([usual_run(0)])
        self.assertIn("--since and --until leave", self.ciplan("simulate", "--since", "2027-01-01").stderr)
        self.write(".github/workflows/lib.yml", "on: workflow_call\njobs: {a: {runs-on: x}}")
        self.write(".github/workflows/top.yml", "on: push\njobs: {a: {uses: ./.github/workflows/lib.yml}}")
        for command in ("simulate", "report"):
            self.assertIn('for all of "top.yml"', self.ciplan(command, "lib.yml").stderr)
        self.assertIn('did you mean "vars"', self.ciplan("simulate", "--context", "var.A=1").stderr)

    def test_a_guess_says_so(self):
        text = self.text("simulate")
        self.assertTrue(text.startswith("Only a guess, for lack of history."), text)
        self.assertIn("ciplan fetch", text)
        self.record([usual_run(0)])
        text = self.text("simulate", "--set", "jobs.test.strategy.matrix.os=[macos-latest, ubuntu-24.04]")
        self.assertRegex(text, "test \\(2 legs\\) .* 1 leg estimated")

    def test_a_guessed_part_is_named_in_the_answer(self):
        self.record([usual_run(0)])
        self.assertNotIn("guess", self.text("simulate"))
        done = self.ciplan("simulate", "--set", "jobs.docs={runs-on: ubuntu-latest, steps: [{run: x}]}")
        self.assertTrue(done.stdout.splitlines()[0].endswith("31% of the minutes are a guess."), done.stdout)

    def test_a_public_repository_leads_with_the_wait(self):
        self.record([usual_run(0, repository={"full_name": "acme/shop", "private": False})])
        for command in ("simulate", "report"):
            text = self.text(command)
            self.assertTrue(text.startswith("The wait"), text)
            self.assertIn("free in this public repository", text)

    def test_another_runner_comes_with_other_speeds(self):
        self.record([usual_run(0)])
        text = self.text("simulate", "--runs-on", "build=windows-latest")
        self.assertIn("$0.02 instead of $0.01, or $0.01 at twice the speed. It breaks even at 1.67 times", text)

    def test_it_says_what_cancelled_what(self):
        cut = run(0, [job("build", 0, 70, conclusion="cancelled")], conclusion="cancelled", head_branch="a")
        self.record([cut, usual_run(65, head_branch="a")])
        self.assertRegex(self.text("simulate"), r"a newer run \(concurrency\) \d 1 2")

    def test_work_that_fits_no_job_is_named(self):
        record = usual_run(0)
        self.record([{**record, "jobs": record["jobs"] + [job("docs", 0, 120)]}])
        self.assertIn('2m of recorded work that fits no job: "docs"', self.text("simulate"))

    def test_csv_is_one_table_with_the_rows_of_json(self):
        self.record([usual_run(0, id=2**52 + 1)])
        for options, member in (([], "jobs"), (["--trace"], "trace")):
            rows = list(csv.DictReader(io.StringIO(self.ciplan("simulate", *options, "--format", "csv").stdout)))
            wanted = self.json("simulate", *options)[member]
            self.assertEqual([(list(row), row["name"]) for row in rows], [(list(row), row["name"]) for row in wanted])
        self.assertEqual(rows[0]["run"], str(2**52 + 1))

    @needs_shared
    def test_a_real_usage_page(self):
        text = self.text("-C", SHARED / "data/runs/brevitas", "simulate", "--history", "usage.txt")
        self.assertTrue(text.startswith("Costs $4.76 for this run (145 billed minutes)."), text)
        self.assertIn("54 jobs ran for 1h 51m 47s", text)


class Terminal(RecordingTest):
    def test_every_line_fits_the_width(self):
        for command in ("simulate", "report", "backtest"):
            for width in (60, 80):
                with self.subTest(command=command, width=width):
                    trials = [] if command == "report" else ["--trials", "2"]
                    lines = self.ciplan(*EXAMPLE, command, *trials, env={"COLUMNS": str(width)}).stdout.splitlines()
                    self.assertLessEqual(max(map(len, lines)), width)

    def test_colour_changes_nothing_else(self):
        self.record([usual_run(0), usual_run(DAY)])
        for command in ("simulate", "report", "backtest"):
            plain, coloured = (self.ciplan(command, *how).stdout for how in ([], ["--color", "always"]))
            self.assertNotIn("\033", plain)
            self.assertIn("\033[1m", coloured)
            self.assertEqual(re.sub("\033\\[[0-9;]*m", "", coloured), plain)


ODD_NAMES = ["=1+1", "<b>bold</b>", "a|b [link](page) @team :smile:", "red\033[31m", "one\n::error::two", "::warning::x", "x##[group]y", "\u202eright"]


class Names(RecordingTest):
    """Each name is a job of the workflow, a runner's label, an event and a job that fits nothing."""

    def setUp(self):
        super().setUp()
        jobs = {f"j{i}": {"name": name, "runs-on": name, "steps": [{"run": "x"}]} for i, name in enumerate(ODD_NAMES)}
        self.write(".github/workflows/ci.yml", json.dumps({"on": "push", "jobs": jobs}))
        known = [job(name, 0, 60, name) for name in ODD_NAMES]
        strays = [run(HOUR, [job(name + "!", HOUR, 60, name)], event=name, file=name) for name in ODD_NAMES]
        self.record([run(0, known), *strays])

    def outputs(self, form):
        commands = [["simulate", "--legs"], ["simulate", "--trace"], ["report", "--legs"]]
        if form not in ("csv", "html"):
            commands.append(["backtest", "--legs"])
        if form != "csv":
            commands.append(["diff", "--legs", "--speedup", "j*=2", "--drop", "j1"])
        for command in commands:
            with self.subTest(command=command):
                done = self.ciplan(*command, "--format", form)
                self.assertNotRegex(done.stdout + done.stderr, "(?m)[\033\u202e]|^\\s*::|##\\[")
                yield done.stdout

    def test_text(self):
        for output in self.outputs("text"):
            self.assertIn("<b>bold</b>", output)

    def test_json_keeps_them_whole(self):
        self.assertTrue(all(json.loads(output) for output in self.outputs("json")))
        self.assertEqual([row["name"] for row in self.json("simulate")["jobs"]], ODD_NAMES)

    def test_markdown(self):
        for output in self.outputs("markdown"):
            self.assertIn("&lt;b&gt;bold", output)
            self.assertNotRegex(output, r"<b>|a\|b|[^\\]\]\(page|@team|:smile:")

    def test_html(self):
        for output in self.outputs("html"):
            self.assertIn("&lt;b&gt;bold", output)
            self.assertNotIn("<b>", output)

    def test_no_cell_of_csv_starts_a_formula(self):
        for output in self.outputs("csv"):
            rows = list(csv.reader(io.StringIO(output)))
            self.assertEqual(len({len(row) for row in rows}), 1)
            self.assertIn("'=1+1", [cell for row in rows for cell in row])
            self.assertEqual([cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t\r"))], [])


if __name__ == "__main__":
    unittest.main()
