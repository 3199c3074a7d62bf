"""The released import path of `markscheme.remote.Remote`."""

from markscheme.remote.client import Remote

__all__ = ["Remote"]
