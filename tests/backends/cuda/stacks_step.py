"""PyTorch work from known lines, for gpu_run_test.py: eager, backward, and replayed as a graph."""

import torch

weights = torch.randn(512, 512, device="cuda", requires_grad=True)
data = torch.randn(512, 512, device="cuda")


def forward():
    return torch.tanh(weights)


def captured():
    return torch.cos(data)


with torch.autograd.profiler.emit_nvtx():
    forward().backward(data)
captured()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    captured()
for _ in range(5):
    graph.replay()
torch.cuda.synchronize()
