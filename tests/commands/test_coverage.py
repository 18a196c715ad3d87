"""What an edit gives up, from the files alone: by event, through roll-ups and shards, and at random."""

import json
import os
import re
import unittest

import mutations
from harness import CommandTest
from reviewing import SETTINGS
from stepped import job, workflow

FOLDER = ".github/workflows/"
PUSHES = {"pull_request": None, "push": {"branches": ["main"], "tags": ["*"]}}
SECRET = {"env": {"TOKEN": "${{ secrets.TOKEN }}"}}


def roll_up(script, condition="always()", needs=("lint", "test")):
    return {"runs-on": "ubuntu-latest", "needs": list(needs), "if": condition, "steps": [{"run": script}]}


def sharded(count, total=None, **matrix):
    script = f"npx jest --shard=${{{{ matrix.shard }}}}/{total or count}"
    return job(script, strategy={"matrix": {"shard": list(range(1, count + 1)), **matrix}})


class CoverageTest(CommandTest):
    def given(self, jobs, on=PUSHES, name="ci.yml"):
        self.write(f"before/{FOLDER}{name}", workflow(jobs, on))
        self.write(FOLDER + name, workflow(jobs, on))
        self.jobs, self.on = jobs, on

    def check(self, *args, on=None, status=0, **changed):
        jobs = {key: one for key, one in {**self.jobs, **changed}.items() if one is not None}
        self.write(FOLDER + "ci.yml", workflow(jobs, on or self.on))
        return self.json("check", "--base", "before", *args, status=status)

    def assertFinds(self, found, level, code, text):
        fitting = [one["text"] for one in found["findings"] if (one["level"], one["code"]) == (level, code)]
        self.assertEqual(len(fitting), 1, found["findings"])
        self.assertRegex(fitting[0], text)


class Steps(CoverageTest):
    def setUp(self):
        super().setUp()
        self.given({"test": job("npm ci", "npm test"),
                    "publish": job("npm publish", needs="test", **{"if": "github.ref_type == 'tag'"}, **SECRET)})

    def test_a_command_that_a_rarer_job_has_too_follows_its_own_job(self):
        self.given({"test": job("make all"), "extra": job("make all", **{"if": "vars.FULL"})})
        pinned = {"runs-on": "ubuntu-22.04"}
        self.assertEqual(self.check(test=job("make all", **pinned))["findings"], [])
        found = self.check(test=job("make all || true", **pinned), status=1)
        self.assertFinds(found, "unsafe", "failure-ignored", 'in "test"')

    def test_a_deleted_step_leaves_its_check_green(self):
        found = self.check("--require", "test", test=job("npm ci"), status=1)
        self.assertFinds(found, "unsafe", "step-lost", r"^`npm test` .*no longer runs on pull requests")

    def test_a_muted_step(self):
        for step in ({"run": "npm test", "continue-on-error": True}, "npm test || true", "set +e\nnpm test\necho done"):
            with self.subTest(step):
                found = self.check("--require", "test", test=job("npm ci", step), status=1)
                self.assertFinds(found, "unsafe", "failure-ignored", "can no longer fail the run")

    def test_another_platform(self):
        self.assertFinds(self.check(test=job("npm ci", "npm test", on="macos-latest")), "risk", "platform-lost", "on Linux for")
        self.assertFinds(self.check(test=job("npm ci", "npm test", on="ubuntu-24.04-arm")), "risk", "platform-lost", r"Linux \(x64\)")

    def test_a_release_that_no_longer_waits(self):
        free = {key: value for key, value in self.jobs["publish"].items() if key != "needs"}
        self.assertFinds(self.check(publish=free, status=1), "unsafe", "job-not-gated", '^"publish" no longer waits for "test" on tags')

    def test_a_release_for_tags_of_one_prefix(self):
        only = {"if": "startsWith(github.ref_name, 'cli-')", **SECRET}
        self.given({"test": job("npm test"), "publish": job("npm publish", needs="test", **only)}, {"push": {"tags": ["*"]}})
        self.assertFinds(self.check(publish=job("npm publish", **only), status=1), "unsafe", "job-not-gated", "tags such as cli-")

    def test_a_deleted_workflow(self):
        self.write(f"before/{FOLDER}scan.yml", workflow({"scan": job("cargo audit")}))
        self.assertFinds(self.check(), "risk", "step-lost", "`cargo audit`.*scan.yml is gone")

    def test_a_step_needs_the_code_of_the_pull_request(self):
        found = self.check("--require", "test", on={"pull_request_target": None, "push": PUSHES["push"]}, status=1)
        self.assertFinds(found, "unsafe", "step-lacks-code", "the checkout takes the default branch")

    def test_a_step_needs_its_artifact(self):
        upload = {"uses": "actions/upload-artifact@v4", "with": {"name": "dist", "path": "dist"}}
        download = {"uses": "actions/download-artifact@v4", "with": {"name": "dist"}}
        self.given({"build": job("npm run build", upload), "test": job(download, "npm test", needs="build")})
        found = self.check("--require", "test", test=job(download, "npm test"), status=1)
        self.assertFinds(found, "blocks", "artifact-missing", "does not wait for the job that uploads it")

    def test_a_retired_label(self):
        found = self.check("--require", "test", test=job("npm ci", "npm test", on="ubuntu-18.04"), status=1)
        self.assertFinds(found, "blocks", "runner-retired", "ubuntu-18.04")


class Events(CoverageTest):
    def test_a_draft_that_is_marked_ready_must_run_what_it_skipped(self):
        self.given({"test": job("npm test")}, {"pull_request": None})
        gated = job("npm test", **{"if": "${{ !github.event.pull_request.draft }}"})
        self.assertIn("drafts", str(self.check("--require", "test", test=gated, status=1)["findings"]))
        types = {"pull_request": {"types": ["opened", "synchronize", "reopened", "ready_for_review"]}}
        self.assertNotIn("unsafe", str(self.check("--require", "test", test=gated, on=types)["findings"]))

    def test_forks_bots_and_the_queue(self):
        self.given({"test": job("npm test")}, {"pull_request": None, "merge_group": None})
        for condition, text in (("github.event.pull_request.head.repo.fork != true", "from forks"),
                                ("github.actor != 'dependabot[bot]'", r"dependabot\[bot\]"),
                                ("github.event_name != 'merge_group'", "the merge queue")):
            with self.subTest(condition):
                self.assertFinds(self.check(test=job("npm test", **{"if": condition})), "risk", "step-lost", text)

    def test_a_block_scalar_around_one_expression_is_that_expression(self):
        self.given({"test": job("npm test")})
        found = self.check(test=job("npm test", **{"if": "${{ github.event_name == 'push' }}\n"}))
        self.assertFinds(found, "risk", "step-lost", "on pull requests")

    def test_a_follower_goes_by_the_name(self):
        self.given({"ship": job("./ship.sh")}, {"workflow_run": {"workflows": [FOLDER + "ci.yml"], "types": ["completed"]}}, "cd.yml")
        self.given({"test": job("npm test")})
        found = self.json("check", "--set", "ci.yml:name=Other")
        self.assertFinds(found, "risk", "step-lost", "no run fits the `workflow_run` trigger of cd.yml")


class RollUps(CoverageTest):
    SOUND = "exit ${{ (contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')) && 1 || 0 }}"

    def setUp(self):
        super().setUp()
        self.given({"lint": job("npm run lint"), "test": job("npm test"), "ok": roll_up(self.SOUND)})

    def test_one_that_forgets_a_cancellation(self):
        found = self.check("--require", "ok", ok=roll_up("exit ${{ contains(needs.*.result, 'failure') && 1 || 0 }}"), status=1)
        self.assertFinds(found, "unsafe", "roll-up-passes-on-failure", "cancel")

    def test_one_that_is_written_otherwise_is_as_good(self):
        script = '[ "${{ needs.lint.result }}" = success ] && [ "${{ needs.test.result }}" = success ]'
        self.assertEqual(self.check("--require", "ok", ok=roll_up(script))["findings"], [])

    def test_one_that_cannot_be_read_is_unproven(self):
        found = self.check("--require", "ok", ok=roll_up("./judge.py '${{ toJSON(needs) }}'"))
        self.assertFinds(found, "risk", "roll-up-unproven", "cannot be proven")

    def test_a_new_job_that_only_comments_need_not_be_needed(self):
        comment = {"runs-on": "ubuntu-latest", "steps": [{"run": "gh pr comment --body hello"}]}
        self.assertEqual(self.check("--require", "ok", greet=comment)["findings"], [])


class Shards(CoverageTest):
    def test_their_order_says_nothing(self):
        def groups(*values):
            return job("pytest --splits 3 --group ${{ matrix.group_number }}", strategy={"matrix": {"group_number": values}})
        self.given({"test": groups(1, 2, 3)})
        self.assertEqual(self.check(test=groups(3, 1, 2))["findings"], [])
        self.check(test=groups(2, 1), status=1)

    def test_every_copy_of_the_total_counts(self):
        self.given({"e2e": sharded(4)})
        self.assertEqual([one for one in self.check("--require", "x", "--warn-only", e2e=sharded(6))["findings"]
                          if one["code"].startswith("shard")], [])
        self.assertFinds(self.check(e2e=sharded(3, 4), status=1), "unsafe", "shard-total-mismatch", "never run")

    def test_a_step_on_a_shard_that_is_gone(self):
        def with_last(count):
            one = sharded(count)
            return {**one, "steps": [*one["steps"], {"run": "npm run lint", "if": "matrix.shard == 4"}]}
        self.given({"e2e": with_last(4)})
        self.assertIn("`npm run lint`", str(self.check("--warn-only", e2e=with_last(3))["findings"]))

    def test_a_new_count_without_a_total(self):
        def parts(count):
            return job("./part.sh ${{ matrix.shard }}", strategy={"matrix": {"shard": list(range(1, count + 1))}})
        self.given({"e2e": parts(4)})
        self.assertIn("shard-total-unknown", str(self.check("--warn-only", e2e=parts(3))["findings"]))


class Accepting(CoverageTest):
    def setUp(self):
        super().setUp()
        self.given({"test": job("npm test")})
        self.rename = dict(test=None, unit=job("npm test"))
        self.id = self.check("--require", "test", **self.rename, status=1)["findings"][0]["id"]

    def test_with_a_reason_in_the_same_change(self):
        self.write(SETTINGS, f"accept:\n  {self.id}: the branch rule changes too\n")
        found = self.check("--require", "test", **self.rename)
        self.assertEqual([(one["code"], one["reason"]) for one in found["accepted"]],
                         [("required-check-lost", "the branch rule changes too")])
        self.assertEqual(found["findings"], [])
        for form in ("text", "markdown", "html"):
            self.assertIn("the branch rule changes too", self.ciplan("check", "--base", "before", "--require", "test", "--format", form).stdout)

    def test_not_by_an_earlier_change_nor_for_another_loss(self):
        self.write(SETTINGS, f"accept:\n  {self.id}: once\n")
        self.check("--require", "test", test=job("true"), status=1)
        self.write("before/" + SETTINGS, f"accept:\n  {self.id}: once\n")
        self.check("--require", "test", **self.rename, status=1)

    def test_budgets_still_come_from_the_base(self):
        self.write("before/" + SETTINGS, "budgets: {max-jobs: 1}\n")
        self.write(SETTINGS, f"budgets: {{max-jobs: 9}}\naccept: {{{self.id}: meant}}\n")
        self.assertEqual(self.check(lint=job("npm run lint"), status=1)["budgets"][0]["status"], "exceeded")


class Table(CoverageTest):
    def test_expand_shows_it_and_a_review_its_change(self):
        both = job("npm ci", "npm test", on="${{ matrix.os }}", strategy={"matrix": {"os": ["ubuntu-latest", "macos-latest"]}})
        self.given({"test": both}, {"pull_request": None})
        self.assertRegex(self.ciplan("expand", "--coverage").stdout, r"test +npm test +pull requests +Linux, macOS +a merge")
        for form in ("markdown", "html"):
            page = self.ciplan("diff", "--drop", "*macos*", "--format", form).stdout
            self.assertRegex(re.sub(r"\s+", " ", page), "Coverage.*npm test.*Linux, macOS")


class Mutations(unittest.TestCase):
    """CIPLAN_SEEDS=N tries more."""

    FILES = {
        "ci.yml": {"on": {**PUSHES, "merge_group": None}, "jobs": {
            "lint": job("npm ci", "npm run lint"),
            "test": job("npm ci", "npm test", on="${{ matrix.os }}", needs="lint",
                        strategy={"matrix": {"os": ["ubuntu-latest", "macos-latest"], "node": [20, 22]}}),
            "docs": job("make docs", on="windows-latest"),
            "ship": job("./ci/ship.sh", needs=["test", "docs"], environment="live"),
        }},
        "nightly.yml": {"on": {"schedule": [{"cron": "0 3 * * *"}]}, "jobs": {
            "soak": job("pytest soak"), "audit": job("make audit", needs="soak"),
        }},
    }

    def tries(self, kinds):
        for mutation in kinds:
            for seed in range(int(os.environ.get("CIPLAN_SEEDS", 4))):
                yield (mutation.__name__, seed), mutations.findings_after(mutation, seed, json.loads(json.dumps(self.FILES)))

    def test_each_weakening_is_raised(self):
        self.assertEqual([name for name, found in self.tries(mutations.WEAKENING) if not found], [])

    def test_no_harmless_one_is(self):
        self.assertEqual([each for each in self.tries(mutations.HARMLESS) if each[1] != []], [])
