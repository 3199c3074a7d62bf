"""Step two: from the text of one answer to a typed value."""
