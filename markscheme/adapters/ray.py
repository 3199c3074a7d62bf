"""The released import path of `markscheme.remote.OnRay`."""

from markscheme.remote.ray import OnRay

__all__ = ["OnRay"]
