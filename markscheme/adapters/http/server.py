"""The released import path of `markscheme.remote.server.build_app`."""

from markscheme.remote.server import build_app

__all__ = ["build_app"]
