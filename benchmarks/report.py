"""The time, peak memory and page size of `markscheme report` on a long run, beside parsing alone.

python benchmarks/report.py [--rollouts 1000000]
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from markscheme import Sample, Suite, Term
from markscheme.data.records import to_line, to_record
from markscheme.envs import GroupLength, MathAnswer, Tags

GROUP_SIZE = 8
GROUPS_PER_STEP = 32


def draw_sample(gold: int, sentences: int, generator: random.Random) -> Sample:
    """Right one time in three."""
    answer = gold + generator.randint(0, 2)
    return Sample(
        f"<think>{'Let me see. ' * sentences}</think><answer>{answer}</answer>",
        row={"answer": gold},
        prompt=f"Find {gold}.",
        tokens=4 * sentences,
        truncated=False,
        group=gold,
    )


def write_run(path: Path, rollouts: int) -> None:
    """Draws from 200 groups that were really scored, since scoring is not what is measured."""
    suite = Suite(
        correct=MathAnswer(),
        format=Term(Tags(), weight=0.1),
        length=Term(GroupLength(), weight=0.2),
    )
    generator = random.Random(0)
    groups = []
    for gold in range(200):
        lengths = [generator.randint(1, 40) for _ in range(GROUP_SIZE)]
        samples = [draw_sample(gold, length, generator) for length in lengths]
        groups.append(list(map(to_record, samples, suite.score_batch(samples))))
    with path.open("w", encoding="utf-8") as file:
        for number in range(rollouts // GROUP_SIZE):
            place = {"group": number, "step": 1 + number // GROUPS_PER_STEP}
            file.writelines(to_line(record | place) for record in generator.choice(groups))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rollouts", type=int, default=1_000_000)
    rollouts = parser.parse_args().rollouts
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "rollouts.jsonl")
        write_run(log, rollouts)
        started = time.process_time()
        with log.open(encoding="utf-8") as file:
            for line in file:
                json.loads(line)
        parsing = time.process_time() - started
        subprocess.run(
            [sys.executable, "-m", "markscheme", "report", folder],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = usage.ru_utime + usage.ru_stime
        memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        page_bytes = Path(folder, "report.html").stat().st_size
        print(f"{rollouts:,} rollouts in {log.stat().st_size / 1e6:,.0f} MB")
        print(f"page {page_bytes / 1e6:.1f} MB, peak memory {memory / 1e6:.0f} MB")
        print(
            f"{seconds:.0f} s of CPU, {seconds / parsing:.1f} times that of json.loads on each line"
        )


if __name__ == "__main__":
    main()
