import itertools
import json
import random

from workflows import WorkflowTest

PLAIN = "a: {runs-on: x}"


def expected_legs(axes, excludes, includes):
    """GitHub's documented rules, for values that are plain lower-case words."""
    product = [dict(zip(axes, values)) for values in itertools.product(*axes.values())] if axes else []
    kept = [leg for leg in product if not any(rule.items() <= leg.items() for rule in excludes)]
    legs = [dict(leg) for leg in kept]
    for rule in includes:
        fits = [i for i, leg in enumerate(kept) if all(leg.get(k, v) == v for k, v in rule.items())]
        for i in fits:
            legs[i].update(rule)
        if not fits:
            legs.append(dict(rule))
    return legs


class Matrices(WorkflowTest):
    def matrix(self, matrix, name=""):
        self.workflow(f"t:\n  runs-on: x\n  strategy:\n    matrix: {matrix}\n  {name and 'name: ' + name}")
        return self.names()

    def test_random_matrices_follow_the_rules(self):
        draw = random.Random(3)

        def rules(keys):
            picks = [draw.sample(keys, draw.randint(1, len(keys))) for _ in range(draw.randint(0, 3)) if keys]
            return [{key: draw.choice("pqrs") for key in pick} for pick in picks]

        jobs, expected = {}, []
        while len(jobs) < 300:
            axes = {key: draw.sample("pqr", draw.randint(1, 3)) for key in draw.sample("abc", draw.randint(0, 3))}
            excludes, includes = rules(list(axes)), rules(list("abcde"))
            if axes or includes:
                job = f"j{len(jobs)}"
                jobs[job] = {"runs-on": "x", "strategy": {"matrix": {**axes, "exclude": excludes, "include": includes}}}
                expected += [(job, leg) for leg in expected_legs(axes, excludes, includes)]
        self.write(".github/workflows/ci.yml", json.dumps({"on": "push", "jobs": jobs}))
        self.assertEqual([(job["job"], job["matrix"]) for job in self.jobs()], expected)

    def test_default_names_list_the_axes_but_not_what_include_adds(self):
        self.assertEqual(
            self.matrix("{os: [a, b], v: [1], include: [{os: a, extra: e}, {extra: f, os: c}]}"),
            ["t (a, 1)", "t (b, 1)", "t (c, f)"],
        )

    def test_names_list_leaves_and_leave_out_empty_ones(self):
        self.assertEqual(self.matrix("{m: [{a: 1, b: [x, ''], c: null}, '']}"), ["t (1, x)", "t"])

    def test_values_are_typed_as_yaml_1_2(self):
        self.assertEqual(
            self.matrix("{v: [3.10, '3.10', 010, 0x18, on, TRUE]}"),
            ["t (3.1)", "t (3.10)", "t (10)", "t (24)", "t (on)", "t (true)"],
        )

    def test_exclude_compares_loosely_and_by_parts(self):
        matrix = "{m: [{os: Linux, v: 1}, {os: mac, v: 1}], n: ['1', 2], exclude: [{m: {os: LINUX}, n: 1}]}"
        self.assertEqual(self.matrix(matrix), ["t (Linux, 1, 2)", "t (mac, 1, 1)", "t (mac, 1, 2)"])

    def test_only_a_name_without_expressions_gets_a_suffix(self):
        self.assertEqual(self.matrix("{v: [1]}", "Test"), ["Test (1)"])
        self.assertEqual(self.matrix("{v: [1]}", "${{ 'Test' }}"), ["Test (1)"])
        self.assertEqual(self.matrix("{v: [1]}", "v${{ matrix.v }}/${{ strategy.job-total }}"), ["v1/1"])
        self.assertEqual(self.matrix("{v: [1]}", "${{ matrix.absent }}"), ["t (1)"])

    def test_long_names_are_cut_in_characters(self):
        self.assertEqual(self.matrix("{v: [%s]}" % ("é" * 96)), ["t (%s)" % ("é" * 96)])
        self.assertEqual(self.matrix("{v: [%s]}" % ("é" * 97)), ["t (%s..." % ("é" * 94)])

    def test_a_matrix_from_an_output_says_what_it_lacks_until_it_is_supplied(self):
        self.workflow("""
            plan: {runs-on: x}
            t:
              needs: plan
              runs-on: ${{ matrix.os }}
              strategy:
                matrix: ${{ fromJSON(needs.plan.outputs.legs) }}
        """)
        self.assertEqual([job["unresolved"] for job in self.jobs()], [[], ["needs.plan.outputs.legs"]])
        self.assertIn("at least 2 jobs", self.ciplan("expand").stdout)
        jobs = self.jobs("--context", "needs.plan.outputs.legs={os: ['a', 'b',]}")
        self.assertEqual([(job["name"], job["runs_on"]) for job in jobs[1:]], [("t (a)", ["a"]), ("t (b)", ["b"])])
        self.assertEqual(self.warnings("--context", "needs.plan.outputs.legs={"), [("fails-at-run-time", 9)])

    def test_runners_are_lists_of_labels(self):
        self.workflow("""
            a: {runs-on: [self-hosted, gpu]}
            b: {runs-on: {group: big, labels: arm}}
            c:
              runs-on: |
                ubuntu-latest
        """)
        labels = [["self-hosted", "gpu"], ["arm", "group:big"], ["ubuntu-latest"]]
        self.assertEqual([job["runs_on"] for job in self.jobs()], labels)

    def test_an_alias_can_stand_for_a_whole_job(self):
        self.workflow("a: &job {runs-on: x, strategy: {matrix: {v: [1]}}}\nb: *job")
        self.assertEqual(self.names(), ["a (1)", "b (1)"])


class Calls(WorkflowTest):
    INPUTS = "{workflow_call: {inputs: {os: {type: string, default: d}, n: {type: number}, f: {type: boolean}}}}"
    CALLEE = "t:\n  name: ${{ inputs.n }} ${{ inputs.f }}\n  runs-on: ${{ inputs.os }}"
    REMOTE = "call: {uses: acme/shared/.github/workflows/lib.yml@v1}"

    def test_inputs_are_typed_and_have_defaults(self):
        self.workflow(self.CALLEE, "lib", self.INPUTS)
        self.workflow("""
            bare: {uses: ./.github/workflows/lib.yml}
            full:
              needs: bare
              uses: $/.github/workflows/lib.yml
              strategy: {matrix: {n: [2]}}
              with: {OS: mac, n: "${{ matrix.n }}", f: true}
        """)
        self.assertEqual(
            [(job["job"], job["name"], job["runs_on"], job["needs"]) for job in self.jobs()],
            [("bare/t", "bare / 0 false", ["d"], []), ("full/t", "full (2) / 2 true", ["mac"], ["bare"])],
        )

    def test_an_unknown_is_traced_back_through_nested_calls(self):
        self.workflow(self.CALLEE, "lib", self.INPUTS)
        self.workflow("m: {uses: ./.github/workflows/lib.yml, with: {os: '${{ inputs.os }}'}}", "mid", self.INPUTS)
        self.workflow("top: {uses: ./.github/workflows/mid.yml, with: {os: '${{ vars.OS }}'}}")
        self.assertEqual([(job["job"], job["unresolved"]) for job in self.jobs()], [("top/m/t", ["vars.OS"])])
        self.assertEqual(self.jobs("--context", "vars.OS=big")[0]["runs_on"], ["big"])

    def test_a_remote_call_out_of_reach_keeps_its_row(self):
        self.workflow(self.REMOTE)
        self.assertEqual(self.names(), ["call"])
        self.assertIn("Called but not here: acme/shared/", self.ciplan("expand").stdout)

    def test_a_remote_calls_the_files_of_its_own_repository(self):
        self.workflow(self.REMOTE)
        self.workflow("wrong: {runs-on: x}", "inner", "workflow_call")
        self.write(".github/ciplan.yml", "remotes: {Acme/Shared: vendor}")
        self.write("vendor/lib.yml", "on: workflow_call\njobs: {l: {uses: ./.github/workflows/inner.yml}}")
        self.write("vendor/.github/workflows/inner.yml", "on: workflow_call\njobs: {right: {runs-on: x}}")
        self.assertEqual(self.names(), ["call / l / right"])

    def test_a_fetched_copy_is_used(self):
        self.workflow(self.REMOTE)
        self.write(".ciplan/remotes/acme/shared/.github/workflows/lib.yml", "on: workflow_call\njobs: {%s}" % PLAIN)
        self.assertEqual(self.names(), ["call / a"])

    def test_a_missing_or_broken_copy_is_only_a_warning(self):
        self.workflow(self.REMOTE)
        self.write(".github/ciplan.yml", "remotes: {acme/shared: vendor}")
        self.assertIn("[missing-remote]", self.ciplan("expand").stderr)
        self.write("vendor/lib.yml", "on: workflow_call\njobs: [")
        self.assertRegex(self.ciplan("expand").stderr, "vendor/lib.yml:2:.*out of reach")


class Events(WorkflowTest):
    def fires(self, *args):
        workflow = self.json("expand", "--event", *args)["workflows"][0]
        return workflow["fires"], workflow["reason"]

    def test_filters_decide_and_say_why(self):
        self.workflow(PLAIN, on="{push: {branches: ['release/**', '!release/old'], paths: ['**.c']}}")
        self.assertEqual(self.fires("push", "--ref", "release/2", "--changed", "a.md", "./src/a.c"), (True, None))
        for args, fires, reason in [
            (["push", "--ref", "release/old"], False, "leaves out the branch release/old"),
            (["push", "--ref", "refs/tags/v1"], False, "no tags"),
            (["push", "--ref", "release/2", "--changed", "a.md"], False, "every changed file"),
            (["push", "--ref", "release/2"], None, "needs the changed files"),
            (["pull_request"], False, "no pull_request trigger"),
        ]:
            with self.subTest(args):
                self.assertIs(self.fires(*args)[0], fires)
                self.assertIn(reason, self.fires(*args)[1])

    def test_a_pull_request_is_filtered_by_its_target_and_activity(self):
        self.workflow(PLAIN, on="{pull_request: {branches: [main], types: [labeled]}}")
        action = ["--context", "github.event.action=labeled"]
        self.assertIsNone(self.fires("pull_request", "--ref", "main")[0])
        self.assertTrue(self.fires("pull_request", "--ref", "main", *action)[0])
        self.assertIs(self.fires("pull_request", "--ref", "next", *action)[0], False)

    def test_skips_follow_conditions_and_every_ancestor(self):
        self.workflow("""
            deploy: {runs-on: x, if: "github.ref == 'refs/heads/main'"}
            tell: {runs-on: x, needs: deploy, if: always()}
            last: {runs-on: x, needs: tell}
            alarm: {runs-on: x, needs: tell, if: failure()}
            maybe: {runs-on: x, if: vars.ON}
        """)
        self.assertEqual(
            [(job["skipped"], job["reason"]) for job in self.jobs("--event", "push", "--ref", "topic")],
            [
                (True, "its `if` is false (ci.yml:4)"),
                (False, None),
                (True, "it comes after deploy, which is skipped"),
                (True, "it runs only after a failure"),
                (None, "its `if` rests on vars.ON"),
            ],
        )
        self.assertIn("3 to 4 jobs", self.ciplan("expand", "--event", "push", "--ref", "main").stdout)

    def test_a_skipped_matrix_is_one_row_of_the_text(self):
        self.workflow("t: {runs-on: x, if: false, strategy: {matrix: {v: [1, 2]}}}")
        self.assertEqual(self.ciplan("expand", "--event", "push").stdout.count("skipped:"), 1)

    def test_a_dispatch_brings_typed_inputs_and_their_strings(self):
        self.workflow(
            "a: {runs-on: x, if: inputs.deep}\nb: {runs-on: x, if: \"github.event.inputs.deep == 'true'\"}",
            on="{workflow_dispatch: {inputs: {deep: {type: boolean, default: false}}}}",
        )
        for more, skipped in ([], True), (["--context", "inputs.deep=true"], False):
            self.assertEqual([job["skipped"] for job in self.jobs("--event", "workflow_dispatch", *more)], [skipped] * 2)

    def test_the_repository_is_known_from_git(self):
        self.workflow("a: {runs-on: x, if: \"github.repository == 'acme/shop'\"}")
        self.assertIsNone(self.jobs("--event", "push")[0]["skipped"])
        self.git("init")
        self.git("remote", "add", "origin", "git@example.invalid:fork/shop.git")
        self.assertTrue(self.jobs("--event", "push")[0]["skipped"])

    def test_details_need_an_event(self):
        self.workflow(PLAIN)
        self.assertIn("--changed needs --event", self.refused("expand", "--changed", "a.c"))


class Files(WorkflowTest):
    TEXT = "name: Prüfung\non: push\njobs:\n  t:\n    name: >-\n      größe\n    runs-on: x\n    if: |\n      true\n"

    def test_a_file_reads_alike_however_it_was_saved(self):
        self.write(".github/workflows/ci.yml", self.TEXT)
        clean = self.json("expand", "--event", "push")
        self.assertEqual(clean["workflows"][0]["jobs"][0]["name"], "größe")
        crlf = self.TEXT.replace("\n", "\r\n")
        blanks = self.TEXT.replace("\n", " \t\n").replace("größe \t", "größe")
        texts = [crlf, self.TEXT.replace("\n", "\r"), self.TEXT.rstrip(), blanks, f"---\n{self.TEXT}...\n"]
        for saved in texts + [crlf.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")]:
            with self.subTest(saved):
                self.write(".github/workflows/ci.yml", saved)
                self.assertEqual(self.json("expand", "--event", "push"), clean)

    def test_a_workflow_can_be_named_in_any_usual_way(self):
        self.workflow(PLAIN)
        for name, cwd in [
            ("ci.yml", "."),
            ("./ci.yml", ".github/workflows"),
            (".github", "."),
            ("workflows/", ".github"),
            (self.folder, "/"),
            (self.folder / ".github/workflows/ci.yml", "/"),
        ]:
            with self.subTest(name):
                self.assertEqual(self.json("expand", name, cwd=cwd)["workflows"][0]["path"], ".github/workflows/ci.yml")
        self.assertIn('did you mean "ci.yml"', self.refused("expand", "cj.yml"))

    def test_files_of_several_repositories_each_find_their_own_callees(self):
        paths = [f"{root}/.github/workflows/ci.yml" for root in "ab"]
        for root, path in zip("ab", paths):
            self.write(path, "on: push\njobs: {c: {uses: ./.github/workflows/lib.yml}}")
            self.write(path.replace("ci.", "lib."), f"on: workflow_call\njobs: {{{root}: {{runs-on: x}}}}\nnew: 1")
        result = self.json("expand", *paths)
        self.assertEqual([(w["path"], w["jobs"][0]["name"]) for w in result["workflows"]], list(zip(paths, ["c / a", "c / b"])))
        self.assertEqual([w["file"] for w in result["warnings"]], [path.replace("ci.", "lib.") for path in paths])

    def test_edits_are_shown_without_touching_the_file(self):
        self.workflow("t: {runs-on: x, strategy: {matrix: {v: [1, 2]}}}")
        self.assertEqual(self.names("--set", "jobs.t.strategy.matrix.v=[3]"), ["t (3)"])
        self.assertEqual(self.names(), ["t (1)", "t (2)"])
