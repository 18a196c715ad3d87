"""What the tests of installing share."""

import http.server
import os
import re
import shutil
import ssl
import subprocess
import threading
from pathlib import Path

from harness import CIPLAN, ROOT, CommandTest
from test_action import GitHub, recorded_runs

BUILD = Path(CIPLAN).parent


class InstallTest(CommandTest):
    def sh(self, *command, status=0, cwd=".", **env):
        done = subprocess.run(list(map(str, command)), cwd=self.folder / cwd, env={**self.env, **env},
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, status, done.stdout[-4000:])
        return done.stdout

    def make(self, *words, where=ROOT):
        return self.sh("make", "-s", f"-j{os.cpu_count()}", "-C", where, *words)

    def serve(self, handler, certificate=None, **state):
        """On loopback, until the test ends."""
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        vars(server).update(state, url=f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}")
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server

    def assert_works(self, *program, **env):
        """It answers as the program in the checkout does, and fetches over TLS."""
        shutil.copytree(ROOT / "workflows/example", self.folder / "repository", dirs_exist_ok=True)
        what_if = ["-C", "repository", "diff", "--drop", "*macos*@pull_request"]
        answer = self.sh(*program, *what_if, **env)
        self.assertRegex(answer, r"Saves about \$")
        self.assertEqual(answer, self.sh(CIPLAN, *what_if))

        certificate = self.folder / "loopback.pem"
        self.sh("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=loopback",
                "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", certificate, "-out", certificate)
        github = self.serve(GitHub, certificate, runs=list(recorded_runs()), job_requests=0)
        shutil.rmtree(self.folder / "fetched", ignore_errors=True)
        self.git("init", "-q", "fetched")
        self.sh(*program, "fetch", "o/r", "--api-url", github.url, cwd="fetched", GH_TOKEN="not-a-token",
                SSL_CERT_FILE=str(certificate), **env)
        self.assertEqual(github.job_requests, 40)

    def assert_works_with_its_own_libraries(self, prefix):
        """By the loader's own log, nothing but the C library comes from elsewhere."""
        self.assert_works(prefix / "bin/ciplan", LD_DEBUG="libs", LD_DEBUG_OUTPUT=str(self.folder / "loaded"))
        logs = [log.read_text() for log in self.folder.glob("loaded.*")]
        ours = "".join(log for log in logs if re.search(r"initialize program: .*/ciplan(-fetch)?$", log, re.M))
        loaded = {Path(path).resolve() for path in re.findall(r"calling init: (.*)", ours)}
        self.assertTrue(any("libcurl" in path.name for path in loaded))
        for path in loaded:
            if prefix not in path.parents:
                self.assertRegex(str(path), r"/gconv/|/(ld-[^/]*|lib(c|m|dl|rt|pthread|resolv|nss_\w+))\.so")

    def write_broken_repository(self):
        """A hook must name "gone" for what is staged in it."""
        self.git("init", "-q", "hooked")
        self.write("hooked/.github/workflows/ci.yml", "on: push\njobs: {a: {needs: gone, runs-on: x, steps: [run: x]}}\n")
        self.git("add", "-A", cwd="hooked")
