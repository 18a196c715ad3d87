"""A stand-in for GitHub's REST API on the loopback interface, with synthetic runs and faults."""

import hashlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

TOKEN = "made-up-token-4711"
COMMIT_MESSAGE = "Fix the secret plan"
EMAIL = "author@example.invalid"
LOGIN = "some-person"
HOUR, DAY = 3600, 86400


def stamp(moment: float) -> str:
    return datetime.fromtimestamp(int(moment), timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def blob_id(text: str) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(text.encode()), text.encode())).hexdigest()


@dataclass
class Request:
    path: str
    query: dict[str, str]
    headers: dict[str, str]


@dataclass
class Answer:
    status: int
    body: Any = None  # bytes go out as they are
    headers: dict[str, str] = field(default_factory=dict)
    missing_bytes: int = 0  # promised, but the connection closes first


def refusal(status: int, message: str, **headers: Any) -> Answer:
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Answer(status, {"message": message}, named)


class FakeGitHub:
    def __init__(self) -> None:
        self.name = "acme/app"
        self.former_names: list[str] = []
        self.private = True
        self.runs: dict[int, dict[str, Any]] = {}
        self.jobs: dict[int, list[dict[str, Any]]] = {}
        self.documents: dict[str, Any] = {}  # by path, with "?ref=" for a file
        self.remaining, self.reset_at = 5000, time.time() + HOUR
        self.newest_first = True
        self.indexed_until = "9999"  # a listing by date lacks the runs after that
        self.parent: FakeGitHub | None = None  # that it is a fork of, at the same address
        self.commits: dict[str, dict[str, Any]] = {}
        self.tip: str | None = None  # of main
        self.pulls: list[dict[str, Any]] = []
        self.events: list[dict[str, Any]] = []
        self.requests: list[Request] = []
        self.faults: list[tuple[str, Callable[[Request], Answer | None]]] = []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.github = self
        self.server.handle_error = lambda *_: None  # clients are killed on purpose
        self.url = f"http://127.0.0.1:{self.server.server_port}/api/v3"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def add_run(self, age: float, jobs: int = 1, seconds: int = 90, **fields: Any) -> int:
        """A run of `age` seconds ago, whose jobs each take `seconds`."""
        id_ = 17_000_000_000 + len(self.jobs)
        created = int(time.time() - age)
        self.runs[id_] = {
            "id": id_,
            "name": "CI",
            "display_title": COMMIT_MESSAGE,
            "path": ".github/workflows/ci.yml",
            "workflow_id": 31,
            "actor": {"login": LOGIN, "type": "User"},
            "event": "push",
            "status": "completed",
            "conclusion": "success",
            "run_attempt": 1,
            "head_branch": "main",
            "head_sha": f"{id_:040x}",
            "head_commit": {"message": COMMIT_MESSAGE, "author": {"email": EMAIL}},
            "head_repository": {"full_name": self.name},
            "created_at": stamp(created),
            "run_started_at": stamp(created),
            "updated_at": stamp(created + seconds),
            "pull_requests": [],
            **fields,
        }
        self.jobs[id_] = []
        for number in range(jobs):
            self._add_job(id_, f"test ({number})", created, created, seconds)
        return id_

    def commit(self, age: float, files: dict[str, str | None], *parents: str, on_main: bool = True) -> str:
        """`files` are its changes to the first parent, by default the tip; None deletes."""
        parents = parents or ((self.tip,) if self.tip else ())
        before = self.commits[parents[0]]["files"] if parents else {}
        sha = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[sha] = {
            "sha": sha,
            "parents": [{"sha": parent} for parent in parents],
            "commit": {"message": COMMIT_MESSAGE, "committer": {"date": stamp(time.time() - age)}},
            "files": {path: text for path, text in (before | files).items() if text is not None},
            "changed": list(files) if len(parents) < 2 else [],
        }
        self.tip = sha if on_main else self.tip
        return sha

    def _add_job(self, run: int, name: str, created: float, started: float, seconds: int) -> None:
        times = {"started_at": stamp(started), "completed_at": stamp(started + seconds)}
        self.jobs[run].append(
            {
                "id": run * 1000 + len(self.jobs[run]),
                "run_id": run,
                "run_attempt": self.runs[run]["run_attempt"],
                "name": name,
                "workflow_name": self.runs[run]["name"],
                "status": "completed",
                "conclusion": "success",
                "created_at": stamp(created),
                "labels": ["ubuntu-latest"],
                "runner_name": "GitHub Actions 1",
                "steps": [{"name": f"Run git config user.email {EMAIL}", "number": 1, **times}],
                **times,
            }
        )

    def rerun_first_job(self, id_: int, age: float, seconds: int) -> None:
        """As on GitHub, the other jobs are listed again, with new ids and their old times."""
        run, now = self.runs[id_], time.time() - age
        latest = [job for job in self.jobs[id_] if job["run_attempt"] == run["run_attempt"]]
        run.update(run_attempt=run["run_attempt"] + 1, run_started_at=stamp(now))
        run.update(updated_at=stamp(now + seconds))
        self._add_job(id_, latest[0]["name"], now, now, seconds)
        for job in latest[1:]:
            copy = {"id": id_ * 1000 + len(self.jobs[id_]), "run_attempt": run["run_attempt"]}
            self.jobs[id_].append({**job, **copy, "created_at": stamp(now)})

    def fail(self, pattern: str, *answers: Answer) -> None:
        """The next requests whose path matches get these answers, one each."""
        left = list(answers)
        self.faults.append((pattern, lambda _: left.pop(0) if left else None))

    def asked(self, pattern: str) -> list[Request]:
        return [request for request in self.requests if re.search(pattern, request.path)]

    def answer(self, request: Request) -> Answer:
        self.requests.append(request)
        if time.time() >= self.reset_at:
            self.remaining, self.reset_at = 5000, time.time() + HOUR
        if self.remaining == 0:
            answer = refusal(403, "API rate limit exceeded")
        else:
            self.remaining -= 1
            faults = (fault(request) for on, fault in self.faults if re.search(on, request.path))
            answer = next(filter(None, faults), None) or self._route(request)
        limits = {"x-ratelimit-remaining": self.remaining, "x-ratelimit-reset": int(self.reset_at)}
        headers = {name: str(value) for name, value in limits.items()} | answer.headers
        return Answer(answer.status, answer.body, headers, answer.missing_bytes)

    def _route(self, request: Request) -> Answer:
        path, authorization = request.path, request.headers.get("authorization")
        if "user-agent" not in request.headers:
            return refusal(403, "A User-Agent is required")
        if authorization not in (None, f"Bearer {TOKEN}"):
            return refusal(401, "Bad credentials")
        if authorization is None and self.private:
            return refusal(404, "Not Found")
        key = path + (f"?ref={request.query['ref']}" if "ref" in request.query else "")
        if key in self.documents:
            return Answer(200, self.documents[key])
        match = re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/7)(.*)", path)
        if match and match[1] in self.former_names:
            place = f"{self.url}/repositories/7{match[2]}?{urlencode(request.query)}"
            return refusal(301, "Moved Permanently", location=place)
        if match and self.parent and match[1] == self.parent.name:
            return self.parent._route(request)
        if not match or (match[1] or self.name).lower() != self.name:
            return refusal(404, "Not Found")
        if match[2] == "":
            about = {"full_name": self.name, "private": self.private, "default_branch": "main"}
            fork = {"fork": True, "parent": {"full_name": self.parent.name}} if self.parent else {}
            return Answer(200, {"id": 7, **about, **fork})
        if match[2] == "/commits":
            return self._log(request)
        if match[2].startswith("/contents/"):
            return self._contents(request, match[2].removeprefix("/contents/"))
        if match[2] in ("/pulls", "/issues/events"):
            items, key = (self.pulls, "updated_at") if match[2] == "/pulls" else (self.events, "created_at")
            return self._page(request, None, sorted(items, key=lambda item: item[key], reverse=True))
        if match[2] == "/actions/runs" and "created" not in request.query:
            runs = sorted(self.runs.values(), key=lambda run: run["created_at"], reverse=True)
            return self._page(request, "workflow_runs", runs)
        if match[2] == "/actions/runs":
            since, until = request.query["created"].split("..")
            until = min(until, self.indexed_until)
            runs = [run for run in self.runs.values() if since <= run["created_at"] <= until]
            runs.sort(key=lambda run: run["created_at"], reverse=self.newest_first)
            return self._page(request, "workflow_runs", runs, most=1000)
        of_run = re.fullmatch(r"/actions/runs/(\d+)/jobs", match[2])
        if of_run and int(of_run[1]) in self.runs:
            run, jobs = self.runs[int(of_run[1])], self.jobs[int(of_run[1])]
            if request.query.get("filter") != "all":
                jobs = [job for job in jobs if job["run_attempt"] == run["run_attempt"]]
            return self._page(request, "jobs", jobs)
        return refusal(404, "Not Found")

    def _commit_of(self, ref: str) -> dict[str, Any] | None:
        return self.commits.get(self.tip if ref == "main" else ref)

    def _log(self, request: Request) -> Answer:
        """As git does, it gives for a path the commits that a merge brought, and not the merge."""
        found, left = {}, [commit for commit in [self._commit_of(request.query["sha"])] if commit]
        while left:
            commit = left.pop()
            if commit["sha"] not in found:
                found[commit["sha"]] = commit
                left += [self.commits[parent["sha"]] for parent in commit["parents"]]
        if not found:
            return refusal(404, "Not Found")
        date = lambda commit: commit["commit"]["committer"]["date"]
        path, since = request.query.get("path"), request.query.get("since", "")
        log = [
            {key: commit[key] for key in ("sha", "parents", "commit")}
            for commit in sorted(found.values(), key=date, reverse=True)
            if date(commit) >= since and (not path or any(name.startswith(path) for name in commit["changed"]))
        ]
        return self._page(request, None, log)

    def _contents(self, request: Request, path: str) -> Answer:
        commit = self._commit_of(request.query["ref"])
        if commit is None:
            return refusal(404, f"No commit found for the ref {request.query['ref']}")
        if path in commit["files"]:
            return Answer(200, commit["files"][path].encode())
        entries = [
            {"type": "file", "name": name.removeprefix(path + "/"), "sha": blob_id(text), "size": len(text.encode())}
            for name, text in commit["files"].items()
            if name.startswith(path + "/")
        ]
        return Answer(200, entries) if entries else refusal(404, "Not Found")

    def _page(self, request: Request, key: str | None, items: list[Any], most: int | None = None) -> Answer:
        size = min(int(request.query.get("per_page", 30)), 100)
        page = int(request.query.get("page", 1))
        relations = {"prev": page - 1} if page > 1 else {}
        if page * size < len(items):
            relations["next"] = page + 1
        links = [
            f'<{self.url}{request.path}?{urlencode({**request.query, "page": number})}>; rel="{rel}"'
            for rel, number in relations.items()
        ]
        shown = items[:most][(page - 1) * size : page * size]
        total = "2,500+" if most and len(items) > 2500 else len(items)
        body = {"total_count": total, key: shown} if key else shown
        return Answer(200, body, {"Link": ", ".join(links)} if links else {})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        path = unquote(url.path).removeprefix("/api/v3")
        answer = self.server.github.answer(Request(path, dict(parse_qsl(url.query)), headers))
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body) + answer.missing_bytes))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = answer.missing_bytes > 0

    def log_message(self, *_: Any) -> None:
        pass
