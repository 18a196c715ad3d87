import csv
import gzip
import io
import json
import random
import unittest

from harness import CommandTest

JUNIT = """<?xml version="1.0" encoding="UTF-8"?>
<testsuites time="99"><testsuite name="all" time="99">
  <testsuite name="Cart" file="test/CartTest.php" time="9">
    <testcase classname="Cart" name="adds" time="1.5"/>
    <testcase classname="Cart" name="adds" time="2.5"><failure>\x1b[31mno</failure></testcase>
  </testsuite>
  <testsuite name="Pay"><testcase classname="shop.Pay" name="a &amp; b" time="1,200.5"/></testsuite>
</testsuite></testsuites>
"""


def pytest_xml(*cases):
    return '<testsuites><testsuite name="pytest">' + "".join(cases) + "</testsuite></testsuites>"


def go_events(*events):
    keys = ("Action", "Test", "Elapsed")
    return "".join(json.dumps({"Package": "x.org/p", **dict(zip(keys, e))}) + "\n" for e in events)


class ShardTest(CommandTest):
    def times(self, *args, **how):
        """The seconds of each piece."""
        text = self.ciplan("shard", *args, "--shards", "1", "--format", "csv", **how).stdout
        return {row[1]: float(row[2]) for row in list(csv.reader(io.StringIO(text)))[1:]}

    def read(self, content, *args):
        self.write("report", content if isinstance(content, (str, bytes)) else json.dumps(content))
        return self.times("report", *args)


class Formats(ShardTest):
    def test_durations_by_test_class_and_file(self):
        report = {"a.py::A::x[p::q]": 1, "a.py::A::y": 2, "a.py::B::z": 4, "b_spec.rb[1:2]": 8}
        self.assertEqual(self.read(report), report)
        self.assertEqual(self.read(list(report.items())), report)
        self.assertEqual(self.read(report, "--by", "class"), {"a.py::A": 3, "a.py::B": 4, "b_spec.rb": 8})
        self.assertEqual(self.read(report, "--by", "file"), {"a.py": 7, "b_spec.rb": 8})

    def test_no_class_is_run_again_as_part_of_its_file(self):
        report = {"a.py::A::x": 1, "a.py::loose": 2, "b.py::B::y": 4, "b.py::B::Inner::z": 8}
        self.assertEqual(self.read(report, "--by", "class"), {"a.py": 3, "b.py::B": 12})

    def test_junit(self):
        self.assertEqual(self.read(JUNIT), {"test/CartTest.php::Cart::adds": 4, "shop.Pay::a & b": 1200.5})
        self.assertEqual(self.read(JUNIT, "--by", "file"), {"test/CartTest.php": 4, "shop.Pay": 1200.5})
        commas = '<testsuite><testcase name="a" time="0,25"/><testcase name="b" time="1,234"/></testsuite>'
        self.assertEqual(self.read(commas), {"a": 0.25, "b": 1.234})

    def test_pytest_junit_gives_node_ids(self):
        report = pytest_xml(
            '<testcase classname="tests.test_a.TestB" name="test_c[1.5]" time="1"/>',
            '<testcase classname="tests.test_a" name="test_d" time="2"/>',
            '<testcase classname="test_top" name="test_e" time="3"/>',
        )
        self.assertEqual(
            self.read(report),
            {"tests/test_a.py::TestB::test_c[1.5]": 1, "tests/test_a.py::test_d": 2, "test_top.py::test_e": 3},
        )

    def test_go_counts_subtests_once(self):
        events = go_events(
            ("run", "TestA"), ("pass", "TestA/x", 2), ("pass", "TestA", 3),
            ("pass", "TestParallel/x", 5), ("fail", "TestParallel", 0), ("skip", "TestOff", 0),
        )
        report = "go: downloading x\n" + events + '{"Action":"fail","Package":"x.org/p","Elapsed":9}\n'
        expected = {"x.org/p::TestA": 3, "x.org/p::TestParallel": 5, "x.org/p::TestOff": 0}
        self.assertEqual(self.read(report), expected)
        xml = '<testsuite><testcase classname="p" name="TestA/x" time="2"/>' \
              '<testcase classname="p" name="TestA" time="3"/></testsuite>'
        self.assertEqual(self.read(xml), {"p::TestA": 3})

    def test_a_go_package_takes_its_own_time(self):
        tests = (("pass", "TestA", 30), ("pass", "TestB", 30))
        for why, elapsed, seconds in (("a slow TestMain", 100, 100), ("parallel tests", 31, 31), ("the cache", 0, 60)):
            events = go_events(*tests) + json.dumps({"Action": "pass", "Package": "x.org/p", "Elapsed": elapsed})
            cases = "".join(f'<testcase classname="x.org/p" name="{name}" time="{time}"/>' for _, name, time in tests)
            xml = f'<testsuite name="x.org/p" time="{elapsed}"><properties><property name="go.version"/></properties>{cases}</testsuite>'
            for report in (events, xml):
                with self.subTest(why, report=report):
                    self.assertEqual(self.read(report, "--by", "class"), {"x.org/p": seconds})
                    self.assertEqual(self.times("report", "--tests=-", stdin="x.org/p\n"), {"x.org/p": seconds})
                    listed = "x.org/p::TestA\nx.org/p::TestB\n"
                    self.assertEqual(self.times("report", "--tests=-", "--by=file", stdin=listed), {"x.org/p": seconds})
                    self.assertEqual(self.times("report"), {"x.org/p::TestA": 30, "x.org/p::TestB": 30})
                    self.assertEqual("file-time-left-out" in self.ciplan("shard", "report").stderr, elapsed == 100)

    def test_a_listed_go_package_without_tests_takes_no_time(self):
        self.write("report", go_events(("pass", "TestA", 30)) + '{"Action":"skip","Package":"x.org/q","Elapsed":0}')
        self.assertEqual(self.times("report", "--tests=-", stdin="x.org/p\nx.org/q\n"), {"x.org/p": 30, "x.org/q": 0})

    def test_cypress_names_the_file_beside_its_suites(self):
        spec = '<testsuite name="Root Suite" file="{0}.cy.js"/><testsuite name="S"><testcase name="t" time="{1}"/></testsuite>'
        report = f'<testsuites>{spec.format("a", 1)}{spec.format("b", 2)}</testsuites>'
        self.assertEqual(self.read(report, "--by", "file"), {"a.cy.js": 1, "b.cy.js": 2})

    def test_jest_and_vitest(self):
        tests = [
            {"ancestorTitles": ["cart"], "title": "adds", "status": "passed", "duration": 1500},
            {"ancestorTitles": [""], "title": "later", "status": "pending", "duration": None},
        ]
        report = {"testResults": [{"name": "/ci/a.test.js", "startTime": 1000, "endTime": 5000, "assertionResults": tests}]}
        self.assertEqual(self.read(report), {"/ci/a.test.js::cart::adds": 1.5, "/ci/a.test.js::later": 0})
        through_npm = "\n> shop@1.0.0 test\n> jest --json\n\n" + json.dumps(report)
        self.assertEqual(self.read(through_npm, "--by", "file"), {"/ci/a.test.js": 4})
        self.assertEqual(self.times("report", "--tests", "-", stdin="./a.test.js\n"), {"./a.test.js": 4})

    def test_playwright_adds_projects_and_retries(self):
        spec = {"title": "pays", "tests": [
            {"results": [{"duration": 1000, "status": "failed"}, {"duration": 2000}]},
            {"results": [{"duration": 4000}, {"duration": -1}]},
        ]}
        report = {"suites": [{"title": "a.spec.ts", "file": "a.spec.ts", "suites": [{"title": "cart", "specs": [spec]}]}]}
        self.assertEqual(self.read(report), {"a.spec.ts::cart::pays": 7})

    def test_a_test_without_a_title_does_not_stand_for_its_file(self):
        for report in (
            '<testsuite name="a.test.js"><testcase classname="" name="" time="2"/></testsuite>',
            {"testResults": [{"name": "a.test.js", "assertionResults": [{"title": "", "duration": 2000}]}]},
            {"suites": [{"file": "a.test.js", "specs": [{"title": "", "tests": [{"results": [{"duration": 2000}]}]}]}]},
        ):
            self.assertEqual(self.read(report), {"a.test.js::(untitled)": 2})

    def test_logs(self):
        self.assertEqual(self.read("spec/a_spec.rb:1.5\r\n\r\nspec/b_spec.rb:2e-3"), {"spec/a_spec.rb": 1.5, "spec/b_spec.rb": 0.002})
        self.assertEqual(self.read("a b 3 0.5\ntime 1 2\n---\na b\n"), {"a b": 0.5, "time": 2})

    def test_tables_as_people_save_them(self):
        expected = {"a.py::x": 1.5, "a.py::y": 90}
        for table in (
            "test,seconds\na.py::x,1.5\na.py::y,90\n",
            "Timings 2026 09\n\nFile;Name;Duration (ms)\r\na.py;x;1500\r\n;;\r\na.py;y;90000,0\r\n".encode("utf-16"),
            gzip.compress(b"name\ttime\na.py::x\t1.5s\na.py::y\t0:01:30\n"),
            "test,duration\na.py::x,0:00:01.5\na.py::y,0:01:30\n",
        ):
            self.assertEqual(self.read(table), expected)

    def test_a_test_that_ran_without_a_time_gets_the_median(self):
        for none in ("", "n/a", "NaN", "-"):
            self.assertEqual(self.read(f"test,seconds\na,1\nb,3\nc,50\nd,{none}\n"), {"a": 1, "b": 3, "c": 50, "d": 3})
            self.assertIn("(1, such as d)", self.ciplan("shard", "report").stderr)
        cases = '<testcase name="a" time="2"/><testcase name="b"/><testcase name="c"><skipped/></testcase>'
        self.assertEqual(self.read(f"<testsuite>{cases}</testsuite>"), {"a": 2, "b": 2, "c": 0})

    def test_numbers_in_quotes_and_nulls(self):
        self.assertEqual(self.read({"a": "1.5", "b": 3.5, "c": None}), {"a": 1.5, "b": 3.5, "c": 2.5})
        events = go_events(("pass", "TestA", "2"), ("pass", "TestB", "n/a"))
        self.assertEqual(self.read(events), {"x.org/p::TestA": 2, "x.org/p::TestB": 2})

    def test_a_column_without_a_unit_is_said_to_be_seconds(self):
        self.write("t.csv", "test,duration\na,2\n")
        result = self.json("shard", "t.csv")
        self.assertEqual((result["total_seconds"], result["warnings"][0]["code"]), (2, "unit-assumed"))

    def test_several_reports_give_the_median_of_those_that_ran(self):
        for i, case in enumerate(['time="1">', 'time="3">', 'time="500">', *['time="0"><skipped/>'] * 4]):
            self.write(f"reports/{i}/junit.xml", f'<testsuite><testcase name="a" {case}</testcase></testsuite>')
        self.write("reports/shot.png", b"\x89PNG\0\0\0\1")
        self.assertEqual(self.times("reports"), {"a": 3})
        self.assertIn("shot.png", self.ciplan("shard", "reports").stderr)

    def test_bad_reports_name_the_place_and_cause(self):
        for content, message in (
            ('{"a": 1,\n"b": -2}', r'bad:2: "b" takes -2 seconds'),
            ('{"a": 1,\n"b": "soon"}', r'bad:2: the time of "b" is not a number'),
            ('{"a": 1e99}', "limit of 7 days"),
            ('{"a": 1,\n', "bad:2:1: the JSON ends too soon"),
            ('\n<testsuite>\n<testcase name="a"', r"bad:3:\d+: the XML is broken"),
            ('<testsuite>\n<testcase name="a" time="soon"/></testsuite>', 'bad:2: time="soon"'),
            ('<!DOCTYPE testsuite [<!ENTITY a "b">]><testsuite/>', "DOCTYPE"),
            ("<testsuite>" * 100, "limit of 64"),
            ("a.rb:1\nb.rb:x\n", "bad:2: the line does not read FILE:SECONDS"),
            ("test,seconds\na,1\nb,x\n", 'bad:3: "x"'),
            ("<html></html>", "bad: the format is not known"),
            ("", "empty"),
            ("{}", "no tests"),
        ):
            with self.subTest(content):
                self.write("bad", content)
                self.assertRegex(self.refused("shard", "bad"), message)


class Lists(ShardTest):
    def listed(self, timings, *lines):
        self.write("t.json", json.dumps(timings))
        self.write("all.txt", "\n".join(lines))
        return self.times("t.json", "--tests", "all.txt")

    def warnings(self):
        return [warning["code"] for warning in self.json("shard", "t.json", "--tests", "all.txt")["warnings"]]

    def test_paths_may_start_otherwise_on_either_side(self):
        files = {"login.spec.ts": 1, "admin/login.spec.ts": 2, "app/login.spec.ts": 4, "app/app/login.spec.ts": 8}
        for timed in ("", "./", "/ci/app/", "C:\\a\\"):
            for listed in ("", "e2e/", "/srv/app/"):
                with self.subTest(timed=timed, listed=listed):
                    spelled = {timed + name.replace("/", timed[-1:] or "/") + "::x": time for name, time in files.items()}
                    expected = {listed + name: time for name, time in files.items()}
                    self.assertEqual(self.listed(spelled, *expected), expected)

    def test_reports_of_several_checkouts_do_not_add_up(self):
        timings = {"/one/a.js::x": 1, "/one/b.js::x": 2, "/two/b.js::x": 2, "/two/c.js::x": 4}
        self.assertEqual(self.listed(timings, "/srv/a.js", "/srv/b.js", "/srv/c.js"), {"/srv/a.js": 1, "/srv/b.js": 2, "/srv/c.js": 4})

    def test_a_new_file_does_not_take_the_time_of_a_namesake(self):
        self.assertEqual(self.listed({"a/x.js": 1, "b/y.js": 3, "old/z.js": 90}, "a/x.js", "b/y.js", "new/x.js", "new/z.js"),
                         {"a/x.js": 1, "b/y.js": 3, "new/x.js": 2, "new/z.js": 2})
        self.assertEqual(self.warnings(), ["many-untimed"])

    def test_a_few_new_tests_are_no_cause_to_warn(self):
        self.listed({f"t{i}": 1 for i in range(20)}, *(f"t{i}" for i in range(22)))
        self.assertEqual(self.warnings(), [])

    def test_a_name_takes_in_those_within_it(self):
        timings = {"x.Outer::a": 1, "x.Outer$Inner::b": 2, "x.Outer$Inner$Most::c": 4, "x.OuterTwo::d": 8}
        self.assertEqual(self.listed(timings, "x.Outer", "x.OuterTwo"), {"x.Outer": 7, "x.OuterTwo": 8})
        self.assertEqual(self.times("t.json", "--by=class"), {"x.Outer": 7, "x.OuterTwo": 8})
        timings = {"a.py::A::B::x": 1, "a.py::y[1]": 2, "a.py::y[2]": 4, "p::TestGo": 8}
        self.assertEqual(self.listed(timings, "a.py::A", "a.py::y", "TestGo"), {"a.py::A": 1, "a.py::y": 6, "TestGo": 8})

    def test_a_group_of_xdist_is_no_part_of_a_name(self):
        expected = {"a.py::x": 1, "a.py::y[a@b]": 2, "a.py::z[a@b]": 4, "x/@scope/c.js": 8}
        timings = {"a.py::x@db": 1, "a.py::y[a@b]@db": 2, "a.py::z[a@b]": 4, "x/@scope/c.js": 8}
        self.assertEqual(self.listed(timings, *expected), expected)
        self.assertEqual(self.times("t.json"), expected)

    def test_lists_as_tools_print_them(self):
        timings = {"größe.spec.ts": 1, 'a "b".spec.ts': 2}
        for lines in (
            [r'"gr\303\266\303\237e.spec.ts"', r'"a \"b\".spec.ts"'],
            [f"[{project}] {name}" for name in timings for project in ("unit", "web (chromium)")],
            [f"{name} > cart > adds" for name in timings],
            ["Listing tests:", *(f"  [webkit] › {name}:3:5 › adds" for name in timings), "Total: 2 tests in 2 files"],
            [*timings, "", "\x1b[32m\x1b[32m2 tests collected\x1b[0m\x1b[32m in 0.01s\x1b[0m\x1b[0m"],
        ):
            self.assertEqual(self.listed(timings, *lines), timings)
        others = {"[fast] sorts": 1, '"quoted"': 2, "a.js::b > c": 4}
        self.assertEqual(self.listed(others, *others), others)


class Arguments(ShardTest):
    """tests/install/test_runners.py gives them to the real runners."""

    def shards(self, timings, count, *args):
        self.write("t.json", json.dumps(timings))
        done = [self.ciplan("shard", "t.json", f"--shards={count}", f"--index={i + 1}", *args) for i in range(count)]
        self.messages = done[0].stderr
        return [each.stdout.splitlines() for each in done]

    def test_jest_gets_exact_paths(self):
        self.assertEqual(self.shards({"[id].test.js::a": 2, "-x.test.js::b": 1}, 3, "--for=jest"), [
            ["--runTestsByPath", "[id].test.js"], ["--runTestsByPath", "./-x.test.js"], ["--passWithNoTests", "ciplan-empty-shard"]])
        self.assertIn("whole files", self.refused("shard", "t.json", "--for=jest", "--by=test"))

    def test_playwright_gets_patterns_that_fit_one_file(self):
        self.assertEqual(self.shards({"a.ts": 2, "(b)/a.ts": 1}, 2, "--for=playwright"),
                         [[r"/(?<!/\(b\))/a\.ts$/"], [r"//\(b\)/a\.ts$/"]])

    def test_files_that_vitest_cannot_tell_apart_share_a_shard(self):
        timings = {"app/a.js": 4, "lib/app/a.js": 1, "app/deep/BA.jsx": 1, "web/a.js": 2, "app/c.js": 1}
        self.assertEqual(self.shards(timings, 3, "--for=vitest"),
                         [["app/a.js", "app/deep/BA.jsx", "lib/app/a.js"], ["web/a.js"], ["app/c.js"]])
        self.assertIn("tied-files", self.messages)
        self.assertEqual(self.times("t.json", "--for=vitest"), timings)

    def test_plain_names_warn_where_a_runner_would_misread_them(self):
        for names, warns in ((["a.js", "b.js"], False), (["c++.js", "b.js"], True), (["a.js", "x/a.js"], True), (["a.py::x[1]", "b.py"], False)):
            self.assertEqual(self.shards(dict(zip(names, (2, 1))), 2), [[name] for name in names])
            self.assertEqual("names-as-patterns" in self.messages, warns)

    def test_a_list_that_xargs_would_split_warns(self):
        self.shards({f"{i:0200}.js": 1 for i in range(700)}, 1, "--for=jest")
        self.assertIn("long-arguments", self.messages)


class Layouts(ShardTest):
    def save(self, timings):
        self.write("t.json", json.dumps(timings))

    def test_indexes_cover_every_test_once_in_any_order_of_input(self):
        draw = random.Random(1)
        tests = [(f"t.py::test_{i}", draw.choice([0, 1, 1, draw.uniform(5, 90)])) for i in range(40)]
        layouts = []
        for _ in range(2):
            draw.shuffle(tests)
            self.save(dict(tests))
            layouts.append([self.ciplan("shard", "t.json", "--shards=5", f"--index={i}").stdout.splitlines() for i in range(1, 6)])
        self.assertEqual(layouts[0], layouts[1])
        self.assertTrue(all(layouts[0]))
        self.assertCountEqual(sum(layouts[0], []), dict(tests))

    def test_a_list_adds_and_drops_tests(self):
        self.save({"a.py::x": 10, "a.py::y": 20, "b.py::z": 90, "gone.py::x": 999})
        listed = "a.py::x\r\na.py::y\r\na.py::y\r\nb.py::z\r\nb.py::new\r\n\r\n4 tests collected in 0.1s\r\n"
        self.assertEqual(self.times("t.json", "--tests", "-", stdin=listed), {"a.py::x": 10, "a.py::y": 20, "b.py::z": 90, "b.py::new": 20})
        self.assertEqual(self.times("t.json", "--tests", "-", "--by", "file", stdin=listed), {"a.py": 30, "b.py": 110})
        self.assertEqual(self.times("t.json", "--tests", "-", stdin="a.py\nb.py\nc.py\n"), {"a.py": 30, "b.py": 90, "c.py": 60})

    def test_what_pytest_prints_around_its_list_is_no_test(self):
        self.save({"a.py::x": 10, "b.py::y": 20})
        warned = "a.py::x\n\n===== warnings summary =====\na.py:1\n  old\n\n-- Docs: x\n1 test collected in 0.1s\n"
        self.assertEqual(self.times("t.json", "--tests=-", stdin=warned + "b.py::y\n"), {"a.py::x": 10, "b.py::y": 20})

    def test_a_list_that_is_not_whole_is_refused(self):
        self.save({"a.py::x": 10})
        for listed, message in (
            ("a.py::x\n\n===== ERRORS =====\n1 test collected, 1 error\n", "input:3: the test runner could not list"),
            ("TestA\nFAIL\tx.org/p [build failed]\n", "input:2: the test runner could not list"),
            ("===== test session starts =====\n<Module a.py>\n", "--verbosity=-1"),
            ("a.py::x\n===== more tests =====\nb.py::y\n", "closing count"),
        ):
            self.assertIn(message, self.refused("shard", "t.json", "--tests=-", stdin=listed))

    def test_long_tests_that_cannot_share_a_shard_raise_the_count(self):
        """Their sum would fit in 10 shards, but one of 10 must hold two of the 11 long ones."""
        self.save({**{f"long{i}": 40.5 for i in range(10)}, "long": 35.5, **{f"t{i}": 0.25 for i in range(1000)}})
        self.assertEqual(self.json("shard", "t.json", "--shards=10", "--overhead=45s")["lower_bound_seconds"], 121)
        self.assertEqual(len(self.json("shard", "t.json", "--target=2m", "--overhead=45s")["shards"]), 11)

    def test_a_first_run_without_timings_splits_by_count(self):
        self.save({})
        result = self.json("shard", "t.json", "--tests", "-", "--shards", "2", stdin="a\nb\nc\nd\n")
        self.assertEqual([len(shard["tests"]) for shard in result["shards"]], [2, 2])
        self.assertEqual(result["warnings"][0]["code"], "no-timings")

    def test_a_target_takes_the_fewest_shards(self):
        self.save({f"t{i}": 40 for i in range(30)})
        for target, count in (("100s", 30), ("110s", 15), ("149s", 15), ("150s", 10), ("1h", 1)):
            result = self.json("shard", "t.json", "--target", target, "--overhead", "30s")
            self.assertEqual(len(result["shards"]), count, target)

    def test_a_missed_target_says_why(self):
        self.save({"slow": 900, "a": 5, "b": 5})
        self.assertRegex(self.ciplan("shard", "t.json", "--target", "10m", status=1).stdout, "missed with 2 shards(.|\n)*one test, slow, takes 15m")
        self.save({f"t{i}": 60 for i in range(8)})
        self.assertIn("Only 2 can run", self.ciplan("shard", "t.json", "--target=2m", "--capacity=2", status=1).stdout)

    def test_cost_and_wait_follow_runner_and_capacity(self):
        self.save({f"t{i}": 60 for i in range(4)})
        self.write(".github/ciplan.yml", "runners:\n  big: {usd-per-minute: 0.5}\n")
        result = self.json("shard", "t.json", "--shards=4", "--overhead=1s", "--capacity=3", "--runner=big")
        figures = [result[key] for key in ("makespan_seconds", "wait_seconds", "billed_minutes", "cost_usd", "total_seconds")]
        self.assertEqual(figures, [61, 122, 8, 4, 240])
        self.assertIsNone(self.json("shard", "t.json", "--runner=self-hosted")["cost_usd"])

    def test_the_recommendation_weighs_wait_against_set_up(self):
        self.save({f"t{i}": 5 for i in range(720)})
        self.assertEqual(self.json("shard", "t.json", "--overhead", "100s")["recommended"], 6)
        self.assertEqual(self.json("shard", "t.json", "--overhead", "15m")["recommended"], 2)
        self.assertEqual(self.json("shard", "t.json", "--overhead=100s", "--capacity=3")["recommended"], 3)
        self.assertRegex(self.ciplan("shard", "t.json", "--overhead=100s").stdout, r"^Use 6 shards: 11m 40s of wait")

    def test_no_faster_count_costs_as_little_as_the_recommended_one(self):
        draw = random.Random(2)
        for _ in range(10):
            self.save({f"t{i}": 1 for i in range(draw.randrange(100, 900))})
            result = self.json("shard", "t.json", f"--overhead={draw.randrange(40)}s")
            faster = [row for row in result["counts"] if row["wait_seconds"] < result["wait_seconds"]]
            self.assertGreater(min(row["billed_minutes"] for row in faster), result["billed_minutes"])

    def test_an_index_without_a_list_warns_of_new_tests(self):
        self.save({"a": 1, "b": 2})
        job = ["shard", "t.json", "--shards=2", "--index=1"]
        self.assertIn("no-test-list", self.ciplan(*job).stderr)
        self.assertEqual(self.ciplan(*job, "--tests=-", stdin="a\nb\n").stderr, "")

    def test_bad_requests(self):
        self.save({"a": 1, "b": 2})
        self.assertIn("only 2 tests", self.refused("shard", "t.json", "--shards", "3"))
        self.assertIn("from 1 to 2", self.refused("shard", "t.json", "--shards", "2", "--index", "0"))
        self.assertIn("--index needs --shards", self.refused("shard", "t.json", "--index", "1"))

    def test_names_stay_text(self):
        self.save({"::error::x\x1b[2J ##[a]": 2, "=cmd|<b>": 1})
        for how in ("--format=text", "--format=markdown", "--format=csv", "--format=json", "--index=1"):
            output = self.ciplan("shard", "t.json", "--shards=2", how).stdout
            self.assertNotRegex(output, r"(?m)^\s*::|\x1b|##\[|,=cmd")


if __name__ == "__main__":
    unittest.main()
