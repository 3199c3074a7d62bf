"""The limit that every step keeps. Limits on one step's work stand in that step's files."""

MAX_LENGTH = 2000
"""The most characters in an answer or a gold."""


class OverLimit(Exception):
    """The text is too long or too deep to read, or its value too large to work out."""
