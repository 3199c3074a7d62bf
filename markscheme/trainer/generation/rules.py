"""`Sampling` for the transformers engine, in vLLM's order so that it means the same on both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import TopKLogitsWarper, TopPLogitsWarper

from markscheme.adapters.decoding import Decoder
from markscheme.config import Sampling
from markscheme.core.errors import RunError
from markscheme.trainer.prompts import Tokens


def left_padded(rows: Sequence[Sequence[int]], device: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows as one tensor, and the mask of their real tokens."""
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    ids = torch.nn.utils.rnn.pad_sequence(
        tensors, batch_first=True, padding_value=-1, padding_side="left"
    ).to(device)
    return ids.clamp(min=0), (ids >= 0).long()


@dataclass(frozen=True)
class Rules:
    """What may come next in a completion, and where it ends."""

    sampling: Sampling
    decoder: Decoder
    end_ids: list[int]

    def shape(
        self, logits: torch.Tensor, prompts: Sequence[Tokens], written: torch.Tensor
    ) -> torch.Tensor:
        """The logits after the penalties, the temperature and the filters."""
        sampling = self.sampling
        logits = logits.to(torch.float32, copy=True)
        if logits[:, 0].isnan().any():
            raise RunError("the model's output is NaN; if training diverged, lower learning_rate")
        if written.size(1) < sampling.min_tokens:
            logits[:, self.end_ids] = -torch.inf
        penalty = sampling.repetition_penalty
        if penalty != 1:
            ids, mask = left_padded(prompts, logits.device)
            seen = torch.cat([ids.where(mask.bool(), ids[:, -1:]), written], dim=1)
            values = logits.gather(1, seen)
            logits.scatter_(1, seen, torch.where(values > 0, values / penalty, values * penalty))
        if sampling.presence_penalty or sampling.frequency_penalty:
            counts = torch.zeros_like(logits).scatter_add_(
                1, written, torch.ones_like(written, dtype=logits.dtype)
            )
            logits -= (
                sampling.frequency_penalty * counts + sampling.presence_penalty * counts.sign()
            )
        if sampling.temperature == 0:
            return logits
        logits /= sampling.temperature
        if sampling.min_p:
            logits.masked_fill_(
                (logits - logits.amax(dim=1, keepdim=True)).exp() < sampling.min_p, -torch.inf
            )
        if sampling.top_k:
            logits = TopKLogitsWarper(sampling.top_k)(written, logits)
        if sampling.top_p < 1:
            logits = TopPLogitsWarper(sampling.top_p)(written, logits)
        return logits

    def ends(self, completion: list[int], max_tokens: int | None = None) -> bool:
        return (
            completion[-1] in self.end_ids
            or len(completion) >= (max_tokens or self.sampling.max_tokens)
            or (
                len(completion) > self.sampling.min_tokens
                and self.decoder.overhang(completion) is not None
            )
        )
