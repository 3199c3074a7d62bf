"""A stream of samples in batches that never split a group."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import count

from markscheme.core.errors import UsageError
from markscheme.core.messages import content
from markscheme.data.read import Source, unmapped_rows
from markscheme.data.samples import Entry, Layout
from markscheme.data.tokens import TokenCounter, with_token_counts

BATCH_SIZE = 256
BATCH_CHARACTERS = 16 << 20
MAX_GROUP = 16_384


def read_batches(
    source: Source,
    layout: Layout | None = None,
    *,
    count_tokens: TokenCounter | None = None,
    group_ids: Iterator[int] | None = None,
    split_huge_groups: bool = False,
    size: int | None = None,
) -> Iterator[list[Entry]]:
    """Stream the samples in order.

    A group is consecutive rows with the same `group` or else the same prompt.

    Args:
        count_tokens: Counts the tokens of samples that have no count of their own.
        group_ids: Numbers the groups that have no id. Share one among sources to keep their ids
            apart.
        split_huge_groups: Split a group of over `MAX_GROUP` samples, which is otherwise refused.
        size: A batch ends with the group that brings it to this many samples.
    """
    batch: list[Entry] = []
    seen: set[Hashable] = set()
    characters = 0
    for group in _groups(source, layout or Layout(), group_ids or count(), split_huge_groups):
        group_id = group[0].sample.group
        full = len(batch) >= (size or BATCH_SIZE) or characters >= BATCH_CHARACTERS
        # An id that comes back starts a new group, which a suite can only tell if it is in a new
        # batch.
        if full or (group_id is not None and group_id in seen):
            yield _counted(batch, count_tokens)
            batch, seen, characters = [], set(), 0
        batch += group
        seen.add(group_id)
        characters += sum(map(_characters, group))
    if batch:
        yield _counted(batch, count_tokens)


def _groups(
    source: Source, layout: Layout, ids: Iterator[int], split_huge: bool
) -> Iterator[list[Entry]]:
    group: list[Entry] = []
    previous, group_id = None, None
    label = {"--label": layout.label} if layout.label else {}
    for place, row in unmapped_rows(source, {**layout.columns, **label}):
        for entry in layout.entries(place, row):
            key = _key(entry, place)
            if key is None or key != previous:
                if group:
                    yield group
                group, previous = [], key
                group_id = next(ids) if key and entry.sample.group is None else entry.sample.group
            elif len(group) == MAX_GROUP:
                if not split_huge:
                    raise UsageError(
                        f"{place}: over {MAX_GROUP:,} rows in a row have the same {key[0]}, "
                        "which is the limit for one group; "
                        "name a column that tells the groups apart with --column group=COLUMN"
                    )
                yield group
                group = []
            if entry.sample.group != group_id:
                entry.sample = replace(entry.sample, group=group_id)
            group.append(entry)
    if group:
        yield group


def _key(entry: Entry, row_place: str) -> tuple[str, Hashable] | None:
    """What the samples of one group share."""
    if entry.sample.group is not None:
        return "group", entry.sample.group
    if entry.sample.prompt:
        return "prompt", entry.sample.prompt
    return ("row", row_place) if entry.listed else None


def _characters(entry: Entry) -> int:
    sample = entry.sample
    cells = [sample.completion, *sample.row.values(), *map(content, sample.messages)]
    return sum(len(cell) for cell in cells if isinstance(cell, str))


def _counted(batch: list[Entry], count_tokens: TokenCounter | None) -> list[Entry]:
    if count_tokens:
        counted = with_token_counts([entry.sample for entry in batch], count_tokens)
        for entry, sample in zip(batch, counted, strict=True):
            entry.sample = sample
    return batch
