"""Finds the sentence that gives the answer, where no box does.

An answer is announced, as in "the answer is 14", or else it is the conclusion: the last sentence
that holds a value. A reply that was cut off (`truncated`) has no conclusion.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from markscheme.envs.math.extract import cues
from markscheme.envs.math.extract.cues import NEAR, NoAnswer
from markscheme.envs.math.extract.mentions import MATH_SPAN, is_bare
from markscheme.envs.math.extract.sentence import read_sentence
from markscheme.envs.math.extract.wanted import Wanted
from markscheme.envs.math.limits import MAX_LENGTH

# These keep the time linear in the length of the reply.
_WINDOW = 2 * MAX_LENGTH  # the most characters that are cut into sentences at once
_MOST_MARKERS = 8
_MOST_CLOSING_SENTENCES = 3
_ARTICLE_REACH = 30  # characters before "answer"

_HASHES = "####"  # GSM8K's marker, and also a heading in Markdown
_MARKER_WORDS = ("answer", "Answer", "ANSWER", _HASHES)
# "the final ", "so ", or the start of a sentence. "Each wrong answer is…" announces nothing.
_BEFORE_ANSWER = re.compile(
    r"(?:\b(?:(?:the|my|our) (?:(?!wrong|incorrect)\w+ )?|final |so )|^|[^\w ] ?)$", re.IGNORECASE
)
# " is", "**:", " to the second question must be"
_AFTER_ANSWER = re.compile(
    r"s?(?: to [^.:\n]{1,60}?)?[* ]*(?:(?:is|are|would be|should be|must be)\b[* ]*:?|=>?|:|->|\n)",
    re.IGNORECASE,
)
# "#### 1,200", "Final Answer: 14."
_NUMBER_LINE = re.compile(r"(?:####|A:|(?:Final )?[Aa]nswer:) *(?P<number>-?[0-9][0-9,./]*?)\.?")
# "- $x = 3$,", "2) 14"
_LIST_ITEM = re.compile(
    r" *(?:[-*•] |\d[.)] )?(?P<item>(?:\$|\\\( ?)?(?:[a-zA-Z](?:_\w)? ?=)?[^=,:]+?)[.,]? *"
)
# "about 3.14", "≈ 3.14"
_APPROXIMATE = re.compile(r"\b(?:approx|about|roughly|around)|≈", re.IGNORECASE)
# A line break, ". " or "!** "
_SENTENCE_END = re.compile(
    r"\n|[.?!]"
    r"(?<![ap]\.m\.)(?<!\bsq\.)(?<!approx\.)"  # not an abbreviation
    r"(?<![^a-z]!)(?<![^a-z][a-z]!)"  # not 5! or n!
    r"[*$]{0,2}(?:\s+|$)"
)
# Either of "$1. 5$" and ". ", so that the search steps over mathematics
_SPAN_OR_END = re.compile(f"{MATH_SPAN}|{_SENTENCE_END.pattern}", re.DOTALL)


class _Marker(NamedTuple):
    """Where words such as "answer is" stand."""

    start: int
    end: int


def answer_without_box(text: str, wanted: Wanted, truncated: bool) -> str:
    """The answer that is announced, else the conclusion. Raises `NoAnswer` if there is neither."""
    if truncated:
        answer = _announced(text, wanted, truncated)
        if not answer:
            raise NoAnswer("it is cut off before a final answer")
        return answer

    last_line = _NUMBER_LINE.fullmatch(text, text.rfind("\n") + 1)
    if last_line:
        return last_line["number"]
    if wanted.several:
        items = _closing_list(text)
        if len(items) > 1:
            return ", ".join(items)
    answer = _announced(text, wanted, truncated) or _conclusion(text, wanted)
    if not answer:
        raise NoAnswer("no final answer was found")
    return answer


def answer_after_box(rest: str, wanted: Wanted, truncated: bool) -> str | None:
    """The answer that replaces a box, if the text after the box gives one."""
    retraction = cues.RETRACTION.search(rest, 0, MAX_LENGTH)
    if retraction:
        rest = rest[retraction.start() :]
        answer = _announced(rest, wanted, truncated)
        return answer if answer or truncated else _conclusion(rest, wanted)
    if truncated:
        return None
    return _announced(rest, wanted, truncated, against_box=True)


def _closing_list(text: str) -> list[str]:
    """The values that end the text, one to a line."""
    lines = text[-MAX_LENGTH:].split("\n")
    if len(text) > MAX_LENGTH:
        del lines[0]  # it may have lost its start
    items = []
    for line in reversed(lines):
        match = _LIST_ITEM.fullmatch(line)
        if not match or not is_bare(match["item"]):
            break
        items.append(match["item"])
    return items[::-1]


def _announced(
    text: str, wanted: Wanted, truncated: bool, *, against_box: bool = False
) -> str | None:
    """What follows the last "Answer:", "the answer is" or "####" that gives an answer.

    With `against_box` it must be good enough to replace a box: bare, exact, and after no "if".
    """
    for marker in islice(_markers(text), _MOST_MARKERS):
        window = text[marker.end : marker.end + _WINDOW]
        window = window.lstrip(" \n:").removeprefix("**\n").lstrip()
        sentence = next(_sentences(window), "")
        rest = window[len(sentence) :]
        cut_off = truncated and not rest and not _SENTENCE_END.search(sentence)
        if not sentence or cut_off:
            continue

        must_be_bare = against_box or text.startswith(_HASHES, marker.start)
        if must_be_bare and (not is_bare(sentence) or _APPROXIMATE.search(sentence)):
            continue
        if against_box and _precedes(cues.SUPPOSITION, text, marker):
            continue
        answer = read_sentence(sentence, wanted, announced=True)
        if not answer:
            continue

        if _precedes(cues.DISBELIEF, text, marker):
            raise NoAnswer(cues.NEGATED)
        if _precedes(cues.OR_THE_ANSWER, text, marker):
            raise NoAnswer(cues.HEDGED)
        retraction = cues.RETRACTION.search(rest)
        if retraction and not truncated:
            corrected = _conclusion(rest[retraction.start() :], wanted)
            if not corrected:
                raise NoAnswer(cues.RETRACTED)
            return corrected
        return cues.unless_withdrawn(answer, rest)
    return None


def _precedes(cue: re.Pattern[str], text: str, marker: _Marker) -> bool:
    return bool(cue.search(text, max(marker.start - NEAR, 0), marker.start))


def _markers(text: str) -> Iterator[_Marker]:
    """Each announcement, the last one first."""
    last_line = text.rfind("\n") + 1
    if text.startswith("A:", last_line):
        yield _Marker(last_line, last_line + len("A:"))
    # `re` can't search backwards, and the marker that counts is nearly always close to the end.
    starts = {word: text.rfind(word) for word in _MARKER_WORDS if word in text}
    while starts:
        word = max(starts, key=starts.__getitem__)
        start = starts[word]
        if start < 0:
            return
        starts[word] = text.rfind(word, 0, start)
        end = start + len(word)
        if word == _HASHES:
            yield _Marker(start, end)
            continue
        verb = _AFTER_ANSWER.match(text, end, end + NEAR)
        if not verb:
            continue
        # A capital marks a label. In lower case, the words before it decide.
        if word != "answer" or _BEFORE_ANSWER.search(text, max(start - _ARTICLE_REACH, 0), start):
            yield _Marker(start, verb.end())


def _conclusion(text: str, wanted: Wanted) -> str | None:
    """The answer in the last sentence that has one, past any closing pleasantries."""
    sentences = _closing_sentences(text)
    several = len(sentences) > 1
    if several and all("=" not in line and is_bare(line) for line in reversed(sentences[-2:])):
        # A run of bare values offers them all, so that guessing in a row doesn't pay.
        return ", ".join(sentence.strip(" .\n") for sentence in sentences if is_bare(sentence))

    for sentence in reversed(sentences[-_MOST_CLOSING_SENTENCES:]):
        if cues.MUSING.search(sentence):
            return None
        answer = read_sentence(sentence, wanted)
        if answer:
            if several and cues.OPENS_WITH_ALTERNATIVE.match(sentence):
                raise NoAnswer(cues.HEDGED)
            return answer
        if cues.RETRACTION.search(sentence):
            raise NoAnswer(cues.RETRACTED)
    return None


def _closing_sentences(text: str) -> list[str]:
    """The sentences of the last few paragraphs."""
    paragraphs = text[-_WINDOW:].rsplit("\n\n", _MOST_CLOSING_SENTENCES)
    ending = "\n\n".join(paragraphs[-_MOST_CLOSING_SENTENCES:])
    sentences = list(_sentences(ending))
    # In a full window, the first may have lost its start.
    return sentences[1:] if len(ending) == _WINDOW else sentences


def _sentences(text: str) -> Iterator[str]:
    """The sentences and lines that are not blank. None ends inside mathematics."""
    start = 0
    for match in _SPAN_OR_END.finditer(text):
        if match[0][0] in "$\\":  # mathematics
            continue
        if text[start : match.start()].strip(" *"):
            yield text[start : match.end()]
        start = match.end()
    if text[start:].strip(" *"):
        yield text[start:]
