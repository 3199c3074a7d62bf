"""The jail's first process. It forks the others, enforces the limits and cleans up.

It never reads a job or a result, so its forks can't find an earlier one in their memory.
"""

import contextlib
import gc
import itertools
import json
import os
import select
import signal
import site
import socket
import time
from pathlib import Path
from typing import Any

from markscheme.sandbox.guest import provision, scratch
from markscheme.sandbox.guest.child import Child, try_listener
from markscheme.sandbox.guest.confine import Confinement
from markscheme.sandbox.guest.driver import take_jobs
from markscheme.sandbox.guest.limits import (
    MEGABYTE,
    PREPARATION_SECONDS,
    WALL_FACTOR,
    Limit,
    Limits,
)
from markscheme.sandbox.guest.protocol import (
    LIMITS,
    NEXT_JOB,
    RESTART_CLOCK,
    START,
    STOP,
    Ending,
    Service,
    write_line,
)

_TICK = 0.05
_IDLE_TICK = 1
_NEARLY_FULL = MEGABYTE
_HOST_IN = 0
_HOST_OUT = 1
# The statuses of a process that a user, a scheduler or a closed terminal has ended.
_KILLED = (
    *(-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, -signal.SIGINT),
    *(-signal.SIGQUIT, -signal.SIGUSR1, -signal.SIGUSR2),
)


class Clock:
    """Charges for CPU time and sleep but not for waiting for a core, so load changes no result."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._deadline = time.monotonic() + seconds * WALL_FACTOR

    def runs_out(self, cpu_seconds: float, busy: bool) -> bool:
        """Charge for one tick."""
        if cpu_seconds:
            self._left -= cpu_seconds
        elif not busy:
            self._left -= _TICK
        return self._left < 0 or time.monotonic() > self._deadline


class Supervisor:
    """Serves the host one job at a time, with at most one driver and one program.

    Args:
        shares_disk: Whether others can fill the disk that its folder is on.
    """

    def __init__(self, service: Service, confinement: Confinement, shares_disk: bool) -> None:
        self._service = service
        self._limits = confinement.limits
        self._folder = confinement.scratch
        self._shares_disk = shares_disk
        self._confinement = confinement
        self._driver: Child | None = None
        self._program: Child | None = None
        self._control: socket.socket  # to the driver, once there is one
        self._clock = Clock(PREPARATION_SECONDS)
        self._finished = False  # whether the driver is done with this job
        self._killed = False  # whether this job may have been cut short, and not by us
        self._null = os.open(os.devnull, os.O_RDWR)

        # A child's exit writes to this pipe, so that one `poll` can wait for everything.
        self._exits, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self) -> None:
        """Go on until the host hangs up. The last line for each job has the job's number."""
        try:
            for number in itertools.count():
                self._take_limits()
                limit = self._run_job()
                if self._shares_disk:
                    provision.require_room(self._folder, self._limits.disk_mb * MEGABYTE)
                write_line(_HOST_OUT, {"job": number, "limit": limit, "killed": self._killed})
        finally:
            self._end_all()

    def _take_limits(self) -> None:
        """Wait for the next job, and read only the limits that go before it."""
        packed = b""
        while len(packed) < LIMITS.size:
            while not _wait({_HOST_IN: select.POLLIN}, _IDLE_TICK if self._program else None):
                # A frozen program can wake itself with a timer, and nothing else watches it now.
                if self._program and self._program.measure().seconds:
                    self._end_all()
            more = os.read(_HOST_IN, LIMITS.size - len(packed))
            if not more:
                raise SystemExit
            packed += more
        limits = Limits(*LIMITS.unpack(packed))
        if limits != self._limits:
            self._end_all()  # the driver is confined by the last job's
            self._limits = self._confinement.limits = limits

    def _run_job(self) -> Limit | None:
        """See one job through, and return the limit that the driver went over, if any."""
        if any(child.has_exited() for child in self._children()):  # killed while idle
            self._end_all()
        if not self._driver:
            self._driver = self._start_driver()
        driver = self._driver
        driver.skip_next_charge()
        self._finished = False
        self._killed = False
        self._signal_kept_program(signal.SIGCONT)
        try:
            self._control.sendall(NEXT_JOB)
            limit = self._watch(driver)
        finally:
            if not self._finished:  # a driver that finishes has stopped its program, or keeps it
                self._end_all()
            elif self._service.runs_commands:
                scratch.wipe(self._folder)
        self._signal_kept_program(signal.SIGSTOP)
        if driver.status in _KILLED and not limit:
            self._killed = True
        return limit

    def _signal_kept_program(self, number: int) -> None:
        if self._program:
            self._program.signal_all(number)
            self._program.skip_next_charge()

    def _start_driver(self) -> Child:
        provision.claim_resources(self._limits, self._service.runs_commands)
        self._control, theirs = socket.socketpair()
        with theirs:
            standard = [self._null] * 3
            return Child(
                lambda: take_jobs(self._service, self._limits),
                [*standard, _HOST_IN, _HOST_OUT, theirs.fileno()],
                self._confinement,
                private_memory=True,
            )

    def _watch(self, driver: Child) -> Limit | None:
        """Serve the driver until it has finished, or return the limit that it went over."""
        self._clock = Clock(PREPARATION_SECONDS)
        next_tick = time.monotonic() + _TICK
        while not self._finished and driver.status is None:
            self._handle_events(driver, seconds=max(0, next_tick - time.monotonic()))
            if time.monotonic() >= next_tick:
                limit = self._exceeded()
                if limit and self._program:
                    self._end_program(limit)
                elif limit and self._service.limit_driver:
                    return limit
                next_tick = time.monotonic() + _TICK
        return None

    def _handle_events(self, driver: Child, seconds: float) -> None:
        listeners = {listener: child for child in self._children() for listener in child.listeners}
        watched = dict.fromkeys([*listeners, self._exits, self._control.fileno()], select.POLLIN)
        ready = _wait({_HOST_IN: 0, **watched}, seconds)  # the host's input is the driver's to read
        for listener in ready & listeners.keys():
            listeners[listener].answer(listener)
        if self._control.fileno() in ready:
            self._obey(driver)
        if self._exits in ready:
            os.read(self._exits, 4096)
            if not driver.has_exited() and self._program and self._program.has_exited():
                self._end_program()

    def _obey(self, driver: Child) -> None:
        try:
            request, descriptors, _, _ = socket.recv_fds(self._control, 1, 4)
        except ConnectionError:
            request = b""
            descriptors = []
        if request == START and not self._program:
            main = self._service.program
            self._program = Child(main, descriptors, self._confinement, private_memory=False)
        elif request == STOP and self._program:
            self._end_program(asked=True)
        elif request == RESTART_CLOCK:
            self._clock = Clock(self._limits.seconds)
        elif request == NEXT_JOB and (self._service.keeps_program or not self._program):
            self._finished = True
        elif not request:  # it has hung up
            driver.end()
        for descriptor in descriptors:
            os.close(descriptor)

    def _children(self) -> list[Child]:
        return [child for child in (self._driver, self._program) if child]

    def _exceeded(self) -> Limit | None:
        usages = {child: child.measure() for child in self._children()}
        # A program that waits for a busy driver isn't asleep, whether or not the driver is charged.
        busy = any(usage.busy for usage in usages.values())
        charged = [
            usage
            for child, usage in usages.items()
            if child is self._program or self._service.limit_driver
        ]
        if any(usage.memory > self._limits.memory_mb * MEGABYTE for usage in charged):
            return "memory"
        if self._exceeds_disk(unlinked=sum(usage.unlinked for usage in charged)):
            return "disk"
        if self._clock.runs_out(sum(usage.seconds for usage in charged), busy):
            return "time"
        return None

    def _exceeds_disk(self, unlinked: int = 0) -> bool:
        if scratch.exceeds(self._folder, self._limits.disk_mb * MEGABYTE - unlinked):
            return True
        # A disk that is full just now may have room again by the end, so the job is run again.
        if self._shares_disk and not provision.has_room(self._folder, _NEARLY_FULL):
            self._killed = True
        return False

    def _end_program(self, limit: Limit | None = None, asked: bool = False) -> None:
        """Kill what is left of it, empty the folder, and tell the driver how it ended."""
        program = self._program
        self._program = None
        assert program
        program.end()
        assert program.status is not None

        # Looked at again, so that the result doesn't depend on when the last tick fell.
        if program.peak_memory > self._limits.memory_mb * MEGABYTE:
            limit = "memory"
        elif self._exceeds_disk():
            limit = "disk"
        if program.status in _KILLED and not limit and not asked:
            self._killed = True

        if not self._service.runs_commands:
            scratch.wipe(self._folder)
        self._clock = Clock(self._limits.seconds)
        ending = Ending(program.status, limit, program.refused)
        with contextlib.suppress(ConnectionError):  # the driver has died, which the next wait shows
            self._control.sendall(json.dumps(ending).encode())

    def _end_all(self) -> None:
        if self._driver:
            self._control.close()
            self._driver.end()
            self._driver = None
        if self._program:
            self._program.end()
            self._program = None
        scratch.wipe(self._folder)


def _wait(events: dict[int, int], seconds: float | None) -> set[int]:
    """The descriptors that can be read. Ends the jail if the host has closed it, or has died."""
    poll = select.poll()
    for descriptor, mask in events.items():
        poll.register(descriptor, mask)
    happened = dict(poll.poll(None if seconds is None else seconds * 1000))
    if happened.get(_HOST_IN, 0) & select.POLLHUP:
        raise SystemExit
    return {descriptor for descriptor, event in happened.items() if event & select.POLLIN}


def _take_in(folders: list[str]) -> None:
    """Check that a container's user can read these, and put each one's `bin` on the PATH."""
    for folder in map(Path, reversed(folders)):
        if not os.access(folder, os.R_OK | os.X_OK):
            raise SystemExit(f"a container's user can't read {folder}; `chmod -R a+rX` it")
        if (folder / "bin").is_dir():
            os.environ["PATH"] = os.pathsep.join([str(folder / "bin"), *os.get_exec_path()])


def main(
    service: Service,
    limits: list[Any],
    libraries: list[str],
    isolated: bool,
    readable: list[str] | None,
    own_folder: bool,
    mounted: list[str],
) -> None:
    """Confine this process and serve. The arguments after `limits` are those of `jail.Setup`."""
    folder = Path.cwd()
    try:
        for library in libraries:
            site.addsitedir(library)
        _take_in(mounted)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        service.warm_up()
        confinement = Confinement(Limits(*limits), str(folder), isolated, readable)
        if isolated:
            try_listener(confinement)
        supervisor = Supervisor(service, confinement, shares_disk=own_folder)
        gc.collect()
        gc.freeze()  # or each fork's first collection would copy every page
        write_line(_HOST_OUT, {"job": -1})
        supervisor.serve()
    except OSError as error:
        raise SystemExit(str(error)) from error
    finally:
        if own_folder:
            folder.rmdir()
