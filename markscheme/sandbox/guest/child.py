"""A confined fork of the supervisor, with all that it starts."""

import contextlib
import fcntl
import math
import os
import select
import signal
import socket
from collections.abc import Callable, Sequence

from markscheme.sandbox.guest import scratch, seccomp
from markscheme.sandbox.guest.confine import Confinement
from markscheme.sandbox.guest.limits import THREADS, Limit
from markscheme.sandbox.guest.usage import RSS_UNIT, Usage, measure

_CONFINED = b"."
_LONGEST_ANSWER = 1024


class Child:
    """Runs `main` in a process group of its own.

    Args:
        descriptors: Become its 0, 1, 2 and so on. It has no others.
        private_memory: Close its memory to the jail's other processes.
    """

    def __init__(
        self,
        main: Callable[[], int],
        descriptors: Sequence[int],
        confinement: Confinement,
        private_memory: bool,
    ) -> None:
        self.status: int | None = None
        self.peak_memory = 0
        self.refused: Limit | None = None
        """The limit under which it was last refused something."""
        self._limits = confinement.limits
        self._scratch = confinement.scratch
        self._counts = Usage(processes=1, threads=1)
        self._seconds_charged = 0.0

        ours, theirs = socket.socketpair()
        self.pid = os.fork()
        if not self.pid:
            status = 1
            try:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                # As an exception, a SIGINT from outside would pass for the program's own failure.
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                _confine(confinement, private_memory, theirs)
                _keep_only(descriptors)
                status = main()
            except Exception as error:
                os.write(2, f"{error}\n".encode())
            finally:
                os._exit(status)
        theirs.close()
        with ours:
            answer, self.listeners, _, _ = socket.recv_fds(ours, _LONGEST_ANSWER, 1)
        if answer != _CONFINED:
            raise SystemExit(answer.decode() or "a process could not be confined")

    def answer(self, listener: int) -> None:
        """Allow or refuse the system call that is waiting on one of `listeners`."""
        seccomp.answer(listener, self)

    def measure(self) -> Usage:
        """What it uses now, with only the CPU seconds since the last call."""
        usage = measure(self.pid)
        total = usage.seconds
        usage.seconds = max(0, total - self._seconds_charged)
        self._seconds_charged = total
        return usage

    def skip_next_charge(self) -> None:
        """Charge nothing for the time up to the next measurement."""
        self._seconds_charged = math.inf

    def has_exited(self) -> bool:
        if self.status is None:
            self._reap(self.pid, os.WNOHANG)
        return self.status is not None

    def signal_all(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def end(self) -> None:
        """Kill the group and wait until all of it has gone. The supervisor inherits its orphans."""
        self.signal_all(signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                self._reap(-self.pid, 0)
        if self.status is None:  # with no isolation, it can leave its group
            os.kill(self.pid, signal.SIGKILL)
            self._reap(self.pid, 0)
        while self.listeners:
            os.close(self.listeners.pop())

    def may_start(self, thread: bool) -> bool:
        """Whether it may have another process or thread. We count, as root ignores RLIMIT_NPROC."""
        # Measuring is slow, so the counts only rise until one of them is in the way.
        if not self._has_room(thread):
            self._counts = measure(self.pid)
        if not self._has_room(thread):
            self.refused = "processes"
            return False
        self._counts.threads += 1
        if not thread:
            self._counts.processes += 1
        return True

    def may_signal(self, target: int) -> bool:
        """Whether the target of a `kill` is of its own group."""
        if target <= 0:
            return target in (0, -self.pid)
        try:
            return os.getpgid(target) == self.pid
        except ProcessLookupError:
            return True  # the kernel will say so too

    def may_map(self, size: int) -> bool:
        """Whether it may allocate this much. The kernel would refuse too, but wouldn't tell us."""
        if size < self._limits.writable:
            return True
        self.refused = "memory"
        return False

    def make_executable(self) -> None:
        """Stand in for `chmod +x`. Its path could change as we read it, so every file is meant."""
        scratch.make_executable(self._scratch)

    def _has_room(self, thread: bool) -> bool:
        if self._counts.threads >= THREADS:
            return False
        return thread or self._counts.processes < self._limits.processes

    def _reap(self, target: int, options: int) -> None:
        pid, status, used = os.wait4(target, options)
        if pid:
            self.peak_memory = max(self.peak_memory, used.ru_maxrss * RSS_UNIT)
        if pid == self.pid:
            self.status = os.waitstatus_to_exitcode(status)


def try_listener(confinement: Confinement) -> None:
    """Answer one call now. A trivial job makes none, so it would pass where forks then fail."""

    def signal_itself() -> int:
        os.kill(0, 0)
        return 0

    child = Child(signal_itself, [], confinement, private_memory=True)
    try:
        (listener,) = child.listeners
        select.select([listener], [], [])
        child.answer(listener)
    except OSError as error:
        raise seccomp.no_listener(error) from error
    finally:
        child.end()


def _confine(confinement: Confinement, private_memory: bool, supervisor: socket.socket) -> None:
    """Confine this process, and send the supervisor its listeners or else the reason."""
    try:
        listeners = confinement.enter(private_memory)
    except OSError as error:
        supervisor.sendall(str(error).encode())
        os._exit(1)
    socket.send_fds(supervisor, [_CONFINED], listeners)


def _keep_only(descriptors: Sequence[int]) -> None:
    # Copied out of the way first, so that none is overwritten before it has moved.
    count = len(descriptors)
    copies = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, count) for descriptor in descriptors]
    for number, copy in enumerate(copies):
        os.dup2(copy, number)
    os.closerange(count, os.sysconf("SC_OPEN_MAX"))
