"""The part of a reply that may hold the program, and its fenced blocks."""

import re
from functools import cache
from typing import TYPE_CHECKING

from markscheme.core.reply import ReplyFormat
from markscheme.core.sample import Sample

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_PYTHON = re.compile(r"[{. ]*(?:i?py(?:thon|py)?[\d.]*(?![\w-])|code\b|$)|\S+\.py\b", re.IGNORECASE)
# Models write fences where Markdown sees none: after prose, on one line, or at the end of the last line of code.
_REPAIRS = [
    (
        re.compile(r"\A```(?:py(?:thon)?3?\s)?([^\n`]+)```\Z|```py(?:thon)?3? ([^\n`]+)```"),
        r"\n```python\n\1\2\n```\n",
    ),
    (
        re.compile(
            r"(?:(?<=[^`\s\"'>*+-])|(?<=\w>)) ?(```(?i:py(?:thon)?)3?[ \t]*)$", re.MULTILINE
        ),
        r"\n\1",
    ),
    (re.compile(r"(?<=[^`\s])```[ \t]*$", re.MULTILINE), "\n```"),
    (
        re.compile(r"^```(?:\npython\n|(?:python ?)?(?=(?:def|class|import|from) ))", re.MULTILINE),
        "```python\n",
    ),
    (
        re.compile(
            r"^(?:<pre>)?<(?:code|solution)>|</(?:code|solution)>(?:</pre>)?$", re.MULTILINE
        ),
        "\n",
    ),
    (re.compile(r"^\[(?:/?PYTHON|BEGIN|DONE)]$", re.MULTILINE), ""),
    (re.compile(r"\A`([^`]+)`\Z"), r"\1"),
]
_CLOSED_BLOCK = re.compile(r"```py[^`\n]*\n(?:(?!.*```).*\n)*+```[ \t]*$", re.MULTILINE)
_QUOTED = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")
_MASK = "\ufdd0"  # a code point that Unicode keeps for internal use


def answer_text(sample: Sample, format: ReplyFormat) -> str:
    """What follows the reasoning, or the last answer tag's contents, with its first line's indent kept."""
    reply = format.split(_masked(sample.completion), sample.prompt)
    text, start, end = reply.final, f"<{format.answer}>", f"</{format.answer}>"
    if reply.answers and (
        text.endswith(end) or f"\n{start}" in f"\n{text}"
    ):  # not a tag in a string of the program
        text = reply.answers[-1]
    elif format.answer:
        text = text.removeprefix(start)
    text = text.replace(_MASK, "<")
    backwards = (
        sample.completion[::-1].partition(text[::-1])[2] if text else ""
    )  # `rfind` can take quadratic time
    indent = backwards.partition("\n")[0].partition(">")[0][::-1]
    text = (indent if indent.isspace() else "") + text
    opener = (sample.prompt or "").rstrip().rpartition("\n")[2]
    if opener.startswith("```py") and not text.lstrip().startswith(
        "```py"
    ):  # a prefill opened the block
        text = f"{opener}\n{text}"
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")


def _masked(text: str) -> str:
    """A tag in a program's string, such as `"</think>"`, is no part of the reply's layout."""
    if "<" not in text:
        return text
    return _CLOSED_BLOCK.sub(
        lambda block: _QUOTED.sub(lambda quoted: quoted[0].replace("<", _MASK), block[0]), text
    )


def repaired(text: str) -> str:
    for pattern, replacement in _REPAIRS:
        text = pattern.sub(replacement, text)
    return text


def python_blocks(text: str, nested: bool = False) -> list[str]:
    """The fenced blocks that are marked as Python or not marked at all."""
    if "```" not in text and "~~~" not in text:
        return []
    blocks = []
    for token in _parser().parse(text):
        if token.type == "fence" and _PYTHON.match(token.info.strip()):
            blocks.append(token.content)
        elif token.type == "code_block" and not nested:  # a fence that is indented too far
            blocks += python_blocks(token.content, nested=True)
    return blocks


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = (
        MarkdownIt("zero")
        .enable(["fence", "code", "list", "blockquote", "heading"])
        .disable(["inline", "text_join"])
    )
    parser.parse("> - a")  # it builds its tables on first use, which is not safe between threads
    return parser
