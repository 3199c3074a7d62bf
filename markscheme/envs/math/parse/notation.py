"""Rewrites LaTeX, Unicode and plain text into one notation, with one spelling for each symbol."""

import re
import unicodedata
from collections.abc import Callable

from markscheme.envs.math.parse.numerals import SPELLED, spelled

WORD_MARK = "\ue000"
"""Stands before each run of letters that was set as text, so that it is not taken for a product of variables."""

_GREEK = "alpha beta gamma delta epsilon theta kappa mu nu xi pi rho sigma tau phi chi psi omega eta"
# Each symbol, then the commands that mean it.
_SYMBOLS = r"""
    * cdot times ast bullet, / div slash, ± pm, ∓ mp, ≤ le leq leqslant leqq, ≥ ge geq geqslant geqq, < lt, > gt,
    ≠ ne neq, ≈ approx simeq, = equiv, ∈ in, ∉ notin, ∪ cup bigcup cupdot sqcup, ∩ cap, ∖ setminus backslash,
    ∅ emptyset varnothing, ∞ infty infin, ° circ degree textdegree, : colon, | mid vert lvert rvert, √ sqrt surd,
    ⌊ lfloor, ⌋ rfloor, ⌈ lceil, ⌉ rceil, ⟨ langle, ⟩ rangle, ⦃ { lbrace, ⦄ } rbrace, [ lbrack, ] rbrack, % %,
    ¤ $ textdollar, £ pounds, € euro, … ldots dots cdots, ⏎ \ cr, λ lambda, φ varphi, ε varepsilon, l ell, ∠ angle,
    ⇒ implies Rightarrow Longrightarrow therefore,
    \frac dfrac tfrac cfrac nicefrac, \binom dbinom tbinom, \overline bar, \mod bmod
"""
_SILENT = "left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr displaystyle textstyle"
_SILENT += " rm bf it mathrm mathbf ! ( ) [ ]"
_COMMANDS = {name: entry.split()[0] for entry in _SYMBOLS.split(",") for name in entry.split()[1:]}
_COMMANDS |= {name: unicodedata.lookup(f"greek small letter {name}") for name in _GREEK.split()}
_COMMANDS |= {name.title(): _COMMANDS[name].upper() for name in ("delta", "theta", "phi", "omega", "lambda")}
_COMMANDS |= dict.fromkeys(_SILENT.split(), "") | dict.fromkeys([*",;: ", "quad", "qquad", "thinspace"], " ")
_COMMANDS |= {"lor": " or ", "vee": " or ", "land": " and ", "wedge": " and ", "forall": " for all "}
_COMMAND = re.compile(r"\\(?:(?:left|right)\s*\.|([a-zA-Z]+|.))")

_CHARACTERS = str.maketrans(
    dict(zip("−–—‐‑×·⋅∙∗÷⁄∕⩽≦⩾≧∶∣ºø˚′’。、≡", "-----*****///≤≤≥≥:|°∅°''.,=", strict=True))
    | {"∛": "√[3]", "∜": "√[4]", "℃": "°C", "℉": "°F", "或": " or ", "和": " and ", "\u200b": ""}
    | {letter: rf"\mathbb{{{unicodedata.normalize('NFKC', letter)}}}" for letter in "ℝℤℕℚℂ"}
    | {"ℓ": "l", WORD_MARK: ""}
)
_SCRIPTS = re.compile("([⁰¹²³⁴-⁹⁺⁻ⁿ]+)|([₀-₉ₙ]+)|([¼-¾⅐-⅞])|([①-⑨]+)")
_FONT = re.compile(
    r"\\(text(?:bf|it|rm|sf|tt|normal)?|[mh]box|emph|math(?:rm|bf|it|sf)|boldsymbol|bm|operatorname|boxed|fbox"
    r"|underline)\s*\{((?:[^{}]|\{[^{}]*\})*)\}"
)
_LETTERS = re.compile(r"(?<![\\a-zA-Z0-9\ue000])[a-zA-Z]+")
_MOST_FONT_LAYERS = 4
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"

_Rule = tuple[str, re.Pattern[str], str | Callable[[re.Match[str]], str]]


def _rule(trigger: str, pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> _Rule:
    """A rewrite, which is tried only on text that holds `trigger`."""
    return trigger, re.compile(pattern.replace("~", f"[ {WORD_MARK}]*+")), replacement


_BEFORE_COMMANDS = [
    _rule("{,}", r"(?<=\d)\{,\}(?=\d{3}(?!\d))", ""),
    _rule("{,}", r"(?<=\d)\{,\}(?=\d)", "."),
    _rule(r",\!", r"(?<=\d),\\! ?(?=\d{3}(?!\d))", ""),
    _rule(r"\,", r"(?<=\d),\\,(?=000)", ""),
    _rule(r"\not", r"\\not ?(=|\\in\b)", lambda match: "≠" if match[1] == "=" else "∉"),
    _rule("{", r"\\(?:hspace|color|textcolor)\{[^{}]*\}", " "),
    _rule(r"\\", r"\\\\ ?\[[\d.]+ ?(?:pt|mm|em|ex)\]", r"\\\\"),
    _rule(r"\dot", r"(?<=[\d.])\\dot ?\{?(\d)\}?(?:(\d*)\\dot ?\{?(\d)\}?)?", r"\\overline{\1\2\3}"),
    _rule(
        r"\begin",
        r"(?:\\left\\\{ ?\\begin\{array\}\{l\}|\\begin\{(?:cases|aligned|gathered)\})(.*?)(?:\\\\ ?)?\\end\{\w+\}",
        lambda match: match[1].replace("\\\\", ",").replace("&=", "="),
    ),
    _rule(r"\begin", r"\\begin\{(?:[pbB]?matrix|smallmatrix|array\} ?\{[lcr| ]*)\}", "⟦"),
    _rule(r"\end", r"(?:\\\\ ?)?\\end\{(?:[pbB]?matrix|smallmatrix|array)\}", "⟧"),
    _rule(r"\begin", r"\\(begin|end)\{([a-zA-Z]+)\}", r"\\\1\2 "),
    _rule(r"\mathbb", r"\\mathbb ?\{? ?([RZNQC])(?: ?\})?", lambda match: "ℝℤℕℚℂ"["RZNQC".index(match[1])]),
]
_AFTER_COMMANDS = [
    _rule("**", r"^\*\*(.+)\*\*$", r"\1"),
    _rule("⇒", r"^[^=]*=.*⇒(?=[^⇒=]*=)", ""),  # working that ends in an equation
    _rule("=", rf"^\\(?:lim|sum|prod|int|det)(?![a-z])(?:[^=<>≤≥{{}}]|{_GROUP})*+=", ""),  # it names what was asked for
    _rule(r"\frac", r"\\frac\{ ?d ?([a-zA-Z])\}\{ ?d ?[xt]\}(?= ?=)", r"\1'"),
    _rule("^", r"(?<=\d)\^(?:o\b|\{o\})", "°"),
    _rule(" (", r"(?<=[\d%]) \(([\d./]+ ?%?)\)$", r" or \1"),  # one value in two forms, as in 3/4 (75%)
    _rule("**", r"\*\*", "^"),
    _rule("=", r"<=|>=|==|(?<= )!=", lambda match: {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}[match[0]]),
    _rule("/-", r"\+/-", "±"),
    _rule("...", r"\.\.\.", "…"),
    _rule("°", r"(?:\{\})?\^ ?(?:°|\{ ?° ?\})", "°"),
    _rule("°", r"°~([CF])\b", lambda match: " degree " + {"C": "celsius", "F": "fahrenheit"}[match[1]]),
    _rule("\\", r"(?<=[ℝ)\]]) *\\?(?=⦃)", "∖"),
    _rule(r"\choose", r"\{([^{}]*)\\choose([^{}]*)\}", r"\\binom{\1}{\2}"),
    _rule(r"\over", r"\{([^{}]*)\\over\b([^{}]*)\}", r"\\frac{\1}{\2}"),
    _rule("mod", r"(?:\\pmod ?\{? ?|\(~\\?mod +)(\d+) ?[})]?", r" ⟮\1⟯"),
    _rule(" U ", r"(?<=[)\]⦄]) U (?=[(\[⦃])", "∪"),
    _rule("</su", r"<su([pb])>([^<>]*)</su\1>", lambda match: f"{'^' if match[1] == 'p' else '_'}{{{match[2]}}}"),
    _rule("x", r"(?<=\d)(?: x (?=\d)| ?x ?(?=10\^))", "*"),
    _rule("log", r"log(2|10)(?=\()", r"log_{\1}"),
    _rule("C", r"\bC(?:\((\w+), ?(\w+)\)|_\{?(\w+)\}?\^(?:\{(\w+)\}|(\w)))", r"\\binom{\1\3}{\2\4\5}"),
    _rule("(", r"(?:^|(?<=, ))[A-Z] ?(?=\([^()]*,[^()]*\)(?:$|,))", ""),  # the name of a point
    _rule(")_", r"\(([0-9A-F]+)\)(?=_)", r"\1"),
    _rule(".", r"(?:(?<=sq)|(?<=cu)|(?<=[\d}])(?=\.[])]))\.", " "),
    _rule("]", r"^\]([^][]+)(?=[][]$)", r"(\1"),  # ]0, 1[ is French for (0, 1)
    _rule("[", r"\[$", ")"),
    _rule("or", r"\(~or (.*)\)~$", r" or \1"),
]
_DOMAIN = r"∈~[ℝℤℕℚℂRZN](?:[_^](?:\{[^{}]*\}|[+*0]))*"
_NAMES = r"~[a-zA-Z]\b(?:~(?:,|and\b)~[a-zA-Z]\b){0,5}"
_KIND = r"(?:~(?:all|any|some|every|each|an?|is|are|arbitrary|positive|real|(?:integer|number|constant)s?)\b){1,6}"
_QUALIFIER = _rule(
    "",
    rf"(?<=[^ ,;|:⦃]) *[,;]?~\(?~(?:(?:for|where|with)\b(?:{_KIND})?(?:{_NAMES}(?:~{_DOMAIN}|{_KIND})?)?"
    rf"|(?<=[ ,;(\ue000]){_NAMES}~∈~[ℤZ])~\)?(?=~(?:$|[,;.]|and\b|or\b))",
    " ",
)
_PHRASES = [
    _rule("", r"(?i)\b(?:no~(?:real)?~(?:solution|root)s?|(?:the)?~empty~set|^~none~$)\b", "∅"),
    _rule("", r"(?i)\ball~real(?:s|~numbers)\b", "ℝ"),
    _rule("", r"(?i)\b(?:does~not~exist|dne)\b", "undefined"),
    _rule("", r"(?i)\bper~cent\b", "percent"),
    _rule("", r"(?i)(?<=\d)~and~a~half\b", " 1/2"),
    _rule("", r"(?i)(?<=\d)(?:\^\{?)?~(?:st|nd|rd|th)\b(?: ?\})?", ""),
    _rule("", r"(?i)(?<=[\dA-F])~\(?(?:in )?~base[ -]~(\d+)\)?", r"_{\1}"),
    _rule("", r"(?i)^~(?:approximately|approx\.|about|exactly|an(?= [a-z]{3})) ", ""),
    _rule("times", r"(?<=\d)~times~(?=\d)", "*"),
    _rule("divided", r"\bdivided~by\b", "/"),
    _rule("root", r"\b(?:the)?~square~root~of\b", "√"),
    _rule("to", r"(?<=\d)~to~(?=\d)", " : "),
    _QUALIFIER,
    _rule("(", rf"(?<=[\d}}%]) ?\( ?((?:{WORD_MARK}[a-z]{{2,}} ?)+)\)$", r" \1"),  # a unit in brackets
    _rule(WORD_MARK, WORD_MARK + "(?![a-zA-Z])", ""),
]
_SPELLED = re.compile(SPELLED, re.IGNORECASE)
_HAS_WORD = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{2}|∈")


def normalise(text: str) -> str:
    """The text in our notation. It takes time quadratic in the length, so the caller bounds that."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _SCRIPTS.sub(_script, text.translate(_CHARACTERS)))
        text = re.sub(r"(?:\d\u0305)+", lambda match: rf"\overline{{{match[0][::2]}}}", text)
    text = " ".join(text.replace("~", " ").split())
    if "\\" in text or "{,}" in text:
        for _ in range(_MOST_FONT_LAYERS):
            text, count = _FONT.subn(_font, text)
            if not count:
                break
        text = _COMMAND.sub(_command, _rewrite(text, _BEFORE_COMMANDS))
    # A lone dollar sign is money. In pairs they open and close mathematics.
    text = text.replace("$", "¤" if text.count("$") == 1 and "¤" not in text and text[-1] != "$" else " ")
    text = _rewrite(" ".join(text.split()), _AFTER_COMMANDS)
    if _HAS_WORD.search(text):
        if _SPELLED.search(unmarked := text.replace(WORD_MARK, "")):
            text = _SPELLED.sub(lambda match: spelled(match[0]), unmarked)
        text = _rewrite(text, _PHRASES)
    return text.rstrip(" .,;").lstrip(" =≈")


def _rewrite(text: str, rules: list[_Rule]) -> str:
    for trigger, pattern, replacement in rules:
        if trigger in text:
            text = pattern.sub(replacement, text)
    return text


def _script(match: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKC", match[0]).replace("−", "-")
    if match[4]:
        return ",".join(plain)
    if match[3]:
        return r"\frac{{{}}}{{{}}}".format(*plain.split("⁄"))
    return f"{'^' if match[1] else '_'}{{{plain}}}"


def _font(match: re.Match[str]) -> str:
    font, content = match.groups()
    if font.startswith(("text", "mbox", "hbox", "emph", "mathrm")):
        content = _LETTERS.sub(rf"{WORD_MARK}\g<0>", content)
    return f" {content} "


def _command(match: re.Match[str]) -> str:
    return _COMMANDS.get(match[1], match[0]) if match[1] else ""
