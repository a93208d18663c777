"""What each of CUPTI's record kinds and settings adds to a launch and to a graph's node."""

from .cuda import BARE, LAUNCHES, NODES, NONE, OURS, ROUNDS
from .figures import Figures
from .setting import Setting
from .workers import Variant, generation_of, take_turns

# The words are those of bare_cupti.cpp.
CHANGES = {"only kernels": "only_kernels", "without runtime calls": "no_runtime",
           "without driver calls": "no_driver", "without internal launches": "no_internal",
           "without waits": "no_waits", "without allocations": "no_memory",
           "without copies": "no_copies", "with peer copies": "peer_copies",
           "buffers of 64 KiB": "small_buffers",
           "buffers of 16 MiB": "large_buffers", "buffers shared by threads": "shared",
           "device buffers of 32 MiB": "large_device_buffers",
           "device buffers on the host": "pinned"}


def compare(setting: Setting) -> None:
    setting.library("bare_cupti")
    variants = {NONE: Variant("none"), OURS: Variant("gpuprof"), BARE: Variant("bare")}
    variants |= {name: Variant("bare", {"BARE_CUPTI": word}) for name, word in CHANGES.items()}
    launches, nodes = Figures(by_mean=True), Figures(by_mean=True)
    for generation in range(setting.generations):
        with generation_of(setting, "cuda_passes", variants) as workers:
            if generation == 0:
                print(workers[NONE].ask("device"), flush=True)
            for worker in workers.values():
                worker.ask("run", "launches", LAUNCHES)
                worker.ask("mark_memory")
                worker.ask("start")
                worker.ask("run", "launches", 100)
                worker.ask("run", "graph_nodes", 100)
            take_turns(workers, launches, generation, ROUNDS, "pinned", "launches", LAUNCHES)
            take_turns(workers, nodes, generation, ROUNDS, "pinned", "graph_nodes", NODES)
            for worker in workers.values():
                worker.ask("stop")  # which checks that no kernel is missing
    launches.show("An empty launch, ns", over=(BARE,))
    nodes.show("A graph's node, ns", over=(BARE,))
