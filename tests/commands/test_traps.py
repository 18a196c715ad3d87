"""Each trap, beside the nearest thing that is fine."""

from workflows import WorkflowTest

PLAIN = "a: {runs-on: x}"


def group(name, more="cancel-in-progress: true"):
    return f'concurrency: {{group: "{name}", {more}}}'


class TrapTest(WorkflowTest):
    def check(self, code, trapped, fine, save):
        for cases, expected in (trapped, [code]), (fine, []):
            for case in cases:
                with self.subTest(case):
                    save(case)
                    self.assertEqual([found for found, _ in self.warnings()], expected)

    def save_matrix(self, matrix):
        self.workflow(f"t: {{runs-on: x, strategy: {{matrix: {{{matrix}}}}}}}")

    def save_job(self, keys):
        self.workflow(f"{PLAIN}\nt: {{runs-on: x, {keys}}}")


class MatrixTraps(TrapTest):
    def test_a_number_loses_its_zero(self):
        trapped = ["v: [3.10]", "v: [4.0]", "v: [007]", "include: [{v: {python: 3.10}}]"]
        self.check("number-loses-zero", trapped, ["v: ['3.10', 3.11, 100, 0, 0.5, 3.10.1]"], self.save_matrix)

    def test_a_number_loses_its_zero_on_the_way_into_a_string_input(self):
        self.workflow("c: {uses: ./.github/workflows/lib.yml, with: {v: 3.10}}")
        inputs = "{workflow_call: {inputs: {v: {type: %s}}}}"
        self.check("number-loses-zero", ["string"], ["number"], lambda kind: self.workflow(PLAIN, "lib", inputs % kind))

    def test_an_include_is_overwritten(self):
        trapped = ["v: [1], include: [{b: x}, {b: y}]", "v: [1, 2], include: [{v: 1, b: x}, {b: y}]"]
        fine = [
            "v: [1, 2], include: [{b: x}, {v: 1, b: y}]",
            "include: [{v: 1, b: x}, {v: 1, b: y}]",
            "v: [1], include: [{v: 2, b: x}, {v: 2, b: y}]",
        ]
        self.check("include-overwritten", trapped, fine, self.save_matrix)

    def test_a_misspelt_rule_is_an_axis(self):
        trapped = ["v: [1], includes: [{b: x}]", "v: [1], exlude: [{v: 1}]"]
        self.check("accidental-axis", trapped, ["includes: [a, b]", "config: [{b: x}]"], self.save_matrix)

    def test_an_exclude_matches_nothing(self):
        trapped = ["v: [1, 2], exclude: [{v: 3}]", "v: [1], include: [{v: 2}], exclude: [{v: 2}]"]
        fine = ["v: [1, 2], exclude: [{v: '2'}]", "v: [1, 2], exclude: [{v: '${{ vars.V }}'}]"]
        self.check("exclude-matches-nothing", trapped, fine, self.save_matrix)


class JobTraps(TrapTest):
    def test_two_legs_have_one_name(self):
        matrix = "strategy: {matrix: {a: [1, 2], b: [1, 2]}}"
        trapped = [f"name: 'n${{{{ matrix.a }}}}', {matrix}", f"name: {'n' * 99}, {matrix}"]
        fine = [f"name: n, {matrix}", f"name: '${{{{ matrix.a }}}}-${{{{ strategy.job-index }}}}', {matrix}"]
        self.check("duplicate-leg-name", trapped, fine, self.save_job)

    def test_legs_of_a_call_are_told_apart_by_the_jobs_they_call(self):
        self.workflow("""
            c:
              name: ${{ matrix.a }}
              uses: ./.github/workflows/lib.yml
              strategy: {matrix: {a: [1], b: [1, 2]}}
              with: {b: "${{ matrix.b }}"}
        """)
        on = "{workflow_call: {inputs: {b: {type: number}}}}"
        self.check(
            "duplicate-leg-name",
            ["same"],
            ["${{ inputs.b }}"],
            lambda name: self.workflow(f"t: {{runs-on: x, name: '{name}'}}", "lib", on),
        )

    def test_always_keeps_a_long_job_going(self):
        trapped = ["if: always(), timeout-minutes: 60", "if: always() && vars.X, strategy: {matrix: {v: [1]}}"]
        fine = [
            "if: always(), needs: a",
            "if: always(), timeout-minutes: 5",
            "if: '!cancelled()', timeout-minutes: 60",
            "if: 'always() && !cancelled()', timeout-minutes: 60",
        ]
        self.check("always-defeats-cancel", trapped, fine, self.save_job)

    def test_always_on_tests_holds_up_the_run_that_replaces_them(self):
        self.check(
            "always-defeats-cancel",
            ["npm ci && npm test"],
            ["./notify"],
            lambda run: self.workflow(
                f"t: {{runs-on: x, if: always(), steps: [{{run: {run}}}]}}", top=group("${{ github.ref }}")
            ),
        )

    def test_text_around_an_expression_makes_a_condition_true(self):
        trapped = ['if: "${{ vars.A }} == 1"', 'if: "${{ false }} #\\n"']
        self.check("if-always-true", trapped, ['if: "${{ vars.A == 1 }}"', 'if: "${{ vars.A }}\\n"'], self.save_job)

    def test_a_property_is_not_defined(self):
        matrix = ", strategy: {matrix: {python: [1], include: [{flags: x}]}}"
        trapped = ["if: needs.a.outputs.x", "name: 'n${{ matrix.pyhton }}'" + matrix]
        fine = ["needs: a, if: needs.A.outputs.x", "name: 'n${{ matrix.flags }}${{ matrix.optional }}'" + matrix]
        self.check("undefined-property", trapped, fine, self.save_job)

    def test_a_shard_total_differs_from_the_legs(self):
        job = "strategy: {matrix: {shard: [1, 2]}}, steps: [{run: 'test --shard=${{ matrix.shard }}/%d'}]"
        self.check("shard-total-mismatch", [job % 3], [job % 2], self.save_job)


class GroupTraps(TrapTest):
    def test_unrelated_branches_cancel_each_other(self):
        trapped = [
            ("pull_request", group("${{ github.workflow }}")),
            ("pull_request", "concurrency: ci"),
            ("pull_request", group("${{ github.base_ref }}")),
            ("pull_request_target", group("${{ github.ref }}")),
            ("push", group("ci-${{ github.head_ref }}")),
            ("{push: {branches: ['release/v[0-9]+.*']}}", group("ci")),
            ("merge_group", group("ci-${{ github.event.pull_request.number }}")),
        ]
        fine = [
            ("[push, pull_request, merge_group]", group("${{ github.ref }}")),
            ("[push, pull_request_target]", group("${{ github.head_ref || github.run_id }}")),
            ("{push: {branches: [main, master]}}", group("pages")),
            ("push", "concurrency: deploy"),
            ("pull_request", group("ci", "queue: max")),
            ("pull_request", group("${{ vars.GROUP }}")),
            ("workflow_dispatch", group("release")),
        ]
        self.check("group-too-wide", trapped, fine, lambda case: self.workflow(PLAIN, on=case[0], top=case[1]))

    def test_a_jobs_condition_can_keep_other_branches_out(self):
        fine = [f"if: \"github.ref == 'refs/heads/main'\", {group('deploy')}", f"if: vars.DEPLOY, {group('deploy')}"]
        self.check("group-too-wide", [group("deploy")], fine, self.save_job)

    def test_sibling_legs_cancel_each_other(self):
        def legs(count, more=""):
            return f"strategy: {{matrix: {{v: {list(range(count))}}}, {more}}}, "

        waits = "concurrency: '${{ github.ref }}'"
        trapped = [legs(2) + group("${{ github.ref }}"), legs(3) + waits]
        fine = [
            legs(2) + group("${{ github.ref }}-${{ matrix.v }}"),
            legs(2, "max-parallel: 1") + group("${{ github.ref }}"),
            legs(2) + waits,
        ]
        self.check("group-too-wide", trapped, fine, self.save_job)

    def test_legs_of_a_call_share_the_callees_group(self):
        self.workflow(PLAIN, "lib", "workflow_call", group("lib-${{ github.ref }}"))
        call = "c: {uses: ./.github/workflows/lib.yml, strategy: {matrix: {v: %s}}}"
        self.check("group-too-wide", [call % "[1, 2]"], [call % "[1]"], self.workflow)

    def test_two_workflows_cancel_each_other(self):
        for name, on, warnings in [
            ("${{ github.ref }}", "push", [("group-too-wide", 2)] * 2),
            ("${{ github.ref }}", "pull_request", []),
            ("${{ github.workflow }}-${{ github.ref }}", "push", []),
        ]:
            self.workflow(PLAIN, top=group(name))
            self.workflow(PLAIN, "other", on, group(name))
            self.assertEqual(self.warnings(), warnings)

    def test_a_caller_and_its_callee_deadlock(self):
        self.workflow("c: {uses: ./.github/workflows/lib.yml}", top=group("${{ github.workflow }}-${{ github.ref }}"))
        self.check(
            "group-deadlock",
            ["${{ github.workflow }}-${{ github.ref }}"],
            ["lib-${{ github.ref }}"],
            lambda name: self.workflow(PLAIN, "lib", "workflow_call", group(name)),
        )

    def test_a_job_deadlocks_with_its_own_workflow_whatever_the_case(self):
        self.workflow("a: {runs-on: x, concurrency: RELEASE}", on="workflow_dispatch", top="concurrency: release")
        self.assertEqual(self.warnings(), [("group-deadlock", 4)])


class TrapsInOtherCommands(WorkflowTest):
    def test_simulate_and_diff_show_them(self):
        self.workflow("t: {runs-on: ubuntu-latest, strategy: {matrix: {v: [3.10]}}}")
        self.assertIn("[number-loses-zero]", self.ciplan("simulate", "--event", "push").stderr)
        edit = "jobs.t.strategy.matrix.exclude=[{v: 2}]"
        self.assertIn("[exclude-matches-nothing]", self.ciplan("diff", "--set", edit).stderr)
