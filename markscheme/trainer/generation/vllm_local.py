"""vLLM inside each process. It is started, put to sleep and given weights as TRL does it."""

import gc
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any, ClassVar

import torch
from accelerate.utils import is_peft_model, patch_environment
from trl.generation.vllm_generation import extract_logprobs
from trl.trainer.utils import ensure_master_addr_port
from vllm import LLM, SamplingParams
from vllm.inputs import tokens_input
from vllm.sampling_params import RequestOutputKind, StructuredOutputsParams

from markscheme.adapters.ranks import own_share, rank_and_world
from markscheme.config import Sampling, TrainConfig
from markscheme.trainer.generation.choice import own_parameters, vllm_parameters
from markscheme.trainer.generation.engine import Completion, Engine, NextTurns, Request
from markscheme.trainer.generation.vllm_cpu import CPU_OPTIONS
from markscheme.trainer.trl_private import Weights


class LocalVllm(Engine):
    """Takes TRL's settings for a colocated vLLM.

    Args:
        arguments: TRL's, which hold the `vllm_` keys of the `trl` table.
        weights: The model in training. Without one, vLLM keeps the weights that it loads itself.
    """

    _started: ClassVar[list[Any]] = []

    def __init__(
        self, config: TrainConfig, arguments: Any, end_ids: list[int], weights: Weights | None
    ) -> None:
        self.end_ids = end_ids
        self.weights = weights
        self.cpu = arguments.use_cpu
        self.span = config.vllm.tensor_parallel_size
        self.sleeps = config.vllm.sleep

        # vLLM hides all that exists when it starts from the garbage collector,
        # so an earlier run's memory would stay.
        while self._started:
            self._started.pop().model_executor.shutdown()
            gc.collect()
        os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
        with patch_environment(**_launcher_variables()):
            ensure_master_addr_port()  # finds a free port in place of 0
            self.llm = LLM(**_options(config, arguments))
        self._started.append(self.llm.llm_engine)
        self.awake = True
        self.rest()

    def wake(self) -> None:
        if self.awake or self.weights is None:
            return
        if self.sleeps:
            torch.cuda.empty_cache()  # vLLM can't use what the update left in torch's cache
            self.llm.wake_up(tags=["weights"])
        if self.cpu:
            self.llm.collective_rpc("reload_whole", kwargs={"weights_iterator": iter(self.weights)})
        else:
            self.llm.apply_model(self._load_into)
        self.llm.reset_prefix_cache()
        if self.sleeps:
            self.llm.wake_up(tags=["kv_cache"])
        if self.span > 1 and is_peft_model(self.weights.model):
            # LoRA's short all-reduce can race with vLLM's first collective, and hang it.
            torch.distributed.barrier(device_ids=[torch.cuda.current_device()])
        self.awake = True

    def _load_into(self, model: Any) -> None:
        # One at a time, since a sharded weight is whole only while it is yielded.
        for weight in self.weights or ():
            model.load_weights([weight])

    def rest(self) -> None:
        if self.awake and self.sleeps:
            self.llm.sleep(level=2)  # drops the weights too, which the update is about to replace
        self.awake = False

    def generate(
        self,
        requests: Sequence[Request],
        size: int,
        sampling: Sampling,
        later: NextTurns | None = None,
    ) -> Iterator[tuple[int, Completion]]:
        parameters = vllm_parameters(sampling, self.end_ids) | {
            "logprobs": 0,  # of the drawn token alone
            "output_kind": RequestOutputKind.FINAL_ONLY,
            # The GPU would wait for text that only stop strings need.
            "detokenize": bool(sampling.stop),
        }
        if isinstance(structure := parameters.get("structured_outputs"), dict):
            parameters["structured_outputs"] = StructuredOutputsParams(**structure)

        # The processes that one copy of vLLM spans must all run the same requests.
        # Each then reports its own.
        rank, world = rank_and_world()
        first = rank - rank % self.span
        engine = self.llm.llm_engine
        start = first * len(requests) // world
        end = (first + self.span) * len(requests) // world
        own = own_share(range(len(requests)))
        new: dict[int, Request] | None = {place: requests[place] for place in range(start, end)}
        while new is not None:
            for place, request in new.items():
                settings = SamplingParams(**parameters | own_parameters(request, sampling))
                name = f"{place} {len(request.prompt)}"  # each turn needs its own
                engine.add_request(name, tokens_input(list(request.prompt)), settings)
            for output in engine.step() if engine.has_unfinished_requests() else ():
                place = int(output.request_id.split()[0])
                if output.finished and place in own:
                    (log_probs,), _ = extract_logprobs([output])
                    ids = list(output.outputs[0].token_ids)
                    yield place, Completion(ids, [values[0] for values in log_probs])
            new = self._joining(later, ranks=slice(first, first + self.span))

    def _joining(self, later: NextTurns | None, ranks: slice) -> dict[int, Request] | None:
        """The turns to add to the running batch, or `None` once all is done."""
        is_busy = self.llm.llm_engine.has_unfinished_requests()
        if later and self.span == 1 and later.running:
            if not is_busy:
                wait(later.running, return_when=FIRST_COMPLETED)
            return later.ready()
        if is_busy:
            return {}
        # The processes of one copy must add the same turns at the same step, so they take rounds.
        by_rank = later.of_every_process() if later and self.span > 1 else []
        if not by_rank:
            return None
        return {place: request for own in by_rank[ranks] for place, request in own.items()}


def _launcher_variables() -> dict[str, object]:
    """vLLM joins a launcher's processes. Without one, it is told that it is alone."""
    alone = {
        "RANK": 0,
        "LOCAL_RANK": 0,
        "WORLD_SIZE": 1,
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": 0,
    }
    return {name: value for name, value in alone.items() if name not in os.environ}


def _options(config: TrainConfig, arguments: Any) -> dict[str, Any]:
    rank, world = rank_and_world()
    span = config.vllm.tensor_parallel_size
    # At least vLLM's own default for small GPUs,
    # since an evaluation draws more at once than a step does.
    sequences = max(256, config.prompts_per_step * config.group_size * span // world)
    options = {
        "model": config.model,
        "revision": (arguments.model_init_kwargs or {}).get("revision"),
        "trust_remote_code": arguments.trust_remote_code,
        "model_impl": arguments.vllm_model_impl,
        "distributed_executor_backend": "external_launcher",
        "tensor_parallel_size": span,
        "seed": rank // span,
        "gpu_memory_utilization": arguments.vllm_gpu_memory_utilization,
        "enable_sleep_mode": config.vllm.sleep,
        "max_model_len": arguments.vllm_max_model_length,
        "max_num_seqs": sequences,
        # vLLM sets memory aside for a batch of this size,
        # and fails if no real batch could be as large.
        "max_num_batched_tokens": min(
            max(4096, sequences), sequences * arguments.vllm_max_model_length
        ),
        "logprobs_mode": "processed_logprobs",  # after the temperature, as in the loss
        "enable_prefix_caching": True,
        "use_tqdm_on_load": False,
    }
    if arguments.use_cpu:
        options |= CPU_OPTIONS
        if config.vllm.gpu_memory_utilization is None:
            options["kv_cache_memory_bytes"] = 2 << 30
    return options | config.vllm.options
