"""An enqueue, under each way of timing OpenCL."""

import os

from .figures import Figures
from .setting import Setting
from .workers import Variant, generation_of, take_turns

ROUNDS = 25
FLAG = "profiling flag"
NONE, BY_HAND, EMPTY, OURS = "unprofiled", "events by hand", "empty layer", "gpuprof"


def compare(setting: Setting) -> None:
    variants = {NONE: Variant("none"), FLAG: Variant("none", {"PROFILING_FLAG": "1"}),
                BY_HAND: Variant("none", {"EVENTS_BY_HAND": "1"}),
                EMPTY: Variant("none", {"OPENCL_LAYERS": setting.library("empty_layer")}),
                OURS: Variant("prepared"), "gpuprof, outside a window": Variant("prepared")}
    if setting.peers and setting.intel_layer:
        variants["Intel's layer"] = Variant("none", {"LD_PRELOAD": setting.intel_layer,
                                                     "CLI_DevicePerformanceTiming": "1",
                                                     "CLI_DumpDir": "."},
                                            leaves="clintercept_report.txt")
    elif setting.peers:
        print("left out: Intel's layer, without --intel-layer")
    for variant in variants.values():
        # PoCL then runs kernels on the calling thread, and adds no waking of others to the noise.
        variant.environment["POCL_DEVICES"] = os.environ.get("POCL_DEVICES", "basic")

    enqueues = Figures()
    for generation in range(setting.generations):
        with generation_of(setting, "opencl_passes", variants) as workers:
            if generation == 0:
                print(workers[NONE].ask("device"), flush=True)
            if EMPTY in workers and not workers[EMPTY].ask("run", "has_times", 1):
                print(f"left out: the {EMPTY}, since this loader has no layers")
                del workers[EMPTY], variants[EMPTY]
            workers[OURS].ask("start")
            count = 1000 * max(1, round(2e4 / workers[NONE].ask("run", "launches", 2000)))
            for worker in workers.values():
                worker.ask("run", "launches", count)
            take_turns(workers, enqueues, generation, ROUNDS, "pinned", "launches", count)
            workers[OURS].ask("stop")
    enqueues.show("An enqueue, ns", over=(BY_HAND,), above=(NONE, FLAG, EMPTY))
