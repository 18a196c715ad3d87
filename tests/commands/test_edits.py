"""The edit options, and the patches that `diff --format patch` makes of them."""

import itertools
import random
import unittest

from harness import CommandTest
from reviewing import CI, LINUX_LEG, MAC_LEG, WORKFLOW, ReviewTest

COMMENTED = """\
# What runs on every change
on: [push, pull_request]   # both

jobs:
    lint:
        runs-on: 'ubuntu-latest'  # cheap
        steps:
        -   run: make lint

    # The slow part
    test:
        needs: lint
        runs-on: ${{ matrix.os }}
        strategy:
            matrix:
                os:
                - ubuntu-latest
                - macos-latest  # dear
                v: ["3.10", "3.11"]
        steps:
        -   run: make test

    deploy:
        needs: [test]
        runs-on: ubuntu-latest
        steps:
        -   run: make deploy
"""
CALLED = ".github/workflows/called.yml"
CALL = f"    call:\n        uses: ./{CALLED}\n"


class PatchTest(CommandTest):
    def patched(self, text, *options):
        """The workflow after git has applied the patch."""
        path = self.write(CI, text)
        saved = path.read_bytes()
        patch = self.ciplan("diff", "--format", "patch", *options).stdout
        self.assertEqual(path.read_bytes(), saved)
        self.git("apply", str(self.write("edit.patch", patch)))
        return path.read_bytes().decode() if isinstance(text, str) else path.read_bytes()

    def assertEdits(self, options, old, new, text=COMMENTED):
        self.assertEqual(text.count(old), 1)
        self.assertEqual(self.patched(text, *options), text.replace(old, new))

    def legs(self, event="push"):
        return self.json("expand", "--event", event)["workflows"][0]["jobs"]

    def names(self, event="push"):
        return [leg["name"] for leg in self.legs(event)]


class SetAndUnset(PatchTest):
    def test_a_value_keeps_its_quotes_and_its_comment(self):
        self.assertEdits(["--set", "jobs.lint.runs-on=big"], "'ubuntu-latest'", "'big'")

    def test_missing_mappings_are_made_in_the_files_own_indentation(self):
        self.assertEdits(["--set", "concurrency.group=${{ github.ref }}"], "jobs:\n", "concurrency:\n    group: ${{ github.ref }}\n\njobs:\n")

    def test_a_key_with_a_dot_is_quoted(self):
        self.assertIn("a.b: 1", self.patched(COMMENTED, "--set", 'jobs.lint.env."a.b"=1'))

    def test_a_short_trigger_list_grows_into_a_mapping(self):
        self.assertIn("# both", self.patched(COMMENTED, "--set", "on.push.branches=[main]"))
        self.assertIn("starts 0 of 1", self.ciplan("expand", "--event", "push", "--ref", "topic").stdout)
        self.assertEqual(len(self.names("pull_request")), 6)

    def test_a_list_that_grows_into_a_mapping_keeps_its_comments(self):
        text = COMMENTED.replace("[push, pull_request]   # both", "\n    - push  # one\n    - pull_request  # two")
        self.assertRegex(self.patched(text, "--set", "on.push.branches=[main]"), "# one\n# two")

    def test_a_new_key_stands_where_people_put_it(self):
        self.assertEdits(["--set", "jobs.test.if=always()"], "needs: lint\n", "needs: lint\n        if: always()\n")
        self.assertEdits(["--set", "jobs.lint.if=always()"], "    lint:\n", "    lint:\n        if: always()\n")

    def test_a_wildcard_sets_every_job(self):
        self.assertEqual(self.patched(COMMENTED, "--set", "jobs.*.timeout-minutes=5").count("timeout-minutes: 5"), 3)

    def test_unset_takes_only_its_line(self):
        self.assertEdits(["--unset", "jobs.test.needs"], "        needs: lint\n", "")

    def test_an_anchor_keeps_its_value_for_its_other_uses(self):
        text = "on: push\njobs:\n  a: &job\n    runs-on: small\n    steps: [{run: a}]\n  b: *job\n"
        for job, labels in [("a", ["big", "small"]), ("b", ["small", "big"])]:
            self.patched(text, "--set", f"jobs.{job}.runs-on=big")
            self.assertEqual([leg["runs_on"][0] for leg in self.legs()], labels)

    def test_options_need_to_be_valid_only_together(self):
        self.patched(COMMENTED, "--set", "jobs.deploy.needs=docs", "--set", "jobs.docs={runs-on: a, steps: [{run: a}]}")
        self.assertIn("docs", self.names())

    def test_a_file_is_patched_as_it_was_saved(self):
        edited = COMMENTED.replace("        needs: lint\n", "").replace("make deploy", "é")
        for name, save in {
            "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
            "BOM": lambda text: text.encode("utf-8-sig"),
            "UTF-16": lambda text: text.encode("utf-16"),
            "no last newline": lambda text: text.rstrip().encode(),
        }.items():
            with self.subTest(name):
                result = self.patched(save(COMMENTED), "--unset", "jobs.test.needs", "--set", "jobs.deploy.steps.0.run=é")
                self.assertEqual(result, save(edited))


class Drop(PatchTest):
    def test_a_value_leaves_its_axis(self):
        self.assertEdits(["--drop", "*macos*"], "                - macos-latest  # dear\n", "")

    def test_those_that_needed_a_job_inherit_its_needs(self):
        self.patched(COMMENTED, "--drop", "test")
        self.assertEqual([(leg["name"], leg["needs"]) for leg in self.legs()], [("lint", []), ("deploy", ["lint"])])

    def test_a_job_kept_off_one_event_does_not_take_the_next_with_it(self):
        self.write(CI, COMMENTED)
        result = self.json("diff", "--drop", "lint@pull_request")
        self.assertEqual(result["pull_request_jobs"], {"before": 12, "after": 11})

    def test_other_events_skip_what_they_skipped_before(self):
        text = COMMENTED.replace("    lint:\n", "    lint:\n        if: github.event_name != 'push'\n")
        self.patched(text, "--drop", "lint@pull_request")
        self.assertEqual(self.json("simulate", "--event", "push")["totals"]["billed_minutes"], 0)

    def test_a_job_that_asks_for_success_is_named(self):
        self.write(CI, COMMENTED.replace("needs: lint", "needs: lint\n        if: success()"))
        self.assertIn("test asks for success()", self.ciplan("diff", "--drop", "lint@pull_request").stderr)

    def test_a_value_called_none_stays_on_other_events(self):
        self.patched(COMMENTED.replace("ubuntu-latest\n                - macos", "none\n                - macos"), "--drop", "*macos*@pull_request")
        self.assertEqual((len(self.names("push")), len(self.names("pull_request"))), (6, 4))

    def test_only_the_dropped_entry_of_an_include_changes(self):
        text = "on: [push, pull_request]\njobs:\n  t:\n    runs-on: x\n    steps: [{run: a}]\n    strategy:\n      matrix:\n        include:\n"
        text += "          - os: a  # cheap\n          - os: b\n          - os: c  # dear\n            env: {NOTE: it's rather a long entry, JOBS: 2}\n"
        self.assertEdits(["--drop", "t (b)@pull_request"], "os: b", """${{ fromJSON(github.event_name == 'pull_request' && '[]' || '{"os":"b"}') }}""", text)
        self.write(CI, text)
        legs = self.legs()
        patched = self.patched(text, "--drop", "t (c*@pull_request")
        self.assertEqual((self.legs("push"), self.legs("pull_request")), (legs, legs[:2]))
        self.assertIn("          - os: a  # cheap\n          - os: b\n", patched)
        self.assertIn("# dear", patched)
        self.assertLess(max(map(len, patched.splitlines())), 80)

    def test_the_last_job_takes_its_file(self):
        self.write(CI, COMMENTED)
        self.assertIn("+++ /dev/null", self.ciplan("diff", "--format", "patch", "--drop", "*").stdout)

    def test_a_called_workflow_that_is_left_empty_takes_its_calls(self):
        called = self.write(CALLED, "on: workflow_call\njobs:\n  only:\n    runs-on: x\n    steps: [{run: a}]\n")
        self.assertEqual(self.patched(COMMENTED + CALL, "--drop", "called.yml:only"), COMMENTED)
        self.assertFalse(called.exists())

    def test_exactly_the_named_legs_go_from_any_matrix(self):
        draw = random.Random(5)
        for _ in range(12):
            axes = {"os": ["a", "b", "c"][: draw.randint(2, 3)], "v": [1, 2, 3][: draw.randint(1, 3)]}
            pairs = [{"os": os, "v": v} for os, v in itertools.product(*axes.values())]
            extras = [{"os": "z", "v": 9}, {"os": "a", "tag": "x"}, {**draw.choice(pairs), "slow": "yes"}]
            matrix = {**axes, "include": draw.sample(extras, draw.randint(1, 3))}
            text = f"on: [push, pull_request]\njobs:\n  t:\n    runs-on: x\n    strategy:\n      matrix: {matrix}\n    steps: [{{run: a}}]\n"
            self.write(CI, text)
            legs = [(leg["name"], leg["matrix"]) for leg in self.legs()]
            name, event = draw.choice(legs)[0], draw.choice(["", "@pull_request"])
            kept = [leg for leg in legs if leg[0] != name]
            with self.subTest(matrix=matrix, drop=name + event):
                self.patched(text, "--drop", name + event)
                self.assertEqual([(leg["name"], leg["matrix"]) for leg in self.legs("pull_request")], kept)
                self.assertEqual([(leg["name"], leg["matrix"]) for leg in self.legs("push")], legs if event else kept)


class RunnersAndShards(PatchTest):
    def test_some_legs_move_and_keep_their_names(self):
        self.write(CI, COMMENTED)
        names = self.names()
        self.patched(COMMENTED, "--runs-on", "test (macos*=self-hosted,mac")
        self.assertEqual(self.names(), names)
        self.assertEqual([leg["runs_on"] for leg in self.legs()[1:5]], [["ubuntu-latest"]] * 2 + [["self-hosted", "mac"]] * 2)

    def test_one_caller_or_leg_moves_through_its_input(self):
        called = "on: {workflow_call: {inputs: {box: {type: string, default: small}}}}\njobs:\n  t:\n    runs-on: ${{ inputs.box }}\n    steps: [{run: a}]\n"
        text = "on: push\njobs:\n" + CALL + CALL.replace("call:", "many:") + "        strategy: {matrix: {v: [1, 2]}}\n"
        self.write(CALLED, called)
        for name, labels in [("call", ["big", "small", "small"]), ("many (2)", ["small", "small", "big"])]:
            self.patched(text, "--runs-on", f"{name}=big")
            jobs = self.json("expand", CI)["workflows"][0]["jobs"]
            self.assertEqual([leg["runs_on"][0] for leg in jobs], labels)

    def test_a_called_workflow_is_not_changed_for_another_caller(self):
        self.write(CALLED, "on: workflow_call\njobs:\n  t:\n    runs-on: x\n    strategy: {matrix: {shard: [1/2, 2/2]}}\n    steps:\n      - run: t ${{ matrix.shard }}\n")
        self.write(CI, "on: push\njobs:\n" + CALL + CALL.replace("call:", "other:"))
        for option, value in [("--runs-on", "big"), ("--shards", 3)]:
            self.assertIn('"other" would change too', self.refused("diff", option, f"call={value}"))
            self.ciplan("diff", option, f"*={value}")

    def test_shards_in_a_called_workflow(self):
        text = "on: workflow_call\njobs:\n  e2e:\n    runs-on: x\n    strategy: {matrix: {shard: %s}}\n    steps:\n      - run: t ${{ matrix.shard }}\n"
        for name in ("e2e", "call", "call/e2e"):
            called = self.write(CALLED, text % [1, 2])
            self.patched(COMMENTED + CALL, "--shards", f"{name}=3")
            self.assertEqual(called.read_text(), text % [1, 2, 3])

    def test_every_copy_of_the_total_changes(self):
        text = "on: push\njobs:\n  e2e:\n    runs-on: x\n    timeout-minutes: 2\n    strategy:\n      matrix:\n%s\n    steps:\n      - run: %s\n"
        for old, new in [
            (("        part: [1, 2]", "t ${{ matrix.part }}/2 -j 2"), ("        part: [1, 2, 3]", "t ${{ matrix.part }}/3 -j 2")),
            (("        i: [0, 1]", "t --index ${{ matrix.i }} --num-shards 2"), ("        i: [0, 1, 2]", "t --index ${{ matrix.i }} --num-shards 3")),
            (("        s: [1/2, 2/2]", "t ${{ matrix.s }}"), ("        s: [1/3, 2/3, 3/3]", "t ${{ matrix.s }}")),
            (("        shard: [1, 2]\n        shardTotal: [2]", "t ${{ matrix.shard }}"), ("        shard: [1, 2, 3]\n        shardTotal: [3]", "t ${{ matrix.shard }}")),
        ]:
            with self.subTest(old=old):
                self.assertEqual(self.patched(text % old, "--shards", "e2e=3"), text % new)


class RefusedEdits(PatchTest):
    def test_each_mistake_says_what_would_do(self):
        self.write(CI, COMMENTED)
        for option, value, words in [
            ("--set", "jobs.lint", "PATH=YAML"),
            ("--set", "jobs.lnit.needs=test", 'Did you mean "lint"?'),
            ("--set", "jobs.lint.needs=deploy", "after the edit"),
            ("--set", "jobs.lint.needs=[", "["),
            ("--unset", "concurrency", "The choices are: on, jobs"),
            ("--unset", "cd.yml:on", "the workflows are: ci.yml"),
            ("--drop", "docs", "The jobs are: lint, test, deploy"),
            ("--drop", "lint@schedule", "the events are: push, pull_request"),
            ("--shards", "test=4", "no shard axis"),
            ("--shards", "test=0", "from 1 to 256"),
            ("--runs-on", "lint=", "a label is missing"),
            ("--capacity", "box=0", "1 or more"),
            ("--speedup", "lint=0", "above 0"),
            ("--speedup", "docs=2", "lint"),
            ("--duration", "lint=5", "with a unit"),
            ("--assume-fail", "lint", "lint@30s"),
        ]:
            with self.subTest(option=option, value=value):
                self.assertIn(words, self.refused("diff", option, value))

    def test_an_edit_that_fits_two_workflows_needs_a_file(self):
        self.write(".github/workflows/cd.yml", COMMENTED)
        self.write(CI, COMMENTED)
        self.assertIn("cd.yml, ci.yml", self.refused("diff", "--drop", "deploy"))
        for options in (["--drop", "ci.yml:deploy"], [CI, "--drop", "deploy"]):
            self.assertNotIn("deploy", self.patched(COMMENTED, *options))

    def test_a_supposition_is_no_patch(self):
        self.write(CI, COMMENTED)
        self.assertIn("needs an option that edits a file", self.refused("diff", "--format", "patch", "--speedup", "lint=2"))
        done = self.ciplan("diff", "--format", "patch", "--speedup", "lint=2", "--drop", "deploy")
        self.assertIn("not-in-patch", done.stderr)


class EditFigures(ReviewTest):
    def test_each_option_has_its_price_and_its_wait(self):
        for options, saved, wait_minutes in [
            (["--set", "jobs.test.needs=lint"], 0, 12),
            (["--unset", "jobs.test.strategy.matrix.os.1"], 18.6, 10),
            (["--drop", "test"], 20.4, 2),
            (["--drop", f"{MAC_LEG}@pull_request"], 18.6, 10),
            (["--runs-on", f"{MAC_LEG}=ubuntu-latest"], 300 * 0.056, 10),
            (["--capacity", "ubuntu-latest=1"], 0, 12),
            (["--speedup", "test=2"], 10.2, 5),
            (["--duration", "lint=15m"], -30 * 13 * 0.006, 15),
            (["--assume-fail", f"{LINUX_LEG}@1m"], 30 * 9 * 0.006, 10),
        ]:
            with self.subTest(options=options):
                result = self.json("diff", *self.recorded, *options)
                self.assertSaves(result, saved)
                self.assertEqual(result["after"]["wait_p50_seconds"], wait_minutes * 60)
                self.assertEqual((self.folder / CI).read_text(), WORKFLOW)

    def test_an_option_and_its_applied_patch_give_the_same_figures(self):
        options = ["--drop", "*macos*@pull_request", "--set", "jobs.test.needs=lint"]
        expected = self.diff(*options)["after"]
        self.git("apply", str(self.write("edit.patch", self.ciplan("diff", "--format", "patch", *options).stdout)))
        self.assertEqual(self.diff()["after"], expected)


if __name__ == "__main__":
    unittest.main()
