"""Running one test at a time, with a judge for each shape of test. For a program that adds:

    stdio.py        ("2 3", "5")               runs it as a script; `compare.py` reads its output
    calls.py        ([2, 3], 5)                calls its function; `compare.py` reads the result
    statements.py   "assert add(2, 3) == 5"    runs the test's own code:
        prepare.py      rewrites it so that every check runs, and a failed one explains itself
        scope.py        decides that `add` is the program's, and that `len` or `math` is not
        frameworks.py   runs pytest's and unittest's tests

`base.py` holds what all three share, and `importing.py` what the last two do.
"""
