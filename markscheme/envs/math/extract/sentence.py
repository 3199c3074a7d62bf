"""Reads the answer out of one sentence. Its choice never depends on the gold's value."""

import re
from typing import NamedTuple

from markscheme.envs.math.extract import cues
from markscheme.envs.math.extract.cues import NoAnswer
from markscheme.envs.math.parse.numerals import NUMBER_WORDS, SPELLED
from markscheme.envs.math.parse.tokens import MATH_WORDS, is_word
from markscheme.envs.math.parse.units import UNIT_WORDS


class Wanted(NamedTuple):
    """What kind of answer the gold is."""

    several: bool = False
    words: bool = False
    """A word or a choice letter, and not a number."""


class _Mention(NamedTuple):
    """A stretch of mathematics in a sentence."""

    start: int
    end: int
    text: str


MATH_SPAN = (
    r"\$\$.+?\$\$|\\\[(?:(?!\\\[\D).)+?\\\]|\\\((?:(?!\\\().)+?\\\)"
    r"|\$(?<!\\\$)(?![\d,.]+ [a-z]{2})[^$\n]+\$(?!\d)"  # "$5 and $6" is money
)
_PIECE = re.compile(
    rf"(?=\S| [aApP])(?:{MATH_SPAN}|(?=[efnostzEFNOSTZ])(?i:{SPELLED})|(?<=\d) ?(?i:[ap]\.?m\b\.?|and a half)"
    r"|(?:\\(?:text|mathrm|begin|end)\{[^{}]*\}|\\[a-zA-Z]+|\d+(?:(?:st|nd|rd|th)\b)?)"
    r"|(?P<word>(?<![\d_^])[A-Za-z]+(?:['’][a-z]+)?|(?:(?![或和万亿])[。，：一-鿿])+)|\S)",
    re.DOTALL,
)
_SHORT_WORDS = frozenset(["a", "I", "an", "as", "at", "be", "by", "do", "go", "he", "in", "it", "me", "my", "on", "so"])
_SHORT_WORDS |= {"us", "we", "am", "or", "and", "got", "buy", "how", "now", "most", "cost", "lost", "adds", "best"}
_SUFFIXES = (UNIT_WORDS | NUMBER_WORDS | {"factorial"}) - {"in", "per"}
_LINK = re.compile(r",? ?(?:or|and)? ?|; ?|(?:times|divided by|to) ")
_NUMBER = re.compile(rf"[\d√π∞¼-¾⅐-⅞ℝ∅]|\\(?:pi|infty|mathbb|emptyset|[dt]?frac|sqrt)|(?i:{SPELLED})")
_BOLD = re.compile(r"(?<![\w)])\*\*(?=\S)(.+?)\*\*(?![\w(])")
_NOISE = re.compile(
    r"[\"“”∎∴☀-➿⬀-⯿\ufe0f\U0001f300-\U0001faff]|^\s*(?:-{3,}|=>|[→⇒])|(?<=\*\*)!|"  # emoji, rules and arrows
    r"__|<<[^<>]*>>|(?<!\S)\*(?=[^\s*]+\*(?!\w))|(?<=[^\s^*])\*(?=[.,]?\s*$)|"
    r"(?<![\w)])\*\*|\*\*(?![\w(])|`|^\s*(?:[*•>#]+|-(?= (?:[A-Za-z*]|\$[a-z]|\\\())) "
)
_ASIDE = re.compile(r" \((?!or\b)[^()]*\b[a-z]{3,} [^()]*\)(?![\w^])")
_LEADING_CLAUSE = re.compile(r"(?i)^(?:\w+, )?(?:since|because|if|when|after|given|as|with|using)\b.*?, (?=[a-z])")
_TRAILING_CLAUSE = re.compile(
    r"(?i),? \b(?:because|since)\b|, (?:which|as|where|when|if|given|after|with|not|and not|rather than)\b"
)
_LAST_CLAUSE = re.compile(r"(?i).*(?:[,;] (?:and )?(?:so|therefore|thus|hence)|\bnot\b.*\bbut)\b,? ")
_COPULA = re.compile(r"(?i)(?:\b(?:is|are|was|were|be|equals?|equal to|get|gives)\b:?|[=:≈]|it's)")
_INTRODUCED = re.compile(rf"{_COPULA.pattern}(?: (?:approximately|about|exactly|therefore|thus|indeed|just|only))? *$")
_CIRCUMSTANCE = re.compile(r"(?i)\b(?:in|for|after|over|per|on|from|with|each|every|all|the|these|those|out of|by) $")
_PURPOSE = re.compile(r"(?i)\bto \w+ $")
_MODIFIED_BEFORE = re.compile(
    r"(?i)(?:\b(?:than|between|twice|(?:half|root|square|cube|inverse|reciprocal|opposite|multiple) of)"
    r"|(?:^|\b(?:is|be) )(?:at least|at most|over|under|above|below|half)) $"
)
_MODIFIED_AFTER = re.compile(r"(?i) ?(?:or (?:more|less|fewer|so|higher|lower|greater)|to the (?:power|\d+th))\b")
_HEADING = re.compile(r"(?i)\b(?:step|case|part|problem|question|equation) $")
_OPENING_WORD = re.compile(r"\s*([A-Z][a-z]+)[ ,]")
_VERDICT = re.compile(r"(?i)(yes|no|true|false)[,.!]")
_LETTER_FIRST = re.compile(r"(?:(?i:option|choice) )?\(?[A-J](?:\)|[.:]|$| is\b)")


def read_sentence(sentence: str, wanted: Wanted, *, announced: bool = False) -> str | None:
    """The answer that a sentence gives, if any. `announced` says that it follows words such as "the answer is"."""
    bold = [text for text in _BOLD.findall(sentence) if not text.endswith(":")]
    text = _cleaned(sentence)
    if text.endswith("?"):
        return None
    if wanted.words:
        return _wording(text, bold, announced)
    everything = _mentions(text)
    if len(everything) == 1 and everything[0].text == text:
        return text
    clause = _main_clause(text)
    mentions = everything if clause == text else _mentions(clause)
    if not (chosen := _choose(clause, mentions, bold, announced)):
        return None
    before, after = clause[: chosen.start], text.partition(chosen.text)[2]
    if cues.NEGATION.search(before) or cues.DENIAL.match(after):
        raise NoAnswer(cues.NEGATED)
    if _MODIFIED_BEFORE.search(before) or _MODIFIED_AFTER.match(after):
        raise NoAnswer("describes its answer and does not give it")
    if cues.SECOND_GUESS.match(after) or (len(everything) > 1 and cues.ALTERNATIVE.search(before)):
        raise NoAnswer(cues.HEDGED)
    return chosen.text


def is_bare(text: str) -> bool:
    """Whether the text is mathematics and nothing else."""
    if (opening := _OPENING_WORD.match(text)) and _is_prose(opening[1], "") and not _NUMBER.match(opening[1]):
        return False  # as below, but sooner
    text = _cleaned(text)
    return [mention.text for mention in _mentions(text)] == [text]


def _cleaned(text: str) -> str:
    return " ".join(_NOISE.sub("", text).split()).removesuffix(".")


def _main_clause(text: str) -> str:
    text = _LEADING_CLAUSE.sub("", _ASIDE.sub("", text))
    if last := _LAST_CLAUSE.match(text):
        text = text[last.end() :]
    return _TRAILING_CLAUSE.split(text, maxsplit=1)[0]


def _choose(clause: str, mentions: list[_Mention], bold: list[str], announced: bool) -> _Mention | None:
    """The mention that is announced, else the one in bold, else the last after "is", else the only one."""
    if announced and mentions and mentions[0].start == 0 and not _COPULA.search(clause, mentions[0].end):
        return mentions[0]
    numbers = [one for one in mentions if _NUMBER.search(one.text) and not _follows(_HEADING, clause, one)]
    in_bold = [one.text for text in bold for one in _mentions(text.removesuffix("."))]
    emphasised = [one for one in numbers if any(f" {text} " in f" {one.text} " for text in in_bold)]
    if len({mention.text for mention in emphasised}) == 1:
        return emphasised[0]
    introduced = [
        one for one in mentions if _follows(_INTRODUCED, clause, one) and (one.end == len(clause) or one in numbers)
    ]
    if introduced:
        return introduced[-1]
    for scene in (_CIRCUMSTANCE, _PURPOSE):  # "in 3 days", "to finish 3 laps" and "one lap" only set the scene
        main = [one for one in numbers if not _follows(scene, clause, one) and one.text.lower() != "one"]
        numbers = main or numbers
    if len({mention.text for mention in numbers}) > 1:
        raise NoAnswer("its last sentence holds several numbers, and marks none as the answer")
    return numbers[0] if numbers and (announced or numbers[0].text.lower() != "one") else None


def _follows(words: re.Pattern[str], clause: str, mention: _Mention) -> bool:
    return bool(words.search(clause, max(mention.start - 30, 0), mention.start))


def _mentions(text: str) -> list[_Mention]:
    """Each run of mathematics with its unit. Runs with only a comma, "and" or "or" between them are one."""
    spans: list[list[int]] = []
    running = False
    for piece in _PIECE.finditer(text):
        word = piece["word"]
        if word and _is_prose(word, text[piece.end() : piece.end() + 3]):
            rate = running and word == "per" and text[piece.end() + 1 :].partition(" ")[0] in UNIT_WORDS
            running = running and (word.lower() in _SUFFIXES or rate)
            if running:
                spans[-1][1] = piece.end()
        elif running or (spans and _LINK.fullmatch(text[spans[-1][1] : piece.start()].lstrip())):
            spans[-1][1], running = piece.end(), True
        elif piece[0] not in ",;:=≈":
            spans.append([piece.start(), piece.end()])
            running = True
    mentions = [(start, text[start:end].rstrip(",;: ")) for start, end in spans]
    return [_Mention(start, start + len(found), found) for start, found in mentions]


def _is_prose(word: str, following: str) -> bool:
    if word in ("a", "A", "I"):
        return bool(re.match(r" [a-z]{2}", following))
    lower = word.lower()
    if lower in _SHORT_WORDS or lower in NUMBER_WORDS:
        return True
    return lower not in MATH_WORDS and (is_word(word) or "'" in word or not word.isascii())


def _wording(text: str, bold: list[str], announced: bool) -> str | None:
    """The words or the choice letter that a sentence gives."""
    if verdict := _VERDICT.match(text):
        return text if re.search(r"(?i)\b(?:or|maybe) (?:yes|no|true|false)\b", text) else verdict[1]
    clause = _main_clause(text)
    if _LETTER_FIRST.match(clause):
        letter, _, predicate = clause.partition(" is ")
        if re.search(r"\b(?:not|wrong|incorrect|false)\b", predicate):
            raise NoAnswer(cues.NEGATED)
        return letter
    if len(bold) == 1 and bold[0] in clause and not re.search(r"\b(?:or|not)\b|n['’]t", clause):
        clause, announced = bold[0].removesuffix("."), bool(_LETTER_FIRST.match(bold[0]))
    return (clause if announced else _COPULA.split(clause)[-1].strip()) or None
