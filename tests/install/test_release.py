"""Uses what `make release` wrote: unpacked by hand, and downloaded from loopback by the action, the hook and gh."""

import functools
import hashlib
import http.server
import platform
import re
import shutil
import unittest

from composite import Job
from harness import ROOT
from installing import BUILD, InstallTest


class Files(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.paths.append(self.path)

    def log_error(self, *_):
        pass


@unittest.skipUnless(platform.system() == "Linux", "needs Linux")
class ReleaseTest(InstallTest):
    def setUp(self):
        super().setUp()
        version = self.ciplan("--version").stdout.split()[1]
        self.release = self.folder / f"site/o/ciplan/releases/download/v{version}"
        shutil.copytree(BUILD / "release", self.release)
        [self.archive] = self.release.glob(f"ciplan-{version}-linux-*.tar.gz")
        self.site = self.serve(functools.partial(Files, directory=self.folder / "site"), paths=[])

    def clone(self, name):
        """The source as it is now, which is what the release was built from, with the site as its origin."""
        source = self.folder / name
        for part in ("data", "include", "packaging", "scripts", "src", "tests/fuzz"):
            shutil.copytree(ROOT / part, source / part)
        for part in ("Makefile", "action.yml", "gh-ciplan", ".pre-commit-hooks.yaml"):
            shutil.copy(ROOT / part, source)
        self.git("init", "-q", cwd=name)
        self.git("add", "-A", cwd=name)
        self.git("commit", "-qm", "Source", cwd=name)
        self.git("remote", "add", "origin", f"{self.site.url}/o/ciplan.git", cwd=name)
        return source


class Archive(ReleaseTest):
    def test_it_runs_anywhere_with_its_own_libraries(self):
        self.sh("sha256sum", "--check", "SHA256SUMS", cwd=self.release)
        prefix = self.folder / "unpacked here"
        prefix.mkdir()
        self.sh("tar", "xzf", self.archive, "--strip-components=1", cwd=prefix)
        self.assert_works_with_its_own_libraries(prefix)
        (self.folder / "link").symlink_to(prefix / "bin/ciplan")
        self.assert_works(self.folder / "link")

    def test_what_cannot_be_verified_is_not_used(self):
        source = self.clone("source")

        def assert_refused(reason):
            self.assertIn(reason, self.sh(source / "packaging/release/download", "downloaded", status=1))
            self.assertEqual(list(self.folder.glob("downloaded*")), [])

        self.write("source/src/cli/newer.c", "/* A later commit of the same version. */\n")
        assert_refused("source is not that of release")
        self.archive.write_bytes(self.archive.read_bytes() + b"\0")
        assert_refused("does not have the published checksum")
        self.archive.unlink()
        assert_refused("cannot be downloaded")

    def test_the_place_of_releases_follows_from_the_remote(self):
        source = self.clone("source")
        found = f"https://git.invalid/o/r/releases/download/{self.release.name}\n"
        for remote, url in (("git@git.invalid:o/r.git", found), ("ssh://git@git.invalid:22/o/r", found),
                            ("https://me:secret@git.invalid/o/r.git/", found), ("/srv/r", ""), ("file:///srv/r", "")):
            self.git("remote", "set-url", "origin", remote, cwd=source)
            self.assertEqual(self.sh("sh", "-c", "source=.; . packaging/release/names; release_url", cwd=source), url)

    def test_the_formula_names_the_source_archive_and_its_checksum(self):
        source = self.clone("source")
        self.make("formula", where=source)
        formula = (source / "build/release/ciplan.rb").read_text()
        name = re.search(rf'url "{self.site.url}/o/ciplan/releases/download/{self.release.name}/(.*)"', formula)[1]
        self.assertIn(f'sha256 "{hashlib.sha256((source / "build/release" / name).read_bytes()).hexdigest()}"', formula)
        self.assertIn(name, self.sh("sha256sum", "--check", "SHA256SUMS", cwd=source / "build/release"))
        if shutil.which("ruby"):
            self.sh("ruby", "-c", source / "build/release/ciplan.rb")

    @unittest.skipUnless(shutil.which("actionlint"), "needs actionlint")
    def test_actionlint_takes_the_release_workflow(self):
        self.sh("actionlint", ROOT / ".github/workflows/release.yml")


class Downloads(ReleaseTest):
    def assert_downloaded_once(self):
        self.assertEqual([path.rsplit("/", 1)[1] for path in self.site.paths], ["SHA256SUMS", self.archive.name])

    def test_the_action_takes_it_from_its_own_repository(self):
        source, env = self.clone("source"), {**self.env, "GITHUB_SERVER_URL": self.site.url}
        for _ in range(2):
            job = Job(source, self.folder, self.folder / "temp", self.folder / "cache", env, {}, "o/ciplan").run(last_step="Save ciplan")
            self.assertEqual((job.status, "Building" in job.log), (0, False), job.log)
        self.assert_downloaded_once()
        self.assert_works(self.folder / "temp/ciplan/bin/ciplan")

    def test_the_hook_runs_before_a_commit_and_at_no_other_stage(self):
        source = self.clone("source")
        self.write_broken_repository()
        commit = self.git("rev-parse", "HEAD", cwd=source).strip()
        url = f"{self.site.url}/o/ciplan"
        self.git("config", "--global", f"url.{source}.insteadOf", url)
        self.write("hooked/.pre-commit-config.yaml", f"repos: [{{repo: '{url}', rev: {commit}, hooks: [id: ciplan-check]}}]\n")
        self.git("add", "-A", cwd="hooked")
        self.assertRegex(self.sh("pre-commit", "run", status=1, cwd="hooked"), "(?s)verified its checksum.*gone")
        self.assertIn("gone", self.sh("pre-commit", "run", status=1, cwd="hooked"))
        self.assertNotIn("ciplan", self.sh("pre-commit", "run", "--hook-stage", "manual", cwd="hooked"))
        self.assert_downloaded_once()

    @unittest.skipUnless(shutil.which("gh"), "needs gh; see scripts/need-tools")
    def test_gh_installs_the_extension_from_a_folder(self):
        """Its host is the loopback site, and it has no leave to look for updates or to report its use."""
        self.env.update(GH_HOST=self.site.url.removeprefix("http://"), GH_NO_UPDATE_NOTIFIER="1", GH_NO_EXTENSION_UPDATE_NOTIFIER="1",
                        GH_TELEMETRY="false", DO_NOT_TRACK="1", HTTPS_PROXY=self.site.url)
        self.sh("gh", "extension", "install", ".", cwd=self.clone("gh-ciplan"))
        self.assertIn("verified its checksum", self.sh("gh", "ciplan", "--version"))
        self.assert_works("gh", "ciplan")
        self.sh("gh", "ciplan", "no-such-command", status=2)
        self.assert_downloaded_once()


if __name__ == "__main__":
    unittest.main()
