"""Terms that fail, never vary, or give the same reply two scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from markscheme.core.description import Description
from markscheme.core.outline import leaves
from markscheme.core.suite import Suite
from markscheme.core.text import clip, share
from markscheme.diagnose.check.probing import Probe
from markscheme.diagnose.findings import Example, Finding, beyond_small_share


def failing_terms(probes: Sequence[Probe], whose: str, crashes_only: bool) -> Iterator[Finding]:
    """Terms that raise or return no number and, unless `crashes_only`, those that report errors."""
    failures: dict[str, list[Example]] = defaultdict(list)
    crashing = set()
    for probe in probes:
        for name, term in probe.score.walk():
            if term.status != "error" or term.terms:
                continue
            if term._crashed:
                crashing.add(name)
            if term._crashed or not crashes_only:
                failures[name].append(probe.example())
    for name, examples in failures.items():
        crashed = name in crashing
        trouble = "raises or returns no usable number" if crashed else "fails"
        yield Finding(
            "term-raises" if crashed else "term-errors",
            "fault" if crashed else beyond_small_share(len(examples), len(probes)),
            f"The term '{name}' {trouble} on {share(len(examples), len(probes))} {whose}.",
            "Mend what the reason names. A reply that can't be read should get a low score, "
            "not an exception.",
            examples,
        )


def failing_descriptions(envs: Mapping[str, Description]) -> Iterator[Finding]:
    for name, env in envs.items():
        for method, failure in env.failures.items():
            yield Finding(
                "description-raises",
                "warning",
                f"`{method}` of the term '{name}' raised {clip(failure, 300)}. Where it did, "
                "it was left out.",
                f"Mend `{method}`. A row that can't be judged is for `fault` to name.",
            )


def constant_terms(suite: Suite, probes: Sequence[Probe]) -> Iterator[Finding]:
    values: dict[str, list[float]] = defaultdict(list)
    first_probe: dict[str, Probe] = {}
    for probe in probes:
        for name, score in probe.score.walk():
            if score.value is not None:
                values[name].append(score.value)
                first_probe.setdefault(name, probe)
    for name, term in leaves(suite):
        # A length penalty rests until replies are long, and a constant verifier shows elsewhere.
        if term.env.needs or term.verifier:
            continue
        if len(values[name]) > 1 and len(set(values[name])) == 1:
            yield Finding(
                "term-constant",
                "warning",
                f"The term '{name}' gives {values[name][0]:g} to all {len(values[name]):,} "
                "replies, good and bad.",
                "A term that never varies teaches nothing. If only a model's replies move it, "
                "check with --model.",
                [first_probe[name].example()],
            )


def unsteady_terms(suite: Suite, probes: Sequence[Probe]) -> Iterator[Finding]:
    """Scores whole groups again, in another order."""
    backwards = probes[::-1]
    second_scores = suite.score_batch([probe.sample for probe in backwards])
    changed: dict[str, list[Example]] = defaultdict(list)
    for probe, second in zip(backwards, second_scores, strict=True):
        first = dict(probe.score.walk())
        for name, now in second.walk():
            was = first.get(name, now)
            ran_alike = was.status == now.status and now.status != "gated"
            if ran_alike and not now.terms and was.value != now.value:
                changed[name].append(probe.example(f"{now.value} the second time; at first "))
    for name, examples in changed.items():
        yield Finding(
            "term-unsteady",
            "warning",
            f"The term '{name}' is not deterministic: {share(len(examples), len(probes))} replies "
            "scored differently a second time.",
            "Remove its randomness or its state. Within a group, "
            "noise is learnt from as if it were merit.",
            examples,
        )
