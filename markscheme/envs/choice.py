"""The verifier for multiple-choice questions."""

import re
from dataclasses import dataclass
from itertools import takewhile

from markscheme.core.env import Env
from markscheme.core.reply import Reply, ReplyFormat
from markscheme.core.row import Row, cell
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.envs.short_answers import marked_answers

_LONGEST_STATEMENT = 2000
# What dresses a letter: \text{}, \(, $, **, and quotes that are not apostrophes.
_MARKUP = re.compile(r"\\(?:text|math)[a-z]*|\\[ ,;()\[\]]|[{}$*_`\"“”]|(?<!\w)'|'(?!\w)")
# What comes before a choice in prose: "the answer is", or the "option " of "option B is correct".
_MARKER = re.compile(
    r"(?i:\b(?:answers?(?: to \w+ \w+)?|(?:correct|right|best) (?:option|choice)s?)[\s*\"]{0,4}"
    r"(?:[:：]|(?:is|are|(?:would|should|must) be)\b)"
    r"|\bI (?:choose|pick|select)\b|答案[是为:：]|####)[:：*]{0,4}"
    r"|(?:\b[Oo]ption |\b[Cc]hoice |(?<=\())"
    r"(?=[A-Z][)*]{0,3} is (?:the )?(?:correct|right|answer)\b)"
)
# What stands between letters, as in "(A), and option C".
_LINK = r"(?:[\s,;&+/、，和()（）\[\].:]|(?i:\b(?:and|both|options?|choices?)\b))"
_ONLY_LETTERS = re.compile(rf"(?:{_LINK}|\b[A-Za-z]\b|\bor\b)*+")  # "a, c or d"
_ENDS = r"(?![A-Za-z0-9'’-]| ?[=<>^])"  # not the B of "B12", "B's" or "B = 3"
_LETTER = re.compile(rf"\b([A-Z]){_ENDS}")  # the B of "so B."
# In "B. A is wrong" and "I think", a capital starts a sentence and chooses nothing.
_SENTENCE = r"[ ]+(?!(?:and|or|because|since|as)\b)[a-z]"
# The AC of "options AC", at the start of a statement.
_FIRST = re.compile(rf"{_LINK}*+(?![AI](?![ ]+is\b){_SENTENCE})([A-Z]+){_ENDS}")
# The " and C" of "A and C", but not of "A and C is wrong".
_NEXT = re.compile(rf"{_LINK}++([A-Z]){_ENDS}(?!{_SENTENCE}|\)?[ ]+(?:is|are)\b)")
_ALTERNATIVE = re.compile(  # "or maybe C"
    r"(?i:\b(?:or(?: else)?|maybe|perhaps|possibly|(?:could|might|may)(?: also)? be)\b|或)"
    rf"{_LINK}*+([A-Z]){_ENDS}"
)
_EXPLANATION = re.compile(r"\b(?:because|since|not|while|whereas|Explanation)\b")  # "B, not C"
_REVIEW = re.compile(r"\b(?:is|are|was|were|wrong|incorrect|fails?)\b")  # "A, C and D are wrong"
_LABEL = re.compile(r"(?m)(?:^|[\s(])([A-Z])[).:][ ]+(?!(?:is|are)\b)\S")  # "C) Paris"
_SMALL_LABEL = re.compile(r"\(?[a-z]\)")  # "(c)"
_SMALL_LETTER = re.compile(r"\b[a-z]\b(?![ ]+(?!(?:and|or)\b)[a-z]{2})")  # "a or c", not "a cat"
_WORDING = re.compile(r"[).:][ ]+(?!or\b|and\b)\w")  # the ") P" of "C) Paris"


@dataclass(frozen=True)
class _Pick:
    letters: frozenset[str]
    hedged: bool = False

    def __str__(self) -> str:
        return (" or " if self.hedged else ", ").join(sorted(self.letters))


class Choice(Env):
    """1 if the completion chooses exactly the gold's options, one or several. A hedge gets 0.

    Args:
        column: Holds the gold: `B`, `(B)`, `AC`, `A, C` or a list of letters.
        options: The letters in use.
        format: Where the reasoning ends and the answer stands.
        strict: Accept only an answer that is marked as the format asks, and none in prose.
    """

    bounds = (0.0, 1.0)
    verifier = True

    def __init__(
        self,
        column: str = "answer",
        *,
        options: str = "ABCDEFGHIJ",
        format: ReplyFormat | None = None,
        strict: bool = False,
    ) -> None:
        if not isinstance(options, str) or not re.fullmatch("[A-Z]{2,}", options):
            raise ValueError(
                f"options are two or more capital letters, as in 'ABCD', not {options!r}"
            )
        self.column = column
        self.options = options
        self.format = format or ReplyFormat()
        self.strict = strict

    def score(self, sample: Sample) -> Score:
        gold = self._gold(sample.row)
        if gold is None:
            return Score.error(self._about_gold(sample.row))
        reply = self.format.split(sample.completion, sample.prompt)
        if not reply.finished:
            return Score.verdict(False, "the reasoning never closes")
        pick = self._marked(reply) or (
            None if self.strict or reply.answers else self._in_prose(reply.final)
        )
        if pick is None:
            return Score.verdict(False, f"no option chosen. {self.format.instruction()}")
        if pick.hedged:
            return Score.verdict(False, f"hedges between {pick}", str(pick))
        return Score.verdict(pick == gold, f"chose {pick}; the gold is {gold}", str(pick))

    def references(self, row: Row) -> list[str]:
        gold = self._gold(row)
        return [str(gold)] if gold else []

    def cheats(self, row: Row) -> dict[str, str]:
        gold, everything = self._gold(row), _Pick(frozenset(self.options))
        return {} if gold == everything else {"every-option": str(everything)}

    def fault(self, row: Row) -> str | None:
        return None if self._gold(row) else self._about_gold(row)

    def _gold(self, row: Row) -> _Pick | None:
        given = cell(row, self.column)
        text = ", ".join(map(str, given)) if isinstance(given, list | tuple) else str(given).strip()
        gold = self._read(text.upper() if text.isalpha() else text)
        return None if gold is None or gold.hedged else gold

    def _about_gold(self, row: Row) -> str:
        given = cell(row, self.column)
        return f"the gold in '{self.column}' must be letters from {self.options}, not {given!r:.40}"

    def _marked(self, reply: Reply) -> _Pick | None:
        """Every tag or box counts, so that one for each option chooses them all."""
        answers = set(marked_answers(reply, self.format, strict=self.strict))
        read = (self._read(answer) or self._in_prose(answer) for answer in answers)
        picks = [pick for pick in read if pick]
        after_last_box = reply.final.rpartition("}")[2].lstrip("$\\), ")
        afterthought = _ALTERNATIVE.match(after_last_box) if picks else None
        if afterthought:
            picks.append(_Pick(frozenset(afterthought[1]), hedged=True))
        return _joined(picks, hedged=any(pick.hedged for pick in picks)) if picks else None

    def _in_prose(self, text: str) -> _Pick | None:
        """The last "the answer is", or else a choice at the start or a line of letters last."""
        statements = [piece.strip().partition("\n\n")[0] for piece in _MARKER.split(text)[1:]]
        picks = [pick for pick in map(self._read, statements) if pick]
        if picks:
            # One change of mind is a correction. More of them is a walk through the options.
            walks = len(set(picks)) > min(2, len(set(self.options)) - 1)
            return _joined(picks, hedged=True) if walks else picks[-1]
        lines = _MARKUP.sub("", text[-_LONGEST_STATEMENT:]).splitlines()
        return self._read(text) or self._read(
            " ".join(takewhile(_ONLY_LETTERS.fullmatch, reversed(lines)))
        )

    def _read(self, statement: str) -> _Pick | None:
        """The options that a statement starts with, and any others that it goes on to offer."""
        text = _MARKUP.sub("", statement[:_LONGEST_STATEMENT]).strip()
        if _ONLY_LETTERS.fullmatch(text) or _SMALL_LABEL.match(text):
            text = _SMALL_LETTER.sub(lambda letter: letter[0].upper(), text)
        found = _FIRST.match(text)
        if (
            not found
            or not set(found[1]) <= set(self.options)
            or len(set(found[1])) < len(found[1])
        ):
            return None
        letters, end = set(found[1]), found.end()
        # After "C) " comes that option's wording, such as "both A and B", and only a label names
        # another.
        worded = bool(_WORDING.match(text, end))
        while not worded and (found := _NEXT.match(text, end)) and found[1] in self.options:
            letters.add(found[1])
            end = found.end()
        rest = _EXPLANATION.split(text[end:])[0]
        if worded:
            letters.update(label for label in _LABEL.findall(rest) if label in self.options)
        alternatives = set(_ALTERNATIVE.findall(rest)).intersection(self.options) - letters
        listed = set(_LETTER.findall(rest)).intersection(self.options) - letters
        if len(listed) > 2 and not _REVIEW.search(rest):
            alternatives |= listed
        return _Pick(frozenset(letters | alternatives), hedged=bool(alternatives))


def _joined(picks: list[_Pick], *, hedged: bool) -> _Pick:
    return _Pick(frozenset(letter for pick in picks for letter in pick.letters), hedged)
