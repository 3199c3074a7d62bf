"""What a model's own samples show. Each function is one kind of finding."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from markscheme.core.batch import groups_of
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.core.text import share
from markscheme.diagnose.findings import Example, Finding
from markscheme.diagnose.group_signal import GroupSignal
from markscheme.diagnose.outline import leaves
from markscheme.envs import JsonSchema, Pattern, Tags

NEARLY_ALL = 0.9
_MUCH_TRUNCATION = 0.3
_LITTLE_SIGNAL = 0.2
_MOSTLY_SHAPING = 0.75
_TEMPLATE_TAG = re.compile(r"(</?(?:think|thinking|reasoning|thought)>)\s*$")


@dataclass
class Batch:
    """Scored groups from a model."""

    samples: Sequence[Sample]
    scores: Sequence[Score]
    teaching: GroupSignal = field(default_factory=GroupSignal)
    labelled: dict[str, list[list[int]]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        for group in groups_of(self.samples):
            for label in self.teaching.add([self.scores[index] for index in group]):
                self.labelled[label].append(group)

    def example(self, index: int, lead: str = "") -> Example:
        return Example.of(f"group {self.samples[index].group}", self.samples[index], self.scores[index], lead)

    def ends(self, group: Sequence[int]) -> list[Example]:
        """The best and the worst of a group. Where verdicts differ, the best wrong and the worst right."""
        ranked = sorted((i for i in group if self.scores[i].value is not None), key=lambda i: self.scores[i].value or 0)
        best = next((index for index in reversed(ranked) if not self.scores[index].correct), ranked[-1])
        worst = next((index for index in ranked if self.scores[index].correct), ranked[0])
        return [self.example(best, "ranked higher, with "), self.example(worst, "ranked lower, with ")]

    def values(self, name: str) -> dict[int, float]:
        """A term's values where it ran, under their places in the batch."""
        terms = (dict(score.walk()).get(name) for score in self.scores)
        return {index: term.value or 0.0 for index, term in enumerate(terms) if term and term.status == "ok"}


def examine(batch: Batch, suite: Suite | None, *, too_easy_is_fault: bool) -> list[Finding]:
    return [
        *truncation(batch),
        *signal(batch, too_easy_is_fault),
        *(stuck_formats(batch, suite) if suite else ()),
        *shaping_decides(batch),
        *wrong_outranks_right(batch),
    ]


def truncation(batch: Batch) -> Iterator[Finding]:
    cut = [index for index, sample in enumerate(batch.samples) if sample.truncated]
    if cut and len(cut) >= _MUCH_TRUNCATION * len(batch.samples):
        yield Finding(
            "truncation",
            "fault" if len(cut) >= NEARLY_ALL * len(batch.samples) else "warning",
            f"{share(len(cut), len(batch.samples))} completions are truncated at the token limit.",
            "Raise sampling.max_tokens or ask for shorter replies. If the model writes on after its answer, "
            "set sampling.stop.",
            [batch.example(cut[0])],
        )


def signal(batch: Batch, too_easy_is_fault: bool) -> Iterator[Finding]:
    counts = batch.teaching.groups
    groups = counts["all"] - (0 if too_easy_is_fault else counts["all right"])
    if (
        not groups
        or counts["signal"] >= _LITTLE_SIGNAL * groups
        or (not too_easy_is_fault and 2 * groups <= counts["all"])
    ):
        return
    flat = batch.labelled["flat"]
    if 2 * sum(len({batch.samples[index].completion for index in group}) == 1 for group in flat) > len(flat):
        advice = "A group's completions are mostly identical: raise sampling.temperature, or loosen top_p and top_k."
    elif 2 * counts["all right"] > counts["flat"]:
        advice = "The model already solves these: use harder problems."
    else:
        advice = "Use easier problems, a stronger model, examples in the prompt or a larger group_size."
    yield Finding(
        "no-signal",
        "warning" if counts["signal"] else "fault",
        f"{share(counts['signal'], counts['all'])} groups have signal. In the rest every completion gets the same "
        f"reward, so they teach nothing ({counts['all right']} all right, {counts['all wrong']} all wrong).",
        advice,
        [batch.example(index) for index in (batch.labelled["all wrong"] or flat)[0][:2]],
    )


def format_pass_rates(batch: Batch, suite: Suite) -> dict[str, float]:
    """For bundled format terms, and users' own that have `format` in their name."""
    rates = {}
    for name, term in leaves(suite):
        if (isinstance(term.env, Tags | Pattern | JsonSchema) or "format" in name) and (values := batch.values(name)):
            rates[name] = sum(v >= term.bounds[1] if term.bounds else v > 0 for v in values.values()) / len(values)
    return rates


def stuck_formats(batch: Batch, suite: Suite) -> Iterator[Finding]:
    for name, term in leaves(suite):
        values = batch.values(name)
        is_penalty = term.weight <= 0 or (term.bounds is not None and term.bounds[1] <= 0)
        if not values or any(values.values()) or is_penalty or term.verifier or term.env.needs:
            continue
        first = next(iter(values))
        if dict(batch.scores[first].walk())[name].correct is not None:
            continue
        message = f"The term '{name}' is stuck at 0 on all {len(values)} completions, so it teaches nothing."
        advice = "Ask for what it rewards in the system prompt, show examples of it, or give partial credit."
        if written := _TEMPLATE_TAG.search((batch.samples[first].prompt or "")[-100:]):
            message += f" The chat template writes {written[1]} itself, so the completion never holds that tag."
            advice = (
                "The template has closed the reasoning: turn thinking on in trl.chat_template_kwargs, or use a "
                "ReplyFormat with reasoning=None."
                if written[1].startswith("</")
                else "Use Tags with opened unset, which sees the tag in the prompt, or stop demanding the opening tag."
            )
        yield Finding("term-stuck", "warning", message, advice, [batch.example(first)])


def shaping_decides(batch: Batch) -> Iterator[Finding]:
    teaching, groups = batch.teaching, batch.labelled["shaping"]
    if len(groups) < 2 or len(groups) < _MOSTLY_SHAPING * teaching.groups["signal"]:
        return
    shares = {name: part for name, part in teaching.scaled_shares().items() if name not in teaching.verifiers}
    if shares:
        yield Finding(
            "shaping-decides",
            "warning",
            f"Shaping alone sets the order in {share(len(groups), teaching.groups['signal'])} groups with signal, "
            f"chiefly the term '{max(shares, key=shares.__getitem__)}'. GRPO divides by a group's spread, so a small "
            "weight is not a small signal.",
            "Unless that is the lesson, gate the term on the verifier with requires=, use problems that the model "
            "sometimes solves, or set loss.scale_rewards = 'none'.",
            batch.ends(groups[0]),
        )


def wrong_outranks_right(batch: Batch) -> Iterator[Finding]:
    if groups := batch.labelled["inverted"]:
        yield Finding(
            "wrong-outranks-right",
            "warning",
            f"A wrong answer outranks a right one in {share(len(groups), batch.teaching.groups['all'])} groups.",
            "Lower the other terms' weights, or gate them on the verifier with requires=.",
            batch.ends(groups[0]),
        )
