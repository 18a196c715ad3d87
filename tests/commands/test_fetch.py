"""ciplan fetch, only ever against the loopback server of fake_github.py and with a fake gh."""

import contextlib
import json
import os
import pty
import random
import shutil
import signal
import subprocess
import threading
import time
import unittest
from collections import Counter
from pathlib import Path
from typing import Any

from fake_github import COMMIT_MESSAGE, DAY, EMAIL, HOUR, LOGIN, TOKEN, Answer, FakeGitHub, blob_id, refusal, stamp
from harness import CIPLAN, ROOT, CommandTest

JOBS, LIST = r"/jobs$", r"/actions/runs$"
WORKFLOW = """name: CI
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    strategy: {matrix: {n: [0, 1]}}
    steps: [{run: make}]
"""


class FetchTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.github = self.server()
        self.fake_gh("exit 1")
        self.env["PATH"] = f"{self.folder / 'bin'}:{self.env['PATH']}"
        self.env.update(GH_TOKEN=TOKEN, GITHUB_API_URL=self.github.url)
        self.write(".github/workflows/ci.yml", WORKFLOW)

    def server(self) -> FakeGitHub:
        github = FakeGitHub()
        self.addCleanup(github.close)
        return github

    def fake_gh(self, script: str) -> None:
        self.write("bin/gh", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def add_runs(self, count: int, days: float = 29, **how: Any) -> list[int]:
        step = days * DAY / count
        return [self.github.add_run(HOUR + step * number, **how) for number in range(count)]

    def fetch(self, *args: str, **how: Any) -> Any:
        self.github.requests.clear()
        return self.json("fetch", "acme/app", *args, **how)

    def start(self, *args: str, **how: Any) -> subprocess.Popen[bytes]:
        how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **how}
        process = subprocess.Popen([CIPLAN, *args], cwd=self.folder, env=self.env, **how)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def stored(self) -> dict[int, Any]:
        """The last line of each run."""
        size = self.manifest()["runs_bytes"]
        lines = (self.folder / ".ciplan/runs.jsonl").read_bytes()[:size] if size else b""
        return {run["id"]: run for run in map(json.loads, lines.splitlines())}

    def with_jobs(self) -> set[int]:
        return {id_ for id_, run in self.stored().items() if "jobs" in run}

    def manifest(self) -> Any:
        return json.loads((self.folder / ".ciplan/store.json").read_text())

    def totals(self, *args: str) -> Any:
        return self.json("simulate", "--trials", "1", *args)["totals"]


class Runs(FetchTest):
    def test_takes_the_last_30_days_and_the_rest_works_offline(self):
        recent = self.add_runs(5, jobs=2)
        self.github.add_run(31 * DAY)
        text = self.ciplan("fetch", "acme/app").stdout
        self.assertIn("acme/app: 5 runs", text)
        self.assertNotIn("sample", text)
        self.assertEqual(self.with_jobs(), set(recent))
        sent = self.github.requests[0].headers
        self.assertEqual(sent["accept"], "application/vnd.github+json")
        self.assertEqual(sent["x-github-api-version"], "2022-11-28")
        self.github.requests.clear()
        result = self.json("simulate")
        self.assertEqual(result["totals"]["billed_minutes"], 20)
        self.assertAlmostEqual(result["per_month"]["billed_minutes"], 20, places=2)
        self.assertEqual(self.github.requests, [])

    def test_since_and_until_choose_the_window(self):
        ids = [self.github.add_run(days * DAY) for days in (1, 40, 50, 70)]
        self.fetch("--since", "60d", "--until", "35d")
        self.assertEqual(set(self.stored()), set(ids[1:3]))
        self.assertIn("before", self.refused("fetch", "acme/app", "--since=1d", "--until=2d"))

    def test_takes_every_attempt_and_bills_a_copy_once(self):
        run = self.github.add_run(DAY, jobs=2)
        self.github.rerun_first_job(run, 2 * HOUR, seconds=200)
        self.fetch()
        self.assertEqual(self.totals()["runner_seconds"], 90 + 90 + 200)

    def test_pages_through_jobs(self):
        run = self.github.add_run(DAY, jobs=230)
        self.fetch()
        self.assertEqual(len(self.stored()[run]["jobs"]), 230)
        self.assertEqual(len(self.github.asked(JOBS)), 3)

    def test_gets_past_the_cap_of_1000_runs_without_waste(self):
        ids = self.add_runs(2700)
        self.github.remaining = 90
        self.fetch()
        self.assertEqual(set(self.stored()), set(ids))
        self.assertLessEqual(len(self.github.asked(LIST)), 28)

    def test_gets_past_the_cap_in_a_burst_or_in_any_order(self):
        for newest_first, days in ((True, 30 / DAY), (False, 20)):
            with self.subTest(newest_first=newest_first):
                shutil.rmtree(self.folder / ".ciplan", ignore_errors=True)
                self.github.runs.clear()
                self.github.newest_first, self.github.remaining = newest_first, 260
                ids = self.add_runs(1100, days)
                self.fetch()
                self.assertEqual(set(self.stored()), set(ids))

    def test_says_so_if_one_second_has_more_than_the_cap(self):
        self.add_runs(1001, created_at=stamp(time.time() - DAY))
        older = self.github.add_run(2 * DAY)
        self.github.remaining = 400
        self.assertIn("missing-runs", [warning["code"] for warning in self.fetch()["warnings"]])
        self.assertIn(older, self.stored())

    def test_does_not_believe_a_listing_by_date_that_is_behind(self):
        ids = self.add_runs(350, jobs=0, conclusion="cancelled")
        for days_behind, was_behind in ((20, True), (40, True), (1, False)):
            with self.subTest(days_behind=days_behind):
                shutil.rmtree(self.folder / ".ciplan", ignore_errors=True)
                self.github.indexed_until, self.github.remaining = stamp(time.time() - days_behind * DAY), 40
                self.assertEqual("is behind" in self.ciplan("fetch", "acme/app").stderr, was_behind)
                self.assertEqual(set(self.stored()), set(ids))

    def test_a_few_days_are_not_scaled_to_a_month_unnoticed(self):
        self.add_runs(900)
        self.github.remaining = 8
        self.ciplan("fetch", "acme/app", status=None)
        self.assertIn("short-history", self.ciplan("report").stderr)

    def test_a_young_repository_is_not_spread_over_30_days(self):
        self.add_runs(20, days=5, jobs=2)
        self.fetch()
        self.assertAlmostEqual(self.json("simulate")["per_month"]["runs"], 120, delta=10)

    def test_no_runs_is_no_error(self):
        self.assertIn("--since", self.ciplan("fetch", "acme/app").stdout)


class Sample(FetchTest):
    def test_spends_half_of_what_is_left_and_all_takes_the_rest(self):
        ids = self.add_runs(150)
        self.github.remaining = 101
        text = self.ciplan("fetch", "acme/app").stdout
        self.assertEqual(len(self.github.requests), 50)
        self.assertRegex(text, r"(?s)random sample.*half of.*fetch --all")
        self.assertEqual(set(self.stored()), set(ids))
        sampled = self.with_jobs()
        self.github.remaining = 200
        self.assertTrue(self.fetch("--all")["complete"])
        self.assertEqual(self.with_jobs(), set(ids))
        self.assertEqual(len(self.github.asked(JOBS)), 150 - len(sampled))

    def test_is_fair_to_dates_and_outcomes_and_reaches_a_rare_workflow(self):
        dice = random.Random(1)
        for number in range(900):
            self.github.add_run(number * 2500 + 9, conclusion=dice.choice(["success", "failure"]))
        rare = self.github.add_run(9 * DAY, path=".github/workflows/release.yml")
        self.github.remaining = 430
        self.fetch()
        sample = [self.github.runs[id_] for id_ in self.with_jobs()]
        self.assertIn(rare, self.with_jobs())
        middle = stamp(time.time() - 450 * 2500)
        older = sum(run["created_at"] < middle for run in sample)
        failed = sum(run["conclusion"] == "failure" for run in sample)
        self.assertAlmostEqual(older / len(sample), 0.5, delta=0.1)
        self.assertAlmostEqual(failed / len(sample), 0.5, delta=0.1)

    def test_takes_the_runs_of_a_commit_together(self):
        for number in range(300):
            path = f".github/workflows/{number % 3}.yml"
            self.github.add_run(number * 2500 + 9, path=path, head_sha=f"{number // 3:040x}")
        self.github.remaining = 200
        self.fetch()
        sample = Counter(self.github.runs[id_]["head_sha"] for id_ in self.with_jobs())
        self.assertGreater(len(sample), 25)
        self.assertLessEqual(sum(count < 3 for count in sample.values()), 1)

    def test_a_listing_that_is_cut_off_shortens_the_window_and_goes_on_later(self):
        ids = self.add_runs(1500, days=30 - 2 / 24, jobs=2)
        self.github.remaining = 30
        self.assertIn("not listed yet", self.ciplan("fetch", "acme/app").stdout)
        self.assertLess(len(self.stored()), 1100)
        self.assertAlmostEqual(self.json("simulate")["per_month"]["runs"], 1500, delta=15)
        self.github.remaining = 30
        self.fetch()
        self.assertEqual(set(self.stored()), set(ids))

    def test_stops_at_the_time_limit(self):
        self.add_runs(3)
        self.assertIn("time limit", self.refused("fetch", "acme/app", "--time-limit", "0s"))
        self.assertEqual(self.github.requests, [])


class Again(FetchTest):
    def test_takes_only_what_is_new_and_keeps_what_has_expired(self):
        old = self.add_runs(4)
        self.fetch()
        before = (self.folder / ".ciplan/runs.jsonl").read_bytes()
        self.assertEqual(self.fetch()["new_runs"], 0)
        self.assertEqual((self.folder / ".ciplan/runs.jsonl").read_bytes(), before)
        del self.github.runs[old[-1]]
        new = self.github.add_run(0)
        self.assertEqual(self.fetch()["new_runs"], 1)
        self.assertEqual(len(self.github.asked(JOBS)), 1)
        self.assertEqual(self.with_jobs(), {*old, new})

    def test_finds_a_later_re_run_of_an_old_run(self):
        run = self.github.add_run(20 * DAY, jobs=2)
        self.fetch()
        self.github.rerun_first_job(run, HOUR, seconds=200)
        self.assertEqual(self.fetch()["updated_runs"], 1)
        self.assertEqual(self.totals()["runner_seconds"], 90 + 90 + 200)

    def test_comes_back_for_unfinished_runs(self):
        self.add_runs(2)
        late, deleted = self.add_runs(2, status="in_progress", conclusion=None)
        self.assertEqual(self.fetch()["unfinished_runs"], 2)
        self.assertEqual(self.totals()["runs"], 2)
        self.github.runs[late].update(status="completed", conclusion="success")
        del self.github.runs[deleted]
        self.assertEqual(self.fetch()["unfinished_runs"], 0)
        self.assertIn(late, self.with_jobs())

    def test_stopped_or_killed_at_any_request_it_loses_nothing(self):
        ids = self.add_runs(3, jobs=101)
        total = self.fetch()["requests"]
        expected = self.stored()
        for last in range(1, total + 1):
            with self.subTest(request=last):
                shutil.rmtree(self.folder / ".ciplan")
                self.github.requests.clear()
                how = signal.SIGKILL if last % 2 else signal.SIGINT
                started = threading.Event()

                def stop(_):
                    if len(self.github.requests) == last and started.wait(60):
                        process.send_signal(how)
                        process.wait()

                self.github.faults = [("", stop)]
                reset = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
                process = self.start("fetch", "acme/app", preexec_fn=reset)
                started.set()
                self.assertEqual(process.wait(), -how)
                self.assertEqual(b"kept" in process.stderr.read(), how == signal.SIGINT)
                had = len(self.github.asked(JOBS))
                self.github.faults = []
                self.fetch()
                self.assertEqual(self.stored(), expected)
                self.assertLessEqual(had + len(self.github.asked(JOBS)), 2 * len(ids) + 2)

    def test_two_at_once_take_turns(self):
        ids = self.add_runs(30)
        both = [self.start("fetch", "acme/app") for _ in range(2)]
        self.assertEqual([process.wait() for process in both], [0, 0])
        self.assertEqual(self.with_jobs(), set(ids))
        self.assertEqual(len(self.github.asked(JOBS)), 30)

    def test_a_gap_between_fetches_is_not_taken_for_quiet_days(self):
        for days in (1, 2, 70):
            self.github.add_run(days * DAY)
        self.fetch("--since", "75d", "--until", "60d")
        self.fetch()
        result = self.json("simulate")
        self.assertIn("history-gap", [warning["code"] for warning in result["warnings"]])
        self.assertEqual(result["totals"]["runs"], 2)
        self.fetch("--since", "75d")
        self.assertEqual(self.totals()["runs"], 3)

    def test_a_fetch_that_was_cut_short_does_not_hide_the_earlier_ones(self):
        for days in (0.5, 5, 6, 7):
            self.github.add_run(days * DAY)
        self.fetch("--until", "3d")
        self.fetch("--since", "1d")
        self.assertEqual(self.totals()["runs"], 3)
        self.assertIn("too low", self.ciplan("simulate", "--since", "10d").stderr)

    def test_days_that_github_may_have_expired_do_not_count_as_quiet(self):
        self.add_runs(3, days=90)
        self.fetch("--since", "360d")
        self.assertAlmostEqual(self.json("simulate")["per_month"]["runs"], 1, places=2)


class Faults(FetchTest):
    def setUp(self) -> None:
        super().setUp()
        self.ids = set(self.add_runs(4))

    def test_retries_errors_and_broken_answers(self):
        self.github.fail(LIST, Answer(502, b"<html>"), refusal(503, "Busy", retry_after=0))
        self.github.fail(JOBS, Answer(200, b'{"jobs": [', {"retry-after": "0"}, missing_bytes=99))
        self.github.fail(JOBS, Answer(200, b"<html>", {"retry-after": "0"}))
        self.assertEqual(self.fetch()["warnings"], [])
        self.assertEqual(self.with_jobs(), self.ids)

    def test_gives_up_on_a_server_that_stays_down(self):
        self.github.faults = [(JOBS, lambda _: refusal(500, "Down", retry_after=0))]
        self.assertRegex(self.refused("fetch", "acme/app"), r"(?s)kept.*Down \(HTTP 500\)")
        self.assertEqual(set(self.stored()), self.ids)

    def test_one_bad_run_does_not_stop_the_others(self):
        broken, gone, emptied, _ = sorted(self.ids)
        self.github.faults = [
            (f"{broken}/jobs", lambda _: refusal(502, "Bad", retry_after=0)),
            (f"{gone}/jobs", lambda _: refusal(410, "Gone")),
        ]
        self.github.jobs[emptied] = []
        done = self.ciplan("fetch", "acme/app")
        self.assertIn("no jobs for 3 runs", done.stdout)
        self.assertIn(str(broken), done.stderr)
        self.assertEqual(self.with_jobs(), self.ids - {broken, gone, emptied})

    def test_asks_for_smaller_pages_where_large_ones_time_out(self):
        slow = refusal(502, "Server Error", retry_after=0)
        self.github.faults = [(JOBS, lambda asked: asked.query["per_page"] == "100" and slow)]
        self.fetch()
        self.assertEqual(self.with_jobs(), self.ids)

    def test_half_a_list_of_jobs_is_not_saved(self):
        run = min(self.ids)
        self.github.fail(f"{run}/jobs", Answer(200, {"total_count": 2, "jobs": self.github.jobs[run]}))
        self.assertFalse(self.fetch()["complete"])
        self.assertEqual(self.with_jobs(), self.ids - {run})

    def test_waits_out_the_secondary_limit(self):
        limit = "You have exceeded a secondary rate limit"
        self.github.fail(JOBS, refusal(403, limit, retry_after=0), refusal(429, "", retry_after=0))
        self.fetch()
        self.assertEqual(self.with_jobs(), self.ids)

    def test_a_secondary_limit_without_a_time_means_a_minute(self):
        self.github.fail(JOBS, refusal(403, "You have exceeded a secondary rate limit"))
        process = self.start("fetch", "acme/app", "--all")
        self.assertIn(b"Waiting 1m ", process.stderr.readline())

    def test_all_waits_for_the_primary_limit_to_reset(self):
        self.github.remaining, self.github.reset_at = 6, int(time.time()) + 2
        requests = self.fetch("--all")["requests"]
        self.assertEqual(self.with_jobs(), self.ids)
        self.assertEqual(requests, 10, "no request is made while none is left")

    def test_a_sample_does_not_wait_for_an_hour(self):
        self.github.remaining = 0
        self.assertRegex(self.refused("fetch", "acme/app"), r"rate limit, which lifts in (59m|1h)")
        self.assertEqual(len(self.github.requests), 1)

    def test_names_what_is_wrong(self):
        self.assertIn("Check the name", self.refused("fetch", "acme/other"))
        self.assertFalse((self.folder / ".ciplan").exists())
        self.github.fail(LIST, refusal(403, "Resource not accessible by integration"))
        self.assertIn("not accessible", self.refused("fetch", "acme/app"))
        self.github.fail(LIST, Answer(200, {"unrelated": 1}))
        self.assertIn("not that of GitHub's API", self.refused("fetch", "acme/app"))
        loop = refusal(302, "Again", location=f"{self.github.url}/repos/acme/app")
        self.github.faults = [("", lambda _: loop)]
        self.assertIn("too many redirects", self.refused("fetch", "acme/app"))


class Token(FetchTest):
    def test_a_server_s_own_comes_before_that_of_github_com(self):
        self.fetch(env={"GITHUB_TOKEN": "wrong"})
        self.fetch(env={"GH_TOKEN": "", "GITHUB_TOKEN": TOKEN + "\r\n"})
        self.fake_gh(f'echo "$@" >"$HOME/asked"; echo {TOKEN}')
        self.fetch(env={"GH_TOKEN": "wrong"})
        host = self.github.url.split("/")[2]
        self.assertEqual((self.folder / "asked").read_text(), f"auth token --hostname {host}\n")
        self.fake_gh("echo wrong")
        self.fetch(env={"GH_TOKEN": "wrong", "GITHUB_ENTERPRISE_TOKEN": TOKEN})
        self.fetch(env={"GITHUB_ENTERPRISE_TOKEN": "wrong", "GH_ENTERPRISE_TOKEN": TOKEN})

    def test_a_public_repository_needs_none(self):
        del self.env["GH_TOKEN"]
        self.assertIn("needs a token", self.refused("fetch", "acme/app"))
        self.github.private = False
        result = self.fetch()
        self.assertTrue(result["public"])
        self.assertEqual(result["warnings"][0]["code"], "no-token")

    def test_a_bad_one_is_named_by_its_source_alone(self):
        for token in ("expired-token", "two\nlines"):
            message = self.refused("fetch", "acme/app", env={"GH_TOKEN": token})
            self.assertIn("from GH_TOKEN", message)
            self.assertNotIn(token, message)

    def test_is_not_printed_even_if_the_server_echoes_it(self):
        self.github.fail("", refusal(401, f"Bearer {TOKEN} is not valid"))
        self.assertIn("Bearer *** is not valid", self.refused("fetch", "acme/app"))

    def test_is_not_stored_nor_is_anything_personal(self):
        self.add_runs(1)
        self.github.commit(DAY, {".github/workflows/ci.yml": WORKFLOW})
        self.add_runs(1, name=COMMIT_MESSAGE)  # as with run-name
        self.fetch()
        saved = "".join(path.read_text() for path in (self.folder / ".ciplan").rglob("*") if path.is_file())
        for secret in (TOKEN, EMAIL, COMMIT_MESSAGE, LOGIN):
            self.assertNotIn(secret, saved)

    def test_goes_to_no_other_origin(self):
        other = self.server()
        self.add_runs(1)
        self.github.fail("", refusal(301, "Moved", location=f"{other.url}/repos/acme/app"))
        self.assertIn("nowhere else", self.refused("fetch", "acme/app"))
        page = {"total_count": 2, "workflow_runs": list(self.github.runs.values())}
        elsewhere = Answer(200, page, {"Link": f'<{other.url}/more>; rel="next"'})
        self.github.fail(LIST, elsewhere, elsewhere)
        self.assertIn("nowhere else", self.refused("fetch", "acme/app"))
        proxy = other.url.removesuffix("/api/v3")
        self.fetch(env={"http_proxy": proxy, "ALL_PROXY": proxy})
        self.assertEqual(other.requests, [])


class Repository(FetchTest):
    def test_comes_from_the_git_remote_in_any_folder(self):
        self.assertIn("OWNER/REPO", self.refused("fetch"))
        self.git("init")
        self.git("remote", "add", "origin", "git@127.0.0.1:acme/app.git")
        (self.folder / "src").mkdir()
        self.assertEqual(self.json("fetch", cwd="src")["repository"], "acme/app")
        self.assertEqual(self.manifest()["default_branch"], "main")
        self.assertNotIn(".ciplan", self.git("status", "--porcelain"))

    def test_a_clone_of_a_fork_gets_the_runs_of_its_parent(self):
        self.github.parent = self.server()
        self.github.name = "someone/app"
        runs = {self.github.parent.add_run(days * DAY) for days in (1, 2)}
        self.git("init")
        self.git("remote", "add", "origin", "git@127.0.0.1:someone/app.git")
        self.assertIn("someone/app is a fork", self.ciplan("fetch").stderr)
        self.assertEqual((self.manifest()["repository"], self.with_jobs()), ("acme/app", runs))
        for how, env in ((["someone/app"], {}), ([], {"GITHUB_REPOSITORY": "someone/app"})):
            shutil.rmtree(self.folder / ".ciplan")
            self.assertIn("someone/app: 0 runs", self.ciplan("fetch", *how, env=env).stdout)

    def test_the_option_beats_the_variable(self):
        other = self.server()
        self.fetch("--api-url", other.url + "/")
        self.assertEqual((len(self.github.requests), other.requests[0].path), (0, "/repos/acme/app"))

    def test_follows_a_rename_with_its_history(self):
        old = self.github.add_run(2 * DAY)
        self.fetch()
        self.github.former_names, self.github.name = ["acme/app"], "acme/product"
        new = self.github.add_run(0)
        self.assertIn("is now acme/product", self.ciplan("fetch", "acme/app").stderr)
        self.assertEqual(self.with_jobs(), {old, new})
        self.assertEqual(self.json("fetch")["repository"], "acme/product")

    def test_keeps_another_repository_out_of_the_store(self):
        self.add_runs(1)
        self.fetch()
        self.github.name = "acme/product"
        self.assertIn("history of acme/app", self.refused("fetch", "acme/product"))
        self.github.former_names = ["acme/app"]
        self.ciplan("fetch", "acme/product")
        self.assertEqual(self.manifest()["former_names"], ["acme/app"])

    def test_saves_required_checks_and_keeps_them_when_it_may_not_read(self):
        required = {"contexts": ["lint"], "checks": [{"context": "lint"}, {"context": "docs"}]}
        rule = {"parameters": {"required_status_checks": [{"context": "test (0)"}]}}
        branch, rules = "/repos/acme/app/branches/main", "/repos/acme/app/rules/branches/main"
        self.github.documents = {
            branch: {"protected": True, "protection": {"required_status_checks": required}},
            rules: [{"type": "deletion"}, rule],
        }
        checks = ["docs", "lint", "test (0)"]
        self.assertEqual(self.fetch()["required_checks"], checks)
        self.github.faults = [("/branches/", lambda _: refusal(403, "Resource not accessible"))]
        self.assertEqual(self.fetch()["required_checks"], checks)
        self.github.faults = []
        self.github.documents = {f"{branch}/protection/required_status_checks": required}
        self.assertEqual(self.fetch()["required_checks"], checks[:2])
        self.github.documents = {branch: {"protected": False}, rules: []}
        self.assertEqual(self.fetch()["required_checks"], [])

    def test_saves_called_workflows_at_any_depth(self):
        calls = "on: [push, workflow_call]\njobs:\n  %s:\n    uses: %s\n"
        outer = "Acme/shared/.github/workflows/outer.yml"
        self.write(".github/workflows/ci.yml", calls % ("a", outer + "@release/v1"))
        self.write(".github/workflows/x.yml", calls % ("x", "acme/gone/.github/workflows/x.yml@v1"))
        contents = "/repos/Acme/shared/contents/.github/workflows/%s?ref=release/v1"
        self.github.documents = {
            contents % "outer.yml": (calls % ("b", "./.github/workflows/inner.yml")).encode(),
            contents % "inner.yml": WORKFLOW.replace("push", "workflow_call").encode(),
        }
        result = self.fetch()
        self.assertEqual(len(result["called_workflows"]), 2)
        self.assertIn("acme/gone", result["warnings"][0]["text"])
        jobs = self.json("expand", ".github/workflows/ci.yml")["workflows"][0]["jobs"]
        self.assertEqual([job["name"] for job in jobs], ["a / b / test (0)", "a / b / test (1)"])

    def test_writes_through_no_link_that_a_clone_brought(self):
        called = "acme/shared/.github/workflows/a.yml"
        self.write(".github/workflows/ci.yml", f"on: push\njobs:\n  a:\n    uses: {called}@v1\n")
        contents = "/repos/acme/shared/contents/.github/workflows/a.yml?ref=v1"
        self.github.documents = {contents: WORKFLOW.encode()}
        self.fetch()
        own = self.write("own.txt", "mine")
        for name in (f"remotes/{called}", "runs.jsonl"):
            link = self.folder / ".ciplan" / name
            link.unlink(missing_ok=True)
            link.symlink_to(own)
            self.assertIn(name, self.refused("fetch", "acme/app"))
            self.assertEqual(own.read_text(), "mine")
            self.github.add_run(0)


class OldRecords(FetchTest):
    def as_format_1(self) -> None:
        """Takes out what that format did not keep."""
        runs = list(self.stored().values())
        for run in runs:
            del run["workflow_id"], run["actor"]
            for job in run.get("jobs", []):
                job.pop("runner_hash", None)
                job["steps"] = [{"name": step["name"], "seconds": step["seconds"]} for step in job["steps"]]
        size = self.write(".ciplan/runs.jsonl", "".join(json.dumps(run) + "\n" for run in runs)).stat().st_size
        manifest = {**self.manifest(), "format": 1, "runs_bytes": size}
        del manifest["runs_crc32"], manifest["to_list_again"]
        self.write(".ciplan/store.json", json.dumps(manifest))

    def test_get_what_they_lack_and_stay_where_github_has_forgotten_them(self):
        first, second, expired = self.add_runs(3, jobs=2)
        self.github.jobs[first][0]["runner_name"] = "box-1"
        self.github.rerun_first_job(second, HOUR, seconds=200)
        self.fetch()
        whole, totals = self.stored(), self.totals()
        self.as_format_1()
        del self.github.runs[expired]
        self.assertEqual(self.fetch()["new_runs"], 0)
        self.assertEqual((self.manifest()["format"], self.totals()), (2, totals))
        self.assertEqual([self.stored()[id_] for id_ in (first, second)], [whole[first], whole[second]])
        self.fetch()
        self.assertEqual(len(self.github.asked(JOBS)), 1, "only the expired one is asked for again")

    def test_are_all_listed_again_after_an_upgrade_or_a_loss(self):
        ids = self.add_runs(1200)
        self.github.remaining = 60
        self.fetch()
        self.as_format_1()
        self.github.remaining = 60
        self.fetch()
        self.assertTrue(all("workflow_id" in run for run in self.stored().values()))
        rows = (self.folder / ".ciplan/runs.jsonl").read_text().splitlines(keepends=True)
        self.write(".ciplan/runs.jsonl", "".join(row for row in rows if str(ids[-1]) not in row))
        self.github.remaining = 60
        self.assertEqual(self.fetch()["warnings"][0]["code"], "bad-store")
        self.assertEqual(set(self.stored()), set(ids))


class PullRequests(FetchTest):
    def pull(self, number: int, opened: float, closed: float | None, **fields: Any) -> None:
        ago = lambda days: stamp(time.time() - days * DAY)
        head = {"ref": "fix", "sha": "f" * 40, "repo": {"full_name": "someone/app"}}
        times = {"created_at": ago(opened), "closed_at": closed and ago(closed), "updated_at": ago(closed or 0)}
        base = {"ref": "main", "sha": "b" * 40}
        self.github.pulls.append({"number": number, "head": head, "base": base, "labels": [], **times, **fields})

    def event(self, days: float, kind: str, label: str | None = None) -> None:
        event = {"event": kind, "created_at": stamp(time.time() - days * DAY), "issue": {"number": 2}}
        self.github.events.append(event | ({"label": {"name": label}} if label else {}))

    def test_each_run_gets_the_state_of_its_own_time(self):
        self.pull(1, opened=20, closed=15, base={"ref": "release"})
        self.pull(2, opened=10, closed=None, labels=[{"name": "full-ci"}])
        self.event(9.5, "labeled", "wip")
        self.event(8, "ready_for_review")
        self.event(7.5, "unlabeled", "wip")
        self.event(6, "labeled", "full-ci")
        fork = {"event": "pull_request", "head_branch": "fix", "head_repository": {"full_name": "someone/app"}}
        ids = [self.github.add_run(days * DAY, **fork) for days in (18, 9, 7)]
        ids.append(self.github.add_run(5 * DAY, **fork, head_sha="f" * 40))
        namesake = self.github.add_run(5 * DAY, event="pull_request", head_branch="fix")
        self.fetch()
        self.assertEqual(
            [self.stored()[id_]["pull_requests"][0] for id_ in ids],
            [
                {"number": 1, "base": {"ref": "release"}, "draft": False, "labels": []},
                {"number": 2, "base": {"ref": "main"}, "draft": True, "labels": ["wip"]},
                {"number": 2, "base": {"ref": "main"}, "draft": False, "labels": []},
                {"number": 2, "base": {"ref": "main", "sha": "b" * 40}, "draft": False, "labels": ["full-ci"]},
            ],
        )
        self.assertNotIn("pull_requests", self.stored()[namesake])

    def test_without_the_events_today_s_state_is_not_taken_for_the_run_s(self):
        self.pull(2, opened=10, closed=None, draft=True)
        run = self.github.add_run(DAY, event="pull_request", head_branch="fix", head_sha="f" * 40)
        self.github.faults = [("/issues/", lambda _: refusal(403, "Resource not accessible"))]
        self.assertEqual(self.fetch()["warnings"], [])
        self.assertEqual(self.stored()[run]["pull_requests"], [{"number": 2, "base": {}}])


CI, DOCS = ".github/workflows/ci.yml", ".github/workflows/docs.yml"
FOLDER, FILE = r"/contents/\.github/workflows$", r"/contents/.*\.yml$"


def version(number: int) -> str:
    return f"{WORKFLOW}# {number}\n"


class Versions(FetchTest):
    def saved(self, on_default_branch: bool) -> dict[str, dict[str, str]]:
        """The files' texts by commit."""
        folder = self.folder / ".ciplan/versions"
        index = json.loads((folder / "index.json").read_text())
        return {
            one["commit"]: {name: (folder / id_).read_text() for name, id_ in index["file_sets"][one["file_set"]].items()}
            for one in index["commits"]
            if ("on_default_branch_since" in one) == on_default_branch
        }

    def test_of_the_default_branch_cost_a_request_a_change_and_a_file(self):
        self.github.commit(90 * DAY, {CI: version(0), DOCS: WORKFLOW})
        expected = {self.github.commit(40 * DAY, {CI: version(1)}): version(1)}
        for number in range(250):
            changes = {50: {CI: version(2)}, 120: {CI: version(1)}}.get(number, {"README": str(number)})
            sha = self.github.commit(29 * DAY - number * 9000, changes)
            expected |= {sha: changes[CI]} if CI in changes else {}
        self.assertEqual(self.fetch()["new_workflow_files"], 3)
        saved = self.saved(on_default_branch=True)
        self.assertEqual({sha: files["ci.yml"] for sha, files in saved.items()}, expected)
        self.assertEqual([len(self.github.asked(kind)) for kind in ("/commits", FOLDER, FILE)], [4, 3, 3])
        self.fetch()
        self.assertEqual(self.github.asked("/contents/"), [])

    def test_a_merged_change_dates_from_its_merge(self):
        start = self.github.commit(50 * DAY, {CI: version(0)})
        merges = []
        for number in range(32):
            changes = {CI: version(1)} if number == 20 else {"README": str(number)}
            topic = self.github.commit(45 * DAY, changes, start, on_main=False)
            merge = self.github.commit((28 - number * 0.8) * DAY, changes, self.github.tip, topic)
            merges.append(merge)
        self.fetch()
        saved = self.saved(on_default_branch=True)
        changed = [sha for sha in self.github.commits if saved.get(sha, {}).get("ci.yml") == version(1)]
        self.assertEqual(changed[0], merges[20])
        self.assertLessEqual(len(self.github.asked(FOLDER)), 8)

    def test_of_a_deleted_branch_are_saved_and_those_of_the_clone_are_not(self):
        self.git("init")
        self.git("add", ".github")
        self.git("commit", "-m", "CI")
        own = self.git("rev-parse", "HEAD").strip()
        self.github.commits[own] = {**self.github.commits[self.github.commit(9 * DAY, {CI: WORKFLOW})], "sha": own}
        self.github.tip = own
        topic = self.github.commit(2 * DAY, {DOCS: version(7)}, on_main=False)
        for sha in (own, topic, topic, "0" * 40):
            self.github.add_run(DAY, head_sha=sha)
        self.fetch()
        self.assertEqual(self.saved(on_default_branch=False), {topic: {"ci.yml": WORKFLOW, "docs.yml": version(7)}})
        self.assertEqual([len(self.github.asked(kind)) for kind in (FOLDER, FILE)], [2, 1])

    def test_a_sample_keeps_room_for_the_commit_that_shows_a_new_job(self):
        self.github.commit(50 * DAY, {CI: version(0)})
        self.add_runs(200)
        topic = self.github.commit(2 * DAY, {CI: version(1)}, on_main=False)
        self.github.add_run(DAY, jobs=2, head_sha=topic, event="pull_request")
        self.github.remaining = 200
        self.assertFalse(self.fetch()["complete"])
        self.assertEqual(self.saved(on_default_branch=False), {topic: {"ci.yml": version(1)}})
        self.assertLessEqual(len(self.github.asked(FOLDER)), 3)

    def test_are_not_waited_for_once_all_the_jobs_are_there(self):
        self.add_runs(20)
        self.github.commit(50 * DAY, {CI: version(0)})
        self.github.remaining = 35
        self.assertTrue(self.fetch("--all")["complete"])
        self.assertEqual(len(self.github.requests), 35)

    def test_that_are_refused_or_damaged_cost_no_run(self):
        self.add_runs(2, head_sha=self.github.commit(50 * DAY, {CI: version(0)}))
        self.github.faults = [("/commits|/contents", lambda _: refusal(403, "Resource not accessible"))]
        self.assertIn("read access to contents", self.ciplan("fetch", "acme/app").stdout)
        self.assertEqual(len(self.github.asked("/commits|/contents")), 1)
        self.github.faults = []
        self.fetch()
        whole = self.saved(on_default_branch=True)
        (self.folder / ".ciplan/versions" / blob_id(version(0))).unlink()
        self.assertIn("bad-store", self.ciplan("report").stderr)
        self.fetch()
        self.assertEqual(self.saved(on_default_branch=True), whole)


class NoClone(FetchTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.rmtree(self.folder / ".github")
        action = "runs: {using: composite, steps: [{run: make tools, shell: sh}]}\n"
        self.files = {
            CI: WORKFLOW.replace("[{run", "[{uses: ./tools}, {uses: .//x}, {run"),
            DOCS: WORKFLOW.replace("CI", "Docs"),
            "tools/action.yaml": action,
            ".github/ciplan.yml": "runners: {ubuntu-latest: {usd-per-minute: 1}}\n",
        }
        self.add_runs(5, jobs=2, head_sha=self.github.commit(50 * DAY, self.files))
        self.copy = self.folder / ".cache/ciplan" / self.github.url.split("/")[2] / "acme/app"

    def test_one_command_reports_and_the_others_work_on_its_copy(self):
        done = self.ciplan("report", "acme/app", "--format", "json")
        self.assertEqual(json.loads(done.stdout)["totals"]["cost_usd"], 20)
        self.assertIn("acme/app: 5 runs", done.stderr)
        self.assertEqual({path: (self.copy / path).read_text() for path in self.files}, self.files)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {".cache", "bin"})
        self.assertEqual((self.folder / ".cache/ciplan").stat().st_mode & 0o777, 0o700)
        self.github.requests.clear()
        edit = self.json("diff", "Acme/App", "ci.yml", "--drop", "test (1)")
        self.assertEqual(edit["delta"]["billed_minutes"]["mean"], -10)
        self.ciplan("optimize", "acme/app")
        self.assertIn("needs a clone", self.refused("optimize", "acme/app", "--apply"))
        self.assertEqual(self.github.requests, [])

    def test_a_comparison_fetches_both_its_spans(self):
        self.github.add_run(45 * DAY, jobs=2)
        self.assertIn("acme/app: 6 runs", self.ciplan("report", "acme/app", "--compare", "30d", status=None).stderr)

    def test_a_repository_around_the_cache_is_not_the_copy_s(self):
        self.git("init", "-q")
        self.git("commit", "-q", "--allow-empty", "-m", "dotfiles")
        self.assertIn("nothing to compare with", self.refused("diff", "acme/app"))

    def test_report_and_fetch_bring_the_copy_up_to_date(self):
        self.assertEqual(self.json("simulate", "acme/app")["totals"]["runs"], 5)
        self.github.add_run(0)
        self.github.commit(0, {DOCS: None})
        self.assertEqual(self.json("report", "acme/app")["totals"]["runs"], 6)
        self.assertFalse((self.copy / DOCS).exists())
        self.github.add_run(0)
        self.fetch("--all")
        self.assertEqual(self.json("simulate", "acme/app")["totals"]["runs"], 7)

    def test_goes_on_after_a_rate_limit_and_says_what_it_rests_on(self):
        self.add_runs(80)
        del self.env["GH_TOKEN"]
        self.github.private, self.github.remaining = False, 60
        self.assertRegex(self.ciplan("report", "acme/app").stderr, r"(?s)85 runs.*sample of 4\d runs.*--all")
        self.assertIn("old-copy", self.ciplan("report", "acme/app").stderr)
        self.github.remaining = 60
        self.assertEqual(self.json("report", "acme/app")["totals"]["runner_seconds"], 90 * 90)
        self.assertEqual(len(self.github.asked(JOBS)), 85)

    def test_an_interrupted_copy_is_finished_first(self):
        self.github.faults = [(JOBS, lambda _: refusal(500, "Down", retry_after=0))]
        self.assertIn("could not be fetched", self.refused("report", "acme/app"))
        self.github.faults = []
        self.assertEqual(self.json("simulate", "acme/app")["totals"]["billed_minutes"], 20)

    def test_a_path_is_never_asked_for(self):
        self.write("ci/other.yml", WORKFLOW)
        for path in ("ci/typo", "workflows/ci.yml", ".github/workflows"):
            self.refused("report", path)
        self.assertEqual(self.github.requests, [])
        self.assertIn("Check the name", self.refused("report", "acme/other"))


class Program(FetchTest):
    def test_draws_a_bar_only_on_a_terminal(self):
        self.add_runs(3)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.start("fetch", "acme/app", stderr=terminal)
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while piece := os.read(screen, 4096):
                shown += piece
        self.assertEqual(process.wait(), 0)
        self.assertRegex(shown, rb"\[#+-+\] jobs of 1 of 3 runs.*\r\033\[K$")
        self.github.add_run(0)
        self.assertEqual(self.ciplan("fetch", "acme/app").stderr, "")

    def test_only_the_helper_is_linked_to_libcurl(self):
        self.assertNotIn(b"curl_easy_init", Path(CIPLAN).read_bytes())
        self.assertIn(b"curl_easy_init", Path(CIPLAN + "-fetch").read_bytes())

    def test_a_missing_helper_is_named(self):
        alone = shutil.copy(CIPLAN, self.folder / "bin")
        done = subprocess.run(
            [alone, "fetch", "acme/app"], cwd=self.folder, env=self.env, capture_output=True
        )
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"ciplan-fetch", done.stderr)


if __name__ == "__main__":
    unittest.main()
