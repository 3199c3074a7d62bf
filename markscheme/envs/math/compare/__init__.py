"""Step three: whether the answer is the gold, and why."""
