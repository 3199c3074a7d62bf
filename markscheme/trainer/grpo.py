"""TRL's `GRPOTrainer`, fed with our rollouts and run in passes of a token budget.

The advantages, the loss, the optimiser and the distribution are TRL's own.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOTrainer
from trl.distributed import DistributedBackend
from trl.models.utils import unwrap_model_for_generation

from markscheme.adapters.ranks import gather, own_share
from markscheme.config import TrainConfig
from markscheme.core.batch import training_rewards
from markscheme.trainer.arguments import lora_arguments
from markscheme.trainer.generation.choice import reshaping
from markscheme.trainer.passes import Passes, rows_of
from markscheme.trainer.rollouts import Rollouts, Step
from markscheme.trainer.speedups.packing import packed_log_probs
from markscheme.trainer.token_stats import TokenStats
from markscheme.trainer.trl_private import SUMMED_LOSSES, Batch, HookedTrainer, loss_mask

_WRONG_WITH_STOP_STRINGS = tuple(
    f"completions/{kind}_terminated_length" for kind in ("mean", "min", "max")
)


class Trainer(HookedTrainer):
    """`build_trainer` builds it, and sets these once the model is loaded."""

    rollouts: Rollouts
    passes: Passes
    splits_steps: bool
    """Whether TRL hands over a step whole, for `passes` to cut, or runs equal passes of its own."""

    def __init__(self, config: TrainConfig, arguments: Any, tokenizer: Any) -> None:
        self.settings = config
        self.step: Step | None = None
        """The latest rollouts, until the monitor takes them."""
        self.token_stats = TokenStats()
        # TRL's data only paces the run. `rollouts` picks the prompts, so rows need no Arrow schema.
        pace = Dataset.from_dict({"prompt": [""] * (config.steps * config.prompts_per_step)})
        with warnings.catch_warnings():
            # TRL calls it experimental, which is why its version is pinned.
            warnings.filterwarnings("ignore", "You are using 'rollout_func'")
            super().__init__(
                config.model,
                markscheme,
                arguments,
                pace,
                processing_class=tokenizer,
                peft_config=lora_arguments(config),
                rollout_func=self.roll_out,
            )
        if DistributedBackend(self.accelerator).is_zero3:
            # Otherwise no saved folder would load with `from_pretrained`.
            zero = self.accelerator.state.deepspeed_plugin.deepspeed_config["zero_optimization"]
            zero["stage3_gather_16bit_weights_on_model_save"] = True

    @contextmanager
    def open_model(self) -> Iterator[Any]:
        """The model as the transformers engine needs it."""
        with (
            unwrap_model_for_generation(
                self.model_wrapped,
                self.accelerator,
                gather_deepspeed3_params=self.args.ds3_gather_for_generation,
                gradient_checkpointing_kwargs=self.args.gradient_checkpointing_kwargs,
            ) as model,
            self.accelerator.autocast(),
            DistributedBackend(self.accelerator).summon_full_params(
                self.model_wrapped, recurse=False
            ),
        ):
            yield model

    def report(self, figures: dict[str, float]) -> None:
        """Send figures to the trackers. TRL's `log` would flush the step's own metrics too."""
        wanted = self.control.should_log
        super(GRPOTrainer, self).log(figures)
        self.control.should_log = wanted

    # What follows is in the order in which TRL calls it during a step.

    def roll_out(self, prompts: list[str], trainer: Any) -> dict[str, Any]:
        """TRL's `rollout_func`: this process's rows of the step, already scored."""
        self.step = step = self.rollouts.draw(self.state.global_step + 1)
        self.rollouts.sampler.engine.rest()
        rewards = training_rewards(step.samples, step.scores)
        places = own_share(step.batch)
        own = [step.rollouts[place] for place in places]

        def env_mask(place: int) -> list[int]:
            rollout = step.rollouts[place]
            masked = self.settings.loss.mask_truncated and rollout.sample.truncated
            if masked or not step.is_kept(place):
                return [0] * len(rollout.completion.ids)
            return rollout.completion.mask or [1] * len(rollout.completion.ids)

        log_probs = [rollout.completion.log_probs for rollout in own]
        return {
            "prompt_ids": [list(rollout.prompt) for rollout in own],
            "completion_ids": [rollout.completion.ids for rollout in own],
            "logprobs": log_probs if self._comparable_log_probs() else None,
            "env_mask": [env_mask(place) for place in places],
            "reward": [rewards[place] for place in places],
        }

    def _comparable_log_probs(self) -> bool:
        return bool(self.use_vllm) and not reshaping(self.settings.sampling)

    def amend_batch(self, batch: Batch) -> None:
        step = self.step
        assert step is not None
        step.set_advantages(gather(batch["advantages"].tolist()))
        advantages = [step.advantages[place] for place in step.batch]
        batch["advantages"] = batch["advantages"].new_tensor(own_share(advantages))
        self.replace_metrics(step.metrics(), dropped=_WRONG_WITH_STOP_STRINGS)
        self.replace_logged_rows(
            [step.rollouts[place].sample.prompt or "" for place in step.batch], advantages
        )

    def compute_loss(self, model: Any, inputs: Batch, *_: Any, **__: Any) -> Any:
        # If this batch is being used again, an evaluation may have woken the engine since.
        self.rollouts.sampler.engine.rest()
        if not self.splits_steps:
            return self._loss_of_pass(model, inputs)

        busy = loss_mask(inputs).any(dim=1)
        if not self.beta:
            busy &= inputs["advantages"] != 0  # with no KL term, such a row has no gradient
        *earlier_parts, last_part = self.passes.split(inputs, busy)

        def share_of_loss(part: Batch) -> Any:
            share = 1 if self.loss_type in SUMMED_LOSSES else len(part["advantages"]) / len(busy)
            return share * self._loss_of_pass(model, part)

        # The caller runs the last backward pass,
        # which is when the processes average their gradients.
        earlier = 0.0
        with self.accelerator.no_sync(model):
            for part in earlier_parts:
                loss = share_of_loss(part)
                self.accelerator.backward(loss)
                earlier += loss.detach()
        return earlier + share_of_loss(last_part)

    def _loss_of_pass(self, model: Any, part: Batch) -> Any:
        loss = super().compute_loss(model, part)
        self.token_stats.add(part, loss_mask(part), *self._latest)
        del self._latest
        return loss

    def log_probs(
        self,
        model: Any,
        ids: torch.Tensor,
        mask: torch.Tensor,
        width: int,
        stock: Callable[..., Any],
    ) -> tuple[Any, Any, Any]:
        router_loss = None
        if self.splits_steps or self.passes.packed:
            log_probs, entropies = self._log_probs_in_passes(model, ids, mask, width, stock)
        else:
            log_probs, entropies, router_loss = stock(ids, mask, width)
        self._latest = log_probs, entropies  # TRL's loss doesn't return them
        return log_probs, entropies, router_loss

    def _log_probs_in_passes(
        self,
        model: Any,
        ids: torch.Tensor,
        mask: torch.Tensor,
        width: int,
        stock: Callable[..., Any],
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Rows without a completion are not run."""
        rows = rows_of(ids, mask, width)
        prompt_width = ids.size(1) - width
        log_probs = torch.zeros(len(ids), width, device=ids.device)
        entropies = torch.zeros_like(log_probs)
        if not rows:
            # Other processes wait for this one's gradients,
            # and Adam's momentum needs zeros and not missing ones.
            two_tokens = ids[:1, prompt_width - 1 : prompt_width + 1]
            return log_probs + 0 * stock(two_tokens, torch.ones_like(two_tokens), 1)[0], entropies

        def run_packed(chosen: list[int]) -> Any:
            prompts, completions = zip(*(rows[row] for row in chosen), strict=True)
            with self.accelerator.autocast():
                return packed_log_probs(
                    model, self.accelerator.unwrap_model(model).get_decoder(), prompts, completions
                )

        def run_padded(chosen: list[int]) -> Any:
            used = max(len(rows[row].completion) for row in chosen)
            used += -used % (self.pad_to_multiple_of or 1)
            return stock(
                ids[chosen, : prompt_width + used], mask[chosen, : prompt_width + used], used
            )[:2]

        # The loss asks for one pass.
        # The reference and the old policy, which need no gradient, ask for a whole step.
        passes = [list(rows)] if torch.is_grad_enabled() else self.passes.fill(rows, prompt_width)
        for chosen in passes:
            found, entropy = run_packed(chosen) if self.passes.packed else run_padded(chosen)
            log_probs[chosen, : found.size(1)] = found
            if entropy is not None:
                entropies[chosen, : found.size(1)] = entropy
        return log_probs, entropies


def markscheme(reward: list[float | None], **_: Any) -> list[float | None]:
    """The reward function, which TRL's logs call by this name. `roll_out` has done the scoring."""
    return reward
