"""Code scoring on a Ray cluster of one worker and of two, beside local scoring on as many cores.

    python benchmarks/cluster.py DATA/code

The cluster is on 127.0.0.1, and each worker is a node of one core. The programs are MBPP's
reference solutions.
"""

import argparse
import os
import secrets
import tempfile
import time
from pathlib import Path

from code_data import mbpp

from markscheme import Env, Sample
from markscheme.envs import CodeTests
from markscheme.remote import OnRay


def rate(env: Env, samples: list[Sample]) -> float:
    """Programs a second in the best of three passes, the first of which starts the sandboxes."""
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        scores = env.score_batch(samples)
        seconds.append(time.perf_counter() - started)
        assert all(score.correct for score in scores)
    return len(samples) / min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    samples = [case.sample for case in mbpp(parser.parse_args().data)][-512:]
    with tempfile.TemporaryDirectory() as home:
        # Without this file the head asks cloud metadata addresses where it is, even with usage
        # statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        loopback_only = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
        os.environ.update(loopback_only, HOME=home, RAY_AUTH_TOKEN=secrets.token_hex())
        import ray
        from ray.cluster_utils import Cluster

        cluster = Cluster(
            initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False}
        )
        try:
            for workers in (1, 2):
                cluster.add_node(num_cpus=1)
                spread = rate(OnRay(CodeTests(), cluster.address), samples)
                local = rate(CodeTests(workers=workers), samples)
                print(
                    f"{workers} workers: Ray {spread:.0f} a second, local {local:.0f}, "
                    f"ratio {spread / local:.2f}"
                )
        finally:
            ray.shutdown()
            cluster.shutdown()


if __name__ == "__main__":
    main()
