"""What the server and its client agree on."""

import os
import re
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from markscheme.core.errors import UsageError
from markscheme.core.messages import is_by_model, is_message

MAX_BYTES = 32 << 20
MAX_SAMPLES = 1024
TOKEN_VARIABLE = "MARKSCHEME_TOKEN"
_VISIBLE_ASCII = re.compile("[!-~]*")  # `s3cret_+/=`, but not `two words` or `clé`


class _Closed(BaseModel):
    # An unknown key may be an attempt to change the suite, which must not seem to have worked.
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class PostedSample(_Closed):
    """One completion to score, with what is known about it."""

    completion: str | None = None
    """By default the model's last turn in `messages`."""
    messages: list[dict[str, JsonValue]] = []
    """A conversation's turns after the prompt, in the OpenAI shape."""
    row: dict[str, JsonValue] = Field(default={}, examples=[{"answer": "1/2"}])
    """The columns that the suite reads."""
    prompt: str | None = None
    """The text that the model saw."""
    tokens: int | None = Field(default=None, ge=0, lt=1 << 53)
    truncated: bool | None = None
    group: str | int | None = None
    """Shared by the samples of one prompt, which have to be in one request."""

    @model_validator(mode="after")
    def _has_a_reply(self) -> Self:
        if not all(map(is_message, self.messages)):
            raise ValueError("each of the messages needs a role")
        if self.completion is None and not any(map(is_by_model, self.messages)):
            raise ValueError("give a completion, or messages with a reply from the assistant")
        return self


class ScoreRequest(_Closed):
    """The body of `POST /score`."""

    samples: list[PostedSample] = Field(max_length=MAX_SAMPLES, fail_fast=True)


class ScoreReply(BaseModel):
    """The answer to `POST /score`."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    scores: list[dict[str, JsonValue]]
    """One record a sample, in order, as `score --output` writes."""


class Outline(BaseModel):
    """What a suite that holds a `Remote` has to know about it."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    name: str
    bounds: tuple[float, float] | None
    needs: list[Literal["tokens", "truncated", "group"]]
    verifier: bool | None


def read_token(variable: str) -> str | None:
    """The token in this environment variable, if it holds one."""
    token = os.environ.get(variable, "").strip()
    if not _VISIBLE_ASCII.fullmatch(token):
        raise UsageError(
            f"the token in {variable} may hold only ASCII letters, digits and punctuation"
        )
    return token or None
