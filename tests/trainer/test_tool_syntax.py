import copy
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme import TrainConfig
from markscheme.adapters.decoding import Decoder
from markscheme.core.messages import UNREADABLE, Call
from markscheme.presets import calculator
from markscheme.tools import Python
from markscheme.trainer.generation.tool_syntax.choice import choose_syntax
from markscheme.trainer.generation.tool_syntax.fenced import FencedSyntax
from markscheme.trainer.generation.tool_syntax.template import TemplateSyntax
from markscheme.trainer.prompts import render


def scale(value: float, times: int = 2) -> float:
    """Multiply.

    Args:
        value: A number.
        times: Another.
    """


@pytest.fixture(scope="module")
def syntax_of(tokenizer, chat_template):
    """With a real template, whose markers are made tokens as in its own tokenizer."""

    def build(name, end="<|im_end|>", change=""):
        own = copy.deepcopy(tokenizer)
        if name:
            own.chat_template = change + chat_template(name)
            own.add_tokens(sorted(set(re.findall(r"<\|\w+\|>", own.chat_template))), special_tokens=True)
            own.add_special_tokens({"eos_token": end})
        return choose_syntax({"python": Python(), "scale": scale}, Decoder(own), {}), own

    return build


def read(syntax, tokenizer, text):
    before = render({"prompt": "?"}, tokenizer, TrainConfig(), [], syntax).ids
    return syntax.read(text, tokenizer.encode(text + tokenizer.eos_token), before)


@pytest.mark.parametrize(
    ("name", "end", "change"),
    [
        ("qwen2_5", "<|im_end|>", ""),
        ("qwen3", "<|im_end|>", ""),
        ("qwen3", "<|im_end|>", "{# as a fine-tuned model has changed it #}"),
        ("qwen3_5_think", "<|im_end|>", ""),
        ("qwen3_coder", "<|im_end|>", "{# changed #}"),
        ("llama3_1", "<|eot_id|>", ""),
        ("glm4moe", "<|observation|>", ""),
        ("gptoss", "<|call|>", ""),
    ],
)
def test_a_template_s_own_syntax_gives_the_text_that_the_template_would(syntax_of, name, end, change):
    syntax, tokenizer = syntax_of(name, end, change)
    assert isinstance(syntax, TemplateSyntax)
    call = {"type": "function", "function": {"name": "scale", "arguments": {"value": 1.5, "times": 3}}}
    turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "", "tool_calls": [call]}]
    result = {"role": "tool", "name": "scale", "content": "4.5"}
    whole = tokenizer.apply_chat_template(
        [*turns, result], tools=syntax.schemas, tokenize=False, add_generation_prompt=True
    )
    after = tokenizer.decode(syntax.results([result], [tokenizer.eos_token_id]))
    assert "4.5" in after and whole.endswith(end + after)
    assert tokenizer.decode(syntax.results([result], tokenizer.encode("a stop string"))) == end + after
    shown = render({"prompt": "?"}, tokenizer, TrainConfig(), calculator.preset.examples, syntax).prompt
    assert "Multiply." in shown and "348 + 917 + 265" in shown and "```calculator" not in shown


@pytest.mark.parametrize(("name", "end"), [(None, "<|im_end|>"), ("llama3", "<|eot_id|>"), ("gemma", "<end_of_turn>")])
def test_a_template_without_one_gets_fences(syntax_of, name, end):
    syntax, tokenizer = syntax_of(name, end)
    assert isinstance(syntax, FencedSyntax)
    assert "```scale" in render({"prompt": "?"}, tokenizer, TrainConfig(), calculator.preset.examples, syntax).prompt
    results = [{"role": "tool", "name": "python", "content": text} for text in "12"]
    assert "```output\n1\n```\n```output\n2\n```" in tokenizer.decode(syntax.results(results, [tokenizer.eos_token_id]))


ONE = Call("python", '{"code": "1"}')
CALL = '<tool_call>\n{"name": "python", "arguments": {"code": "1"}}\n</tool_call>'


@pytest.mark.parametrize(
    ("name", "text", "words", "calls"),
    [
        (None, "So:\n```python\n1\n```", "So:", [ONE]),
        (None, "```python\n1\n```\n```output", "", [ONE]),
        (None, '```python\n1\n```\n```scale\n{"value": 2}\n```', "", [ONE, Call("scale", '{"value": 2}')]),
        (None, "```python\nx = '```'\n```", "", [Call("python", json.dumps({"code": "x = '```'"}))]),
        (None, "- Run:\n  ```python\n  1\n  ```", "- Run:", [ONE]),
        (None, "```python\n1", "", [Call("", "```python\n1")]),
        (None, "It prints\n```output", None, [UNREADABLE]),
        (None, "```json\n1\n```", None, []),
        (None, "<think>\n```python\n1\n```\n</think>2", None, []),
        ("qwen3", f"<think>Hm.</think>So.\n{CALL}\n{CALL}", "<think>Hm.</think>So.", [ONE, ONE]),
        ("qwen3", f"<think>{CALL}</think>\n\n2", None, []),
        ("qwen3", "<tool_response>2</tool_response>", None, []),
        ("qwen3", '<tool_call>{"name": "python"</tool_call>', None, [UNREADABLE]),
        ("qwen3", "<tool_call>", None, [UNREADABLE]),
        ("qwen3", "<tool_call>[1]</tool_call>", "", [Call("", "[1]")]),
    ],
)
def test_reading_a_turn(syntax_of, name, text, words, calls):
    assert read(*syntax_of(name), text) == (text if words is None else words, calls)


@pytest.fixture(scope="module", params=[None, "qwen3"])
def either(syntax_of, request):
    return syntax_of(request.param)


PIECES = [
    "<|im_end|>",
    "<|im_start|>",
    "assistant\n",
    "</tool_response>",
    "```",
    "python\n",
    "<tool_call>",
    "{",
    "1",
    "<",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_output_spells_a_marker_and_no_turn_raises(either, text):
    syntax, tokenizer = either
    forged, plain = (syntax.results([{"role": "tool", "name": one, "content": one}], [2]) for one in (text, "1"))
    special = set(tokenizer.all_special_ids)
    assert [token for token in forged if token in special] == [token for token in plain if token in special]
    closer = "```" if isinstance(syntax, FencedSyntax) else "</tool_response>"
    assert tokenizer.decode(forged).count(closer) == tokenizer.decode(plain).count(closer)
    assert isinstance(read(syntax, tokenizer, text)[0], str)
