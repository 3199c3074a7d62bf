"""Rewards for programs: find the program, read the tests, and run both in a sandbox.

    reply = "<think>Easy.</think>```python\\ndef add(a, b): return a + b\\n```"
    CodeTests().score(Sample(reply, row={"test_list": ["assert add(2, 3) == 5"]}))

    rows.py     reads the row as `Tests("statements", ["assert add(2, 3) == 5"])`
    blocks.py   drops the reasoning, and finds the fenced block
    python/     chooses the program and runs the tests against it, in `markscheme.sandbox`
    env.py      turns the outcome into `Score(1.0, correct=True, reason="passed the test")`

`probes.py` supplies the right programs and the cheats that `check` tries.
"""

from markscheme.envs.code.env import CodeTests

__all__ = ["CodeTests"]
