"""Whether the sandbox leaks over many programs, and whether load changes its verdicts. Linux only.

python benchmarks/code_stress.py soak|overload [--programs N] [--backend bubblewrap|landlock]
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from markscheme.core.sample import Sample
from markscheme.envs.code import CodeTests

MISBEHAVIOUR = [
    "while True: pass",
    "time.sleep(30)",
    "os._exit(0)",
    "os.abort()",
    "b'x' * (1 << 40)",
    "while True: print('x' * 9999)",
    "[os.fork() or time.sleep(30) or os._exit(0) for _ in range(6)]",
    "[open(str(n), 'w').write('x' * 999_999) for n in range(9)]",
    "[os.mkdir('d') or os.chdir('d') for _ in range(50)]",
    "os.write(3, b'garbage' * 9); os.close(3)",
]


def sample(body: str, number: int) -> Sample:
    return Sample(
        f"import os, time\ndef f():\n    {body}", row={"tests": [f"assert f() == {number}"]}
    )


def footprint(folder: Path) -> str:
    """What this process and its descendants hold."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    family = [os.getpid()]
    for pid in family:
        family += [child for child, parent in parents.items() if parent == pid]
    descriptors = sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in family)
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in family)
    megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
    files = len(list(folder.rglob("*")))
    return f"{len(family)} processes, {descriptors} descriptors, {files} files, {megabytes:.1f} MB"


def soak(options: argparse.Namespace) -> None:
    env = CodeTests(backend=options.backend, seconds=0.2, output_mb=1, disk_mb=4, workers=1)
    with tempfile.TemporaryDirectory() as folder:
        tempfile.tempdir = folder
        wrong = 0
        for number in range(1, options.programs + 1):
            honest = number % 10 != 5
            body = f"return {number}" if honest else MISBEHAVIOUR[number // 10 % len(MISBEHAVIOUR)]
            wrong += env.score(sample(body, number)).correct is not honest
            if number % (options.programs // 10) == 0:
                held = footprint(Path(folder))
                print(f"{number} programs, {wrong} wrong verdicts: {held}", flush=True)
        env.close()
        print(f"closed: {footprint(Path(folder))}")


def overload(options: argparse.Namespace) -> None:
    """Programs that use 70% or 200% of their limit, on a core shared with four busy processes."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    env = CodeTests(backend=options.backend, seconds=0.4, workers=1)
    burn = "while time.process_time() < {}: pass\n    return {}"
    samples = [
        sample(burn.format(0.28 if number % 4 else 0.8, number), number) for number in range(12)
    ]
    samples += [sample(f"return {number}", number) for number in range(40)]
    for rivals in (0, 4):
        with contextlib.ExitStack() as stack:
            for _ in range(rivals):
                # Linux shares a core among sessions first, so each rival needs its own.
                busy = [sys.executable, "-c", "while True: pass"]
                rival = stack.enter_context(subprocess.Popen(busy, start_new_session=True))
                stack.callback(rival.kill)
            start = time.perf_counter()
            verdicts = "".join("+" if score.correct else "-" for score in env.score_batch(samples))
        print(f"{rivals} rivals, {time.perf_counter() - start:4.0f} s: {verdicts}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=["soak", "overload"])
    parser.add_argument("--programs", type=int, default=10_000)
    parser.add_argument("--backend", default="auto")
    options = parser.parse_args()
    trials = {"soak": soak, "overload": overload}
    trials[options.trial](options)


if __name__ == "__main__":
    main()
