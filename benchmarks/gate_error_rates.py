#!/usr/bin/env python3
"""Measures how often `gpuprof diff` is wrong. docs/performance.md has the method and the figures.

Each round runs three processes: a base, an unchanged one, and one with more work planted in it.
"""

import argparse
import collections
import contextlib
import json
import multiprocessing
import os
import pathlib
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator

KERNELS = ["compute", "stream", "brief"]
PLANTS = KERNELS + ["all three"]
SIDES = ["base", "unchanged", "planted"]
RUNS_IN_FOLDER = 5


def spin() -> None:
    while True:
        pass


def copy_in_bursts() -> None:
    memory = bytearray(32 << 20)
    while True:
        end = time.monotonic() + random.uniform(0, 0.3)
        while time.monotonic() < end:
            bytes(memory)
        time.sleep(random.uniform(0, 0.2))


@contextlib.contextmanager
def busy_machine(load: str) -> Iterator[None]:
    cores = len(os.sched_getaffinity(0))
    count = {"none": 0, "spin": cores, "bursts": cores + 1}[load]
    job = spin if load == "spin" else copy_in_bursts
    processes = [multiprocessing.Process(target=job, daemon=True) for _ in range(count)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()


def plant_of(given: argparse.Namespace, folder: int) -> str:
    plant: str = given.plant_in or PLANTS[folder % len(PLANTS)]
    return plant


def record(given: argparse.Namespace, root: pathlib.Path) -> None:
    for index in range(given.rounds):
        folder = index // RUNS_IN_FOLDER
        plant = plant_of(given, folder)
        work = [str(100 + given.plant * (plant in (kernel, "all three"))) for kernel in KERNELS]
        for side in SIDES:
            file = root / side / str(folder) / f"{index}.{given.kind}"
            file.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run([given.workload, file, str(given.calls),
                            *(work if side == "planted" else [])], check=True)


def report(given: argparse.Namespace, root: pathlib.Path, names: list[pathlib.Path]) -> None:
    statuses: dict[str, collections.Counter[int]] = collections.defaultdict(collections.Counter)
    changes: dict[str, list[float]] = collections.defaultdict(list)
    change = "host_change" if given.time == "host" else "change"
    for index, name in enumerate(names):
        # A machine drifts, so runs that are minutes apart differ more than neighbours do.
        far = names[(index + len(names) // 2) % len(names)]
        for label, other in [("unchanged", root / "unchanged" / name),
                             ("far apart", root / "unchanged" / far),
                             (plant_of(given, int(name.parts[0])), root / "planted" / name)]:
            done = subprocess.run(
                [given.workload.with_name("gpuprof"), "diff", root / "base" / name, other,
                 "--fail-over", given.fail_over, "--time", given.time, "--format", "json"],
                stdout=subprocess.PIPE, check=False)
            rows = json.loads(done.stdout)["rows"]
            statuses[label][done.returncode] += 1
            changes[label].append(max(row[change] or 0 for row in rows))
    for label, counts in statuses.items():
        print(f"  {label:10} {counts[0]:6} {counts[3]:12} {counts[1]:11} "
              f"{statistics.median(changes[label]):+15.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=lambda path: pathlib.Path(path).resolve(),
                        help="gate_workload_cuda or gate_workload_opencl, beside gpuprof")
    parser.add_argument("--plant", type=int, default=10, help="per cent of extra work")
    parser.add_argument("--plant-in", choices=PLANTS, help="by default, in each by turns")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--kind", choices=["gpuprof", "json"], default="gpuprof",
                        help="captures, or benchmark files")
    parser.add_argument("--calls", type=int, default=30, help="the steps in a capture")
    parser.add_argument("--fail-over", default="5%")
    parser.add_argument("--time", choices=["device", "host", "both"], default="device")
    parser.add_argument("--load", choices=["none", "spin", "bursts"], default="none")
    parser.add_argument("--keep", type=pathlib.Path,
                        help="a folder for the runs; if it exists, its runs are used")
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        root = given.keep or pathlib.Path(scratch, "runs")
        if not root.exists():
            with busy_machine(given.load):
                record(given, root)
        for title, pattern in [("One run a side", "*/*"), (f"{RUNS_IN_FOLDER} runs a side", "*")]:
            print(f"{title}\n  {'':10} passed  cannot tell  regression  largest change")
            base = root / "base"
            names = [path.relative_to(base) for path in base.glob(pattern)]
            report(given, root, sorted(names, key=lambda name: (int(name.parts[0]), name)))


if __name__ == "__main__":
    main()
