"""The lower half of the grammar: sums, products, powers and functions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction

from markscheme.envs.math.parse.numerals import FACTORS, numeral
from markscheme.envs.math.parse.tokens import FUNCTIONS, Kind, Token
from markscheme.envs.math.parse.values import (
    Bracketed,
    Expr,
    Matrix,
    Num,
    Op,
    OverLimit,
    Sym,
    UnknownNotation,
    Unreadable,
    Value,
    negative,
    op,
    over,
)

MAX_DEPTH = 32
_MAX_STEPS = 20_000  # each ± has its tokens read again
_END = Token(Kind.END, "")
_POSTFIX = {"!": "factorial", "°": "degree", "%": "percent"}
_FENCES = {"|": ("|", "abs"), "⌊": ("⌋", "floor"), "⌈": ("⌉", "ceil")}
_OPERAND_KINDS = (Kind.NUMBER, Kind.LETTER, Kind.FUNCTION, Kind.COMMAND)
_OPERAND_SIGNS = frozenset("({[√⌊⌈⟦∠")
_VARIADIC = ("min", "max", "gcd", "lcm")
_ACCENTS = ("vec", "hat", "overline", "overrightarrow", "tilde", "mathcal", "triangle")


def expression(value: Value) -> Expr:
    """The value, which is about to be calculated with."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, Matrix):
        raise UnknownNotation("it calculates with matrices")
    raise Unreadable("it calculates with something that is not a number")


class Arithmetic(ABC):
    """A recursive-descent parser. Each method reads the thing that it is named after."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = [*tokens, _END, _END]  # two, so that looking one ahead is always safe
        self.depth = self.steps = 0
        self.move_to(0)
        self.inside_bars = False

    @abstractmethod
    def structure(self) -> Value:
        """Whatever starts with a bracket."""

    @abstractmethod
    def plus_or_minus(self, sign: str) -> str:
        """Which of + and - the sign ± or ∓ stands for in this reading."""

    def move_to(self, position: int) -> None:
        self.position, self.next = position, self.tokens[position]

    def rewrite(self, count: int, *tokens: Token) -> None:
        """Put these tokens in place of the next `count`."""
        self.tokens[self.position : self.position + count] = tokens
        self.move_to(self.position)

    def take(self) -> Token:
        token = self.next
        if token is _END:
            raise Unreadable("it stops short")
        self.position += 1
        self.next = self.tokens[self.position]
        self.steps += 1
        if self.steps > _MAX_STEPS:
            raise OverLimit("it has too many ± signs")
        return token

    def accept(self, *texts: str) -> str:
        """Take the next token if it is one of these."""
        return self.take().text if self.next.text in texts else ""

    def expect(self, *texts: str) -> str:
        if not (text := self.accept(*texts)):
            raise self.unexpected()
        return text

    def unexpected(self) -> Unreadable:
        return Unreadable(f"'{self.next.text}' is out of place" if self.next.text else "it stops short")

    def nested(self, read: Callable[[], Value]) -> Value:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise OverLimit(f"it is nested more than {MAX_DEPTH} deep")
        value = read()
        self.depth -= 1
        return value

    def sign(self) -> str:
        sign = self.accept("+", "-", "±", "∓")
        return self.plus_or_minus(sign) if sign in ("±", "∓") else sign

    def sum(self) -> Value:
        terms = [self.product()]
        while self.next.text in ("+", "-", "±", "∓") and isinstance(terms[0], Expr | Matrix):
            terms.append(self.product())
        return terms[0] if len(terms) == 1 else Op("add", tuple(map(expression, terms)))

    def product(self) -> Value:
        factors = [self.signed()]
        while True:
            if self.accept("*"):
                factors.append(self.signed())
            elif self.next.text == "/" and self.tokens[self.position + 1].kind is not Kind.WORD:
                self.take()
                factors.append(op("inv", expression(self.signed())))
            elif self.accept("mod"):
                return op("mod", expression(_multiply(factors)), expression(self.power()))
            elif self.at_factor():
                factors.append(self.power())
            else:
                return _multiply(factors)

    def at_factor(self) -> bool:
        """Whether a factor follows with no sign before it. Two numbers side by side are not a product."""
        kind, text = self.next
        if kind is Kind.NUMBER:
            return self.tokens[self.position - 1].kind not in (Kind.NUMBER, Kind.MIXED)
        return kind in _OPERAND_KINDS or text in _OPERAND_SIGNS or (text == "|" and not self.inside_bars)

    def signed(self) -> Value:
        if not (sign := self.sign()):
            return self.power()
        value = self.nested(self.signed)
        if sign == "+":
            return value
        return _multiply([Num(Fraction(-1)), value]) if isinstance(value, Matrix) else negative(expression(value))

    def power(self) -> Value:
        return self.suffixed(self.nested(self.operand))

    def suffixed(self, value: Value) -> Value:
        if self.next.text in _POSTFIX:
            name = _POSTFIX[self.take().text]
            name = "factorial2" if name == "factorial" and self.accept("!") else name
            return self.nested(lambda: self.suffixed(op(name, expression(value))))
        if self.accept("^"):
            return op("pow", expression(value), expression(self.nested(self.exponent)))
        if self.next.text in FACTORS:
            scale = Fraction(FACTORS[self.take().text])
            scaled: Expr = op("mul", expression(value), Num(scale))
            if isinstance(value, Num) and scale % 10 == 0:  # "2 million" is worked out, and "47 dozen" is not
                scaled = Num(value.value * scale)
            return self.nested(lambda: self.suffixed(scaled))
        return value

    def exponent(self) -> Value:
        if self.accept("-"):
            return negative(expression(self.nested(self.exponent)))
        value = self.bare_operand()
        return self.suffixed(value) if self.next.text == "^" else value

    def bare_operand(self) -> Expr:
        """An operand that doesn't reach for a fraction after it: `x^2\\frac12` holds no mixed number."""
        return numeral(self.take().text) if self.next.kind is Kind.NUMBER else expression(self.nested(self.operand))

    def argument(self) -> Expr:
        """What a command takes: a group or one character, as in `\\frac12`."""
        kind, text = self.next
        if kind is Kind.NUMBER and len(text) > 1 and text.isdigit():
            self.rewrite(1, Token(kind, text[0]), Token(kind, text[1:]))
        return self.bare_operand()

    def operand(self) -> Value:
        kind, text = self.next
        if kind is Kind.SIGN and text not in ("√", "∠", *_FENCES):
            return self.structure()
        if kind not in (*_OPERAND_KINDS, Kind.MIXED, Kind.SIGN):
            raise self.unexpected()
        self.take()
        if kind is Kind.NUMBER:
            return self.number(text)
        if kind is Kind.MIXED:
            return _mixed(*map(int, re.findall(r"\d+", text)))
        if kind is Kind.LETTER:
            return self.letter(text)
        if kind is Kind.FUNCTION:
            return self.function(text)
        if kind is Kind.COMMAND or text == "∠":
            return self.command(text)
        return self.root() if text == "√" else self.fenced(*_FENCES[text])

    def number(self, text: str) -> Expr:
        value = numeral(text)
        if text.isdigit() and self.next == (Kind.COMMAND, "frac"):
            start = self.position
            match self.nested(self.operand):
                case Op("mul", (Num(top), Op("inv", (Num(bottom),)))) if (
                    top.denominator == bottom.denominator == 1 and 0 < top < bottom and self.next.text != "^"
                ):
                    return _mixed(int(text), int(top), int(bottom))
            self.move_to(start)
        return value

    def letter(self, name: str) -> Sym:
        """A variable with its subscript and primes. `f(x)` and `g(x)` are names too, and `h(x)` is a product."""
        is_function = name in ("f", "g")
        if self.accept("_"):
            name += f"_{self.label()}"
        while self.accept("'"):
            name += "'"
        return Sym(f"{name}({self.label('(', ')')})" if is_function and self.next.text == "(" else name)

    def label(self, opener: str = "{", closer: str = "}") -> str:
        """The text of a group, or else of one token, that is part of a name."""
        if not self.accept(opener):
            return self.take().text
        parts, depth = [], 1
        while depth := depth + (self.next.text == opener) - (self.next.text == closer):
            parts.append(self.take().text)
        self.take()
        return "".join(parts)

    def command(self, name: str) -> Expr:
        if name == "frac":
            return over(self.argument(), self.argument())
        if name == "binom":
            return op("binom", self.argument(), self.argument())
        if name not in (*_ACCENTS, "∠"):
            raise UnknownNotation(f"it uses \\{name}")
        letters = self.label()
        while self.next.kind is Kind.LETTER and self.next.text.isupper() and name in ("∠", "triangle"):
            letters += self.take().text
        return Sym(f"{name} {letters}")

    def root(self) -> Expr:
        degree: Expr = Num(Fraction(2))
        if self.accept("["):
            degree = expression(self.sum())
            self.expect("]")
        radicand = negative(self.bare_operand()) if self.accept("-") else self.bare_operand()
        return op("root", radicand, degree)

    def fenced(self, closer: str, name: str) -> Expr:
        outer, self.inside_bars = self.inside_bars, closer == "|"
        value = expression(self.sum())
        self.inside_bars = outer
        self.expect(closer)
        return op(name, value)

    def function(self, name: str) -> Expr:
        base = []
        if name == "log" and self.accept("_"):
            last = self.tokens[self.position + 1].kind is Kind.END  # `\log_28` is the logarithm of 8
            base.append(self.argument() if last else self.bare_operand())
        exponent = expression(self.nested(self.exponent)) if self.accept("^") else None
        if exponent == Num(Fraction(-1)) and f"arc{name}" in FUNCTIONS:
            name, exponent = FUNCTIONS[f"arc{name}"], None
        if self.next.text in ("(", "{", "["):
            inside = self.nested(self.structure)
        else:  # `\sin 2x \cos x` is sin(2x) times cos(x)
            factors = [self.signed()]
            while self.at_factor() and self.next.kind is not Kind.FUNCTION and self.next.text not in ("(", "√"):
                factors.append(self.power())
            inside = _multiply(factors)
        arguments = inside.items if name in _VARIADIC and isinstance(inside, Bracketed) else (inside,)
        value = op(name, *map(expression, arguments), *base)
        return op("pow", value, exponent) if exponent else value


def _mixed(whole: int, top: int, bottom: int) -> Num:
    if not 0 < top < bottom:
        raise Unreadable("two numbers stand side by side")
    return Num(whole + Fraction(top, bottom))


def _multiply(factors: list[Value]) -> Value:
    if len(factors) == 1:
        return factors[0]
    matrix = next((factor for factor in factors if isinstance(factor, Matrix)), None)
    scalars = tuple(expression(factor) for factor in factors if factor is not matrix)
    if matrix:
        return Matrix(tuple(op("mul", *scalars, entry) for entry in matrix.items), matrix.columns)
    return Op("mul", scalars)
