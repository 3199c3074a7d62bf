"""What vLLM needs on a CPU, where the usual ways to give it new weights fail."""

from typing import Any

WORKER_EXTENSION = "markscheme.trainer.vllm_engine.CpuWorker"
# Compiling takes a minute, and the default block of 128 tokens gives short prompts no cache hits.
CPU_OPTIONS = {
    "enforce_eager": True,
    "dtype": "float32",
    "block_size": 32,
    "worker_extension_cls": WORKER_EXTENSION,
}


class CpuWorker:
    """A vLLM worker extension.

    vLLM's CPU kernels keep a packed copy of the output head, and reloading leaves that copy stale
    when the head is tied to the embeddings.
    """

    def reload_whole(self: Any, **source: Any) -> None:
        self.reload_weights(**source)
        model = self.get_model()
        if getattr(model.config, "tie_word_embeddings", False):
            model.lm_head.quant_method.process_weights_after_loading(model.lm_head)
