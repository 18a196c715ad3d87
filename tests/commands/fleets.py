"""Synthetic fleets with a known truth: a scheduler of its own, which shares no code with ciplan."""

import heapq
import itertools
import math
import random
import statistics
from dataclasses import dataclass

from recordings import DAY, HOUR, stamp

# A job's labels, legs and mean minutes.
JOBS = {"unit": (("linux",), ("core", "io", "net"), 9), "kernels": (("gpu",), ("fp16",), 10)}


@dataclass
class Machine:
    name: str
    labels: tuple
    away: tuple = ()  # periods in which it takes no job
    boot: tuple = (2, 5)  # the least and most seconds until a job starts
    names: int = 1  # how many it draws from for each job; 0: a new one each time


def workflow(jobs=JOBS, cancels=False):
    text = "name: CI\non: pull_request\n"
    if cancels:
        text += "concurrency: {group: '${{ github.head_ref }}', cancel-in-progress: true}\n"
    text += "jobs:\n"
    for job, (labels, legs, _) in jobs.items():
        text += f"  {job}:\n    runs-on: [{', '.join(labels)}]\n"
        text += f"    strategy: {{fail-fast: false, matrix: {{part: [{', '.join(legs)}]}}}}\n"
        text += f"    steps: [{{run: make {job}}}]\n"
    return text


def office_hours(draw, count, days):
    return sorted(draw.randrange(days) * DAY + draw.randint(8 * HOUR, 18 * HOUR) for _ in range(count))


def pushes(seed, count, days):
    """Times and branches; some pushes follow another to the same branch within the hour."""
    draw = random.Random(seed)
    found = []
    for number, at in enumerate(office_hours(draw, count * 2 // 3, days)):
        found.append((at, f"topic-{number}"))
        if draw.random() < 0.5:
            found.append((at + draw.randint(120, 3000), f"topic-{number}"))
    return sorted(found)


def schedule(machines, jobs=JOBS, cancels=False, foreign=0, seed=1, count=240, days=12):
    """The runs as GitHub would list them. `foreign` jobs of other repositories are not among them."""
    luck, order = random.Random(seed), itertools.count()
    events, queue, busy, runs, newest = [], [], {}, [], {}

    def at(moment, action, *args):
        heapq.heappush(events, (moment, next(order), action, args))

    def arrive(now, number, branch):
        for old in newest.get(branch, []) if cancels else []:
            if old in queue:
                queue.remove(old)
                old.update(start=now, end=now, conclusion="cancelled")
            elif old["end"] > now + 5:
                old.update(end=max(now + 5, old["start"] + 1), conclusion="cancelled")
                at(old["end"], lambda now: None)
        newest[branch] = []
        for job, (labels, legs, minutes) in jobs.items():
            for leg in legs:
                seconds = round(60 * minutes * random.Random(f"{seed} {number} {job} {leg}").uniform(0.7, 1.3))
                newest[branch].append(dict(name=f"{job} ({leg})", labels=labels, seconds=seconds, created=now))
        queue.extend(newest[branch])
        runs.append((number, branch, now, newest[branch]))

    def is_free(machine, now):
        is_away = any(since <= now < until for since, until in machine.away)
        return not is_away and busy.get(id(machine), {"end": -1})["end"] <= now

    def dispatch(now):
        free = [machine for machine in machines if is_free(machine, now)]
        for job in list(queue) if free else []:
            fitting = [machine for machine in free if set(job["labels"]) <= set(machine.labels)]
            if fitting:
                machine = luck.choice(fitting)
                free = [other for other in free if other is not machine]
                queue.remove(job)
                name = next(order) if machine.names == 0 else luck.randrange(machine.names)
                start = now + luck.randint(*machine.boot)
                job.update(start=start, end=start + job["seconds"], runner=f"{machine.name}-{name}")
                busy[id(machine)] = job
                at(job["end"], lambda now: None)

    for number, (moment, branch) in enumerate(pushes(seed, count, days), 1):
        at(moment, arrive, number, branch)
    others = random.Random(-seed - 1000)
    for moment in office_hours(others, foreign, days):
        job = dict(name=next(order), labels=("linux",), seconds=others.randint(300, 900))
        at(moment, lambda now, job=job: queue.append(job))
    for until in (until for machine in machines for _, until in machine.away if until < math.inf):
        at(until, lambda now: None)
    while events:
        now, _, action, args = heapq.heappop(events)
        action(now, *args)
        dispatch(now)
    return runs


def was_cancelled(jobs):
    return any("conclusion" in job for job in jobs)


def records(runs):
    return [
        {
            "id": 9_000_000_000 + number,
            "path": ".github/workflows/ci.yml",
            "event": "pull_request",
            "head_branch": branch,
            "head_sha": f"{number:040x}",
            "conclusion": "cancelled" if was_cancelled(jobs) else "success",
            "created_at": stamp(created),
            "updated_at": stamp(max(job["end"] for job in jobs)),
            "jobs": [
                {
                    "name": job["name"],
                    "labels": list(job["labels"]),
                    "conclusion": job.get("conclusion", "success"),
                    "runner_name": job.get("runner"),
                    "created_at": stamp(created),
                    "started_at": stamp(job["start"]),
                    "completed_at": stamp(job["end"]),
                }
                for job in jobs
            ],
        }
        for number, branch, created, jobs in runs
    ]


def waits(runs):
    """The median and the 90th percentile."""
    times = [max(job["end"] for job in jobs) - created for _, _, created, jobs in runs if not was_cancelled(jobs)]
    deciles = statistics.quantiles(times, n=10, method="inclusive")
    return deciles[4], deciles[8]
