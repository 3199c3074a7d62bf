"""The checks that need no model, from rows to findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from markscheme.core.env import Shaper
from markscheme.core.errors import UsageError
from markscheme.core.suite import Suite
from markscheme.core.text import counted
from markscheme.data.read import Row
from markscheme.data.tokens import TokenCounter
from markscheme.diagnose.check import probe_findings
from markscheme.diagnose.check.probing import Budget, Kind, Prober, Progress
from markscheme.diagnose.check.references import Item
from markscheme.diagnose.check.strategies import OTHER, STRATEGIES
from markscheme.diagnose.findings import CheckResult
from markscheme.diagnose.outline import has_judge, leaves, milliseconds, timed_copy


def check_suite(
    whole: Suite,
    rows: Sequence[Row],
    held_out: Sequence[Row],
    *,
    max_tokens: int,
    budget: Budget,
    count_tokens: TokenCounter | None = None,
    progress: Progress | None = None,
) -> CheckResult:
    training = [Item(f"row {index + 1}", row, index) for index, row in enumerate(rows)]
    tests = [Item(f"held-out row {index + 1}", row, len(rows) + index) for index, row in enumerate(held_out)]
    items = training + tests
    left_out = [] if count_tokens else list(_counting_tokens(whole, items))
    if (suite := timed_copy(whole, left_out)) is None:
        raise UsageError("every term of the suite needs token counts; give --tokenizer ID or --model ID")

    prober = Prober(suite, max_tokens, count_tokens)
    kinds = prober.kinds(items)
    trials = prober.trials(kinds, budget, progress)
    probes = [probe for trial in trials for probe in trial.probes]
    outcomes = probe_findings.sort_golds(trials)
    sound = [probe for trial in outcomes["accepted"] for probe in trial.cheats]
    rest = [probe for name, group in outcomes.items() if name != "blank" for trial in group for probe in trial.probes]
    # An error on a sound row can't be the gold's fault, so there even those that a term reports itself count.
    failing = [
        *probe_findings.failing_terms(((p.item.place, p.sample, p.score) for p in rest), "replies", crashes_only=True)
    ] or probe_findings.failing_terms(((p.item.place, p.sample, p.score) for p in sound), "replies", crashes_only=False)
    again = trials[: max(len(kinds), min(8, budget.cheats // 10))]
    by_reward = not left_out or any(term.weight for _, term in leaves(suite) if term.verifier is not False)
    findings = [
        *probe_findings.bad_golds(outcomes),
        *failing,
        *probe_findings.winning_strategies(outcomes, by_reward),
        *probe_findings.constant_terms(suite, probes),
        *probe_findings.unsteady_terms(suite, [probe for trial in again for probe in trial.probes]),
        *probe_findings.repeated_rows(training, tests),
    ]

    times = milliseconds(suite)
    golds = {name: len(group) for name, group in outcomes.items() if group}
    used = [strategy.kind for strategy in STRATEGIES if any(probe.strategy is strategy for probe in probes)]
    cheated = sum(any(probe.strategy is not OTHER for probe in trial.cheats) for trial in trials)
    scope = (
        f"all {len(items):,}" if len(trials) == len(items) else f"a seeded sample of {len(trials):,} of {len(items):,}"
    )
    notes = [
        f"Golds of {scope} rows: {', '.join(f'{count:,} {name}' for name, count in golds.items())}.",
        *(_how_written(kind, len(kinds) > 1) for kind in kinds if kind.source.column and kind.terms),
        f"Cheap strategies, on {counted(cheated, 'row')}: {', '.join(used)}.",
        f"Time for one reply: {', '.join(f'{name} {time:.2f} ms' for name, time in times.items()) or 'no term ran'}.",
    ]
    if has_judge(suite) and len(trials) < len(items):
        notes.append("The suite calls a judge, so few rows were tried. --rows N tries more.")
    if left_out:
        notes.append(f"Left out, since they need token counts: {', '.join(left_out)}. Give --tokenizer ID.")
    figures = {"rows": len(items), "golds": golds, "strategies": used, "milliseconds": times, "left_out": left_out}
    return CheckResult(findings, notes, figures)


def _counting_tokens(suite: Suite, items: Sequence[Item]) -> Iterator[str]:
    """The terms that declare a need for token counts, and plain functions that fail only without them."""
    for name, term in leaves(suite):
        if "tokens" in term.env.needs:
            yield name
        elif term.env.verifier is None and not isinstance(term.env, Shaper):
            item = next((item for item in items if name in dict(leaves(suite, item.columns))), items[0])
            sample = item.sample("<think>So.</think>\n<answer>\\boxed{1}</answer>")
            if term._run([sample])[0].status == "error" != term._run([replace(sample, tokens=16)])[0].status:
                yield name


def _how_written(kind: Kind, routed: bool) -> str:
    rows = f" of the {counted(len(kind.items), 'row')} for {', '.join(kind.terms)}" * routed
    why = "" if kind.style.declared else ", the usual format in which they score best"
    return f"Golds{rows} come from '{kind.source.column}', written as “{kind.style.write('GOLD', reasoning='…')}”{why}."
