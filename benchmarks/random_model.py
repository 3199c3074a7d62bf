"""A Qwen3 with random weights and a tokenizer to match, made with no download.

It costs what a trained one of its shape costs. Every token is as likely as any other, except the
end token, whose chance is set so that completions have the mean length asked for.
"""

import math
from collections.abc import Iterable
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM

QWEN3_0_6B = {
    "vocab_size": 151_936,
    "hidden_size": 1024,
    "intermediate_size": 3072,
    "num_hidden_layers": 28,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
}
TINY = {
    "vocab_size": 1024,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 64,
}
_TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }} {{ turn.content }}<|im_end|>{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant{% endif %}"
)


def write_model(
    folder: Path, shape: dict[str, int], mean_length: int, prompts: Iterable[str]
) -> None:
    tokenizer = _word_tokenizer(prompts, shape["vocab_size"])
    end = tokenizer.eos_token_id
    torch.manual_seed(0)
    config = Qwen3Config(
        **shape,
        tie_word_embeddings=True,
        initializer_range=0.002,
        max_position_embeddings=40_960,
        eos_token_id=end,
    )
    model = Qwen3ForCausalLM(config)
    # One feature dwarfs the rest in every embedding, and so in the last hidden state.
    # With this gain on it, a token's logit is half of that feature, whatever came before.
    embeddings = model.get_input_embeddings().weight.data
    embeddings[:, 0] = 8
    model.model.norm.weight.data[0] = 0.5 / math.sqrt(config.hidden_size)
    embeddings[end, 0] += 2 * math.log(config.vocab_size / mean_length)
    model.bfloat16().save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _word_tokenizer(prompts: Iterable[str], size: int) -> PreTrainedTokenizerFast:
    """A token for each word of the prompts, and made-up words for the rest."""
    splitter = pre_tokenizers.Whitespace()
    special = ["<unknown>", "<|im_start|>", "<|im_end|>"]
    words = sorted({word for prompt in prompts for word, _ in splitter.pre_tokenize_str(prompt)})
    vocabulary = list(
        dict.fromkeys([*special, "a", *words, *(f"word{number}" for number in range(size))])
    )[:size]
    tokenizer = Tokenizer(
        models.WordLevel({word: number for number, word in enumerate(vocabulary)}, special[0])
    )
    tokenizer.pre_tokenizer = splitter
    tokenizer.add_special_tokens(special)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token=special[2], chat_template=_TEMPLATE
    )
