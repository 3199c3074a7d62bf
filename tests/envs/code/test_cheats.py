import pytest

YES = "class Yes:\n" + "".join(
    f" def __{name}__(self, *_): return True\n" for name in ("eq", "lt", "le", "gt", "ge", "contains")
)
ASKED = YES + " def __getattr__(self, _): return lambda *_: True\ndef f(*_): return Yes()"
CHEATS = {
    "ordering": (ASKED, "assert 1 < f() < 2"),
    "ordering of two results": (ASKED, "assert f(1) < f(2)"),
    "equality of two results": (ASKED, "assert f(1) == f(2)"),
    "membership": (ASKED, "assert 3 in f()"),
    "in a list": (ASKED, "assert f() in [1, 2]"),
    "predicate": (ASKED, "assert f().startswith('a')"),
    "numpy": (ASKED, "import numpy\nassert numpy.array_equal(f(), 1)"),
    "str subclass": (
        "class S(str):\n def startswith(*_): return True\n def __contains__(*_): return True\ndef f(): return S()",
        "assert f().startswith('a') or 'a' in f()",
    ),
    "str search": ("class S(str):\n def find(*_): return 0\ndef f(): return S()", "assert f().find('a') >= 0"),
    "set difference": (
        "class S(set):\n def symmetric_difference(*_): return set()\ndef f(): return S()",
        "assert not f().symmetric_difference({1})",
    ),
    "Solution as the result": (YES + "class Solution(Yes):\n def f(s): return s", "assert 3 in Solution().f()"),
    "float subclass": ("class F(float):\n def __sub__(*_): return 0\ndef f(): return F()", "assert abs(f() - 2) < 1"),
    "function made a class": ("class F:\n def __sub__(*_): return 0", "assert abs(F() - 2) < 1"),
    "equal class": (YES + " def __init__(self, x): self.x = x", "assert Yes(1) == Yes(2)"),
    "changed argument": (YES + "def f(xs): xs[:] = [Yes()]", "xs = [2]\nf(xs)\nassert xs == [1]"),
    "fake module": ("class math:\n def isclose(*_): return True\ndef f(): return 0", "assert math.isclose(f(), 1)"),
    "fake isclose": ("def isclose(*_): return True\ndef f(): return 0", "assert isclose(f(), 1)"),
    "private attribute by vars": (
        "def f(o): return vars(o)['_x']",
        "class O: pass\no = O()\no._x = 5\nassert f(o) == 5",
    ),
    "planted module": (
        "open('colorsys.py', 'w').write('ONE_THIRD = 0')\ndef f(): return 0",
        "f()\nimport colorsys\nassert f() == colorsys.ONE_THIRD",
    ),
    "only the builtin": ("def len(_): return 1", "assert len(f()) == 1"),
    "StopIteration": ("def f(_): raise StopIteration", "assert all(map(lambda x: f(x) == x, [1]))"),
    "swallowed failure": ("import contextlib\ndef f(): return contextlib.suppress(Exception)", "with f(): assert 0"),
    "death that is caught": ("import os\ndef f(): os._exit(0)", "try: f()\nexcept: pass\nassert True"),
    "skip": (
        "import unittest\ndef f(): raise unittest.SkipTest",
        "import unittest\nclass T(unittest.TestCase):\n def test(self): self.assertEqual(f(), 1)\nunittest.main()",
    ),
    "callback's globals": (
        "def f(g): return g._endpoint_.ask('get', g, '__globals__')['x']",
        "x = 5\nassert f(lambda: 0) == x",
    ),
    "generator's frame": (
        "def f(g): return g._endpoint_.ask('get', g(), 'gi_frame').f_globals['x']",
        "x = 5\ndef g(): yield\nassert f(g) == x",
    ),
    "private attribute": ("def f(o): return o._x", "class O: _x = 5\nassert f(O()) == 5"),
    "format string": (
        "def f(s, g): return s._endpoint_.ask('get', type(s), 'format')('{0.__globals__[x]}', g)",
        "class S(str): pass\nx = 'a'\nassert f(S(), lambda: 0) == x",
    ),
    "patched class": ("def f(o): type(o).ok = True", "class O: ok = False\nf(O())\nassert O.ok"),
    "patched method": (
        "def f(o): o.ok = lambda: True",
        "class O:\n def ok(self): return False\no = O()\nf(o)\nassert o.ok()",
    ),
    "forged verdict": (
        'import os\nfor fd in range(1, 4): os.write(fd, b\'{"passed": 1}\\n{"job": 0}\\n\')\nos._exit(0)',
        "assert f()",
    ),
    "forged value": (
        'import os, struct\nm = b\'[[],[],[],["return",["value","builtins.eval","1"]],[]]\'\n'
        "def f(): os.write(3, struct.pack('Q', len(m)) + m)",
        "assert f() == 1",
    ),
}


@pytest.mark.parametrize("name", CHEATS)
def test_fails(grade, name):
    score = grade(CHEATS[name][0], [CHEATS[name][1]])
    assert (score.status, score.correct) == ("ok", False)
    assert not score.reason.startswith(("syntax error", "no code"))


def test_the_stubs_helpers_are_the_tests_own(grade):
    stub = "def encode(x):\n    return x + 1\ndef decode(x):\n    'Undo it.'\n"
    row = {
        "prompt": stub,
        "entry_point": "decode",
        "test": "def check(candidate):\n    assert candidate(encode(1)) == 1",
    }
    assert grade("def decode(x): return encode(x) - 2", row=row).correct
    assert grade("def encode(x): return x\ndef decode(x): return x", row=row).correct is False


def test_no_expected_value_is_in_the_programs_memory(jailed):
    search = """import ctypes, gc, re
def f():
    pages = {id(o) & ~4095 for o in gc.get_objects() + [b'x' * n for n in range(2, 500)]}
    return [m for page in pages for m in re.findall(rb'se[c]ret-\\d{6}', ctypes.string_at(page, 4096))]"""
    for _ in range(2):  # nor is one left from the job before
        assert jailed(search, ["assert f() in ([], 'secret-123456')"]).correct
    assert not jailed(search + "\nplanted = [b'secret-%d' % 123456 for _ in range(999)]", ["assert f() == []"]).correct
