"""Jails on this machine, running this interpreter with its installed libraries."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from markscheme.sandbox.guest import scratch
from markscheme.sandbox.guest.limits import MEGABYTE, Limits
from markscheme.sandbox.guest.protocol import LIBRARY_FOLDERS
from markscheme.sandbox.guest.usage import members
from markscheme.sandbox.jail import (
    SCRATCH,
    Jail,
    JailFailed,
    ServiceSpec,
    Setup,
    command,
    environment,
)

# Not all of /usr, where images often keep the application.
_SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share/zoneinfo /nix/store
    /etc/ld.so.cache /etc/alternatives
"""
_PARTS_OF_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")


class LocalJail(Jail):
    """A jail that is a child of this process.

    Args:
        wrapper: A command that mounts the scratch folder. Without one, that is a temporary folder.
    """

    def __init__(self, spec: ServiceSpec, limits: Limits, setup: Setup, wrapper: list[str]) -> None:
        ours, theirs = socket.socketpair()
        super().__init__(ours, limits)
        self._folder = Path(tempfile.mkdtemp(prefix="markscheme-")) if setup.own_folder else None
        path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
        with theirs:
            self._process = subprocess.Popen(
                [*wrapper, *command(sys.executable)],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=theirs.fileno(),
                cwd=self._folder or "/",
                env={"PATH": path, **environment(str(self._folder or SCRATCH))},
                # Ctrl-C is the parent's to handle, and the session finds all that the jail starts.
                start_new_session=True,
            )
        self.boot(spec, setup)

    def close(self) -> None:
        self.hang_up()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        if self._process.returncode != 0:  # it was killed or is stuck, so it hasn't cleaned up
            for pid in members(os.getsid, self._process.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
        if self._folder:
            with contextlib.suppress(OSError):
                scratch.wipe(self._folder)
                self._folder.rmdir()


def bubblewrap(spec: ServiceSpec, limits: Limits) -> Jail:
    """A jail in namespaces of its own, where only Python and the system's programs are mounted."""
    _require_linux()
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise JailFailed("bwrap is not installed (`apt install bubblewrap`)")
    wrapper = [bwrap, "--unshare-all", "--as-pid-1", "--cap-drop", "ALL", "--hostname", "sandbox"]
    if b"--size" in subprocess.run([bwrap, "--help"], capture_output=True).stdout:  # since 0.7
        wrapper += ["--size", str(2 * limits.disk_mb * MEGABYTE)]
    wrapper += ["--tmpfs", SCRATCH, "--chdir", SCRATCH, "--dev", "/dev", "--proc", "/proc"]
    for path in _readable():
        wrapper += ["--ro-bind", path, path]
    for path in ("/dev", "/proc", "/"):
        wrapper += ["--remount-ro", path]
    setup = Setup(_libraries(), isolated=True, readable=None, own_folder=False)
    return LocalJail(spec, limits, setup, wrapper)


def landlock(spec: ServiceSpec, limits: Limits) -> Jail:
    """A jail that needs no namespaces, and so works inside an ordinary container."""
    _require_linux()
    setup = Setup(_libraries(), isolated=True, readable=_readable(), own_folder=True)
    return LocalJail(spec, limits, setup, wrapper=[])


def unisolated(spec: ServiceSpec, limits: Limits) -> Jail:
    """The same processes and limits, with no isolation."""
    setup = Setup(_libraries(), isolated=False, readable=None, own_folder=True)
    return LocalJail(spec, limits, setup, wrapper=[])


def _require_linux() -> None:
    if sys.platform != "linux":
        raise JailFailed("it needs Linux")


def _libraries() -> list[str]:
    """Where packages are installed. The rest of `sys.path` is the user's own code."""
    return [path for path in sys.path if Path(path).name in LIBRARY_FOLDERS]


def _readable() -> list[str]:
    """The paths that a jail may read, less those that lie inside another of them."""
    prefixes = (sys.prefix, sys.base_prefix, Path(sys.executable).resolve().parents[1])
    wanted = [Path(prefix, part) for prefix in prefixes for part in _PARTS_OF_PYTHON]
    wanted += map(Path, _SYSTEM.split() + _libraries())
    paths = {path for path in wanted if path.exists()}
    return sorted(str(path) for path in paths if paths.isdisjoint(path.parents))
