"""One variant's process: it runs passes of work under one tool, as workers.py asks."""

import ctypes
import json
import os
import socket
import statistics
import sys
import time

from .programs import PROGRAMS, Step
from .tools import TOOLS


def megabytes(field: str) -> float:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) * 1024 / 1e6


class Requests:
    def __init__(self, passes: str, tool: str) -> None:
        self.libraries = os.path.dirname(passes)
        self.tool = TOOLS[tool](self.libraries)  # first, as a program would link it
        self.passes = ctypes.CDLL(passes)
        self.passes.set_up()
        self.passes.kernels.restype = ctypes.c_long
        self.steps: dict[str, Step] = {}
        self.kernels_before = 0
        self.megabytes_before = 0.0

    def device(self) -> str:
        self.passes.device.restype = ctypes.c_char_p
        return str(self.passes.device().decode())

    def run(self, name: str, count: int) -> float:
        """Nanoseconds for each of `count`. Threads that start meanwhile share the one core."""
        function = getattr(self.passes, name)
        function.restype = ctypes.c_double
        return float(function(count))

    def load(self, program: str) -> None:
        self.steps[program] = PROGRAMS[program](self.libraries)
        for _ in range(3):
            self.steps[program]()

    def time_step(self, program: str) -> float:
        """In milliseconds."""
        begun = time.perf_counter()
        self.steps[program]()
        return 1e3 * (time.perf_counter() - begun)

    def stop_program(self) -> dict[str, int | None]:
        self.tool.stop()
        self.tool.summarise()
        return {"kernels": self.tool.kernels(), "own_cost_ns": self.tool.own_cost_ns()}

    def pinned(self, name: str, count: int = 1) -> float:
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {max(cores)})
        result = self.time_step(name) if name in self.steps else self.run(name, count)
        os.sched_setaffinity(0, cores)
        return result

    def start(self) -> None:
        self.kernels_before = self.passes.kernels()
        self.tool.start()

    def step_with(self, program: str, option: str) -> float:
        """A step in a window of its own with this option, after one that meets all its stacks."""
        os.environ["COMPARED_OPTION"] = option
        self.start()
        self.pinned(program)
        milliseconds = self.pinned(program)
        self.stop_program()
        return milliseconds

    def mark_memory(self) -> None:
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
        self.megabytes_before = megabytes("VmRSS:")

    def check_nothing_dropped(self) -> int:
        launched: int = self.passes.kernels() - self.kernels_before
        if (seen := self.tool.kernels()) not in (None, launched):
            sys.exit(f"{type(self.tool).__name__} has {seen} of {launched} kernels")
        return launched

    def stop(self) -> dict[str, float]:
        peak = megabytes("VmHWM:") - self.megabytes_before
        held = megabytes("VmRSS:") - self.megabytes_before
        self.mark_memory()
        begun = time.perf_counter()
        self.tool.stop()
        self.tool.summarise()
        result = {"ms": 1e3 * (time.perf_counter() - begun),
                  "MB": megabytes("VmHWM:") - self.megabytes_before}
        result["window MB"] = max(peak, held + result["MB"])
        launched = self.check_nothing_dropped()
        if size := self.tool.stored_bytes():
            result["bytes"] = size / launched
        return result

    def windows(self, count: int) -> float:
        """Milliseconds for each of a row of windows of one kernel. The last is checked."""
        times = []
        for _ in range(count):
            begun = time.perf_counter()
            self.start()
            self.run("launches", 1)
            self.tool.stop()
            times.append(1e3 * (time.perf_counter() - begun))
        self.tool.summarise()
        self.check_nothing_dropped()
        return statistics.median(times)


if __name__ == "__main__":
    requests = Requests(*sys.argv[1:])
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect("socket")
        channel = connection.makefile("rw")
        for line in channel:
            name, *arguments = json.loads(line)
            print(json.dumps(getattr(requests, name)(*arguments)), file=channel, flush=True)
