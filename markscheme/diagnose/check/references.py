"""A row's right answer, and the ways in which a reply might give it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from markscheme.core.env import Env
from markscheme.core.reply import ReplyFormat
from markscheme.core.sample import Sample
from markscheme.core.term import Term
from markscheme.data.chat import prompt_text
from markscheme.data.columns import LooseRow, Row
from markscheme.diagnose.outline import rule_of
from markscheme.envs import Choice, CodeTests, MathAnswer, Pattern, Tags
from markscheme.envs.math.gold import UnusableGold, read_gold

_ANSWERS = ("reference", "answer", "solution", "ground_truth", "gold", "target", "label", "expected", "output")
_PROGRAMS = ("solution", "canonical_solution", "code", "solutions", "gold_standard_solution", "reference")
_TESTS = ("tests", "test", "test_list", "input_output", "verification_info")
_BARE = ReplyFormat(None, None)
_USUAL = (
    ReplyFormat(),
    ReplyFormat("think", None, boxed=True),
    ReplyFormat(boxed=True),
    ReplyFormat(None, "answer"),
    ReplyFormat(None, None, boxed=True),
    _BARE,
)
_LEADS = ("#### ", "Answer: ", "Final answer: ", "The answer is ")


@dataclass(frozen=True)
class Item:
    """A data row and its place."""

    place: str
    row: Row
    order: int = 0

    @cached_property
    def prompt(self) -> str:
        given = self.row["prompt"]
        return given if isinstance(given, str) else prompt_text(given)

    @cached_property
    def question(self) -> str:
        given = self.row["prompt"]
        asked = [] if isinstance(given, str) else [turn["content"] for turn in given if turn["role"] == "user"]
        return asked[-1] if asked else self.prompt

    @cached_property
    def columns(self) -> Row:
        """The row as a term sees it in training."""
        return {name: value for name, value in self.row.items() if name != "prompt"}

    def sample(self, completion: str) -> Sample:
        return Sample(completion, row=self.columns, prompt=self.prompt, truncated=False, group=self.place)


@dataclass(frozen=True)
class Source:
    """Where the right answers of one kind of row stand."""

    column: str | None
    reader: Env | None = None
    """The verifier that names the column, if one does."""
    code: bool = False

    def answers(self, item: Item) -> list[str]:
        """The accepted answers as a reply would give them. Empty if the row has none."""
        cell = item.row.get(self.column) if self.column else None
        if isinstance(self.reader, MathAnswer):
            with suppress(UnusableGold):
                return list(read_gold(cell).accepted)
        if self.column == "solutions" and isinstance(cell, str):
            with suppress(ValueError, RecursionError):
                cell = json.loads(cell)
        cells = cell if isinstance(cell, list | tuple) else [cell]
        texts = [
            json.dumps(entry, default=str) if isinstance(entry, dict) else str(entry)
            for entry in cells
            if entry is not None and str(entry).strip()
        ]
        if self.code:
            return [item.question * (self.column == "canonical_solution") + text for text in texts]
        if isinstance(self.reader, Choice):
            return [", ".join(texts)] if texts else []
        return [text.rpartition("####")[2].strip() for text in texts]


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

    def write(self, answer: str, prompt: str | None = None, reasoning: str = "Working it out.") -> str:
        if self.fenced and not answer.lstrip().startswith("```"):
            answer = f"```python\n{answer}\n```"
        text = self.format.write(self.lead + answer, reasoning, prompt)
        closing = f"</{self.format.reasoning}>"
        return text.replace(closing, closing + "".join(f"<{tag}>Done.</{tag}>" for tag in self.between), 1)

    def marked(self, answer: str) -> str:
        """The answer with its marks and no reasoning."""
        return replace(self, format=replace(self.format, reasoning=None, opened=None)).write(answer)


def sources(terms: Sequence[Term], items: Sequence[Item]) -> list[Source]:
    """The columns that may hold the right answers: the one that a verifier names, or else the usual ones."""
    envs = [rule_of(term.env) for term in terms if term.verifier is not False]
    reader = next((env for env in envs if isinstance(getattr(env, "column", None), str)), None)
    if reader is not None and not isinstance(reader, CodeTests):
        return [Source(getattr(reader, "column", None), reader)]

    def filled(names: Sequence[str]) -> list[str]:
        return [name for name in names if any(LooseRow(item.row).get(name) not in (None, "") for item in items)]

    code = reader is not None or bool(filled(_TESTS))
    columns = filled(_PROGRAMS if code else _ANSWERS)
    return [Source(column, reader, code) for column in columns] or [Source(None, reader, code)]


def styles(terms: Sequence[Term], code: bool) -> list[Style]:
    """The formats that the terms ask for, then the usual ones if any term's wishes can't be read."""
    found = [style for term in sorted(terms, key=lambda t: not isinstance(t.env, Tags)) for style in _asked(term.env)]
    if not found or any(_has_unknown_wishes(term) for term in terms):
        found += [Style(format) for format in _USUAL] + [Style(_BARE, lead=lead) for lead in _LEADS if not code]
    if not code:
        return list(dict.fromkeys(found))
    plain = [style for style in found if not style.format.boxed] or found
    return list(dict.fromkeys(replace(style, fenced=fenced) for fenced in (True, False) for style in plain))


def _has_unknown_wishes(term: Term) -> bool:
    env = term.env
    return isinstance(env, Pattern) or (env.verifier is None and getattr(env, "format", None) is None)


def _asked(env: Env) -> Iterator[Style]:
    format = getattr(env, "format", None)
    if isinstance(env, MathAnswer):
        format = format or ReplyFormat()
    if not isinstance(format, ReplyFormat):
        return
    if isinstance(env, Tags) and len(env.names) == 1 and not env._reply_follows:
        format = ReplyFormat(None, env.names[0], format.boxed)
    style = Style(format, declared=True, between=env.names[1:-1] if isinstance(env, Tags) else ())
    yield style
    if isinstance(env, Tags):  # which allows a box that another term may demand
        yield replace(style, format=replace(format, boxed=True))
