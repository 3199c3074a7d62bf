"""What the host, the supervisor, the driver and the program say to each other."""

import json
import os
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from markscheme.sandbox.guest.limits import Limit

if TYPE_CHECKING:
    from markscheme.sandbox.guest.driver import Driver

# What the driver can ask of the supervisor.
START = b"r"
STOP = b"s"
RESTART_CLOCK = b"t"
NEXT_JOB = b"j"
"""From the supervisor: read a job. From the driver: it is done, and can take another."""

CHANNEL = 3
"""The program's descriptor for its socket to the driver."""
HEADER = struct.Struct("Q")
"""The length that goes before each job, and before each message on the channel."""
LIMITS = struct.Struct("d4Q")
"""A job's limits, which go before that. The supervisor reads them, so no driver can raise them."""

LIBRARY_FOLDERS = ("site-packages", "dist-packages")
"""The parts of the host's `sys.path` that a jail gets. The rest is the user's own code."""


class Service(NamedTuple):
    """One use of a jail. The host names a module, which has one of these as `SERVICE`."""

    warm_up: Callable[[], None]
    """Does once, in the supervisor, what would otherwise be done for each program."""
    handle: Callable[[Any, "Driver"], bool]
    """Sees one job through, in the driver. Returns whether that process is fit for another."""
    program: Callable[[], int]
    """Is the program's process, and returns its exit status."""
    limit_driver: bool
    """Whether the driver runs code from the job too, and so is charged for what it uses."""
    runs_commands: bool = False
    """Whether a program may become any command, whose files are kept until the job ends."""
    keeps_program: bool = False
    """Whether a program may outlive its job. It is then frozen until the next."""


class Ending(NamedTuple):
    """How a program ended, as the supervisor saw it."""

    status: int
    """Its exit status, or minus the signal that ended it."""
    limit: Limit | None
    """The limit that it went over."""
    refused: Limit | None
    """The limit under which it was last refused memory or a process. It may have done without."""


def framed(message: bytes) -> bytes:
    """The message with its length before it."""
    return HEADER.pack(len(message)) + message


def read_framed(stream: BinaryIO) -> bytes:
    """The next message on a blocking stream."""
    (size,) = HEADER.unpack(stream.read(HEADER.size))
    return stream.read(size)


def write_line(descriptor: int, message: dict[str, Any]) -> None:
    """Write JSON on a line of its own, even if a killed process has left half a line."""
    unsent = memoryview(f"\n{json.dumps(message)}\n".encode())
    while unsent:
        unsent = unsent[os.write(descriptor, unsent) :]
