"""What a model may call. A tool is a typed function with a docstring, as in transformers and TRL.

    Python()("print(2 ** 10)")  # '1024'

    toolbox.py   a run's tools, and one rollout's use of them: from a call to a tool's message
    python.py    the Python tool: sends a rollout's code to a jail, and words the result
    results.py   how a result, or our own failure, keeps its meaning through another trainer
    guest/       runs in the jail: keeps one interpreter alive from call to call

The loop in which a model calls them is `trainer/generation/tool_loop.py`.
"""

from markscheme.tools.python import Python

__all__ = ["Python"]
