"""The parts of a completion: where its reasoning ends and its answer stands."""

import re
from dataclasses import dataclass

END_TOKENS = (
    "<|im_end|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|end|>",
    "<|return|>",
    "<｜end▁of▁sentence｜>",
    "<end_of_turn>",
    "</s>",
    "<eos>",
    "<pad>",
)
# An ending such as "<|im_end|>\n<pad>", spelled backwards so that matching takes linear time.
_ENDING_BACKWARDS = re.compile(
    "(?:" + "|".join([r"\s", *(re.escape(end[::-1]) for end in END_TOKENS)]) + ")*+"
)
_TAG_NAME = re.compile(r"[^\s<>/]+")  # think, but not <think>
_BOX = "\\boxed{"


def strip_end(text: str) -> str:
    """The text without trailing white space and end-of-turn tokens."""
    text = text.rstrip()
    ending = _ENDING_BACKWARDS.match(text[::-1]) if text.endswith(END_TOKENS) else None
    return text[: len(text) - ending.end()] if ending else text


def check_tag(name: str) -> None:
    if not isinstance(name, str) or not _TAG_NAME.fullmatch(name):
        raise ValueError(f"a tag is a bare name such as 'think', not {name!r}")


@dataclass(frozen=True, slots=True)
class Reply:
    """A completion in parts."""

    reasoning: str
    final: str
    """All that follows the reasoning, tags included. Empty if the reasoning never closes."""
    finished: bool
    """False if the reasoning never closes."""
    answers: tuple[str, ...]
    """The contents of each closed answer tag in `final`, in order."""


@dataclass(frozen=True)
class ReplyFormat:
    """Where the reasoning ends and the answer stands.

    Args:
        reasoning: The reasoning's tag, or `None` if the reply has no marked reasoning.
        answer: The answer's tag, or `None` if it has none.
        boxed: Whether the answer stands in `\\boxed{}`, inside the answer's tag if there is one.
        opened: Whether the chat template opens the reasoning. By default this is seen from the
            prompt.
    """

    reasoning: str | None = "think"
    answer: str | None = "answer"
    boxed: bool = False
    opened: bool | None = None

    def __post_init__(self) -> None:
        for tag in self.tags:
            check_tag(tag)
        if self.reasoning is not None and self.reasoning == self.answer:
            raise ValueError(f"the reasoning and the answer can't share the tag '{self.answer}'")
        if self.opened and self.reasoning is None:
            raise ValueError("opened=True needs a reasoning tag")

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(tag for tag in (self.reasoning, self.answer) if tag is not None)

    def opening(self, prompt: str | None) -> str:
        """The part of this format that the template or a prefill wrote for the model."""
        if self.reasoning and (
            self.opened or (self.opened is None and prompt and _left_open(self.reasoning, prompt))
        ):
            return f"<{self.reasoning}>"
        ending = (prompt or "").rstrip()
        tag = f"<{self.answer}>" if self.answer else ""
        return next(
            (start for start in (tag + _BOX, tag, _BOX) if start and ending.endswith(start)), ""
        )

    def _closed_by(self, prompt: str | None) -> bool:
        """Whether the prompt ends with the reasoning, as when a template turns thinking off."""
        if not self.reasoning or not prompt:
            return False
        before, closing, after = prompt.rpartition(f"</{self.reasoning}>")
        if not closing or after.strip():
            return False
        # A template puts a tag on a new line or after a marker.
        # An instruction mentions both within a sentence.
        lead, opening, inside = before.rpartition(f"<{self.reasoning}>")
        own_block = bool(opening) and lead.endswith(("\n", ">"))
        return own_block or inside.endswith(("\n", ">"))

    def split(self, completion: str, prompt: str | None = None) -> Reply:
        """Take a completion apart in linear time.

        All that stands before the last closing tag is reasoning.
        """
        final = self.opening(prompt) + strip_end(completion)
        if "<" not in final:
            return Reply("", final.strip(), True, ())
        reasoning = ""
        if self.reasoning:
            start, end = f"<{self.reasoning}>", f"</{self.reasoning}>"
            reasoning, _, rest = final.rpartition(end)
            if start in rest:
                return Reply(final.partition(start)[2].strip(), "", False, ())
            reasoning, final = reasoning.strip().removeprefix(start).strip(), rest
        answers: tuple[str, ...] = ()
        if self.answer:
            start = f"<{self.answer}>"
            closed = final.split(f"</{self.answer}>")[:-1]
            answers = tuple(
                piece.rpartition(start)[2].strip() for piece in closed if start in piece
            )
        return Reply(reasoning, final.strip(), True, answers)

    def write(
        self, answer: str, reasoning: str = "Working it out.", prompt: str | None = None
    ) -> str:
        """The completion that gives this answer in this format."""
        text = f"{_BOX}{answer}}}" if self.boxed else answer
        if self.answer:
            gap = "\n" if "\n" in text else ""  # a code fence must start its own line
            text = f"<{self.answer}>{gap}{text}{gap}</{self.answer}>"
        if self.reasoning:
            text = f"<{self.reasoning}>{reasoning}</{self.reasoning}>\n{text}"
        return text.removeprefix(self.opening(prompt))

    def instruction(self) -> str:
        """The sentence that asks a model for this format."""
        places = ["in \\boxed{}"] if self.boxed else []
        if self.answer:
            places.append(f"inside <{self.answer}></{self.answer}>")
        give = " ".join(["your final answer", *places])
        if self.reasoning:
            return f"Reason inside <{self.reasoning}></{self.reasoning}>, then give {give}."
        return f"Give {give}."


def _left_open(tag: str, prompt: str) -> bool:
    """Whether the prompt stops inside this tag, as opposed to mentioning it in an instruction."""
    before, found, after = prompt.rpartition(f"<{tag}>")
    if not found or f"</{tag}>" in after or any(end in after for end in END_TOKENS):
        return False
    return not after.strip() or before.endswith(("\n", ">"))
