"""When a new TRL breaks the trainer, the test that fails here names the part that changed."""

import ast
import inspect
import textwrap
from pathlib import Path

import pytest
from trl import GRPOTrainer
from trl.generation.vllm_generation import VLLMGeneration

from markscheme.trainer import trl_private

METHODS = {
    "_generate_and_score_completions": (GRPOTrainer, ["inputs"]),
    "_get_per_token_logps_and_entropies": (GRPOTrainer, ["model", "input_ids", "attention_mask", "logits_to_keep"]),
    "_init_vllm": (VLLMGeneration, []),
    "_iter_named_params": (VLLMGeneration, []),
}
# What a method of TRL's must still hold for ours to take effect.
USES = [
    (GRPOTrainer, "_prepare_inputs", "self._generate_and_score_completions("),
    (GRPOTrainer, "_compute_loss", "self._get_per_token_logps_and_entropies("),
    (GRPOTrainer, "_compute_loss", "self.use_vllm and self.vllm_importance_sampling_correction"),
    (GRPOTrainer, "_compute_loss", "inputs['tool_mask']"),
    (GRPOTrainer, "_compute_loss", "self.loss_type in ['cispo', 'dapo', 'vespo']"),
    (GRPOTrainer, "_generate", "self.state.global_step != self._last_loaded_step"),
    (GRPOTrainer, "_generate", "extra_fields.pop('env_mask'"),
    (GRPOTrainer, "_tool_call_loop", "self._get_tool_suffix_ids(tool_messages)"),  # for the adapter
    (GRPOTrainer, "log", "self._metrics[mode]"),
    (GRPOTrainer, "log", "self._logs['prompt']"),
    (GRPOTrainer, "log", "self._logs['advantages']"),
    (VLLMGeneration, "__init__", "self._init_vllm()"),
    (VLLMGeneration, "sync_weights", "self._iter_named_params()"),
]


@pytest.mark.parametrize("name", METHODS)
def test_a_private_method_takes_what_it_took(name):
    owner, expected = METHODS[name]
    assert hasattr(owner, name), f"TRL's {owner.__name__} no longer has {name}"
    parameters = inspect.signature(getattr(owner, name)).parameters.values()
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    assert required == ["self", *expected], f"TRL's {name} now takes {required}"


@pytest.mark.parametrize(("owner", "method", "code"), USES, ids=lambda value: getattr(value, "__name__", value))
def test_trl_still_uses_what_we_hook_into(owner, method, code):
    source = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(getattr(owner, method)))))
    assert code in source, f"TRL's {owner.__name__}.{method} no longer has `{code}`"


def private_names(source):
    nodes = list(ast.walk(ast.parse(source)))
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


def test_one_file_touches_trls_private_parts_and_each_is_watched():
    theirs = set().union(*(private_names(inspect.getsource(owner)) for owner in (GRPOTrainer, VLLMGeneration)))
    theirs.discard("_attn_implementation")  # a model's, which transformers documents
    for file in Path(trl_private.__file__).parent.rglob("*.py"):
        touched = private_names(file.read_text()) & theirs
        if file.name == "trl_private.py":
            assert touched == {*METHODS, "_last_loaded_step", "_metrics", "_logs"}
        else:
            assert not touched, file
