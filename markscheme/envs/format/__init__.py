"""Rewards for the shape of a completion, whether or not it is right.

For `<think>Add.</think><answer>{"sum": 4}</answer>`, `tags` checks the two blocks, `pattern` looks
for a regular expression anywhere, and `json_schema` has `json_check` validate the answer.
"""
