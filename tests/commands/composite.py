"""Runs action.yml as a runner would: its shell steps for real, and actions/cache on a folder."""

import json
import re
import shutil
import subprocess
from pathlib import Path


def parse(lines):
    """The block style that action.yml keeps to: mappings, lists of mappings, one-line strings."""
    starts = [i for i, line in enumerate(lines) if not line.startswith(" ")]
    blocks = [(lines[a], [line[2:] for line in lines[a + 1:b]]) for a, b in zip(starts, [*starts[1:], None])]
    if lines[0].startswith("- "):
        return [parse([head[2:], *body]) for head, body in blocks]
    pairs = [(*re.fullmatch(r"([\w-]+): ?(.*)", head).groups(), body) for head, body in blocks]
    return {key: parse(body) if body else re.sub(r"^'(.*)'$", r"\1", value.split(" # ")[0]) for key, value, body in pairs}


def read_action(folder):
    lines = (folder / "action.yml").read_text(encoding="utf-8").splitlines()
    return parse([line for line in lines if line.strip() and not line.lstrip().startswith("#")])


def read_outputs(path):
    entries = re.finditer(r"(?ms)^([\w-]+)(?:=([^\n]*)|<<([^\n]+)\n(.*?)\n?^\3)$", path.read_text(encoding="utf-8"))
    return {entry[1]: entry[2] if entry[3] is None else entry[4] for entry in entries}


class Job:
    """One job on a new machine. Only `cache` lasts from one to the next."""

    def __init__(self, action_path, workspace, temp, cache, env, event, action_repository=""):
        shutil.rmtree(temp, ignore_errors=True)
        temp.mkdir()
        cache.mkdir(exist_ok=True)
        self.action = read_action(action_path)
        self.workspace, self.temp, self.cache = workspace, temp, cache
        self.log, self.status, self.saved = "", 0, []
        self.contexts = {"github": {"event": event, "token": "not-a-token", "action_repository": action_repository}, "steps": {}}
        self.env = {"GITHUB_ACTIONS": "true", "CI": "true", "GITHUB_RUN_ID": "9", "GITHUB_RUN_ATTEMPT": "1",
                    "GITHUB_ACTION_PATH": action_path, "GITHUB_WORKSPACE": workspace, "RUNNER_TEMP": temp, **env}
        for name in ("EVENT_PATH", "OUTPUT", "PATH", "STEP_SUMMARY"):
            self.env[f"GITHUB_{name}"] = temp / name
            (temp / name).write_text(json.dumps(event) if name == "EVENT_PATH" else "")

    def look_up(self, path):
        value = self.contexts
        for key in re.findall(r"[\w-]+", path):
            value = "" if not value else value[int(key)] if key.isdigit() else value.get(key, "")
        return value

    def evaluate(self, expression):
        code = re.sub(r"\b[a-z]+(\.[\w-]+|\[\d+\])+", lambda path: repr(self.look_up(path[0])), expression)
        return eval(code.replace("&&", "and").replace("||", "or"))

    def fill(self, text):
        def written(found):
            value = self.evaluate(found[1])
            return value if isinstance(value, str) else json.dumps(value)

        return re.sub(r"\$\{\{ (.*?) \}\}", written, text)

    def use_cache(self, step):
        given = {name: self.fill(value) for name, value in step["with"].items()}
        path, exact = self.workspace / given["path"], self.cache / given["key"]
        if step["uses"].startswith("actions/cache/save@"):
            shutil.copytree(path, exact)
            self.saved.append(given["key"])
            return {}
        assert step["uses"].startswith("actions/cache/restore@")
        near = self.cache.glob(given.get("restore-keys", given["key"]) + "*")
        found = exact if exact.exists() else max(near, key=lambda p: p.stat().st_ctime_ns, default=None)
        if found:
            shutil.copytree(found, path, symlinks=True, dirs_exist_ok=True)
        return {"cache-hit": json.dumps(found == exact) if found else ""}

    def run_shell(self, step):
        (self.temp / "OUTPUT").write_text("")
        env = {**self.env, **{name: self.fill(value) for name, value in step.get("env", {}).items()}}
        env["PATH"] = ":".join([*(self.temp / "PATH").read_text().splitlines(), env["PATH"]])
        done = subprocess.run(
            [step["shell"], "-eo", "pipefail", "-c", self.fill(step["run"])], env=env,
            cwd=self.workspace / self.fill(step.get("working-directory", ".")), timeout=1800,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        self.log += done.stdout
        self.status = done.returncode
        return read_outputs(self.temp / "OUTPUT")

    def run(self, inputs=None, last_step=None):
        defaults = {name: self.fill(about.get("default", "")) for name, about in self.action["inputs"].items()}
        assert set(inputs or {}) <= set(defaults)
        self.contexts["inputs"] = {**defaults, **(inputs or {})}
        for step in self.action["runs"]["steps"]:
            if self.status == 0 and self.evaluate(step.get("if", "True")):
                outputs = self.use_cache(step) if "uses" in step else self.run_shell(step)
                self.contexts["steps"][step.get("id")] = {"outputs": outputs}
            if step["name"] == last_step:
                break
        self.outputs = {name: self.fill(about["value"]) for name, about in self.action["outputs"].items()}
        self.summary = Path(self.env["GITHUB_STEP_SUMMARY"]).read_text(encoding="utf-8")
        return self
