"""The cost of a Python scope beside its peers, and the time from a million events to a data frame.

Usage: PYTHONPATH=build/default/python python3 benchmarks/python_benchmark.py
A peer that is not installed is left out, and so is a conversion.
"""

import asyncio
import ctypes
import importlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import gpuprof
from gpuprof._native import library

PASSES = 20_000
ROUNDS = 31
EVENTS = 1_000_000


def optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        print(f"{name} is not installed, and is left out.")
        return None


def empty_loop() -> None:
    for _ in range(PASSES):
        pass


def with_each(make: Callable[[str], Any]) -> Callable[[], None]:
    def loop() -> None:
        for _ in range(PASSES):
            with make("step"):
                pass
    return loop


@gpuprof.scope("step")
def decorated() -> None:
    pass


def call_decorated() -> None:
    for _ in range(PASSES):
        decorated()


def in_generator() -> Iterator[None]:
    for _ in range(PASSES):
        with gpuprof.scope("step"):
            pass
    yield


async def in_coroutine() -> None:
    for _ in range(PASSES):
        with gpuprof.scope("step"):
            pass


async def in_child_task() -> None:
    with gpuprof.scope("parent"):
        await asyncio.create_task(in_coroutine())


def push_and_pop(push: Callable[[str], object], pop: Callable[[], object]) -> Callable[[], None]:
    def loop() -> None:
        for _ in range(PASSES):
            push("step")
            pop()
    return loop


def annotations() -> dict[str, Callable[[], object]]:
    loops: dict[str, Callable[[], object]] = {
        "with gpuprof.scope": with_each(gpuprof.scope),
        "a decorated function, with its call": call_decorated,
        "with gpuprof.scope, in a generator": lambda: list(in_generator()),
        "with gpuprof.scope, in a coroutine": lambda: asyncio.run(in_coroutine()),
        "the same, as a task's outermost scope inside its parent's":
            lambda: asyncio.run(in_child_task())}
    if torch := optional("torch"):
        loops["with torch.profiler.record_function"] = with_each(torch.profiler.record_function)
        if torch.cuda.is_available():
            loops["with torch.cuda.nvtx.range"] = with_each(torch.cuda.nvtx.range)
            loops["torch.cuda.nvtx.range_push and range_pop"] = push_and_pop(
                torch.cuda.nvtx.range_push, torch.cuda.nvtx.range_pop)
    if nvtx := optional("nvtx"):
        loops["with nvtx.annotate"] = with_each(nvtx.annotate)
    return loops


def nanoseconds_of(loop: Callable[[], object]) -> float:
    start = time.perf_counter_ns()
    loop()
    return (time.perf_counter_ns() - start) / PASSES


def recorded_nanoseconds_of(name: str, loop: Callable[[], object]) -> float:
    """record_function is recorded by torch.profiler, and all others by gpuprof."""
    if "record_function" in name:
        profiler = sys.modules["torch"].profiler
        with profiler.profile(activities=[profiler.ProfilerActivity.CPU]):
            return nanoseconds_of(loop)
    with gpuprof.profile(backends="none") as p:
        taken = nanoseconds_of(loop)
    assert p.scope("step").calls == PASSES, f"{name} was not recorded"
    return taken


def measure_scopes() -> None:
    loops = annotations()
    idle: dict[str, list[float]] = {name: [] for name in loops}
    recorded: dict[str, list[float]] = {name: [] for name in loops}
    for _ in range(ROUNDS):  # in turns, so that a busy spell slows them all
        for name, loop in loops.items():
            overhead = nanoseconds_of(empty_loop)
            idle[name].append(nanoseconds_of(loop) - overhead)
            recorded[name].append(recorded_nanoseconds_of(name, loop) - overhead)
    first = statistics.median(next(iter(recorded.values())))
    print(f"\nOne pass, as the median of {ROUNDS} rounds of {PASSES:,}:")
    print(f"{'Idle':>10} {'Recording':>10} {'Ratio':>6}")
    for name in loops:
        cost = statistics.median(recorded[name])
        print(f"{statistics.median(idle[name]):8.0f}ns {cost:8.0f}ns {cost / first:6.1f}  {name}")


def record_kernels(path: str) -> None:
    """Hands kernels over as an external device does, so that this needs no GPU."""
    word = ctypes.c_uint64
    names = [ctypes.create_string_buffer(b"kernel_%d" % index) for index in range(100)]
    # These are gpuprof_external_device_info and gpuprof_external_work.
    info = (word * 8)(64)
    works = [(word * 11)(88, ctypes.addressof(name), 0, 0, 0, 128, 1, 1, 256, 1, 1)
             for name in names]
    library.gpuprof_external_device_new.restype = ctypes.c_void_p
    device = ctypes.c_void_p(library.gpuprof_external_device_new(info))
    span = ctypes.c_void_p()
    with gpuprof.profile(backends="external", stacks="off") as p:
        for _ in range(EVENTS // len(works)):
            with gpuprof.scope("step"):
                for work in works:
                    library.gpuprof_external_submit(device, work, ctypes.byref(span))
                    now = time.monotonic_ns()
                    library.gpuprof_external_span_finish(span, word(now), word(now + 500))
    p.save(path)
    library.gpuprof_external_device_free(device)


def measure_tables() -> None:
    conversions = {name: method for name, method in [("pandas", gpuprof.Table.to_pandas),
                                                     ("pyarrow", gpuprof.Table.to_arrow)]
                   if optional(name)}
    if not conversions:
        return
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "kernels.gpuprof")
        record_kernels(path)
        print(f"\n{EVENTS:,} kernels, in a profile that also has their calls, as the median of 5:")
        for name, convert in conversions.items():
            firsts: list[float] = []
            seconds: list[float] = []
            for _ in range(5):
                p = gpuprof.load(path)
                for times in firsts, seconds:
                    start = time.perf_counter()
                    frame = convert(p.activities())
                    times.append(time.perf_counter() - start)
                    assert len(frame) == EVENTS
                    del frame
            print(f"{statistics.median(firsts):6.2f}s to {name} as the first question, which joins "
                  f"the records, and {statistics.median(seconds):.2f}s as a later one")


if __name__ == "__main__":
    print(f"Python {sys.version.split()[0]}")
    measure_scopes()
    measure_tables()
