"""All that extraction is told about the gold."""

from typing import NamedTuple


class Wanted(NamedTuple):
    """What kind of answer to look for. It never holds the gold's value."""

    several: bool = False
    """A list of values, and not one."""
    words: bool = False
    """A word or a choice letter, and not a number."""
