"""Scoring on other machines, with the same scores as on this one.

`Remote("http://10.0.0.5:8000").score_batch(samples)` goes through these steps:

1. `client` cuts the batch into small requests, in the shape that `protocol` gives.
2. `admission` refuses a request that lacks the token, or that the server has no room for.
3. `server` scores the samples with its one suite, and answers with records.
4. `client` reads the scores from the records. A request that failed gives `error`.

`OnRay(suite)`, in `ray`, needs no server: it sends the suite itself to a cluster's workers.
Importing this package imports neither Ray nor FastAPI.
"""

from typing import TYPE_CHECKING, Any

from markscheme.remote.ray import OnRay

__all__ = ["OnRay", "Remote"]

if TYPE_CHECKING:
    from markscheme.remote.client import Remote
else:

    def __getattr__(name: str) -> Any:
        """`Remote` is imported on first use, so that commands and Ray's workers start sooner."""
        if name != "Remote":
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        from markscheme.remote.client import Remote

        return Remote
