"""The markers with which models set off their reasoning and their turns, and finding them."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import NamedTuple

from markscheme.core.quoting import without_code, without_strings

# What opens reasoning, and what closes it. The first closer is the one that a model writes.
REASONING = {
    "<think>": ("</think>",),
    "<thinking>": ("</thinking>",),
    "<thought>": ("</thought>",),
    "[THINK]": ("[/THINK]",),  # Magistral
    "◁think▷": ("◁/think▷",),  # Kimi
    "<|open|>think<|sep|>": ("<|close|>think<|sep|>", "<|open|>response<|sep|>"),  # Kimi K3
    "<seed:think>": ("</seed:think>",),
    "<seed:cot_budget_reflect>": ("</seed:think>",),  # Seed writes it only while it reasons
    "<mm:think>": ("</mm:think>",),  # MiniMax
    "<|channel>thought": ("<channel|>",),  # Gemma
    # In gpt-oss's harmony format, only the final channel is the reply.
    "<|channel|>": ("<|end|><|start|>assistant<|channel|>final<|message|>", "<|channel|>final"),
    "<|START_THINKING|>": ("<|END_THINKING|>", "<|START_RESPONSE|>", "<|START_TEXT|>"),  # Cohere
    "<|begin_of_thought|>": ("<|end_of_thought|>", "<|begin_of_solution|>"),  # OpenThoughts
    # Inkling and Muse have channels too.
    "<|content_thinking|>": (
        "<|end_message|><|message_model|><|content_text|>",
        "<|content_text|>",
    ),
    "to=self<|message|>": ("<|eom|><|start|>assistant to=user<|message|>", "to=user<|message|>"),
}
REASONING_MARKERS = {*REASONING, *chain(*REASONING.values())}
END_TOKENS = (
    *("<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>"),
    *("<|end|>", "<|return|>", "<|call|>", "<|eom|>", "<|user|>", "<｜end▁of▁sentence｜>"),
    *("<end_of_turn>", "<turn|>", "<seed:eos>", "[|endofturn|]", "<end_of_utterance>"),
    *("<|END_RESPONSE|>", "<|END_TEXT|>", "<|END_OF_TURN_TOKEN|>"),
    *("<|close|>response<|sep|>", "<|close|>message<|sep|>", "</assistant>"),
    *("<|end_message|>", "<|content_model_end_sampling|>", "</s>", "<eos>", "<pad>"),
)
# In a format with channels these end only a message, and the turn may go on with another.
_MESSAGE_ENDS = ("<|end|>", "<|eom|>", "<|end_message|>")
CHANNEL_TOKENS = ("<|message|>", "<|message_model|>")
# This ends a reply too, but a prompt asks for it, so a `Pattern` must still see it.
_SOLUTION_END = "<|end_of_solution|>"
_NEW_TURNS = (
    *("<|im_start|>user", "<|im_start|>system", "<|start_header_id|>user", "<|start|>user"),
    *("<start_of_turn>user", "<|turn>user", "<seed:bos>user", "<｜User｜>", "<|USER_TOKEN|>"),
    *("<|system|>", "<|message_user|>", "[|user|]"),
)
_OWN_MESSAGES = ("<|start|>assistant", "<|message_model|>")
_OWN_TURNS = (
    *("<|im_start|>assistant", "<|start_header_id|>assistant<|end_header_id|>", "<|assistant|>"),
    *("<start_of_turn>model", "<|turn>model", "<seed:bos>assistant", "<｜Assistant｜>"),
    *("<|CHATBOT_TOKEN|>", "[|assistant|]", "[/INST]", *_OWN_MESSAGES),
    "<｜tool▁outputs▁end｜>",  # DeepSeek goes straight on after a tool's result
)

# The " <|constrain|>json<|message|>" that ends a channel's header
_REST_OF_HEADER = (
    r"(?:(?:(?<=channel\|>)|(?<=final))"
    r"[\w =.-]{0,99}+(?:<\|constrain\|>[\w ]{0,20}+)?<\|message\|>)?"
)
# The "<|start|>assistant" or "<|start|>python" of a further message in the same turn
_NEXT_MESSAGE = re.compile(r"\s*+<\|(?:start\|>(?!user|system)|channel\|>|message_model\|>)")
# "<|im_start|>user\n<tool_response>" or "<|start_header_id|>ipython", after an end token
_TOOL_TURN = re.compile(
    r"(?:<[^<>\s]{1,30}>\s{0,4}){0,2}"
    r"(?:(?:tool|ipython)\b|(?:user)?\s{0,4}<tool_response>"
    r"|<\|observation\|>|<｜tool▁output|\[TOOL_RESULTS])"
)
# An ending such as "<|im_end|>\n<pad>", spelled backwards so that matching takes linear time.
_ENDING_BACKWARDS = re.compile(
    "(?:" + "|".join([r"\s", *(re.escape(end[::-1]) for end in END_TOKENS)]) + ")*+"
)
# Harmony without its special tokens: "analysisWe add them.assistantfinalIt is 5."
_BARE_ANALYSIS = re.compile(r"analysis(?=[^\W_]|[\\$])")
_BARE_FINAL = re.compile(r"assistantfinal(?: json(?=[{\[]))?")
# Granite's "Here is my thought process: … Here is my response:". Other models say the first half
# before an ordinary reply, so it is not enough.
_GRANITE = re.compile(
    r"\s*+Here(?: is|'s) my thought process:(.*?)Here(?: is|'s) my response:", re.DOTALL
)
_ANALYSIS, _FINAL = "<|channel|>analysis<|message|>", "<|channel|>final<|message|>"
_WORDS_FIRST = ("analysis", _ANALYSIS, "Here", " Here", "\nHere")


class Mark(NamedTuple):
    """A marker in a text."""

    marker: str
    start: int
    end: int


class Markers:
    """The known markers, with a format's own reasoning tag and without its answer tag."""

    def __init__(self, reasoning: str | None, answer: str | None) -> None:
        own = {f"<{reasoning}>": (f"</{reasoning}>",)} if reasoning else {}
        self.closers_of = {**REASONING, **own}
        self.closers_of.pop(f"<{answer}>", None)
        self.closers = set(chain(*self.closers_of.values()))
        # Padding may come first, as in T5's output, so it ends nothing.
        ends = {*END_TOKENS, _SOLUTION_END} - {"<pad>", f"</{answer}>"}
        markers = {*self.closers_of, *self.closers, *ends, *_NEW_TURNS, *_OWN_TURNS}
        self._any = _one_of(markers)
        # A pattern with one first character is several times quicker, and most texts need no other.
        self._angled = _one_of(marker for marker in markers if marker.startswith("<"))

    def find(self, text: str) -> list[Mark]:
        """The markers that the text uses, as opposed to quoting them, in linear time."""
        # A search for one character is far quicker than any other, so those come first.
        if (
            "◁" in text
            or ("K" in text and "THINK]" in text)
            or ("|" in text and ("[|" in text or "<|message|>" in text))
        ):
            return _unquoted(self._any, text, 0, is_angled=False)
        return _unquoted(self._angled, text, text.find("<"), is_angled=True) if "<" in text else []

    def last_own_turn(self, text: str, opening: str) -> tuple[str, list[Mark]]:
        """The text and its marks, from the model's turn after the last tool's result.

        A log may hold a whole conversation as one text. A model stops at an end token, so only a
        result that follows one is a tool's. If the text stops there, the turn before is the last.

        Args:
            opening: What the template writes for the model at the start of each turn.
        """
        text = opening + text
        marks = self.find(text)
        if len(marks) < 2:
            return text, marks
        start = 0
        in_tool_turn = False
        for mark in marks:
            if in_tool_turn:
                in_tool_turn = mark.marker not in _OWN_TURNS
                start = start if in_tool_turn else mark.end
            elif mark.marker in END_TOKENS and _TOOL_TURN.match(text, mark.start):
                in_tool_turn = True
            elif mark.marker in _NEW_TURNS:
                break
        if not start:
            return text, marks
        text = opening + text[start:].lstrip().removeprefix(opening)
        return text, self.find(text)

    def within_turn(self, text: str, marks: list[Mark]) -> tuple[list[Mark], Mark]:
        """The marks of reasoning in the model's own turn, and the one that ends that turn."""
        kept: list[Mark] = []
        is_html = False
        for mark in marks:
            marker = mark.marker
            if marker in self.closers_of or marker in self.closers:
                kept.append(mark)
            elif marker in _OWN_TURNS:
                if marker not in _OWN_MESSAGES and text[: mark.start].strip():
                    return kept, mark
            elif marker in (*_MESSAGE_ENDS, "<|call|>") and _NEXT_MESSAGE.match(text, mark.end):
                continue
            elif marker == "</s>" and (is_html or text.find("<s>", 0, mark.start) >= 0):
                is_html = True  # it ends what is struck out
            else:
                return kept, mark
        return kept, Mark("", len(text), len(text))


markers_for = cache(Markers)  # so that a format's patterns are compiled once


def turn_ends(has_channels: bool) -> list[str]:
    """The tokens that show that a model has finished, and was not cut off between two messages."""
    return [end for end in END_TOKENS if not (has_channels and end in _MESSAGE_ENDS)]


def strip_end(text: str) -> str:
    """The text without trailing white space and end-of-turn tokens."""
    text = text.rstrip()
    if not (text.endswith((">", "]")) and text.endswith(END_TOKENS)):
        return text
    ending = _ENDING_BACKWARDS.match(text[::-1])
    return text[: len(text) - ending.end()] if ending else text


def with_markers_for_words(text: str, may_start_inside: bool) -> str | None:
    """The text with markers in place of the words that stand for them, if it may have such."""
    if not (text.startswith(_WORDS_FIRST) or (may_start_inside and "assistantfinal" in text)):
        return None
    if granite := _GRANITE.match(text):
        return f"{_ANALYSIS}{granite[1]}{_FINAL}{text[granite.end() :]}"
    if opening := _BARE_ANALYSIS.match(text):
        text = _ANALYSIS + text[opening.end() :]
    if "assistantfinal" not in text:
        return text if opening else None
    closers = list(_BARE_FINAL.finditer(without_strings(without_code(text))))
    if closers:
        text = text[: closers[-1].start()] + _FINAL + text[closers[-1].end() :]
    return text


def _unquoted(pattern: re.Pattern[str], text: str, position: int, *, is_angled: bool) -> list[Mark]:
    """Only the lines that hold a marker are searched for strings, since reasoning is long."""
    marks = []
    prose = without_code(text)
    # No marker starts after this, and the text that follows is often long.
    last = prose.rfind("<") if is_angled else len(prose)
    while position <= last and (first := pattern.search(prose, position)):
        if first.start() == 0 or prose[first.start() - 1] == "\n":  # so it is in no string
            marks.append(Mark(first[1], *first.span()))
            position = first.end()
            continue
        start = prose.rfind("\n", 0, first.start()) + 1
        line_end = prose.find("\n", first.start())
        position = len(prose) if line_end < 0 else line_end
        line = without_strings(prose[start:position])
        for found in pattern.finditer(line, first.start() - start):
            marks.append(Mark(found[1], start + found.start(), start + found.end()))
    return marks


def _one_of(markers: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(markers, key=lambda marker: (-len(marker), marker))
    return re.compile(f"({'|'.join(map(re.escape, longest_first))}){_REST_OF_HEADER}")
