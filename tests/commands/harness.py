"""Runs the program as a user would: in a folder of its own, with a clean environment.

    class Expand(CommandTest):
        def test_one_job(self):
            self.write(".github/workflows/ci.yml", "...")
            self.assertEqual(len(self.json("expand")["workflows"]), 1)

One file: python3 tests/commands/test_NAME.py. The program is $CIPLAN, else build/ciplan.
"""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CIPLAN = os.path.abspath(os.environ.get("CIPLAN", ROOT / "build" / "ciplan"))
SHARED = ROOT.parent / "shared"
PASSED_ON = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS")

needs_shared = unittest.skipUnless(SHARED.is_dir(), "needs ../shared")


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="ciplan-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        self.env.update(HOME=str(self.folder), LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")

    def write(self, name: str, content: str | bytes) -> Path:
        """Saves a file under the test's folder, byte for byte."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ciplan(
        self,
        *args: str | Path,
        status: int | None = 0,
        stdin: str = "",
        env: dict[str, str] | None = None,
        cwd: str | Path = ".",
    ) -> subprocess.CompletedProcess[str]:
        """Fails the test on another exit status, unless `status` is None."""
        done = subprocess.run(
            [CIPLAN, *map(str, args)],
            cwd=self.folder / cwd,
            env={**self.env, **(env or {})},
            input=stdin.encode(),
            capture_output=True,
            timeout=120,
        )
        stdout, stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        self.assertNotRegex(stderr, r"Sanitizer|: runtime error: ")
        if status is not None:
            self.assertEqual(done.returncode, status, f"{args}\n{stdout[:2000]}{stderr[:2000]}")
        return subprocess.CompletedProcess(done.args, done.returncode, stdout, stderr)

    def json(self, *args: str | Path, **how: Any) -> Any:
        return json.loads(self.ciplan("--format", "json", *args, **how).stdout)

    def refused(self, *args: str | Path, **how: Any) -> str:
        """The message of a command that must end with status 2."""
        return self.ciplan(*args, status=2, **how).stderr

    def git(self, *args: str, cwd: str | Path = ".") -> str:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(
            ["git", *identity, "-c", "init.defaultBranch=main", *args],
            cwd=self.folder / cwd,
            env=self.env,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout
