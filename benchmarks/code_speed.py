"""Programs a second on one core, beside an unsandboxed `python` process each and a bare `fork`.

    python benchmarks/code_speed.py DATA_FOLDER [--backends bubblewrap landlock docker] [--step N]

The programs are HumanEval's and MBPP's reference solutions, less the few that compute for over
50 ms under every harness. The methods take turns on batches of 32, so that a busy machine slows
them alike. A back end's name stands for `CodeTests` on it. `Sandbox.run` starts a new interpreter
for each program, on the first back end.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from code_data import Case, humaneval, mbpp

from markscheme.envs.code import CodeTests
from markscheme.sandbox import Sandbox

Method = Callable[[Sequence[Case]], None]
BATCH = 32


def plain(cases: Sequence[Case]) -> None:
    for case in cases:
        subprocess.run([sys.executable, "-c", case.script], capture_output=True, check=True)


def fork(cases: Sequence[Case]) -> None:
    for case in cases:
        pid = os.fork()
        if not pid:
            try:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                exec(case.script, {})
            finally:
                os._exit(0)
        os.waitpid(pid, 0)


def settings(backend: str, image: str | None, workers: int) -> dict[str, Any]:
    return {"backend": backend, "image": image if backend == "docker" else None, "workers": workers}


def as_commands(backend: str, image: str | None) -> Method:
    sandbox = Sandbox(**settings(backend, image, 1))

    def run(cases: Sequence[Case]) -> None:
        for case in cases:
            result = sandbox.run(["python", "main.py"], files={"main.py": case.script})
            if result.exit_code:
                raise SystemExit(f"{case.name}: {result}")

    return run


def sandboxed(backend: str, image: str | None, workers: int) -> Method:
    env = CodeTests(**settings(backend, image, workers))

    def run(cases: Sequence[Case]) -> None:
        for score in env.score_batch([case.sample for case in cases]):
            if not score.correct:
                raise SystemExit(f"{backend}: {score}")

    return run


def seconds(method: Method, cases: Sequence[Case]) -> float:
    start = time.perf_counter()
    method(cases)
    return time.perf_counter() - start


def race(title: str, methods: dict[str, Method], cases: Sequence[Case]) -> None:
    totals = dict.fromkeys(methods, 0.0)
    for method in methods.values():
        method(cases[:BATCH])  # starts the jails
    for start in range(0, len(cases), BATCH):
        for name, method in methods.items():
            totals[name] += seconds(method, cases[start : start + BATCH])
    print(title)
    baseline = next(iter(totals.values()))
    for name, total in totals.items():
        rate = len(cases) / total
        print(f"  {name:12} {rate:6.0f} programs/s {baseline / total:5.1f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--backends", nargs="+", default=["bubblewrap", "landlock"])
    parser.add_argument("--image")
    parser.add_argument("--step", type=int, default=1, help="take every Nth program")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    cores = os.sched_getaffinity(0)
    cases = [*humaneval(options.data), *mbpp(options.data)][:: options.step]
    cases = [case for case in cases if seconds(fork, [case]) < 0.05 or seconds(fork, [case]) < 0.05]
    os.sched_setaffinity(0, {max(cores)})
    ours = {backend: sandboxed(backend, options.image, 1) for backend in options.backends}
    ours["Sandbox.run"] = as_commands(options.backends[0], options.image)
    race(f"{len(cases)} programs on one core", {"python": plain, "bare fork": fork, **ours}, cases)
    ours.clear()

    ballast = b"x" * (2 << 30)
    ours = {backend: sandboxed(backend, options.image, 1) for backend in options.backends}
    race(f"with {len(ballast) >> 30} GB in the parent", {"python": plain, **ours}, cases)
    del ballast
    ours.clear()

    os.sched_setaffinity(0, cores)
    counts = sorted({1, len(cores)})
    scaling = {
        f"{count} at once": sandboxed(options.backends[0], options.image, count) for count in counts
    }
    race(f"{options.backends[0]} on {len(cores)} cores", scaling, cases)


if __name__ == "__main__":
    main()
