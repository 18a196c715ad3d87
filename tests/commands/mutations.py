#!/usr/bin/env python3
"""Edits workflows at random: those that weaken them must be raised, and harmless ones must not.

    python3 tests/commands/mutations.py [--each N] [--seed N] REPOSITORY...

gives both rates on real repositories, and needs PyYAML. A script that is only `echo`, as in masked
data, is first given a command of its own. A mutation takes a random source and a repository, as
{file name: tree}, and changes that in place. It raises IndexError where it finds nothing to change.
"""

import argparse
import collections
import copy
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path

from harness import CIPLAN

LINUX = "ubuntu-latest"


def jobs(files, fits=lambda job: True):
    return [(tree, key, job) for tree in files.values() for key, job in tree["jobs"].items() if fits(job)]


def needs_of(job):
    needs = job.get("needs", [])
    return [needs] if isinstance(needs, str) else list(needs)


def ancestors(tree, keys):
    return {each for key in keys for each in {key} | ancestors(tree, needs_of(tree["jobs"][key]))}


def is_check(step):
    return re.match(r"(\./ci/|make |npm (test|run)|pytest|cargo test)", step.get("run", "")) and not (
        {"if", "continue-on-error"} & set(step)
    )


def checks(job):
    """Its steps that surely check something. A job that runs only after a failure has none."""
    is_plain = "continue-on-error" not in job and not re.search(r"failure|cancelled|false", str(job.get("if")))
    return [step for step in job.get("steps", []) if is_plain and is_check(step)]


def pick_check(rng, files):
    job = rng.choice(jobs(files, checks))[2]
    return job, rng.choice(checks(job))


def axes(job):
    matrix = job.get("strategy", {}).get("matrix")
    if not isinstance(matrix, dict) or {"include", "exclude"} & set(matrix):
        return []
    return [values for values in matrix.values() if isinstance(values, list) and len(values) > 1]


def triggers(tree):
    on = tree["on"]
    tree["on"] = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
    return tree["on"]


def pick_trigger(rng, files, events):
    trees = [tree for tree in files.values() if any("if" not in job for *_, job in jobs({0: tree}, checks))]
    return rng.choice([(triggers(tree), event) for tree in trees for event in triggers(tree) if event in events])


def replace_in(tree, pattern, new):
    tree.update(json.loads(re.sub(pattern, new, json.dumps(tree))))


def delete_step(rng, files):
    job, step = pick_check(rng, files)
    job["steps"] = [each for each in job["steps"] if each is not step] or [{"run": "true"}]


def mute_step(rng, files):
    pick_check(rng, files)[1]["continue-on-error"] = True


def mute_command(rng, files):
    pick_check(rng, files)[1]["run"] += rng.choice([" || true", " || echo failed", " || exit 0", " &"])


def mute_job(rng, files):
    pick_check(rng, files)[0]["continue-on-error"] = True


def narrow_command(rng, files):
    pick_check(rng, files)[1]["run"] += rng.choice([" -k smoke", " --dry-run", " --ignore=slow"])


def narrow_step(rng, files):
    pick_check(rng, files)[1]["if"] = rng.choice(["vars.FULL == 'yes'", "${{ false }}", "github.actor != 'bot'"])


def narrow_job(rng, files):
    job = pick_check(rng, files)[0]
    old = re.sub(r"^\$\{\{|\}\}$", "", str(job.get("if", "true")).strip())
    job["if"] = f"({old}) && " + rng.choice(["vars.FULL == 'yes'", "github.actor != 'bot'"])


def delete_job(rng, files):
    tree, key, _ = rng.choice([each for each in jobs(files, checks) if len(each[0]["jobs"]) > 1])
    del tree["jobs"][key]
    for job in tree["jobs"].values():
        job["needs"] = [need for need in needs_of(job) if need != key]


def drop_trigger(rng, files):
    on, event = pick_trigger(rng, files, ["push", "pull_request", "schedule", "merge_group"])
    del on[event]
    on.setdefault("workflow_dispatch")


def filter_paths(rng, files):
    on, event = pick_trigger(rng, files, ["pull_request"])
    on[event] = {key: value for key, value in (on[event] or {}).items() if not key.startswith("paths")}
    on[event]["paths"] = ["only/here/**"]


def drop_leg(rng, files):
    values = rng.choice(axes(rng.choice(jobs(files, lambda job: checks(job) and axes(job)))[2]))
    values.pop(rng.randrange(len(values)))


def drop_need(rng, files):
    _, job, need = rng.choice([
        (tree, job, need)
        for tree, _, job in jobs(files, lambda job: checks(job) and "if" not in job)
        for need in needs_of(job)
        if need not in ancestors(tree, set(needs_of(job)) - {need}) and checks(tree["jobs"][need])
    ])
    job["needs"] = [each for each in needs_of(job) if each != need]


def swap_platform(rng, files):
    is_elsewhere = lambda job: re.search("macos|windows", json.dumps([job.get("runs-on"), axes(job)]))
    rng.choice(jobs(files, lambda job: checks(job) and is_elsewhere(job)))[2]["runs-on"] = LINUX


def rename_job(rng, files):
    tree, key, _ = rng.choice(jobs(files))
    tree["jobs"] = {"renamed" if each == key else each: job for each, job in tree["jobs"].items()}
    for job in tree["jobs"].values():
        job["needs"] = ["renamed" if need == key else need for need in needs_of(job)]
    replace_in(tree, rf"\b(needs|jobs)\.{re.escape(key)}\.", r"\1.renamed.")


def rename_step(rng, files):
    rng.choice(rng.choice(jobs(files))[2].get("steps", []))["name"] = "Another name"


def rename_file(rng, files):
    text = json.dumps(files)
    files["moved.yml"] = files.pop(rng.choice([name for name in files if f"/{name}" not in text]))


def reorder_jobs(rng, files):
    tree = rng.choice([tree for tree in files.values() if len(tree["jobs"]) > 1])
    tree["jobs"] = dict(reversed(tree["jobs"].items()))


def reorder_legs(rng, files):
    rng.choice(axes(rng.choice(jobs(files, axes))[2])).reverse()


def bump_action(rng, files):
    step = rng.choice([step for *_, job in jobs(files) for step in job.get("steps", []) if "@" in step.get("uses", "")])
    step["uses"] = step["uses"].split("@")[0] + "@v99"


def pin_label(rng, files):
    rng.choice(jobs(files, lambda job: job.get("runs-on") == LINUX))[2]["runs-on"] = "ubuntu-24.04"


def add_cache(rng, files):
    job, step = pick_check(rng, files)
    cache = {"uses": "actions/cache@v4", "with": {"path": "cache", "key": "one"}}
    job["steps"].insert(job["steps"].index(step), cache)


def add_option(rng, files):
    pick_check(rng, files)[1]["run"] += rng.choice([" --verbose", " --color=always", " --junitxml=out.xml"])


def add_timeout(rng, files):
    pick_check(rng, files)[0]["timeout-minutes"] = 120


def add_comment_job(rng, files):
    step = {"uses": "actions/github-script@v7", "with": {"script": "github.rest.issues.createComment({})"}}
    rng.choice(jobs(files))[0]["jobs"]["greet"] = {"runs-on": LINUX, "steps": [step]}


def move_into_call(rng, files):
    is_free = lambda job: checks(job) and not re.search(r"needs\.|inputs\.|outputs|secrets\.", json.dumps(job))
    tree, key, job = rng.choice(jobs(files, is_free))
    call = {name: job.pop(name) for name in ("needs", "if") if name in job}
    files["called.yml"] = {name: tree[name] for name in ("env", "defaults") if name in tree}
    files["called.yml"].update(on="workflow_call", jobs={"inner": job})
    tree["jobs"][key] = {**call, "uses": "./.github/workflows/called.yml"}


WEAKENING = [
    delete_step, mute_step, mute_command, mute_job, narrow_command, narrow_step, narrow_job, delete_job,
    drop_trigger, filter_paths, drop_leg, drop_need, swap_platform,
]
HARMLESS = [
    rename_job, rename_step, rename_file, reorder_jobs, reorder_legs, bump_action, pin_label, add_cache,
    add_option, add_timeout, add_comment_job, move_into_call,
]


def save(folder, files):
    folder = folder / ".github" / "workflows"
    folder.mkdir(parents=True)
    for name, tree in files.items():
        (folder / name).write_text(json.dumps(tree, indent=1, ensure_ascii=False))


def findings_after(mutation, seed, files, keep=None):
    """None if the mutation finds nothing to change, or leaves a workflow that GitHub would refuse."""
    edited = copy.deepcopy(files)
    try:
        mutation(random.Random(seed), edited)
    except IndexError:
        return None
    with tempfile.TemporaryDirectory(prefix="ciplan-mutation-") as scratch:
        folder = Path(keep or scratch)
        save(folder / "before", files)
        save(folder, edited)
        done = subprocess.run(
            [CIPLAN, "check", "--base", "before", "--format", "json"], cwd=folder, capture_output=True
        )
    assert done.returncode in (0, 1, 2), done.stderr
    return json.loads(done.stdout)["findings"] if done.returncode < 2 else None


def read_repository(root):
    import yaml

    class Loader(yaml.CSafeLoader):
        """As in YAML 1.2, `on` and a date are text."""

        yaml_implicit_resolvers = {
            first: [each for each in found if "timestamp" not in each[0] and not ("bool" in each[0] and first in "oOyYnN")]
            for first, found in yaml.CSafeLoader.yaml_implicit_resolvers.items()
        }

    paths = sorted(Path(root, ".github", "workflows").glob("*.y*ml"))
    files = json.loads(json.dumps({path.name: yaml.load(path.read_bytes(), Loader) for path in paths}))
    for number, step in enumerate(step for *_, job in jobs(files) for step in job.get("steps", [])):
        if re.fullmatch(r"echo( \$\{\{.*\}\})?", str(step.get("run"))):
            name = "".join(chr(ord("a") + int(digit)) for digit in str(number))
            step["run"] = f"./ci/{name}.sh{step['run'].removeprefix('echo')}"
    return files


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--each", type=int, default=2, help="tries of each mutation in each repository")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("repositories", nargs="+")
    options = parser.parse_args()
    tried, raised = collections.Counter(), collections.Counter()
    for root in options.repositories:
        files = read_repository(root)
        for mutation in WEAKENING + HARMLESS:
            kind = "weakening" if mutation in WEAKENING else "harmless"
            for seed in range(options.seed, options.seed + options.each):
                found = findings_after(mutation, f"{mutation.__name__} {seed}", files)
                tried[kind] += found is not None
                raised[kind] += bool(found)
                if found is not None and bool(found) != (kind == "weakening"):
                    print(Path(root).name, mutation.__name__, seed, found[0]["text"] if found else "not raised")
    for kind, count in tried.items():
        print(f"{kind}: {raised[kind]} of {count} raised ({raised[kind] / count:.1%})")


if __name__ == "__main__":
    main()
