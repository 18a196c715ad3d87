#!/usr/bin/env python3
"""Runs the Python tests of a folder, each class in a process of its own, several at once."""

import argparse
import io
import os
import sys
import unittest
from concurrent.futures import ProcessPoolExecutor


def cases_of(suite):
    for item in suite:
        yield from cases_of(item) if isinstance(item, unittest.TestSuite) else [item]


def discover(folder):
    """The tests of each class. A file that cannot be imported gives a test that fails."""
    classes = {}
    for case in cases_of(unittest.TestLoader().discover(folder)):
        classes.setdefault(f"{type(case).__module__}.{type(case).__name__}", []).append(case)
    return classes


def run_class(folder, name):
    cases = discover(folder)[name]
    log = io.StringIO()
    result = unittest.TextTestRunner(log).run(unittest.TestSuite(cases))
    faults = [*result.failures, *result.errors, *((case, "") for case in result.unexpectedSuccesses)]
    failed = len({getattr(case, "test_case", case).id() for case, _ in faults})
    passed = max(0, result.testsRun - failed - len(result.skipped))
    reasons = sorted({f" (skipped: {reason})" for _, reason in result.skipped})
    text = f"FAIL  {name}\n{log.getvalue()}" if failed else f"ok    {name}{''.join(reasons)}"
    return text, (passed, failed, len(result.skipped))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("folder")
    parser.add_argument("part", nargs="?", default="", help="of a class's name, such as test_shard or Layouts")
    options = parser.parse_args()
    names = [name for name in discover(options.folder) if options.part in name]
    counts = [(0, 0, 0)]
    with ProcessPoolExecutor(options.jobs) as pool:
        for text, count in pool.map(run_class, [options.folder] * len(names), names):
            print(text, flush=True)
            counts.append(count)
    passed, failed, skipped = map(sum, zip(*counts))
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
