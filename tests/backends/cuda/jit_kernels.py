"""A Triton kernel and an NVRTC kernel with one hot line each, for gpu_source_test.py."""

import cupy
import torch
import triton
import triton.language as tl

SOURCE = """extern "C" __global__ void compiled(float* data) {
  float x = data[threadIdx.x];
  for (int round = 0; round < 100000; ++round) x = fmaf(x, x, 0.25f);
  data[threadIdx.x] = x;
}"""


@triton.jit
def smooth(data, SIZE: tl.constexpr):
    places = data + tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    x = tl.load(places)
    for _ in range(5000):
        x = x * x * 0.5 + x * x * x * 0.25 + 0.125  # line: arithmetic
    tl.store(places, x)


data = torch.zeros(1 << 20, device="cuda")
compiled = cupy.RawKernel(SOURCE, "compiled", options=("-lineinfo",))
floats = cupy.zeros(128, dtype=cupy.float32)
for _ in range(20):
    smooth[(1024,)](data, 1024)
    compiled((128,), (128,), (floats,))
    data.sin_()
torch.cuda.synchronize()
