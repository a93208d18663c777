"""One rank of a real NCCL job on one GPU, for gpu_ranks_test.py. It saves a file for each case.

Usage: RANK=R WORLD_SIZE=N ranks_program.py. NCCL accepts ranks on one GPU if they seem to be on
different hosts, and connects them by sockets.
"""

import functools
import os
import sys
import time

RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
LOG = f"nccl.{RANK}.log"
os.environ.update(NCCL_HOSTID=f"host{RANK}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1",
                  NCCL_RAS_ENABLE="0", NCCL_DEBUG="INFO", NCCL_DEBUG_SUBSYS="COLL",
                  NCCL_DEBUG_FILE=LOG)

import gpuprof  # noqa: E402
import torch  # noqa: E402
import torch.distributed as dist  # noqa: E402
from torch.distributed.fsdp import fully_shard  # noqa: E402

STEPS = 12


def record(name, step):
    """Saves the window, and the part of NCCL's own log that belongs to it."""
    torch.cuda.synchronize()
    start = os.path.getsize(LOG)
    with gpuprof.profile() as profile:
        for _ in range(STEPS):
            with gpuprof.scope("step"):
                step()
        torch.cuda.synchronize()
    profile.save(f"{name}.{RANK}.gpuprof")
    with open(LOG) as log, open(f"{name}.{RANK}.log", "w") as part:
        log.seek(start)
        part.write(log.read())


def training_step(strategy):
    model = torch.nn.Sequential(*[torch.nn.Linear(512, 512) for _ in range(3)]).cuda()
    if strategy == "ddp":
        model = torch.nn.parallel.DistributedDataParallel(model, bucket_cap_mb=1)
    else:
        for module in *model, model:
            fully_shard(module)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(64, 512, device="cuda")

    def step(late=None):
        with gpuprof.scope("input"):
            time.sleep(0.03 if RANK == late else 0)  # line: sleep
        with gpuprof.scope("forward"):
            loss = model(batch).square().mean()
        with gpuprof.scope("backward"):
            loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        torch.cuda.synchronize()
    return step


def exchange(group, ring):
    """A group of a send and a receive, and a collective in a communicator that was split off."""
    operations = [dist.P2POp(dist.isend, ring[0], (RANK + 1) % RANKS),
                  dist.P2POp(dist.irecv, ring[1], (RANK - 1) % RANKS)]
    for work in dist.batch_isend_irecv(operations):
        work.wait()
    dist.all_reduce(ring[0, :100], group=group)


def main():
    torch.cuda.set_device(0)
    dist.init_process_group("nccl", store=dist.FileStore("store", RANKS), rank=RANK,
                            world_size=RANKS, device_id=torch.device("cuda:0"))
    for strategy in "ddp", "fsdp":
        step = training_step(strategy)
        for _ in range(3):
            step()
        for late in [None, *range(RANKS)]:
            record(f"{strategy}-{late}", functools.partial(step, late))

    pairs = [[rank, rank + 1] for rank in range(0, RANKS, 2)]
    step = functools.partial(exchange, dist.new_subgroups_by_enumeration(pairs)[0],
                             torch.ones(2, 1000, device="cuda"))
    step()
    record("exchange", step)

    values, graph = torch.ones(3000, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        dist.all_reduce(values)
    record("graph", graph.replay)

    gpuprof.profile(stream_to=f"hang.{RANK}.gpuprof").start()
    dist.all_reduce(values)
    torch.cuda.synchronize()
    with gpuprof.scope("checkpoint"):
        if RANK != 1:
            dist.broadcast(values, 1)
        print("hanging", flush=True)
        sys.stdin.read()


main()
