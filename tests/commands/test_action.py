"""The action, the pre-commit hook and the recipes of docs/ci.md, against a loopback stand-in for GitHub."""

import base64
import http.server
import json
import re
import shutil
import subprocess
import threading
import time
import unittest
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from composite import Job, read_action
from fake_github import stamp
from harness import CIPLAN, ROOT, CommandTest

MANUAL = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
WORKFLOW = ".github/workflows/ci.yml"
MARKER = "<!-- ciplan check -->"
BOT = {"login": "github-actions[bot]", "type": "Bot"}


def block_with(text):
    return next(block for block in re.findall(r"(?ms)^```\w+\n(.*?)^```", MANUAL) if text in block)


def workflow(legs):
    return ("name: CI\non: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n"
            f"    strategy:\n      matrix:\n        n: [{legs}]\n    steps:\n      - run: make\n")


def recorded_runs():
    """Synthetic: two a day, each with two legs of ten minutes."""
    for number in range(1, 41):
        at = time.time() - number * 43200
        jobs = [{"id": number * 10 + leg, "run_id": number, "name": f"test ({leg})", "status": "completed",
                 "conclusion": "success", "labels": ["ubuntu-latest"], "runner_name": "r", "created_at": stamp(at),
                 "started_at": stamp(at), "completed_at": stamp(at + 600)} for leg in (1, 2)]
        yield {"id": number, "name": "CI", "path": WORKFLOW, "event": "pull_request", "head_branch": f"b{number}",
               "head_sha": f"{number:040x}", "status": "completed", "conclusion": "success", "run_attempt": 1,
               "created_at": stamp(at), "updated_at": stamp(at + 600)}, jobs


class GitHub(http.server.BaseHTTPRequestHandler):
    def answer(self, path, query, body):
        server = self.server
        if self.command != "GET" and not server.may_write:
            return 403, {"message": "Resource not accessible by integration"}
        if path == "":
            return 200, {"full_name": "o/r", "default_branch": "main", "private": True}
        if path == "/actions/runs" and server.runs:
            since, until = (moment[:19] for moment in query.get("created", ["0..9"])[0].split(".."))
            runs = [run for run, _ in server.runs if since <= run["created_at"][:19] <= until]
            return 200, {"total_count": len(runs), "workflow_runs": runs}
        if found := re.fullmatch(r"/actions/runs/(\d+)/jobs", path):
            server.job_requests += 1
            return 200, {"total_count": 2, "jobs": server.runs[int(found[1]) - 1][1]}
        if path == "/issues/7/comments" and self.command == "GET":
            return 200, server.comments[100 * (int(query["page"][0]) - 1):][:100]
        if path == "/issues/7/comments":
            server.comments.append({"id": len(server.comments), "user": BOT, **body})
            return 201, {}
        if found := re.fullmatch(r"/issues/comments/(\d+)", path):
            server.comments[int(found[1])].update(body)
            return 200, {}
        return 404, {"message": "Not Found"}

    def serve_git(self, url):
        """The origin, as a private repository."""
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"x-access-token:not-a-token").decode():
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            return self.end_headers()
        env = {**self.server.git_env, "GIT_HTTP_EXPORT_ALL": "1", "REQUEST_METHOD": self.command, "PATH_INFO": url.path,
               "QUERY_STRING": url.query, "CONTENT_TYPE": self.headers.get("Content-Type", ""), "GIT_PROTOCOL": "version=2"}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + subprocess.run(["git", "http-backend"], env=env, input=body, capture_output=True).stdout)

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path.startswith("/origin/"):
            return self.serve_git(url)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, reply = 401, {"message": "Bad credentials"}
        if self.headers["Authorization"] == "Bearer not-a-token":
            status, reply = self.answer(url.path.removeprefix("/repos/o/r"), parse_qs(url.query), body)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


class HostedTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.github = http.server.ThreadingHTTPServer(("127.0.0.1", 0), GitHub)
        vars(self.github).update(runs=list(recorded_runs()), comments=[], may_write=True, job_requests=0,
                                 git_env={**self.env, "GIT_PROJECT_ROOT": str(self.folder)})
        threading.Thread(target=self.github.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(self.github.server_close)
        self.addCleanup(self.github.shutdown)
        self.env["CIPLAN_RELEASES"] = ""
        self.env["GITHUB_API_URL"] = f"http://127.0.0.1:{self.github.server_port}"
        self.git("init", "-q", "origin")
        self.base = self.commit("1, 2")

    def commit(self, legs):
        self.write(f"origin/{WORKFLOW}", workflow(legs))
        self.git("add", "-A", cwd="origin")
        self.git("commit", "-q", "--allow-empty", "-m", "Edit", cwd="origin")
        return self.id_of("HEAD")

    def id_of(self, revision):
        return self.git("rev-parse", revision, cwd="origin").strip()


class ActionTest(HostedTest):
    def job(self, event_name, event, revision, **env):
        """With a checkout of one commit, as actions/checkout leaves it, and the program in the cache."""
        shutil.rmtree(self.folder / "work", ignore_errors=True)
        self.git("init", "-q", "work")
        self.git("remote", "add", "origin", f"file://{self.folder}/origin", cwd="work")
        self.git("fetch", "-q", "--depth=1", "origin", revision, cwd="work")
        self.git("checkout", "-q", "FETCH_HEAD", cwd="work")
        env = {**self.env, "GITHUB_EVENT_NAME": event_name, "GITHUB_REPOSITORY": "o/r", "GITHUB_SHA": self.id_of(revision),
               "GITHUB_SERVER_URL": self.env["GITHUB_API_URL"], **env}
        event = {"repository": {"default_branch": "main"}, **event}

        def new_job():
            return Job(ROOT, *(self.folder / name for name in ("work", "temp", "cache")), env, event)

        if not (self.folder / "cache").exists():
            key = new_job().run(last_step="Name the caches").look_up("steps.keys.outputs.program")
            (self.folder / "cache" / key / "bin").mkdir(parents=True)
            (self.folder / "cache" / key / "bin/ciplan").symlink_to(CIPLAN)
        return new_job()

    def origin(self, *command):
        self.git(*command, cwd="origin")

    def assertJudges(self, job, base, status, inputs=None):
        """The job compares with `base`, and finds a dear change if `status` is 1, else none."""
        job.run({"max-cost-increase": "10%", "comment": "false", **(inputs or {})})
        self.assertEqual((job.status, job.outputs["changed"]), (status, json.dumps(status == 1)), job.log)
        self.assertIn(base[:7], job.summary)
        self.assertEqual(self.git("status", "--porcelain", "-uno", cwd="work"), "")
        return job


class Action(ActionTest):
    def pull_request(self, legs, inputs=None):
        self.git("checkout", "-q", "-B", "topic", self.base, cwd="origin")
        head = self.commit(legs)
        self.git("checkout", "-q", "-B", "merge", "main", cwd="origin")
        self.git("merge", "-q", "--no-ff", "-m", "Merge", "topic", cwd="origin")
        request = {"number": 7, "head": {"sha": head}, "base": {"sha": self.base, "ref": "main"}}
        return self.job("pull_request", {"pull_request": request}, "merge").run(inputs)

    def test_a_dear_change_fails_and_its_fix_updates_the_comment(self):
        job = self.pull_request("1, 2, 3", {"max-cost-increase": "10%\n1000usd\n"})
        self.assertEqual((job.status, job.outputs["passed"], job.outputs["changed"]), (1, "false", "true"), job.log)
        self.assertAlmostEqual(float(job.outputs["cost-change-percent"]), 50, delta=15)  # the leg is estimated
        self.assertNotIn("", job.outputs.values())
        self.assertRegex(job.log, rf"(?m)^::error .*file={WORKFLOW}")
        self.assertNotIn("not-a-token", job.log)
        [comment] = self.github.comments
        self.assertIn(job.summary, comment["body"])
        self.assertEqual((len(job.saved), self.github.job_requests), (1, 40))

        job = self.pull_request("1, 2", {"max-cost-increase": "10%"})
        self.assertEqual((job.status, job.outputs["passed"]), (0, "true"), job.log)
        [comment] = self.github.comments
        self.assertIn(job.summary, comment["body"])
        self.assertEqual(self.github.job_requests, 40, "the history came from the cache")

    def test_no_change_starts_no_comment(self):
        job = self.pull_request("1, 2")
        self.assertEqual((job.status, job.outputs["changed"], self.github.comments), (0, "false", []), job.log)

    def test_only_its_own_comment_is_updated_on_any_page(self):
        pasted = {"user": {"login": "someone", "type": "User"}, "body": MARKER}
        self.github.comments += [*({"id": i, **pasted} for i in range(150)), {"id": 150, "user": BOT, "body": MARKER}]
        self.pull_request("1, 2, 3")
        self.assertEqual([comment["id"] for comment in self.github.comments if comment["body"] != MARKER], [150])

    def test_a_fork_is_gated_without_a_comment(self):
        self.github.may_write = False
        name = "test (2)"
        job = self.pull_request("1", {"require": f"test (1)\r\n{name}\r\n"})
        self.assertEqual((job.status, json.loads(job.outputs["checks-removed"])), (1, [name]), job.log)
        self.assertIn("::notice title=ciplan::No comment", job.log)
        self.assertIn(name, job.summary.replace("\\", ""))
        job = self.pull_request("1", {"require": name, "warn-only": "true"})
        self.assertEqual((job.status, job.outputs["passed"]), (0, "false"), job.log)

    def test_without_history_a_budget_never_passes_silently(self):
        self.github.runs = []
        for policy, status in (("fail", 2), ("warn", 0)):
            job = self.pull_request("1, 2, 3", {"max-cost-increase": "10%", "if-no-history": policy, "comment": "false"})
            self.assertEqual((job.status, job.outputs["cost-change-usd"]), (status, ""), job.log)
            self.assertIn("New runs could not be fetched", job.log)
        self.assertEqual(self.github.comments, [])

    def test_an_input_is_never_a_command(self):
        job = self.pull_request("1, 2", {"max-cost": "$(touch ran)\"; touch ran #", "base": "--help"})
        self.assertEqual((job.status, list(self.folder.rglob("ran"))), (2, []), job.log)
        self.assertEqual(len(self.github.comments), 1)

    def test_a_policy_that_pins_actions_by_commit_allows_its_steps(self):
        used = [step["uses"] for step in read_action(ROOT)["runs"]["steps"] if "uses" in step]
        self.assertTrue(used)
        for action in used:
            self.assertRegex(action, "^actions/.*@[0-9a-f]{40}$")

    def test_the_manual_names_every_input_and_output(self):
        action = read_action(ROOT)
        for name in (*action["inputs"], *action["outputs"]):
            self.assertIn(f"`{name}`", MANUAL)

    @unittest.skipUnless(shutil.which("actionlint"), "needs actionlint")
    def test_actionlint_takes_the_example(self):
        """As a local action, so that the names of inputs and outputs are checked too."""
        shutil.copy(ROOT / "action.yml", self.folder / "origin")
        example = block_with("uses: OWNER/ciplan")
        local = example.replace("OWNER/ciplan@main", "./")
        for text, status in ((example, 0), (local, 0), (local.replace("outputs.verdict", "outputs.none"), 1)):
            self.write(f"origin/{WORKFLOW}", text)
            done = subprocess.run(["actionlint"], cwd=self.folder / "origin", env=self.env, capture_output=True, text=True)
            self.assertEqual(done.returncode, status, done.stdout)


class Pushes(ActionTest):
    NONE = "0" * 40

    def push(self, branch, before, first=None):
        commits = [{"id": first}] if first else []
        return self.job("push", {"ref": f"refs/heads/{branch}", "before": before, "commits": commits}, branch)

    def test_all_commits_of_a_push_count(self):
        self.commit("1, 2, 3")
        self.commit("1, 2, 3")
        self.assertJudges(self.push("main", self.base), self.base, 1)
        self.assertJudges(self.job("merge_group", {"merge_group": {"base_sha": self.base}}, "main"), self.base, 1, {"comment": "true"})
        self.assertEqual(self.github.comments, [])

    def test_a_new_branch_is_held_against_where_it_left_the_default_one(self):
        self.origin("branch", "topic")
        for _ in range(20):
            self.commit("1")
        self.origin("checkout", "-q", "topic")
        self.commit("1, 2")
        self.assertJudges(self.push("topic", self.NONE), self.base, 0)
        dear = self.commit("1, 2, 3")
        self.commit("1, 2, 3")
        self.assertJudges(self.push("topic", self.NONE), self.base, 1)
        self.assertJudges(self.push("topic", dear), dear, 0)

    def test_what_a_rebase_or_merge_brings_is_not_this_change(self):
        self.origin("checkout", "-qb", "topic")
        before = self.commit("1, 2")
        self.origin("checkout", "-q", "main")
        main = self.commit("1, 2, 3")
        for update in (["rebase", "-q", "main"], ["merge", "-q", "--no-edit", "main"]):
            self.origin("checkout", "-qB", "topic", before)
            self.origin(*update)
            self.assertJudges(self.push("topic", before), main, 0)

    def test_a_commit_before_that_is_gone(self):
        first = self.commit("1, 2, 3")
        self.commit("1, 2, 3")
        job = self.assertJudges(self.push("main", "1" * 40, first), self.base, 1)
        self.assertIn("::warning title=ciplan::The commit before this push is gone", job.log)
        self.assertJudges(self.push("main", "1" * 40), first, 0)
        self.origin("branch", "topic")
        self.assertJudges(self.push("topic", "1" * 40), self.id_of("main"), 0)

    def test_the_first_push_of_a_repository_adds_its_workflows(self):
        job = self.push("main", self.NONE, self.base).run()
        self.assertEqual((job.status, job.outputs["changed"]), (0, "true"), job.log)

    def test_a_checkout_of_another_commit_than_the_pushed_one(self):
        self.origin("checkout", "-qb", "topic")
        pushed = self.commit("1, 2, 3")
        self.assertJudges(self.job("push", {"ref": "refs/heads/topic", "before": self.NONE}, "main", GITHUB_SHA=pushed), self.base, 1)

    def test_an_event_without_a_change_says_so(self):
        job = self.assertJudges(self.job("schedule", {"repository": None}, "main"), self.base, 0)
        self.assertIn("::notice title=ciplan::This event has no change", job.log)
        self.origin("checkout", "-qb", "topic")
        self.commit("1, 2, 3")
        self.origin("checkout", "-q", "main")
        self.assertJudges(self.job("issue_comment", {"repository": None}, "topic", GITHUB_SHA=self.base), self.base, 1)
        self.assertJudges(self.job("workflow_dispatch", {}, "topic"), self.base, 1, {"base": "main"})


class Checkouts(ActionTest):
    """A pull request adds a leg, and its target has moved on since the event's word for it."""

    def setUp(self):
        super().setUp()
        self.origin("checkout", "-qb", "topic")
        self.request = {"number": 7, "head": {"sha": self.commit("1, 2, 3")}, "base": {"sha": self.base, "ref": "main"}}
        self.origin("checkout", "-q", "main")
        self.write("origin/.github/workflows/other.yml", workflow("1").replace("CI", "Other").replace("test:", "other:"))
        self.target = self.commit("1, 2")
        self.origin("checkout", "-qb", "merge")
        self.origin("merge", "-q", "--no-edit", "topic")

    def checkout(self, revision, event="pull_request", **env):
        return self.job(event, {"pull_request": self.request}, revision, **env)

    def test_any_checkout_gives_the_change_merged_into_the_target(self):
        for event, revision in (("pull_request_target", "main"), ("pull_request_target", "topic"), ("pull_request", "topic"),
                                ("pull_request_review", "merge")):
            with self.subTest(event=event, revision=revision):
                job = self.assertJudges(self.checkout(revision, event), self.target, 1)
                self.assertNotIn("other.yml", job.summary)
        self.assertJudges(self.checkout("main", "pull_request_target"), self.target, 1, {"base": "main"})

    def test_a_pull_request_in_conflict_or_merged_is_judged_by_its_own_commits(self):
        self.origin("checkout", "-q", "main")
        self.commit("4, 5")
        self.assertJudges(self.checkout("main", "pull_request_target"), self.base, 1)
        self.commit("1, 2, 3")
        self.request["merged"] = True
        self.assertJudges(self.checkout("main"), self.base, 1)

    def test_a_container_without_persisted_credentials(self):
        job = self.checkout("merge", GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
        self.git("remote", "set-url", "origin", f"{self.env['GITHUB_API_URL']}/origin", cwd="work")
        self.assertNotEqual(subprocess.run(["git", "status"], cwd=job.workspace, env=job.env, capture_output=True).returncode, 0)
        self.assertNotIn("not-a-token", self.assertJudges(job, self.target, 1).log)

    def test_a_sparse_checkout_deletes_no_workflow(self):
        job = self.checkout("merge")
        self.git("sparse-checkout", "set", "src", cwd="work")
        self.assertJudges(job, self.target, 1)

    def test_what_cannot_be_compared_says_in_one_line_what_to_change(self):
        for lost, advice in ((self.folder / "work/.git", "install git"), (None, "fetch-depth: 0")):
            for inputs, status, level in (({}, 2, "error"), ({"warn-only": "true"}, 0, "warning")):
                job = self.checkout("merge")
                self.git("remote", "set-url", "origin", str(self.folder / "gone"), cwd="work")
                if lost:
                    shutil.rmtree(lost)
                job.run(inputs)
                self.assertEqual((job.status, job.outputs["passed"]), (status, "false"), job.log)
                self.assertRegex(job.log, f"(?m)^::{level} title=ciplan::.*{advice}")
                self.assertNotIn("No change", job.summary)


class Recipes(HostedTest):
    def sh(self, *command, cwd="work", **env):
        env = {**self.env, "PATH": f"{Path(CIPLAN).parent}:{self.env['PATH']}", **env}
        return subprocess.run(command, cwd=self.folder / cwd, env=env, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True)

    def clone_with_settings(self, settings):
        self.write("origin/.github/ciplan.yml", settings)
        self.commit("1, 2")
        self.git("clone", "-q", "origin", "work")

    def test_the_hooks_see_a_deleted_workflow_and_nothing_unstaged(self):
        self.clone_with_settings("budgets:\n  require: [test (2)]\n")
        entry = re.search(r"entry: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())[1]
        hooks = ([ROOT / entry], ["sh", "-c", block_with("#!/bin/sh")])
        self.write(f"work/{WORKFLOW}", workflow("1"))
        for hook in hooks:
            done = self.sh(*hook)
            self.assertEqual((done.returncode, done.stdout), (0, ""))
        self.git("rm", "-qf", WORKFLOW, cwd="work")
        for hook in hooks:
            done = self.sh(*hook)
            self.assertEqual(done.returncode, 1, done.stdout)
            self.assertIn("test (2)", done.stdout)

    def test_a_linked_worktree_refuses_what_the_main_checkout_does(self):
        self.clone_with_settings("budgets:\n  max-cost-increase: 10%\n")
        self.assertEqual(self.sh("ciplan", "fetch", "o/r", GH_TOKEN="not-a-token").returncode, 0)
        self.write("work/.git/hooks/pre-commit", f"#!/bin/sh\nexec '{ROOT}/packaging/pre-commit-hook'\n").chmod(0o755)
        self.git("worktree", "add", "-q", "../linked", cwd="work")
        for checkout in ("work", "linked"):
            self.write(f"{checkout}/{WORKFLOW}", workflow("1, 2, 3"))
            done = self.sh("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-am", "Dear", cwd=checkout)
            self.assertEqual(done.returncode, 1, done.stdout)
            self.assertIn("over max-cost-increase 10%", " ".join(done.stdout.split()))

    def test_the_hook_looks_at_a_local_action_where_there_are_workflows(self):
        self.clone_with_settings("")
        self.write("work/tools/action.yml", "runs: {using: composite, steps: []}\n")
        self.git("add", "-A", cwd="work")
        self.assertIn("Passed", self.sh(ROOT / "packaging/pre-commit-hook").stdout)
        self.git("rm", "-q", WORKFLOW, cwd="work")
        self.git("commit", "-qm", "No workflows", WORKFLOW, cwd="work")
        done = self.sh(ROOT / "packaging/pre-commit-hook")
        self.assertEqual((done.returncode, done.stdout), (0, ""))

    def test_other_ci_systems(self):
        self.clone_with_settings("budgets:\n  max-cost-increase: 10%\n")
        self.write(f"work/{WORKFLOW}", workflow("1, 2, 3"))
        self.git("commit", "-qam", "Add a leg", cwd="work")
        done = self.sh("sh", "-ec", block_with("$TARGET"), TARGET="main", REPOSITORY="o/r", GH_TOKEN="not-a-token")
        self.assertEqual(done.returncode, 1, done.stdout)
        self.assertIn("over max-cost-increase 10%", (self.folder / "work/ciplan.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
