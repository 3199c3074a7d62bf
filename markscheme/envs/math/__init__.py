r"""The math verifier, in three steps. For the gold `1/2` and the reply "So $\boxed{50\%}$.":

    gold.py    reads the row's gold                  1/2, and that one number is wanted
    extract/   finds the answer that is committed    50\%
    parse/     turns each text into a typed value    Quantity(Num(50), percent)
    compare/   judges the two values by their kind   right: "equals the gold 1/2"

env.py joins the steps. A step imports only from earlier ones, vocabulary.py and limits.py.
"""

from markscheme.envs.math.env import MathAnswer

__all__ = ["MathAnswer"]
