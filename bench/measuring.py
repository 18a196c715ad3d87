"""Times commands against each other, and holds the ratios against their goals.

Rivals take turns, so that a busy machine slows both, and the best of each one's runs counts.
"""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

Command = list[str | Path]
WHAT_COLUMNS = 56


class Unavailable(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Ours:
    """A command of ciplan's. `slowdown` is its goal against an earlier build; None for no goal."""

    what: str
    arguments: Command
    slowdown: float | None = 1.1


@dataclass(frozen=True)
class Ratio:
    what: str
    ours: float
    theirs: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def holds(self) -> bool:
        return (self.at_least or 0) <= self.ours / self.theirs <= (self.at_most or float("inf"))

    def __str__(self) -> str:
        goal = f"<= {self.at_most:g}" if self.at_most else f">= {self.at_least:g}"
        return (
            f"{self.what:<{WHAT_COLUMNS}} {self.ours / self.theirs:7.2f}  {goal:<7} "
            f"{'ok' if self.holds else 'MISSED':<6}  {self.ours:.4g} / {self.theirs:.4g} {self.unit}"
        )


def tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Unavailable(f"needs {name}")
    return path


def present(path: Path) -> Path:
    if not path.exists():
        raise Unavailable(f"needs {path}")
    return path


def measure(command: Command) -> Cost:
    # actionlint ends with 1 when it has findings.
    fine = (0, 1) if Path(command[0]).name == "actionlint" else (0,)
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in fine:
            errors.seek(0)
            raise Unavailable(f"{command[0]} failed: {errors.read().decode()[-400:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime)


@dataclass(frozen=True)
class Bench:
    ciplan: Path
    earlier: Path | None
    shared: Path
    scratch: Path
    runs: int
    against_earlier: list[Ratio] = field(default_factory=list)

    def race(self, *rivals: Ours | Command) -> list[Cost]:
        """The best cost of each. An earlier build takes its turns too, into `against_earlier`."""
        commands = [[self.ciplan, *r.arguments] if isinstance(r, Ours) else r for r in rivals]
        compared: list[tuple[int, Ours]] = []
        for place, rival in enumerate(rivals):
            if self.earlier and isinstance(rival, Ours) and rival.slowdown:
                compared.append((place, rival))
                commands.append([self.earlier, *rival.arguments])
        rounds = [[measure(command) for command in commands] for _ in range(self.runs)]
        best = [
            Cost(min(c.seconds for c in costs), min(c.cpu_seconds for c in costs))
            for costs in zip(*rounds)
        ]
        for (place, ours), earlier in zip(compared, best[len(rivals) :]):
            what = f"  {ours.what} / earlier build"
            self.against_earlier.append(Ratio(what, best[place].seconds, earlier.seconds, "s", ours.slowdown))
        return best[: len(rivals)]

    def peak_megabytes(self, ours: Ours) -> float:
        """Through time(1), since a child of this process starts out with Python's peak."""
        report = self.scratch / "peak"
        measure([tool("time"), "-f", "%M", "-o", report, self.ciplan, *ours.arguments])
        return int(report.read_text()) * 1024 / 1e6
