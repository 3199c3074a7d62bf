r"""Finding `\boxed{}` in a text, in one pass. Every environment that reads a box reads it here."""

import re
from typing import NamedTuple

_OPENING = re.compile(
    r"""\\(?:boxed|fbox|framebox)
    (?: \s*+ \{ (?: (?P<flat> [^{}\\\n]++ ) \} )?   # \boxed{12} whole, or only the \boxed{ of \boxed{\frac{1}{2}}
      | [ ] (?P<bare> [^\s${}]++ ) (?![^\s$])       # \boxed 12
    )""",
    re.VERBOSE,
)
_BRACE = re.compile(r"\\[\\{}]|[{}]|\n\n")  # an escape to step over such as \{, a brace, or a paragraph's end
_DEPTH_CHANGE = {"{": 1, "}": -1}


class Place(NamedTuple):
    """A box or an answer tag."""

    start: int
    end: int
    content: str
    closed: bool = True


def boxes(text: str) -> list[Place]:
    """The outermost boxes that are not empty. One that is still open at the end of its paragraph is not `closed`."""
    found: list[Place] = []
    first = text.find("box")  # far quicker than the pattern
    if first < 0:
        return found
    position = max(first - len("\\frame"), 0)
    while opening := _OPENING.search(text, position):
        content = opening["flat"] or opening["bare"]
        box = Place(*opening.span(), content.strip()) if content else _by_counting_braces(text, opening)
        if box.content or not box.closed:
            found.append(box)
        position = box.end
    return found


def box_contents(text: str) -> list[str]:
    """What each closed box holds."""
    return [box.content for box in boxes(text) if box.closed]


def _by_counting_braces(text: str, opening: re.Match[str]) -> Place:
    depth = 1
    for brace in _BRACE.finditer(text, opening.end()):
        if brace[0] == "\n\n":
            return Place(opening.start(), brace.end(), "", closed=False)
        depth += _DEPTH_CHANGE.get(brace[0], 0)
        if depth == 0:
            return Place(opening.start(), brace.end(), text[opening.end() : brace.start()].strip())
    return Place(opening.start(), len(text), "", closed=False)
