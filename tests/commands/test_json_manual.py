"""docs/json.md names every key that the commands print."""

import re
import unittest

from harness import ROOT, CommandTest
from recordings import EXAMPLE

# Their keys are the user's own names.
FREE_FORM = ("matrix", "by_event")
QUICKLY = ("--since", "2026-12-15", "--trials", "2")
COMMANDS = [
    (*EXAMPLE, "report", "--compare", "14d"),
    (*EXAMPLE, "simulate", *QUICKLY, "--trace", "--runs-on", "lint=windows-latest"),
    (*EXAMPLE, "diff", *QUICKLY, "--shards", "e2e=4,6"),
    (*EXAMPLE, "check", *QUICKLY, "--drop", "*macos*@pull_request"),
    (*EXAMPLE, "optimize", *QUICKLY),
    (*EXAMPLE, "backtest", "--edits", *QUICKLY),
    (*EXAMPLE, "expand", "--event", "push"),
    ("shard", ROOT / "data/synthetic-timings.json", "--overhead", "1m"),
    ("import", ROOT / "data/example/synthetic.jsonl.gz"),
]


def keys_of(value, parent=None):
    if isinstance(value, list):
        return set().union(*map(keys_of, value))
    if isinstance(value, dict):
        own = set() if parent in FREE_FORM else set(value)
        return own.union(*(keys_of(inner, key) for key, inner in value.items()))
    return set()


class JsonManual(CommandTest):
    def test_every_key_is_named(self):
        code = re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", (ROOT / "docs/json.md").read_text()))
        named = set(re.findall(r"\w+", " ".join(code)))
        for command in COMMANDS:
            with self.subTest(command=command):
                self.assertEqual(keys_of(self.json(*command)) - named, set())


if __name__ == "__main__":
    unittest.main()
