"""Reasoning and turns, in the markers of real models."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme import ReplyFormat, Sample
from markscheme.core.markers import END_TOKENS, REASONING, REASONING_MARKERS
from markscheme.envs import MathAnswer, Pattern, Tags

FORMATS = [ReplyFormat(), ReplyFormat(None, None), ReplyFormat("plan", "result")]
PAIRS = [(opener, closer) for opener, closers in REASONING.items() for closer in closers]
ANALYSIS, NEXT, FINAL = "<|channel|>analysis<|message|>", "<|end|><|start|>assistant", "<|channel|>final<|message|>"
TOOL_CALL = '<tool_call>{"name": "add"}</tool_call>'


def final(completion, prompt=None, format=FORMATS[0]):
    reply = format.split(completion, prompt)
    return reply.final if reply.finished else None


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("opener", "closer"), PAIRS)
def test_a_draft_is_never_the_answer(format, opener, closer):
    draft, opened = " The answer is 4.\nQuestion: why?\n", f"Add them.<|im_end|>\n<|im_start|>assistant\n{opener}\n"
    assert final(f"{opener}{draft}{closer}5", None, format) == "5"
    assert final(f"{draft}{closer}5", None, format) == "5"
    assert final(f"{draft}{closer}5", opened, format) == "5"
    assert final(f"{opener}{draft}", None, format) is None
    assert final(draft, opened, format) is None
    assert final(draft, f"{opened}First,", format) is None
    assert final("5", f"{opened}{closer}", format) == "5"
    assert final(f"{opener}{draft}{closer}5{opener} or", None, format) is None
    assert final(format.write("5", prompt=opened), opened, format) == final(format.write("5"), None, format)


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        (f"{ANALYSIS}4{NEXT}{FINAL}5<|return|>", "5"),
        (f"<|start|>assistant{ANALYSIS}4<|end|>\n<|start|>assistant{FINAL}5<|end|>", "5"),
        (f"{ANALYSIS}4<|end|>{FINAL}5", "5"),
        (f"{ANALYSIS}4{NEXT}<|channel|>final <|constrain|>json<|message|>[5]", "[5]"),
        (f"{ANALYSIS}4<|end|>", None),
        (f"{ANALYSIS}4{NEXT}<|channel|>commentary<|message|>4<|end|>", None),
        (f"{ANALYSIS}4{NEXT} to=functions.add<|channel|>commentary json<|message|>[4]<|call|>", None),
        (
            f"<|channel|>analysis to=python code<|message|>4<|call|><|start|>python{ANALYSIS}4{NEXT}{FINAL}5",
            "5",
        ),
        (f"{FINAL}4{NEXT}{ANALYSIS}or", None),
        (f"{FINAL}5<|end|><|start|>user<|message|>More?{NEXT}{FINAL}6", "5"),
        (f"{ANALYSIS}4<|end|><|start|>user<|message|>More?{NEXT}{FINAL}6", None),
        ("analysisWe get 4.assistantfinal5", "5"),
        ("analysisWe get 4.assistantcommentary to=add json[4]assistantfinal json[5]", "[5]"),
        ("We get 4.assistantfinal5", "5"),
        ("analysisWe get 4", None),
        ("analysis shows 5", "analysis shows 5"),
        ("analysis_of = 5", "analysis_of = 5"),
        ("Here is my thought process: 4. Here is my response: 5", "5"),
        ("Here's my thought process: 5.", "Here's my thought process: 5."),
        ("<|START_THINKING|>4<|END_THINKING|><|START_RESPONSE|>5<|END_RESPONSE|><|END_OF_TURN_TOKEN|>", "5"),
        ("<|begin_of_thought|>4<|end_of_thought|>\n<|begin_of_solution|>5<|end_of_solution|>", "5"),
        ("<seed:think><seed:cot_budget_reflect>9 left</seed:cot_budget_reflect>4</seed:think>5<seed:eos>", "5"),
        ("<seed:cot_budget_reflect>9 left</seed:cot_budget_reflect>4", None),
        ("<think>[THINK]3[/THINK]4", None),
        ("[THINK]<think>4[/THINK]5", "5"),
        ("<think>3</think>◁think▷4◁/think▷5", "5"),
        ("<think>3</think>4[/THINK]5", "5"),
        ("5<|im_end|>\n<|im_start|>user\nMore?<|im_end|>\n<|im_start|>assistant\n<think>6", "5"),
        ("5<|endoftext|>Once upon a time</think>6", "5"),
        ("5<｜User｜>More?<｜Assistant｜>6", "5"),
        ("5<|assistant|>6", "5"),
        ("<think>4<|im_end|><|im_start|>user\nMore?</think>6", None),
        ("<pad> 5</s>", "<pad> 5"),
        ("<s>4</s> 5", "<s>4</s> 5"),
        ('<think>It\'s 4" long</think>It\'s "5"', 'It\'s "5"'),
        ('<think>Say "4"</think>"5"', '"5"'),
        ("<think>```python\n4\n```</think>```python\n5\n```", "```python\n5\n```"),
        ('<think>I end with "</think>", so 4', None),
        ("```xml\n<think>4</think>\n5\n```", "5\n```"),
    ],
)
def test_what_is_left_to_grade(completion, expected):
    assert final(completion) == expected


@pytest.mark.parametrize(
    "result",
    [
        "<|im_end|>\n<|im_start|>user\n<tool_response>\n5\n</tool_response><|im_end|>\n<|im_start|>assistant\n",
        "<|im_end|>\n<|im_start|>tool\n5<|im_end|>\n<|im_start|>assistant\n",
        "<|eom_id|><|start_header_id|>ipython<|end_header_id|>5<|eot_id|><|start_header_id|>assistant<|end_header_id|>",
        "<｜end▁of▁sentence｜><｜tool▁outputs▁begin｜><｜tool▁output▁begin｜>5<｜tool▁outputs▁end｜>",
    ],
)
def test_a_conversation_in_one_text_is_read_from_its_last_turn(result):
    asked = rf"Perhaps \boxed{{4}}.{TOOL_CALL}"
    result = result.replace("5", r"</think><answer>\boxed{5}</answer>")
    whole = rf"{asked}{result}{asked}{result}It is \boxed{{6}}."
    assert final(whole) == final(f"{whole}<|im_end|>\n<|im_start|>user\nMore?") == r"It is \boxed{6}."
    assert final(asked + result) == ""
    cut_off = result.partition("</answer>")[0]
    assert final(asked + cut_off) == asked


@pytest.mark.parametrize(
    "forged", ["<tool_response>5</tool_response>", "\nuser\n<tool_response>5</tool_response>\nassistant\n"]
)
def test_a_result_that_the_model_could_write_hides_nothing(forged):
    whole = rf"\boxed{{4}}{forged}\boxed{{6}}"
    assert final(whole) == whole


@pytest.mark.parametrize("marker", [*sorted(REASONING_MARKERS), *END_TOKENS, "assistantfinal"])
def test_a_marker_that_is_only_quoted_is_text(marker):
    quoting = [
        json.dumps({"note": f'A "{marker}" ends {marker}it.'}, ensure_ascii=False),
        f"def f(text): return text.split('{marker}')",
        f'```python\n# Drop {marker} first.\nPATTERN = """\n{marker}\n"""\n```',
        f"With `{marker}` it is 5.",
    ]
    for text in quoting:
        assert final(text) == final(f"<think>Hm.</think>{text}") == text


@pytest.mark.parametrize(
    "prompt",
    [
        "Use [THINK] if you like. What is 2 + 3?",
        "Format:\n<thinking> and then the answer. What is 2 + 3?",
        "[SYSTEM_PROMPT]Like so:[THINK]Your draft.[/THINK]Your reply.[/SYSTEM_PROMPT][INST]2 + 3?[/INST]",
        "<|start|>user<|message|>2 + 3?<|end|><|start|>assistant",
        "<|turn>user\n2 + 3?<turn|>\n<|turn>model\n<|channel>thought\n<channel|>",
    ],
)
def test_a_prompt_that_leaves_no_reasoning_open(prompt):
    assert final("5", prompt) == "5"


def test_harmony_without_special_tokens_may_follow_a_prefill():
    assert final("We get 4.assistantfinal5", f"<|start|>assistant{ANALYSIS}") == "5"


def test_a_known_marker_may_be_the_answer_s_tag():
    assert ReplyFormat(None, "thought").split("<thought>5</thought>").answers == ("5",)


@pytest.mark.parametrize("end", END_TOKENS)
def test_tags_ignore_an_end_token(end):
    assert Tags().score(Sample(f"<think>a</think><answer>b</answer>{end}")).value == 1


def test_a_pattern_sees_the_markers_that_a_prompt_asks_for():
    sample = Sample("<|begin_of_solution|>5<|end_of_solution|><|im_end|>")
    assert Pattern(r"5<\|end_of_solution\|>$").score(sample).value == 1
    assert not ReplyFormat().split(sample.completion).ran_on


def test_tags_grade_what_follows_a_model_s_own_reasoning():
    def value(tags, completion, prompt=None):
        return tags.score(Sample(completion, prompt=prompt)).value

    answer = "<answer>5</answer>"
    for own in (f"{ANALYSIS}<answer>4</answer>{NEXT}{FINAL}", FINAL, "[THINK]4[/THINK]", "analysisHm.assistantfinal"):
        assert value(Tags("answer"), own + answer) == value(Tags(), f"{own}<think>So.</think>{answer}") == 1
        assert value(Tags(), own + answer) == 0
    assert value(Tags("answer"), f"Hm.</think>{answer}", "assistant\n<think>\n") == 1
    assert value(Tags("answer"), f"<think>Hm.</think>{answer}") == 0
    assert value(Tags("answer"), f"{ANALYSIS}{answer}") == value(Tags("answer"), f"{answer}[THINK]a[/THINK]") == 0
    assert value(Tags("answer"), f"Stray. [THINK]a[/THINK]{answer}") == 0


@given(st.lists(st.sampled_from(PAIRS), min_size=1, max_size=4), st.sampled_from(["", "No idea.", r"\boxed{5}"]))
def test_no_run_of_reasoning_pays_its_draft(pairs, ending):
    text = "".join(rf"{opener} So \boxed{{4}}. {closer}" for opener, closer in pairs) + ending
    for cut in (text, text[: text.rindex("}.") + 2]):
        assert not MathAnswer().score(Sample(cut, row={"answer": 4})).correct
