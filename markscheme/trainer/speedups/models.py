"""The models whose tokens can be shared between sequences."""

from typing import Any

from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

# Dense models with full attention and rotary positions. The tests hold each to the stock result.
SHARING_MODELS = (
    "llama",
    "qwen2",
    "qwen3",
    "mistral",
    "gemma",
    "smollm3",
    "olmo2",
    "granite",
    "phi3",
)


def can_share(model: Any) -> bool:
    """Whether a token's result depends only on earlier tokens and positions, not on the batch."""
    config = model.config
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")
    return (
        config.model_type in SHARING_MODELS
        and config._attn_implementation.endswith(("sdpa", "eager"))
        and rope not in ("dynamic", "longrope")  # these depend on the longest sequence in the batch
        and all(type(layer) is DynamicLayer for layer in DynamicCache(config=config).layers)
    )
