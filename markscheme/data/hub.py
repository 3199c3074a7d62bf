"""Data sets on the Hugging Face hub or in a local folder, written `owner/name[:config][@split]`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from markscheme.core.errors import UsageError
from markscheme.data.files import SUFFIXES

# openai/gsm8k:main@test
_SOURCE = re.compile(r"(?P<path>.+?)(?::(?P<config>[^/@:]+))?(?:@(?P<split>[^/@]+))?", re.DOTALL)
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")  # openai/gsm8k


def names_dataset(source: str) -> bool:
    """Whether this is a folder or a hub id.

    What looks like a mistyped path is never sent to the hub.
    """
    parts = _SOURCE.fullmatch(source)
    if Path(source).exists() or not parts:
        return bool(source) and Path(source).is_dir()
    path = Path(parts["path"])
    if path.is_dir():
        return True
    mistyped = path.suffix.lower() in SUFFIXES or (path.parent.is_dir() and parts["path"] == source)
    return bool(_HUB_ID.fullmatch(parts["path"])) and not mistyped


def load_split(source: str) -> Iterable[Any]:
    """The named split or else `train` or the only one, from the library's cache on disk."""
    import datasets

    parts = None if Path(source).is_dir() else _SOURCE.fullmatch(source)
    path, config, split = parts.groups() if parts else (source, None, None)
    try:
        if any(Path(path, mark).is_file() for mark in ("state.json", "dataset_dict.json")):
            loaded = datasets.load_from_disk(path)
        else:
            loaded = datasets.load_dataset(path, config, split=split)
            first = next(iter(loaded.values())) if isinstance(loaded, dict) else loaded
            # The library guessed the columns' types, which turns 007 into 7.
            if first.info.builder_name == "csv":
                text = datasets.Features(
                    dict.fromkeys(first.column_names, datasets.Value("string"))
                )
                loaded = datasets.load_dataset(
                    path, config, split=split, features=text, keep_default_na=False
                )
    except Exception as error:  # its failures share no base class
        cause = f" ({error.__cause__})" if error.__cause__ else ""
        raise UsageError(
            f"{source}: not a file, and it can't be loaded as a data set: {error}{cause}"
        ) from error
    if not isinstance(loaded, dict):
        return loaded  # type: ignore[no-any-return]
    split = split or (next(iter(loaded)) if len(loaded) == 1 else "train")
    if split not in loaded:
        raise UsageError(
            f"{source}: no split '{split}'; add @SPLIT with one of: {', '.join(loaded)}"
        )
    return loaded[split]  # type: ignore[no-any-return]
