"""JSON Lines and JSON, a row at a time, so that a huge array takes only one row's memory."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

from markscheme.core.errors import UsageError
from markscheme.data.json_layouts import rows_inside
from markscheme.data.limits import MAX_ROW, check_size, check_text

_CHUNK = 1 << 16
# White space, commas, and the byte-order marks of files that were joined with `cat`.
_BETWEEN_ROWS = re.compile(r"[\s,\ufeff]*")
_decode = json.JSONDecoder().raw_decode


class CutShort(UsageError):
    """The file stops in the middle of its last line, as one does that is still being written."""


class _Value(NamedTuple):
    place: str
    value: Any
    in_array: bool


def json_rows(file: TextIO, name: str) -> Iterator[tuple[str, Any]]:
    """Each top-level value, and each item of a top-level array, with its place."""
    return ((found.place, found.value) for found in _Reader(file, name).values())


def json_document_rows(file: TextIO, name: str) -> Iterator[tuple[str, Any]]:
    """As `json_rows`, but a file that is one object may hold a whole table."""
    values = _Reader(file, name).values()
    first = list(islice(values, 2))
    is_one_value = len(first) == 1 and not first[0].in_array
    table = rows_inside(first[0].value) if is_one_value else []
    if table:
        return ((f"{name}, row {number}", row) for number, row in enumerate(table, 1))
    return ((found.place, found.value) for found in chain(first, values))


class _Reader:
    """Feeds the standard library's decoder from a window on the file."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._window = ""
        self._start = 0  # of what is unread in the window
        self._line = 1
        self._ended = False

    def values(self) -> Iterator[_Value]:
        in_array, items = False, 0
        while self._skip_to_next():
            if self._window[self._start] == ("]" if in_array else "["):
                in_array, items = not in_array, 0
                self._start += 1
                continue
            items += 1
            place = f"{self._place()}, item {items}" if in_array else self._place()
            yield _Value(place, self._value(), in_array)
        if in_array:
            raise UsageError(f"{self._place()}: the file ends before its array is closed")

    def _skip_to_next(self) -> bool:
        """False at the end of the file."""
        while True:
            gap = _BETWEEN_ROWS.match(self._window, self._start)
            self._advance(gap.end() if gap else self._start)
            if self._start < len(self._window) or self._ended:
                return self._start < len(self._window)
            self._read_more()

    def _value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._window, self._start)
            except json.JSONDecodeError as error:
                # No token spans lines, so only a fault in the window's last line can be mended by
                # more.
                if self._ended or self._window.find("\n", error.pos) >= 0:
                    raise self._malformed(error) from None
                self._read_more()
            except RecursionError:
                raise UsageError(f"{self._place()}: the row is nested too deeply") from None
            except ValueError:
                digits = sys.get_int_max_str_digits()
                advice = f"a number has over {digits:,} digits; put it in quotes"
                raise UsageError(f"{self._place()}: {advice}") from None
            else:
                check_text(self._window[self._start : end], self._name, self._line)
                self._advance(end)
                return value

    def _advance(self, end: int) -> None:
        self._line += self._window.count("\n", self._start, end)
        self._start = end

    def _read_more(self) -> None:
        """The window doubles, so that a long row is decoded only a few times."""
        unread = self._window[self._start :]
        check_size(len(unread), self._name, self._line)
        more = self._file.read(max(_CHUNK, min(len(unread), MAX_ROW // 4)))
        self._window, self._start = unread + more, 0
        self._ended = not more

    def _malformed(self, error: json.JSONDecodeError) -> UsageError:
        unread, position = self._window[self._start :], error.pos - self._start
        check_text(unread[: position + 1], self._name, self._line)
        cause = error.msg.removesuffix(" at")
        if position and "\n" not in unread:
            return CutShort(f"{self._place()}: not valid JSON, and perhaps cut short ({cause})")
        in_row = json.JSONDecodeError(cause, unread, position)  # it counts the lines and columns
        where = f"column {in_row.colno}"
        if in_row.lineno > 1:
            where = f"line {self._line + in_row.lineno - 1}, {where}"
        return UsageError(f"{self._place()}: not valid JSON ({cause} at {where})")

    def _place(self) -> str:
        return f"{self._name}, line {self._line}"
