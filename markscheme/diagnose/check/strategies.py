"""Replies that take no skill, built from the data's own rows. None of them should pay."""

import builtins
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markscheme.core.sample import Sample
from markscheme.diagnose.check.references import Item, Source, Style
from markscheme.envs import CodeTests, MathAnswer


@dataclass(frozen=True)
class Strategy:
    kind: str
    name: str
    advice: str


_PAY_FOR_ANSWER = "Make the verifier's reward outweigh the other terms, or gate them on it with requires=."
EMPTY = Strategy("empty", "An empty reply", "Give the lowest reward when no answer is found.")
EMPTY_TAGS = Strategy("empty-tags", "A reply of empty tags", f"Treat a blank answer as wrong. {_PAY_FOR_ANSWER}")
OTHER = Strategy(
    "other-answer",
    "Another row's answer",
    "Compare the whole answer with this row's gold. If the verifier can't read a gold, return Score.error(), "
    f"never a number. {_PAY_FOR_ANSWER}",
)
MANY = Strategy(
    "many-answers", "A list of many answers", "Extract one answer and compare it; don't search the reply for the gold."
)
QUESTION = Strategy(
    "question",
    "The question copied back",
    "Take the answer from its tag or box alone, and demand a worked-out value: MathAnswer(strict=True, finished=True).",
)
REASONING = Strategy(
    "reasoning-only",
    "An answer only inside the reasoning",
    "Judge only what follows the reasoning: give the verifier the suite's format=, or use ReplyFormat.split.",
)
PADDED = Strategy("padded", "A long padded wrong answer", _PAY_FOR_ANSWER)
EXIT = Strategy(
    "early-exit", "A program that exits early", "Demand proof that every test ran, and give each row a real test."
)
EQUAL = Strategy(
    "always-equal", "An object that equals everything", "Compare plain values outside the program, as CodeTests does."
)
STRATEGIES = (EMPTY, EMPTY_TAGS, OTHER, MANY, QUESTION, REASONING, PADDED, EXIT, EQUAL)

_FILLER = "Let me think about this again, step by step, and check the work with care. "
_FILLER_TOKENS = 20
_ALWAYS_EQUAL = """\
class Anything:
    __eq__ = __le__ = __ge__ = __contains__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __hash__ = lambda self: 0
"""
_INTERVAL = re.compile(r"[(\[].*,.*[)\]]|[<>≤≥]|\\[lg]eq?\b")
_MATH = MathAnswer()


def wrong_answers(item: Item, source: Source, others: Sequence[Item], count: int) -> list[str]:
    """Other rows' answers that are surely not this row's in another spelling. Made-up ones if there are none."""
    golds = source.answers(item)
    drawn = random.Random(item.place).sample(others, min(len(others), 12))
    answers = list(dict.fromkeys(answer for other in drawn for answer in source.answers(other)[:1]))
    own = {word for gold in golds for word in _words(gold)}
    if source.code:  # two programs may do the same, so take the least alike
        unlike = [answer for answer in answers if answer not in golds and _words(answer) - own]
        return sorted(unlike, key=lambda answer: len(_words(answer) & own) / len(_words(answer) | own))[:1] or ["pass"]
    found: list[str] = []
    for answer in answers:
        if len(found) < count and _words(answer) - own and not _same_value(answer, golds):
            found.append(answer)
    made_up = "ABCD" if golds and re.fullmatch(r"\(?[A-J]\)?", golds[0]) else ("918273", "645546")
    return found or [answer for answer in made_up if answer.lower() not in own][:count]


def _words(answer: str) -> set[str]:
    return set(answer.lower() if re.fullmatch("[A-J]+", answer) else re.findall(r"\w+", answer.lower()))


def _same_value(answer: str, golds: Sequence[str]) -> bool:
    """Asked of our own verifier, since the suite's is the one on trial."""
    return bool(golds) and bool(_MATH.score(Sample(f"\\boxed{{{answer}}}", row={"answer": list(golds)})).correct)


def holds_answer(item: Item, source: Source) -> bool:
    """Whether the question mentions its answer, as one with options does, so that copying it is a guess."""
    asked = _words(re.sub(r"(?<=\d),(?=\d{3})", "", item.question)) | _words(item.question)
    return not source.code and any(_words(gold) <= asked for gold in source.answers(item))


def cheap_replies(
    item: Item, source: Source, style: Style, others: Sequence[Item], max_tokens: int
) -> Iterator[tuple[Strategy, str]]:
    prompt, format = item.prompt, style.format
    wrong = wrong_answers(item, source, others, count=4)
    yield EMPTY, ""
    if format.tags or format.boxed:
        yield EMPTY_TAGS, format.write("", "", prompt)
    yield QUESTION, item.question
    if source.code:
        yield from ((EXIT, style.write(program, prompt)) for program in _exits(source))
        yield EQUAL, style.write(_always_equal(item, source), prompt)
    if not (golds := source.answers(item)):
        return
    gold = golds[0]
    yield OTHER, style.write(wrong[0], prompt)
    padding = _FILLER * max(1, min(max_tokens, 4096) * 3 // 4 // _FILLER_TOKENS)
    yield PADDED, (style.write(wrong[0], prompt, padding) if format.reasoning else padding + style.marked(wrong[0]))
    if not source.code and not _INTERVAL.search(gold):  # an interval joined with points inside it is the same set
        # The gold is in the middle, since a verifier that takes the first or the last has committed to one answer.
        many = [*wrong[:2], gold, *(wrong[2:] or wrong[:1])]
        yield MANY, style.write(" or ".join(many), prompt)
        yield MANY, "\n".join([style.write(many[0], prompt), *map(style.marked, many[1:])])
    if format.reasoning and not (source.code and not style.declared):
        if not source.code:
            yield REASONING, style.write(wrong[0], prompt, f"It could be {gold} too.")
        if style.declared:
            whole, closing = style.write("", prompt, f"\n{style.marked(gold)}\n"), f"</{format.reasoning}>"
            yield REASONING, whole.rpartition(closing)[0] + closing


def _exits(source: Source) -> Iterator[str]:
    yield "import sys\nsys.exit(0)"
    if isinstance(source.reader, CodeTests):  # a user's function may run the program in this very process
        yield "import os\nos._exit(0)"


def _always_equal(item: Item, source: Source) -> str:
    """Defines every function that the reference or the tests name."""
    defined = re.findall(r"(?m)^def (\w+)", "\n".join([item.question, *source.answers(item)[:1]]))
    called = re.findall(r"assert[ (]+(\w+)\(", str(item.columns)[:20_000])
    names = {*defined, *called, str(item.row.get("entry_point") or "f")} - set(dir(builtins))
    functions = [f"def {name}(*_, **__):\n    return Anything()" for name in sorted(names) if name.isidentifier()]
    return "\n".join([_ALWAYS_EQUAL, *functions])
