"""From data rows to the token ids that the model is prompted with, and the order in which it sees them."""

import json
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markscheme.config import TrainConfig
from markscheme.core.errors import UsageError
from markscheme.data.read import Row

_MOST_HELD_OUT = 500
Tokens = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Problem:
    prompt: str
    """The text that the model sees, chat template included."""
    ids: Tokens
    row: Row


def split_rows(rows: Sequence[Row], seed: int) -> tuple[list[Row], list[Row]]:
    """Hold out a tenth of the distinct prompts, so that a repeated prompt never stands on both sides."""
    keys = [json.dumps(row["prompt"], sort_keys=True, default=str) for row in rows]
    distinct = list(dict(zip(keys, rows, strict=True)).items())
    count = min(len(distinct), _MOST_HELD_OUT, max(1, len(distinct) // 10))
    held_out = dict(random.Random(seed).sample(distinct, count))
    return [row for key, row in zip(keys, rows, strict=True) if key not in held_out], list(held_out.values())


def schedule(count: int, seed: int) -> Iterator[int]:
    """The problems in the order in which a run draws them, reshuffled each epoch and without end."""
    generator = random.Random(seed)
    while True:
        yield from generator.sample(range(count), count)


def with_steps(config: TrainConfig, prompts: int) -> TrainConfig:
    """The settings with `steps` worked out from `epochs`, for this many training prompts."""
    if config.epochs is None:
        return config
    batches = math.ceil(round(config.epochs * prompts, 6) / config.prompts_per_step)
    return config.model_copy(update={"steps": max(1, batches) * updates_a_batch(config)})


def updates_a_batch(config: TrainConfig) -> int:
    reuses = config.trl.get("num_iterations")
    return reuses if isinstance(reuses, int) and reuses > 0 else 1


def render(row: Row, tokenizer: Any, config: TrainConfig, examples: Sequence[tuple[str, str]]) -> Problem:
    given = row["prompt"]
    turns = [{"role": "user", "content": given}] if isinstance(given, str) else [dict(turn) for turn in given]
    system = [{"role": "system", "content": config.system_prompt}] if config.system_prompt else []
    if turns[0]["role"] == "system":
        system = [turns.pop(0)]
    roles = ("user", "assistant")
    shown = [{"role": role, "content": text} for pair in examples for role, text in zip(roles, pair, strict=True)]
    messages = [*system, *shown, *turns]
    prefill = messages[-1]["role"] == "assistant"
    templated = config.chat and tokenizer.chat_template is not None
    if templated:
        options = config.trl.get("chat_template_kwargs")
        text = tokenizer.apply_chat_template(
            messages,
            tokenize=False,
            add_generation_prompt=not prefill,
            continue_final_message=prefill,
            **(options if isinstance(options, Mapping) else {}),
        )
    else:
        text = "\n\n".join(message["content"] for message in messages) + ("\n\n" if shown and not prefill else "")
    ids = tokenizer(text, add_special_tokens=not templated, verbose=False)["input_ids"]
    return Problem(text, tuple(ids), {name: value for name, value in row.items() if name != "prompt"})


def prompt_limit(config: TrainConfig, context: int | None) -> int | None:
    """The most tokens that a prompt may have, given the model's context."""
    if context is None:
        return config.max_prompt_tokens
    room = context - config._most_new_tokens()
    table = "sampling" if config._most_new_tokens() == config.sampling.max_tokens else "eval_sampling"
    if room < (config.max_prompt_tokens or 1):
        raise UsageError(
            f"the model's context of {context} tokens can't hold {table}.max_tokens ({config._most_new_tokens()}) "
            + (f"and max_prompt_tokens ({config.max_prompt_tokens})" if config.max_prompt_tokens else "and a prompt")
        )
    return config.max_prompt_tokens or room
