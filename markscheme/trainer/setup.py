"""What is checked before any weights load: the settings, the engine, the tokenizer and the prompts."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from markscheme.adapters.ranks import announce
from markscheme.config import TrainConfig
from markscheme.core.errors import RunError, UsageError
from markscheme.data.read import Row
from markscheme.presets.preset import Preset
from markscheme.trainer.generation.choice import choose_engine
from markscheme.trainer.memory import Budget, Shape, is_out_of_memory, plan_budget, what_to_lower
from markscheme.trainer.prompts import Problem, prompt_limit, render

if TYPE_CHECKING:
    from markscheme.trainer.grpo import Trainer
    from markscheme.trainer.sampler import Sampler


class Setup:
    """TRL is imported inside the methods, since that has to follow `choose_engine`."""

    def __init__(self, preset: Preset, config: TrainConfig) -> None:
        self.preset, self.config = preset, config
        self.choice = choose_engine(config)
        from markscheme.trainer.arguments import grpo_arguments

        self.arguments = grpo_arguments(config, self.choice.vllm)
        self.tokenizer, self.model_config = _load_tokenizer(config, self.arguments)
        self.text_config = self.model_config.get_text_config()
        self.limit = prompt_limit(config, getattr(self.text_config, "max_position_embeddings", None))
        for token in (*config.sampling.stop_token_ids, *config._held_out_sampling().stop_token_ids):
            if token >= self.text_config.vocab_size:
                raise UsageError(f"stop_token_ids: {config.model} has no token {token}")
        self.longest = 0
        """The most tokens that a prompt and its completion can have."""
        self.too_long = 0
        self.budget: Budget | None = None

    def problems(self, rows: Sequence[Row], kind: str, most: int | None = None) -> list[Problem]:
        """Render the rows, or a seeded choice of them. Prompts that are too long are counted and left out."""
        from jinja2 import TemplateError

        try:
            rendered = [render(row, self.tokenizer, self.config, self.preset.examples) for row in rows]
        except TemplateError as error:
            raise UsageError(f"the chat template of {self.config.model} refuses a {kind} prompt: {error}") from None
        for problem in rendered:
            if not problem.ids:  # as from a folder without tokenizer files
                raise UsageError(f"the tokenizer of {self.config.model} finds no tokens in {problem.prompt!r:.80}")
        problems = [problem for problem in rendered if self.limit is None or len(problem.ids) <= self.limit]
        if left_out := len(rendered) - len(problems):
            message = f"{left_out} of {len(rendered)} {kind} prompts are over the limit of {self.limit} tokens"
            if not problems:
                raise UsageError(f"{message}; raise max_prompt_tokens or lower sampling.max_tokens")
            announce(f"Warning: {message}, and are left out.")
        if most is not None and most < len(problems):
            problems = random.Random(0).sample(problems, most)  # the same for every seed, so that runs compare
        self.too_long += left_out
        longest_prompt = max(len(problem.ids) for problem in problems)
        self.longest = max(self.longest, longest_prompt + self.config._most_new_tokens())
        return problems

    def plan_memory(self, *, training: bool) -> Budget:
        shape = Shape.of(self.text_config)
        self.budget = plan_budget(self.config, self.arguments, shape, use_vllm=self.choice.vllm, training=training)
        if self.budget.shortfall:
            announce(f"Warning: {self.budget.shortfall}")
        return self.budget

    @contextmanager
    def explaining_memory(self, sampler: "Sampler", then: str = "") -> Iterator[None]:
        """Turn running out of memory into a message that names the setting to lower."""
        try:
            yield
        except (RuntimeError, MemoryError) as error:
            if self.budget is None or not is_out_of_memory(error):
                raise
            generating = sampler.phase is not None
            advice = what_to_lower(
                self.config, self.budget, self.longest, use_vllm=self.choice.vllm, generating=generating
            )
            raise RunError(f"Out of memory: {error}\n{advice} {then}".strip()) from error

    def trainer(self, problems: Sequence[Problem]) -> "Trainer":
        from markscheme.trainer.build import build_trainer

        return build_trainer(self, problems)

    def sampler(self) -> "Sampler":
        """For generating without training."""
        from markscheme.trainer.build import build_sampler

        return build_sampler(self)


def _load_tokenizer(config: TrainConfig, arguments: Any) -> tuple[Any, Any]:
    from transformers import AutoConfig, AutoTokenizer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    revision = (arguments.model_init_kwargs or {}).get("revision")
    options = {"revision": revision, "trust_remote_code": arguments.trust_remote_code}
    try:
        model_config = AutoConfig.from_pretrained(config.model, **options)
        return AutoTokenizer.from_pretrained(config.model, **options), model_config
    except (OSError, ValueError) as error:
        raise UsageError(f"can't load the model '{config.model}': {error}") from None
