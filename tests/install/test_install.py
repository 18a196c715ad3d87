"""Installs ciplan as its users do, and uses it away from the checkout. Run by `make test-install`.

What is cloned and archived is the last commit. The Debian package is really installed, and then
removed, so that test needs root or sudo.
"""

import os
import pty
import re
import select
import shutil
import subprocess
import unittest

from composite import Job
from harness import ROOT
from installing import BUILD, InstallTest

AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


class Clone(InstallTest):
    def test_from_a_clone_built_with_clang(self):
        prefix = self.folder / "staged here/opt/ci"
        where = [f"DESTDIR={self.folder}/staged here", "PREFIX=/opt/ci"]
        self.sh("git", "-c", "safe.directory=*", "clone", "-q", ROOT, "clone")
        self.make("install", "CC=clang", "CFLAGS=-O0 -Werror", *where, where="clone")
        self.write_broken_repository()
        printed = self.sh(self.folder / "clone/packaging/pre-commit-hook", status=2, cwd="hooked", CIPLAN_RELEASES="")
        self.assertRegex(printed, "(?s)built from source.*gone")
        shutil.rmtree(self.folder / "clone/build")
        self.assert_works("ciplan", PATH=f"{prefix}/bin:{self.env['PATH']}")
        self.make("uninstall", *where, where="clone")
        self.assertEqual([p for p in prefix.rglob("*") if not p.is_dir() or "ciplan" in p.name], [])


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
        self.assert_works_with_its_own_libraries(self.folder / "temp/ciplan")


class Package(InstallTest):
    @unittest.skipUnless(shutil.which("dpkg"), "needs dpkg")
    @unittest.skipIf(os.path.exists("/usr/bin/ciplan"), "would replace the ciplan that is installed")
    def test_from_the_debian_package(self):
        self.make("deb", f"BUILD={os.path.relpath(BUILD, ROOT)}")
        package = max(BUILD.glob("ciplan_*.deb"), key=os.path.getmtime)
        self.assertRegex(self.sh("dpkg-deb", "--field", package, "Depends"), "libcurl.*libgsl")
        self.addCleanup(self.sh, *AS_ROOT, "dpkg", "--purge", "ciplan")
        self.sh(*AS_ROOT, "dpkg", "--install", package)
        self.assert_works("/usr/bin/ciplan")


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
