"""Decides where in a reply the answer stands: in a tag, in a box or in prose."""

from markscheme.core.boxes import boxes
from markscheme.core.reply import ReplyFormat
from markscheme.core.sample import Sample
from markscheme.envs.math.extract import cues, prose
from markscheme.envs.math.extract.cues import NoAnswer
from markscheme.envs.math.extract.places import last_answer, tags
from markscheme.envs.math.extract.wanted import Wanted

_USUAL_FORMAT = ReplyFormat()
_NO_BOX = "no answer stands in \\boxed{}"


def find_answer(sample: Sample, format: ReplyFormat | None, wanted: Wanted, *, strict: bool) -> str:
    """The committed answer, or `NoAnswer` is raised. With `strict` it stands where asked."""
    layout = format or _USUAL_FORMAT
    reply = layout.split(sample.completion, sample.prompt)
    if not reply.finished:
        raise NoAnswer("the reasoning never closes")
    text = reply.final

    tagged = tags(text, layout.answer) if layout.answer else []
    if tagged:
        read = _in_box if strict and layout.boxed else _in_tag
        return last_answer(text, tagged, wanted, read=lambda content: read(content, wanted))
    if not strict:
        return _anywhere(text, wanted, truncated=bool(sample.truncated))
    if format is None:
        return _in_box(text, wanted, missing=f"{_NO_BOX} or <answer></answer>")
    if format.answer:
        raise NoAnswer(f"no answer stands in <{format.answer}></{format.answer}>")
    return _in_box(text, wanted)


def _in_box(text: str, wanted: Wanted, missing: str = _NO_BOX) -> str:
    found = boxes(text)
    if not found:
        raise NoAnswer(missing)
    return last_answer(text, found, wanted)


def _in_tag(content: str, wanted: Wanted) -> str:
    if content.removeprefix("-").isdecimal():  # the usual case needs no search
        return content
    return _anywhere(content, wanted, truncated=False)


def _anywhere(text: str, wanted: Wanted, truncated: bool) -> str:
    """The last box, unless the prose after it gives another answer. With no box, the prose."""
    found = boxes(text)
    if not found:
        return prose.answer_without_box(text, wanted, truncated)
    rest = text[found[-1].end :]
    if found[-1].closed and len(rest) > cues.SHORTEST_REMARK:
        later = prose.answer_after_box(rest, wanted, truncated)
        if later:
            return later
    return last_answer(text, found, wanted)
