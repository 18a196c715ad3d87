"""The readers of history, the store and ciplan import, on synthetic runs."""

import fcntl
import gzip
import json
import resource
import shutil
import subprocess
import unittest
from typing import Any

from fake_github import DAY, stamp
from harness import CIPLAN, ROOT, SHARED, CommandTest, needs_shared

START = 1789380000  # 2026-09-14T10:00:00Z
WORKFLOW = """name: CI
on: [push, pull_request]
jobs:
  build: {runs-on: ubuntu-latest, steps: [{run: make}]}
  tests: {name: 'café, "b"', runs-on: ubuntu-latest, steps: [{run: make test}]}
"""
SECOND = 'café, "b"'


def job(id_: int, name: str, start: int, end: int, **fields: Any) -> dict[str, Any]:
    return {
        "id": id_,
        "run_id": 7,
        "name": name,
        "status": "completed",
        "conclusion": "success",
        "started_at": stamp(START + start),
        "completed_at": stamp(START + end),
        "runner_name": "a runner",
        **fields,
    }


def run(*jobs: dict[str, Any], day: int = 0, **fields: Any) -> dict[str, Any]:
    head = {"id": 7 + day, "name": "CI", "event": "push", "status": "completed"}
    return {**head, "created_at": stamp(START + day * DAY), "jobs": list(jobs), **fields}


def lines(*values: Any) -> str:
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


JOBS = [job(1, "build", 0, 61), job(2, SECOND, 0, 190)]
RUN = run(*JOBS)
BARE_RUN = {key: value for key, value in RUN.items() if key != "jobs"}
JOB_PAGES = [{"total_count": 2, "jobs": [one]} for one in JOBS]
RUN_PAGE = {"total_count": 1, "workflow_runs": [BARE_RUN]}
GH_RUN = {"databaseId": 7, "workflowName": "CI", "event": "push", "createdAt": RUN["created_at"]}
GH_JOBS = [
    {"name": one["name"], "startedAt": one["started_at"], "completedAt": one["completed_at"]}
    for one in JOBS
]
QUOTED = '"café, ""b"""'
FORMATS = {
    "native": lines(RUN),
    "array": json.dumps([RUN], indent=2),
    "concatenated pages": "".join(map(json.dumps, [*JOB_PAGES, RUN_PAGE])),
    "slurped pages": json.dumps([[RUN_PAGE], JOB_PAGES]),
    "a job a line": lines(*JOBS),
    "gh run view": json.dumps({**GH_RUN, "jobs": GH_JOBS}),
    "a run beside its jobs": json.dumps({"run": BARE_RUN, "jobs": JOBS}),
    "runs, then jobs": json.dumps({"workflow_runs": [BARE_RUN], "jobs": JOBS}),
    "jobs, then runs": json.dumps({"jobs": JOBS, "runs": [BARE_RUN]}),
    "a run with pages": lines(run(*JOB_PAGES)),
    "webhooks": lines({"workflow_run": BARE_RUN}, *({"workflow_job": one} for one in JOBS)),
    "legs with one id": lines(run(*({**one, "id": "build"} for one in JOBS))),
    "milliseconds": lines(
        run({"name": "build", "duration_ms": 61000}, {"name": SECOND, "durationMs": 190000})
    ),
    "in a fence": "# exported today\n```json\n" + lines(RUN) + "```\n",
    "usage page": f"Usage\nJob\nRun time\nbuild\n1m 1s\n{SECOND}\n3m 10s\n4m 11s\n",
    "billable usage": f"Job\tRun time\tBillable\nbuild\t1m 1s\t2m\n{SECOND}\t3m 10s\t4m\n",
    "usage without heading": f"build\n1m\u00a01s\n{SECOND}\n3m 10s\n",
    "billable without heading": f"build\n1m 1s\n2m\n{SECOND}\n3m 10s\n4m\n",
    "billable, no tabs": f"Job  Run time  Billable\nbuild  1m 1s  2m\n{SECOND}  3m 10s  4m\n",
    "billable, not headed": f"Job\tRun time\nbuild\t1m 1s\t2m\n{SECOND}\t3m 10s\t4m\n",
    "quoted usage with links": "> Job\tRun time\n> [build](https://example.invalid/1)\t1m 1s\n"
    f"> [{SECOND}](https://example.invalid/2)\t3m 10s\n",
    "minutes and seconds": f"job,Time (mm:ss)\nbuild,1:01\n{QUOTED},3:10\n",
    "with summaries": f"job,seconds\nTotal,251\nbuild,'61\n{QUOTED},190\nSum,251\nMean,125\n",
    "from a database": f" job | seconds\n-----+-----\n build | 61\n {SECOND} | 190\n(2 rows)\n",
    "usage by spreadsheet": f"Job,Run time\nbuild,1m 1s\n{QUOTED},3m 10s\n,4m 11s\n",
    "table": f"job,seconds\nbuild,61\n{QUOTED},190\n",
    "titled table": f"CI times;\n;\nJOB;Duration (ms)\nbuild;61000,0\n;\n{QUOTED};190.000\n",
    "table with times": "Run ID\tJob\tStart\tEnd\n7\tbuild\t14.09.2026 10:00\t14.09.2026 10:01:01\n"
    f"7\t{QUOTED}\t9/14/2026 1:00:00 PM\tSep 14, 2026 13:03:10\n",
}


class HistoryTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.write(".github/workflows/ci.yml", WORKFLOW)

    def report(self, *contents: str | bytes) -> Any:
        paths = [self.write(f"h{number}", content) for number, content in enumerate(contents)]
        return self.json("report", *(f"--history={path.name}" for path in paths))

    def sums(self, *contents: str | bytes) -> tuple[int, int, int]:
        totals = self.report(*contents)["totals"]
        return totals["runs"], totals["runner_seconds"], totals["billed_minutes"]

    def warnings(self, *contents: str) -> list[str]:
        return [warning["code"] for warning in self.report(*contents)["warnings"]]

    def load(self, content: str) -> Any:
        return self.json("import", "-", stdin=content)

    def saved(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in (self.folder / ".ciplan").iterdir()}


class Readers(HistoryTest):
    def test_every_format_gives_the_same_run(self):
        for name, text in FORMATS.items():
            with self.subTest(name):
                self.assertEqual(self.sums(text), (1, 251, 6))

    def test_however_it_was_saved(self):
        for name in ("native", "usage page", "table"):
            windows = FORMATS[name].replace("\n", "\r\n")
            saved = [windows.encode(code) for code in ("utf-8-sig", "utf-16", "cp1252")]
            for content in (*saved, gzip.compress(saved[1])):
                with self.subTest(name, start=content[:4]):
                    self.write("h", content)
                    result = self.json("simulate", "--history", "h")
                    self.assertEqual(result["totals"]["runner_seconds"], 251)
                    self.assertEqual(result["unmatched"], [])

    def test_folders_and_standard_input(self):
        self.write("all/runs.json", json.dumps(RUN_PAGE))
        self.write("all/7/jobs.json", json.dumps(JOB_PAGES))
        self.write("all/notes.txt", "to do")
        result = self.json("report", "--history", "all")
        self.assertEqual(result["totals"]["runner_seconds"], 251)
        self.assertIn("all/notes.txt", [warning["file"] for warning in result["warnings"]])
        piped = self.json("report", "--history", "-", stdin=lines(RUN))
        self.assertEqual(piped["totals"], result["totals"])

    def test_runs_of_gh_run_list_take_their_jobs_from_like_runs(self):
        listed = [{**GH_RUN, "databaseId": id_, "conclusion": "success"} for id_ in (7, 8, 9)]
        self.write("list.json", json.dumps(listed))
        self.write("view.json", FORMATS["gh run view"])
        totals = self.json("simulate", "--history=list.json", "--history=view.json")["totals"]
        self.assertEqual((totals["runs"], totals["billed_minutes"]), (3, 18))

    def test_metrics_give_typical_times_and_no_runs(self):
        exports = {
            '"""\'Job""","""\'Workflow""","""\'Avg run time""","""\'Job runs"""\n'
            '"""\'build""","""\'.github/workflows/ci.yml""",150000,10\n',
            "Job,Workflow,Total minutes,Job runs\nbuild,.github/workflows/ci.yml,30,10\n",
        }
        for export in exports:
            self.write("m.csv", export)
            build = self.json("simulate", "--history", "m.csv")["jobs"]
            build = next(row for row in build if row["name"] == "build")
            self.assertEqual(build["basis"], "estimated")
            self.assertAlmostEqual(build["billed_minutes"], 3, delta=0.5)

    def test_every_format_joins_the_workflow(self):
        by_id_and_name = f"job,name,seconds\nj,build,61\nj,{QUOTED},190\n"
        by_hand = lines({**RUN, "event": "Pull Request"})
        for text in (*FORMATS.values(), by_id_and_name, by_hand):
            with self.subTest(text):
                result = self.json("simulate", "--history", "-", stdin=text)
                self.assertEqual(result["totals"]["runner_seconds"], 251)
                self.assertEqual(result["unmatched"], [])

    def test_a_wrapped_run_keeps_its_event(self):
        for name in ("a run beside its jobs", "runs, then jobs", "jobs, then runs", "webhooks"):
            self.assertEqual(self.report(FORMATS[name])["totals"], self.report(lines(RUN))["totals"])

    def test_a_job_s_name_fits_in_another_case_and_with_its_accents_apart(self):
        self.write(".github/workflows/ci.yml", WORKFLOW)
        table = self.write("jobs.csv", 'job,seconds\nBUILD,60\n"CAFE\u0301, ""B""",120\n')
        rows = self.json("report", "--history", table)["rows"]
        self.assertEqual({row["job"]: row["billed_minutes"] for row in rows}, {"build": 1, "tests": 2})

    def test_two_workflows_may_share_a_run_number(self):
        table = "workflow,run number,job,seconds\nCI,1,build,61\nDocs,1,site,5\nDocs,1,links,5\n"
        self.assertEqual(self.sums(table), (2, 71, 4))

    def test_usage_pages_may_follow_one_another_without_totals(self):
        self.assertEqual(self.sums("Job\tRun time\nbuild\t1m 1s\n" * 2), (2, 122, 4))

    def test_a_date_for_each_run_gives_monthly_figures(self):
        rows = "".join(f"{day},2026-09-{day:02},build,60\n" for day in range(1, 17))
        self.assertAlmostEqual(self.report("run,date,job,seconds\n" + rows)["per_month"]["runs"], 32)


class DirtyRecords(HistoryTest):
    def test_jobs_that_never_ran_cost_nothing(self):
        unrun = [
            job(3, "a", 0, 450, conclusion="cancelled", runner_name=""),
            job(4, "b", 0, 5, conclusion="failure", runner_name=None),
            job(5, "c", 0, -22 * DAY, conclusion="skipped"),
            job(6, "d", 9, 2, conclusion="cancelled"),
            job(7, "e", 0, 450, conclusion="cancelled", steps=[]),
        ]
        del unrun[-1]["runner_name"]
        self.assertEqual(self.sums(lines(run(*JOBS, *unrun)))[1], 251)

    def test_a_re_run_s_copies_count_once_but_twin_legs_twice(self):
        twins = [job(1, "build", 0, 61, run_attempt=1), job(2, "build", 0, 61, run_attempt=1)]
        again = {"run_attempt": 2, "created_at": stamp(START + 900)}
        copies = [{**twin, **again, "id": twin["id"] + 10} for twin in twins]
        tries = [job(3, SECOND, 0, 30, run_attempt=1), job(13, SECOND, 900, 1090, **again)]
        self.assertEqual(self.sums(lines(run(*twins, *copies, *tries, run_attempt=2)))[1], 342)

    def test_one_run_in_several_forms_counts_once(self):
        names = ("native", "gh run view", "slurped pages", "a job a line")
        self.assertEqual(self.sums(*(FORMATS[name] for name in names)), (1, 251, 6))

    def test_a_finished_record_beats_an_unfinished_one_in_any_order(self):
        going = job(2, SECOND, 0, 0, status="in_progress", conclusion=None, completed_at=None)
        early = lines(run(JOBS[0], going, status="in_progress"))
        self.assertEqual(self.sums(early, lines(RUN)), (1, 251, 6))
        self.assertEqual(self.sums(lines(RUN), early), (1, 251, 6))

    def test_what_makes_figures_too_low_is_said(self):
        self.assertIn("missing-pages", self.warnings(json.dumps(JOB_PAGES[0])))
        self.assertIn("usage-total", self.warnings("Job\tRun time\nbuild\t1m 1s\n9m 0s\n"))
        self.assertIn("empty-history", self.warnings(lines(RUN), "job,seconds\n"))
        days = [*range(10), *range(100, 110)]
        self.assertIn("history-pause", self.warnings(lines(*(run(*JOBS, day=n) for n in days))))
        weekly = lines(*(run(*JOBS, day=7 * n) for n in range(20)))
        self.assertNotIn("history-pause", self.warnings(weekly))

    def test_days_that_thin_the_month_are_named(self):
        def said(*days: float) -> str:
            runs = (run(*JOBS, day=day, id=number + 1) for number, day in enumerate(days))
            warnings = self.report(lines(*runs))["warnings"]
            return "".join(one["text"] for one in warnings if one["code"] == "history-pause")

        busy = [20 + n / 4 for n in range(81)]
        self.assertRegex(said(10, *busy), "no runs from 2026-09-24.*33% too low.*--since 2026-10-04")
        self.assertIn("--until 2026-10-24", said(*busy, 50))
        self.assertIn("few runs", said(*range(0, 20, 3), *busy))
        self.assertEqual(said(*(day for day in busy if day % 7 < 4)), "")

    def test_a_ruleset_s_workflow_is_not_the_local_file(self):
        url = "https://example.invalid/repos/acme/app/actions/%s/3"
        own = run(*JOBS, path=".github/workflows/ci.yml", workflow_url=url % "workflows")
        required = {**own, "id": 8, "workflow_url": url % "required_workflows"}
        named = {**own, "id": 9, "path": "acme/rules/" + own["path"], "repository": "acme/app"}
        self.load(lines(own, required, named))
        result = self.json("diff", "--drop", "build")
        self.assertEqual(result["delta"]["billed_minutes"]["mean"], -2)

    def test_what_makes_figures_doubtful_is_said(self):
        self.assertIn("repeated-job", self.warnings("job,seconds\nbuild,61\nbuild,70\n"))
        self.assertIn("overlong-jobs", self.warnings("job,hours\nbuild,190\n"))
        times = "job,start,end\nbuild,2026-09-14 10:00{0},2026-09-14 10:02{0}\n"
        self.assertIn("coarse-times", self.warnings(times.format("")))
        self.assertNotIn("coarse-times", self.warnings(times.format(":00")))
        page = {"total_count": 2, "jobs": JOBS[:1]}
        self.assertIn("missing-pages", self.warnings(lines({**RUN, "jobs": page})))

    def test_bad_input_names_file_line_and_cause(self):
        cases = [
            (lines(RUN) + lines(RUN)[:90], r"h:2: .*cut short"),
            (lines(RUN, run(job(1, "a", 0, 1, completed_at="soon"))), r'h:2: completed_at .*"soon"'),
            ('{\n"id": 1,\n"jobs": 5\n}', r"h:3: jobs must be a list"),
            ('{"id": 1, "jobs": [],}', r"h:1: .*no comma"),
            ('{"id": NaN}', r"h:1: .*no NaN"),
            ('{"message": "Not Found"}', r"h:1: .*error from GitHub.*Not Found"),
            ('{"a":' * 5000, r"h:1: .*nested too deeply"),
            ("job,time\nbuild,61\n", r"h:2: .*no unit"),
            ("job,start,end\na,01/02/2026 10:00,01/02/2026 10:05\n", r"h:2: .*ambiguous"),
            ("run id,job,seconds\n1.7E+10,a,5\n", r"h:2: .*lost digits"),
            ("job,seconds\na,5\n,77\n", r"h:3: .*names no job"),
            ("Job\tRun time\nbuild\t1m 1s\nlint\n", r'h:3: .*run time.*"lint"'),
            ("job,start,end\na,2026-09-14,2026-09-14\n", r"h:2: .*no time of day"),
            ("job,minutes,seconds\na,3,10\n", r"h:1: .*split into minutes and seconds"),
            ("job,seconds,Seconds\na,3,10\n", r"h:1: two columns are named"),
            ("run,job,seconds\n7,a,3\n,b,4\n", r"h:3: .*give every row its run"),
            ("run,job,seconds\nNaN,a,3\n7,b,4\n", r"h:2: .*give every row its run"),
            ("run,job,seconds\n#REF!,a,3\n", r"h:2: .*give every row its run"),
            ("{'id': 1}", r"h:1: .*double quotes"),
            ("HTTP/2.0 200 OK\n\n{}", r"h:1: .*HTTP headers"),
            ('{"a":[' + "1," * 6_000_000, r"h:1: .*192 MB once read"),
            ("hello", r"h:1: .*no history that ciplan knows"),
            (b"PK\3\4\0\0", r"h: .*workbook"),
            (gzip.compress(lines(RUN).encode())[:-12], r"h: .*gzip data is cut short"),
        ]
        for content, message in cases:
            with self.subTest(message):
                self.write("h", content)
                self.assertRegex(self.refused("report", "--history", "h"), message)


class Tables(HistoryTest):
    HEADER = "workflow,run,job,seconds,labels,date,repository\n"

    def test_a_number_is_no_id(self):
        first = "CI,{0},build,600,ubuntu-latest,2026-12-01,acme/app\n"
        others = [
            "Docs,{0},build,600,ubuntu-latest,2026-12-01,acme/app\n",
            "CI,{0},build,600,ubuntu-latest,2026-12-01,acme/site\n",
            "CI,{0},build,600,ubuntu-latest,2026-12-02,\n",
        ]
        for number in ("1", "#1"):
            with self.subTest(number):
                shutil.rmtree(self.folder / ".ciplan", ignore_errors=True)
                tables = [self.HEADER + row.format(number) for row in (first, *others)]
                self.assertEqual(self.sums(*tables), (4, 2400, 40))
                added = [self.load(table)["new_jobs"] for table in tables * 2]
                self.assertEqual(added, [1] * 4 + [0] * 4)
                self.assertEqual(self.json("report")["totals"]["runner_seconds"], 2400)

    def test_a_workflow_s_name_is_the_same_however_it_was_typed(self):
        table = "workflow,run,job,seconds\nQualit\u00e9,1,a,5\nQUALITE\u0301,1,b,5\n"
        self.assertEqual(self.sums(table), (1, 10, 2))

    def test_a_number_joins_a_run_with_that_id_only_if_they_agree(self):
        same, other = (f"{self.HEADER}{name},7,lint,9,,2026-09-14,\n" for name in ("CI", "Docs"))
        self.assertEqual(self.sums(lines(RUN), same), (1, 260, 7))
        for order in ((lines(RUN), other), (other, lines(RUN))):
            shutil.rmtree(self.folder / ".ciplan", ignore_errors=True)
            self.assertEqual(self.sums(*order), (2, 260, 7))
            for content in order * 2:
                self.assertLessEqual(self.load(content)["stored_runs"], 2)
            totals = self.json("report")["totals"]
            self.assertEqual((totals["runs"], totals["runner_seconds"]), (2, 260))

    def test_a_corrected_copy_replaces_what_it_corrects(self):
        def table(seconds: int, label: str = "ubuntu-latest") -> str:
            rows = [f"build,{seconds},{label}", "build,60,ubuntu-latest"]
            return self.HEADER + "".join(f"CI,1,{row},2026-12-01,\n" for row in rows)

        self.assertEqual(self.sums(table(600), table(660)), (1, 720, 12))
        for seconds in (600, 660, 600):
            self.load(table(seconds))
            self.assertEqual(self.json("report")["totals"]["runner_seconds"], seconds + 60)
        self.load(table(600, "macos-latest"))
        self.assertAlmostEqual(self.json("report")["totals"]["cost_usd"], 0.626)
        longer = lines(run(JOBS[0], job(2, SECOND, 0, 250)))
        self.load(lines(RUN))
        self.assertEqual(self.load(longer)["new_jobs"], 0)
        self.assertEqual(self.sums(lines(RUN), longer), (1, 311, 7))

    def test_namesakes_on_two_pages_and_a_re_run_are_no_corrections(self):
        pages = [{"total_count": 2, "jobs": [job(id_, "build", 0, 60 * id_)]} for id_ in (1, 2)]
        for page in pages:
            self.load(json.dumps(page))
        self.assertEqual(self.json("report")["totals"]["runner_seconds"], 180)
        again = [{"name": "build", "startedAt": stamp(START + 900), "completedAt": stamp(START + 960)}]
        views = [json.dumps({**GH_RUN, "jobs": jobs}) for jobs in (GH_JOBS, again)]
        self.assertEqual(self.sums(*views)[1], 311)

    def test_a_dash_is_a_job_that_was_skipped(self):
        self.assertEqual(self.sums("job,seconds\nbuild,61\ndeploy,-\n"), (1, 61, 2))
        self.assertEqual(self.sums("job,duration,result\nbuild,61s,ok\nb,\u2013,skipped\n"), (1, 61, 2))
        self.write("h", "job,seconds,result\nbuild,-,success\n")
        self.assertIn("no duration", self.refused("report", "--history", "h"))

    def test_a_blank_runner_name_loses_no_work(self):
        head = "job,seconds,result,labels,runner name\n"
        tables = {
            "a,60,success,ubuntu-latest,\nb,120,failure,ubuntu-latest,\n": 3,
            "a,60,success,ubuntu-latest,\nb,120,success,ubuntu-latest,box\n": 3,
            "queued,600,cancelled,ubuntu-latest,\nreport,1,success,,\nb,120,success,ubuntu-latest,box\n": 2,
        }
        for rows, minutes in tables.items():
            self.assertEqual(self.report(head + rows)["totals"]["billed_minutes"], minutes)

    def test_a_runner_is_the_label_unless_there_are_labels(self):
        tables = {
            "job,seconds,runner\nbuild,60,macos-latest\n": 0.062,
            "job,seconds,runner,labels\nbuild,60,box-1,windows-latest\n": 0.01,
            "job,seconds,runner\nbuild,60,GitHub Actions 3\n": 0.006,
        }
        for table, cost in tables.items():
            self.assertAlmostEqual(self.report(table)["totals"]["cost_usd"], cost)


class Damage(HistoryTest):
    def setUp(self) -> None:
        super().setUp()
        self.load(lines(*(run(*JOBS, day=day) for day in range(5))))
        self.whole = self.saved()

    def read(self) -> tuple[int, str]:
        result = self.json("report")
        said = [one["text"] for one in result["warnings"] if one["code"] == "bad-store"]
        return result["totals"]["runner_seconds"] / 251, "".join(said)

    def test_every_whole_run_is_recovered_and_the_file_is_kept(self):
        runs = self.whole["runs.jsonl"]
        rows = runs.splitlines(keepends=True)
        cases = [
            (runs[:-100], 4, r"line 5 \(run 11\) is lost; 100 of its"),
            (b"".join(rows[:4]), 4, "bytes are missing"),
            (runs.replace(b'"id":8,', b'"id":8;'), 4, "line 2 is lost"),
            (rows[0] + rows[1].replace(b'"2026', b'"soon', 4) + b"".join(rows[2:]), 4, "run 8"),
            (rows[0] + bytes(len(rows[1])) + b"".join(rows[2:]), 4, "line 2 is lost"),
            (b"<<<<<<< \xff\n" + runs, 5, "line 1 is lost"),
            (rows[0] + runs, 5, "not as ciplan wrote it"),
        ]
        for format_ in (1, 2):
            for content, left, message in cases[: -1 if format_ == 1 else None]:
                with self.subTest(message, format=format_):
                    shutil.rmtree(self.folder / ".ciplan")
                    manifest = {**json.loads(self.whole["store.json"]), "format": format_}
                    self.write(".ciplan/store.json", json.dumps(manifest))
                    self.write(".ciplan/runs.jsonl", content)
                    count, said = self.read()
                    self.assertEqual((count, self.saved()["runs.jsonl"]), (left, content))
                    self.assertRegex(said, message)
                    repaired = self.load(lines(run(*JOBS, day=9)))
                    self.assertRegex(repaired["warnings"][0]["text"], message + ".*runs.jsonl.damaged")
                    self.assertEqual(self.read(), (left + 1, ""))
                    self.assertEqual(self.saved()["runs.jsonl.damaged"], content)

    def test_other_line_ends_are_no_damage(self):
        for name in ("runs.jsonl", "store.json"):
            self.write(f".ciplan/{name}", b"\xef\xbb\xbf" + self.whole[name].replace(b"\n", b"\r\n"))
        self.assertEqual(self.read(), (5, ""))
        self.assertEqual(self.load(lines(RUN))["warnings"], [])
        self.assertEqual(self.saved(), self.whole)

    def test_the_runs_outlive_their_manifest(self):
        for spoil in (lambda path: path.write_text("{"), lambda path: path.unlink()):
            spoil(self.folder / ".ciplan/store.json")
            self.assertEqual(self.read()[0], 5)
            self.assertIn("store.json is lost", self.load(lines(RUN))["warnings"][0]["text"])
            self.assertEqual(self.read(), (5, ""))
        self.assertEqual(self.saved()["store.json.damaged"], b"{")

    def test_runs_that_were_put_there_by_hand_are_no_damage(self):
        shutil.rmtree(self.folder / ".ciplan")
        self.write(".ciplan/runs.jsonl", self.whole["runs.jsonl"])
        self.assertEqual(self.read(), (5, ""))

    def test_a_damaged_store_that_was_moved_aside_can_be_imported(self):
        self.write(".ciplan/runs.jsonl", self.whole["runs.jsonl"][:-100])
        (self.folder / ".ciplan").rename(self.folder / "aside")
        for path in ("aside", "aside/runs.jsonl"):
            shutil.rmtree(self.folder / ".ciplan", ignore_errors=True)
            result = self.json("import", path)
            self.assertEqual((result["new_runs"], result["warnings"][0]["code"]), (4, "bad-store"))


class Store(HistoryTest):
    def test_gives_what_the_file_gives_and_takes_it_once(self):
        for name, text in FORMATS.items():
            with self.subTest(name):
                shutil.rmtree(self.folder / ".ciplan", ignore_errors=True)
                self.assertEqual(self.load(text)["new_jobs"], 2)
                self.assertEqual(self.json("report")["totals"], self.report(text)["totals"])
                before = self.saved()
                self.assertIn("nothing new", self.ciplan("import", "h0").stdout)
                self.assertEqual(self.saved(), before)

    @needs_shared
    def test_real_histories_replay_alike_from_the_store(self):
        for file in sorted(SHARED.glob("data/histories/*/history.jsonl")):
            with self.subTest(file.parent.name):
                here = ("-C", file.parent.name)
                shutil.copytree(file.parent / ".github", self.folder / here[1] / ".github")
                self.ciplan(*here, "import", file)
                simulate = (*here, "simulate", "--trials", "2")
                self.assertEqual(self.json(*simulate), self.json(*simulate, "--history", file))

    def test_runs_and_their_jobs_may_come_apart(self):
        self.assertEqual(self.load(json.dumps(RUN_PAGE))["new_runs"], 1)
        result = self.load(json.dumps(JOB_PAGES) + lines(run(day=1, status="queued")))
        counts = [result[key] for key in ("updated_runs", "unfinished_runs", "stored_runs")]
        self.assertEqual(counts, [1, 1, 1])
        self.assertEqual(self.json("report")["totals"]["runner_seconds"], 251)

    def test_is_ignored_by_git_and_holds_nothing_personal(self):
        title = "Fix the secret plan"
        steps = [{"name": "Run git config user.email ci@example.invalid"}]
        steps += [{"name": "Run acme/tool@release.next"}, {"name": "Run npm i x@1.2.3"}]
        commit = {"message": title, "author": {"email": "author@example.invalid"}}
        person = {"login": "secret-someone", "type": "User"}
        self.git("init")
        one = job(1, "build", 0, 61, steps=steps, runner_name="laptop-of-someone")
        self.load(lines(run(one, name=title, display_title=title, head_commit=commit, actor=person)))
        self.assertNotRegex(self.saved()["runs.jsonl"], rb"secret|example|laptop")
        self.assertRegex(self.saved()["runs.jsonl"], rb"tool@release.next.*x@1.2.3")
        self.assertNotIn(".ciplan", self.git("status", "--porcelain"))

    def test_one_bad_file_adds_nothing(self):
        self.load(lines(RUN))
        before = self.saved()
        good, bad = self.write("good", lines(run(*JOBS, day=1))), self.write("bad", "{")
        self.assertIn("bad:1:", self.refused("import", good, bad))
        self.assertEqual(self.saved(), before)

    def test_a_write_that_fails_halfway_is_not_seen_and_not_in_the_way(self):
        self.load(lines(RUN))
        before = self.saved()
        more = self.write("more", lines(*(run(*JOBS, day=day) for day in range(1, 20))))
        done = subprocess.run(
            [CIPLAN, "import", more],
            cwd=self.folder,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        )
        self.assertEqual((done.returncode, self.saved()), (2, before))
        self.assertIn(b"cannot write .ciplan/runs.jsonl", done.stderr)
        # What a killed writer leaves.
        self.write(".ciplan/runs.jsonl", before["runs.jsonl"] + more.read_bytes()[:900])
        self.write(".ciplan/.store.json.123.tmp", "{")
        self.assertEqual(self.json("report")["totals"]["runs"], 1)
        self.assertEqual(self.json("import", more)["stored_runs"], 20)
        self.assertEqual(self.json("report")["totals"]["runs"], 20)
        self.assertEqual(set(self.saved()), {".gitignore", "lock", "runs.jsonl", "store.json"})

    def test_writers_take_turns_and_readers_do_not_wait(self):
        self.load(lines(RUN))
        files = [self.write(f"day{day}", lines(run(*JOBS, day=day))) for day in range(1, 7)]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "cwd": self.folder}
        with open(self.folder / ".ciplan/lock", "w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            writers = [subprocess.Popen([CIPLAN, "import", file], **pipes) for file in files]
            for writer in writers:
                self.assertIn(b"Waiting for another", writer.stderr.readline())
            self.assertEqual(self.json("report")["totals"]["runs"], 1)
        for writer in writers:
            with writer:
                self.assertEqual(writer.wait(), 0)
        self.assertEqual(self.json("report")["totals"]["runs"], 7)

    def test_a_newer_store_is_refused_and_left_alone(self):
        self.load(lines(RUN))
        self.write(".ciplan/store.json", '{"format": 3}')
        before = self.saved()
        self.assertIn("install a newer ciplan", self.refused("report"))
        self.assertIn("install a newer ciplan", self.refused("import", "-", stdin=lines(RUN)))
        self.assertEqual(self.saved(), before)

    def test_keeps_the_details_of_steps_machines_and_origins(self):
        step = {"name": "Test", "number": 4, "conclusion": "skipped", "started_at": stamp(START + 9)}
        jobs = [
            job(number, name, 0, 61, steps=[step], runner_name=runner)
            for number, (name, runner) in enumerate(
                [("a", "box-1"), ("b", "box-1"), ("c", "box-2"), ("d", "GitHub Actions 7")], 1
            )
        ]
        other = {"number": 1, "base": {"ref": "sync", "repo": {"id": 99}}}
        own = {"number": 2, "base": {"ref": "main", "sha": "b" * 40, "repo": {"id": 5}}}
        called = {"path": "acme/app/.github/workflows/x.yml", "sha": "c" * 40}
        detailed = run(
            *jobs,
            event="pull_request",
            workflow_id=31,
            repository={"id": 5, "full_name": "acme/app"},
            actor={"login": "renovate[bot]"},
            pull_requests=[other, {**own, "draft": True, "labels": [{"name": "ci"}]}],
            referenced_workflows=[{**called, "path": called["path"] + "@main"}],
        )
        self.load(lines(run(*(job(n, name, 0, 61) for n, name in enumerate("abcd", 1)), event=None)))
        self.assertEqual(self.load(lines(detailed))["updated_runs"], 1)
        stored = json.loads(self.saved()["runs.jsonl"].splitlines()[-1])
        self.assertEqual((stored["workflow_id"], stored["referenced_workflows"]), (31, [called]))
        self.assertEqual(stored["actor"], {"type": "Bot", "login": "renovate[bot]"})
        base = {"ref": "main", "sha": "b" * 40}
        request = {"number": 2, "base": base, "draft": True, "labels": ["ci"]}
        self.assertEqual(stored["pull_requests"], [request])
        kept = {"name": "Test", "number": 4, "conclusion": "skipped", "after_seconds": 9, "seconds": 0}
        self.assertEqual(stored["jobs"][0]["steps"], [kept])
        a, b, c, d = (one.get("runner_hash") for one in stored["jobs"])
        self.assertTrue(a == b and a not in (c, None) and c is not None)
        self.assertNotIn(d, (a, c))
        self.assertEqual(self.load(json.dumps(stored))["updated_runs"], 0)

    def test_a_linked_worktree_shares_it(self):
        self.git("init")
        self.git("add", ".github")
        self.git("commit", "-m", "CI")
        self.git("worktree", "add", "linked")
        self.load(lines(RUN))
        self.json("import", "-", stdin=lines(run(*JOBS, day=1)), cwd="linked")
        for folder in (".", "linked"):
            self.assertEqual(self.json("report", cwd=folder)["totals"]["runs"], 2)

    def test_an_upgrade_that_is_stopped_leaves_format_1_whole(self):
        shutil.copytree(ROOT / "tests/history/store-v1", self.folder / ".ciplan")
        self.write(".ciplan/.gitignore", "*\n")
        self.write(".ciplan/lock", "")
        before, totals = self.saved(), self.json("report")["totals"]
        done = subprocess.run(
            [CIPLAN, "import", ".ciplan"],
            cwd=self.folder,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
        self.assertEqual((done.returncode, self.saved()), (2, before))
        # What killed writers of either format leave.
        self.write(".ciplan/.store.json.123.tmp", '{"format": 2')
        self.write(".ciplan/runs.jsonl", before["runs.jsonl"] + lines(RUN).encode() + b'{"id":')
        self.assertEqual(self.json("report")["totals"], totals)
        self.assertEqual(self.json("import", ".ciplan")["warnings"], [])
        self.assertEqual((self.json("report")["totals"], set(self.saved())), (totals, set(before)))

    def test_format_1_still_opens(self):
        """Never write this store anew: people have ones like it, with runs that GitHub has lost."""
        shutil.copytree(ROOT / "tests/history/store-v1", self.folder / ".ciplan")
        self.write(
            ".github/workflows/ci.yml",
            "name: CI\non: [push, pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n"
            "    strategy: {matrix: {n: [0, 1]}}\n    steps: [{run: make}]\n",
        )
        totals = self.json("report")["totals"]
        self.assertEqual((totals["runner_seconds"], totals["billed_minutes"]), (560, 12))
        result = self.json("simulate")
        self.assertEqual(result["totals"]["runs"], 3)
        history = result["history"]
        self.assertEqual((history["public"], self.json("report")["unfinished_runs"]), (True, 1))
        self.assertEqual(history["until"], "2026-09-10T23:59:59Z")
        self.assertIn("test (1)", self.ciplan("check", "--drop", "test (1)", status=1).stdout)
        before = self.saved()
        self.assertEqual(json.loads(before["store.json"])["format"], 1, "reading changes nothing")
        self.ciplan("import", ".ciplan")
        self.assertEqual(json.loads(self.saved()["store.json"])["format"], 2)
        self.assertEqual(self.saved()["runs.jsonl"], before["runs.jsonl"])
        self.assertEqual(self.json("report")["totals"], totals)
        self.assertEqual(self.json("simulate"), result)
        self.assertEqual(self.load(lines(RUN))["stored_runs"], 4)
        self.assertIn(b"typical_job", self.saved()["runs.jsonl"])


if __name__ == "__main__":
    unittest.main()
