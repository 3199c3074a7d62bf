"""Short answers that a reply marks with its format's tag or a box."""

from markscheme.core.boxes import box_contents
from markscheme.core.reply import Reply, ReplyFormat


def marked_answers(reply: Reply, format: ReplyFormat, *, strict: bool) -> list[str]:
    """Each marked answer outside the reasoning, in order.

    If `strict`, only those marked as the format asks.
    """
    if strict and format.answer and not reply.answers:
        return []
    answers = []
    for place in reply.answers or (reply.final,):
        boxed = box_contents(place)
        if boxed or (strict and format.boxed):
            answers += boxed
        # A format that marks nothing asks for the answer alone.
        elif reply.answers or (strict and place):
            answers.append(place)
    return answers
