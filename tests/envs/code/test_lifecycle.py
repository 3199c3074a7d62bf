import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from markscheme.core.errors import UsageError
from markscheme.core.sample import Sample
from markscheme.core.workers import in_parallel
from markscheme.envs.code import CodeTests
from markscheme.sandbox import Sandbox

RIGHT = Sample("def f(): return 1", row={"tests": ["assert f() == 1"]})
SLEEPER = (
    "import os, time\nif not os.fork(): os.setsid(); time.sleep(20); os._exit(0)\ndef f(): time.sleep({}); return 1"
)


def descendants(root):
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
    found = [root]
    for pid in found:
        found += [child for child, parent in parents.items() if parent == pid]
    return set(found[1:])


def running(pids):
    def alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    return set(filter(alive, pids))


def eventually(condition):
    deadline = time.monotonic() + 15
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class Jails:
    """The jails that start after this is made."""

    def __init__(self, settings, root=None):
        self.root, self.image = root or os.getpid(), settings["image"]
        self.before = set() if root and not self.image else self.all()

    def all(self):
        if not self.image:
            return descendants(self.root)
        import docker

        client = docker.from_env()
        tops = [
            item.attrs["State"]["Pid"]
            for item in client.containers.list(filters={"ancestor": self.image}, ignore_removed=True)
        ]
        client.close()
        return {pid for top in tops if top for pid in (top, *descendants(top))}

    def processes(self, at_least=0):
        found = self.all() - self.before
        return found if len(found) >= at_least else set()


def test_a_killed_jail_is_restarted_and_leaves_nothing(settings):
    env, jails = CodeTests(**settings | {"seconds": 9}), Jails(settings)
    env.probe()
    idle = jails.processes()
    with ThreadPoolExecutor() as threads:
        score = threads.submit(env.score, Sample(SLEEPER.format(0.7), row=RIGHT.row))
        busy = eventually(lambda: jails.processes(len(idle) + 2))
        for pid in idle:
            subprocess.run(["kill", "-9", str(pid)], capture_output=True)
        assert score.result().correct
    eventually(lambda: not running(busy))
    env.close()
    eventually(lambda: not jails.processes())


@pytest.mark.parametrize(("number", "victim"), [(signal.SIGINT, "program"), (signal.SIGUSR1, "tests")])
def test_a_right_program_is_run_again_after_a_signal(tmp_path, number, victim):
    flag = tmp_path / "signalled"
    once = f"import os\nif not os.path.exists('{flag}'): open('{flag}', 'w'); os.kill(os.getpid(), {int(number)})\n"
    program, tests = "def f(): return 1", "assert f() == 1"
    if victim == "program":
        program = f"def f():\n    exec({once!r})\n    return 1"
    else:
        tests = once + tests
    assert CodeTests(backend="unsafe").score(Sample(program, row={"tests": [tests]})).correct
    assert flag.exists()


def test_nothing_outlives_a_killed_parent(settings, tmp_path):
    script = (
        "from markscheme.core.sample import Sample\nfrom markscheme.envs.code import CodeTests\n"
        f"CodeTests(**{settings | {'seconds': 30}}).score(Sample({SLEEPER.format(20)!r}, row={RIGHT.row}))"
    )
    with subprocess.Popen([sys.executable, "-c", script], env={**os.environ, "TMPDIR": str(tmp_path)}) as parent:
        jails = Jails(settings, parent.pid)
        busy = eventually(lambda: jails.processes(5 if settings["backend"] == "bubblewrap" else 4))
        parent.send_signal(signal.SIGKILL)
    eventually(lambda: not running(busy) and not list(tmp_path.iterdir()))


def interrupt(work, once):
    """Call `work`, and send this thread a Ctrl-C once the condition holds. Returns what that gave."""

    def press():
        found = eventually(once)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return found

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with ThreadPoolExecutor() as threads:
            pressed = threads.submit(press)
            with pytest.raises(KeyboardInterrupt):
                work()
            return pressed.result()
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("count", [1, 20])
def test_ctrl_c_ends_a_batch_and_leaves_a_usable_env(settings, count):
    env, jails = CodeTests(**settings | {"seconds": 900, "workers": 2}), Jails(settings)
    samples = [Sample(f"def f():\n    while True: {n}", row=RIGHT.row) for n in range(count)]
    each = 4 if settings["backend"] == "bubblewrap" else 3
    busy = interrupt(lambda: env.score_batch(samples), once=lambda: jails.processes(each * min(count, 2)))
    eventually(lambda: not running(busy))
    assert env.score(RIGHT).correct
    env.close()


def test_ctrl_c_ends_jobs_that_make_many_runs_or_wait_their_turn(settings):
    sandboxes = [Sandbox(**settings | {"seconds": seconds}) for seconds in (900, 901)]
    jails = Jails(settings)
    for sandbox in sandboxes:
        sandbox.start()  # or its try-out could pass for the job, and that jail rightly stay warm

    def job(_):
        while True:
            in_parallel(lambda sandbox: sandbox.run(["sleep", "900"]), sandboxes, 2)

    each = 4 if settings["backend"] == "bubblewrap" else 3
    busy = interrupt(lambda: in_parallel(job, range(9), 3), once=lambda: jails.processes(2 * each))
    eventually(lambda: not running(busy))
    for sandbox in sandboxes:
        with sandbox:
            assert sandbox.run(["true"]).exit_code == 0


def test_many_threads_share_a_bounded_pool(settings):
    jails = Jails(settings)
    env = CodeTests(**settings | {"workers": 2})
    assert not jails.processes()
    samples = [Sample(f"def f(): return {n % 2}", row=RIGHT.row) for n in range(64)]
    with ThreadPoolExecutor(64) as threads:
        assert [score.value for score in threads.map(env.score, samples)] == [0, 1] * 32
    assert 0 < len(jails.processes()) <= 2 * 3
    del env
    eventually(lambda: not jails.processes())


def test_a_copy_works_in_a_daemonic_fork(settings):
    env = CodeTests(**settings)
    assert env.score(RIGHT).correct
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(env.score, [RIGHT]).correct
    assert pickle.loads(pickle.dumps(env)).score(RIGHT).correct


def test_identical_programs_run_once(grade):
    clock = Sample("import time\ndef f(): return time.time_ns()", row={"tests": ["assert f() == 0"]})
    first, second = CodeTests().score_batch([clock, clock])
    assert first.reason == second.reason != grade(clock.completion, row=clock.row).reason


def test_a_program_that_kills_itself_is_wrong(jailed):
    assert jailed("import os\nos.kill(os.getpid(), 9)", ["assert f()"]).correct is False


def test_without_a_sandbox_it_refuses(monkeypatch):
    monkeypatch.setenv("PATH", "")
    env = CodeTests(backend="bubblewrap", seconds=7)
    assert env.score(RIGHT).status == "error"
    with pytest.raises(UsageError, match=r"Install bubblewrap.*unsafe"):
        env.probe()


def test_no_isolation_is_an_opt_in():
    env = CodeTests(backend="unsafe")
    assert (env.probe(), env.score(RIGHT).correct) == ("unsafe", True)


@pytest.mark.parametrize("options", [{"seconds": 0}, {"workers": 0}, {"backend": "none"}, {"tolerance": -1}])
def test_bad_settings_raise(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        CodeTests(**options)
