import re

from workflows import WorkflowTest


def numbers(count):
    return str(list(range(count)))


class Errors(WorkflowTest):
    def test_an_error_has_its_place_line_caret_and_a_guess(self):
        self.workflow("build: {runs-on: x}\ntest: {name: é, runs-on: x, needs: biuld}")
        self.assertEqual(
            self.refused("expand"),
            '.github/workflows/ci.yml:5:38: "test" needs "biuld", which is no job of this workflow; '
            'did you mean "build"? [bad-needs]\n'
            "  |\n"
            "5 |   test: {name: é, runs-on: x, needs: biuld}\n"
            "  |                                      ^\n",
        )

    def test_all_errors_of_a_file_come_in_one_run_and_in_order(self):
        self.workflow("t: {runs-on: x}", "lib", "{workflow_call: {inputs: {v: {type: number}}}}")
        self.workflow(
            """
            a: {uses: ./.github/workflows/lib.yml, with: {v: many}}
            b: {runs_on: x}
            c: {runs-on: x, if: "github.ref = 'x'"}
            d: {runs-on: x, name: "${{ matrx.a }} ${{ env.B }}"}
            d: {runs-on: x}
            """,
            on="pull_reqest",
        )
        lines = re.findall(r"ci\.yml:(\d+):", self.refused("expand"))
        self.assertEqual(lines, ["1", "4", "5", "6", "7", "7", "8"])

    def test_each_fault_of_a_job_is_named(self):
        self.workflow("t: {runs-on: x}", "lib", "{workflow_call: {inputs: {os: {type: string, required: true}}}}")
        self.workflow("t: {runs-on: x}", "plain")
        for job, cause in [
            ("{steps: []}", "needs runs-on"),
            ("{runs-on: x, needs: a}", "cycle"),
            ("{runs-on: x, if: matrix.os}", '"matrix" is not available'),
            ("{runs-on: x, timeout-minutes: soon}", "must be a number"),
            ("{runs-on: x, b: {runs-on: x}}", '"b" looks like a job'),
            ("{runs-on: x, matrix: {}}", "belongs under strategy"),
            ("{runs-on: x, strategy: {fail-fast: no}}", "true or false"),
            ("{runs-on: x, strategy: {fail_fast: false}}", 'did you mean "fail-fast"'),
            ("{runs-on: x, strategy: {matrix: {os: []}}}", "has no values"),
            ("{runs-on: x, strategy: {matrix: {os: [a], exclude: [{oss: a}]}}}", "no axis"),
            ("{runs-on: x, concurrency: {group: g, queue: max, cancel-in-progress: true}}", "cannot go with"),
            ("{uses: ./.github/workflows/lbi.yml}", 'did you mean "lib.yml"'),
            ("{uses: ./.github/workflows/lib.yml}", 'requires the input "os"'),
            ("{uses: ./.github/workflows/lib.yml, with: {os: a, b: c}}", 'has no input "b"'),
            ("{uses: ./.github/workflows/lib.yml, with: {os: a}, runs-on: x}", "cannot have runs-on"),
            ("{uses: ./.github/workflows/plain.yml}", "lacks workflow_call"),
            ("{uses: ./.github/workflows/ci.yml}", "calling itself"),
        ]:
            with self.subTest(job):
                self.workflow(f"a: {job}")
                self.assertRegex(self.refused("expand"), rf"ci\.yml:4:\d+: .*{re.escape(cause)}")

    def test_what_would_drop_out_of_the_plan_is_an_error(self):
        jobs = "jobs: {a: {runs-on: x}}\n"
        for text, cause in [
            (f"on: push\n{jobs}b: {{runs-on: x}}", '"b" looks like a job'),
            (f"on:\n  push:\npull_request:\n{jobs}", "belongs under on"),
            (f"on: push, pull_request\n{jobs}", "several go in a list"),
        ]:
            self.write(".github/workflows/ci.yml", text)
            self.assertIn(cause, self.refused("expand"))

    def test_traces_of_pasting_are_named(self):
        for text, error in [
            ("```yaml\non: push\n```\n", ":1:1: this is the fence"),
            ("name:\u00a0CI\non: push\n", ":1:6: a no-break space"),
            ("on: push\njobs:\n  a:\n    name: a\n    runs-on:\u00a0x\n    steps: []\n", ":5:13: a no-break space"),
        ]:
            self.write(".github/workflows/ci.yml", text)
            self.assertIn(error, self.refused("expand"))

    def test_what_github_may_add_breaks_nothing(self):
        self.workflow("a: {runs-on: x, hologram: 1, steps: [{wait-all: , novel: '${{ new() }}'}]}", top="quantum: 1")
        self.assertEqual(self.warnings(), [("unknown-key", 2), ("unknown-key", 4)])

    def test_a_broken_file_hides_no_other(self):
        self.workflow("fine: {runs-on: x}")
        self.write(".github/workflows/bad.yml", "jobs: [")
        self.assertRegex(self.ciplan("expand", status=2).stdout, r"Left out for errors: 1 workflow(?s:.*)fine")
        self.assertEqual(self.names(), ["fine"])


class Limits(WorkflowTest):
    def chain(self, levels, strategy="{}"):
        for level in range(1, levels):
            call = f"c: {{uses: ./.github/workflows/w{level + 1}.yml, strategy: {strategy}}}"
            self.workflow(call, "ci" if level == 1 else f"w{level}", "workflow_call")
        self.workflow("t: {runs-on: x}", f"w{levels}", "workflow_call")

    def test_a_matrix_has_at_most_256_legs_after_exclude(self):
        matrix = "t: {runs-on: x, strategy: {matrix: {v: %s, exclude: [%s]}}}"
        self.workflow(matrix % (numbers(257), "{v: 0}"))
        self.assertEqual(len(self.jobs()), 256)
        self.workflow(matrix % (numbers(257), ""))
        self.assertIn("limit of 256 jobs", self.refused("expand"))

    def test_calls_nest_ten_levels(self):
        self.chain(10)
        self.assertEqual(self.names(), ["c / " * 9 + "t"])
        self.chain(11)
        self.assertIn("limit of 10 levels", self.refused("expand"))

    def test_a_workflow_calls_at_most_50_files(self):
        for i in range(51):
            self.workflow("t: {runs-on: x}", f"w{i}", "workflow_call")
        calls = [f"c{i}: {{uses: ./.github/workflows/w{i}.yml}}" for i in range(51)]
        self.workflow("\n".join(calls[:50]))
        self.assertEqual(len(self.jobs()), 50)
        self.workflow("\n".join(calls))
        self.assertIn("limit of 50 other files", self.refused("expand"))

    def test_calls_cannot_multiply_without_end(self):
        self.chain(6, "{matrix: {v: %s}}" % numbers(200))
        self.assertIn("limit of 10000 jobs", self.refused("expand", "ci.yml"))

    def test_every_other_limit_is_named(self):
        axes = "".join(f"a{i}: [1, 2], " for i in range(18))
        hard = "{runs-on: x, strategy: {matrix: {%s z: [1], exclude: [{z: 1}]}}}" % axes
        large = "format('{0}{0}{0}{0}{0}{0}{0}{0}', " * 7 + "matrix.v" + ")" * 7
        aliases = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i} , ' * 9}], " for i in range(9))
        for jobs, limit in [
            ("t: {runs-on: x}\n" + "#" * (1 << 20), "limit is 1 MB"),
            ("t: {runs-on: x}\n" + "#" * 512_000, "501 KB, and GitHub starts no run of one over 500 KB"),
            ("t: {runs-on: x, env: %s}" % ("[" * 10000), "limit of 50 levels"),
            ("t: {runs-on: x, env: {a0: &a0 [x], %s}}" % aliases, "limit of 100000 values"),
            ('t: {runs-on: x, name: "%s"}' % ("${{ vars.A }}" * 2000), "limit of 21000 characters"),
            ("t: {runs-on: x, needs: %s}" % numbers(1001), "limit of 1000 others"),
            ("\n".join(f"j{i}: {hard}" for i in range(500)), "limit of 4000000 comparisons"),
            ('t: {runs-on: x, name: "${{ %s }}", strategy: {matrix: {v: %s}}}' % (large, numbers(256)), "limit of 64 MiB"),
        ]:
            with self.subTest(limit):
                self.workflow(jobs)
                self.assertIn(limit, self.refused("expand"))

    def test_a_gate_over_very_many_jobs_is_within_the_limits(self):
        ids = [f"j{i}" for i in range(600)]
        gate = f"gate: {{runs-on: x, needs: {ids}, if: \"always() && !contains(needs.*.result, 'failure')\"}}"
        self.workflow("".join(f"{id}: {{runs-on: x}}\n" for id in ids) + gate)
        self.assertIs(self.jobs("--event", "push")[-1]["skipped"], False)
