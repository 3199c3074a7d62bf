"""Milliseconds for a warm call of the Python tool, beside a new interpreter with no sandbox.

python benchmarks/python_tool.py [--backend landlock]
"""

import argparse
import copy
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

from markscheme.tools import Python

CODE = "print(sum(n * n for n in range(100)))"


def milliseconds(call: Callable[[], object], repeats: int = 200) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    with Python(backend=parser.parse_args().backend) as tool:

        def rollout_of_one_call() -> None:
            own = copy.deepcopy(tool)
            own.python(CODE)
            own.reset()

        peer = milliseconds(lambda: subprocess.check_output([sys.executable, "-c", CODE]), 50)
        print(f"{'python -c, with no sandbox':34}{peer:7.2f} ms")
        ways = {
            "a call without state": lambda: tool(CODE),
            "a rollout's first call and its end": rollout_of_one_call,
            "a rollout's later calls": lambda: tool.python(CODE),
        }
        for name, call in ways.items():
            ours = milliseconds(call)
            print(f"{name:34}{ours:7.2f} ms  {peer / ours:5.1f}× as fast")


if __name__ == "__main__":
    main()
