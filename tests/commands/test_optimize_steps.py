"""The levers that move steps, or change where and when a job runs."""

import unittest

from optimizing import RUNS, OptimizeTest, commit, took, workflow, yaml_job
from recordings import MACOS, MACOS_USD, UBUNTU_USD

CHECKOUT = "uses: actions/checkout@v5"
WAIT = ("--goal", "wait")


def named(steps):
    return [CHECKOUT, *(f'{{name: {name}, run: "{script}"}}' for name, (script, _) in steps.items())]


def timed(id, steps, after=0):
    minutes = {name: length for name, (_, length) in steps.items()}
    return took(id, sum(minutes.values()), steps={"Run actions/checkout@v5": 0, **minutes}, after=after)


class StepsTest(OptimizeTest):
    def jobs(self, *keys, more="", **jobs):
        """Each job is {step's name: (script, minutes)}."""
        self.given(workflow(*(yaml_job(id, *keys, steps=named(steps)) for id, steps in jobs.items()), more),
                   [commit(n, *(timed(id, steps) for id, steps in jobs.items())) for n in range(RUNS)])

    def written(self):
        return {job["name"]: job["needs"] for job in self.json("expand")["workflows"][0]["jobs"]}


class MergeJobs(StepsTest):
    SMALL = {id: {id.title(): (f"make {id}", 0.25)} for id in ("spell", "style", "types")}

    def test_three_minutes_become_one(self):
        self.jobs(**self.SMALL, more="  # last\n" + yaml_job("ship", "needs: [style, types]"), test={"Test": ("make test", 9)})
        self.assertSaves(self.doubted("merge-jobs", "disturb a later one"), RUNS * 2 * UBUNTU_USD)
        text = self.applied("--pick", "merge-jobs")
        self.assertEqual(self.written(), {"spell": [], "test": [], "ship": ["spell"]})
        self.assertEqual((text.count("checkout"), text.count("!cancelled()")), (2, 2))

    def test_a_required_check_keeps_its_job(self):
        self.jobs(**self.SMALL, test={"Test": ("make test", 9)})
        self.applied("--pick", "merge-jobs", "--require", "types")
        self.assertEqual(list(self.written()), ["spell", "types", "test"])

    def test_not_jobs_with_secrets(self):
        self.jobs("env: {KEY: '${{ secrets.KEY }}'}", **self.SMALL)
        self.none("merge-jobs")


class SplitJob(StepsTest):
    LONG = {"Install": ("npm ci", 1), "Unit": ("make unit-tests", 10), "Browser": ("make browser-tests", 10)}

    def test_long_checks_run_side_by_side(self):
        self.jobs(test=self.LONG, more=yaml_job("ship", "needs: test", "if: github.event_name == 'push'"))
        suggestion = self.doubted("split-job", "can do without", *WAIT)
        self.assertWaits(suggestion, -10)
        self.assertSaves(suggestion, -RUNS * UBUNTU_USD)
        self.assertEqual(self.applied("--pick", "split-job", *WAIT).count("npm ci"), 2)
        self.assertEqual(self.written(), {"test": [], "test-browser": [], "ship": ["test", "test-browser"]})

    def test_a_step_that_is_no_check_is_never_parted_from_what_follows(self):
        self.jobs(test={"Cluster": ("./up.sh", 10), "Tests": ("make e2e", 10)})
        self.none("split-job", *WAIT)
        self.assertIn("No split: it has no two long checks", self.text("optimize", *WAIT))

    def test_not_a_required_check(self):
        self.jobs(test=self.LONG)
        self.none("split-job", *WAIT, "--require", "test")

    def test_a_repeated_build_is_made_once(self):
        self.jobs(**{id: {"Build": ("make build", 10), "Test": (f"make {id}", 5)} for id in ("api", "cli", "web")})
        suggestion = self.doubted("split-job", "only adds files")
        self.assertLess(suggestion["delta"]["billed_minutes"]["mean"], -RUNS * 10)
        self.assertEqual(self.applied("--pick", "split-job").count("make build"), 1)
        self.assertEqual(self.written(), {"build": [], "api": ["build"], "cli": ["build"], "web": ["build"]})


class FirstShards(StepsTest):
    def test_each_runner_gets_its_own_option(self):
        self.write("package.json", '{"scripts": {"test": "vitest run"}}')
        for script, option in (("npx playwright test", "test --shard="), ("npm test", "npm test -- --shard="),
                               ("cargo nextest run", "run --partition count:")):
            self.jobs(e2e={"Install": ("npm ci", 1), "Test": (script, 24)})
            change = self.doubted("shards", "needs another", *WAIT)["delta"]["wait_p50_seconds"]["mean"]
            self.assertLess(change, -12 * 60)
            self.assertIn(option + "${{ matrix.shard }}/", self.applied("--pick", "shards", *WAIT))

    def test_the_least_wait_for_so_much_money(self):
        self.jobs(e2e={"Install": ("npm ci", 2), "Test": ("npx jest", 24)})
        for limit, count in (("10%", 2), ("25%", 4)):
            self.assertIn(f"in {count} shards", self.one("shards", "--max-cost-increase", limit)["title"])

    def test_a_runner_that_cannot_shard_is_the_reason_given(self):
        self.jobs(e2e={"Test": ("./run-all", 24)})
        self.assertIn("No shards: no step runs a test runner", self.text("optimize", *WAIT))


class Cache(StepsTest):
    def installs(self, action, script, lock_file):
        self.write(lock_file, "")
        self.given(workflow(yaml_job("test", steps=[CHECKOUT, action, f"{{name: Install, run: {script}}}", "{name: Test, run: make test}"])),
                   [commit(n, took("test", 8, steps={"Install": 4, "Test": 4})) for n in range(RUNS)])

    def test_npm_enters_the_plan_with_a_range(self):
        self.installs("uses: actions/setup-node@v4", "npm ci", "package-lock.json")
        change = self.one("cache")["delta"]["cost_usd"]
        self.assertTrue(change["low"] < change["mean"] < 0)
        self.assertIn("      - uses: actions/setup-node@v4\n        with:\n          cache: npm\n", self.applied())
        self.none("cache")

    def test_one_that_keeps_what_was_built_needs_a_look(self):
        self.installs("{uses: actions/setup-java@v4, with: {distribution: temurin}}", "mvn install", "pom.xml")
        self.doubted("cache", "earlier runs")

    def test_not_without_the_lock_file_or_against_the_file(self):
        self.installs("uses: actions/setup-node@v4", "npm ci", "README")
        self.none("cache")
        self.installs("{uses: actions/setup-node@v5, with: {package-manager-cache: false}}", "npm ci", "package-lock.json")
        self.none("cache")


class PathFilter(OptimizeTest):
    def setUp(self):
        super().setUp()
        self.env["GIT_COMMITTER_DATE"] = self.env["GIT_AUTHOR_DATE"] = "2026-08-01T00:00:00Z"
        self.git("init")
        self.git("commit", "--allow-empty", "-m", "start")
        runs = []
        for n, path in enumerate(["docs/a.txt", "README.md", "docs/b.txt", "src/a.c", "src/b.c"]):
            self.git("checkout", "-b", f"topic-{n}", "main")
            self.write(path, "text")
            self.git("add", path)
            self.git("commit", "-m", path)
            runs.append(commit(n, took("test", 30), head_sha=self.git("rev-parse", "HEAD").strip()))
        self.given(workflow(yaml_job("test")), runs)

    def test_a_job_skips_so_that_a_required_check_still_reports(self):
        suggestion = self.doubted("path-filter", "reads **/*.md, docs/**", "--require", "test")
        self.assertEqual(suggestion["checks"], "reduced")
        self.assertIn("3 of 5 runs", suggestion["notes"][0])
        self.assertAlmostEqual(suggestion["delta"]["billed_minutes"]["mean"], -3 * 30 + 5, delta=5)
        text = self.applied("--pick", "path-filter", "--require", "test")
        self.assertIn("if: needs.changes.outputs.code != 'false'", text)
        self.assertNotIn("paths-ignore", text)

    def test_the_trigger_is_filtered_where_no_check_of_it_is_required(self):
        self.assertSaves(self.one("path-filter", "--require", "other"), 3 * 30 * UBUNTU_USD)
        self.assertIn("paths-ignore", self.applied("--pick", "path-filter", "--require", "other"))


class Runner(OptimizeTest):
    def test_a_cheaper_one_with_its_break_even_speed(self):
        self.given(workflow(yaml_job("docs", on=MACOS)), [commit(n, took("docs", 30, label=MACOS)) for n in range(RUNS)])
        suggestion = self.doubted("runner", "needs nothing of its present runner")
        self.assertEqual(suggestion["checks"], "reduced")
        self.assertSaves(suggestion, RUNS * 30 * (MACOS_USD - UBUNTU_USD))
        self.assertIn("breaks even at 0.10 times", suggestion["notes"][-1])
        self.assertIn("runs-on: ubuntu-latest", self.applied("--pick", "runner"))

    def test_a_saving_that_a_guess_could_turn_is_not_stated_as_fact(self):
        self.given(workflow(yaml_job("test")), [commit(n, took("test", 30)) for n in range(RUNS)])
        self.assertIn("It may as well cost more", self.text("optimize"))
        self.assertIn("may save up to", self.optimize("--pick", "runner")["verdict"])


if __name__ == "__main__":
    unittest.main()
