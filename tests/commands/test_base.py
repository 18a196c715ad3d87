"""The base of diff and check, in a real git repository."""

import json
import re
import shlex
import subprocess
import unittest

from harness import CIPLAN
from recordings import HOUR, stamp
from reviewing import CI, GATED, MAC_LEG, NO_MAC, SETTINGS, WORKFLOW, ReviewTest, run, usual_jobs


class GitTest(ReviewTest):
    def setUp(self):
        super().setUp()
        self.write(".gitignore", "/*\n!/.github\n!/src\n!/docs\n")
        self.write(SETTINGS, f"budgets:\n  require: ['{MAC_LEG}']\n")
        self.git("init", "-q")
        self.main = self.commit()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD").strip()

    def assertCompares(self, commit, saved, *args, **how):
        """Both commands take `commit` for the base; check fails if the macOS leg is gone."""
        for command in ("diff", "check"):
            status = int(command == "check" and saved > 0)
            result = self.json(command, *self.recorded, *args, status=status, **how)
            self.assertEqual(result["base"]["commit"], commit)
            self.assertSaves(result, saved)
        return result

    def follow_advice(self, message, cwd):
        self.git(*shlex.split(re.search(r'"git (fetch [^"]*)"', message)[1]), cwd=cwd)


class GitStates(GitTest):
    def test_unstaged_staged_committed_and_shallow(self):
        self.git("checkout", "-qb", "topic")
        self.assertFalse(self.assertCompares(self.main, 0)["changed"])

        self.edit(*NO_MAC)
        self.assertCompares(self.main, 18.6)
        self.assertCompares(self.main, 18.6, cwd=".github/workflows")
        self.assertCompares(self.main, 0, "--staged")
        self.assertIn(f"Working tree against HEAD ({self.main[:7]}).", self.ciplan("diff").stdout)

        self.git("add", "-A")
        self.write(CI, WORKFLOW)
        self.assertCompares(self.main, 18.6, "--staged")
        self.assertCompares(self.main, 0)

        self.git("checkout", "-q", "--", CI)
        topic = self.commit()
        self.git("checkout", "-q", "main")
        self.edit(*GATED)
        self.commit()
        self.git("checkout", "-q", "topic")
        self.write(".github/workflows/.ci.yml.swp", "an editor's")
        result = self.assertCompares(self.main, 18.6)
        self.assertEqual(result["base"]["label"], f"the merge base with main ({self.main[:7]})")
        self.assertCompares(self.main, 18.6, "--base", "HEAD~1")
        self.assertEqual(self.json("diff", "--staged")["base"]["commit"], topic)

        self.git("checkout", "-q", "main")
        self.git("clone", "-q", "--depth=1", "-b", "topic", self.folder.as_uri(), "shallow")
        for args in (["diff"], ["check"], ["diff", "--base", "HEAD~1"]):
            self.assertRegex(self.refused(*args, cwd="shallow"), "is shallow.*git fetch .*fetch-depth: 0")
        self.follow_advice(self.refused("check", cwd="shallow"), "shallow")
        self.assertCompares(self.main, 18.6, cwd="shallow")

    def test_new_deleted_and_moved_files(self):
        self.write(".github/workflows/new.yaml", WORKFLOW.replace("CI", "New"))
        self.assertEqual(self.json("diff")["workflows_added"], [".github/workflows/new.yaml"])
        self.git("clean", "-qf")
        self.git("mv", CI, ".github/workflows/moved.yml")
        self.assertEqual(self.assertCompares(self.main, 0, "--staged")["workflows_renamed"], ["ci.yml to moved.yml"])
        self.git("rm", "-qf", ".github/workflows/moved.yml")
        self.assertCompares(self.main, 20.76)
        self.assertCompares(self.main, 20.76, CI)

    def test_a_change_cannot_drop_its_own_required_check(self):
        (self.folder / SETTINGS).unlink()
        self.edit(*NO_MAC)
        self.assertCompares(self.main, 18.6)

    def test_an_edit_option_starts_from_the_files_as_they_are(self):
        self.edit(*NO_MAC)
        self.assertSaves(self.json("diff", *self.recorded, "--drop", "lint"), 0.36)
        self.assertSaves(self.json("diff", *self.recorded, "--drop", "lint", "--base", "HEAD"), 18.96)

    def test_as_a_hook_it_sees_what_commit_all_is_about_to_stage(self):
        self.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {shlex.quote(CIPLAN)} check --staged\n").chmod(0o755)
        self.edit(*GATED)
        self.git("commit", "-qam", "Harmless")
        self.edit(*NO_MAC)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", *identity, "commit", "-qam", "Blocks"], cwd=self.folder, env=self.env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("Blocks merges.", done.stderr)

    def test_a_file_that_is_only_intended_is_not_staged(self):
        self.write(".github/workflows/new.yml", WORKFLOW.replace("CI", "New"))
        self.git("add", "-N", ".github/workflows/new.yml")
        self.assertFalse(self.assertCompares(self.main, 0, "--staged")["changed"])

    def test_an_edit_of_a_local_action_is_uncommitted_too(self):
        self.git("checkout", "-qb", "topic")
        topic = self.commit()
        self.write("src/set-up/action.yml", "runs: {using: composite, steps: []}\n")
        self.assertCompares(topic, 0)

    def test_what_a_merge_of_the_default_branch_brings_is_not_this_change(self):
        self.git("checkout", "-qb", "topic")
        self.edit("make lint", "make lint # mine")
        self.commit()
        self.git("checkout", "-q", "main")
        self.edit("make lint", "make lint # theirs")
        self.edit(*GATED)
        main = self.commit()
        for into, merged in (("topic", "main"), ("main", "topic")):
            self.git("checkout", "-qf", into)
            with self.assertRaises(AssertionError, msg="no conflict"):
                self.git("merge", merged)
            self.assertRegex(self.refused("check", "--staged"), "ci.yml.*in conflict")
            self.git("checkout", "-q", main, "--", CI)
            for args in ([], ["--staged"]):
                self.assertFalse(self.assertCompares(main, 0, *args)["changed"])

    def test_a_fork_that_is_behind_the_project(self):
        self.git("clone", "-q", ".", "fork")
        self.edit(*NO_MAC)
        main = self.commit()
        for name in ("upstream", "project"):
            self.git("clone", "-q", "fork", name)
            self.git("remote", "add", "-f", name, str(self.folder), cwd=name)
            if name != "upstream":
                self.git("branch", "-qu", f"{name}/main", cwd=name)
            self.git("checkout", "-qb", "topic", f"{name}/main", cwd=name)
            self.git("commit", "-q", "--allow-empty", "-m", "Mine", cwd=name)
            result = self.json("diff", cwd=name)
            self.assertEqual((result["base"]["commit"], result["changed"]), (main, False))

    def test_a_repository_without_git_says_so(self):
        self.assertIn("git cannot read this repository", self.refused("diff", env={"PATH": "/nowhere"}))

    def test_an_edit_that_mends_a_workflow_can_pass(self):
        self.edit("jobs:", "jobs: [")
        self.commit()
        self.write(CI, WORKFLOW)
        result = self.json("check", *self.recorded)
        self.assertIn("base-has-errors", self.codes(result, "warnings"))
        self.assertEqual(result["pull_request_jobs"], {"before": 0, "after": 3})

    def test_the_first_commit(self):
        self.git("checkout", "-q", "--orphan", "fresh")
        self.assertEqual(self.json("check", "--staged")["workflows_added"], [CI])

    def test_a_default_branch_of_any_name(self):
        self.git("branch", "-m", "stable")
        self.assertIn("--base HEAD~1", self.refused("diff"))
        self.git("clone", "-q", ".", "clone")
        self.edit(*NO_MAC, f"clone/{CI}")
        self.git("commit", "-qam", "Change", cwd="clone")
        self.assertCompares(self.main, 18.6, cwd="clone")

    def test_a_revision_is_never_an_option_of_gits(self):
        self.assertIn("no such revision", self.refused("diff", "--base=--output=written"))
        self.assertFalse((self.folder / "written").exists())

    def test_a_path_filter_is_judged_on_the_commits_that_git_has(self):
        self.env["GIT_COMMITTER_DATE"] = stamp(-HOUR)
        self.git("commit", "-q", "--amend", "--no-edit")
        runs = []
        for number, folder in enumerate(["src", "docs", "docs"]):
            self.git("checkout", "-qb", f"topic-{number}", "main")
            self.write(f"{folder}/file", str(number))
            runs.append(run(number, usual_jobs(), head_sha=self.commit()))
        self.git("checkout", "-q", "main")
        self.history(runs)
        result = self.json("diff", *self.recorded, "--set", "on.pull_request.paths=[src/**]")
        self.assertEqual((result["before"]["runs"], result["after"]["runs"]), (3, 1))


class PullRequests(GitTest):
    """As actions/checkout leaves them: a test merge, without its parents."""

    def setUp(self):
        super().setUp()
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.git("checkout", "-qb", "topic")
        self.edit(*NO_MAC)
        self.topic = self.commit()
        self.git("checkout", "-q", "main")
        self.edit("name: CI", "# Moved on\nname: CI")
        self.target = self.commit()
        self.git("checkout", "-qb", "merge")
        self.git("merge", "-q", "--no-ff", "--no-edit", "topic")

    def checkout(self, branch, event, payload):
        self.git("clone", "-q", "--depth=1", "-b", branch, self.folder.as_uri(), "work")
        self.env.update(GITHUB_EVENT_NAME=event, GITHUB_EVENT_PATH=str(self.write("event.json", json.dumps(payload))))

    def request(self, base):
        return {"pull_request": {"base": {"ref": "main", "sha": base}, "head": {"sha": self.topic}}}

    def test_the_base_is_what_was_merged_even_if_the_event_names_an_older_one(self):
        self.checkout("merge", "pull_request", self.request(self.main))
        message = self.refused("check", cwd="work")
        self.assertIn("fetch-depth: 2", message)
        self.follow_advice(message, "work")
        self.assertCompares(self.target, 18.6, cwd="work")

    def test_a_checkout_of_the_branch_itself(self):
        self.checkout("topic", "pull_request", self.request(self.target))
        self.follow_advice(self.refused("check", cwd="work"), "work")
        self.assertCompares(self.target, 18.6, cwd="work")
        self.git("fetch", "-q", "--unshallow", "origin", "main", "topic", cwd="work")
        self.assertIn("behind-target", self.codes(self.json("diff", cwd="work"), "warnings"))

    def test_without_a_payload_the_target_is_known_by_name(self):
        self.checkout("topic", "pull_request", {})
        self.env["GITHUB_BASE_REF"] = "main"
        self.follow_advice(self.refused("check", cwd="work"), "work")
        self.assertCompares(self.target, 18.6, cwd="work")

    def test_a_checkout_of_the_target_does_not_pass_as_unchanged(self):
        self.checkout("main", "pull_request_target", {})
        self.git("fetch", "-q", "--unshallow", cwd="work")
        for event in ("pull_request_target", "pull_request", "pull_request_review"):
            for base in (self.target, self.main):
                self.write("event.json", json.dumps(self.request(base)))
                self.assertIn("the target itself", self.refused("check", cwd="work", env={"GITHUB_EVENT_NAME": event}))
        self.edit(*NO_MAC, f"work/{CI}")
        self.assertCompares(self.target, 18.6, cwd="work")

    def test_a_review_has_the_pull_requests_base(self):
        self.checkout("merge", "pull_request_review", self.request(self.main))
        self.follow_advice(self.refused("check", cwd="work"), "work")
        self.assertCompares(self.target, 18.6, cwd="work")

    def test_a_merge_group(self):
        self.checkout("merge", "merge_group", {"merge_group": {"base_sha": self.main}})
        self.follow_advice(self.refused("check", cwd="work"), "work")
        self.assertCompares(self.main, 18.6, cwd="work")


class WithoutGit(ReviewTest):
    def test_a_file_or_any_copy_of_the_folder(self):
        self.write("old.yml", WORKFLOW)
        self.edit(*NO_MAC)
        for base in (["old.yml"], ["old.yml", CI], ["before"], ["before/.github"], ["before/.github/workflows/"]):
            with self.subTest(base=base):
                self.assertSaves(self.json("diff", *self.recorded, "--base", *base, env={"PATH": "/nowhere"}), 18.6)

    def test_what_cannot_be_a_base_says_why(self):
        self.write("old.yml", "jobs: [")
        self.write("empty/notes.txt", "")
        self.assertIn("nothing to compare with", self.refused("diff"))
        self.assertIn("--staged reads git's index", self.refused("diff", "--staged"))
        self.assertIn("no such file or folder", self.refused("diff", "--base", "main"))
        self.assertIn("holds no workflows", self.refused("diff", "--base", "empty"))
        self.assertRegex(self.refused("diff", "--base", "old.yml"), "^old.yml:")
        self.write(".github/workflows/second.yml", WORKFLOW)
        self.assertIn("name the one WORKFLOW", self.refused("diff", "--base", "old.yml"))
        self.assertIn("there are no workflows", self.refused("diff", cwd="/"))


if __name__ == "__main__":
    unittest.main()
