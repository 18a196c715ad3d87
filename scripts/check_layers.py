#!/usr/bin/env python3
"""Checks that data flows one way: a folder includes only those before it in LAYERS."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = (
    "base git yaml expr workflow lineage config coverage history repo edit plan sim stats pools "
    "explain scenario draw replay recorded review shard "
    "optimize report fetch cli"
).split()
INCLUDE = re.compile(r'#\s*include\s+"ciplan/(\w+)/')


def faults(path: Path) -> Iterator[str]:
    layer = path.parent.name
    if layer not in LAYERS:
        yield f"{path}: {layer} is not among the layers in {__file__}"
        return
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        included = INCLUDE.match(line)
        if included and included[1] not in allowed:
            yield f"{path}:{number}: {layer} includes {included[1]}, which comes after it"


def main() -> int:
    paths = sorted([*Path("src").glob("*/*.c"), *Path("include/ciplan").glob("*/*.h")])
    found = [fault for path in paths for fault in faults(path)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
