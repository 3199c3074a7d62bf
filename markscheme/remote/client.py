"""An environment whose suite runs on another machine."""

import json
import math
import os
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import urllib3

from markscheme.core.batch import groups_of
from markscheme.core.env import Env, check_needs
from markscheme.core.errors import UsageError
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.text import printable
from markscheme.core.workers import in_parallel
from markscheme.data.records import check_version, from_record, to_line
from markscheme.remote.protocol import MAX_BYTES, MAX_SAMPLES, TOKEN_VARIABLE, Outline, read_token

_SAMPLES_A_REQUEST = 32
_ROOM = MAX_BYTES - len(b'{"samples":[]}')
Request = dict[int, bytes]
"""Samples as JSON, under their places in the batch."""


class _Refused(Exception):
    pass


class Remote(Env):
    """The suite of a `markscheme serve`. A server that fails or can't be reached gives `error`.

    It asks the server for the suite's bounds and needs when it is built, so a wrong URL or token raises then.

    Args:
        url: The server's, such as "http://127.0.0.1:8000".
        token_variable: The environment variable that holds the server's token, if it has one.
        concurrency: The most requests that one batch has in flight.
        timeout: The seconds to wait for a reply, and for how long to keep trying a server that is full.
        retries: How often to try again when the connection fails or breaks, with doubling waits.
    """

    def __init__(
        self,
        url: str,
        *,
        token_variable: str = TOKEN_VARIABLE,
        concurrency: int = 16,
        timeout: float = 600,
        retries: int = 5,
    ) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
            raise ValueError("a server's URL is like 'http://127.0.0.1:8000'; its token goes in a variable")
        if not (concurrency >= 1 and 0 < timeout < math.inf and retries >= 0):
            raise ValueError("Remote needs concurrency >= 1, a finite timeout > 0 and retries >= 0")
        self._url, self._token_variable = url.rstrip("/"), token_variable
        self._concurrency, self._timeout, self._retries = concurrency, timeout, retries
        try:
            outline = Outline.model_validate(self._ask("GET", "/suite"))
        except (urllib3.exceptions.HTTPError, _Refused, ValueError) as error:
            raise UsageError(self._failure(error)) from None
        self.bounds, self.needs, self.verifier = outline.bounds, tuple(outline.needs), outline.verifier

    def score(self, sample: Sample) -> Score:
        return self.score_batch([sample])[0]

    def score_batch(self, samples: Sequence[Sample]) -> list[Score]:
        for sample in samples:
            check_needs(self, sample)
        down: list[Score] = []

        def send(request: Request) -> list[Score]:
            if down:  # one round of retries is enough for a batch
                return down[:1] * len(request)
            try:
                return self._score(request)
            except (urllib3.exceptions.HTTPError, _Refused, ValueError, LookupError, TypeError) as error:
                score = Score.error(self._failure(error))
                if isinstance(error, urllib3.exceptions.MaxRetryError):
                    down.append(score)
                return [score] * len(request)

        requests, scores = self._requests(samples), dict[int, Score]()
        for request, answers in zip(requests, in_parallel(send, requests, self._concurrency), strict=True):
            scores.update(zip(request, answers, strict=True))
        return [scores[place] for place in range(len(samples))]

    def _requests(self, samples: Sequence[Sample]) -> list[Request]:
        """Small requests, so that a slow sample delays few. A group is split only if the suite doesn't read groups."""
        requests: list[Request] = []
        size = 0
        for number, group in enumerate(groups_of(samples)):
            for unit in [group] if "group" in self.needs else [[place] for place in group]:
                encoded = {place: _encode(samples[place], number) for place in unit}
                added = sum(len(sample) + 1 for sample in encoded.values())
                if not requests or size + added > _ROOM or len(requests[-1]) + len(unit) > _SAMPLES_A_REQUEST:
                    requests.append({})
                    size = 0
                requests[-1] |= encoded
                size += added
        return requests

    def _score(self, request: Request) -> list[Score]:
        body = b'{"samples":[%b]}' % b",".join(request.values())
        if len(body) > MAX_BYTES or len(request) > MAX_SAMPLES:
            raise _Refused(f"a request holds at most {MAX_BYTES:,} bytes and {MAX_SAMPLES:,} samples")
        records = self._ask("POST", "/score?echo=false", body)["scores"]
        if len(records) != len(request):
            raise _Refused(f"it sent {len(records)} scores for {len(request)} samples")
        scores = [from_record(record)[1] for record in records]
        check_version("its reply", records[0])
        return scores

    def _ask(self, method: str, route: str, body: bytes | None = None) -> Any:
        token = read_token(self._token_variable)
        retries = urllib3.Retry(
            total=None,
            connect=self._retries,
            read=self._retries,
            other=0,
            redirect=False,
            status=math.ceil(self._timeout),  # the server asks for a second's wait each time
            status_forcelist=(429, 503),
            allowed_methods=None,  # scoring twice does no harm
            backoff_factor=0.25,
            backoff_max=8,
        )
        response = _connections(os.getpid()).request(
            method,
            self._url + route,
            body=body,
            headers={"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {}),
            timeout=urllib3.Timeout(connect=min(10, self._timeout), read=self._timeout),
            retries=retries,
            redirect=False,
        )
        if response.status != 200:
            raise _Refused(f"status {response.status}: {response.data[:300].decode(errors='replace')}")
        return json.loads(response.data)

    def _failure(self, error: Exception) -> str:
        cause = getattr(error, "reason", error)
        return f"the server at {self._url} gave no scores: {printable(str(cause), 400)}"


def _encode(sample: Sample, group: int) -> bytes:
    known = {"prompt": sample.prompt, "tokens": sample.tokens, "truncated": sample.truncated}
    grouped = {} if sample.group is None else {"group": group}  # its own id may not be fit for JSON
    return to_line({"completion": sample.completion, "row": sample.row, **known, **grouped}).encode()


@cache
def _connections(process: int) -> urllib3.PoolManager:
    """One pool a process, since a forked child must not use its parent's sockets."""
    return urllib3.PoolManager(maxsize=256)
