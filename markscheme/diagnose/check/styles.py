"""The ways in which a reply might give its answer to a suite."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markscheme.core.reply import ReplyFormat
from markscheme.core.term import Term


@dataclass(frozen=True)
class Style:
    """One way to write a reply."""

    format: ReplyFormat
    declared: bool = False
    """Whether a term asks for these tags, as opposed to their being a guess."""
    lead: str = ""
    between: tuple[str, ...] = ()
    """Further tags between the reasoning and the answer."""
    fenced: bool = False

    def write(
        self, answer: str, prompt: str | None = None, reasoning: str = "Working it out."
    ) -> str:
        if self.fenced and not answer.lstrip().startswith("```"):
            answer = f"```python\n{answer}\n```"
        text = self.format.write(self.lead + answer, reasoning, prompt)
        closing = f"</{self.format.reasoning}>"
        further_blocks = "".join(f"<{tag}>Done.</{tag}>" for tag in self.between)
        return text.replace(closing, closing + further_blocks, 1)

    def marked(self, answer: str) -> str:
        """The answer with its marks and no reasoning."""
        without_reasoning = replace(self.format, reasoning=None, opened=None)
        return replace(self, format=without_reasoning).write(answer)


_BARE = ReplyFormat(None, None)
_USUAL = [
    Style(ReplyFormat()),
    Style(ReplyFormat("think", None, boxed=True)),
    Style(ReplyFormat(boxed=True)),
    Style(ReplyFormat(None, "answer")),
    Style(ReplyFormat(None, None, boxed=True)),
    Style(_BARE),
]
_IN_PROSE = [
    Style(_BARE, lead=lead) for lead in ("#### ", "Answer: ", "Final answer: ", "The answer is ")
]


def styles(terms: Sequence[Term], code: bool) -> list[Style]:
    """The formats that the terms ask for, then the usual ones if a term's wishes can't be read."""
    strictest_first = sorted(terms, key=lambda term: not term.env._demanded_tags())
    found = [
        Style(format, declared=True, between=term.env._demanded_tags()[1:-1])
        for term in strictest_first
        for format in term.env._reply_formats()
    ]
    if not found or any(map(_has_unknown_wishes, terms)):
        found += _USUAL if code else _USUAL + _IN_PROSE
    if code:
        unboxed = [style for style in found if not style.format.boxed] or found
        found = [replace(style, fenced=fenced) for fenced in (True, False) for style in unboxed]
    return list(dict.fromkeys(found))


def grades_form(term: Term) -> bool:
    """Whether it pays from 0 to 1 for the text alone, as a check of tags or a pattern does."""
    env = term.env
    return env.verifier is False and env.bounds == (0, 1) and not env.needs


def _has_unknown_wishes(term: Term) -> bool:
    return not term.env._reply_formats() and (term.env.verifier is None or grades_form(term))
