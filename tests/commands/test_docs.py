"""Runs the `console` blocks of README.md and docs/, from the project's root.

A line that starts with "$ " is a command, and goes on after a closing backslash. What follows is
its output, stderr included, where a line of "..." stands for any lines. Wrapping and other white
space do not count. To see what a page's commands print now: python3 tests/commands/test_docs.py PAGE
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import CIPLAN, PASSED_ON, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^( *)```console\n(.*?)^\1```")
EXAMPLE = re.compile(r"(?m)^ *\$ ((?:.*\\\n)*.*)\n((?:(?! *\$ ).*\n)*)")


def examples(page):
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        yield from EXAMPLE.findall(block[2])


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run(command):
    with tempfile.TemporaryDirectory() as home:
        env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        env.update(HOME=home, LANG="C.UTF-8", PATH=f"{Path(CIPLAN).parent}:{env['PATH']}")
        # The build under test may lie elsewhere than in build/.
        env["MAKEFLAGS"] = f"--no-print-directory BUILD={os.path.relpath(Path(CIPLAN).parent, ROOT)}"
        done = subprocess.run(
            ["sh", "-c", command.replace("build/ciplan ", "ciplan ")],
            cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, timeout=300, encoding="utf-8",
        )
    return done.stdout


def fits(shown, output):
    parts = [" ".join(part.split()) for part in re.split(r"(?m)^ *\.\.\.$", shown)]
    return re.fullmatch(".*".join(map(re.escape, parts)), " ".join(output.split())) is not None


class Docs(unittest.TestCase):
    def test_examples_print_what_is_shown(self):
        found = [(page, *example) for page in PAGES for example in examples(page)]
        self.assertTrue(found)
        for page, command, shown in found:
            with self.subTest(page=page.name, command=command):
                output = run(command)
                self.assertTrue(fits(shown, output), f"it prints:\n{output}")

    def test_a_changed_figure_is_noticed(self):
        self.assertTrue(fits("costs $4\n...\nend\n", "costs\n $4\nmore\nend\n"))
        self.assertFalse(fits("costs $4\n...\nend\n", "costs $5\nmore\nend\n"))
        self.assertFalse(fits("costs $4\n", "costs $4\nmore\n"))

    def test_links_between_pages_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
            for name, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose):
                with self.subTest(page=page.name, target=f"{name}#{anchor}"):
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_every_warning_is_listed(self):
        source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("src/*/*.c"))
        codes = set(re.findall(r'diag_warn\([^;"]*"([a-z]+(?:-[a-z]+)+)"', source))
        self.assertIn("bad-store", codes)
        manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
        self.assertEqual({code for code in codes if f"`{code}`" not in manual}, set())


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for command, _ in examples(Path(name)):
            print(f"$ {command}\n{run(command)}")
