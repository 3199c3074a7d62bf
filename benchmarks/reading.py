"""Memory and CPU time of `markscheme score`, from 100,000 rows to a million, in each format.

The suite is one string comparison, so what is measured is reading, grouping, summing up and writing
records. The peer reads the same file with its format's bare library and does nothing else.

    python benchmarks/reading.py [--rows 100000 1000000] [--formats jsonl csv]
"""

import argparse
import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

FORMATS = ("jsonl", "jsonl.gz", "json", "csv", "parquet")
SUITE = (
    "def ends_right(sample):\n    return float(sample.completion.endswith(sample.row['answer']))\n"
)
PEERS = {
    "jsonl": "import json\nfor line in open(path): json.loads(line)",
    "jsonl.gz": "import gzip, json\nfor line in gzip.open(path, 'rt'): json.loads(line)",
    "json": "import json\njson.load(open(path))",
    "csv": "import csv\nfor row in csv.DictReader(open(path, newline='')): pass",
    "parquet": (
        "from pyarrow import parquet\n"
        "for batch in parquet.ParquetFile(path).iter_batches(): batch.to_pylist()"
    ),
}


def rows(count: int) -> Iterator[dict[str, str]]:
    """Groups of eight, with completions of about 400 characters that all differ."""
    for index in range(count):
        problem = index // 8
        working = f"Step {index}: add one to {problem}, and check it.\n" * 10
        completion = f"{working}Answer: {problem + index % 2}"
        yield {
            "prompt": f"What is {problem} + 1?",
            "completion": completion,
            "answer": str(problem + 1),
        }


def write(path: Path, count: int) -> None:
    stream = rows(count)
    if path.suffix == ".parquet":
        import pyarrow
        from pyarrow import parquet

        with parquet.ParquetWriter(path, pyarrow.Table.from_pylist(list(rows(1))).schema) as writer:
            while batch := list(islice(stream, 100_000)):
                writer.write_table(pyarrow.Table.from_pylist(batch))
        return
    with (
        gzip.open(path, "wt", compresslevel=1)
        if path.suffix == ".gz"
        else path.open("w", newline="") as file
    ):
        if path.suffix == ".csv":
            table = csv.DictWriter(file, ["prompt", "completion", "answer"])
            table.writeheader()
            table.writerows(stream)
        elif path.suffix == ".json":
            file.writelines(
                ("," if index else "[") + json.dumps(row) for index, row in enumerate(stream)
            )
            file.write("]")
        else:
            file.writelines(json.dumps(row) + "\n" for row in stream)


def measure(*arguments: str) -> tuple[float, float, str]:
    """A fresh interpreter's CPU seconds, peak megabytes and output."""
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, text=True
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {arguments}")
    megabytes = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return usage.ru_utime + usage.ru_stime, megabytes, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        write(options.write, options.rows[0])
        return
    print("| Format | Rows | Peak MB | CPU s | µs a row | Times the peer's CPU | Peer's MB |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "suite.py")
        suite.write_text(SUITE)
        for kind in options.formats:
            for count in options.rows:
                path = Path(folder, f"rows.{kind}")
                # In a process of its own, since a child's peak memory starts at its parent's.
                measure(__file__, "--write", str(path), "--rows", str(count))
                command = (
                    "-m",
                    "markscheme",
                    "score",
                    f"{suite}:ends_right",
                    str(path),
                    "--output",
                    os.devnull,
                )
                seconds, megabytes, output = measure(*command)
                if f"Scored {count:,} of {count:,}" not in output:
                    raise SystemExit(output)
                peer_seconds, peer_megabytes, _ = measure(
                    "-c", f"path = {str(path)!r}\n{PEERS[kind]}"
                )
                path.unlink()
                print(
                    f"| {kind} | {count:,} | {megabytes:.0f} | {seconds:.1f} | "
                    f"{seconds / count * 1e6:.0f} "
                    f"| {seconds / peer_seconds:.1f} | {peer_megabytes:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
