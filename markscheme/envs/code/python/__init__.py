"""The harness for Python programs: the tests run in one process of a jail, the program in another.

So a program can't read the expected values or write its verdict. For the reply
"Sure: ```python def add(a, b): return a * b```" and the test `assert add(2, 3) == 5`:

    host.py      writes both as a `job.Job`, for a warm jail of `markscheme.sandbox`
    service.py   takes the job in the jail's driver, which is the tests' process
    find/        picks the program out of the reply: `def add(a, b): return a * b`
    judge/       runs the test, whose `add` is a stand-in for the program's
    running_program.py
                 has the program's process started, and `program.py` imports the program there
    proxy/       carries the call `add(2, 3)` to that process, and the 6 back
    reasons.py   words the failure: "wrong answer: expected 5, got 6, in `assert add(2, 3) == 5`"
    host.py      reads the jail's reports as an `Outcome`

All but `host.py` runs in the jail, so it uses only Python 3.10's standard library, the sandbox's
`guest` package and `core/text.py`. No `__init__.py` is run there.
"""
