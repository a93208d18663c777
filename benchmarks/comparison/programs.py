"""The real workloads. Each function sets one up, and returns a step that waits for its GPU work."""

import ctypes
import importlib
import os
from collections.abc import Callable
from typing import Any

Step = Callable[[], None]


def gpt2(layers: int) -> Any:
    transformers: Any = importlib.import_module("transformers")
    return transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=layers)).cuda()


def load_torch() -> Any:
    torch: Any = importlib.import_module("torch")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    return torch


def decode(_libraries: str) -> Step:
    """GPT-2 generates 8 tokens in eager mode."""
    torch = load_torch()
    model = gpt2(12).eval().half()
    prompt = torch.randint(0, 50000, (1, 32)).cuda()

    def step() -> None:
        model.generate(prompt, max_new_tokens=8, min_new_tokens=8, do_sample=False, pad_token_id=0)
        torch.cuda.synchronize()

    return step


def train(_libraries: str) -> Step:
    """Four steps of AdamW on a GPT-2 of four layers, in eager mode."""
    torch = load_torch()
    model = gpt2(4)
    tokens = torch.randint(0, 50000, (2, 128)).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4)

    def step() -> None:
        for _ in range(4):
            with torch.autocast("cuda", torch.bfloat16):
                loss = model(tokens, labels=tokens).loss
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
        torch.cuda.synchronize()

    return step


def compiled(_libraries: str) -> Step:
    """50 passes through a small MLP, which torch.compile replays as a CUDA graph."""
    torch = load_torch()
    layers = [layer for _ in range(12) for layer in
              (torch.nn.Linear(512, 512), torch.nn.GELU(), torch.nn.LayerNorm(512))]
    model = torch.compile(torch.nn.Sequential(*layers).cuda().half(), mode="reduce-overhead")
    batch = torch.randn(64, 512).cuda().half()

    def step() -> None:
        with torch.no_grad():
            for _ in range(50):
                torch.compiler.cudagraph_mark_step_begin()
                model(batch)
        torch.cuda.synchronize()

    return step


def thrust(libraries: str) -> Step:
    """200 iterations of conjugate gradients in C++, on Thrust and cuBLAS."""
    library = ctypes.CDLL(os.path.join(libraries, "libthrust_passes.so"))

    def step() -> None:
        if library.step() != 0:
            raise RuntimeError("the Thrust workload failed")

    return step


# Graphs come last, because gpuprof goes on tracing kernels between windows once it has seen one.
PROGRAMS = {"decode": decode, "train": train, "thrust": thrust, "compiled": compiled}
