"""The English around an answer that hedges, negates or corrects it."""

import re

NO_ANSWER = "no final answer was found"
HEDGED = "hedges between answers"
NEGATED = "only says what the answer is not"
RETRACTED = "takes its answer back and gives no other"
_GAP = r"(?:[\s$*]|\\[][(),; ]|\\q?quad|\\text\{|\})*+"


class NoAnswer(Exception):
    """The text commits to no one answer. The message says why."""


def _cue(pattern: str) -> re.Pattern[str]:
    """In the pattern, ~ stands for any spaces, emphasis and math delimiters."""
    return re.compile(pattern.replace("~", _GAP), re.IGNORECASE)


_WRONG = r"(?:wrong|incorrect|false|a mistake|an error|not (?:right|correct|the (?:\w+ )?answer|it\b))"
_DOUBT = r"(?:maybe|perhaps|possibly|alternatively)"
_VALUE = r"(?:[-+]?\\?\$?\.?\d|\\[a-z]*frac|\\sqrt|\\pi|[√π]|\(?(?-i:[B-E]\b|A\b(?! [a-z])))"

CORRECTION = _cue(
    rf"\b(?:{_WRONG}|wait|actually|mistake|correction|corrected|oops|instead|sorry|scratch that|I mean|no[,.!]"
    r"|second thought|re-?(?:check|count|comput|calculat|consider))"
)
"""Between two answers: the second replaces the first."""
ALTERNATIVE = _cue(
    rf"(?:\bor|\botherwise|\b{_DOUBT}|\b(?:could|might|may|can) (?:also |equally |instead )be|\b(?:might|could) be"
    r"|\b(?:another|other) (?:possible answer|possibility|option|candidate) is)"
    r"[,:]?(?: it(?:'s| is)| the answer is)?~(?:\w ?= ?)?$"
)
"""Just before an answer: it is offered beside an earlier one."""
FIRST_GUESS = _cue(r"(?:\beither [^.\n]*\b|(?:^|\bis |\bbe |[,:] )\$?-?\d+\$? )or~(?:\w ?= ?)?$")
"""Just before an answer: it is the second of two."""
# Every box is checked for this, so each branch starts with a plain letter, which `re` can skip ahead to.
NEGATION = re.compile(
    r"(?:not|Not|NOT|are no|n't|n’t|never|anything but|other than|\\neq?|≠|wrong answer is|incorrect answer is)"
    r"(?:\*\*)?(?: (?:be|equal|equal to|simply|just|exactly|(?:think|believe) (?:that )?it(?:'s| is)))?"
    rf":?{_GAP}$"
)
"""Just before an answer."""
DENIAL = _cue(
    rf"~(?:,? ?which |,? ?but (?:that|this|it) )?(?:(?:is|was|would be) {_WRONG}|(?:isn't|can(?:no|')t be) "
    r"|does(?: no|n')t work|fails\b)"
)
"""Just after an answer."""
SECOND_GUESS = _cue(
    r"~(?:(?P<unit>[a-z]+) ?)??[,.;(]?~(?:(?:but |though )?(?:it|the answer) (?:could|might|may) (?:also |equally )?be"
    rf"|\bor(?: else| {_DOUBT})?(?: it(?:'s| is| could be| might be))?|\b{_DOUBT},?(?: it(?:'s| is))?)~(?:\w ?= ?)?"
    rf"(?P<guess>{_VALUE}(?:[\w{{}}/^%]|\\[a-z%]|[.,]\d)*+)"
    r"(?(unit)(?!~(?!(?P=unit))[a-z]))"  # "90 minutes, or 1.5 hours" says one thing twice
)
"""Just after an answer: another is offered beside it."""
RETRACTION = _cue(
    rf"\b(?=[tiswna])(?:(?:that|this)(?: answer| result)?(?: is| was|'s) {_WRONG}"
    r"|(?<!if )I made (?:a mistake|an error)|scratch that|(?:wait|no), (?:no|wait)\b"
    r"|actually,? (?:it(?:'s| is)|no\b|the (?:\w+ )?answer is))"
)
"""Anywhere after an answer."""
MUSING = _cue(r"^\W*(?:let(?: me(?! know)|'s| us)|suppose|assume|try|next)\b|\b(?:don't know|not sure|we need to)\b")
"""In a sentence that is still working towards an answer."""
DISBELIEF = _cue(r"(?:(?:\bnot|n't) (?:think|believe|true|the case)(?: that)?|\bif|\bwhether) the (?:\w+ )?$")
"""Just before "answer is"."""
SUPPOSITION = _cue(r"\b(?:if|unless|had|without|otherwise)\b[^.\n]*$")
"""Just before "answer is": it answers another question."""
OR_THE_ANSWER = _cue(rf"\b(?:or|alternatively),? (?:{_DOUBT} )?the (?:\w+ )?$")
"""Just before "answer is"."""
SENTENCE_END = re.compile(
    r"\n|[.?!](?<![ap]\.m\.)(?<!\bsq\.)(?<!approx\.)(?<![^a-z]!)(?<![^a-z][a-z]!)[*$]{0,2}(?:\s+|$)"  # 5! goes on
)
