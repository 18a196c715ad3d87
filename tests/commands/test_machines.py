"""Pools learned from synthetic fleets, and edits held against what those fleets then really do."""

import math
import statistics
import unittest

from fleets import JOBS, Machine, records, schedule, waits, workflow
from recordings import DAY, HOUR, RecordingTest, job, run

CI = ".github/workflows/ci.yml"
BOTH, LINUX = ("linux", "gpu"), ("linux",)
RACKS = [Machine("a", BOTH), Machine("b", LINUX)]
UNIT_ONLY = {"unit": JOBS["unit"]}
FEWER_LEGS = {**JOBS, "unit": (LINUX, ("core", "io"), 9)}
MORE_LEGS = {**JOBS, "unit": (LINUX, ("core", "io", "net", "ui"), 9)}


def pods(count, names):
    return [Machine("pod", BOTH, boot=(40, 90), names=names) for _ in range(count)]


class FleetTest(RecordingTest):
    def given(self, machines, **how):
        self.how = how
        self.write(CI, workflow(how.get("jobs", JOBS), how.get("cancels", False)))
        self.runs = schedule(machines, **how)
        self.record(records(self.runs))

    def edited(self, machines, *options, **changes):
        """What ciplan says of an edit, and the waits that truly follow from it."""
        how = {**self.how, **changes}
        before = (self.folder / CI).read_text()
        self.write("before.yml", before)
        self.write(CI, workflow(how.get("jobs", JOBS), how.get("cancels", False)))
        found = self.json("diff", "--base=before.yml", CI, "--trials=6", *options)
        self.write(CI, before)
        return found, waits(schedule(machines, **how))

    def assert_waits(self, totals, truth, share):
        for name, seconds in zip(("wait_p50_seconds", "wait_p90_seconds"), truth):
            self.assertAlmostEqual(totals[name], seconds, delta=share * seconds, msg=name)

    def assert_follows(self, machines, *options, within=0.1, **changes):
        found, truth = self.edited(machines, *options, **changes)
        self.assert_waits(found["before"], waits(self.runs), 0.01)
        self.assert_waits(found["after"], truth, within)
        self.assertGreater(abs(truth[1] / waits(self.runs)[1] - 1), within, "the edit must matter")
        return found

    def pools(self):
        return self.json("report")["pools"]


def codes(found):
    return [warning["code"] for warning in found["warnings"]]


class Edits(FleetTest):
    def test_less_and_more_work_on_overlapping_labels(self):
        self.given(RACKS)
        self.assertNotIn("poor-pool-fit", codes(self.assert_follows(RACKS, jobs=FEWER_LEGS)))
        self.assert_follows(RACKS, jobs=MORE_LEGS)
        self.assert_follows(RACKS, jobs=UNIT_ONLY)

    def test_cancelling_drains_the_queue_and_its_removal_fills_it(self):
        self.given(RACKS)
        self.assert_follows(RACKS, cancels=True)
        self.given(RACKS, cancels=True)
        self.assertTrue(any("runner" not in job for *_, jobs in self.runs for job in jobs))
        self.assert_follows(RACKS, cancels=False)

    def test_a_shorter_queue_lets_superseded_runs_finish(self):
        self.given(RACKS, cancels=True)
        more = [*RACKS, Machine("c", BOTH), Machine("d", BOTH)]
        found = self.assert_follows(more, "--capacity=gpu=3")
        truth = sum(record["conclusion"] == "cancelled" for record in records(schedule(more, cancels=True)))
        self.assertLess(truth, 0.7 * found["before"]["cancelled_runs"])
        self.assertAlmostEqual(found["after"]["cancelled_runs"], truth, delta=4)

    def test_another_workflow_feels_it(self):
        self.given(RACKS)
        moved = records(self.runs)
        other = [{**record, "id": record["id"] + 5000, "jobs": record["jobs"][3:]} for record in moved]
        other = [{**record, "path": ".github/workflows/gpu.yml"} for record in other]
        self.record([{**record, "jobs": record["jobs"][:3]} for record in moved] + other)
        self.write(CI, workflow(UNIT_ONLY))
        self.write(".github/workflows/gpu.yml", workflow({"kernels": JOBS["kernels"]}))
        rows = self.json("diff", "--runs-on=unit=ubuntu-latest")["jobs"]
        kernels = next(row for row in rows if row["job"] == "kernels")
        alone = schedule(RACKS, jobs={"kernels": JOBS["kernels"]})
        truth = sum(jobs[0]["start"] - created for _, _, created, jobs in alone)
        self.assertAlmostEqual(kernels["after"]["queue_seconds"], truth, delta=0.05 * truth)

    def test_an_edit_elsewhere_changes_no_queue(self):
        self.given(RACKS, cancels=True, foreign=200)
        found = self.json("diff", "--set=jobs.unit.timeout-minutes=300")
        self.assertEqual(found["delta"]["wait_p90_seconds"], {"mean": 0, "low": 0, "high": 0})
        self.assertNotIn("poor-pool-fit", codes(found))

    def test_threads_give_the_same_bytes(self):
        self.given(RACKS, cancels=True, foreign=200, count=90, days=4)
        edit = ("diff", "--unset=concurrency", "--format=json", "--trials=8")
        self.assertEqual(self.ciplan(*edit, "--threads=1").stdout, self.ciplan(*edit, "--threads=4").stdout)

    def test_a_pool_that_cannot_keep_up(self):
        self.given(RACKS)
        self.assertIn("pool-overloaded", codes(self.json("diff", "--speedup=unit=0.1")))

    def test_a_leg_held_by_max_parallel_keeps_its_queue(self):
        self.write(CI, workflow(UNIT_ONLY).replace("fail-fast: false", "max-parallel: 1"))
        runs = []
        for day in range(6):
            starts = [day * DAY + offset for offset in (5, 1000, 3000 + 100 * day)]
            legs = [job(f"unit ({leg})", day * DAY, 600, "linux", queue=start - day * DAY)
                    for leg, start in zip(JOBS["unit"][1], starts)]
            runs.append(run(day * DAY, legs, "pull_request"))
        self.record(runs)
        self.assertEqual(self.json("simulate")["totals"]["wait_p50_seconds"], 3850)


class Fleets(FleetTest):
    def test_machines_that_are_away(self):
        nights = tuple((day * DAY + 16 * HOUR, day * DAY + 33 * HOUR) for day in range(12))
        fleet = [Machine("a", BOTH, away=((3 * DAY, 3.6 * DAY),)), Machine("b", LINUX, away=nights)]
        self.given(fleet)
        [pool] = self.json("backtest")["pools"]
        self.assertAlmostEqual(pool["modelled_queue_seconds"] / pool["observed_queue_seconds"], 1, delta=0.05)
        self.assert_follows(fleet, jobs=FEWER_LEGS)
        self.assert_follows([*fleet, Machine("c", LINUX)], "--capacity=linux=3")

    def test_one_leaves_and_another_joins(self):
        fleet = [RACKS[0], Machine("old", LINUX, ((5 * DAY, math.inf),)), Machine("new", LINUX, ((0, 7 * DAY),))]
        self.given(fleet)
        [pool] = self.pools()
        self.assertEqual((pool["machines"], pool["current_machines"]), (3, 2))
        self.assertEqual(self.json("diff", "--capacity=linux=2")["delta"]["wait_p90_seconds"]["mean"], 0)
        self.assert_follows(fleet, jobs=MORE_LEGS)
        self.assert_follows([*fleet, Machine("c", LINUX)], "--capacity=linux=3")

    def test_machines_that_share_no_work_are_two_pools(self):
        self.given([Machine("a", ("gpu",)), Machine("b", LINUX), Machine("c", LINUX)])
        self.assertEqual([(pool["labels"], pool["machines"]) for pool in self.pools()], [(["linux"], 2), (["gpu"], 1)])

    def test_other_repositories_widen_the_range(self):
        fleet = [*RACKS, Machine("c", LINUX)]
        self.given(fleet, foreign=600)
        self.assertTrue(self.json("backtest")["pools"][0]["poor_fit"])
        for machines, options, changes in [
            (fleet, [], {"jobs": FEWER_LEGS}),
            (fleet, [], {"jobs": MORE_LEGS}),
            ([*fleet, Machine("d", LINUX)], ["--capacity=linux=4"], {}),
        ]:
            found, truth = self.edited(machines, *options, **changes)
            self.assertIn("poor-pool-fit", codes(found))
            change = found["delta"]["wait_p50_seconds"]
            self.assertTrue(change["low"] <= truth[0] - waits(self.runs)[0] <= change["high"], (change, truth))
            self.assertGreater(change["low"] * change["high"], 0)

    def test_names_that_never_return_or_are_handed_out_again(self):
        for names in (0, 1, 60):
            with self.subTest(names=names):
                self.given(pods(60, names))
                self.assertEqual(self.pools(), [])
                found = self.json("diff", "--speedup=kernels=1.01")
                self.assertIn("no lasting machines and no ceiling", str(found["assumptions"]))

    def test_a_ceiling_that_the_record_shows(self):
        for names in (0, 60):
            with self.subTest(names=names):
                self.given(pods(3, names), jobs=UNIT_ONLY, count=360)
                self.assertEqual([(pool["ceiling"], pool["machines"]) for pool in self.pools()], [(True, 3)])
                self.assert_follows(pods(3, names), jobs={"unit": MORE_LEGS["unit"]})
                self.assert_follows(pods(6, names), "--capacity=linux=6")

    def test_without_names_queues_stay_as_recorded(self):
        self.given(RACKS)
        nameless = records(self.runs)
        for record in nameless:
            for each in record["jobs"]:
                del each["runner_name"]
        self.record(nameless)
        self.assertEqual(self.pools(), [])
        self.assertIn('names no runners for "linux" and "gpu"', self.text("simulate"))

    def test_runs_without_jobs_make_no_machine_absent(self):
        self.given(RACKS)
        sample = records(self.runs)
        for record in sample[1::2]:
            del record["jobs"]
        self.record(sample)
        self.assertLess(self.pools()[0]["away_share"], 0.01)
        found, truth = self.edited(RACKS, jobs=FEWER_LEGS)
        self.assert_waits(found["after"], truth, 0.2)

    def test_labels_that_hold_a_run_id_are_one(self):
        self.write(CI, "on: push\njobs:\n  a:\n    runs-on: runs-on=${{ github.run_id }}/runner=2cpu\n    steps: [{run: a}]\n")
        ids = range(9_000_000_000, 9_000_000_005)
        self.record(run(n % 10 * HOUR, [job("a", n % 10 * HOUR, 60, f"runs-on={n}/runner=2cpu")], id=n) for n in ids)
        self.assertEqual(len(self.json("report")["by_runner"]), 1)
        self.assertEqual(self.json("simulate")["jobs"][0]["basis"], "observed")


class Sizing(FleetTest):
    def setUp(self):
        super().setUp()
        self.given(RACKS)

    def test_new_machines_copy_the_plainest_and_it_goes_first(self):
        self.assert_follows([*RACKS, Machine("c", LINUX)], "--capacity=linux=3")
        self.assert_follows([*RACKS, Machine("c", BOTH)], "--capacity=gpu=2")
        self.assert_follows(RACKS[:1], "--capacity=linux=1")

    def test_the_settings_override_what_is_learned(self):
        self.write(".github/ciplan.yml", "runners: {linux: {capacity: 3}}")
        self.assert_waits(self.json("simulate")["totals"], waits(schedule([*RACKS, Machine("c", LINUX)])), 0.1)
        self.assert_waits(self.json("diff", "--capacity=linux=2")["after"], waits(self.runs), 0.01)

    def test_several_sizes_give_one_table_and_a_plot(self):
        self.write(".github/ciplan.yml", "runners: {linux: {usd-per-month: 100}, gpu: {usd-per-month: 900}}")
        found = self.json("diff", "--capacity=gpu=2,4,12,16")
        rows = found["machine_counts"]
        self.assertEqual([(row["count"], row["current"]) for row in rows],
                         [(1, True), (2, False), (4, False), (12, False), (16, False)])
        self.assertEqual([row["count"] for row in rows if row["recommended"]], [12])
        self.assertEqual(found["shard_counts"], [])
        for sizes in ("2,3,4", "6,7,8,9"):
            rows = self.json("diff", f"--capacity=gpu={sizes}")["machine_counts"]
            for wait in ("wait_p50_seconds", "wait_p90_seconds"):
                seconds = [row["after"]["by_event"]["pull_request"][wait] for row in rows]
                best = [row["recommended"] for row in rows].index(True)
                self.assertLessEqual(seconds[best] * 0.95, min(seconds))
        text = self.text("diff", "--capacity=gpu=2,4")
        self.assertRegex(text, r"1 \(now\) \$1,000 .* 2 \$1,900 \+\$900 .* 4 \$3,700 \+\$2,700")
        self.assertEqual(self.text("diff", "--capacity=gpu=2,4", "--format=html").count("<circle"), 6)
        self.assertIn("only diff compares several", self.refused("simulate", "--capacity=gpu=2,4"))

    def test_owning_against_renting(self):
        self.write(".github/ciplan.yml", "runners: {linux: {usd-per-month: 100}, gpu: {usd-per-month: 900}}")
        month = self.json("simulate")["per_month"]
        self.assertEqual((round(month["cost_usd"], 2), month["unpriced_minutes"]), (1000, 0))
        rented = self.json("simulate", "--runs-on=unit=ubuntu-latest")
        minutes = sum(row["billed_minutes"] for row in rented["jobs"] if row["job"] == "unit")
        scale = rented["per_month"]["runs"] / rented["totals"]["runs"]
        self.assertAlmostEqual(rented["per_month"]["cost_usd"], 900 + minutes * scale * 0.006, delta=0.01)

    def test_report_shows_the_pool(self):
        [pool] = self.pools()
        jobs = [job for *_, jobs in self.runs for job in jobs]
        self.assertEqual(pool["queue_p50_seconds"], statistics.median(job["start"] - job["created"] for job in jobs))
        span = max(job["end"] for job in jobs) - self.runs[0][2]
        self.assertAlmostEqual(pool["busy_share"], sum(job["seconds"] for job in jobs) / (2 * span), delta=0.01)
        self.assertEqual([row["job"] for row in pool["by_job"]], ["unit", "kernels"])
        self.assertEqual([(row["labels"], row["machines"]) for row in pool["by_runner"]], [("linux", 2), ("gpu", 1)])
        monday = pool["busy_share_by_hour"][:24]
        self.assertTrue(monday[5] == 0 and monday[14] > 0.3, monday)
        self.assertIn("Pool: linux, gpu 2 machines, busy", self.text("report"))
        self.assertIn("Mon 14:00: ", self.text("report", "--format=html"))


class Hosted(RecordingTest):
    def setUp(self):
        super().setUp()
        self.write(CI, "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps: [{run: a}]\n")

    def test_labels_of_one_system_and_size_share_a_capacity(self):
        self.record(run(0, [job("a", 0, 600)]) for _ in range(3))
        self.write(".github/ciplan.yml", "runners: {ubuntu-latest: {capacity: 1}}")
        for label, median in [("ubuntu-24.04", 1200), ("ubuntu-24.04-arm", 600)]:
            found = self.json("simulate", f"--runs-on=a={label}")
            self.assertEqual(found["totals"]["wait_p50_seconds"], median)

    def test_a_vendor_is_priced_with_the_date(self):
        self.record([run(0, [job("a", 0, 90)])])
        found = self.json("simulate", "--runs-on=a=depot-ubuntu-latest-4")
        self.assertAlmostEqual(found["totals"]["cost_usd"], 1.5 * 4 * 0.002)
        self.assertIn("2026-04", str(found["assumptions"]))


if __name__ == "__main__":
    unittest.main()
