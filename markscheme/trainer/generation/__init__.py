"""What turns prompts into completions.

`choice` picks an `Engine`: `transformers`, `vllm_local` in this process, or `vllm_server`. The
sampler then gives it `Request(prompt=(5, 9), seed=7)`, and gets back `Completion(ids=[3, 2])`.
`rules` has transformers honour the sampling settings as vLLM does.
"""
