"""The two ways in which running a test can end badly."""


class Failed(BaseException):
    """The program failed a test, for this reason. Not an `Exception`, so tests rarely catch it."""


class Unusable(Exception):
    """The row's tests can't judge any program."""
