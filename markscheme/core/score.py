"""What an environment answers."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

Status = Literal["ok", "gated", "skipped", "error"]
_STATUSES = get_args(Status)


@dataclass(frozen=True, slots=True, repr=False)
class Score:
    """A reward that explains itself. `value` is `None` when the status is `skipped` or `error`."""

    value: float | None
    _: KW_ONLY
    correct: bool | None = None
    """`None` from an environment that doesn't judge correctness."""
    status: Status = "ok"
    reason: str = ""
    extracted: str | None = None
    """The part of the completion that was judged."""
    terms: Mapping[str, "Score"] = field(default_factory=dict)
    weight: float = 1.0
    """Set by the enclosing suite. `value` is before weighting."""
    _crashed: bool = field(default=False, compare=False)
    """Whether the reward raised or gave no usable number, as opposed to reporting an error."""

    def __post_init__(self) -> None:
        if self.status not in _STATUSES:
            raise ValueError(f"status is one of {', '.join(_STATUSES)}, not {self.status!r}")

    @classmethod
    def error(cls, reason: str) -> "Score":
        """Our side failed. A completion that is merely wrong or unreadable is not an error."""
        return cls(None, status="error", reason=reason)

    @classmethod
    def verdict(cls, correct: bool, reason: str = "", extracted: str | None = None) -> "Score":
        """1 for a right answer and 0 for a wrong one."""
        return cls(float(correct), correct=correct, reason=reason, extracted=extracted)

    def walk(self) -> Iterator[tuple[str, "Score"]]:
        """Every term at any depth, parents first, under its dotted name."""
        for name, term in self.terms.items():
            yield name, term
            for inner_name, inner in term.walk():
                yield f"{name}.{inner_name}", inner

    def __repr__(self) -> str:
        defaults: dict[str, object] = {
            "correct": None,
            "status": "ok",
            "weight": 1.0,
            "reason": "",
            "extracted": None,
            "terms": {},
        }
        shown = [
            f"{name}={getattr(self, name)!r}"
            for name in defaults
            if getattr(self, name) != defaults[name]
        ]
        return f"Score({', '.join([repr(self.value), *shown])})"

    def __str__(self) -> str:
        lines = [self._headline()]
        for path, term in self.walk():
            lines.append(
                f"{'  ' * (path.count('.') + 1)}{path.rpartition('.')[2]}: {term._headline()}"
            )
        return "\n".join(lines)

    def _headline(self) -> str:
        words = (
            []
            if self.value is None
            else [f"{self.value:g}" + (f" × {self.weight:g}" if self.weight != 1 else "")]
        )
        if self.status != "ok":
            words.append(self.status)
        elif self.correct is not None:
            words.append("correct" if self.correct else "wrong")
        return " ".join(words) + (f" ({self.reason})" if self.reason else "")
