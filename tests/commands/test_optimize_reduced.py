"""The levers that reduce checks, and the advice that comes without a patch."""

import itertools
import unittest

import fleets
from optimizing import CI, RUNS, OptimizeTest, commit, matrix_job, on_main, took, workflow, yaml_job
from recordings import MACOS, MACOS_USD, UBUNTU, UBUNTU_USD

WITH_MAIN = "{pull_request: , push: {branches: [main]}}"
LINUX_LEG, MAC_LEG = f"test ({UBUNTU})", f"test ({MACOS})"
PLATFORMS = matrix_job("test", f"{{os: [{UBUNTU}, {MACOS}]}}", on="${{ matrix.os }}")


class FailFast(OptimizeTest):
    def test_says_which_failures_it_would_hide(self):
        self.write(".github/ciplan.yml", "delays: {cancel-seconds: 0}\n")
        passing = (took("test (a)", 10), took("test (b)", 10))
        failing = (took("test (a)", 2, "failure"), took("test (b)", 9, "failure"))
        self.given(workflow(matrix_job("test", "{v: [a, b]}")),
                   [commit(n, *(failing if n < 4 else passing)) for n in range(RUNS)])
        suggestion = self.one("fail-fast")
        self.assertEqual((suggestion["checks"], suggestion["in_plan"]), ("reduced", False))
        self.assertSaves(suggestion, 4 * 7 * UBUNTU_USD)
        self.assertIn('4 later failures of "test (b)"', suggestion["notes"][0])
        self.assertIn("fail-fast: false", self.applied())
        self.assertIn("fail-fast: true", self.applied("--pick", "fail-fast"))
        self.none("fail-fast")


class DearLegs(OptimizeTest):
    def platforms(self, on=WITH_MAIN):
        """Only macOS fails in the first two runs; both legs do in the third."""

        def jobs(n):
            return (took(LINUX_LEG, 10, "failure" if n == 2 else "success"),
                    took(MAC_LEG, 10, "failure" if n < 3 else "success", label=MACOS))

        self.runs = [commit(n, *jobs(n)) for n in range(RUNS)]
        self.given(workflow(PLATFORMS, on=on), self.runs + [on_main(n, *jobs(9)) for n in range(5) if "push" in on])

    def names(self, event):
        return [job["name"] for job in self.json("expand", "--event", event)["workflows"][0]["jobs"]]

    def test_names_the_failures_that_it_would_have_missed(self):
        self.platforms()
        suggestion = self.one("dear-legs")
        self.assertSaves(suggestion, RUNS * 10 * MACOS_USD)
        self.assertIn("no longer runs on macOS", suggestion["gives_up"][0])
        missed = [each["id"] for each in self.runs[:2]]
        self.assertEqual(suggestion["missed_failures"],
                         {"runs": missed, "of_failed_runs": 3, "caught_by": [MAC_LEG], "estimated": False, "undecided": 0})
        self.assertIn(f"missed 2 of the 3 failed runs ({missed[1]}, {missed[0]})", self.text("optimize"))

    def test_missed_failures_are_an_estimate_under_fail_fast(self):
        usual = (took(LINUX_LEG, 10), took(MAC_LEG, 10, label=MACOS))
        cut = (took(LINUX_LEG, 2.1, "cancelled"), took(MAC_LEG, 2, "failure", label=MACOS))
        self.given(workflow(PLATFORMS.replace("false", "true"), on=WITH_MAIN),
                   [*(commit(n, *(cut if n < 3 else usual)) for n in range(RUNS)), on_main(0, *usual)])
        self.assertIn("fail-fast cancelled the other legs before they could tell", self.text("optimize"))

    def test_the_default_branch_keeps_them(self):
        self.platforms()
        self.applied("--pick", "dear-legs")
        self.assertEqual(self.names("pull_request"), [LINUX_LEG])
        self.assertEqual(self.names("push"), [LINUX_LEG, MAC_LEG])
        self.none("dear-legs")

    def test_not_a_leg_whose_artifact_is_needed(self):
        self.platforms()
        upload = "{uses: actions/upload-artifact@v4, with: {name: 'app-${{ matrix.os }}', path: out}}"
        download = f"{{uses: actions/download-artifact@v4, with: {{name: app-{MACOS}}}}}"
        self.write(CI, workflow(PLATFORMS + f"      - {upload}\n", yaml_job("sign", "needs: test", steps=[download, "run: make sign"]), on=WITH_MAIN))
        self.none("dear-legs")

    def test_not_if_required_or_run_nowhere_else(self):
        self.platforms()
        self.none("dear-legs", "--require", MAC_LEG)
        self.one("dear-legs", "--require", LINUX_LEG)
        self.platforms(on="pull_request")
        self.none("dear-legs")

    def test_a_whole_job(self):
        jobs = (took("test", 10), took("ios", 5, label=MACOS))
        self.given(workflow(yaml_job("test"), yaml_job("ios", on=MACOS), on=WITH_MAIN),
                   [*(commit(n, *jobs) for n in range(RUNS)), on_main(0, *jobs)])
        self.assertSaves(self.one("dear-job"), RUNS * 5 * MACOS_USD)
        self.none("dear-job", "--require", "ios")
        self.assertIn("if: github.event_name != 'pull_request'", self.applied("--pick", "dear-job"))
        self.none("dear-job")

    def test_not_a_job_that_the_default_branch_is_seen_to_skip(self):
        runs = [commit(n, took("test", 10), took("ios", 5, label=MACOS)) for n in range(RUNS)]
        self.given(workflow(yaml_job("test"), yaml_job("ios", "if: vars.IOS", on=MACOS), on=WITH_MAIN),
                   [*runs, on_main(0, took("test", 10), took("ios", 0, "skipped"))])
        self.none("dear-job")


class Pairwise(OptimizeTest):
    AXES = {"os": [UBUNTU, MACOS], "python": ["a", "b", "c"], "db": ["x", "y"]}

    def setUp(self):
        super().setUp()
        self.legs = list(itertools.product(*self.AXES.values()))
        jobs = [took(f"test ({', '.join(leg)})", 10, label=leg[0]) for leg in self.legs]
        self.given(workflow(matrix_job("test", str(self.AXES), on="${{ matrix.os }}")),
                   [commit(n, *jobs) for n in range(RUNS)])

    def kept(self, *args):
        self.applied("--pick", "pairwise", *args)
        return [tuple(job["matrix"].values()) for job in self.json("expand")["workflows"][0]["jobs"]]

    def test_every_pair_at_the_least_cost(self):
        self.assertSaves(self.one("pairwise"), RUNS * 10 * 3 * (MACOS_USD + UBUNTU_USD))
        kept = self.kept()
        pairs = [{pair for leg in legs for pair in itertools.combinations(leg, 2)} for legs in (self.legs, kept)]
        self.assertEqual(pairs[0], pairs[1])
        self.assertEqual(len(kept), 6)
        self.none("pairwise")

    def test_required_legs_stay(self):
        required = [(MACOS, "a", "x"), (MACOS, "a", "y")]
        kept = self.kept(*(f"--require=test ({', '.join(leg)})" for leg in required))
        self.assertLessEqual(set(required), set(kept))
        self.assertLess(len(kept), len(self.legs))


class Advice(OptimizeTest):
    def advice(self, lever, *args):
        return self.one(lever, *args, key="advice")

    def assertMightSave(self, advice, usd):
        self.assertAlmostEqual(advice["saves_at_most"]["cost_usd"], usd, places=4)

    def test_a_larger_runner_for_the_wait(self):
        self.given(workflow(yaml_job("x86")), [commit(n, took("x86", 30)) for n in range(RUNS)])
        self.none("runner")
        self.assertRegex(self.advice("runner", "--goal", "wait")["notes"][0], r"linux_4_core .* at 2\.0\d times")

    def test_no_other_runner_where_the_platform_is_the_point(self):
        self.given(workflow(PLATFORMS),
                   [commit(n, took(LINUX_LEG, 10), took(MAC_LEG, 10, label=MACOS)) for n in range(RUNS)])
        self.none("runner")

    def test_a_queue_for_own_runners(self):
        runs = [commit(n, took("test", 10, after=5, label="big box")) for n in range(RUNS)]
        for each in runs:
            each["jobs"][0]["created_at"] = each["created_at"]
        self.given(workflow(yaml_job("test", on="big box")), runs)
        advice = self.advice("capacity")
        self.assertIn("wait 5m", advice["notes"][0])
        self.assertNotIn("delta", advice)

    def fleet(self, machines, count):
        jobs = {"unit": (("linux",), ("core", "io", "net"), 9)}
        pool = [fleets.Machine(f"box-{n}", ("linux",)) for n in range(machines)]
        self.write(".github/ciplan.yml", "runners: {linux: {usd-per-month: 100}}\n")
        self.given(fleets.workflow(jobs), fleets.records(fleets.schedule(pool, jobs, count=count)))
        advice = self.advice("capacity")
        self.assertEqual(self.json(*advice["command"].split()[1:])["delta"], advice["delta"])
        return advice["command"], advice["delta"]

    def test_one_more_machine_for_a_pool_with_a_queue(self):
        command, delta = self.fleet(machines=2, count=240)
        self.assertEqual(command, "ciplan diff --capacity linux=3")
        self.assertGreater(delta["cost_usd"]["mean"], 0)
        self.assertLess(delta["wait_p90_seconds"]["mean"], -60)

    def test_fewer_machines_for_a_pool_that_idles(self):
        command, delta = self.fleet(machines=12, count=120)
        self.assertEqual(command, "ciplan diff --capacity linux=9")
        self.assertLess(delta["cost_usd"]["mean"], 0)

    def nightly(self, conclusion, sha):
        self.given(workflow(yaml_job("soak"), on="{schedule: [{cron: '0 6,18 * * *'}]}"),
                   [on_main(n, took("soak", 20, conclusion(n)), event="schedule", head_sha=f"{sha(n):040x}")
                    for n in range(RUNS)])

    def test_a_cron_that_keeps_failing(self):
        self.nightly(lambda n: "failure" if n >= RUNS - 6 else "success", lambda n: n)
        self.assertMightSave(self.advice("failing-cron"), 6 * 20 * UBUNTU_USD)
        self.none("unchanged-cron")
        self.nightly(lambda n: "failure" if n < RUNS - 1 else "success", lambda n: n)
        self.none("failing-cron")

    def test_a_cron_on_an_unchanged_commit(self):
        self.nightly(lambda n: "success", lambda n: n // 3)
        self.assertMightSave(self.advice("unchanged-cron"), 20 * 20 * UBUNTU_USD)


if __name__ == "__main__":
    unittest.main()
