"""The driver's hold on one program: start it, collect what it writes, and learn how it ended."""

import contextlib
import json
import os
import select
import socket
from collections.abc import Callable

from markscheme.sandbox.guest.driver import Driver
from markscheme.sandbox.guest.limits import MEGABYTE
from markscheme.sandbox.guest.protocol import START, STOP, Ending, framed

_CHUNK = 1 << 16


class TooMuchOutput(Exception):
    """The program printed more than the output limit. It runs on until it is stopped."""


class Process:
    """Has the supervisor start the service's program. A jail runs one at a time."""

    def __init__(self, driver: Driver, stdin: bytes) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.inbox = bytearray()
        """What the program has written on its channel."""
        self.printed = 0
        """The bytes counted against the output limit."""
        self._most_printed = driver.limits.output_mb * MEGABYTE
        self._supervisor = driver.supervisor
        self._ending: Ending | None = None

        stdout, their_stdout = os.pipe()
        stderr, their_stderr = os.pipe()
        self._channel, their_channel = socket.socketpair()
        theirs = [_file_holding(stdin), their_stdout, their_stderr, their_channel.detach()]
        socket.send_fds(self._supervisor, [START], theirs)
        for descriptor in theirs:
            os.close(descriptor)

        self._open = {stdout: self.stdout, stderr: self.stderr, self._channel.fileno(): self.inbox}
        self._poll = select.poll()
        for descriptor in (*self._open, self._supervisor.fileno()):
            self._poll.register(descriptor, select.POLLIN)

    def send(self, message: bytes) -> None:
        """Write on the program's channel."""
        with contextlib.suppress(ConnectionError):  # it has ended, which the next read shows
            self._channel.sendall(framed(message))

    def read_until(self, done: Callable[[], bool]) -> bool:
        """Collect what it writes. Returns false if there is no more and `done` is still false."""
        while not done():
            if not self._open:
                return False
            # After the end, take only what is there. With no isolation, a process that escaped
            # can hold a pipe open for ever.
            ready = self._poll.poll(0 if self._ending else None)
            if not ready:
                return False
            for descriptor, _ in ready:
                if descriptor in self._open:
                    self._read(descriptor)
                else:
                    self.wait()
        return True

    def read_waiting(self) -> None:
        """Collect what it has printed by now."""
        outputs = self._open.keys() - {self._channel.fileno()}
        while ready := outputs & self._open.keys() & dict(self._poll.poll(0)).keys():
            for descriptor in ready:
                self._read(descriptor)

    def wait(self) -> Ending:
        """How it ended. By then all that it started has gone."""
        if self._ending is None:
            self._ending = Ending(*json.loads(self._supervisor.recv(_CHUNK)))
            self._poll.unregister(self._supervisor)
        return self._ending

    def stop(self) -> Ending:
        """End it now, if it hasn't ended, and let go of it."""
        if self._ending is None:
            self._supervisor.sendall(STOP)
        ending = self.wait()
        for descriptor in list(self._open):
            self._close(descriptor)
        self._channel.close()
        return ending

    def _read(self, descriptor: int) -> None:
        try:
            data = os.read(descriptor, _CHUNK)
        except ConnectionError:
            data = b""
        buffer = self._open[descriptor]
        buffer += data
        if buffer is not self.inbox:
            self.printed += len(data)
        if not data:
            self._close(descriptor)
        if self.printed > self._most_printed:
            raise TooMuchOutput

    def _close(self, descriptor: int) -> None:
        self._poll.unregister(descriptor)
        if self._open.pop(descriptor) is not self.inbox:  # the channel stays open for sending
            os.close(descriptor)


def _file_holding(data: bytes) -> int:
    """A real file, since programs map their input or ask for its size."""
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("input")
    else:
        import tempfile

        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, data[written:], written)
    return descriptor
