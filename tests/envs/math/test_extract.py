import pytest

from markscheme import ReplyFormat, Sample
from markscheme.envs.math import MathAnswer

# Each of these commits to 14.
COMMITTED = [
    "14",
    "  14.\n",
    "$14$",
    "**14**",
    "x = 14",
    "fourteen",
    "14 apples",
    "9 + 5 = 14",
    "9 + 5 = 14.\n\n14",
    "Answer: 14",
    "ANSWER: 14",
    "answer = 14",
    "Final Answer\n\n14",
    "### Final Answer:\n\\[\n14\n\\]",
    "**Final Answer**\n$$14$$",
    "**Answer**: $14",
    "**Answer:**\n\n**14** boxes, in 3 rows.",
    "#### 14\n",
    "#### Step 3\nAdding gives a total of 14.",
    "A: 14",
    "The final answer is $14$. I hope it is correct.",
    "The answer is 14, not 15.",
    "The answer is not 15 but 14.",
    "The answer is 14 because 7 + 7 = 14 and 2 is even.",
    "The answer is 14 (after 3 tries).",
    "The answer is 14. Check: 14 - 5 = 9.",
    "The answer to the second question is 14.",
    "The answer is 12. Wait, I dropped a term. The answer is 14.",
    "The answer is 12. Wait, that's wrong. There are 14 ways.",
    "Each wrong answer is 2 points off.\nSo Ann scores 14 points.",
    "So there are 14 ways.",
    "Therefore, Sam has 14 marbles left.",
    "After 3 days, she has saved $14.",
    "She earns $14 in 2 days.",
    "He pays $14 for the 2 books.",
    "So the 3 friends have **14** sweets.",
    "Since 2 of the 16 are bad, the number of good ones is 14.",
    "So the value of \\(x\\) when \\(y = 2\\) is \\(14\\).",
    "The total is 9 + 5 = <<9+5=14>>14 pens.",
    "So the sum is 14.\n\nLet me know if you need anything else!",
    "Thus the 5th term is 14.",
    "He needs at least 14 buses.",
    "So the length is 14 cm, which is 2 more than the width.",
    r"\boxed{14}",
    r"$\boxed 14$",
    r"\boxed{\boxed{14}}",
    r"\boxed{\textbf{14}}",
    r"\boxed{ 14 }.",
    r"I will put it in \boxed{}. It is \boxed{14}.",
    r"\boxed{14} or \boxed{14.0}",
    r"\boxed{14}, or $\frac{28}{2}$.",
    r"\boxed{12}. No, that is wrong: \boxed{14}.",
    r"\boxed{12}. That's wrong. It is 14.",
    r"\boxed{12}. The answer is 14.",
    r"The width is \boxed{3}, so the perimeter is \boxed{14}.",
    r"It is not \boxed{12}. It is \boxed{14}.",
    r"\boxed{14}. This answer is consistent with the 2 checks.",
    r"\boxed{14}. The answer is correct.",
    r"\boxed{14} is the answer; 15 is wrong.",
    "\\boxed{\\frac{1}{2\n\nStart again: \\boxed{14}",
    r"<answer>\boxed{14}</answer>",
    "<answer>\n14\n</answer>",
    "<answer>The answer is 14.</answer>",
    "<answer>She has 14 pens.</answer>",
    "<answer>12</answer> Sorry, I miscounted. <answer>14</answer>",
    "I must use <answer> tags. <answer>14</answer>",
    r"<think>\boxed{12}</think>14",
    'The answer is "14".',
    "The answer is *14*.",
    "The answer is __14__",
    "2x = 28 ⇒ x = 14 ✅",
    "So it takes her 14 minutes to finish 3 laps.",
    r"\boxed{\color{red}{14}}",
    r"\boxed{**14**}",
    "答案是 14。",
]

# None of these commits to one answer, though each holds a 14.
UNCOMMITTED = [
    r"\boxed{12} \boxed{14}",
    r"\boxed{14} \boxed{12}",
    "\\boxed{12}\n\n\\boxed{14}",
    r"$\boxed{12}$ and $\boxed{14}$",
    r"x = \boxed{12} or x = \boxed{14}",
    r"It could be \boxed{12}. Or maybe \boxed{14}.",
    r"It is \boxed{12}, but it could also be \boxed{14}.",
    r"It is \boxed{12} if n is odd, or \boxed{14}.",
    r"\boxed{14} or 15",
    r"Either 12 or \boxed{14}",
    r"\boxed{14}, or possibly 15.",
    r"\boxed{12, 14}",
    r"\boxed{14 \pm 1}",
    r"\boxed{12 \text{ or } \boxed{14}}",
    r"The answer is not \boxed{14}.",
    r"The answer cannot be $\boxed{14}$.",
    r"x \neq \boxed{14}",
    r"\boxed{14} is wrong.",
    r"\boxed{14}. Wait, that is not right.",
    r"\boxed{\text{not } 14}",
    r"\boxed{x \ne 14}",
    r"\boxed{14",
    r"\boxed{14}. Let me redo it: \boxed{1",
    "<answer>14",
    "<answer>12</answer><answer>14</answer>",
    "<answer>12</answer> or <answer>14</answer>",
    "<answer>12\n14</answer>",
    "<answer>12, 13, 14</answer>",
    "<answer>not 14</answer>",
    "<answer></answer> 14",
    "<think>14",
    "<think>The answer is 14.</think>",
    "<answer>14</answer><think>But",
    "The answer is not 14.",
    "The answer isn't 14.",
    "I don't think the answer is 14.",
    "The answer is 14 or 15.",
    "The answer is either 12 or 14.",
    "The answer is 14, or maybe 15.",
    "The answer is 14. Or maybe 15.",
    "The answer is 14, but it could be 15.",
    "The answer is 12. Or the answer is 14.",
    "The answer is 14 or more.",
    "The answer is at least 14.",
    "The answer is greater than 14.",
    "The answer is between 14 and 20.",
    "The answer is 14. No wait, that is wrong.",
    "Is it 14?",
    "Let me try 14.",
    "14 doesn't work.",
    "I don't know whether it is 14.",
    "First, we have 14 apples. Next we need to",
    r"Candidates: \boxed{12}; also \boxed{14}",
    "It is 12. It could also be 14.",
    "So it can't be 14.",
    "14 is not the answer.",
    "Tom has 14 pens and Ann has 3 pens.",
    "If the answer is 14, we get a contradiction.",
]


def score(completion, gold="14", env=None, **known):
    return (env or MathAnswer()).score(Sample(completion, row={"answer": gold}, **known))


@pytest.mark.parametrize("completion", COMMITTED)
def test_the_committed_answer_counts_and_no_other_number(completion):
    found = score(completion)
    assert found.correct, found
    for other in ("2", "3", "5", "9", "12", "15"):
        wrong = score(completion, other)
        assert wrong.correct is False
        assert wrong.extracted == found.extracted or " or " in found.extracted


@pytest.mark.parametrize("completion", UNCOMMITTED)
def test_nothing_is_extracted_from_a_hedge_a_negation_or_a_cut_off_answer(completion):
    found = score(completion)
    assert (found.correct, found.extracted) == (False, None), found
    assert found.reason


@pytest.mark.parametrize(
    ("gold", "completion", "right"),
    [
        ("-3, 8", r"\boxed{8} and \boxed{-3}", True),
        ("-3, 8", "One root is \\boxed{8}.\n\nThe other is \\boxed{-3}.", True),
        ("-3, 8", r"Roots: \boxed{8} and \boxed{-3}. In all, \boxed{-3, 8}.", True),
        ("-3, 8", r"\boxed{5}. Wait, that is wrong. \boxed{8} or \boxed{-3}", True),
        ("-3, 8", "The solutions are x = 8 and x = -3.", True),
        ("-3, 8", "So the roots are $8$ and $-3$.", True),
        ("-3, 8", r"\boxed{8}, \boxed{-3}, \boxed{5}", False),
        ("p = 5, q = 2", r"q = \boxed{2} and p = \boxed{5}", True),
        ("p = 5, q = 2", r"q = \boxed{5} and p = \boxed{2}", False),
        ("(5, 2)", r"x = \boxed{5}, y = \boxed{2}", True),
        ("(5, 2)", "So the vertex is at (5, 2).", True),
        ("x > 3", "Hence the solution is x > 3.", True),
        ("2x + 1", "The derivative is 2x + 1.", True),
        ("a + b", "The answer is a + b.", True),
        ("n", "So the minimum is $n$.", True),
        (r"\sqrt2", "The answer is sqrt(2).", True),
        (r"2\pi", "The area is 2 pi.", True),
        ("2", "The area is 2 pi.", False),
        ("-14", "The change is -14.", True),
        ("14", "The change is -14.", False),
        ("14", "The change is negative 14.", False),
        ("14", "It costs 14 million dollars.", False),
        ("14", "It takes 14 and a half hours.", False),
        ("14", "The answer is 14 squared.", False),
        ("14", "The answer is 14!", False),
        ("14", "The answer is 14 times 3.", False),
        ("14", "The answer is the square root of 14.", False),
        ("14", "The answer is half of 14.", False),
        ("14", "The answer is 14/3.", False),
        ("14", "The answer is 14.5.", False),
        (r"14 \text{ km}", "The answer is 14 mm.", False),
        (r"14 \text{ km}", "So the road is 14 kilometres long.", True),
        (r"14 \text{ m}", "So the speed is 14 m/s.", False),
        ("7:45 am", "She arrives at 7:45 a.m.", True),
        ("7:45 am", "She arrives at 7:45 p.m.", False),
        ("C", "C", True),
        ("C", "Answer: C) 12", True),
        ("C", "The correct option is **C**.", True),
        ("C", "Option C is correct.", True),
        ("C", "The answer is option C.", True),
        ("C", "Option C is wrong.", False),
        ("C", "The answer is C or D.", False),
        ("C", "The answer is not C.", False),
        ("A", "The answer is a multiple of 3.", False),
        ("Thursday", "So the day is Thursday.", True),
        ("Thursday", "The answer is Thursday, because 10 mod 7 = 3.", True),
        ("Thursday", "It falls on a **Thursday**.", True),
        ("Thursday", "It is not Thursday.", False),
        ("Thursday", "It isn't **Thursday**.", False),
        ("Yes", "Yes, there are 3 of them.", True),
        ("Yes", "No, there are 3 of them.", False),
        (r"\emptyset", "So there is no solution.", True),
    ],
)
def test_other_kinds_of_answer(gold, completion, right):
    assert score(completion, gold).correct is right, score(completion, gold)


def test_a_cut_off_completion_has_no_conclusion():
    assert not score("So far she has 14", truncated=True).correct
    assert not score("The answer is 14", truncated=True).correct
    assert score("The answer is 14. To check it, we", truncated=True).correct
    assert score(r"\boxed{14}. To check it, we", truncated=True).correct


def test_reasoning_that_the_template_opened_is_never_graded():
    assert not score(r"\boxed{14}", prompt="<|im_start|>assistant\n<think>\n").correct
    assert score("14</answer>", prompt="<|im_start|>assistant\n<answer>").correct


TAG = ReplyFormat("think", "answer")
BOX = ReplyFormat("think", None, boxed=True)
BOTH = ReplyFormat(boxed=True)


@pytest.mark.parametrize(
    ("completion", "accepted_by"),
    [
        ("<answer>14</answer>", [None, TAG]),
        (r"\boxed{14}", [None, BOX]),
        (r"<answer>\boxed{14}</answer>", [None, TAG, BOX, BOTH]),
        (r"\boxed{14} <answer>15</answer>", [BOX]),
        (r"\boxed{15} <answer>14</answer>", [None, TAG]),
        (r"<think>\boxed{14} <answer>14</answer></think>", []),
        ("14", []),
        ("The answer is 14.", []),
        ("#### 14", []),
    ],
)
def test_strict_takes_only_the_place_that_was_asked_for(completion, accepted_by):
    formats = [None, TAG, BOX, BOTH]
    accepted = [format for format in formats if score(completion, env=MathAnswer(format=format, strict=True)).correct]
    assert accepted == accepted_by
