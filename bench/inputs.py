"""Writes the benchmark's large inputs."""

import json
import os
import random
import re
import shutil
import subprocess
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

from measuring import tool

EXAMPLE = Path(__file__).resolve().parent.parent / "workflows/example"
EXAMPLE_BEGINS = datetime(2026, 11, 23, tzinfo=timezone.utc)
MONTH = timedelta(30)


def repeat_history(source: Path, jobs: int, target: Path) -> None:
    """Copies of a history, one after the other in time, up to so many jobs."""
    lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
    stamp = re.compile(r'(?<=")\d{4}-\d\d-\d\d(?=T)')
    days = {day: date.fromisoformat(day) for line in lines for day in stamp.findall(line)}
    span = max(days.values()) - min(days.values()) + timedelta(1)
    counts = [len(json.loads(line).get("jobs", [])) for line in lines]
    with target.open("w", encoding="utf-8") as out:
        copy = 0
        while jobs > 0:
            later = {text: str(day + copy * span) for text, day in days.items()}
            for line, count in zip(lines, counts):
                if jobs > 0:
                    line = line.replace('"id":', f'"id":{copy + 1}')
                    out.write(stamp.sub(lambda day: later[day[0]], line))
                    jobs -= count
            copy += 1


def commit_workflows(folder: Path, moment: datetime) -> None:
    """Into a repository that is made if need be, whatever the user's own settings of git."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        for key, value in (("NAME", "bench"), ("EMAIL", "bench@example.com"), ("DATE", moment.isoformat())):
            environment[f"GIT_{role}_{key}"] = value
    init = ["-c", "init.defaultBranch=main", "init", "-q"]
    for words in (init, ["add", ".github"], ["commit", "-qm", "Edit the workflows"]):
        subprocess.run([tool("git"), "-C", folder, *words], env=environment, check=True)


def example_with_versions(folder: Path, versions: int) -> None:
    """The example, with commits spread over its month. Each changes the next script of ci.yml."""
    shutil.copytree(EXAMPLE, folder)
    workflow = folder / ".github/workflows/ci.yml"
    lines = workflow.read_text().splitlines()
    scripts = [number for number, line in enumerate(lines) if "run: np" in line]
    for version in range(versions):
        lines[scripts[version % len(scripts)]] += f" --option-{version}"
        workflow.write_text("\n".join(lines) + "\n")
        commit_workflows(folder, EXAMPLE_BEGINS + MONTH * version / versions)


def edited_repository(source: Path, folder: Path) -> None:
    """Its workflows are committed, and then the largest gets another timeout."""
    shutil.copytree(source / ".github", folder / ".github", copy_function=shutil.copyfile)
    commit_workflows(folder, EXAMPLE_BEGINS)
    timeout = re.compile(r"(?<=timeout-minutes: )\d+")
    texts = {path: path.read_text(encoding="utf-8") for path in sorted(folder.glob(".github/workflows/*.y*ml"))}
    largest = max((path for path in texts if timeout.search(texts[path])), key=lambda path: len(texts[path]))
    largest.write_text(timeout.sub(r"\g<0>0", texts[largest], count=1), encoding="utf-8")


def fleet_history(folder: Path, machines: int, runs: int, hosted: bool) -> None:
    """A synthetic month in bursts that fill a fleet. Each machine has three of ten labels.

    With `hosted`, jobs have the same times, but on GitHub's runners.
    """
    kinds, legs, burst = 10, 4, 10
    labels = [["ubuntu-latest"] if hosted else ["self-hosted", f"kind-{kind}"] for kind in range(kinds)]
    jobs = "".join(
        f"  job{kind}:\n    runs-on: {json.dumps(labels[kind])}\n"
        f"    strategy: {{matrix: {{part: {list(range(legs))}}}}}\n    steps: [{{run: make test-{kind}}}]\n"
        for kind in range(kinds)
    )
    (folder / ".github/workflows").mkdir(parents=True)
    (folder / ".github/workflows/ci.yml").write_text(f"on: pull_request\njobs:\n{jobs}")
    draw = random.Random(1)
    carried = [draw.sample(range(kinds), 3) for _ in range(machines)]
    fitting = [[machine for machine in range(machines) if kind in carried[machine]] for kind in range(kinds)]
    free_at = [EXAMPLE_BEGINS] * machines

    def job_record(run: int, kind: int, part: int, created: datetime) -> dict[str, object]:
        machine = min(fitting[kind], key=free_at.__getitem__)
        started = max(created, free_at[machine]) + timedelta(seconds=3)
        free_at[machine] = started + timedelta(seconds=draw.randint(300, 900))
        return {
            "name": f"job{kind} ({part})",
            "conclusion": "success",
            "labels": labels[kind],
            "runner_name": f"GitHub Actions {(run * kinds + kind) * legs + part}" if hosted else f"box-{machine}",
            "created_at": created.isoformat(),
            "started_at": started.isoformat(),
            "completed_at": free_at[machine].isoformat(),
        }

    with (folder / "history.jsonl").open("w") as out:
        for run in range(runs):
            seconds = int(MONTH.total_seconds()) * (run - run % burst) // runs + 30 * (run % burst)
            created = EXAMPLE_BEGINS + timedelta(seconds=seconds)
            record = {
                "id": run + 1,
                "path": ".github/workflows/ci.yml",
                "event": "pull_request",
                "head_branch": f"topic-{run}",
                "conclusion": "success",
                "created_at": created.isoformat(),
                "jobs": [job_record(run, kind, part, created) for kind in range(kinds) for part in range(legs)],
            }
            print(json.dumps(record), file=out)
