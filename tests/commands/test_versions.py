"""Each run is explained under the version of the workflows that it ran."""

import unittest

from recordings import DAY, MACOS, stamp
from stepped import CI, SteppedTest, job, minutes, run, workflow

FIRST = {"test": job("npm ci", "npm run lint", "npm test"), "mac": job("make docs", on=MACOS)}
SECOND = {"lint": job("npm ci", "npm run lint"), "unit": job("npm ci", "npm test")}


class Versions(SteppedTest):
    def setUp(self):
        super().setUp()
        self.git("init", "-q")
        self.runs = []

    def era(self, jobs, count=10, path=CI, text=None, **fields):
        """A commit of the workflow, and so many pushes that ran it."""
        self.write(path, text or workflow(jobs))
        self.env["GIT_COMMITTER_DATE"] = self.env["GIT_AUTHOR_DATE"] = stamp(len(self.runs) * DAY // 2 - 60)
        self.git("add", ".github")
        self.git("commit", "-qm", "edit")
        usual = {"event": "push", "head_branch": "main", "head_sha": self.git("rev-parse", "HEAD").strip(), "path": path}
        self.runs += [run(len(self.runs) + i, jobs, **{**usual, **fields}) for i in range(count)]
        self.record(self.runs)

    def assert_explained(self, today, *args):
        found = self.json("backtest", *args)
        self.assertEqual(found["replayed"]["billed_minutes"], minutes(self.runs))
        found = self.json("simulate", *args)
        self.assertEqual((found["totals"]["billed_minutes"], found["unmatched"]), (len(self.runs) * minutes([run(0, today)]), []))
        return "\n".join(one["text"] for one in found["assumptions"])

    def test_the_past_is_replayed_as_it_ran_and_priced_as_it_is_today(self):
        self.era(FIRST)
        self.era(SECOND)
        self.assertNotIn("stand", self.assert_explained(SECOND))

    def test_a_version_with_no_runs_takes_its_steps_from_the_last(self):
        self.era(FIRST)
        self.era(SECOND, 0)
        self.assert_explained(SECOND)

    def test_a_renamed_file_keeps_its_runs(self):
        self.era(FIRST)
        self.git("rm", "-q", CI)
        self.era(FIRST, path=".github/workflows/tests.yml")
        self.assert_explained(FIRST)

    def test_a_lost_commit_takes_the_default_branchs_version_and_says_so(self):
        self.era(FIRST, head_sha="f" * 40, event="pull_request", head_branch="gone")
        self.era(SECOND)
        self.assertIn("Git lacks the commits of 10 runs", self.assert_explained(SECOND))

    def test_a_version_with_errors_takes_a_neighbour_that_fits(self):
        self.era(FIRST)
        self.era(FIRST, 3, text="on: push\njobs: [\n")
        self.era(SECOND)
        self.assertIn("The workflows of 3 runs are not in git, or have errors", self.assert_explained(SECOND))

    def test_a_shallow_clone_says_that_it_is_one(self):
        self.era(FIRST)
        self.era(SECOND)
        self.git("clone", "-q", "--depth", "1", self.folder.as_uri(), "clone")
        found = self.json("-C", "clone", "simulate", "--history", self.folder / ".ciplan/runs.jsonl")
        self.assertIn("the clone is shallow", "\n".join(one["text"] for one in found["assumptions"]))

    def test_an_edit_that_changes_nothing_gives_nothing_over_any_versions(self):
        self.era(FIRST)
        self.era(SECOND)
        self.write(CI, workflow({"checks": SECOND["lint"], "unit": SECOND["unit"]}))
        self.assertEqual(self.json("diff")["delta"]["cost_usd"], {"mean": 0, "low": 0, "high": 0})


if __name__ == "__main__":
    unittest.main()
