"""A digest as a few lines for the terminal, and as one HTML page."""

import base64
import hashlib
import math
from collections.abc import Sequence
from importlib.resources import files
from statistics import fmean
from typing import Any

from markscheme.core.text import clip, counted, printable, share
from markscheme.diagnose.report.comparison import Comparison
from markscheme.diagnose.report.digest import PHASES, Digest
from markscheme.diagnose.report.excerpts import COMPLETION_CHARACTERS, GROUP_SAMPLES, embedded

_MOST_TERMS = 40
_BARS = "▁▂▃▄▅▆▇█"
Points = list[tuple[float, float]]


def charts(digest: Digest) -> list[dict[str, Any]]:
    """Each has a title, whether it shows a share, and its named lines. Those with nothing to show are left out."""
    points, held_out, costs = digest.curves.points(), digest.held_out.points(), digest.costs.points()
    sampled = digest.held_out_sampled.points()
    for series in (points, held_out, sampled):
        if "judged" not in series:  # errors alone don't make an accuracy
            series.pop("accuracy", None)

    def lines(**names: str) -> dict[str, Points | None]:
        return {label.replace("_", " "): points.get(name) for label, name in names.items()}

    unit = "length" if "length" in points else "characters"
    terms = [name for name in points if name.startswith("term ")][:_MOST_TERMS]
    sources = {"training": points, "held out": held_out, "mean@k": sampled}
    wanted = [
        ("Reward", False, {"training": points.get("reward"), "held out": held_out.get("reward")}),
        ("Accuracy", True, {label: series.get("accuracy") for label, series in sources.items()}),
        ("Flat groups", True, lines(flat="flat", all_right="all right", all_wrong="all wrong")),
        *((f"Term: {clip(name[5:], 60, keep='both')}", False, lines(mean=name)) for name in terms),
        (f"Length in {'tokens' if unit == 'length' else unit}", False, lines(mean=unit)),
        ("Truncation and errors", True, lines(truncated="truncated", errors="errors")),
        ("Suspect rankings", True, lines(shaping_alone="shaping", wrong_over_right="inverted")),
        ("Seconds a step", False, {phase: costs.get(f"seconds/{phase}") for phase in PHASES}),
        ("Peak memory in GB", False, {"peak": costs.get("peak_memory_gb")}),
    ]
    return [
        {"title": title, "share": is_share, "lines": [[label, line] for label, line in named.items() if line]}
        for title, is_share, named in wanted
        if any(named.values())
    ]


def _headline(digest: Digest) -> list[str]:
    about = digest.about
    parts = [digest.state, *(f"{name} {about[name]}" for name in ("suite", "model") if about.get(name))]
    if digest.steps:
        parts.append(f"step {digest.steps[1]:,}" + (f" of {about['steps']}" if about.get("steps") else ""))
    size = counted(digest.rollouts, "rollout")
    parts.append(f"{size} in {counted(digest.groups, 'group')}" if digest.teaching.groups else size)
    return [clip(part, 200, keep="both") for part in parts]


def _shares(digest: Digest) -> list[dict[str, Any]]:
    teaching = digest.teaching
    scaled = teaching.scaled_shares()
    ranked = sorted(teaching.shares().items(), key=lambda item: -abs(item[1]))[:_MOST_TERMS]
    return [
        {
            "name": clip(name, 60, keep="both"),
            "share": part,
            "scaled": scaled[name],
            "verifier": name in teaching.verifiers,
        }
        for name, part in ranked
    ]


def _group_counts(digest: Digest) -> list[tuple[str, str, str]]:
    """A label to filter by, its meaning, and how many groups have it."""
    groups = digest.teaching.groups
    meanings = {
        "signal": "Rewards differ, so the group teaches",
        "inverted": "A wrong answer outranks a right one",
        "shaping": "Shaping alone sets the order",
        "all right": "Flat: all right",
        "all wrong": "Flat: all wrong",
        **({"dropped": "Rewards differ, but resample dropped it"} if groups["dropped"] else {}),
    }
    return [(label, meaning, share(groups[label], groups["all"])) for label, meaning in meanings.items() if groups]


def _changes(digest: Digest, comparison: Comparison) -> list[tuple[str, str, str]]:
    verdicts, groups = comparison.verdicts, digest.teaching.groups["all"]
    shares = ", ".join(f"{name} {part:.0%}" for name, part in comparison.teaching.shares().items())
    return [
        ("verdict changed", "Verdicts that change", share(verdicts.total(), digest.rollouts)),
        *(("verdict changed", change, f"{count:,}") for change, count in verdicts.most_common()),
        ("ranking changed", "Groups whose ranking changes", share(comparison.reranked, groups)),
        ("", "Groups with signal there", share(comparison.teaching.groups["signal"], groups)),
        ("", "Shares of the variance there", clip(shares, 400, keep="both") or "none"),
    ]


def _trends(digest: Digest) -> dict[str, tuple[str, str]]:
    """Each figure with its line of bars: for a run, from the first tenth of its steps to the last."""
    means, points = digest.curves.means(), digest.curves.points()
    for name, curves in (("held out", digest.held_out), ("held out, sampled", digest.held_out_sampled)):
        series = curves.points()
        points[name] = series["accuracy"] if "judged" in series else []
    wanted = [
        ("Reward", "reward", ".3f"),
        *([("Accuracy", "accuracy", ".1%")] if "judged" in means else []),
        ("Held-out accuracy", "held out", ".1%"),
        ("Held-out mean@k", "held out, sampled", ".1%"),
        ("Flat groups", "flat", ".1%"),
        ("Tokens", "length", ".1f"),
        ("Truncated", "truncated", ".1%"),
        ("Errors", "errors", ".1%"),
        *((f"Term {name[5:65]}", name, ".3f") for name in list(means)[: 2 * _MOST_TERMS] if name.startswith("term ")),
    ]
    trends = {}
    for title, name, style in wanted:
        values = [value for _, value in points.get(name, ())]
        if len(values) > 1 and digest.steps:
            tenth = 1 if name.startswith("held out") else max(1, len(values) // 10)
            trends[title] = f"{fmean(values[:tenth]):{style}} → {fmean(values[-tenth:]):{style}}", _bars(values)
        elif values:
            trends[title] = f"{means.get(name, values[0]):{style}}", ""
    return trends


def _times(digest: Digest) -> list[tuple[str, str, str]]:
    means = digest.costs.means()
    seconds = {phase: means.get(f"seconds/{phase}", 0.0) for phase in PHASES}
    total = sum(seconds.values())
    return [(phase, f"{spent:.2f} s", f"{spent / total:.0%}") for phase, spent in seconds.items() if total]


def _bars(values: list[float], width: int = 20) -> str:
    size = -(-len(values) // width)
    parts = [fmean(values[start : start + size]) for start in range(0, len(values), size)]
    low, span = min(parts), max(parts) - min(parts)
    return "".join(_BARS[round((part - low) / span * 7) if 1e-9 < span < math.inf else 0] for part in parts)


def text(digest: Digest) -> str:
    lines = [f"{digest.name}: {', '.join(_headline(digest))}", ""]
    lines += _table([(title, *trend) for title, trend in _trends(digest).items()])
    if shares := _shares(digest):
        lines += ["", "What the model is being taught: each term's share of the variance within groups"]
        lines += _table([(s["name"], f"{s['share']:.1%}", f"({s['scaled']:.1%} with groups alike)") for s in shares])
    if counts := _group_counts(digest):
        lines += ["", "Groups", *_table([row[1:] for row in counts])]
    if times := _times(digest):
        lines += ["", "Where a step's time goes", *_table(times)]
    if comparison := digest.comparison:
        lines += [
            "",
            f"Scored again under {comparison.name}",
            *_table([row[1:] for row in _changes(digest, comparison)]),
        ]
        for example in comparison.examples:
            lines += [f"  {example.place}: “{example.completion}”", f"    {example.detail}"]
    return "\n".join(map(printable, lines))


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _sampling(digest: Digest, kept: int) -> str:
    shown = f"All {counted(kept, 'group')} are here."
    if kept < digest.groups:
        shown = (
            f"{kept:,} of {digest.groups:,} groups are here: a seeded uniform sample, and separate ones of groups with "
            "an error, a suspect ranking or a change, which are therefore over-represented."
        )
    return (
        f"{shown} The figures and curves above count every rollout. Texts over {COMPLETION_CHARACTERS:,} characters "
        f"keep both ends, and groups of over {GROUP_SAMPLES} keep their best and worst."
    )


def page(digest: Digest) -> str:
    """One file that loads nothing. Models' text reaches it only as JSON, and the script writes it only as text."""
    from jinja2 import Environment, StrictUndefined

    def asset(name: str) -> str:
        return (files("markscheme.diagnose.report") / "page" / name).read_text(encoding="utf-8")

    script, groups = asset("charts.js") + asset("groups.js"), digest.excerpts.kept()
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(asset("page.html"))
    html = template.render(
        digest=digest,
        headline=_headline(digest),
        trends={title: figure for title, (figure, _) in _trends(digest).items() if not title.startswith("Term ")},
        shares=_shares(digest),
        counts=_group_counts(digest),
        changes=_changes(digest, digest.comparison) if digest.comparison else [],
        sampling=_sampling(digest, len(groups)),
        charts=embedded({"axis": "step" if digest.steps or not digest.rollouts else "group", "charts": charts(digest)}),
        groups=f"[{','.join(groups)}]",
        style=asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return html.encode(errors="replace").decode()  # JSON allows half a surrogate pair, and UTF-8 doesn't
