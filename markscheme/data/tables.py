"""CSV and TSV as spreadsheets save them. A cell stays text, so `007` and `1/2` arrive as typed."""

import ast
import contextlib
import csv
import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

from markscheme.core.errors import UsageError
from markscheme.core.messages import is_message
from markscheme.core.row import fold
from markscheme.core.text import counted
from markscheme.data.columns import USUAL_NAMES
from markscheme.data.decimals import PlacedRow, with_decimal_points
from markscheme.data.limits import MAX_ROW, check_size, check_text

_HEADER_WITHIN = 30  # lines
_MAX_ROW_LINES = 1_000_000
_DELIMITERS = ",;\t|"
# What a model read or wrote, and ids, in which nothing is a number to rewrite.
_TEXTS = ("completion", "completions", "messages", "prompt", "question", "problem", "group")


class _Header(NamedTuple):
    lines_above: int
    delimiter: str
    cells: list[str]


def table_rows(
    file: TextIO, name: str, columns: Mapping[str, str] | None = None
) -> Iterator[PlacedRow]:
    """Each row under the header, with its place.

    `columns` maps our names to the file's, which help to tell the header and what a column holds.
    """
    columns = {fold(ours): fold(theirs) for ours, theirs in (columns or {}).items()}
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    lines = _lines(file, name)
    top = list(islice(lines, _HEADER_WITHIN))
    expected = {part for path in columns.values() for part in (path, path.split(".")[0])}
    header = _find_header(top, USUAL_NAMES | expected)
    if header is None:
        return
    rows = _rows_under(header, chain(top[header.lines_above :], lines), name)
    texts = {*_TEXTS, *(columns[ours] for ours in _TEXTS if ours in columns)}
    counts = {columns.get("tokens", "tokens")} - texts
    yield from with_decimal_points(rows, header.delimiter, texts=texts, counts=counts)


def _rows_under(header: _Header, lines: Iterator[str], name: str) -> Iterator[PlacedRow]:
    """`lines` starts with the header's."""
    names = [fold(cell).strip('"') for cell in header.cells]
    if repeated := [column for column, count in Counter(filter(None, names)).items() if count > 1]:
        raise UsageError(
            f"{name}, line {header.lines_above + 1}: the header has '{repeated[0]}' more than once"
        )
    # Spaces before a cell are kept, since they may be a program's indentation, unless the header is
    # typed that way.
    spaced = len(names) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    line = size = 0

    def body() -> Iterator[str]:
        """The reader pulls lines until a row ends, so a row of many lines is measured here."""
        nonlocal size
        for text in lines:
            size += len(text)
            check_size(size, name, line)
            if reader.line_num + header.lines_above - line >= _MAX_ROW_LINES:
                raise UsageError(
                    f"{name}, line {line}: "
                    f"the row is longer than the limit of {_MAX_ROW_LINES:,} lines"
                )
            yield text

    reader = csv.reader(body(), delimiter=header.delimiter, skipinitialspace=spaced, strict=True)
    width = max(index for index, column in enumerate(names, 1) if column)
    while True:
        line, size = header.lines_above + reader.line_num + 1, 0
        place = f"{name}, line {line}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise UsageError(
                f"{place}: {error}; a quote in this row may be unclosed or not doubled"
            ) from None
        if cells is None:
            return
        if (
            not any(map(str.strip, cells))
            or line == header.lines_above + 1
            or _is_header(cells, names)
        ):
            continue
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise UsageError(
                f"{place}: the row has {counted(len(cells), 'cell')} and the header has {width}; "
                f"a cell that holds {header.delimiter!r} or a line break must be in double quotes"
            )
        yield (
            place,
            {
                column: _value(column, cell)
                for column, cell in zip(names, cells, strict=False)
                if column
            },
        )


def _lines(file: TextIO, name: str) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_ROW + 1), ""), 1):
        check_text(line, name, number)
        yield line


def _find_header(top: list[str], expected: Collection[str]) -> _Header | None:
    """The line that names the most expected columns, or else the first as wide as those below."""
    best, best_rank = None, None
    for delimiter in _DELIMITERS:
        reader, rows, above = csv.reader(top, delimiter=delimiter), [], 0
        with contextlib.suppress(csv.Error):
            for cells in reader:
                if any(map(fold, (cell[:100] for cell in cells))):
                    rows.append(_Header(above, delimiter, cells))
                above = reader.line_num
        for index, row in enumerate(rows):
            filled = [fold(cell[:100]).strip('"') for cell in row.cells if cell.strip()]
            named = sum(cell in expected for cell in set(filled))
            fits = len(filled) > 1 and any(
                len(below.cells) == len(row.cells) for below in rows[index + 1 : index + 2]
            )
            rank = (named, fits, -row.lines_above, len(filled))
            if best_rank is None or rank > best_rank:
                best, best_rank = row, rank
    return best


def _is_header(cells: list[str], names: list[str]) -> bool:
    """Whether the header stands here again, as it does in files that were joined."""
    return len(cells) == len(names) > 1 and all(
        len(cell) < 100 and fold(cell) == name for cell, name in zip(cells, names, strict=True)
    )


def _value(column: str, cell: str) -> Any:
    """The cell's text, unless it is messages or a list of completions, in JSON or from pandas."""
    if column == "completions" or (
        column in ("prompt", "completion", "messages") and cell.startswith("[{")
    ):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(
                ValueError, SyntaxError, TypeError, RecursionError, MemoryError
            ):
                value = parse(cell)
                if isinstance(value, list) and (
                    column == "completions" or all(map(is_message, value))
                ):
                    return value
    return cell
