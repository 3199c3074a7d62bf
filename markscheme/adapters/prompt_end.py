"""Finding where a prompt ends in a query: the prompt's and the completion's tokens, decoded."""

import unicodedata
from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate

_ANCHOR = 16  # characters; a match of this length is no accident


def completion_of(query: str, prompt: str) -> str:
    """What follows the prompt, which may have been cut from the left or respelled.

    Raises:
        ValueError: The query doesn't hold the prompt's end.
    """
    if query.startswith(prompt):
        return query[len(prompt) :]
    pieces = [_plain(char) for char in query]
    plain_end = _prompt_end("".join(pieces), "".join(map(_plain, prompt)))
    plain_starts = list(accumulate(map(len, pieces), initial=0))
    completion = query[bisect_left(plain_starts, plain_end) :]
    closing_spaces = prompt[len(prompt.rstrip()) :]
    return completion.removeprefix(closing_spaces)


@lru_cache(maxsize=65536)
def _plain(char: str) -> str:
    """Without what tokenizing may change: spaces, case, Unicode form, a character cut in two."""
    folded = unicodedata.normalize("NFKD", char).casefold()
    return "".join(folded.split()).replace("\ufffd", "")


def _prompt_end(query: str, prompt: str) -> int:
    overlap = _overlap(prompt, query)
    if overlap >= min(_ANCHOR, len(prompt)):
        return overlap
    if overlap and query[:_ANCHOR] not in prompt:  # only a few tokens were kept
        return overlap

    # The middle was changed, as by an image's tokens. Earlier turns may end as the prompt does,
    # so the query is searched for that ending as often as the prompt holds it.
    ending = prompt[-_ANCHOR:]
    in_prompt = in_query = -1
    while in_prompt + len(ending) < len(prompt):
        in_prompt = prompt.find(ending, in_prompt + 1)
        in_query = query.find(ending, in_query + 1)
        if in_query < 0:
            raise ValueError(
                "the query doesn't hold the end of its prompt, "
                "so the completion can't be told from it"
            )
    return in_query + len(ending)


def _overlap(first: str, second: str) -> int:
    """The length of the longest end of `first` that starts `second`."""
    length = min(len(first), len(second))
    while True:
        end = first[len(first) - length :]
        start = second[:length]
        if end == start:
            return length
        # Trying each shorter length in turn would take quadratic time on repetitive text.
        length = _longest_possible_overlap(end, start)


def _longest_possible_overlap(end: str, start: str) -> int:
    """An overlap stands somewhere in both texts, so a binary search rules out most lengths."""

    def too_long(length: int) -> bool:
        return start[:length] not in end or end[-length:] not in start

    return bisect_left(range(1, len(end)), True, key=too_long)
