"""The checks of a model's samples, from samples to findings."""

from collections.abc import Sequence

from markscheme.core.batch import accuracy
from markscheme.core.sample import Sample
from markscheme.core.suite import Suite
from markscheme.core.text import counted, share
from markscheme.diagnose.check import sample_findings
from markscheme.diagnose.check.probe_findings import failing_terms
from markscheme.diagnose.findings import CheckResult


def check_samples(suite: Suite, samples: Sequence[Sample]) -> CheckResult:
    scores = suite.score_batch(samples)
    batch = sample_findings.Batch(samples, scores)
    scored = ((f"group {sample.group}", sample, score) for sample, score in zip(samples, scores, strict=True))
    findings = [
        *failing_terms(scored, "of the model's completions", crashes_only=False),
        *sample_findings.examine(batch, suite, too_easy_is_fault=True),
    ]
    groups, cut = batch.teaching.groups, sum(bool(sample.truncated) for sample in samples)
    right, formats = accuracy(scores), sample_findings.format_pass_rates(batch, suite)
    shares = batch.teaching.shares()
    ending = (samples[0].prompt or "")[-60:]
    notes = [
        f"The model wrote {counted(len(samples), 'completion')}, after prompts that end “{ending}”.",
        f"Truncated: {share(cut, len(samples))}. Groups with signal: {share(groups['signal'], groups['all'])}."
        + ("" if right is None else f" Correct: {right:.0%}."),
    ]
    for title, parts in (("Format pass rate", formats), ("Share of the variance within groups", shares)):
        if parts:
            notes.append(f"{title}: {', '.join(f'{name} {part:.0%}' for name, part in parts.items())}.")
    figures = {
        "samples": len(samples),
        "truncated": cut / len(samples),
        "groups_with_signal": groups["signal"] / max(1, groups["all"]),
        "accuracy": right,
        "format_pass_rate": formats,
        "variance_shares": shares,
    }
    return CheckResult(findings, notes, figures)
