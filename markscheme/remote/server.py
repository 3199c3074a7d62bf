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
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.core.workers import cores
from markscheme.data.records import to_line, to_record
from markscheme.data.tokens import token_counter
from markscheme.remote.admission import Door, busy
from markscheme.remote.protocol import MAX_BYTES, MAX_SAMPLES, Outline, ScoreReply, ScoreRequest


class OpenRlhfRequest(BaseModel):
    query: list[str] = Field(max_length=MAX_SAMPLES, fail_fast=True)
    prompts: list[str] = Field(max_length=MAX_SAMPLES, fail_fast=True)
    labels: list[JsonValue] = Field(max_length=MAX_SAMPLES, fail_fast=True)


class _Queue:
    """Scores requests in threads, first come first served, and refuses those that don't fit."""

    def __init__(self, suite: Suite, capacity: int) -> None:
        self.suite, self.capacity, self.held = suite, capacity, 0
        # Sandboxes and workers bound the use of cores. Spare threads keep quick requests from queueing behind a hang.
        threads = cores() + 16
        self._executor, self._turns = ThreadPoolExecutor(threads), asyncio.Semaphore(threads)

    async def score(self, samples: Sequence[Sample], request: Request) -> list[Score]:
        if self.held and self.held + len(samples) > self.capacity:
            raise busy()
        self.held += len(samples)
        try:
            async with self._turns:
                if await request.is_disconnected():  # its client gave up, and may have sent it again
                    raise busy()
                return await asyncio.wrap_future(self._executor.submit(self.suite.score_batch, samples))
        except UsageError as error:
            raise HTTPException(422, str(error)) from None
        finally:
            self.held -= len(samples)


def build_app(
    name: str, suite: Suite, *, tokenizer: str | None, capacity: int, token: str | None, local_names: Sequence[str]
) -> FastAPI:
    """`local_names` are the host names answered when there is no token."""
    queue, count_tokens = _Queue(suite, capacity), token_counter(tokenizer) if tokenizer else None
    app = FastAPI(title="markscheme", summary="Scores completions with one suite.", version="1", redoc_url=None)
    # The door checks the token. This only puts its field on the OpenAPI page.
    guarded = [Depends(HTTPBearer(auto_error=False))] if token else []

    @app.get("/health")
    async def health() -> dict[str, str | int]:
        """Answers however full the server is. `queued` counts the samples that are waiting or being scored."""
        return {"status": "ok", "queued": queue.held}

    @app.get("/suite", dependencies=guarded)
    async def outline() -> Outline:
        needs = sorted(set(suite.needs) - ({"tokens"} if count_tokens else set()))
        return Outline.model_validate(
            {"name": name, "bounds": suite.bounds, "needs": needs, "verifier": suite.verifier}
        )

    @app.post("/score", dependencies=guarded, response_model=ScoreReply)
    async def score(
        body: ScoreRequest,
        request: Request,
        echo: Annotated[bool, Query(description="False leaves each completion, prompt and row empty.")] = True,
    ) -> Response:
        samples = [Sample(**dict(posted)) for posted in body.samples]
        if count_tokens:
            counts = await asyncio.to_thread(count_tokens, [s.completion for s in samples if s.tokens is None])
            samples = [replace(s, tokens=counts.pop(0)) if s.tokens is None else s for s in samples]
        scores = await queue.score(samples, request)
        shown = samples if echo else [replace(sample, completion="", prompt=None, row={}) for sample in samples]
        return _json({"scores": list(map(to_record, shown, scores))})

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
            samples = await asyncio.to_thread(translator.samples, body.query, body.prompts, body.labels)
        except ValueError as error:
            raise HTTPException(422, ascii(str(error))[1:-1]) from None
        return _json(translator.reply(await queue.score(samples, request)))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own reply repeats the input, which may be huge or not fit for JSON."""
        faults = [f"{'.'.join(map(str, fault['loc'])):.100}: {fault['msg']}" for fault in error.errors()[:5]]
        return _json({"detail": "; ".join(faults)}, 422)

    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BYTES)  # for bodies of unstated length
    app.add_middleware(Door, token=token)
    if not token:  # a web page can point a name of its own at 127.0.0.1
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=local_names)
    return app


def _json(content: dict[str, Any], status: int = 200) -> Response:
    return Response(to_line(content), status, media_type="application/json")
