"""Refusing requests before their bodies are read: strangers', and any that don't fit."""

import asyncio
import base64
import math
import secrets
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from markscheme.remote.protocol import MAX_BYTES, TOKEN_VARIABLE

OPEN_ROUTES = ("/health", "/docs", "/openapi.json")
HELD_BYTES = 8 * MAX_BYTES
UPLOAD_SECONDS = 60
_OVERHEAD_BYTES = 32 << 10  # what a request costs besides its body


def server_full() -> HTTPException:
    """The refusal that asks a client to try again in a second."""
    return HTTPException(503, "the server is full; try again", {"Retry-After": "1"})


class AdmissionMiddleware:
    """Lets a request in if it has the token, is JSON, and fits beside those in flight."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (scope["method"] == "GET" and scope["path"] in OPEN_ROUTES):
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        try:
            self._check_token(headers)
            if scope["method"] == "POST":
                _check_json(headers)
            size = self._room_for(headers)
        except HTTPException as refusal:
            content = {"detail": refusal.detail}
            response = JSONResponse(content, refusal.status_code, refusal.headers)
            return await response(scope, receive, send)

        self._held_bytes += size
        try:
            return await self._app(scope, _with_deadline(receive), send)
        finally:
            self._held_bytes -= size

    def _check_token(self, headers: Headers) -> None:
        if self._token and not secrets.compare_digest(_credential(headers), self._token.encode()):
            detail = f"send the server's {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    def _room_for(self, headers: Headers) -> int:
        """The bytes to set aside for the request. A body of unstated length gets the most."""
        unstated = "transfer-encoding" in headers
        body_bytes = MAX_BYTES if unstated else int(headers.get("content-length", 0))
        if body_bytes > MAX_BYTES:
            raise HTTPException(413, f"a request holds at most {MAX_BYTES:,} bytes")
        size = body_bytes + _OVERHEAD_BYTES
        if self._held_bytes + size > HELD_BYTES:
            raise server_full()
        return size


def _check_json(headers: Headers) -> None:
    """A web page can post other types to a local port without asking the server first."""
    media_type = headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise HTTPException(415, "send JSON, with `Content-Type: application/json`")


def _with_deadline(receive: Receive) -> Receive:
    """A stalled upload would hold its share for ever, and keep the server from stopping."""
    deadline = asyncio.get_running_loop().time() + UPLOAD_SECONDS

    async def receive_in_time() -> Message:
        nonlocal deadline
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"the body took over {UPLOAD_SECONDS} s to arrive") from None
        if not message.get("more_body"):
            deadline = math.inf
        return message

    return receive_in_time


def _credential(headers: Headers) -> bytes:
    """A bearer token or, since a client set up by URL alone can't send one, Basic's password."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode()
