"""Asking a model behind an OpenAI-compatible URL to choose one of a few verdicts."""

import json
import os
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from markscheme.core.errors import UsageError, require_extra
from markscheme.core.reply import ReplyFormat
from markscheme.core.text import printable

_VARIABLE = re.compile("[A-Z_][A-Z0-9_]*")  # OPENAI_API_KEY
_KEY = re.compile("[!-~]+")  # printable ASCII with no space, as in sk-1a2b

# Outside the instances, which stay picklable and never hold the key.
_CONNECTIONS: dict[tuple["Endpoint", str], tuple[Any, threading.Semaphore]] = {}
os.register_at_fork(after_in_child=_CONNECTIONS.clear)


class NoVerdict(Exception):
    """The endpoint is down, or its reply can't be read. The message never holds the key."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    key_variable: str | None
    concurrency: int
    timeout: float
    retries: int

    def __post_init__(self) -> None:
        require_extra("judge", "openai")
        # These messages repeat neither argument, since either may be a key in the wrong place.
        parts = urlsplit(self.url if isinstance(self.url, str) else "")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("a judge needs its server's URL, such as 'http://127.0.0.1:8000/v1'")
        if "@" in parts.netloc or parts.query:
            raise ValueError(
                "a judge's URL holds no password or query; "
                "name the key's variable with key_variable"
            )
        if self.key_variable is not None and not _VARIABLE.fullmatch(self.key_variable):
            raise ValueError(
                "key_variable is the name of an environment variable, such as 'OPENAI_API_KEY'"
            )
        if not (self.concurrency >= 1 and self.timeout > 0 and self.retries >= 0):
            raise ValueError("a judge needs concurrency >= 1, timeout > 0 and retries >= 0")
        self._key()

    def choose(
        self, instructions: str, data: str, verdicts: Sequence[str], options: Mapping[str, Any]
    ) -> str:
        """The model's verdict.

        The server is asked to constrain it, and whatever else comes back is refused.
        """
        import openai  # slow to import

        key = self._key()
        client, slots = self._connection(key)
        schema = {
            "type": "object",
            "properties": {"verdict": {"type": "string", "enum": list(verdicts)}},
            "required": ["verdict"],
            "additionalProperties": False,
        }
        shape = {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "strict": True, "schema": schema},
        }
        try:
            with slots:
                body = client.chat.completions.with_raw_response.create(
                    model=self.model,
                    messages=[
                        {"role": "system", "content": instructions},
                        {"role": "user", "content": data},
                    ],
                    response_format=shape,
                    temperature=0,
                    max_completion_tokens=1024,
                    extra_body=dict(options),
                ).text
            return _verdict(body, verdicts)
        except (openai.OpenAIError, NoVerdict) as error:
            # A server may echo the key.
            message = str(error).replace(key, "[key]") if key else str(error)
            raise NoVerdict(
                f"the judge at {self.url} gave no verdict: {printable(message, 300)}"
            ) from None

    def _key(self) -> str:
        if self.key_variable is None:
            return ""
        key = os.environ.get(self.key_variable, "").strip()
        if not _KEY.fullmatch(key):
            raise UsageError(
                f"the environment variable {self.key_variable} doesn't hold the judge's key"
            )
        return key

    def _connection(self, key: str) -> tuple[Any, threading.Semaphore]:
        import openai

        if (self, key) not in _CONNECTIONS:
            # Given no key, the client would send OPENAI_API_KEY to whichever server this is.
            client = openai.OpenAI(
                base_url=self.url,
                api_key=key or "none",
                timeout=self.timeout,
                max_retries=self.retries,
            )
            _CONNECTIONS.setdefault((self, key), (client, threading.Semaphore(self.concurrency)))
        return _CONNECTIONS[self, key]


def _verdict(body: str, verdicts: Sequence[str]) -> str:
    shown = body
    try:
        choice = json.loads(body)["choices"][0]
        if choice.get("finish_reason") == "length":
            raise NoVerdict(
                "it ran out of tokens; raise max_completion_tokens in the judge's options"
            )
        shown = choice["message"]["content"] or ""
        # A server that doesn't parse a model's reasoning leaves it in the text.
        verdict = str(json.loads(ReplyFormat().split(shown).final)["verdict"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        verdict = ""
    if verdict not in verdicts:
        raise NoVerdict(f"its reply can't be read: {shown}")
    return verdict
