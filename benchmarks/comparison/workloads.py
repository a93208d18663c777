"""Real programs under each CUDA profiler, while it records and after it has stopped."""

import collections
import importlib.util

from .cuda import NONE, NSYS, OURS, baseline_of, peers_of
from .figures import Figures
from .programs import PROGRAMS
from .setting import Setting, Unavailable
from .workers import Variant, Worker, ask_all, generation_of, take_turns

ROUNDS = 15
FLOOR = "kernels-only floor"


def with_option(option: str) -> Variant:
    return Variant("configured", {"COMPARED_OPTION": option})


def stoppable(workers: dict[str, Worker]) -> dict[str, Worker]:
    """Nsight Systems records the whole process."""
    return {name: worker for name, worker in workers.items() if name != NSYS}


def measure(workers: dict[str, Worker], program: str, generation: int,
            found: dict[tuple[str, str], Figures]) -> None:
    ask_all(workers, "start")
    recording = found[program, "recording"]
    take_turns(workers, recording, generation, ROUNDS, "pinned", program)
    recording.calibrate(found[program, "idle"], NONE, generation)
    results = ask_all(workers, "stop_program")
    kernels = {name: result["kernels"] for name, result in results.items() if result["kernels"]}
    if len(set(kernels.values())) > 1:
        print(f"warning: the tools disagree on the kernels of {program}: {kernels}")
    added = sum(recording.samples[OURS][generation]) - sum(recording.samples[NONE][generation])
    found[program, "cost"].add("measured", generation, added / kernels[OURS] * 1e6)
    found[program, "cost"].add("stated", generation, results[OURS]["own_cost_ns"] / kernels[OURS])

    stopped = found[program, "stopped"]
    take_turns(stoppable(workers), stopped, generation, ROUNDS, "pinned", program)
    stopped.calibrate(found[program, "idle"], NONE, generation)


def require_programs(setting: Setting) -> None:
    for library in "bare_cupti", "thrust_passes":
        setting.library(library)
    for module in "torch", "transformers":
        if not importlib.util.find_spec(module):
            raise Unavailable(f"{module} is not installed")


def compare(setting: Setting) -> None:
    require_programs(setting)
    floor = {"BARE_CUPTI": "no_runtime,no_driver,no_internal,no_waits,no_memory"}
    variants = {NONE: Variant("none"), FLOOR: Variant("bare", floor), OURS: Variant("gpuprof"),
                "gpuprof, all calls": with_option("api_calls=all")}
    variants |= baseline_of(setting) | peers_of(setting)
    for variant in variants.values():
        # Or each worker would start a pool of compiler processes.
        variant.environment["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    found: dict[tuple[str, str], Figures] = collections.defaultdict(Figures)
    for generation in range(setting.generations):
        with generation_of(setting, "cuda_passes", variants) as workers:
            if generation == 0:
                print(workers[NONE].ask("device"), flush=True)
            for program in PROGRAMS:
                ask_all(workers, "load", program)
            # Identical processes differ by up to 5%, so each is timed before its tool first starts.
            for program in PROGRAMS:
                take_turns(stoppable(workers), found[program, "idle"], generation, ROUNDS,
                           "pinned", program)
            for program in PROGRAMS:
                measure(workers, program, generation, found)
                if generation + 1 < setting.generations:
                    continue
                found[program, "recording"].show(f"{program}: a step, ms", over=(NONE, FLOOR))
                found[program, "stopped"].show("The same after the stop", over=(NONE,))
                found[program, "cost"].show("gpuprof's cost for each kernel, ns")
