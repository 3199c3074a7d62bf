"""Whether `markscheme serve` gives every verdict right under load, in flat memory. Linux only.

    python benchmarks/serve.py [--clients 64] [--samples 10000]

Half of the samples are math and half code, and one in a hundred is a hang or a bomb. The queue is
smaller than what the clients offer, so they also meet status 503.
"""

import argparse
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from markscheme import Sample, Suite, Term
from markscheme.envs import CodeTests, MathAnswer
from markscheme.remote import Remote

suite = Suite(
    math=Term(MathAnswer(), when=lambda row: "answer" in row),
    code=Term(CodeTests(seconds=0.5, memory_mb=256), when=lambda row: "tests" in row),
)
TROUBLE = [
    "while True: pass",
    "import time; time.sleep(99)",
    "hoard = []\nwhile True: hoard.append(b'x' * 10**7)",
    "while True: print('x' * 9999)",
    "import os, time\nfor _ in range(7): os.fork()\ntime.sleep(99)",
    r"\boxed{9^{9^{9^{9}}}}",
    r"\boxed{(10^{9})!}",
]
ROUNDS, SAMPLES_A_CALL = 5, 8


def case(number: int) -> tuple[Sample, bool]:
    right = random.Random(number).random() < 0.5
    math, code = {"answer": str(number)}, {"tests": [f"assert f() == {number}"]}
    if number % 100 == 0:
        text = TROUBLE[number // 100 % len(TROUBLE)]
        return Sample(text, row=math if "boxed" in text else code), False
    value = number + (not right)
    if number % 2:
        return Sample(rf"So it is $\boxed{{\frac{{{2 * value}}}{{2}}}}$.", row=math), right
    return Sample(f"def f():\n    return {value}", row=code), right


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--samples", type=int, default=10_000)
    options = parser.parse_args()
    cases = [case(number) for number in range(options.samples)]
    command = [
        sys.executable,
        "-m",
        "markscheme",
        "serve",
        f"{__file__}:suite",
        "--port",
        "0",
        "--queue",
        "256",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            remote = Remote(server.stdout.readline().split()[-1])
            wrong = 0
            started = time.perf_counter()

            def faults(call: list[tuple[Sample, bool]]) -> int:
                scores = remote.score_batch([sample for sample, _ in call])
                return sum(
                    score.correct is not right
                    for score, (_, right) in zip(scores, call, strict=True)
                )

            calls = [
                cases[start : start + SAMPLES_A_CALL]
                for start in range(0, len(cases), SAMPLES_A_CALL)
            ]
            with ThreadPoolExecutor(options.clients) as clients:
                for done, found in enumerate(clients.map(faults, calls), 1):
                    wrong += found
                    if done % max(1, len(calls) // ROUNDS) == 0:
                        print(
                            f"{done * SAMPLES_A_CALL:6} samples  {wrong} wrong  "
                            f"{megabytes(server.pid):.0f} MB"
                        )
            served = time.perf_counter() - started
        finally:
            server.terminate()
    started = time.perf_counter()
    suite.score_batch([sample for sample, _ in cases])
    print(f"served in {served:.1f} s; one local batch takes {time.perf_counter() - started:.1f} s")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
