"""One PyTorch training step after a warm-up, for gpu_run_test.py.

With "torch", it prints what torch.profiler saw, as JSON. Otherwise it only brackets the step.
"""

import json
import sys

import torch

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4).cuda()
optimiser = torch.optim.AdamW(model.parameters())
batch = torch.randn(16, 256, 1024, device="cuda")


def step():
    optimiser.zero_grad()
    with torch.cuda.nvtx.range("forward"):
        loss = model(batch).square().mean()
    loss.backward()
    optimiser.step()
    torch.cuda.synchronize()


for _ in range(5):
    step()
if sys.argv[1:] == ["torch"]:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        step()
    print(json.dumps([
        [event.name(), event.duration_ns()] for event in profile.profiler.kineto_results.events()
        if event.device_type() == torch.autograd.DeviceType.CUDA
        and not event.name().startswith(("Memcpy", "Memset"))]))
else:
    torch.cuda.profiler.start()
    step()
    torch.cuda.profiler.stop()
