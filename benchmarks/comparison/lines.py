"""What call stacks and PC sampling add to the steps of eager PyTorch programs."""

import collections

from .cuda import NONE, NSYS, OURS, peers_of
from .figures import Figures
from .setting import Setting
from .workers import Variant, ask_all, generation_of, take_turns
from .workloads import ROUNDS, require_programs, stoppable, with_option

EAGER = ["decode", "train"]


def compare(setting: Setting) -> None:
    require_programs(setting)
    variants = {NONE: Variant("none"), OURS: Variant("gpuprof"),
                "Python stacks": with_option("stacks=python"),
                "all stacks": with_option("stacks=all"),
                "PC sampling": with_option("pc_sampling=on")}
    variants |= {name: peer for name, peer in peers_of(setting).items() if name == NSYS}
    idle: dict[str, Figures] = collections.defaultdict(Figures)
    recording: dict[str, Figures] = collections.defaultdict(Figures)
    for generation in range(setting.generations):
        with generation_of(setting, "cuda_passes", variants) as workers:
            if generation == 0:
                print(workers[NONE].ask("device"), flush=True)
            for program in EAGER:
                ask_all(workers, "load", program)
            for program in EAGER:
                take_turns(stoppable(workers), idle[program], generation, 2 * ROUNDS,
                           "pinned", program)
            for program in EAGER:
                ask_all(workers, "start")
                take_turns(workers, recording[program], generation, 2 * ROUNDS, "pinned", program)
                recording[program].calibrate(idle[program], NONE, generation)
                ask_all(workers, "stop_program")
    for program in EAGER:
        recording[program].show(f"{program}: a step, ms", over=(NONE, OURS))
