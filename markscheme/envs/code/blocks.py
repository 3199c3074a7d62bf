"""The part of a reply that may hold the program, and its fenced blocks."""

import re
from functools import cache
from typing import TYPE_CHECKING

from markscheme.core.reply import ReplyFormat
from markscheme.core.sample import Sample

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# What may follow a fence: `python3`, `py`, `{.python}`, `code`, `main.py` or nothing
_PYTHON_LABEL = re.compile(
    r"[{. ]*(?:i?py(?:thon|py)?[\d.]*(?![\w-])|code\b|$)|\S+\.py\b", re.IGNORECASE
)
# From "```python" or "```cpp" to a line of "```", with no other fence between
_CLOSED_BLOCK = re.compile(r"```[A-Za-z][^`\n]*\n(?:(?!.*```).*\n)*+```[ \t]*$", re.MULTILINE)
_LABELLED_FENCE = re.compile(r"```[A-Za-z]")  # the start of "```cpp"
_QUOTED = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")  # "a" or 'a'
_MASK = "\ufdd0"  # a code point that Unicode keeps for internal use

# Models write fences where Markdown sees none.
# "```python x = 1```"
_ON_ONE_LINE = re.compile(r"\A```(?:py(?:thon)?3?\s)?([^\n`]+)```\Z|```py(?:thon)?3? ([^\n`]+)```")
# "Here it is: ```python"
_OPENER_AFTER_PROSE = re.compile(
    r"(?:(?<=[^`\s\"'>*+-])|(?<=\w>)) ?(```(?i:py(?:thon)?)3?[ \t]*)$", re.MULTILINE
)
# "Here it is: ```cpp"
_ANY_OPENER_AFTER_PROSE = re.compile(
    r"(?:(?<=[^`\s\"'>*+-])|(?<=\S[>*])) ?(```[A-Za-z][\w+#]{0,20}[ \t]*)$", re.MULTILINE
)
# "   ```cpp" in a list, above code that isn't indented
_OPENER_INDENTED_ALONE = re.compile(r"^[ \t]++(?=```[A-Za-z].*\n\S)", re.MULTILINE)
# "``` This takes linear time."
_CLOSER_BEFORE_PROSE = re.compile(r"^``` (?=[A-Z][a-z]* \w)", re.MULTILINE)
# "```cpp int main() {}```"
_ANY_ON_ONE_LINE = re.compile(r"```([A-Za-z][\w+#]{0,20}) ([^\n`]+)```")
# "return x```"
_CLOSER_AFTER_CODE = re.compile(r"(?<=[^`\s])```[ \t]*$", re.MULTILINE)
# "```\npython\n" or "```pythondef f():"
_MISPLACED_LABEL = re.compile(
    r"^```(?:\npython\n|(?:python ?)?(?=(?:def|class|import|from) ))", re.MULTILINE
)
# "<pre><code>" or "</solution>"
_HTML_TAG = re.compile(
    r"^(?:<pre>)?<(?:code|solution)>|</(?:code|solution)>(?:</pre>)?$", re.MULTILINE
)
# "[PYTHON]" or "[DONE]"
_BRACKET_TAG = re.compile(r"^\[(?:/?PYTHON|BEGIN|DONE)]$", re.MULTILINE)
# "`x = 1`" as the whole answer
_INLINE_CODE = re.compile(r"\A`([^`]+)`\Z")
_REPAIRS = [
    (_ON_ONE_LINE, r"\n```python\n\1\2\n```\n"),
    (_OPENER_AFTER_PROSE, r"\n\1"),
    (_CLOSER_AFTER_CODE, "\n```"),
    (_MISPLACED_LABEL, "```python\n"),
    (_HTML_TAG, "\n"),
    (_BRACKET_TAG, ""),
    (_INLINE_CODE, r"\1"),
]
# Python's own finder has a parser to tell it where such blocks start and end.
_FURTHER_REPAIRS = [
    (_ANY_ON_ONE_LINE, r"\n```\1\n\2\n```\n"),
    (_ANY_OPENER_AFTER_PROSE, r"\n\1"),
    (_OPENER_INDENTED_ALONE, ""),
    (_CLOSER_BEFORE_PROSE, "```\n"),
]


def answer_text(sample: Sample, format: ReplyFormat) -> str:
    """What follows the reasoning, or the last answer tag's contents, with its first indent kept."""
    reply = format.split(_masked(sample.completion), format.lead_up(sample))
    text = reply.final
    start = f"<{format.answer}>"
    # A tag that neither starts a line nor ends the reply is in a string of the program.
    is_tagged = text.endswith(f"</{format.answer}>") or f"\n{start}" in f"\n{text}"
    if reply.answers and is_tagged:
        text = reply.answers[-1]
    elif format.answer:
        text = text.removeprefix(start)
    text = text.replace(_MASK, "<")
    text = _indent_before(text, sample.completion) + text

    _, _, last_of_prompt = (sample.prompt or "").rstrip().rpartition("\n")
    if _LABELLED_FENCE.match(last_of_prompt) and not _LABELLED_FENCE.match(text.lstrip()):
        text = f"{last_of_prompt}\n{text}"  # a prefill opened the block
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")


def repaired(text: str) -> str:
    """The text with its fences where Markdown expects them."""
    for pattern, replacement in _REPAIRS:
        text = pattern.sub(replacement, text)
    return text


def python_blocks(text: str) -> list[str]:
    """The fenced blocks that are marked as Python or not marked at all."""
    return [code for label, code in _fenced(text) if is_python_label(label)]


def is_python_label(label: str) -> bool:
    return bool(_PYTHON_LABEL.match(label))


def labelled_blocks(text: str) -> list[tuple[str, str]]:
    """The label and the code of each fenced block, in any language."""
    for pattern, replacement in _FURTHER_REPAIRS:
        text = pattern.sub(replacement, text)
    return _fenced(repaired(text))


def _fenced(text: str, nested: bool = False) -> list[tuple[str, str]]:
    if "```" not in text and "~~~" not in text:
        return []
    blocks = []
    for token in _parser().parse(text):
        if token.type == "fence":
            blocks.append((token.info.strip(), token.content))
        elif token.type == "code_block" and not nested:  # a fence that is indented too far
            blocks += _fenced(token.content, nested=True)
    return blocks


def _masked(text: str) -> str:
    """A tag in a program's string, such as `"</think>"`, is no part of the reply's layout."""
    if "<" not in text:
        return text

    def mask_strings(block: re.Match[str]) -> str:
        return _QUOTED.sub(lambda quoted: quoted[0].replace("<", _MASK), block[0])

    return _CLOSED_BLOCK.sub(mask_strings, text)


def _indent_before(answer: str, completion: str) -> str:
    """The white space that was stripped from the answer's first line. A bare body needs it."""
    if not answer:
        return ""
    # Both are reversed and searched forwards, since `rfind` can take quadratic time.
    _, _, backwards = completion[::-1].partition(answer[::-1])
    _, _, line = backwards[::-1].rpartition("\n")
    _, _, after_tag = line.rpartition(">")
    return after_tag if after_tag.isspace() else ""


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero")
    parser.enable(["fence", "code", "list", "blockquote", "heading"])
    parser.disable(["inline", "text_join"])
    parser.parse("> - a")  # it builds its tables on first use, which is not safe between threads
    return parser
