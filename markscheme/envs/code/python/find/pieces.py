"""The pieces of a reply that are code, where it takes Python's parser to tell."""

import itertools
import re
from typing import NamedTuple

from markscheme.envs.code.python.find.choose import DEFINED, reads_and_prints
from markscheme.envs.code.python.syntax import Snippet

_CODE_LINE = re.compile(
    r"""
    [ \t]* (?:
        (?:async[ ]def|def|class) [ ] \w+ [ ]* [(:\[]                 # def f(
      | import [ ] \w | from [ ] [\w.]+ [ ] import [ ]                # import math
      | (?:return|yield|raise|assert) \b                              # return x
      | @ \w                                                          # @cache
      | \[ .* [ ] for [ ]                                             # [f(x) for x in xs]
      | (?:for|while|if|elif|else|try|except|finally|with) \b .* :    # if x:
      | [\w.]+ \(                                                     # print(
      | [\w.*\[\]]+ (?: , [ ]* [\w.*\[\]]* )* (?: : [ ]* [\w\[\]]+ )? # a, *b = 1, 2
        [ ]* (?:[-+*/|&^%]|//)? = [^=]                                # and total: int += 1
    )
    """,
    re.VERBOSE,
)
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)  # the start of "> ```python" or "~~~"
_OPENER = re.compile(r"^```py.*\n", re.MULTILINE)  # "```python\n"
_CLOSER = re.compile(r"^```[ \t]*$", re.MULTILINE)  # "```" alone on a line
_INDENTED_LINE_NEXT = re.compile(r"[ \t]*\n(?:[ \t]*\n)*[ \t]+\S")  # "\n\n    x"
_MOST_BLOCKS = 100
_MOST_INNER_FENCES = 10
_MOST_TRAILING_RUNS = 2


class _Run(NamedTuple):
    """Lines in a row that are all code, or all prose."""

    is_code: bool
    text: str


def code_in(written: str, repaired: str, fenced: list[str]) -> list[Snippet]:
    """The blocks that may be the program, in order. The arguments are as in `Job`."""
    reply = Snippet(repaired)
    marked = [Snippet(block) for block in fenced]
    if "```" in written:
        # Repairs would damage a fence that is inside the program, so look at the original.
        blocks = _holding_fences(reply if written == repaired else Snippet(written), marked)
        if blocks:
            return blocks

    lead, *after_fences = _FENCE.split(repaired)
    if not after_fences or (lead.strip() and reply.is_python):
        return unfenced(reply)[-_MOST_BLOCKS:]

    blocks = unfenced(Snippet(lead))
    for block in marked:
        blocks += [piece for piece in _mended(block, repaired) if _looks_like_code(piece.text)]
    if not blocks:  # a fence may have the wrong language, or be one that Markdown doesn't see
        blocks = [piece for piece in unfenced(reply) if piece.dedented.statements]
    blocks += _corrections(after_fences[-1])
    if not blocks:
        blocks = [block for block in marked if block.text.strip()]

    blocks = _last_distinct(blocks)
    return [block for index, block in enumerate(blocks) if not _is_excerpt(block, blocks[:index])]


def unfenced(whole: Snippet) -> list[Snippet]:
    """The code in a text without fences: all of it if it is Python, or else what is among prose."""
    if whole.is_python:
        return [whole] if _looks_like_code(whole.text) else []
    groups = itertools.groupby(whole.text.split("\n"), _may_be_code)
    runs = [_Run(is_code, "\n".join(lines)) for is_code, lines in groups]
    places = [place for place, run in enumerate(runs) if run.is_code and _looks_like_code(run.text)]
    pieces = [Snippet(runs[place].text.strip("\n")) for place in places]
    if all(piece.dedented.statements for piece in pieces):
        return pieces

    # What looked like prose may be inside a string or brackets, which may close in a later run.
    for trailing in range(_MOST_TRAILING_RUNS + 1):
        joined = Snippet("\n".join(run.text for run in runs[places[0] : places[-1] + 1 + trailing]))
        if joined.statements:
            return [Snippet(joined.text.strip("\n"))]
    return pieces


def _may_be_code(line: str) -> bool:
    if not line:
        return True
    continues_code = line[0] in " \t#)]}" and not _FENCE.match(line)
    return continues_code or bool(_CODE_LINE.match(line))


def _looks_like_code(text: str) -> bool:
    return any(_CODE_LINE.match(line[:200]) for line in text.split("\n"))


def _holding_fences(reply: Snippet, marked: list[Snippet]) -> list[Snippet]:
    """The reply's blocks if one has a fence in a string or a comment, and otherwise none."""
    text = reply.text
    if not text.lstrip().startswith("```") and reply.statements:
        return [reply]
    if text.count("```") <= 2:
        return []

    known = {block.text: block for block in marked}  # most are these, and so are parsed only once
    blocks: list[Snippet] = []
    position = 0
    while opener := _OPENER.search(text, position):
        if len(blocks) == _MOST_BLOCKS:
            return []
        # A block ends at the first fence at which it is Python.
        for closer in itertools.islice(_CLOSER.finditer(text, opener.end()), _MOST_INNER_FENCES):
            inside = text[opener.end() : closer.start()]
            block = known.get(inside, Snippet(inside))
            if block.is_python:
                break
        else:
            return []
        blocks.append(block)
        position = closer.end()

    if not any("```" in block.text for block in blocks):
        return []
    return [block for block in blocks if block.text.strip()]


def _mended(block: Snippet, reply: str) -> list[Snippet]:
    """A block whose closing fence is missing or malformed runs on into prose and other blocks."""
    runs_on = _FENCE.search(block.text) or reply.rstrip().endswith(block.text.rstrip())
    if runs_on and not block.dedented.is_python:
        return unfenced(block)
    return [block]


def _corrections(tail: str) -> list[Snippet]:
    """A function or a script may follow the last block with no fence of its own."""
    if not tail.startswith("\n"):
        return []
    return [
        piece
        for piece in unfenced(Snippet(tail))
        if (DEFINED.search(piece.text) or reads_and_prints(piece.text)) and piece.statements
    ]


def _last_distinct(blocks: list[Snippet]) -> list[Snippet]:
    """The last blocks, each at the place where it last stands."""
    newest_first = list(dict.fromkeys(reversed(blocks)))
    return list(reversed(newest_first[:_MOST_BLOCKS]))


def _is_excerpt(block: Snippet, earlier: list[Snippet]) -> bool:
    """Whether it quotes an earlier block and stops short, as an explanation does."""
    for other in earlier:
        _, _, after_quote = other.text.partition(block.text.strip())
        if _INDENTED_LINE_NEXT.match(after_quote):
            return True
    return False
