"""Step one: find the answer that a reply commits to."""
