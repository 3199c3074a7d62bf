"""The host's end of one jail, whatever holds it."""

import contextlib
import json
import socket
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from markscheme.core.workers import GLANCE_SECONDS, stop_if_abandoned
from markscheme.sandbox.guest.limits import (
    MEGABYTE,
    PREPARATION_SECONDS,
    WALL_FACTOR,
    Limit,
    Limits,
)
from markscheme.sandbox.guest.protocol import LIMITS, framed

SCRATCH = "/scratch"
"""The folder in a jail with mounts of its own. Not /tmp, under which Python may be installed."""
OPEN_JAILS: weakref.WeakSet["Jail"] = weakref.WeakSet()

_ROOT = Path(__file__).parents[2]
_GUEST_PACKAGE = "markscheme.sandbox.guest"
_STARTUP_SECONDS = 120
_LONGEST_LINE = 16 * MEGABYTE
_SINGLE_THREADED = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "MALLOC_ARENA_MAX",
    "GOMAXPROCS",
)


class JailFailed(Exception):
    """The jail did not start, or died."""


class ServiceSpec(NamedTuple):
    """What a jail is to run. `Sandbox` has one, and so has the harness of `CodeTests`."""

    service: str
    """The name of a module that has a `guest.protocol.Service` as `SERVICE`."""
    modules: tuple[str, ...]
    """The modules and packages of markscheme that it needs, beside the sandbox's `guest`."""
    try_out: Callable[["Jail"], None]
    """Runs a trivial job, and raises `JailFailed` if this back end won't do."""
    toolchains: bool = False
    """Whether it may read this machine's compilers and runtimes."""


class Setup(NamedTuple):
    """What the supervisor must do for itself, which depends on the back end."""

    libraries: list[str]
    """Folders of installed packages to add to its path."""
    isolated: bool
    readable: list[str] | None
    """The paths that Landlock leaves readable, or `None` for no Landlock."""
    own_folder: bool
    """Whether its folder is on the host's disk, and so is to be checked for room and removed."""
    mounted: tuple[str, ...] = ()
    """The user's folders in a container, whose PATH and user are not ours."""


class Reply(NamedTuple):
    """What came of one job."""

    reports: list[dict[str, Any]]
    """What the driver said, in order."""
    limit: Limit | None
    """The limit that the driver itself was stopped at."""
    killed: bool
    """Whether it met a signal or a full disk, either of which may have come from outside."""


def command(python: str) -> list[str]:
    """The jail's first process."""
    boot = _sources((_GUEST_PACKAGE,))[f"{_GUEST_PACKAGE}.boot"]
    return [python, "-s", "-B", "-c", boot]


def environment(scratch: str) -> dict[str, str]:
    """All the variables that a program sees, beside PATH."""
    folders = {"HOME": scratch, "TMPDIR": scratch}
    repeatable = {"LANG": "C.UTF-8", "TZ": "UTC", "PYTHONHASHSEED": "0"}
    # Node.js won't start if it is refused the system's file.
    no_settings = {"OPENSSL_CONF": "/dev/null"}
    return folders | repeatable | no_settings | dict.fromkeys(_SINGLE_THREADED, "1")


class Jail(ABC):
    """Runs one job at a time. It ends when its socket closes, so none outlives this process."""

    def __init__(self, connection: socket.socket, limits: Limits) -> None:
        self.connection = connection
        self.limits = limits
        """Its mounts and its cgroup are sized for these. Each job brings limits of its own."""
        self.reusable = True
        self.session: weakref.ref[object] | None = None
        """Whose program it keeps between jobs."""
        self._next_job = -1  # starting up counts as one
        self._buffer = bytearray()
        self._patience = 0.0  # the seconds for which it may be silent
        OPEN_JAILS.add(self)

    def boot(self, spec: ServiceSpec, setup: Setup) -> None:
        """Send the guest's code, and wait until it has confined itself."""
        try:
            sources = _sources((_GUEST_PACKAGE, *spec.modules))
            settings = {"limits": self.limits, **setup._asdict()}
            message = json.dumps([sources, spec.service, settings]) + "\n"
            self._exchange(message.encode(), _STARTUP_SECONDS)
        except BaseException:
            self.close()
            raise

    def run(self, job: bytes, limits: Limits | None = None) -> Reply:
        """Only the jail unmarshals. What comes back from it is JSON, which can't run code."""
        limits = limits or self.limits
        # The supervisor enforces the limits. This only notices a jail that has frozen.
        patience = 2 * WALL_FACTOR * max(limits.seconds, PREPARATION_SECONDS)
        *reports, last = self._exchange(LIMITS.pack(*limits) + framed(job), patience)
        self.reusable = bool(reports)  # or part of the job may still be unread
        return Reply(reports, last["limit"], last["killed"])

    def receive(self) -> bytes:
        """The next bytes that it has written, or none if it has exited."""
        return self._read(1 << 16)

    def hang_up(self) -> None:
        """Let go of it without ending it, as a forked copy of this process must."""
        self.connection.close()

    @abstractmethod
    def close(self) -> None:
        """End it, leaving nothing behind."""

    def _read(self, most: int) -> bytes:
        deadline = time.monotonic() + self._patience
        while True:
            stop_if_abandoned()
            is_last_try = time.monotonic() > deadline
            try:
                return self.connection.recv(most)
            except TimeoutError:
                if is_last_try:
                    raise

    def _exchange(self, message: bytes, seconds: float) -> list[dict[str, Any]]:
        """Send a message, and collect reports up to the supervisor's, which numbers the job."""
        reports: list[dict[str, Any]] = []
        last_words = ""
        try:
            self.connection.settimeout(seconds)
            with contextlib.suppress(ConnectionError):  # its last words are still there to read
                self.connection.sendall(message)
            self._patience = seconds
            self.connection.settimeout(GLANCE_SECONDS)
            while not reports or "job" not in reports[-1]:
                line = self._line()
                try:
                    reports.append(dict(json.loads(line)))
                except (ValueError, TypeError):
                    last_words = line[-300:].decode(errors="replace")
        except (OSError, EOFError) as error:
            raise JailFailed(last_words or str(error)) from error
        if reports[-1]["job"] != self._next_job:
            raise JailFailed("its replies are out of step")
        self._next_job += 1
        return reports

    def _line(self) -> bytes:
        """The next line that isn't blank."""
        while True:
            end = self._buffer.find(b"\n")
            if end < 0:
                self._fill_buffer()
                continue
            line = bytes(self._buffer[:end]).strip()
            del self._buffer[: end + 1]
            if line:
                return line

    def _fill_buffer(self) -> None:
        if len(self._buffer) > _LONGEST_LINE:
            raise EOFError("it sent too much")
        data = self.receive()
        if not data:
            raise EOFError("it exited")
        self._buffer += data


@cache
def _sources(modules: tuple[str, ...]) -> dict[str, str]:
    """The code of these modules and packages, by name. Every `__init__.py` is sent as empty."""
    sources = {}
    for module in modules:
        place = _ROOT.joinpath(*module.split("."))
        for file in place.rglob("*.py") if place.is_dir() else [place.with_suffix(".py")]:
            *packages, name = file.relative_to(_ROOT).with_suffix("").parts
            for depth in range(1, len(packages) + 1):
                sources[".".join(packages[:depth])] = ""
            if name != "__init__":
                sources[".".join([*packages, name])] = file.read_text(encoding="utf-8")
    return sources
