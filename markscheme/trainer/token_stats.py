"""Means over the tokens that a step learns from.

TRL averages its own over passes and processes, so one with no such token pulls them towards 0.
"""

import torch

from markscheme.adapters.ranks import gather
from markscheme.trainer.trl_private import Batch


class TokenStats:
    def __init__(self) -> None:
        self._sums: dict[str, torch.Tensor] = {}

    def add(
        self, batch: Batch, mask: torch.Tensor, log_probs: torch.Tensor, entropies: torch.Tensor
    ) -> None:
        """Count one pass, in which `mask` marks the tokens of the loss."""
        self._count("entropy", entropies.detach(), mask)
        if "sampling_per_token_logps" in batch:
            # If the batch is being used again, the weights that drew it are the old ones.
            drawn_with = batch.get("old_per_token_logps", log_probs.detach())
            differences = (drawn_with - batch["sampling_per_token_logps"]).nan_to_num(0) * mask
            self._count("mismatch", differences.abs(), mask)
            # What a correction over whole completions would leave of each one's weight.
            self._count(
                "mismatch/sequence_weight",
                differences.sum(dim=1).exp().clamp(max=1),
                mask.any(dim=1),
            )

    def _count(self, name: str, values: torch.Tensor, mask: torch.Tensor) -> None:
        pair = torch.stack([(values * mask).sum(), mask.sum()])
        self._sums[name] = self._sums.get(name, 0) + pair

    def take(self) -> dict[str, float]:
        """The means since the last call, over every process. All must call it."""
        sums, self._sums = self._sums, {}
        totals = {
            name: torch.tensor(gather([pair.tolist()])).sum(dim=0) for name, pair in sums.items()
        }
        return {name: float(total / count) for name, (total, count) in totals.items() if count}
