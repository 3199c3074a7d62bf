"""The English around an answer that hedges, negates or corrects it.

In the examples, ▢ marks the answer.
"""

import re

NEAR = 80
"""How many characters a cue may stand from its answer."""
SHORTEST_REMARK = 4
"""After an answer, this many characters or fewer are only punctuation."""

HEDGED = "hedges between answers"
NEGATED = "only says what the answer is not"
RETRACTED = "takes its answer back and gives no other"


class NoAnswer(Exception):
    """The text commits to no one answer. The message says why."""


# Spaces, emphasis and math delimiters: ` **$`, `\quad \text{`
_GAP = r"(?:[\s$*]|\\[][(),; ]|\\q?quad|\\text\{|\})*+"
# "a mistake", "not the final answer"
_WRONG = (
    r"(?:wrong|incorrect|false|a mistake|an error|not (?:right|correct|the (?:\w+ )?answer|it\b))"
)
_DOUBT = r"(?:maybe|perhaps|possibly|alternatively)"
# "x = ", or nothing
_NAME = r"(?:\w ?= ?)?"
# How a value starts: `-$.5`, `\frac`, `√`, `(B`. "A" before a word is an article.
_VALUE_START = r"(?:[-+]?\\?\$?\.?\d|\\[a-z]*frac|\\sqrt|\\pi|[√π]|\(?(?-i:[B-E]\b|A\b(?! [a-z])))"


def _cue(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that ignores case, and in which ~ stands for `_GAP`."""
    return re.compile(pattern.replace("~", _GAP), re.IGNORECASE)


# Just before an answer

# "▢, or maybe ▢", "▢. Another option is ▢"
ALTERNATIVE = _cue(
    rf"(?:\bor|\botherwise|\b{_DOUBT}"
    r"|\b(?:could|might|may|can) (?:also |equally |instead )be|\b(?:might|could) be"
    r"|\b(?:another|other) (?:possible answer|possibility|option|candidate) is)"
    rf"[,:]?(?: it(?:'s| is)| the answer is)?~{_NAME}$"
)
# "either 12 or ▢", "it is 12 or ▢"
FIRST_GUESS = _cue(rf"(?:\beither [^.\n]*\b|(?:^|\bis |\bbe |[,:] )\$?-?\d+\$? )or~{_NAME}$")
# "can't be ▢", "x ≠ ▢"
# Every box is checked for this, so it keeps case and has no \b: `re` can then skip ahead.
NEGATION = re.compile(
    r"(?:not|Not|NOT|are no|n't|n’t|never|anything but|other than|\\neq?|≠"
    r"|wrong answer is|incorrect answer is)(?:\*\*)?"
    r"(?: (?:be|equal|equal to|simply|just|exactly|(?:think|believe) (?:that )?it(?:'s| is)))?"
    rf":?{_GAP}$"
)

# Just before the words "answer is"

# "I don't think the ", "whether the final "
DISBELIEF = _cue(
    r"(?:(?:\bnot|n't) (?:think|believe|true|the case)(?: that)?|\bif|\bwhether)"
    r" the (?:\w+ )?$"
)
# "Without the tax, the ": it answers another question
SUPPOSITION = _cue(r"\b(?:if|unless|had|without|otherwise)\b[^.\n]*$")
# "or perhaps the "
OR_THE_ANSWER = _cue(rf"\b(?:or|alternatively),? (?:{_DOUBT} )?the (?:\w+ )?$")

# Just after an answer

# "▢, which is wrong", "▢ doesn't work"
DENIAL = _cue(
    r"~(?:,? ?which |,? ?but (?:that|this|it) )?"
    rf"(?:(?:is|was|would be) {_WRONG}|(?:isn't|can(?:no|')t be) |does(?: no|n')t work|fails\b)"
)
# "▢ or 14", "▢, but it could also be 14"
SECOND_GUESS = _cue(
    r"~(?:(?P<unit>[a-z]+) ?)??[,.;(]?~"
    r"(?:(?:but |though )?(?:it|the answer) (?:could|might|may) (?:also |equally )?be"
    rf"|\bor(?: else| {_DOUBT})?(?: it(?:'s| is| could be| might be))?"
    rf"|\b{_DOUBT},?(?: it(?:'s| is))?)"
    rf"~{_NAME}(?P<guess>{_VALUE_START}(?:[\w{{}}/^%]|\\[a-z%]|[.,]\d)*+)"
    r"(?(unit)(?!~(?!(?P=unit))[a-z]))"  # "90 minutes, or 1.5 hours" says one thing twice
)

# Anywhere after an answer

# "▢. Wait, ▢": the second replaces the first
CORRECTION = _cue(
    rf"\b(?:{_WRONG}|wait|actually|mistake|correction|corrected|oops|instead|sorry"
    r"|scratch that|I mean|no[,.!]|second thought|re-?(?:check|count|comput|calculat|consider))"
)
# "▢. That is wrong", "▢. I made a mistake"
RETRACTION = _cue(
    r"\b(?=[tiswna])"  # for speed: the first letters of the phrases below
    rf"(?:(?:that|this)(?: answer| result)?(?: is| was|'s) {_WRONG}"
    r"|(?<!if )I made (?:a mistake|an error)|scratch that|(?:wait|no), (?:no|wait)\b"
    r"|actually,? (?:it(?:'s| is)|no\b|the (?:\w+ )?answer is))"
)

# In a sentence

# "Let me try 12", "we need to add 3": it is still working towards an answer
MUSING = _cue(
    r"^\W*(?:let(?: me(?! know)|'s| us)|suppose|assume|try|next)\b"
    r"|\b(?:don't know|not sure|we need to)\b"
)
# "Or it is ▢.", "It might also be ▢."
OPENS_WITH_ALTERNATIVE = _cue(r"\W*(?:or|alternatively|it (?:could|might|may) also)\b")


def unless_withdrawn(answer: str, rest: str) -> str:
    """The answer, unless the text after it denies it or takes it back."""
    if len(rest) <= SHORTEST_REMARK:
        return answer
    if DENIAL.match(rest):
        raise NoAnswer(NEGATED)
    if RETRACTION.search(rest):
        raise NoAnswer(RETRACTED)
    second = SECOND_GUESS.match(rest)
    if second:
        # It may be the same value in another form, which only the comparison can tell.
        return f"{answer} or {second['guess']}"
    return answer
