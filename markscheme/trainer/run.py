"""A training run from start to finish."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from transformers import PrinterCallback

from markscheme.adapters.ranks import announce, from_first
from markscheme.config import TrainConfig
from markscheme.core.errors import RunError, UsageError
from markscheme.core.row import Row
from markscheme.data.records import FORMAT_VERSION
from markscheme.diagnose.check.in_training import preflight, reason_to_stop
from markscheme.presets.preset import Preset
from markscheme.trainer.device import device_name, precision
from markscheme.trainer.folder import RunFolder
from markscheme.trainer.model_folders import save_final
from markscheme.trainer.monitor import Monitor, NoStepsLeft
from markscheme.trainer.prompts import with_steps
from markscheme.trainer.setup import Setup

if TYPE_CHECKING:
    from markscheme.trainer.grpo import Trainer


def run(
    preset: Preset,
    config: TrainConfig,
    rows: Sequence[Row],
    held_out: Sequence[Row],
    folder: RunFolder,
    about: Mapping[str, Any],
) -> dict[str, Any]:
    """Train on `rows`, and return what `summary.json` holds.

    Args:
        about: Facts about the suite and the data, for the folder's `config.toml`.
    """
    setup = Setup(preset, config)
    problems = setup.problems(rows, "training")
    held_out_problems = setup.problems(held_out, "held-out", config.eval_size)
    config = with_steps(config, len(problems))
    folder.check_steps(config.steps)
    if config.keep_best and not config.eval_every:
        announce(
            "Warning: keep_best has only the last step to choose from, unless eval_every is set."
        )
    if config.checks:
        _check_first(preset, config, rows, held_out, setup.tokenizer)

    from markscheme.trainer.build import build_trainer  # imports TRL, which has to follow `Setup`

    trainer = build_trainer(setup, problems)
    is_writer = trainer.accelerator.is_main_process
    with folder.writing(config, about) if is_writer else nullcontext():
        step = from_first(folder.last_step)
        resumed = f", from step {step}" if step else ""
        announce(
            f"Training {config.model} on {len(problems)} prompts, into {folder.path}{resumed}."
        )
        monitor = Monitor(trainer, held_out_problems, folder)
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(monitor)
        with (
            _noting_signals(monitor.signalled),
            _explaining_failures(trainer),
            setup.explaining_memory(trainer.rollouts.sampler, then="Then carry on with --resume."),
            suppress(NoStepsLeft),
        ):
            trainer.train(resume_from_checkpoint=str(folder.checkpoint(step)) if step else None)
        if monitor.stopped:
            raise monitor.stopped
        save_final(trainer, folder.path)
        summary = _summary(setup, trainer, monitor, folder)
        if is_writer:
            folder.write_summary(summary)
    return summary


def _summary(
    setup: Setup, trainer: "Trainer", monitor: Monitor, folder: RunFolder
) -> dict[str, Any]:
    config = trainer.settings
    summary = {
        "format_version": FORMAT_VERSION,
        "output": str(folder.path),
        "model": str(folder.path / "final"),
        "engine": "vllm" if setup.choice.vllm else "transformers",
        "device": device_name(config),
        "precision": precision(trainer.model.dtype, trainer.args),
        "steps": config.steps,
        "prompts": len(trainer.rollouts.problems),
        "prompts_too_long": setup.too_long,
        "before": monitor.evaluations[0],
        "after": monitor.evaluations[config.steps],
    }
    if monitor.best:
        summary["best"] = {
            "step": monitor.best,
            "model": str(folder.checkpoint(monitor.best)),
            **monitor.evaluations[monitor.best],
        }
    return summary


@contextmanager
def _explaining_failures(trainer: "Trainer") -> Iterator[None]:
    """Options that are passed on to TRL or an engine fail only when the first step uses them."""
    config = trainer.settings
    tables = {
        "trl": config.trl,
        "sampling.transformers": config.sampling.transformers,
        "sampling.vllm": config.sampling.vllm,
    }
    passed_on = [f"{name}.{key}" for name, table in tables.items() for key in table]
    try:
        yield
    except (ValueError, TypeError, ImportError) as error:
        if trainer.state.global_step or not passed_on or isinstance(error, UsageError):
            raise
        raise UsageError(f"the first step failed; check {', '.join(passed_on)}: {error}") from error


def _check_first(
    preset: Preset,
    config: TrainConfig,
    rows: Sequence[Row],
    held_out: Sequence[Row],
    tokenizer: Any,
) -> None:
    def count_tokens(texts: Sequence[str]) -> list[int]:
        return [
            len(tokenizer.encode(text, add_special_tokens=False, verbose=False)) for text in texts
        ]

    max_tokens = config.sampling.max_tokens
    findings = from_first(
        lambda: preflight(preset.suite, rows, held_out, max_tokens, count_tokens, preset.tools)
    )
    for finding in findings:
        announce(str(finding))
    if reason_to_stop(findings, config.max_error_rate):
        raise RunError(
            "the suite fails on most gold answers, so training did not start; "
            "checks = false starts it anyway"
        )


@contextmanager
def _noting_signals(signalled: threading.Event) -> Iterator[None]:
    """Let Ctrl-C and SIGTERM finish the step and save it. Only the main thread can be signalled."""
    first_at = 0.0

    def note(number: int, frame: object) -> None:
        nonlocal first_at
        if not signalled.is_set():
            first_at = time.monotonic()
            signalled.set()
            announce("Finishing this step to save it. Press Ctrl-C again to stop at once.")
        # Launchers pass on a Ctrl-C that their children also got, so a quick echo doesn't count.
        elif number == signal.SIGINT and time.monotonic() - first_at > 1:
            raise KeyboardInterrupt("Stopped. --resume carries on from the last checkpoint.")

    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
