"""Shards suites with awkward file names under the real test runners, as docs/shard.md says to."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

MANUAL = (ROOT / "docs/shard.md").read_text(encoding="utf-8")
SCRIPTS = ["app/(shop)/cart", "[id]", "c++", "app/a", "lib/app/a", "lib/app/A", "größe", "two words", "-dash", "app/$x"]
RECORD = "require('fs').appendFileSync(process.env.RAN, {name} + '\\n')"


def needs(command):
    return unittest.skipUnless(shutil.which(command), f"needs {command}; see scripts/need-tools")


class RunnerTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.env["RAN"] = str(self.write("ran", ""))

    def sh(self, command, cwd="app"):
        done = subprocess.run(["sh", "-c", command], cwd=self.folder / cwd, env=self.env, capture_output=True, text=True, timeout=600)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def write_scripts(self, runner, template, ending=".test.js", folder="app"):
        """The runner's own packages serve the suite."""
        for name in SCRIPTS:
            self.write(f"{folder}/{name}{ending}", template.replace("RECORD", RECORD.format(name=json.dumps(name))))
        self.write("app/package.json", "{}")
        packages = next(path for path in Path(shutil.which(runner)).resolve().parents if path.name == "node_modules")
        (self.folder / "node_modules").symlink_to(packages)

    def time_elsewhere(self, command):
        """In another checkout, as an earlier run would have."""
        shutil.copytree(self.folder / "app", self.folder / "earlier")
        self.sh(command, cwd="earlier")
        self.write("ran", "")

    def run_shards(self, runner, options="", list_with="{}"):
        """What three shards print, and then one of far too many."""
        listing, running = re.search(rf"(?m)^\| `{runner}` \| `(.*?)` \| `(.*?)` \|", MANUAL).groups()
        self.write("all.txt", self.sh(list_with.format(listing)))
        job = ["shard", "../timings", "--tests", "../all.txt", "--for", runner]
        self.assertEqual(self.json(*job, cwd="app")["new_tests"], 0)
        printed = []
        for count, index in ((3, 1), (3, 2), (3, 3), (99, 99)):
            self.write("mine.txt", self.ciplan(*job, f"--shards={count}", f"--index={index}", cwd="app").stdout)
            printed.append(self.sh(rf"tr '\n' '\0' <../mine.txt | xargs -0 {running} {options}"))
        return printed

    def assert_ran(self, names):
        self.assertCountEqual((self.folder / "ran").read_text(encoding="utf-8").splitlines(), names)


@needs("pytest")
class Pytest(RunnerTest):
    def test_each_test_runs_once(self):
        folders, values = ["(shop)", "c++", "größe", "two words", "-dash", "@home"], ["a b", "x::y", "ö]", "me@host"]
        for number, folder in enumerate(folders):
            self.write(f"app/{folder}/test_{number}.py", f"import os, pytest\n@pytest.mark.parametrize('value', {values})\n"
                       f"def test(value): print({folder!r}, value, file=open(os.environ['RAN'], 'a'), flush=True)\n")
        self.time_elsewhere("pytest --junitxml=../timings")
        self.run_shards("pytest", list_with="{} --color=yes")
        self.assert_ran([f"{folder} {value}" for folder in folders for value in values])


@needs("jest")
class Jest(RunnerTest):
    def test_each_test_runs_once(self):
        self.write_scripts("jest", "test('t', () => RECORD)")
        self.write("app/package.json", json.dumps({"jest": {"transform": {}, "watchman": False, "cacheDirectory": str(self.folder / "cache")}}))
        self.time_elsewhere("jest --runInBand --json --outputFile=../timings")
        self.run_shards("jest", "--runInBand")
        self.assert_ran(SCRIPTS)


@needs("vitest")
class Vitest(RunnerTest):
    def test_each_test_runs_once_in_its_project(self):
        self.write_scripts("vitest", "test('t', () => RECORD)", folder="app/unit")
        project = {"name": "unit", "root": "unit", "globals": True, "isolate": False}
        self.write("app/vitest.config.mjs", "export default " + json.dumps({"test": {"maxWorkers": 1, "projects": [{"test": project}]}}))
        self.time_elsewhere("vitest run --reporter=json --outputFile=../timings")
        self.run_shards("vitest")
        self.assert_ran(SCRIPTS)


@needs("playwright")
class Playwright(RunnerTest):
    def test_each_test_is_listed_once(self):
        self.write_scripts("playwright", "require('@playwright/test').test('t', () => {})", ".spec.js", "app/e2e")
        self.write("app/playwright.config.js", "module.exports = {testDir: 'e2e', workers: 1, projects: [{name: 'web'}]}")
        self.time_elsewhere("playwright test --reporter=json >../timings")
        self.git("init", "-q", cwd="app")
        for listing in ("{}", "git ls-files --others '*.spec.js'"):
            printed = self.run_shards("playwright", "--list", listing)
            self.assertCountEqual(re.findall(r"› (.*)\.spec\.js", "".join(printed)), SCRIPTS)


if __name__ == "__main__":
    unittest.main()
