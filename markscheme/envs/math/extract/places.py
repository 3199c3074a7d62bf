"""Reads the last box or answer tag, together with any that are offered beside it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from markscheme.core.boxes import Place
from markscheme.envs.math.extract import cues
from markscheme.envs.math.extract.cues import NEAR, NoAnswer
from markscheme.envs.math.extract.wanted import Wanted
from markscheme.envs.math.limits import MAX_LENGTH

_NAME_REACH = 10  # characters before a box
# What makes one box a list already: "1, 2", "1 and 2", "±3"
_SEPARATOR = re.compile(r"[,;±]|\\pm|\b(?:and|or)\b")
# All that stands between boxes that are side by side: "$, and $x = "
_GLUE = re.compile(
    r"(?:[\s$*,;&/-]|\\[][(),; \\]|\\q?quad|\\text|[{}]"  # punctuation and spacing
    r"|\b(?:and|or|also)\b"
    r"|\b\w(?:_\w)? ?="  # x_1 =
    r"|\d[.)] )*+"  # the number of an item
)
# "x_1 = " just before a box, but not "2x = "
_NAME = re.compile(r"(?<![\w\\^+*/-])(?P<name>[a-zA-Z](?:_\w)?) ?= ?\$?$")
# `B`, `\textbf{(B)}`
_CHOICE_LETTER = re.compile(r"(?:\\(?:text|math)[a-z]*\{)?\(?[A-E]\)?\}?")


class _Part(NamedTuple):
    name: str
    """The `x = ` before the place, or nothing."""
    content: str


def tags(text: str, name: str) -> list[Place]:
    """Each `<name>…</name>`. A tag that is left open counts only if it is the last."""
    opening = f"<{name}>"
    closing = f"</{name}>"
    places = []
    start = text.find(opening)
    while start >= 0:
        following = text.find(opening, start + 1)
        is_last = following < 0
        end = text.find(closing, start, None if is_last else following)
        if end >= 0:
            content = text[start + len(opening) : end].strip()
            places.append(Place(start, end + len(closing), content))
        elif is_last:
            places.append(Place(start, len(text), "", closed=False))
        start = following
    return places


def last_answer(
    text: str, places: list[Place], wanted: Wanted, read: Callable[[str], str] = str
) -> str:
    """The answer that the last of the places commits to. `read` finds it in a place's content."""
    if len(places) > 1 and not wanted.words and _only_labels(text, places[-2], places[-1]):
        places = places[:-1]
    last = places[-1]
    if not last.closed:
        raise NoAnswer("its answer is cut off")
    before = text[max(last.start - NEAR, 0) : last.start]
    if cues.NEGATION.search(before):
        raise NoAnswer(cues.NEGATED)

    answer = read(last.content)
    # A list that is not all in the last place may be spread through the reply.
    gathering = wanted.several and not _SEPARATOR.search(answer)
    offered = _offered(text, places, gathering)
    if len(offered) > 1:
        answer = _joined(text, offered, wanted, read)
    elif " or" in before and cues.FIRST_GUESS.search(before):
        raise NoAnswer(cues.HEDGED)
    return cues.unless_withdrawn(answer, text[last.end : last.end + MAX_LENGTH])


def _only_labels(text: str, value: Place, letter: Place) -> bool:
    """Whether the second only gives the first its letter, as in "5, which is option B"."""
    if not (letter.closed and _CHOICE_LETTER.fullmatch(letter.content)):
        return False
    gap = text[value.end : letter.start]
    return len(gap) <= NEAR and not (cues.ALTERNATIVE.search(gap) or cues.CORRECTION.search(gap))


def _offered(text: str, places: list[Place], gathering: bool) -> list[Place]:
    """The last place, and those before it that it doesn't replace."""
    first = len(places) - 1
    while first > 0 and places[first - 1].closed:
        gap = text[places[first - 1].end : places[first].start]
        beside = _GLUE.fullmatch(gap) or cues.ALTERNATIVE.search(gap, max(len(gap) - NEAR, 0))
        still_stands = beside or (gathering and not cues.CORRECTION.search(gap))
        if not still_stands:
            break
        first -= 1
    return places[first:]


def _joined(text: str, places: list[Place], wanted: Wanted, read: Callable[[str], str]) -> str:
    """Several places as a list if one is wanted or each has its own name, else as a choice."""
    distinct = dict.fromkeys((_name(text, place), place.content) for place in places)
    parts = [_Part(name, content) for name, content in distinct]
    if sum(len(part.content) for part in parts) > MAX_LENGTH:
        raise NoAnswer(cues.HEDGED)
    names = {part.name for part in parts if part.name}
    if len(parts) > 1 and len(names) == len(parts):
        return ", ".join(part.name + read(part.content) for part in parts)
    joiner = ", " if wanted.several else " or "
    return joiner.join(dict.fromkeys(read(part.content) for part in parts))


def _name(text: str, place: Place) -> str:
    match = _NAME.search(text, max(place.start - _NAME_REACH, 0), place.start)
    return f"{match['name']} = " if match and "=" not in place.content else ""
