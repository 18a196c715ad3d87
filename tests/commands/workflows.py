"""What the tests of reading workflows share."""

from textwrap import dedent, indent
from typing import Any

from harness import CommandTest


class WorkflowTest(CommandTest):
    def workflow(self, jobs: str, name: str = "ci", on: str = "push", top: str = "") -> None:
        """Line 1 is `on`, line 2 `top` and line 3 `jobs:`, so the first job stands on line 4."""
        body = indent(dedent(jobs).strip("\n"), "  ")
        self.write(f".github/workflows/{name}.yml", f"on: {on}\n{top}\njobs:\n{body}\n")

    def jobs(self, *args: str) -> list[dict[str, Any]]:
        return self.json("expand", "ci.yml", *args)["workflows"][0]["jobs"]

    def names(self, *args: str) -> list[str]:
        return [job["name"] for job in self.jobs(*args)]

    def warnings(self, *args: str) -> list[tuple[str, int]]:
        return [(each["code"], each["line"]) for each in self.json("expand", *args)["warnings"]]
