"""Counting tokens without torch or transformers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from markscheme.core.errors import UsageError
from markscheme.core.messages import written_by_model
from markscheme.core.sample import Sample

if TYPE_CHECKING:
    from tokenizers import Tokenizer

TokenCounter = Callable[[Sequence[str]], list[int]]


def load_tokenizer(tokenizer: str) -> "Tokenizer":
    """From a model's hub id, its folder or its `tokenizer.json`."""
    from tokenizers import Tokenizer

    path = Path(tokenizer).expanduser()
    try:
        if (
            path.exists()
            or path.is_absolute()
            or path.suffix == ".json"
            or tokenizer.startswith(".")
        ):
            loaded = Tokenizer.from_file(str(path / "tokenizer.json" if path.is_dir() else path))
        else:
            loaded = Tokenizer.from_pretrained(tokenizer)
    except Exception as error:  # the library raises plain Exception
        raise UsageError(f"can't load a tokenizer.json from '{tokenizer}': {error}") from None
    # Some tokenizers are saved with these on, which would cap or pad the counts.
    loaded.no_truncation()
    loaded.no_padding()
    return loaded


def token_counter(tokenizer: str) -> TokenCounter:
    """A function from texts to their lengths."""
    loaded = load_tokenizer(tokenizer)

    def count(texts: Sequence[str]) -> list[int]:
        # JSON allows half a surrogate pair.
        encodable = [text.encode(errors="replace").decode() for text in texts]
        return [
            len(encoding)
            for encoding in loaded.encode_batch_fast(encodable, add_special_tokens=False)
        ]

    return count


def with_token_counts(samples: Sequence[Sample], count_tokens: TokenCounter) -> list[Sample]:
    """Count what the model wrote in each sample that has no count yet."""
    texts = {
        place: written_by_model(sample.messages) or [sample.completion]
        for place, sample in enumerate(samples)
        if sample.tokens is None
    }
    flat = [text for own in texts.values() for text in own]
    counts = iter(count_tokens(flat) if flat else ())
    counted = list(samples)
    for place, own in texts.items():
        counted[place] = replace(samples[place], tokens=sum(islice(counts, len(own))))
    return counted
