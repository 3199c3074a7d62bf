"""Step one: find the answer that a reply commits to, in time linear in its length.

Only one answer is ever put forward, and the gold's value plays no part in choosing it. So a reply gains nothing by
mentioning many.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

from markscheme.core.boxes import Place, boxes
from markscheme.core.reply import ReplyFormat
from markscheme.core.sample import Sample
from markscheme.envs.math.extract import cues
from markscheme.envs.math.extract.cues import NoAnswer
from markscheme.envs.math.extract.sentence import MATH_SPAN, Wanted, is_bare, read_sentence
from markscheme.envs.math.parse.parser import MAX_LENGTH

_USUAL = ReplyFormat()
_NEAR = 80  # how far a cue may stand from its answer
_SHORTEST_REMARK = 4  # anything shorter after an answer is punctuation
_MOST_MARKERS = 8
_MOST_CLOSING_SENTENCES = 3
_LAST_LINE = re.compile(r"(?:####|A:|(?:Final )?[Aa]nswer:) *(-?[0-9][0-9,./]*?)\.?")
# "Each wrong answer is 2 points" announces nothing.
_BEFORE_ANSWER = re.compile(r"(?i)(?:\b(?:(?:the|my|our) (?:(?!wrong|incorrect)\w+ )?|final |so )|^|[^\w ] ?)$")
_AFTER_ANSWER = re.compile(
    r"(?i)s?(?: to [^.:\n]{1,60}?)?[* ]*(?:(?:is|are|would be|should be|must be)\b[* ]*:?|=>?|:|->|\n)"
)
_SPAN_OR_END = re.compile(f"{MATH_SPAN}|{cues.SENTENCE_END.pattern}", re.DOTALL)
_SEPARATOR = re.compile(r"[,;±]|\\pm|\b(?:and|or)\b")
_GLUE = re.compile(r"(?:[\s$*,;&/-]|\\[][(),; \\]|\\q?quad|\\text|[{}]|\b(?:and|or|also)\b|\b\w(?:_\w)? ?=|\d[.)] )*+")
_NAME = re.compile(r"(?<![\w\\^+*/-])([a-zA-Z](?:_\w)?) ?= ?\$?$")
_LETTER = re.compile(r"(?:\\(?:text|math)[a-z]*\{)?\(?[A-E]\)?\}?")
_LIST_ITEM = re.compile(r" *(?:[-*•] |\d[.)] )?((?:\$|\\\( ?)?(?:[a-zA-Z](?:_\w)? ?=)?[^=,:]+?)[.,]? *")
_APPROXIMATE = re.compile(r"(?i)\b(?:approx|about|roughly|around)|≈")


def find_answer(sample: Sample, format: ReplyFormat | None, wanted: Wanted, *, strict: bool) -> str:
    """The committed answer, or `NoAnswer` is raised. With `strict` it must stand where the format says."""
    reply = (format or _USUAL).split(sample.completion, sample.prompt)
    if not reply.finished:
        raise NoAnswer("the reasoning never closes")
    text, tag = reply.final, (format or _USUAL).answer
    if tag and (tags := _tags(text, tag)):
        needs_box = strict and format is not None and format.boxed
        return _last(text, tags, wanted, lambda content: _in_tag(content, wanted, needs_box))
    if not strict:
        return _in_text(text, wanted, bool(sample.truncated))
    if format and tag:
        raise NoAnswer(f"no answer stands in <{tag}></{tag}>")
    if found := boxes(text):
        return _last(text, found, wanted)
    raise NoAnswer("no answer stands in \\boxed{}" + ("" if format else " or <answer></answer>"))


def _tags(text: str, name: str) -> list[Place]:
    opening, closing = f"<{name}>", f"</{name}>"
    places, start = [], text.find(opening)
    while start >= 0:
        following = text.find(opening, start + 1)
        end = text.find(closing, start, following if following >= 0 else None)
        if end >= 0:
            places.append(Place(start, end + len(closing), text[start + len(opening) : end].strip()))
        elif following < 0:
            places.append(Place(start, len(text), "", closed=False))
        start = following
    return places


def _in_tag(content: str, wanted: Wanted, needs_box: bool) -> str:
    if needs_box:
        if not (found := boxes(content)):
            raise NoAnswer("no answer stands in \\boxed{}")
        return _last(content, found, wanted)
    if content.removeprefix("-").isdecimal():
        return content
    return _in_text(content, wanted, truncated=False)


def _in_text(text: str, wanted: Wanted, truncated: bool) -> str:
    """A box, else an answer that is announced, else the conclusion. A later announcement replaces a box."""
    if found := boxes(text):
        rest = text[found[-1].end :]
        if found[-1].closed and len(rest) > _SHORTEST_REMARK and (later := _after_box(rest, wanted, truncated)):
            return later
        return _last(text, found, wanted)
    if not truncated and (line := _LAST_LINE.fullmatch(text, text.rfind("\n") + 1)):
        return line[1]
    if wanted.several and not truncated and len(items := _closing_list(text)) > 1:
        return ", ".join(items)
    if answer := _announced(text, wanted, truncated) or (not truncated and _conclusion(text, wanted)):
        return answer
    raise NoAnswer("it is cut off before a final answer" if truncated else cues.NO_ANSWER)


def _closing_list(text: str) -> list[str]:
    """The values that end the text, one to a line."""
    lines = map(_LIST_ITEM.fullmatch, reversed(text[-MAX_LENGTH:].split("\n")[len(text) > MAX_LENGTH :]))
    items = takewhile(is_bare, (line[1] if line else "" for line in lines))
    return [*items][::-1]


def _after_box(rest: str, wanted: Wanted, truncated: bool) -> str | None:
    if retraction := cues.RETRACTION.search(rest, 0, MAX_LENGTH):
        rest = rest[retraction.start() :]
        return _announced(rest, wanted, truncated) or (None if truncated else _conclusion(rest, wanted))
    return None if truncated else _announced(rest, wanted, truncated, plainly=True)


def _last(text: str, places: list[Place], wanted: Wanted, read: Callable[[str], str] = str) -> str:
    """The content of the last box or tag, together with those that are offered beside it."""
    if len(places) > 1 and not wanted.words and _is_label(text, *places[-2:]):
        places = places[:-1]
    last = places[-1]
    if not last.closed:
        raise NoAnswer("its answer is cut off")
    lead = text[max(last.start - _NEAR, 0) : last.start]
    if cues.NEGATION.search(lead):
        raise NoAnswer(cues.NEGATED)
    answer = read(last.content)
    gathering = wanted.several and not _SEPARATOR.search(answer)
    if len(places) > 1 and len(offered := _offered(text, places, gathering=gathering)) > 1:
        answer = _joined(text, offered, wanted, read)
    elif " or" in lead and cues.FIRST_GUESS.search(lead):
        raise NoAnswer(cues.HEDGED)
    return _unless_withdrawn(answer, text[last.end : last.end + MAX_LENGTH])


def _is_label(text: str, value: Place, letter: Place) -> bool:
    """Whether the second only gives the first its letter, as in "5, which is option B"."""
    if not (letter.closed and _LETTER.fullmatch(letter.content)):
        return False
    gap = text[value.end : letter.start]
    return len(gap) <= _NEAR and not (cues.ALTERNATIVE.search(gap) or cues.CORRECTION.search(gap))


def _offered(text: str, places: list[Place], *, gathering: bool) -> list[Place]:
    """The last place, and those before it that it doesn't replace. `gathering` takes the parts of a list from afar."""
    count = 1
    while count < len(places) and places[-count - 1].closed:
        gap = text[places[-count - 1].end : places[-count].start]
        beside = _GLUE.fullmatch(gap) or cues.ALTERNATIVE.search(gap, max(len(gap) - _NEAR, 0))
        if not beside and not (gathering and not cues.CORRECTION.search(gap)):
            break
        count += 1
    return places[-count:]


def _joined(text: str, places: list[Place], wanted: Wanted, read: Callable[[str], str]) -> str:
    """Several places as one list if a list is wanted or each has its own name, and otherwise as a choice."""
    parts = list(dict.fromkeys((_name(text, place), place.content) for place in places))
    if sum(len(content) for _, content in parts) > MAX_LENGTH:
        raise NoAnswer(cues.HEDGED)
    if len({name for name, _ in parts} - {""}) == len(parts) > 1:
        return ", ".join(name + read(content) for name, content in parts)
    return (", " if wanted.several else " or ").join(dict.fromkeys(read(content) for _, content in parts))


def _name(text: str, place: Place) -> str:
    """The `x = ` before a box."""
    name = _NAME.search(text, max(place.start - 10, 0), place.start)
    return f"{name[1]} = " if name and "=" not in place.content else ""


def _unless_withdrawn(answer: str, rest: str) -> str:
    """Check what follows an answer. A second guess joins it, since it may be the same value in another form."""
    if len(rest) <= _SHORTEST_REMARK:
        return answer
    if cues.DENIAL.match(rest):
        raise NoAnswer(cues.NEGATED)
    if cues.RETRACTION.search(rest):
        raise NoAnswer(cues.RETRACTED)
    if guess := cues.SECOND_GUESS.match(rest):
        return f"{answer} or {guess['guess']}"
    return answer


def _announced(text: str, wanted: Wanted, truncated: bool, *, plainly: bool = False) -> str | None:
    """What follows the last "Answer:", "the answer is" or "####". With `plainly`, only if it is a bare, exact value."""
    for start, end in islice(_markers(text), _MOST_MARKERS):
        window = text[end : end + 2 * MAX_LENGTH].lstrip(" \n:").removeprefix("**\n").lstrip()
        sentence, *_ = _sentences(window, 1) or [""]
        rest = window[len(sentence) :]
        if not sentence or (truncated and not rest and not cues.SENTENCE_END.search(sentence)):
            continue
        if (plainly or text[start] == "#") and (not is_bare(sentence) or _APPROXIMATE.search(sentence)):
            continue
        if plainly and cues.SUPPOSITION.search(text, max(start - _NEAR, 0), start):
            continue
        if not (answer := read_sentence(sentence, wanted, announced=True)):
            continue
        if cues.DISBELIEF.search(text, max(start - _NEAR, 0), start):
            raise NoAnswer(cues.NEGATED)
        if cues.OR_THE_ANSWER.search(text, max(start - _NEAR, 0), start):
            raise NoAnswer(cues.HEDGED)
        if (retraction := cues.RETRACTION.search(rest)) and not truncated:
            answer, rest = _conclusion(rest[retraction.start() :], wanted) or "", ""
            if not answer:
                raise NoAnswer(cues.RETRACTED)
        return _unless_withdrawn(answer, rest)
    return None


def _markers(text: str) -> Iterator[tuple[int, int]]:
    """Where each announcement starts and ends, the last one first."""
    line = text.rfind("\n") + 1
    if text.startswith("A:", line):
        yield line, line + 2
    found = {word: text.rfind(word) for word in ("answer", "Answer", "ANSWER", "####") if word in text}
    while found and (start := max(found.values())) >= 0:
        word = max(found, key=found.__getitem__)
        found[word] = text.rfind(word, 0, start)
        if word == "####":
            yield start, start + 4
        elif (after := _AFTER_ANSWER.match(text, start + 6, start + 6 + _NEAR)) and (
            word != "answer" or _BEFORE_ANSWER.search(text, max(start - 30, 0), start)
        ):
            yield start, after.end()


def _conclusion(text: str, wanted: Wanted) -> str | None:
    """The answer in the last sentence that has one, past any closing pleasantries."""
    ending = "\n\n".join(text[-2 * MAX_LENGTH :].rsplit("\n\n", _MOST_CLOSING_SENTENCES)[-_MOST_CLOSING_SENTENCES:])
    sentences = _sentences(ending)
    if len(ending) == 2 * MAX_LENGTH:
        del sentences[:1]  # it may have lost its start
    if len(sentences) > 1 and all("=" not in line and is_bare(line) for line in sentences[:-3:-1]):
        return ", ".join(sentence.strip(" .\n") for sentence in sentences if is_bare(sentence))
    for sentence in reversed(sentences[-_MOST_CLOSING_SENTENCES:]):
        if cues.MUSING.search(sentence):
            return None
        if answer := read_sentence(sentence, wanted):
            if len(sentences) > 1 and re.match(r"(?i)\W*(?:or|alternatively|it (?:could|might|may) also)\b", sentence):
                raise NoAnswer(cues.HEDGED)
            return answer
        if cues.RETRACTION.search(sentence):
            raise NoAnswer(cues.RETRACTED)
    return None


def _sentences(text: str, most: int | None = None) -> list[str]:
    """The sentences and lines that are not blank. None ends inside mathematics."""
    sentences, start = [], 0
    for match in _SPAN_OR_END.finditer(text):
        if match[0][0] not in "$\\":
            if text[start : match.start()].strip(" *"):
                sentences.append(text[start : match.end()])
            start = match.end()
            if len(sentences) == most:
                return sentences
    return [*sentences, text[start:]] if text[start:].strip(" *") else sentences
