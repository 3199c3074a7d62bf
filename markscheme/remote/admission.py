"""Turning requests away before their bodies are read: strangers, and more than the server can hold."""

import asyncio
import base64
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
_SMALLEST = 32 << 10  # what a request costs besides its body


def busy() -> HTTPException:
    return HTTPException(503, "the server is full; try again", {"Retry-After": "1"})


class Door:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token
        self.held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (scope["method"] == "GET" and scope["path"] in OPEN_ROUTES):
            return await self.app(scope, receive, send)
        try:
            size = self._admit(scope["method"], Headers(scope=scope))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send)
        deadline = asyncio.get_running_loop().time() + UPLOAD_SECONDS

        async def receive_in_time() -> Message:
            """A stalled upload would hold its share for ever, and keep the server from stopping."""
            nonlocal deadline
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"the body took over {UPLOAD_SECONDS} s to arrive") from None
            if not message.get("more_body"):
                deadline = float("inf")
            return message

        self.held += size
        try:
            return await self.app(scope, receive_in_time, send)
        finally:
            self.held -= size

    def _admit(self, method: str, headers: Headers) -> int:
        """The bytes to set aside for the request."""
        if self.token and not secrets.compare_digest(_credential(headers), self.token.encode()):
            detail = f"send the server's {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        # A web page can post other types to a local port without asking the server first.
        if method == "POST" and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "send JSON, with `Content-Type: application/json`")
        size = MAX_BYTES if "transfer-encoding" in headers else int(headers.get("content-length", 0))
        if size > MAX_BYTES:
            raise HTTPException(413, f"a request holds at most {MAX_BYTES:,} bytes")
        if self.held + size + _SMALLEST > HELD_BYTES:
            raise busy()
        return size + _SMALLEST


def _credential(headers: Headers) -> bytes:
    """A bearer token, or Basic's password, which is all that a client configured by URL alone can send."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode()
