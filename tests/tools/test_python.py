import copy
import gc
import os
import pickle
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as property_settings
from hypothesis import strategies as st

from markscheme import UsageError
from markscheme.sandbox import SandboxError, pool
from markscheme.sandbox.guest.usage import measure
from markscheme.tools import Python
from markscheme.tools.results import FailedResult, is_our_failure

UNREPEATABLE = "import os; secret = os.urandom(8).hex(); secret"


@pytest.fixture(scope="module", params=["bubblewrap", "landlock", "docker"])
def warm(request):
    image = os.environ.get("MARKSCHEME_TEST_IMAGE") if request.param == "docker" else None
    if request.param == "docker" and not image:
        pytest.skip("no Docker engine: MARKSCHEME_TEST_IMAGE is not set")
    try:
        with Python(backend=request.param, image=image, seconds=0.5, memory_mb=200, max_output=400) as tool:
            yield tool
    except UsageError as error:
        pytest.skip(str(error))


@pytest.fixture
def tool(warm):
    yield warm
    warm.reset()


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("print(1)\n2 + 3", "1\n5"),
        ("x = 1", ""),
        ("", ""),
        ("import sys; print('a'); print('b', file=sys.stderr); print('c', end='')", "a\nb\nc"),
        ("if __name__ == '__main__':\n    print('é😀')", "é😀"),
        ("print(7); exit()", "7"),
        ("import multiprocessing\nwith multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1]))", "[1]"),
        ("import os\nif os.fork(): os.wait(); print('parent')", "parent"),
    ],
)
def test_it_shows_what_was_printed_and_the_last_value(tool, code, shown):
    result = tool(code)
    assert (result, type(result)) == (shown, str)


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("print('before')\ndef f(): return 1 / 0\nf()", ["before\nTraceback", "line 2, in f", "ZeroDivisionError"]),
        ("1 +", ["SyntaxError"]),
        ("'\ud800\0'", ["Error"]),
        ("input()", ["EOFError"]),
        ("raise SystemExit(3)", ["SystemExit: 3"]),
        ("import os; os._exit(4)", ["exited with status 4"]),
        ("import os; os.kill(os.getpid(), 9)", ["exited with status -9"]),
        ("print('so far')\nwhile True: pass", ["so far", "time limit of 0.5 s"]),
        ("import os, time; os.closerange(0, 9); time.sleep(99)", ["time limit"]),
        ("while True: print('x' * 9999)", ["characters…", "output limit"]),
        ("x = bytearray(1 << 40)", ["MemoryError"]),
    ],
)
def test_a_program_s_failure_is_a_message_and_earlier_variables_stay(tool, code, shown):
    tool.python("kept = 41")
    result = tool.python(code)
    assert isinstance(result, FailedResult) and all(part in result for part in shown), result
    assert "markscheme" not in result and len(result) < 520
    assert tool.python("kept + 1") == "42"


def test_a_program_that_floods_its_channel_harms_only_itself(tool):
    tool.python("import os\nwhile True: os.write(3, b'+' * 60000)")
    tool.reset()
    assert tool.python("1 + 1") == "2"


def test_variables_and_files_last_for_one_rollout(tool):
    secret = tool.python(UNREPEATABLE)
    tool.python("open('mine.py', 'w').write('y = 5'); squares = (n * n for n in range(9)); next(squares)")
    assert tool.python("secret") == secret
    assert tool.python("import mine; mine.y, next(squares)") == "(5, 1)"
    others = [tool, copy.copy(tool).python, pickle.loads(pickle.dumps(tool)).python]
    for other in others:
        assert "NameError" in other("secret") and other("import os; os.listdir()") == "[]"
    assert tool.reset(prompt="TRL passes the row", self="even this") is None
    assert "NameError" in tool.python("secret") and tool.python("import os; os.listdir()") == "[]"


def test_a_plain_call_keeps_nothing(tool):
    tool("import math; x = math.pi = 3")
    assert "NameError" in tool("x") and tool("import math; math.pi > 3") == "True"


def test_it_is_isolated(tool, tmp_path):
    (tmp_path / "gold").write_text("42")
    assert "Error" in tool(f"open({str(tmp_path / 'gold')!r}).read()")
    assert "Error" in tool("import socket; socket.socket()")


def test_a_program_is_frozen_between_calls(tool):
    tool.python("import threading, time\nticks = []\ndef tick():\n  while True: ticks.append(1); time.sleep(0.01)")
    before = int(tool.python("threading.Thread(target=tick).start(); len(ticks)"))
    time.sleep(1)
    assert int(tool.python("len(ticks)")) - before < 50


def test_more_rollouts_than_jails_keep_their_variables(monkeypatch):
    monkeypatch.setattr(pool, "MOST_SESSIONS", 2)
    with Python(workers=2, seconds=7) as first:

        def roll_out(number):
            tool = copy.deepcopy(first)
            drawn = tool.python(f"import random; total = {number}; drawn = random.random(); drawn")
            return [tool.python(code) for code in ["total += 100"] * 3 + [f"total, drawn == {drawn}"]][-1]

        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(roll_out, range(16))) == [f"({number + 300}, True)" for number in range(16)]
        assert len(first._pool._idle) <= 4


@pytest.fixture
def visible():
    """With no process namespace, so that a program's id is the host's."""
    with Python(backend="unsafe") as tool:
        yield tool, int(tool.python("import os; x = 5; os.getpid()"))


def wait_until_gone(process):
    deadline = time.monotonic() + 30
    while measure(process).memory:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_program_killed_from_outside_is_brought_back(visible):
    tool, process = visible
    os.kill(process, signal.SIGKILL)
    assert tool.python("x") == "5"


def test_reset_ends_the_program(visible):
    tool, process = visible
    assert Path(f"/proc/{process}").exists()
    tool.reset()
    assert not Path(f"/proc/{process}").exists()


def test_a_program_that_wakes_between_calls_is_ended(visible):
    tool, process = visible
    tool.python("import threading\ndef spin():\n  while True: pass\nthreading.Thread(target=spin, daemon=True).start()")
    os.kill(process, signal.SIGCONT)
    wait_until_gone(process)
    assert tool.python("x") == "5"


def test_a_dropped_rollout_frees_its_jail():
    with Python(seconds=8) as first:
        for _ in range(5):
            copy.deepcopy(first).python("x = 1")
            gc.collect()
        assert len(first._pool._idle) == 1


@property_settings(max_examples=20)
@given(st.lists(st.sampled_from(["x += 1", "x *= 2", "x += 1; 1 / 0", "x += 9; import os; os._exit(0)"]), max_size=6))
def test_the_state_is_that_of_the_calls_that_finished(warm, cells):
    warm.reset()
    expected = 1
    for cell in ["x = 1", *cells]:
        warm.python(cell)
        expected = {"x += 1": expected + 1, "x *= 2": expected * 2}.get(cell.removesuffix("; 1 / 0"), expected)
    assert warm.python("x") == str(expected)


def test_our_own_failure_raises_in_words_that_no_program_can_forge(monkeypatch):
    monkeypatch.setenv("PATH", "")
    broken = Python(backend="bubblewrap", seconds=11)
    with pytest.raises(SandboxError) as raised:
        broken("1")
    assert is_our_failure(str({"error": str(raised.value)}))
    assert not is_our_failure(str(raised.value)[:-5] + "0000]")
    with pytest.raises(UsageError, match="no sandbox works"), broken:
        pass
