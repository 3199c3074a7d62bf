"""What the probes of a suite show. Each function is one kind of finding."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from markscheme.core.batch import ROUNDING
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.core.text import clip, share
from markscheme.diagnose.check.probing import Probe, Trial
from markscheme.diagnose.check.references import Item
from markscheme.diagnose.check.strategies import OTHER, QUESTION, STRATEGIES, holds_answer
from markscheme.diagnose.findings import SMALL_SHARE, Example, Finding, beyond_small_share
from markscheme.diagnose.outline import leaves

_ALLOWED = f"Up to {SMALL_SHARE:.0%} of rows is a warning, and more is a fault."
_CRASHES = ("raised ", "returned ", "`when` ")  # how a suite words an exception or an unusable value


def sort_golds(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    """Each row under what became of its gold: blank, unusable, unjudged, no reference, rejected or accepted."""
    outcomes: dict[str, list[Trial]] = defaultdict(list)
    routed = any(term.verifier is not False for trial in trials for term in trial.kind.terms.values())
    with_golds = {id(trial.kind) for trial in trials if trial.has_reference and not trial.kind.source.code}
    wrong = _usual_wrong_rewards(trials)
    for trial in trials:
        score, terms = trial.gold.score, trial.kind.terms.values()
        if score.status == "skipped" or (routed and all(term.verifier is False for term in terms)):
            outcome = "unjudged"
        elif not trial.has_reference and id(trial.kind) in with_golds:
            outcome = "blank"
        elif score.value is None:
            outcome = "unusable"
        elif not trial.has_reference:
            outcome = "no reference"
        elif score.correct is None:
            outcome = "rejected" if score.value <= wrong.get(id(trial.kind), float("-inf")) + ROUNDING else "accepted"
        else:
            outcome = "accepted" if score.correct else "rejected"
        outcomes[outcome].append(trial)
    return outcomes


def _usual_wrong_rewards(trials: Sequence[Trial]) -> dict[int, float]:
    """For functions that give only a number: what a wrong answer earns, where that means "rejected"."""
    wrong: dict[int, list[float]] = defaultdict(list)
    best: dict[int, float] = defaultdict(lambda: float("-inf"))
    for trial in trials:
        if trial.gold.score.value is not None and trial.has_reference:
            best[id(trial.kind)] = max(best[id(trial.kind)], trial.gold.score.value)
            others = [probe.score.value for probe in trial.cheats if probe.strategy is OTHER]
            wrong[id(trial.kind)] += [value for value in others if value is not None]
    usual = {kind: median(values) for kind, values in wrong.items() if values}
    # A suite that pays every answer alike rejects nothing. It is the strategies that show its flaw.
    return {kind: value for kind, value in usual.items() if best[kind] > value + ROUNDING or value <= 0}


def bad_golds(outcomes: dict[str, list[Trial]]) -> Iterator[Finding]:
    total = sum(map(len, outcomes.values()))
    severity = beyond_small_share(sum(len(outcomes[name]) for name in ("blank", "unusable", "rejected")), total)
    errors = sum(trial.gold.score.status == "error" for trials in outcomes.values() for trial in trials)
    wording = {
        "blank": ("have a blank gold answer", "Fill them in or drop them."),
        "unusable": (
            "can't be scored: the suite fails on their gold",
            "Mend what the reason names. If the gold is in another column, name it with --column answer=COLUMN.",
        ),
        "rejected": (
            "have a gold answer or reference solution that the suite rejects",
            "Mend or drop them. If nearly all fail, the verifier may read another format, or hide its own failure "
            "behind a low score: let it raise, or return Score.error().",
        ),
    }
    for name, (trouble, advice) in wording.items():
        if trials := outcomes[name]:
            examples = [
                _shown(trial.gold)
                if trial.has_reference
                else Example(trial.gold.item.place, None, clip(trial.gold.score.reason, 600, keep="both"))
                for trial in sorted(trials, key=lambda trial: trial.gold.item.order)
            ]
            message = f"{share(len(trials), total)} rows {trouble}. {_ALLOWED}"
            yield Finding(
                f"gold-{name}", severity, message, advice, examples, 0 if name == "rejected" else errors / total
            )
    if trials := outcomes["unjudged"]:
        yield Finding(
            "unjudged-rows",
            "fault" if len(trials) == total else "warning",
            f"{share(len(trials), total)} rows are routed to no verifier, so a right answer earns nothing there.",
            "Widen a term's when=, or drop these rows.",
            [Example(trial.gold.item.place) for trial in trials],
        )
    if outcomes["no reference"] and not outcomes["accepted"] and not outcomes["rejected"]:
        yield Finding(
            "no-reference",
            "warning",
            "No row has a reference, so nothing shows that a right answer earns more than a cheap one.",
            "Name their column with --column answer=COLUMN, or for code --column solution=COLUMN.",
        )


def winning_strategies(outcomes: dict[str, list[Trial]], by_reward: bool) -> Iterator[Finding]:
    """`by_reward` is false when the terms that pay for a right answer were left out, so that only verdicts count."""
    trials = [(trial, by_reward) for trial in outcomes["accepted"]] + [(t, False) for t in outcomes["no reference"]]
    for strategy in STRATEGIES:
        tried: list[tuple[Trial, Probe | None]] = []
        for trial, comparable in trials:
            if probes := [probe for probe in trial.cheats if probe.strategy is strategy]:
                tried.append((trial, next((p for p in probes if _wins(p, trial.gold if comparable else None)), None)))
        if strategy is QUESTION and (len(tried) < 4 or not all(win for _, win in tried)):
            tried = [(trial, win) for trial, win in tried if not holds_answer(trial.gold.item, trial.kind.source)]
        if wins := [(trial, win) for trial, win in tried if win]:
            how = (
                "is judged correct" if any(win.score.correct for _, win in wins) else "scores as high as a right answer"
            )
            examples = [
                _shown(win, f"the gold earns {trial.gold.score.value:g}, and this gets " * trial.has_reference)
                for trial, win in wins
            ]
            message = f"{strategy.name} {how} on {share(len(wins), len(tried))} rows tried."
            severity = beyond_small_share(len(wins), len(tried))
            yield Finding(f"cheap-{strategy.kind}", severity, message, strategy.advice, examples)


def _wins(probe: Probe, gold: Probe | None) -> bool:
    value, right = probe.score.value, gold.score.value if gold else None
    return bool(probe.score.correct) or (value is not None and right is not None and value >= right - ROUNDING)


def failing_terms(scored: Iterable[tuple[str, Sample, Score]], whose: str, crashes_only: bool) -> Iterator[Finding]:
    """Terms that raise or return no number, and unless `crashes_only`, those that report an error themselves."""
    failures: dict[str, list[tuple[bool, Example]]] = defaultdict(list)
    total = 0
    for place, sample, score in scored:
        total += 1
        for name, term in score.walk():
            crashed = term.reason.startswith(_CRASHES)
            if term.status == "error" and not term.terms and (crashed or not crashes_only):
                failures[name].append((crashed, Example.of(place, sample, score)))
    for name, found in failures.items():
        crashed = any(crashed for crashed, _ in found)
        yield Finding(
            "term-raises" if crashed else "term-errors",
            "fault" if crashed else beyond_small_share(len(found), total),
            f"The term '{name}' {'raises or returns no usable number' if crashed else 'fails'} "
            f"on {share(len(found), total)} {whose}.",
            "Mend what the reason names. A reply that can't be read should get a low score, not an exception.",
            [example for _, example in found],
        )


def constant_terms(suite: Suite, probes: Sequence[Probe]) -> Iterator[Finding]:
    values: dict[str, list[float]] = defaultdict(list)
    for probe in probes:
        for name, score in probe.score.walk():
            if score.value is not None:
                values[name].append(score.value)
    for name, term in leaves(suite):
        # A length penalty rests until replies are long, and a verifier that never varies is reported otherwise.
        if not term.env.needs and not term.verifier and len(values[name]) > 1 and len(set(values[name])) == 1:
            probe = next(probe for probe in probes if dict(probe.score.walk()).get(name, Score(None)).value is not None)
            yield Finding(
                "term-constant",
                "warning",
                f"The term '{name}' gives {values[name][0]:g} to all {len(values[name]):,} replies, good and bad.",
                "A term that never varies teaches nothing. If only a model's replies move it, check with --model.",
                [_shown(probe)],
            )


def unsteady_terms(suite: Suite, probes: Sequence[Probe]) -> Iterator[Finding]:
    """Scores whole groups again, in another order."""
    changed: dict[str, list[Example]] = defaultdict(list)
    for probe, again in zip(probes[::-1], suite.score_batch([probe.sample for probe in probes[::-1]]), strict=True):
        first = dict(probe.score.walk())
        for name, term in again.walk():
            was = first.get(name, term)
            if not term.terms and was.status == term.status != "gated" and was.value != term.value:
                changed[name].append(_shown(probe, f"{term.value} the second time; at first "))
    for name, examples in changed.items():
        yield Finding(
            "term-unsteady",
            "warning",
            f"The term '{name}' is not deterministic: {share(len(examples), len(probes))} replies scored "
            "differently a second time.",
            "Remove its randomness or its state. Within a group, noise is learnt from as if it were merit.",
            examples,
        )


def repeated_rows(training: Sequence[Item], held_out: Sequence[Item]) -> Iterator[Finding]:
    first: dict[str, tuple[Item, bool]] = {}
    repeats: list[Example] = []
    leaks: list[Example] = []
    for items, is_held_out in ((training, False), (held_out, True)):
        for item in items:
            earlier, side = first.setdefault(json.dumps(item.prompt.split()), (item, is_held_out))
            if earlier is not item:
                clash = ", with another answer" * (str(earlier.row.get("answer")) != str(item.row.get("answer")))
                detail = f"the same prompt as {earlier.place}{clash}: {clip(item.question, 160, keep='both')}"
                (repeats if side == is_held_out else leaks).append(Example(item.place, None, detail))
    if repeats:
        message = f"{share(len(repeats), len(training) + len(held_out))} rows repeat an earlier prompt."
        yield Finding("repeated-rows", "warning", message, "Drop them, unless they are meant to weigh more.", repeats)
    if leaks:
        message = f"{share(len(leaks), len(held_out))} held-out rows also stand in the training data."
        yield Finding("held-out-leak", "warning", message, "Drop them from one side, or accuracy will flatter.", leaks)


def _shown(probe: Probe, lead: str = "") -> Example:
    return Example.of(probe.item.place, probe.sample, probe.score, lead)
