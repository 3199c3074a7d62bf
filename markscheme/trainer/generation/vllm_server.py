"""A separate vLLM server, which the first process talks to through TRL's client."""

import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors.torch import save_file
from trl.generation.vllm_client import VLLMClient

from markscheme.adapters.ranks import announce, rank_and_world
from markscheme.config import Sampling
from markscheme.core.errors import UsageError
from markscheme.trainer.generation.choice import own_parameters, vllm_parameters
from markscheme.trainer.generation.engine import Completion, Engine, NextTurns, Request
from markscheme.trainer.generation.vllm_cpu import WORKER_EXTENSION
from markscheme.trainer.trl_private import Weights

_MOST_CONNECTIONS = 512


class VllmServer(Engine):
    def __init__(self, url: str, arguments: Any, end_ids: list[int], weights: Weights) -> None:
        self.end_ids = end_ids
        self.weights = weights
        self.cpu = arguments.use_cpu
        self.awake = False
        self.client: Any = None
        if rank_and_world()[0] == 0:
            self.client = VLLMClient(
                base_url=url.rstrip("/").removesuffix("/v1"),
                group_port=arguments.vllm_group_port,
                connection_timeout=arguments.vllm_server_timeout,
            )
            _check_server(self.client.get_server_info(), arguments)
            if not self.cpu:
                self.client.init_communicator(device=arguments.device)

    def wake(self) -> None:
        if self.awake:
            return
        layout = None if self.cpu else self._layout
        if self.client is None:
            deque(self.weights, maxlen=0)  # every process helps to gather a sharded model
        else:
            if self.cpu:
                self._send_in_file()
            else:
                self.client.update_named_params(layout, iter(self.weights))
            self.client.reset_prefix_cache()
        self.awake = True

    @cached_property
    def _layout(self) -> list[tuple[str, str, list[int]]]:
        """The server has to know every tensor before the first one comes."""
        return [
            (name, str(weight.dtype).removeprefix("torch."), list(weight.shape))
            for name, weight in self.weights
        ]

    def _send_in_file(self) -> None:
        """TRL's transfer needs CUDA. A temporary file works where the server is on this machine."""
        with tempfile.TemporaryDirectory(prefix="markscheme-weights-") as folder:
            save_file(
                {name: weight.contiguous() for name, weight in self.weights},
                Path(folder, "model.safetensors"),
            )
            request = {"method": "reload_whole", "kwargs": {"weights_path": folder}}
            self.client.session.post(
                f"{self.client.base_url}/collective_rpc", json=request
            ).raise_for_status()

    def rest(self) -> None:
        self.awake = False

    def generate(
        self,
        requests: Sequence[Request],
        size: int,
        sampling: Sampling,
        later: NextTurns | None = None,
    ) -> Iterator[tuple[int, Completion]]:
        if self.client is None:
            return
        parameters = vllm_parameters(sampling, self.end_ids)

        def complete(first: Request, count: int) -> list[Completion]:
            # The server counts the seed up for each further sample.
            settings = parameters | own_parameters(first, sampling)
            reply = self.client.generate([list(first.prompt)], n=count, generation_kwargs=settings)
            pairs = zip(reply["completion_ids"], reply["logprobs"], strict=True)
            return [
                Completion(ids, [values[0] for values in log_probs]) for ids, log_probs in pairs
            ]

        pool = ThreadPoolExecutor(_MOST_CONNECTIONS)
        if later:
            size = 1  # a group would come back whole, and its quick calls wait for its longest turn
        later = later or NextTurns()
        try:
            starts = {
                pool.submit(complete, requests[start], size): start
                for start in range(0, len(requests), size)
            }
            while starts or later.running:
                done, _ = wait([*starts, *later.running], return_when=FIRST_COMPLETED)
                for finished in done & starts.keys():
                    yield from enumerate(finished.result(), starts.pop(finished))
                for place, request in later.ready().items():
                    starts[pool.submit(complete, request, 1)] = place
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _check_server(server: dict[str, Any], arguments: Any) -> None:
    model = server["model_config"]
    needed = arguments.vllm_max_model_length
    if model["max_model_len"] < needed:
        raise UsageError(
            f"the vLLM server holds {model['max_model_len']} tokens a sequence, "
            f"and samples need up to {needed}"
        )
    if arguments.use_cpu and server["parallel_config"]["worker_extension_cls"] != WORKER_EXTENSION:
        raise UsageError(
            "to take weights from a CPU, "
            f"the vLLM server needs --worker-extension-cls {WORKER_EXTENSION}"
        )
    if (
        arguments.vllm_importance_sampling_correction
        and model["logprobs_mode"] != "processed_logprobs"
    ):
        announce(
            "Warning: the importance correction is biased unless the server has "
            "--logprobs-mode processed_logprobs."
        )
