"""Installs ciplan as its users do, and uses it away from the checkout. Run by `make test-install`.

What is cloned and archived is the last commit. The Debian package is really installed, and then
removed, so that test needs root or sudo.
"""

import http.server
import os
import pty
import re
import select
import shutil
import subprocess
import threading
import unittest
from pathlib import Path

from composite import Job
from harness import CIPLAN, ROOT, CommandTest

BUILD = Path(CIPLAN).parent
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


class Missing(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_error(404)

    def log_message(self, *_):
        pass


class InstallTest(CommandTest):
    def sh(self, *command, status=0, cwd=".", **env):
        done = subprocess.run(list(map(str, command)), cwd=self.folder / cwd, env={**self.env, **env},
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, status, done.stdout[-4000:])
        return done.stdout

    def make(self, *words, where=ROOT):
        return self.sh("make", "-s", f"-j{os.cpu_count()}", "-C", where, *words)

    def assert_works(self, folder):
        """The program in `folder`, found through PATH, answers as the one in the checkout does."""
        path = f"{folder}:{self.env['PATH']}"
        shutil.copytree(ROOT / "workflows/example", self.folder / "repository")
        what_if = ["-C", "repository", "diff", "--drop", "*macos*@pull_request"]
        answer = self.sh("ciplan", *what_if, PATH=path)
        self.assertRegex(answer, r"Saves about \$")
        self.assertEqual(answer, self.sh(CIPLAN, *what_if))

        with http.server.HTTPServer(("127.0.0.1", 0), Missing) as server:
            server.paths = []
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}"
            self.sh("ciplan", "fetch", "a/b", "--api-url", url, status=2, PATH=path, GH_TOKEN="none")
            server.shutdown()
        self.assertTrue(server.paths, "the helper did not run")


class Clone(InstallTest):
    def test_from_a_clone_built_with_clang(self):
        prefix = self.folder / "staged here/opt/ci"
        where = [f"DESTDIR={self.folder}/staged here", "PREFIX=/opt/ci"]
        self.sh("git", "-c", "safe.directory=*", "clone", "-q", ROOT, "clone")
        self.make("install", "CC=clang", "CFLAGS=-O2 -Werror", *where, where="clone")
        self.assert_the_hook_guards(self.folder / "clone")
        shutil.rmtree(self.folder / "clone/build")
        self.assert_works(prefix / "bin")
        self.make("uninstall", *where, where="clone")
        self.assertEqual([p for p in prefix.rglob("*") if not p.is_dir() or "ciplan" in p.name], [])

    def assert_the_hook_guards(self, clone):
        self.git("init", "-q", "hooked")
        self.write("hooked/.github/workflows/ci.yml", "on: push\njobs: {a: {needs: gone, runs-on: x, steps: [run: x]}}\n")
        self.git("add", "-A", cwd="hooked")
        self.assertIn("gone", self.sh(clone / "packaging/pre-commit-hook", status=2, cwd="hooked"))
        hook = ["pre-commit", "try-repo", clone, "ciplan-check"]
        self.assertIn("gone", self.sh(*hook, status=1, cwd="hooked", PATH=f"{BUILD}:{self.env['PATH']}"))


class Archive(InstallTest):
    def test_the_action_builds_from_it_once(self):
        """A runner gets an action as an archive, and a later one lacks the libraries."""
        self.make("dist", f"BUILD={self.folder}")
        self.sh("tar", "xzf", next(self.folder.glob("ciplan-*.tar.gz")))
        source = next(self.folder.glob("ciplan-*/action.yml")).parent
        env = {**self.env, "CC": "gcc", "CFLAGS": "-O0"}
        for builds in (True, False):
            job = Job(source, self.folder, self.folder / "temp", self.folder / "cache", env, {}).run(last_step="Save ciplan")
            self.assertEqual((job.status, "Building" in job.log, bool(job.saved)), (0, builds, builds), job.log)
        prefix = self.folder / "temp/ciplan"
        self.assert_works(prefix / "bin")
        for program in ("bin/ciplan", "libexec/ciplan/ciplan-fetch") if shutil.which("ldd") else ():
            for library in re.findall(r"lib(?:gsl|cjson|yaml)\S* => (\S+)", self.sh("ldd", prefix / program)):
                self.assertEqual(Path(library).parent, prefix / "lib")


class Package(InstallTest):
    @unittest.skipUnless(shutil.which("dpkg"), "needs dpkg")
    @unittest.skipIf(os.path.exists("/usr/bin/ciplan"), "would replace the ciplan that is installed")
    def test_from_the_debian_package(self):
        self.make("deb", f"BUILD={os.path.relpath(BUILD, ROOT)}")
        package = max(BUILD.glob("ciplan_*.deb"), key=os.path.getmtime)
        self.assertRegex(self.sh("dpkg-deb", "--field", package, "Depends"), "libcurl.*libgsl")
        self.addCleanup(self.sh, *AS_ROOT, "dpkg", "--purge", "ciplan")
        self.sh(*AS_ROOT, "dpkg", "--install", package)
        self.assert_works("/usr/bin")


class Shells(InstallTest):
    CASES = {
        "ciplan opt": "optimize",
        "ciplan -C . shard --overh": "--overhead",
        "ciplan shard --by cl": "class",
        "ciplan diff --format pa": "patch",
    }

    def test_the_man_page_has_every_option(self):
        self.assertEqual(self.sh("groff", "-man", "-ww", "-z", BUILD / "share/ciplan.1"), "")
        page = self.sh("groff", "-man", "-Tascii", "-P-cbou", BUILD / "share/ciplan.1")
        for command in re.findall(r"(?m)^  ([a-z]+)  +\w", self.ciplan("--help").stdout):
            for option in re.findall(r"(?m)^  (--[a-z-]+)", self.ciplan("help", command).stdout):
                self.assertRegex(page, rf"(?m)^ +{option}\b")

    def test_bash(self):
        script = 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ciplan; echo "${COMPREPLY[*]}"'
        for line, word in {**self.CASES, "ciplan shard --format = m": "markdown", "ciplan eval --overh": ""}.items():
            self.assertEqual(self.sh("bash", "-c", script, "-", BUILD / "share/ciplan.bash", *line.split()), word + "\n")

    def test_fish(self):
        for line, word in self.CASES.items():
            offered = self.sh("fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
                              BUILD / "share/ciplan.fish", line, PATH=f"{BUILD}:{self.env['PATH']}")
            self.assertEqual(offered.split()[0], word)

    def test_zsh(self):
        """Its completion runs only in a terminal, so each line is typed, with a tab, and run."""
        shutil.copy(BUILD / "share/ciplan.zsh", self.folder / "_ciplan")
        self.write(".zshrc", "fpath=(~ $fpath); autoload -U compinit; compinit -u\n"
                             'ciplan() { echo "ran <${@[-1]}>"; }\n')
        leader, follower = pty.openpty()
        self.addCleanup(os.close, leader)
        self.addCleanup(os.close, follower)
        shell = subprocess.Popen(["zsh", "-d", "-i"], cwd=self.folder, env={**self.env, "TERM": "xterm"},
                                 stdin=follower, stdout=follower, stderr=follower, start_new_session=True)
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)
        for line, word in self.CASES.items():
            os.write(leader, f"{line}\t\n".encode())
            shown = ""
            while not re.search("ran <.*>", shown) and select.select([leader], [], [], 60)[0]:
                shown += os.read(leader, 4096).decode(errors="replace")
            self.assertRegex(shown, f"ran <{word}=?>")


if __name__ == "__main__":
    unittest.main()
