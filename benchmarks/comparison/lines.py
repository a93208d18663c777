"""What call stacks and PC sampling add to the steps of eager PyTorch programs.

Identical processes differ by more than stacks cost, so gpuprof's options take turns in one process.
"""

import collections

from .cuda import NONE, NSYS, OURS, peers_of
from .figures import Figures
from .setting import Setting
from .workers import Variant, Worker, ask_all, generation_of
from .workloads import ROUNDS, require_programs

EAGER = ["decode", "train"]
STACKS = {OURS: "stacks=off", "Python stacks": "stacks=python", "all stacks": "stacks=all"}
SAMPLING = {OURS: "pc_sampling=off", "PC sampling": "pc_sampling=on"}


def measure(workers: dict[str, Worker], options: dict[str, str], program: str, rounds: int,
            generation: int, steps: Figures) -> None:
    names = list(options)
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            steps.add(name, generation, workers[OURS].ask("step_with", program, options[name]))
        for name in workers.keys() - {OURS}:
            workers[name].ask("pinned", program)
            steps.add(name, generation, workers[name].ask("pinned", program))


def compare(setting: Setting) -> None:
    require_programs(setting)
    variants = {NONE: Variant("none"), OURS: Variant("configured")}
    variants |= {name: peer for name, peer in peers_of(setting).items() if name == NSYS}
    found: dict[str, Figures] = collections.defaultdict(Figures)
    for generation in range(setting.generations):
        with generation_of(setting, "cuda_passes", variants) as workers:
            if generation == 0:
                print(workers[NONE].ask("device"), flush=True)
            for program in EAGER:
                ask_all(workers, "load", program)
            for program in EAGER:
                measure(workers, STACKS, program, ROUNDS, generation,
                        found[f"{program}: a step, ms"])
            for program in EAGER:
                measure({OURS: workers[OURS]}, SAMPLING, program, 4, generation,
                        found[f"{program}: a step under PC sampling, ms"])
    for title, steps in found.items():
        steps.show(title, over=tuple(name for name in (NONE, OURS, NSYS) if name in steps.samples))
