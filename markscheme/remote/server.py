"""One suite behind HTTP routes. A request holds samples and nothing else."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field, JsonValue
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from markscheme.adapters.openrlhf import Translator
from markscheme.core.errors import UsageError
from markscheme.core.row import reward_row
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.core.workers import cores
from markscheme.data.records import to_record, to_strict_line
from markscheme.data.tokens import token_counter, with_token_counts
from markscheme.remote.admission import AdmissionMiddleware, server_full
from markscheme.remote.protocol import (
    MAX_BYTES,
    MAX_SAMPLES,
    Outline,
    PostedSample,
    ScoreReply,
    ScoreRequest,
)


class OpenRlhfRequest(BaseModel):
    """The body of `POST /openrlhf`."""

    query: list[str] = Field(max_length=MAX_SAMPLES, fail_fast=True)
    prompts: list[str] = Field(max_length=MAX_SAMPLES, fail_fast=True)
    labels: list[JsonValue] = Field(max_length=MAX_SAMPLES, fail_fast=True)


class _Queue:
    """Scores requests in threads, first come first served, and refuses those that don't fit."""

    def __init__(self, suite: Suite, capacity: int) -> None:
        self._suite = suite
        self._capacity = capacity
        self.held = 0
        """The samples that are waiting or being scored."""
        # Sandboxes and workers bound the use of cores. Spare threads keep quick requests from
        # queueing behind a hang.
        threads = cores() + 16
        self._executor = ThreadPoolExecutor(threads)
        self._turns = asyncio.Semaphore(threads)

    async def score(self, samples: Sequence[Sample], request: Request) -> list[Score]:
        if self.held and self.held + len(samples) > self._capacity:
            raise server_full()
        self.held += len(samples)
        try:
            async with self._turns:
                if await request.is_disconnected():  # the client gave up, and may send it again
                    raise server_full()
                scoring = self._executor.submit(self._suite.score_batch, samples)
                return await asyncio.wrap_future(scoring)
        except UsageError as error:
            raise HTTPException(422, str(error)) from None
        finally:
            self.held -= len(samples)


def build_app(
    name: str,
    suite: Suite,
    *,
    tokenizer: str | None,
    capacity: int,
    token: str | None,
    local_names: Sequence[str],
) -> FastAPI:
    """The app that `markscheme serve` runs.

    Args:
        tokenizer: A model's id or folder, to count the tokens of samples that have no count.
        capacity: The most samples that wait or are being scored.
        local_names: The host names that are answered when there is no token.
    """
    queue = _Queue(suite, capacity)
    count_tokens = token_counter(tokenizer) if tokenizer else None
    app = FastAPI(
        title="markscheme",
        summary="Scores completions with one suite.",
        version="1",
        redoc_url=None,
    )
    # The middleware checks the token. This only puts its field on the OpenAPI page.
    guarded = [Depends(HTTPBearer(auto_error=False))] if token else []

    @app.get("/health")
    async def health() -> dict[str, str | int]:
        """Answers however full the server is. `queued` counts samples waiting or being scored."""
        return {"status": "ok", "queued": queue.held}

    @app.get("/suite", dependencies=guarded)
    async def outline() -> Outline:
        """The suite's name and bounds, and what it needs to be told of each sample."""
        needs = set(suite.needs)
        if count_tokens:
            needs.discard("tokens")
        return Outline.model_validate(
            {
                "name": name,
                "bounds": suite.bounds,
                "needs": sorted(needs),
                "verifier": suite.verifier,
            }
        )

    @app.post("/score", dependencies=guarded, response_model=ScoreReply)
    async def score(
        body: ScoreRequest,
        request: Request,
        echo: Annotated[
            bool,
            Query(description="False leaves out each sample's texts and its row."),
        ] = True,
    ) -> Response:
        """One record for each sample."""
        samples = [_sample(posted) for posted in body.samples]
        if count_tokens:
            samples = await asyncio.to_thread(with_token_counts, samples, count_tokens)
        scores = await queue.score(samples, request)
        if not echo:
            samples = [
                replace(sample, completion="", prompt=None, row={}, messages=())
                for sample in samples
            ]
        return _json({"scores": list(map(to_record, samples, scores))})

    # A suite that OpenRLHF can't feed is still served on the other routes.
    translator: Translator | UsageError
    try:
        translator = Translator(suite, tokenizer)
    except UsageError as error:
        translator = error

    @app.post("/openrlhf", dependencies=guarded)
    async def openrlhf(body: OpenRlhfRequest, request: Request) -> Response:
        """OpenRLHF's remote reward protocol."""
        if isinstance(translator, UsageError):
            raise HTTPException(422, str(translator))
        try:
            samples = await asyncio.to_thread(
                translator.samples, body.query, body.prompts, body.labels
            )
        except ValueError as error:
            escaped = ascii(str(error))[1:-1]  # it may quote text that UTF-8 can't hold
            raise HTTPException(422, escaped) from None
        scores = await queue.score(samples, request)
        return _json(translator.reply(scores))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own reply repeats the input, which may be huge or not fit for JSON."""
        faults = []
        for fault in error.errors()[:5]:
            place = ".".join(map(str, fault["loc"]))
            faults.append(f"{place:.100}: {fault['msg']}")
        return _json({"detail": "; ".join(faults)}, 422)

    # Admission goes by the stated length, so a body without one is limited as it arrives.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BYTES)
    app.add_middleware(AdmissionMiddleware, token=token)
    if not token:  # a web page can point a name of its own at 127.0.0.1
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=local_names)
    return app


def _sample(posted: PostedSample) -> Sample:
    if posted.completion is None:
        said = Sample.from_messages(posted.messages, prompt=posted.prompt)
    else:
        said = Sample(posted.completion, prompt=posted.prompt, messages=posted.messages or ())
    return replace(
        said,
        row=reward_row(posted.row, said.prompt),
        tokens=posted.tokens,
        truncated=posted.truncated,
        group=posted.group,
    )


def _json(content: dict[str, Any], status: int = 200) -> Response:
    return Response(to_strict_line(content), status, media_type="application/json")
