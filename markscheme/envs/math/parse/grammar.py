"""The upper half of the grammar: lists, relations, sets, brackets and units."""

import re
from itertools import product

from markscheme.envs.math.parse.arithmetic import Arithmetic, expression
from markscheme.envs.math.parse.numerals import NUMBER_WORDS
from markscheme.envs.math.parse.tokens import Kind, Token
from markscheme.envs.math.parse.units import unit_of
from markscheme.envs.math.parse.values import (
    INFINITY,
    REALS,
    ZERO,
    Based,
    Bracketed,
    Clock,
    Compound,
    Expr,
    Listing,
    Matrix,
    Op,
    OverLimit,
    Quantity,
    Ratio,
    Relation,
    SetOp,
    Sym,
    Unreadable,
    Value,
    Words,
    variables,
)

_MAX_PLUS_MINUS = 4
_MAX_UNIT_WORDS = 6
_RELATIONS = ("=", "≈", "≠", "<", "≤", ">", "≥", "∈", "∉")
_CLOSERS = {"(": (")", "]"), "[": ("]", ")"), "⟨": ("⟩",), "<": (">",)}
_CURRENCIES = ("¤", "£", "€", "¥", "₹")
_MARKS = ("degree", "percent")
_ARTICLES = ("a", "an", "the")
# After a number these change its value or take it back, so they can't be passed over as the name of a thing.
_NOT_A_NOUN = re.compile(
    "|".join(NUMBER_WORDS - {"quarter", "quarters"})
    + r"""|not|no|never|nor|but|if|unless|except|else|otherwise|maybe|perhaps|possibly|probably|either|is|was|isn
    |wrong|incorrect|false|than|least|most|root|power|factorial|doubled|tripled|halved|twice|divided|multiplied|itself
    |tens|(?:\w*illion(?:th)?|\w+teenth|\w+tieth|eleventh)s?|bn|[万亿千百]""",
    re.VERBOSE,
)
_PREPOSITIONS = ("below", "above", "under", "over", "off", "to")  # harmless only after a unit: "5 feet above ground"
_VERBS = ("is", "are", "was", "were", "be", "has", "have", "needs", "takes", "costs", "gets", "makes", "earns", "pays")


class Grammar(Arithmetic):
    """Reads a whole answer."""

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__(tokens)
        self.signs: tuple[str, ...] = ()  # what each ± of the current item stands for
        self.signs_read: list[str] = []

    def answer(self) -> Value:
        value = self.alternatives()
        if self.next.kind is not Kind.END:
            raise self.unexpected()
        return value

    def alternatives(self) -> Value:
        """Lists joined by "or". Each stays a list of its own if it solves a system, as `x = 1, y = 2` does."""
        groups, joiner = [self.items()], ","
        while sign := self.accept("or", ";"):
            joiner = "or" if sign == "or" else joiner
            groups.append(self.items())
        if len(groups) > 1 and any(len({*map(_subject, group)} - {None}) > 1 or _bounds(group) for group in groups):
            return Listing(tuple(_listed(group, ",") for group in groups), "or")
        return _listed([item for group in groups for item in group], joiner)

    def items(self) -> list[Value]:
        items = self.item()
        while self.accept(",", "and"):
            self.accept("and")
            if self.next.text == "or":
                break
            items += self.item()
        return items

    def item(self) -> list[Value]:
        """One value, or one for each way to choose its ± signs. The signs are linked if there is a ∓."""
        outer, start = (self.signs, self.signs_read), self.position
        self.signs, self.signs_read = (), []
        values = [self.relation()]
        if count := len(self.signs_read):
            if count > _MAX_PLUS_MINUS:
                raise OverLimit("it has too many ± signs")
            choices = [("-",) * count] if "∓" in self.signs_read else list(product("+-", repeat=count))[1:]
            for self.signs in choices:
                self.move_to(start)
                self.signs_read = []
                values.append(self.relation())
        self.signs, self.signs_read = outer
        return values

    def plus_or_minus(self, sign: str) -> str:
        upper = not self.signs or self.signs[len(self.signs_read)] == "+"
        self.signs_read.append(sign)
        return "+" if upper == (sign == "±") else "-"

    def relation(self) -> Value:
        sides, signs = [self.function_name() or self.sets()], []
        while sign := self.accept(*_RELATIONS):
            signs.append(sign)
            sides.append(self.sets())
        return Relation(tuple(sides), tuple(signs)) if signs else sides[0]

    def function_name(self) -> Sym | None:
        """`f(x)`, `Var(X)` or `P(X = 2)` before an equals sign. Anywhere else it is a product."""
        named = self.next.kind in (Kind.LETTER, Kind.WORD)
        if not named or self.tokens[self.position + 1].text not in ("(", "'", "^", "_"):
            return None
        ahead = self.tokens[self.position : self.position + 16]
        shape = "".join("w" if token.kind is not Kind.SIGN else token.text[0] for token in ahead)
        if match := re.match(r"w(?:'*|\^\{-w\}|_w)\(-?w+(?:[,=<>≤≥|∩∪]w)*\)(?=[=≈])", shape):
            return Sym("".join(self.take().text for _ in match[0]))
        return None

    def sets(self) -> Value:
        value = self.ratio()
        if not (sign := self.accept("∪", "∩", "∖", "-")):
            return value
        parts = [value, self.ratio()]
        while self.accept(sign):
            parts.append(self.ratio())
        return SetOp(tuple(parts), sign.replace("-", "∖"))

    def ratio(self) -> Value:
        parts = [self.quantity()]
        if isinstance(parts[0], Quantity) and self.next.kind is Kind.NUMBER:
            while self.next.kind is Kind.NUMBER and isinstance(parts[-1], Quantity):
                parts.append(self.quantity())
            return Compound(tuple(parts))
        while self.accept(":"):
            parts.append(self.quantity())
        return parts[0] if len(parts) == 1 else Ratio(tuple(map(expression, parts)))

    def quantity(self) -> Value:
        kind, text = self.next
        if kind is Kind.WORD or (text in ("a", "A") and self.tokens[self.position + 1].kind is Kind.WORD):
            return self.words()
        if kind is Kind.CLOCK:
            meridiem = re.sub("[^ap]", "", self.take().text.lower())
            return Clock(tuple(map(int, re.findall(r"\d+", text))), meridiem)
        if kind is Kind.BASED:
            digits, _, base = self.take().text.partition("_")
            return Based(digits.strip().lstrip("0") or "0", int(base.strip("{( )}")))
        unit: list[str | int] = [*self.currency()]
        amount = self.sum()
        if isinstance(amount, Expr) and (lifted := _without_mark(amount)):
            amount, unit = lifted[0], [*unit, lifted[1]]
        unit += self.unit_words()
        if unit and unit[0] in _PREPOSITIONS:
            raise Unreadable(f"'{unit[0]}' is out of place")
        return Quantity(amount, unit_of(unit)) if unit else amount

    def currency(self) -> list[str]:
        """A currency sign before a number, even behind a minus."""
        if self.next.text == "-" and (following := self.tokens[self.position + 1]).text in _CURRENCIES:
            self.rewrite(2, following, self.next)
        return [sign.replace("¤", "$")] if (sign := self.accept(*_CURRENCIES)) else []

    def unit_words(self) -> list[str | int]:
        words: list[str | int] = []
        while True:
            kind, text = self.next
            if kind is Kind.WORD or text in ("¢", "¤", "€", "/"):
                if _NOT_A_NOUN.fullmatch(text) or len(words) == _MAX_UNIT_WORDS:
                    raise self.unexpected()
                words.append(self.take().text.replace("¤", "$"))
            elif self.accept("⟮"):
                words.append(f"mod {self.take().text}")
                self.expect("⟯")
            elif words and self.accept("^"):
                power = self.label()
                if not re.fullmatch(r"-?[0-9]", power):
                    raise Unreadable("a unit has an odd power")
                words.append(int(power))
            elif not (words and self.accept(".", "*")):
                return words

    def words(self) -> Words:
        words = [self.take().text.lower()]
        while self.next.kind is Kind.WORD or (
            self.next.text == "-" and self.tokens[self.position + 1].kind is Kind.WORD
        ):
            words.append(self.take().text)
        if words[-1] in _VERBS and self.next.kind is not Kind.END:
            self.move_to(self.position - 1)
            self.rewrite(1, Token(Kind.SIGN, ":"))
            words.pop()
        if self.next.text in (":", "="):  # a label, as in "Maximum: 3"
            if not words or any(_NOT_A_NOUN.fullmatch(word) or word in _PREPOSITIONS for word in words):
                raise self.unexpected()
            self.rewrite(1, Token(Kind.SIGN, "="))
        return Words(" ".join(word for word in words if word not in (*_ARTICLES, "-")) or words[0])

    def structure(self) -> Value:
        outer, self.inside_bars = self.inside_bars, False
        opener = self.expect("{", "⦃", "⟦", "∅", "ℝ", *_CLOSERS)
        if opener in _CLOSERS:
            value = self.bracketed(opener)
        elif opener == "{":
            value = self.group()
        elif opener == "⦃":
            value = self.members("⦄")
        elif opener == "⟦":
            value = self.matrix()
        else:
            value = Listing((), "{}") if opener == "∅" else self.reals()
        self.inside_bars = outer
        return value

    def bracketed(self, opener: str) -> Value:
        read = self.sets if opener == "<" else self.relation
        items = [read()]
        while self.accept(",", ";"):
            items.append(read())
        brackets = opener + self.expect(*_CLOSERS[opener])
        if len(items) > 1:
            return Bracketed(tuple(items), "⟨⟩" if opener == "<" else brackets)
        if brackets not in ("()", "[]"):
            raise Unreadable("its brackets don't match")
        return _as_factor(items[0])

    def group(self) -> Value:
        """Plain braces group one value. Around none or several they are a set, typed without backslashes."""
        if self.next.text == "}" or self.at_set_builder():
            return self.members("}")
        items = [self.relation()]
        while self.accept(","):
            items.append(self.relation())
        self.expect("}")
        return _as_factor(items[0]) if len(items) == 1 else Listing(tuple(items), "{}")

    def at_set_builder(self) -> bool:
        """At `x | x > 0` or `x ∈ ℝ : x > 0`."""
        ahead = [token.text for token in self.tokens[self.position + 1 : self.position + 8]]
        ahead = ahead[2:] if ahead[:2] in (["∈", "ℝ"], ["∈", "R"]) else ahead
        return self.next.kind is Kind.LETTER and ahead[0] in ("|", ":") and any(sign in ahead for sign in _RELATIONS)

    def members(self, closer: str) -> Value:
        if self.accept(closer):
            return Listing((), "{}")
        if self.at_set_builder():
            while not self.accept("|", ":"):
                self.take()
            value = self.alternatives()
        else:
            value = self.alternatives()
            value = Listing(value.items if isinstance(value, Listing) and value.joiner != "{}" else (value,), "{}")
        self.expect(closer)
        return value

    def reals(self) -> Value:
        if not self.accept("^", "_"):
            return REALS
        if self.label() not in ("+", ">0"):
            raise Unreadable("it names an unknown part of the reals")
        return Bracketed((ZERO, INFINITY), "()")

    def matrix(self) -> Matrix:
        rows: list[list[Expr]] = [[expression(self.sum())]]
        while (sign := self.expect("&", "⏎", "⟧")) != "⟧":
            if sign == "⏎":
                rows.append([])
            rows[-1].append(expression(self.sum()))
        if len({len(row) for row in rows}) > 1:
            raise Unreadable("the rows of its matrix differ in length")
        return Matrix(tuple(entry for row in rows for entry in row), len(rows[0]))


def _listed(items: list[Value], joiner: str) -> Value:
    return items[0] if len(items) == 1 else Listing(tuple(items), joiner)


def _subject(item: Value) -> Value | None:
    return item.items[0] if isinstance(item, Relation) else None


def _bounds(group: list[Value]) -> bool:
    """Whether these are conditions that hold together, as in `x > 0 and x ≠ 1`."""
    return len(group) > 1 and all(isinstance(item, Relation) and "=" not in item.signs for item in group)


def _without_mark(value: Expr) -> tuple[Expr, str] | None:
    """Split a final ° or % from its amount. In a sum or a function it stays a factor."""
    if not isinstance(value, Op):
        return None
    if value.name in _MARKS:
        return value.args[0], value.name
    if value.name in ("neg", "mul", "inv") and (inner := _without_mark(value.args[-1])):
        others = value.args[:-1]
        if not any(map(_without_mark, others)) and not variables(value):
            return Op(value.name, (*others, inner[0])), inner[1]
    return None


def _as_factor(value: Value) -> Value:
    """Put back the ° or % of a value in brackets, as in `\\sin(30°)`."""
    if isinstance(value, Quantity) and isinstance(value.amount, Expr):
        for mark in _MARKS:
            if value.unit == {(mark, 1)}:
                return Op(mark, (value.amount,))
    return value
