"""Chooses the answer in one sentence. The choice never depends on the gold's value.

In the examples, ▢ marks a value.
"""

import re

from markscheme.envs.math.extract import cues
from markscheme.envs.math.extract.cues import NoAnswer
from markscheme.envs.math.extract.mentions import NUMBER, Mention, cleaned, find_mentions
from markscheme.envs.math.extract.wanted import Wanted

_REACH = 30  # characters before a value that may say what it is
# "**14**", but not "2**3**4"
_BOLD = re.compile(r"(?<![\w)])\*\*(?=\S)(.+?)\*\*(?![\w(])")

# What is cut away to leave the main clause

# " (after 3 tries)", but not " (or maybe 3)"
_ASIDE = re.compile(r" \((?!or\b)[^()]*\b[a-z]{3,} [^()]*\)(?![\w^])")
# "Since 2 are bad, "
_LEADING_CLAUSE = re.compile(
    r"(?i)^(?:\w+, )?(?:since|because|if|when|after|given|as|with|using)\b.*?, (?=[a-z])"
)
# "2n = 14, so ", "It is not 15 but "
_EARLIER_CLAUSES = re.compile(
    r"(?i).*(?:[,;] (?:and )?(?:so|therefore|thus|hence)|\bnot\b.*\bbut)\b,? "
)
# " because", ", which"
_TRAILING_CLAUSE = re.compile(
    r"(?i),? \b(?:because|since)\b"
    r"|, (?:which|as|where|when|if|given|after|with|not|and not|rather than)\b"
)

# What says that a value is the answer, or that it is not

# "is", "we get:", "="
_COPULA = re.compile(r"(?i)(?:\b(?:is|are|was|were|be|equals?|equal to|get|gives)\b:?|[=:≈]|it's)")
# "is exactly ▢"
_INTRODUCED = re.compile(
    rf"{_COPULA.pattern}(?: (?:approximately|about|exactly|therefore|thus|indeed|just|only))? *$"
)
# "in ▢ days"
_CIRCUMSTANCE = re.compile(
    r"(?i)\b(?:in|for|after|over|per|on|from|with|each|every|all|the|these|those|out of|by) $"
)
# "to finish ▢ laps"
_PURPOSE = re.compile(r"(?i)\bto \w+ $")
# "Step ▢"
_HEADING = re.compile(r"(?i)\b(?:step|case|part|problem|question|equation) $")
# "more than ▢", "half of ▢", "is at least ▢"
_MODIFIED_BEFORE = re.compile(
    r"(?i)(?:\b(?:than|between|twice|(?:half|root|square|cube|inverse|reciprocal|opposite"
    r"|multiple) of)|(?:^|\b(?:is|be) )(?:at least|at most|over|under|above|below|half)) $"
)
# "▢ or more", "▢ to the power"
_MODIFIED_AFTER = re.compile(
    r"(?i) ?(?:or (?:more|less|fewer|so|higher|lower|greater)|to the (?:power|\d+th))\b"
)

# Answers in words

# "Yes,", "False."
_YES_OR_NO = re.compile(r"(?i)(?P<word>yes|no|true|false)[,.!]")
# "or no", "maybe false"
_OR_THE_OPPOSITE = re.compile(r"(?i)\b(?:or|maybe) (?:yes|no|true|false)\b")
# "(B)", "Option B is"
_LETTER_FIRST = re.compile(r"(?:(?i:option|choice) )?\(?[A-J](?:\)|[.:]|$| is\b)")
# The end of "B is wrong" or "B is not it"
_RULED_OUT = re.compile(r"\b(?:not|wrong|incorrect|false)\b")
# "or", "not", "isn't"
_OR_OR_NOT = re.compile(r"\b(?:or|not)\b|n['’]t")


def read_sentence(sentence: str, wanted: Wanted, *, announced: bool = False) -> str | None:
    """The answer that a sentence gives, if any. It is `announced` after "the answer is"."""
    bold = [text for text in _BOLD.findall(sentence) if not text.endswith(":")]
    text = cleaned(sentence)
    if text.endswith("?"):
        return None
    if wanted.words:
        return _read_words(text, bold, announced)
    return _read_value(text, bold, announced)


def _read_value(text: str, bold: list[str], announced: bool) -> str | None:
    in_sentence = find_mentions(text)
    if len(in_sentence) == 1 and in_sentence[0].text == text:
        return text
    clause = _main_clause(text)
    in_clause = in_sentence if clause == text else find_mentions(clause)
    chosen = _choose(clause, in_clause, bold, announced)
    if not chosen:
        return None

    before = clause[: chosen.start]
    after = text.partition(chosen.text)[2]  # a trailing clause may take the value back
    if cues.NEGATION.search(before) or cues.DENIAL.match(after):
        raise NoAnswer(cues.NEGATED)
    if _MODIFIED_BEFORE.search(before) or _MODIFIED_AFTER.match(after):
        raise NoAnswer("describes its answer and does not give it")
    if cues.SECOND_GUESS.match(after) or (len(in_sentence) > 1 and cues.ALTERNATIVE.search(before)):
        raise NoAnswer(cues.HEDGED)
    return chosen.text


def _main_clause(text: str) -> str:
    text = _ASIDE.sub("", text)
    text = _LEADING_CLAUSE.sub("", text)
    earlier = _EARLIER_CLAUSES.match(text)
    if earlier:
        text = text[earlier.end() :]
    return _TRAILING_CLAUSE.split(text, maxsplit=1)[0]


def _choose(
    clause: str, mentions: list[Mention], bold: list[str], announced: bool
) -> Mention | None:
    """The mention that is announced, else in bold, else last after "is", else the only one."""
    if not mentions:
        return None
    first = mentions[0]
    # In "Answer: 3 pens are $14", the first value is only the subject.
    if announced and first.start == 0 and not _COPULA.search(clause, first.end):
        return first
    numbers = [
        mention
        for mention in mentions
        if NUMBER.search(mention.text) and not _follows(_HEADING, clause, mention)
    ]
    return (
        _in_bold(numbers, bold)
        or _last_introduced(clause, mentions, numbers)
        or _only_number(clause, numbers, announced)
    )


def _in_bold(numbers: list[Mention], bold: list[str]) -> Mention | None:
    """The number in bold, if only one is."""
    values = [value.text for text in bold for value in find_mentions(text.removesuffix("."))]
    # The spaces make **14** mark "14 cm", and not "140".
    marked = [
        number for number in numbers if any(f" {value} " in f" {number.text} " for value in values)
    ]
    return marked[0] if len({number.text for number in marked}) == 1 else None


def _last_introduced(
    clause: str, mentions: list[Mention], numbers: list[Mention]
) -> Mention | None:
    """The last mention after "is" or "=". One with no number in it must end the clause."""
    for mention in reversed(mentions):
        is_value = mention.end == len(clause) or mention in numbers
        if is_value and _follows(_INTRODUCED, clause, mention):
            return mention
    return None


def _only_number(clause: str, numbers: list[Mention], announced: bool) -> Mention | None:
    """The one number that does more than set the scene, as "in 3 days" and "one lap" do."""
    for scene in (_CIRCUMSTANCE, _PURPOSE):
        main = [
            number
            for number in numbers
            if not _follows(scene, clause, number) and not _is_one(number)
        ]
        numbers = main or numbers
    if len({number.text for number in numbers}) > 1:
        raise NoAnswer("its last sentence holds several numbers, and marks none as the answer")
    if numbers and (announced or not _is_one(numbers[0])):
        return numbers[0]
    return None


def _is_one(mention: Mention) -> bool:
    return mention.text.lower() == "one"


def _follows(words: re.Pattern[str], clause: str, mention: Mention) -> bool:
    return bool(words.search(clause, max(mention.start - _REACH, 0), mention.start))


def _read_words(text: str, bold: list[str], announced: bool) -> str | None:
    """The words or the choice letter that a sentence gives."""
    yes_or_no = _YES_OR_NO.match(text)
    if yes_or_no:
        # A hedge is kept whole, so that it equals neither word.
        return text if _OR_THE_OPPOSITE.search(text) else yes_or_no["word"]

    clause = _main_clause(text)
    if _LETTER_FIRST.match(clause):
        letter, _, predicate = clause.partition(" is ")
        if _RULED_OUT.search(predicate):
            raise NoAnswer(cues.NEGATED)
        return letter

    take_whole = announced
    if len(bold) == 1 and bold[0] in clause and not _OR_OR_NOT.search(clause):
        clause = bold[0].removesuffix(".")
        take_whole = bool(_LETTER_FIRST.match(bold[0]))
    answer = clause if take_whole else _COPULA.split(clause)[-1].strip()
    return answer or None
