"""`check`: trying a suite on its data before training, and on a model's samples.

For `MathAnswer()` and the row `{"prompt": "2 + 2?", "answer": "4"}`, `model_free` runs these steps:

1. `references` finds the right answer, "4", by asking the environment or else by guessing a column.
2. `styles` finds how to write it: `<think>…</think><answer>4</answer>`.
3. `strategies` writes replies that take no skill, such as "3 or 4 or 5".
4. `probing` scores all of those as one group.
5. `row_findings`, `cheat_findings` and `term_findings` say what the scores mean.

`with_model` and `in_training` look at a model's own samples, through `sample_findings`. No module
here knows an environment's class: they read `core.description`.
"""
