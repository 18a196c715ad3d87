"""The HTML page, as a real browser lays it out."""

import json
import re
import unittest

from browser import CHROMIUM, Browser
from recordings import DAY, EXAMPLE, HOUR, WORKFLOW, RecordingTest, job, run, usual_run

DIFF = (*EXAMPLE, "diff", "--drop", "*macos*@pull_request", "--speedup", "e2e=2", "--trials", "2")


def contrast(*colours):
    """As WCAG defines it; text needs 4.5."""
    def luminance(colour):
        parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
        linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@unittest.skipUnless(CHROMIUM, "needs chromium")
class Page(RecordingTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *args, **how):
        path = self.write("page.html", self.ciplan(*args, "--format", "html").stdout)
        self.browser.open(path, **how)
        return path

    def assert_fits_sideways(self):
        self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth - innerWidth"), 0)
        spills = self.browser.each(".lane i", "box.right - e.parentNode.getBoundingClientRect().right")
        self.assertLessEqual(max(spills), 1.5)

    def test_it_loads_nothing_and_has_every_picture(self):
        for command in (DIFF, (*EXAMPLE, "simulate", "--trials", "2"), (*EXAMPLE, "report")):
            with self.subTest(command=command[2]):
                path = self.show(*command)
                requests = [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")]
                self.assertEqual((requests, self.browser.seen("Log.entryAdded")), ([path.as_uri()], []))
                self.assertRegex("|".join(self.browser.each("h2", "e.textContent")),
                                 r"Cost by job.*\|Cost by runner.*\|How long pull requests wait\|A typical run")

    def test_bars_are_as_long_as_their_figures(self):
        self.record([usual_run(0)])
        self.show("simulate")
        macos, ubuntu = self.browser.each("section:last-child .bars i", "box.width")
        self.assertAlmostEqual(ubuntu / macos, 0.036 / 0.31, places=2)

    def test_waits_move_left_when_they_shrink_and_a_hang_does_not_squeeze_them(self):
        self.show(*DIFF)

        def centre(selector):
            bars = self.browser.each(selector, "[box.left, box.height]")
            return sum(left * height for left, height in bars) / sum(height for _, height in bars)

        self.assertGreater(centre(".columns i.before") - centre(".columns i:not(.before)"), 100)

    def test_the_timeline_shows_queueing_cancellations_and_the_critical_path(self):
        self.record([usual_run(0)])
        self.show("simulate")
        (width,) = set(self.browser.each(".lane", "box.width"))
        for selector, seconds in ((".lane .queued", [10, 10, 10]), (".lane .critical", [90, 290])):
            self.assertEqual([round(400 * bar / width) for bar in self.browser.each(selector, "box.width")], seconds)
        self.show("simulate", "--set", "jobs.test.strategy.fail-fast=true", "--assume-fail", "*ubuntu*@30s")
        self.assertEqual(len(self.browser.each(".lane .failed", "1")), 1)
        (tip,) = self.browser.each(".lane .cancelled", "e.parentNode.title")
        self.assertIn("cancelled by test (ubuntu-latest)", tip)

    def test_the_typical_run_is_one_that_its_commit_waited_for(self):
        self.write(".github/workflows/docs.yml", "on: push\njobs:\n  docs: {runs-on: ubuntu-latest, steps: [{run: x}]}\n")
        quick, slow = usual_run(0), usual_run(HOUR, macos=490)
        commit = {key: slow[key] for key in ("head_branch", "head_sha")}
        self.record([quick, slow, run(HOUR, [job("docs", HOUR, 500)], file="docs.yml", **commit)])
        self.show("simulate")
        self.assertIn("ci.yml", self.browser.each("h3", "e.textContent")[0])

    def test_the_trend_has_a_column_a_day_and_marks_the_day_of_a_cause(self):
        self.record([usual_run(day * DAY + HOUR, macos=590 if day >= 15 else 290) for day in range(20)])
        for width in (1100, 380):
            self.show("report", "--compare", "10d", width=width)
            self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth - innerWidth"), 0)
        days = self.browser.each(".trend i", "[box.left, box.height, e.className]")[1:21]
        self.assertAlmostEqual(days[0][1] / days[19][1], 0.346 / 0.656, places=2)
        self.assertEqual([kind for _, _, kind in days], ["before"] * 9 + ["after"] * 11)
        edge, text = self.browser.each(".mark", "[box.right, e.textContent]")[0]
        self.assertEqual(text, "16 Sep: test (macos-latest), duration")
        self.assertAlmostEqual(edge, days[15][0], delta=1)

    def test_a_past_edit_shows_its_forecast_and_what_happened_beside_no_change(self):
        self.commit(WORKFLOW, -DAY)
        self.commit(WORKFLOW.replace(", macos-latest", ""), DAY)
        after = [run(at, [job("build", at, 90, queue=10), job("test (ubuntu-latest)", at + 100, 380, queue=10)])
                 for at in range(DAY, 2 * DAY, HOUR)]
        self.record([usual_run(at) for at in range(0, 20 * HOUR, HOUR)] + after)
        for width in (380, 1100):
            self.show("backtest", "--edits", width=width)
            self.assert_fits_sideways()
        naive, forecast, observed = (self.browser.each(f".lane .{mark}", "box.left + box.width / 2")[1]
                                     for mark in ("naive", "forecast", "observed"))
        self.assertAlmostEqual((observed - naive) / (forecast - naive), (490 - 400) / (310 - 400), delta=0.05)

    def test_text_stands_out_in_light_and_dark(self):
        papers = []
        for scheme in ("light", "dark"):
            self.show(*DIFF, scheme=scheme)
            papers.append(self.browser.value("getComputedStyle(document.body).backgroundColor"))
            for ink in set(self.browser.each("main *", "getComputedStyle(e).color")):
                self.assertGreaterEqual(contrast(ink, papers[-1]), 4.5, (scheme, ink))
        self.assertGreater(contrast(*papers), 10)

    def test_250_legs_fit_one_screen_and_each_can_be_found(self):
        self.write(".github/workflows/ci.yml", json.dumps({"on": "push", "jobs": {"test": {
            "runs-on": "ubuntu-latest", "strategy": {"matrix": {"part": list(range(250))}}, "steps": [{"run": "x"}]}}}))
        self.record([run(at, [job(f"test ({i})", at, 60 + i) for i in range(250)]) for at in (0, HOUR)])
        for width in (1100, 380):
            self.show("simulate", width=width)
            self.assert_fits_sideways()
        self.assertLess(self.browser.each(".timeline", "box.height")[0], 800)
        self.assertEqual(len(set(self.browser.each(".lane", "e.title"))), 250)
        self.assertEqual(len([name for name in self.browser.each("details td", "e.textContent") if name.startswith("test (")]), 250)

    def test_250_jobs_with_long_names_can_be_told_apart(self):
        names = [f"integration tests of the component with the number {i} on every database" for i in range(250)]
        jobs = {f"j{i}": {"name": name, "runs-on": "ubuntu-latest", "steps": [{"run": "x"}]} for i, name in enumerate(names)}
        self.write(".github/workflows/ci.yml", json.dumps({"on": "push", "jobs": jobs}))
        self.record([run(0, [job(name, 0, 60 + i) for i, name in enumerate(names)])])
        self.show("simulate")
        self.assert_fits_sideways()
        self.assertLess(max(self.browser.each(".name", "box.height")), 60)
        self.assertLess(len(self.browser.each(".bars .name", "1")), 20)
        shown = self.browser.each(".timeline .name", "e.textContent")
        self.assertEqual(len(set(shown)), 250)
        self.assertEqual(self.browser.each(".timeline .name", "e.scrollWidth > e.clientWidth").count(True), 0)

    def test_a_name_makes_no_element(self):
        name = '"><em class="made">x</em>&amp;'
        self.write(".github/workflows/ci.yml", json.dumps({"on": "push", "jobs": {"a": {
            "name": name, "runs-on": name, "steps": [{"run": "x"}]}}}))
        self.record([run(0, [job(name, 0, 60, name)])])
        for command in (["simulate"], ["report"], ["diff", "--speedup", "a=2"]):
            self.show(*command)
            self.assertEqual(self.browser.each("em, .made", "1"), [])
            self.assertEqual(set(self.browser.each(".name", "e.textContent")), {name})


if __name__ == "__main__":
    unittest.main()
