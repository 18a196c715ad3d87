"""What all commands share: options, help, colour, and surroundings that go wrong."""

import fcntl
import json
import os
import pty
import re
import resource
import shlex
import shutil
import signal
import struct
import subprocess
import termios
import unittest

from harness import CIPLAN, ROOT, CommandTest

RUN = {"id": 1, "name": "CI", "event": "push", "status": "completed", "conclusion": "success",
       "created_at": "2026-09-01T10:00:00Z", "jobs": [
           {"name": "a", "conclusion": "success", "started_at": "2026-09-01T10:00:00Z",
            "completed_at": "2026-09-01T10:01:00Z"}]}


class CliTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("t.json", json.dumps({"a" * 200: 60, "b": 30}))

    def start(self, *args, **how):
        process = subprocess.Popen([how.pop("program", CIPLAN), *args], cwd=self.folder, env=self.env,
                                   stderr=subprocess.PIPE, text=True, **how)
        self.addCleanup(process.__exit__, None, None, None)
        return process

    def ending(self, process):
        errors = process.stderr.read()
        return process.wait(), errors


class Options(CliTest):
    def test_spellings_and_places(self):
        self.write("sub/-t.json", '{"a": 1}')
        for args in (
            ["-C", "sub", "--format", "json", "--shards", "1", "shard", "./-t.json"],
            ["shard", "--shards=9", "--shards=1", "-Csub", "--format=json", "--", "-t.json"],
        ):
            self.assertEqual(json.loads(self.ciplan(*args).stdout)["total_seconds"], 1)

    def test_mistakes_are_explained(self):
        for line, message in (
            ("shrad", 'did you mean "shard"'),
            ("shard t.json --overhed 1s", 'did you mean "--overhead"'),
            ("shard t.json --staged", "which is for diff, check"),
            ("shard t.json --shards", "needs a value"),
            ("shard t.json --tests --shards 2", "--tests needs a value"),
            ("diff --staged=yes", "takes no value"),
            ("shard t.json --format html", "choose from text, json, markdown, csv"),
            ("shard t.json --shards 2x", "a whole number"),
            ("shard t.json --shards -1", "a whole number"),
            ("shard t.json --shards 4294967297", "a whole number"),
            ("shard t.json --target 10", "with its unit"),
            ("shard", "needs TIMINGS"),
            ("eval 1 2", "takes one argument"),
            ("-C nowhere shard t.json", 'cannot enter "nowhere"'),
            ("", "Usage: ciplan COMMAND"),
        ):
            with self.subTest(line):
                done = self.ciplan(*line.split(), status=2)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_every_command_has_help_whose_examples_parse(self):
        overview = self.ciplan("--help").stdout
        commands = re.findall(r"(?m)^  ([a-z]+)  +\w", overview)
        self.assertEqual(len(commands), 11)
        for command in commands:
            text = self.ciplan("help", command).stdout
            self.assertEqual(text, self.ciplan(command, "-h").stdout)
            examples = re.findall(rf"(?m)^  ciplan ({command}\b.*)", text)
            self.assertTrue(examples, command)
            for example in examples:
                # A folder that is missing stops the command just after its words were accepted.
                self.assertIn("cannot enter", self.refused("-C", "nowhere", *shlex.split(example, comments=True)))

    def test_version(self):
        self.assertRegex(self.ciplan("--version").stdout, r"^ciplan \d+\.\d+\.\d+\n$")


class Terminal(CliTest):
    def on_terminal(self, columns):
        leader, follower = pty.openpty()
        self.addCleanup(os.close, leader)
        self.addCleanup(os.close, follower)
        fcntl.ioctl(follower, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.assertEqual(self.ending(self.start("shard", "t.json", "--shards=2", stdout=follower)), (0, ""))
        os.write(follower, b"\0")
        output = b""
        while not output.endswith(b"\0"):
            output += os.read(leader, 65536)
        return output.decode()

    def test_colour_only_where_it_is_wanted(self):
        self.assertIn("\x1b[", self.on_terminal(80))
        self.assertNotIn("\x1b", self.ciplan("shard", "t.json").stdout)
        self.assertIn("\x1b[", self.ciplan("shard", "t.json", "--color=always").stdout)
        self.env["NO_COLOR"] = "1"
        self.assertNotIn("\x1b", self.on_terminal(80))

    def test_tables_fit_a_terminal_and_stay_whole_in_a_pipe(self):
        self.env["NO_COLOR"] = "1"
        row = next(line for line in self.on_terminal(70).splitlines() if "…" in line)
        self.assertEqual(len(row), 70)
        self.assertNotIn("…", self.ciplan("shard", "t.json", "--shards=2").stdout)


class Surroundings(CliTest):
    def stored(self):
        return {path: path.read_bytes() for path in (self.folder / ".ciplan").rglob("*") if path.is_file()}

    def fill_store(self):
        self.write("one.jsonl", json.dumps(RUN))
        self.write("more.jsonl", "\n".join(json.dumps({**RUN, "id": i}) for i in range(2, 500)))
        self.ciplan("import", "one.jsonl")
        return self.stored()

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_a_full_disk_under_the_result(self):
        with open("/dev/full", "w") as full:
            ending = self.ending(self.start("shard", "t.json", stdout=full))
        self.assertEqual(ending, (2, "ciplan: cannot write the result: No space left on device\n"))

    def test_a_full_disk_under_the_store_loses_nothing(self):
        before = self.fill_store()
        status, errors = self.ending(self.start(
            "import", "more.jsonl", stdout=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))))
        self.assertEqual(status, 2)
        self.assertRegex(errors, r"\.ciplan.*File too large")
        self.assertEqual(self.stored(), before)

    def test_a_closed_pipe_is_silent(self):
        for disposition, status in ((signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 0)):
            reader, writer = os.pipe()
            os.close(reader)
            process = self.start("shard", "t.json", stdout=writer,
                                 preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition))
            os.close(writer)
            self.assertEqual(self.ending(process), (status, ""))

    def test_ctrl_c_is_silent_and_loses_nothing(self):
        before = self.fill_store()
        process = self.start("import", "-", stdin=subprocess.PIPE,
                             preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        # More than a pipe holds, so the program is reading by the time this returns.
        process.stdin.write((self.folder / "more.jsonl").read_text())
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.ending(process), (-signal.SIGINT, ""))
        self.assertEqual(self.stored(), before)

    def test_a_read_only_folder_can_be_read_but_not_written(self):
        shutil.copytree(ROOT / "workflows/example/.github", self.folder / ".github")
        before = self.fill_store()
        # Root may write anywhere, so the program then runs as nobody, from a copy that it can reach.
        how = {"program": shutil.copy(CIPLAN, self.folder), "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            how["user"] = 65534
        for path in [self.folder, *self.folder.rglob("*")]:
            self.addCleanup(path.chmod, 0o755)
            path.chmod(0o555)
        self.assertEqual(self.ending(self.start("report", **how))[0], 0)
        status, errors = self.ending(self.start("import", "more.jsonl", **how))
        self.assertEqual(status, 2)
        self.assertRegex(errors, r"\.ciplan.*Permission denied")
        self.assertEqual(self.stored(), before)


if __name__ == "__main__":
    unittest.main()
