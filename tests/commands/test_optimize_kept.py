"""The levers that keep every check: what each saves, what it writes, and where it holds back."""

import unittest

from optimizing import RUNS, OptimizeTest, commit, matrix_job, on_main, took, workflow, yaml_job
from recordings import UBUNTU_USD

TEST = took("test", 10)
BOTH = "[push, pull_request]"


class DuplicateTriggers(OptimizeTest):
    def twice(self, text, *more, push_jobs=(TEST,), pull_request_jobs=(TEST,)):
        runs = [commit(n, *pull_request_jobs) for n in range(RUNS)]
        runs += [commit(n, *push_jobs, event="push") for n in range(RUNS)]
        self.given(text, [*runs, *(on_main(n, *push_jobs) for n in range(5)), *more])

    def test_pushes_to_the_default_branch_and_tags_still_run(self):
        self.twice(workflow(yaml_job("test"), on=BOTH))
        suggestion = self.one("duplicate-triggers")
        self.assertEqual(suggestion["checks"], "kept")
        self.assertSaves(suggestion, RUNS * 10 * UBUNTU_USD)
        self.applied()
        for ref, fires in (("main", True), ("refs/tags/v1.0", True), ("topic-1", False)):
            listed = self.json("expand", "--event", "push", "--ref", ref)["workflows"][0]
            self.assertEqual(listed["fires"], fires, ref)
        self.none("duplicate-triggers")

    def test_lasting_branches_stay_and_lone_ones_are_named(self):
        lone = [commit(40 + n, TEST, event="push", head_branch=name)
                for n, name in enumerate(["develop", "release/2.1", "spike", "v1.4.0"])]
        self.twice(workflow(yaml_job("test"), on=BOTH), *lone)
        self.assertIn('; "spike" never had one', " ".join(self.one("duplicate-triggers")["notes"]))
        self.assertIn("branches: [main, develop, release/**]", self.applied().replace("'", ""))

    def test_pushes_that_serve_the_merge_queue_stay(self):
        queued = commit(40, TEST, event="push", head_branch="gh-readonly-queue/main/pr-7-abc")
        self.twice(workflow(yaml_job("test"), on=BOTH), queued)
        self.assertIn("branches: [main, gh-readonly-queue/**]", self.applied())

    def test_an_unseen_default_branch_is_not_taken_for_main(self):
        runs = [commit(n, TEST, event=event) for n in range(RUNS) for event in ("push", "pull_request")]
        self.given(workflow(yaml_job("test"), on=BOTH), runs)
        self.doubted("duplicate-triggers", "do not show the default branch")
        self.assertIn("branches: [main, master]", self.applied("--pick", "duplicate-triggers"))

    def test_only_the_pattern_that_brings_duplicates_goes(self):
        self.twice(workflow(yaml_job("test"), on="{push: {branches: [main, qa-*, topic-*]}, pull_request: }"))
        self.doubted("duplicate-triggers", "names these branches")
        self.assertIn("{push: {branches: [main, qa-*]}", self.applied("--pick", "duplicate-triggers"))

    def test_pull_requests_to_other_branches_keep_a_run(self):
        self.twice(workflow(yaml_job("test"), on="\n  push:\n  pull_request:\n    branches: [main]"))
        self.assertIn("  pull_request:\njobs:", self.applied("--pick", "duplicate-triggers"))

    def test_a_family_of_branches_that_never_has_pull_requests_stays(self):
        bot = [commit(40 + n, TEST, event="push", head_branch=f"renovate/lib-{n}") for n in range(2)]
        self.twice(workflow(yaml_job("test"), on=BOTH), *bot)
        self.assertIn("branches: [main, renovate/**]", self.applied())

    def test_a_branch_that_another_workflow_waits_for_stays(self):
        self.twice(workflow(yaml_job("test"), on=BOTH))
        follows = "{workflow_run: {workflows: [CI], types: [completed], branches: [qa]}}"
        self.write(".github/workflows/ship.yml", workflow(yaml_job("ship", "environment: qa"), on=follows).replace("name: CI", "name: Ship"))
        self.assertIn("branches: [main, qa]", self.applied())

    def test_a_follower_that_can_act_needs_a_look(self):
        self.twice(workflow(yaml_job("test"), on=BOTH))
        follows = "{workflow_run: {workflows: [CI], types: [completed]}}"
        self.write(".github/workflows/ship.yml", workflow(yaml_job("ship", "environment: qa"), on=follows).replace("name: CI", "name: Ship"))
        self.assertEqual(self.planned(), [])

    def test_a_step_that_only_a_push_runs_or_that_reads_the_event(self):
        for step in ("{run: make integration, if: github.event_name == 'push'}", "run: ./check.sh $GITHUB_REF",
                     "{run: make upload, env: {KEY: '${{ secrets.KEY }}'}}"):
            self.twice(workflow(yaml_job("test", steps=["run: make test", step]), on=BOTH))
            self.assertEqual(self.planned(), [], step)

    def test_the_comments_of_what_goes_are_kept(self):
        self.twice(workflow(yaml_job("test"), on="\n  pull_request:\n  push:\n    branches-ignore:\n"
                                                 "      # bots\n      - 'bot/#1'  # noisy"))
        self.assertIn("  # bots\n  # noisy\n  push:\n    branches: [main]\njobs:", self.applied())

    def test_not_where_a_job_runs_only_for_the_push(self):
        preview = yaml_job("preview", "if: github.event_name == 'push'")
        self.twice(workflow(yaml_job("test"), preview, on=BOTH), push_jobs=(TEST, took("preview", 3)))
        self.none("duplicate-triggers")

    def test_not_where_pull_requests_run_only_for_forks(self):
        guard = "if: github.event_name == 'push' || github.event.pull_request.head.repo.fork"
        self.twice(workflow(yaml_job("test", guard), on=BOTH), commit(50, TEST),
                   pull_request_jobs=(took("test", 0, "skipped"),))
        self.none("duplicate-triggers")

    def test_not_where_the_pull_request_trigger_is_narrower(self):
        for narrow in ("{types: [opened]}", "{paths: [src/**]}"):
            self.twice(workflow(yaml_job("test"), on=f"{{push: , pull_request: {narrow}}}"))
            self.none("duplicate-triggers")


class CancelSuperseded(OptimizeTest):
    def hasty(self, text, event="pull_request", jobs=(TEST,)):
        """Each branch, and main too, gets a second commit 4 minutes after the first."""
        self.write(".github/ciplan.yml", "delays: {cancel-seconds: 0}\n")
        runs = [commit(n, *jobs, event=event, late=late) for n in range(RUNS) for late in (0, 4)]
        runs += [commit(n, *jobs, event="push", head_branch="main", late=late)
                 for n in range(RUNS) for late in (100, 101, 102)]
        self.given(text, runs)

    def assertCancelsOnlyTopics(self):
        suggestion = self.one("cancel-superseded")
        self.assertSaves(suggestion, RUNS * 6 * UBUNTU_USD)
        self.assertEqual(suggestion["delta"]["cancelled_runs"]["mean"], RUNS)
        self.assertEqual(suggestion["delta"]["lost_results"]["mean"], 0)
        text = self.applied()
        self.none("cancel-superseded")
        return text

    def test_pull_requests(self):
        self.hasty(workflow(yaml_job("test"), on="{pull_request: , push: {branches: [main]}}"))
        self.assertIn("github.event.pull_request.number || github.run_id", self.assertCancelsOnlyTopics())

    def test_pushes_to_topic_branches(self):
        self.hasty(workflow(yaml_job("test"), on="push"), event="push")
        self.assertIn("github.ref_name != 'main'", self.assertCancelsOnlyTopics())

    def test_a_group_that_only_queues_gets_the_switch(self):
        runs = [commit(n, took("test", 10, after=wait), late=late)
                for n in range(RUNS) for late, wait in ((0, 0), (4, 6))]
        self.given(workflow(yaml_job("test"), head="concurrency: ci-${{ github.ref }}\n"), runs)
        self.assertIn("cancel-in-progress: ${{ github.event_name == 'pull_request' }}", self.applied())
        self.none("cancel-superseded")

    def test_never_a_group_that_branches_share(self):
        self.hasty(workflow(yaml_job("test"), on=BOTH, head="concurrency: staging\n"))
        self.none("cancel-superseded")

    def test_a_job_that_can_act_outside_is_never_interrupted_by_the_plan(self):
        for key, why in (("environment: preview", "the environment preview"), ("permissions: {contents: write}", "contents: write"),
                         ("env: {KEY: '${{ secrets.KEY }}'}", "the secret KEY"), ("concurrency: one-database-${{ github.sha }}", "group that waits")):
            self.hasty(workflow(yaml_job("test", key, script="./ship.sh prod")))
            self.doubted("cancel-superseded", why)

    def test_the_token_of_pull_request_target_may_write(self):
        self.hasty(workflow(yaml_job("test"), on="pull_request_target"), event="pull_request_target")
        self.doubted("cancel-superseded", "token")

    def test_a_file_that_says_not_to_cancel(self):
        runs = [commit(n, took("test", 10, after=wait), late=late)
                for n in range(RUNS) for late, wait in ((0, 0), (4, 6))]
        self.given(workflow(yaml_job("test"), head="concurrency: {group: '${{ github.ref }}', cancel-in-progress: false}\n"), runs)
        self.doubted("cancel-superseded", "says not to cancel")

    def test_a_deployment_that_pull_requests_skip_is_no_obstacle(self):
        deploy = yaml_job("deploy", "if: github.ref == 'refs/heads/main'", "environment: live")
        step = "make\n      - {run: npm publish, if: github.event_name == 'push'}"
        self.hasty(workflow(yaml_job("test", script=step), deploy))
        self.assertEqual(self.one("cancel-superseded")["delta"]["cancelled_runs"]["mean"], RUNS)

    def test_not_where_a_label_starts_other_work(self):
        job = yaml_job("test", "if: github.event.action != 'labeled'")
        self.hasty(workflow(job, on="{pull_request: {types: [opened, synchronize, labeled]}}"))
        self.none("cancel-superseded")

    def test_a_namesake_gets_a_group_of_its_own(self):
        self.hasty(workflow(yaml_job("test")))
        self.write(".github/workflows/other.yml", workflow(yaml_job("other")))
        self.assertIn("group: ci.yml-${{", self.applied())


class Timeout(OptimizeTest):
    def hangs(self, passes, *keys, longest=12, more="", on="[pull_request]", **how):
        runs = [commit(n, took("test", longest if n == 0 else 10)) for n in range(passes)]
        self.given(workflow(yaml_job("test", *keys, **how), more, on=on), [*runs, commit(passes, took("test", 200, "failure"))])

    def test_twice_the_longest_pass_rounded_up(self):
        self.hangs(20)
        self.assertSaves(self.one("timeout"), (200 - 25) * UBUNTU_USD)
        self.assertIn("    runs-on: ubuntu-latest\n    timeout-minutes: 25\n", self.applied())
        self.none("timeout")

    def test_needs_twenty_passes(self):
        self.hangs(19)
        self.none("timeout")

    def test_one_slow_pass_counts(self):
        self.hangs(RUNS, longest=101)
        self.none("timeout")

    def test_tightens_a_number_and_leaves_an_expression(self):
        self.hangs(RUNS, "timeout-minutes: 300  # safe")
        self.doubted("timeout", "300 minutes")
        self.assertIn("timeout-minutes: 25  # safe\n", self.applied("--pick", "timeout"))
        self.hangs(RUNS, "timeout-minutes: ${{ fromJSON(vars.LIMIT) }}")
        self.none("timeout")

    def test_a_roll_up_must_take_a_timeout_as_it_takes_a_failure(self):
        def summed_up(results):
            fails = " || ".join(f"contains(needs.*.result, '{result}')" for result in results)
            self.hangs(RUNS, more=yaml_job("all", "needs: test", "if: always()", steps=[f'{{run: exit 1, if: "{fails}"}}']))

        summed_up(["failure"])
        self.doubted("timeout", '"all" does not take that for a pass')
        summed_up(["failure", "cancelled"])
        self.assertEqual(self.planned(), ["timeout"])

    def test_work_that_no_run_shows_may_need_longer(self):
        soak = ["run: make test", "{run: make soak, if: github.event_name == 'workflow_dispatch'}"]
        self.hangs(RUNS, on="[pull_request, workflow_dispatch]", steps=soak)
        self.doubted("timeout", "on `workflow_dispatch`")
        self.hangs(RUNS, steps=["{run: make test, timeout-minutes: 90}"])
        self.doubted("timeout", "90 minutes")

    def test_a_saving_that_rests_on_one_run_may_be_none(self):
        self.hangs(RUNS)
        suggestion = self.one("timeout")
        self.assertEqual(suggestion["evidence"], {"runs": 1, "few": True, "bunched": True})
        self.assertEqual(suggestion["next_month_delta_usd"]["high"], 0)
        self.assertIn("may not recur", self.text("optimize"))

    def test_a_called_job_unless_a_caller_has_no_history(self):
        caller = workflow("  build:\n    uses: ./.github/workflows/called.yml\n")
        self.write(".github/workflows/called.yml", workflow(yaml_job("test"), on="workflow_call"))
        runs = [commit(n, took("build / test", 10)) for n in range(RUNS)]
        self.given(caller, [*runs, commit(RUNS, took("build / test", 200, "failure"))])
        self.assertEqual(self.one("timeout")["file"], ".github/workflows/called.yml")
        self.write(".github/workflows/weekly.yml", caller.replace("[pull_request]", "workflow_dispatch"))
        self.none("timeout")


class Always(OptimizeTest):
    GROUP = "concurrency: {group: '${{ github.ref }}', cancel-in-progress: true}\n"

    def outlives(self, id, condition="always()", head=GROUP, **how):
        """`id` takes 8 minutes, also in the runs that are superseded."""
        self.write(".github/ciplan.yml", "delays: {cancel-seconds: 0}\n")
        first = (took("test", 4, "cancelled"), took(id, 8, after=4)) if head else (TEST, took(id, 8, after=10))
        held = 8 if head else 0
        runs = [commit(n, *first) for n in range(RUNS)]
        runs += [commit(n, took("test", 10, after=held), took(id, 8, after=held + 10), late=4) for n in range(RUNS)]
        self.given(workflow(yaml_job("test"), yaml_job(id, "needs: test", f"if: {condition}", **how), head=head), runs)

    def test_saves_the_job_and_the_wait_behind_it(self):
        self.outlives("coverage")
        suggestion = self.one("always-to-not-cancelled")
        self.assertSaves(suggestion, RUNS * 8 * UBUNTU_USD)
        self.assertWaits(suggestion, -8)
        self.assertIn("if: ${{ !cancelled() }}\n", self.applied("--pick", "always-to-not-cancelled"))
        self.none("always-to-not-cancelled")

    def test_keeps_the_rest_of_the_condition(self):
        self.outlives("coverage", "\"${{ always() && github.job != 'x' }}\"")
        self.assertIn("if: \"${{ !cancelled() && github.job != 'x' }}\"\n", self.applied("--pick", "always-to-not-cancelled"))

    def test_may_help_only_once_runs_are_cancelled(self):
        self.outlives("coverage", head="")
        self.assertTrue(self.one("always-to-not-cancelled")["builds_on_plan"])
        self.applied("--pick", "cancel-superseded,always-to-not-cancelled")
        self.assertEqual(self.levers(), [])

    def test_not_a_clean_up_a_roll_up_or_a_required_check(self):
        self.outlives("stop-runner")
        self.doubted("always-to-not-cancelled", "nothing to clean up")
        self.outlives("stop-runner", script="./stop ${{ secrets.CLOUD }}")
        self.none("always-to-not-cancelled")
        self.outlives("coverage", script="test ${{ needs.test.result }} = success")
        self.none("always-to-not-cancelled")
        self.outlives("coverage")
        self.none("always-to-not-cancelled", "--require", "coverage")


class Gates(OptimizeTest):
    def open(self, *lint_keys, more=""):
        """lint takes a minute and fails one time in five; test takes 20."""
        runs = [commit(n, took("lint", 1, "failure" if n % 5 == 0 else "success"), took("test", 20))
                for n in range(RUNS)]
        self.given(workflow(yaml_job("lint", *lint_keys), yaml_job("test"), more), runs)

    def gated(self, lint=yaml_job("lint"), test=yaml_job("test", "needs: lint"), more="", gate="lint"):
        runs = [commit(n, took(gate, 5), took("test", 10, after=5)) for n in range(RUNS)]
        self.given(workflow(lint, test, more), runs)

    def test_adds_a_gate_that_pays(self):
        self.open()
        suggestion = self.one("add-gate")
        self.assertSaves(suggestion, 6 * 20 * UBUNTU_USD)
        self.assertWaits(suggestion, 1)
        self.doubted("add-gate", "required checks are not known")
        self.assertIn("  test:\n    needs: lint\n", self.applied("--require", "lint", "--require", "test"))
        self.assertEqual(self.levers(), [])

    def test_a_gate_is_a_trade_where_the_wait_matters(self):
        self.open()
        for steering in (("--goal", "wait"), ("--max-wait", "p50=20m")):
            self.assertEqual(self.levers(*steering), [])
            self.assertEqual(self.levers(*steering, key="trade_offs"), ["add-gate"])

    def test_no_gate_that_may_be_skipped_or_may_fail(self):
        for key in ("if: vars.LINT", "continue-on-error: true"):
            self.open(key)
            self.none("add-gate")

    def test_no_gate_that_would_let_a_skipped_check_pass(self):
        self.open()
        self.none("add-gate", "--require", "test")
        self.one("add-gate", "--require", "test", "--require", "lint")
        script = "test ${{ contains(needs.*.result, 'failure') }} = false"
        self.open(more=yaml_job("all", "needs: test", "if: always()", script=script))
        self.none("add-gate", "--require", "all")

    def test_removes_a_gate_that_never_fails(self):
        self.gated()
        suggestion = self.one("remove-gate")
        self.assertSaves(suggestion, 0)
        self.assertWaits(suggestion, -5)
        self.assertIn("needs", self.applied())
        self.assertNotIn("needs", self.applied("--pick", "remove-gate"))
        self.assertEqual(self.levers(), [])

    def test_the_gates_own_needs_are_kept(self):
        runs = [commit(n, took("build", 1), took("lint", 5, after=1), took("test", 10, after=6)) for n in range(RUNS)]
        self.given(workflow(yaml_job("build", "outputs: {a: b}"), yaml_job("lint", "needs: build"),
                            yaml_job("test", "needs: lint")), runs)
        self.assertIn("  test:\n    needs: build\n", self.applied("--pick", "remove-gate"))

    def test_keeps_a_need_that_hands_something_over(self):
        upload = yaml_job("lint", script="make\n      - uses: actions/upload-artifact@v4")
        for parts in (dict(lint=upload), dict(lint=yaml_job("lint", "outputs: {a: b}")),
                      dict(lint=yaml_job("lint", "if: vars.ON"))):
            self.gated(**parts)
            self.none("remove-gate")

    def test_keeps_a_gate_that_few_runs_show(self):
        self.gated()
        self.none("remove-gate", "--since", "2026-09-10")

    def test_keeps_a_gate_before_a_deployment(self):
        self.gated(more=yaml_job("ship", "needs: test", "if: github.ref == 'refs/heads/main'", "environment: live"))
        self.none("remove-gate")


class Shards(OptimizeTest):
    def sharded(self, setup, work, script="jest --shard=${{ matrix.shard }}/4", timed=True, slow=0, keys=(), hang=False):
        self.write(".github/ciplan.yml", "shards: {e2e: shard}\n")
        steps = {"Install": setup, "Test": work} if timed else None
        jobs = [took(f"e2e ({n})", setup + work, steps=steps) for n in range(1, 5)]
        text = f"npm ci\n        name: Install\n      - name: Test\n        run: {script}"
        hung = took("e2e (1)", 300, "failure")
        others = [yaml_job("slow")] * bool(slow)
        self.given(workflow(matrix_job("e2e", "{shard: [1, 2, 3, 4]}", *keys, script=text), *others),
                   [commit(n, hung if hang and n == 0 else jobs[0], *jobs[1:], *[took("slow", slow)] * bool(slow))
                    for n in range(RUNS)])

    def test_fewer_where_another_job_sets_the_wait(self):
        self.sharded(setup=5, work=3, slow=11)
        suggestion = self.one("shards")
        self.assertSaves(suggestion, RUNS * 2 * 5 * UBUNTU_USD)
        self.assertWaits(suggestion, 0)
        self.doubted("shards", "If a branch rule requires")
        text = self.applied("--pick", "shards")
        self.assertIn("{shard: [1, 2]}", text)
        self.assertIn("--shard=${{ matrix.shard }}/2", text)
        self.none("shards")

    def test_fewer_get_a_longer_timeout(self):
        self.sharded(setup=5, work=3, slow=11, keys=["timeout-minutes: 10"])
        self.assertIn("timeout-minutes: 20", self.applied("--pick", "shards"))

    def test_no_timeout_from_the_passes_of_another_count(self):
        self.sharded(setup=5, work=3, slow=11, hang=True)
        self.assertIn("timeout-minutes: 32", self.applied("--pick", "shards,timeout"))
        self.assertEqual(self.levers(), [])

    def test_more_for_the_wait(self):
        self.sharded(setup=1, work=24)
        self.assertEqual(self.levers(), [])
        self.assertWaits(self.one("shards", "--goal", "wait"), -16)
        self.applied("--goal", "wait", "--pick", "shards")
        self.none("shards", "--goal", "wait")

    def test_the_cheapest_count_within_a_limit(self):
        self.sharded(setup=1, work=24)
        for limit, count in (("p90=18m", 6), ("p90=34m", 3), ("p50=2h", 1)):
            self.assertIn(f"in {count} shard", self.one("shards", "--max-wait", limit, "--require", "other")["title"])

    def test_a_limit_that_cannot_be_met(self):
        self.sharded(setup=1, work=24)
        result = self.optimize("--max-wait", "p90=2m", status=1)
        self.assertFalse(result["combined"]["meets_max_wait"])
        self.assertIn("over the limit of 2m", result["verdict"])

    def test_not_without_a_total_step_times_or_free_names(self):
        self.sharded(5, 3, script="./run-suite ${{ matrix.shard }}", slow=11)
        self.none("shards")
        self.sharded(5, 3, timed=False, slow=11)
        self.none("shards")
        self.sharded(5, 3, slow=11)
        self.none("shards", "--require", "e2e (1)")


if __name__ == "__main__":
    unittest.main()
