"""The synthetic example is what its generator writes, and shows something worth seeing."""

import gzip
import subprocess
import sys
import unittest

from harness import ROOT, CommandTest
from recordings import EXAMPLE


class Example(CommandTest):
    def test_the_history_is_the_generators(self):
        made = self.folder / "made.jsonl.gz"
        subprocess.run([sys.executable, "-B", ROOT / "data/make_example.py", made], check=True)
        kept = ROOT / "data/example/synthetic.jsonl.gz"
        self.assertTrue(gzip.decompress(made.read_bytes()) == gzip.decompress(kept.read_bytes()))

    def test_every_recorded_job_fits_the_workflows(self):
        result = self.json(*EXAMPLE, "simulate", "--trials", "2")
        self.assertEqual((result["unmatched"], result["without_history"], result["warnings"]), ([], [], []))
        self.assertEqual({job["basis"] for job in result["jobs"]}, {"observed"})

    def test_the_demo_saves_what_macos_cost_on_pull_requests(self):
        rows = self.json(*EXAMPLE, "report", "--event", "pull_request")["by_runner"]
        (macos,) = [row["cost_usd"] for row in rows if row["runner"] == "macos-latest"]
        result = self.json(*EXAMPLE, "diff", "--drop", "*macos*@pull_request", "--trials", "2")
        self.assertAlmostEqual(result["delta"]["cost_usd"]["mean"], -macos, delta=0.02 * macos)


if __name__ == "__main__":
    unittest.main()
