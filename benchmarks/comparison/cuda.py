"""Launches, graph nodes, windows and summaries, under each CUDA profiler."""

import collections
import importlib.util
import time

from .figures import Figures
from .setting import Setting
from .workers import Variant, Worker, generation_of, take_turns

# A window has 225,000 kernels, over a quarter of them in graphs.
ROUNDS, LAUNCHES, NODES = 9, 18_000, 7_000
NONE, BARE, OURS, NSYS = "unprofiled", "bare CUPTI", "gpuprof", "Nsight Systems"


def baseline_of(setting: Setting) -> dict[str, Variant]:
    if not setting.baseline:
        return {}
    return {"gpuprof, the baseline": Variant("gpuprof", {"COMPARED_LIBRARY": setting.baseline})}


def peers_of(setting: Setting) -> dict[str, Variant]:
    variants: dict[str, Variant] = {}
    if not setting.peers:
        return variants
    for name, tool, modules in [("Kineto", "kineto", ["torch"]),
                                ("Proton", "proton", ["torch", "triton"])]:
        if all(map(importlib.util.find_spec, modules)):
            variants[name] = Variant(tool)
        else:
            print(f"left out: {name} is not installed")
    if setting.nsys:
        variants[NSYS] = Variant("none", wrapper=[setting.nsys, "profile", "--trace=cuda",
                                                  "--cuda-graph-trace=node", "--sample=none",
                                                  "--cpuctxsw=none"], leaves="report*")
    else:
        print(f"left out: {NSYS} was not found")
    return variants


def measure(workers: dict[str, Worker], generation: int, found: dict[str, Figures]) -> None:
    windowed = {name: worker for name, worker in workers.items() if name != NSYS}
    before, after = Figures(), Figures()
    for worker in workers.values():
        worker.ask("run", "launches", LAUNCHES)
    take_turns(windowed, before, generation, 21, "pinned", "launches", 2000)

    for worker in workers.values():
        worker.ask("mark_memory")
        worker.ask("start")
        worker.ask("run", "launches", 100)
        worker.ask("run", "graph_nodes", 100)
    take_turns(workers, found["launch"], generation, ROUNDS, "pinned", "launches", LAUNCHES)
    take_turns(workers, found["node"], generation, ROUNDS, "pinned", "graph_nodes", NODES)
    tools = {name: worker for name, worker in windowed.items() if name != NONE}
    for name, worker in tools.items():
        for quantity, value in worker.ask("stop").items():
            found[quantity].add(name, generation, value)

    time.sleep(1.1)  # gpuprof's grace period
    for worker in windowed.values():
        worker.ask("run", "launches", 2000)
    take_turns(windowed, after, generation, 21, "pinned", "launches", 2000)
    for name in windowed:
        found["after"].add(name, generation,
                           after.centre(name, generation) / before.centre(name, generation))
    for name, worker in tools.items():
        found["cold window"].add(name, generation, worker.ask("windows", 1))
        count = 7 if name in ("Kineto", "Proton") else 41
        found["window"].add(name, generation, worker.ask("windows", count))


def compare(setting: Setting) -> None:
    setting.library("bare_cupti")
    variants = {NONE: Variant("none"), BARE: Variant("bare"), OURS: Variant("gpuprof"),
                "gpuprof, summary only": Variant("totals")}
    variants |= baseline_of(setting) | peers_of(setting)
    found: dict[str, Figures] = collections.defaultdict(Figures)
    found |= {"launch": Figures(by_mean=True), "node": Figures(by_mean=True)}
    for generation in range(setting.generations):
        with generation_of(setting, "cuda_passes", variants) as workers:
            if generation == 0:
                print(workers[NONE].ask("device"), flush=True)
            measure(workers, generation, found)
    found["launch"].show("An empty launch, ns", over=(NONE, BARE, OURS))
    found["node"].show("A graph's node, ns", over=(NONE, BARE, OURS))
    found["after"].show("A launch after the stop, over before", over=(NONE,))
    found["window"].show("A window of one kernel, ms", over=(OURS,))
    found["cold window"].show("The first of them, after that pause, ms", over=(OURS,))
    found["ms"].show("Stop to summary, 225,000 kernels, ms", over=(OURS,))
    found["MB"].show("Memory that it adds, MB", above=(BARE,))
    found["window MB"].show("The same, from before the start, MB", above=(BARE,))
    found["bytes"].show("Stored for each kernel, bytes", over=(OURS,))
