#!/usr/bin/env python3
"""What recording NCCL's collectives costs, and what analysing a large job takes.

Usage: collectives_benchmark.py (recording | analysis) [BUILD_FOLDER]
"""

import glob
import importlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

BUILD = os.path.abspath(sys.argv[2] if len(sys.argv) > 2 else "build/default")


def run_rank() -> None:
    """One of two ranks on one GPU. Prints its medians for a DDP step and for one call."""
    gpuprof, torch = map(importlib.import_module, ["gpuprof", "torch"])
    dist = torch.distributed
    dist.init_process_group("nccl", store=dist.FileStore("store", 2), world_size=2,
                            rank=int(os.environ["RANK"]))
    layers = torch.nn.Sequential(*[torch.nn.Linear(256, 256) for _ in range(16)]).cuda()
    model = torch.nn.parallel.DistributedDataParallel(layers, bucket_cap_mb=1)
    batch, small = torch.randn(64, 256, device="cuda"), torch.ones(8, device="cuda")
    steps, calls = [], []
    with gpuprof.profile(stacks=False):
        for _ in range(40):
            begun = time.perf_counter()
            model(batch).sum().backward()
            torch.cuda.synchronize()
            steps.append(time.perf_counter() - begun)
        for _ in range(300):
            begun = time.perf_counter()
            dist.all_reduce(small)
            calls.append(time.perf_counter() - begun)
        torch.cuda.synchronize()
    print(json.dumps([statistics.median(steps), statistics.median(calls)]))
    dist.destroy_process_group()


def time_job(without_nvtx: bool) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        ranks = [subprocess.Popen(
            [sys.executable, os.path.abspath(__file__), "rank"], cwd=folder, stdout=subprocess.PIPE,
            env=dict(os.environ, PYTHONPATH=BUILD + "/python", RANK=str(rank), NCCL_IB_DISABLE="1",
                     NCCL_HOSTID=f"host{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_RAS_ENABLE="0",
                     NCCL_NVTX_DISABLE=str(int(without_nvtx)))) for rank in range(2)]
        results = [json.loads(rank.communicate()[0].splitlines()[-1]) for rank in ranks]
    return [statistics.mean(pair) for pair in zip(*results)]


def recording() -> None:
    print("Traced with and without NCCL's NVTX ranges, in alternating jobs:")
    for _ in range(3):
        (step, call), (plain_step, plain_call) = time_job(False), time_job(True)
        print(f"  a step {1e3 * step:.2f} and {1e3 * plain_step:.2f} ms ({step / plain_step:.3f}),"
              f" a call's host time {1e6 * call:.1f} and {1e6 * plain_call:.1f} us", flush=True)


def analysis() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([BUILD + "/bin/simulate_job", folder, "1024", "100", "10"], check=True)
        files = glob.glob(folder + "/*")
        print(f"1,024 ranks, {sum(map(os.path.getsize, files)) / 1e6:.0f} MB of files:")
        for view in "collectives", "ranks", "advice", "critical-path":
            begun = time.perf_counter()
            report = subprocess.Popen([BUILD + "/bin/gpuprof", "report", "--view", view, *files],
                                      stdout=subprocess.DEVNULL)
            usage: resource.struct_rusage
            _, status, usage = os.wait4(report.pid, 0)
            if status != 0:
                sys.exit(f"the view {view} failed")
            print(f"  {view}: {time.perf_counter() - begun:.1f} s, {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    sections = {"rank": run_rank, "recording": recording, "analysis": analysis}
    if len(sys.argv) < 2 or sys.argv[1] not in sections:
        sys.exit(__doc__)
    sections[sys.argv[1]]()
