"""A training run from start to finish."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from transformers import PrinterCallback

from markscheme.adapters.ranks import announce, from_first
from markscheme.config import TrainConfig
from markscheme.core.errors import RunError, UsageError
from markscheme.data.read import Row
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
    setup = Setup(preset, config)
    problems, tests = setup.problems(rows, "training"), setup.problems(held_out, "held-out", config.eval_size)
    setup.config = config = with_steps(config, len(problems))
    folder.check_steps(config.steps)
    if config.keep_best and not config.eval_every:
        announce("Warning: keep_best has only the last step to choose from, unless eval_every is set.")
    if config.checks:
        _check_first(preset, config, rows, held_out, setup.tokenizer)
    trainer = setup.trainer(problems)
    writer = trainer.accelerator.is_main_process
    with ExitStack() as stack:
        if writer:
            stack.enter_context(folder.writing(config, about))
        step = from_first(folder.last_step)
        announce(
            f"Training {config.model} on {len(problems)} prompts, into {folder.path}"
            + (f", from step {step}." if step else ".")
        )
        monitor = Monitor(trainer, tests, folder)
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
        summary = {
            "format_version": FORMAT_VERSION,
            "output": str(folder.path),
            "model": str(folder.path / "final"),
            "engine": "vllm" if setup.choice.vllm else "transformers",
            "device": device_name(config),
            "precision": precision(trainer.model.dtype, trainer.args),
            "steps": config.steps,
            "prompts": len(problems),
            "prompts_too_long": setup.too_long,
            "before": monitor.evaluations[0],
            "after": monitor.evaluations[config.steps],
        }
        if best := monitor.best:
            summary["best"] = {"step": best, "model": str(folder.checkpoint(best)), **monitor.evaluations[best]}
        if writer:
            folder.write_summary(summary)
    return summary


@contextmanager
def _explaining_failures(trainer: "Trainer") -> Iterator[None]:
    """Options that are passed on to TRL or an engine are checked only when the first step uses them."""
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
    preset: Preset, config: TrainConfig, rows: Sequence[Row], held_out: Sequence[Row], tokenizer: Any
) -> None:
    def count_tokens(texts: Sequence[str]) -> list[int]:
        return [len(tokenizer.encode(text, add_special_tokens=False, verbose=False)) for text in texts]

    findings = from_first(lambda: preflight(preset.suite, rows, held_out, config.sampling.max_tokens, count_tokens))
    for finding in findings:
        announce(str(finding))
    if reason_to_stop(findings, config.max_error_rate):
        raise RunError(
            "the suite fails on most gold answers, so training did not start; checks = false starts it anyway"
        )


@contextmanager
def _noting_signals(signalled: threading.Event) -> Iterator[None]:
    """Let Ctrl-C and SIGTERM finish the step and save it. Only the main thread can be signalled."""

    def note(number: int, frame: object) -> None:
        # Launchers pass on a Ctrl-C that their children also got, so an echo within a second is not a second one.
        if not signalled.is_set():
            times.append(time.monotonic())
            signalled.set()
            announce("Finishing this step to save it. Press Ctrl-C again to stop at once.")
        elif number == signal.SIGINT and time.monotonic() - times[0] > 1:
            raise KeyboardInterrupt("Stopped. --resume carries on from the last checkpoint.")

    times: list[float] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
