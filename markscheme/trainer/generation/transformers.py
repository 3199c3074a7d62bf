"""The transformers engine: the trainer's own model generates, in waves that fit its memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList, StoppingCriteriaList

from markscheme.adapters.decoding import Decoder
from markscheme.adapters.ranks import own_share, rank_and_world
from markscheme.config import Sampling
from markscheme.trainer.device import attention_for_any_shape
from markscheme.trainer.generation.engine import Completion, Engine, NextTurns, Request
from markscheme.trainer.generation.rules import Rules, left_padded
from markscheme.trainer.speedups.shared_sampling import generate_shared


@dataclass
class TransformersEngine(Engine):
    open_model: Callable[[], AbstractContextManager[Any]]
    """Gives the model unwrapped, whole and in the precision to compute in."""
    tokenizer: Any
    end_ids: list[int]
    wave_tokens: int
    """The most tokens whose keys and values are held at once."""
    shares: bool

    def generate(
        self,
        requests: Sequence[Request],
        size: int,
        sampling: Sampling,
        later: NextTurns | None = None,
    ) -> Iterator[tuple[int, Completion]]:
        decoder = Decoder(self.tokenizer, stop=sampling.stop)
        rules = Rules(sampling, decoder, [*self.end_ids, *sampling.stop_token_ids])
        generate = generate_shared if self.shares and not sampling.transformers else generate_stock

        # Any completion may run to the limit, so a wave has room for all of its own to do so.
        longest = max(len(request.prompt) for request in requests) + sampling.max_tokens
        rows = max(1, self.wave_tokens // longest)
        if rows > size:
            rows -= rows % size  # whole groups share their prompt

        # The processes of a sharded model must run the same waves,
        # so spare requests make their shares equal.
        _, processes = rank_and_world()
        spare = [requests[0]] * (-len(requests) % processes)
        share = own_share(list(enumerate([*requests, *spare])))
        with self.open_model() as model, torch.no_grad(), attention_for_any_shape():
            while share:
                for start in range(0, len(share), rows):
                    places, wave = zip(*share[start : start + rows], strict=True)
                    for row, ids in generate(model, wave, rules):
                        if places[row] < len(requests):
                            yield places[row], Completion(ids)
                share = _next_share(later, len(requests)) if later else []


def _next_share(later: NextTurns, spare_place: int) -> list[tuple[int, Request]]:
    """This process's next turns. A wave takes no new rows, so they all go together."""
    by_rank = later.of_every_process()
    if not by_rank:
        return []
    own = list(by_rank[rank_and_world()[0]].items())
    most = max(by_rank, key=len)
    spare = next(iter(most.values()))._replace(max_tokens=1)
    return own + [(spare_place, spare)] * (len(most) - len(own))


def generate_stock(
    model: Any, requests: Sequence[Request], rules: Rules
) -> Iterator[tuple[int, list[int]]]:
    """The model's own `generate`, for any architecture and for native options."""
    prompts = [request.prompt for request in requests]
    ids, mask = left_padded(prompts, model.device)
    start = ids.size(1)
    limits = [request.max_tokens or rules.sampling.max_tokens for request in requests]

    def shape(sequences: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        beams = len(sequences) // len(prompts)
        return rules.shape(
            logits, [prompt for prompt in prompts for _ in range(beams)], sequences[:, start:]
        )

    def ends(sequences: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
        return torch.tensor(
            [rules.ends(row) for row in sequences[:, start:].tolist()], device=ids.device
        )

    settings = GenerationConfig(
        **{
            "do_sample": rules.sampling.temperature > 0,
            "max_new_tokens": max(limits),
            "eos_token_id": rules.end_ids,
            "pad_token_id": rules.end_ids[0],
            "use_cache": True,
            "disable_compile": True,
            # It is 50 by default, and `shape` does the filtering.
            **({"top_k": 0} if rules.sampling.temperature else {}),
            **rules.sampling.transformers,
        }
    )
    # Whatever `settings` leaves unset would be filled in from the model's own defaults,
    # which vLLM doesn't use.
    owner = model.get_base_model() if hasattr(model, "get_base_model") else model
    own_defaults = owner.generation_config
    owner.generation_config = GenerationConfig()
    try:
        with torch.random.fork_rng(devices=[] if ids.is_cpu else [ids.device]):
            torch.manual_seed(requests[0].seed)
            output = model.generate(
                input_ids=ids,
                attention_mask=mask,
                generation_config=settings,
                logits_processor=LogitsProcessorList([shape]),
                stopping_criteria=StoppingCriteriaList([ends] if rules.sampling.stop else []),
            )
    finally:
        owner.generation_config = own_defaults
    rows = zip(output[:, start:].tolist(), limits, strict=False)
    return enumerate(_until_end(row[:limit], rules) for row, limit in rows)


def _until_end(row: list[int], rules: Rules) -> list[int]:
    completion: list[int] = []
    for token in row:
        completion.append(token)
        if rules.ends(completion):
            break
    return completion
