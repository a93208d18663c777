"""Compares a program's profile, command by command, with the log that PoCL itself keeps.

Usage: pocl_log_test.py GPUPROF PROGRAM (second-half | odd-kernels)
The last argument says which of the program's commands are inside its windows.
"""

import collections
import glob
import json
import os
import subprocess
import sys
import tempfile

KINDS = {"ndrange_kernel": "kernel", "write_buffer": "copy_htod", "read_buffer": "copy_dtoh"}


def read_log(path):
    """The completed commands in order of enqueue, as (kind, name or size, duration), and queues."""
    states = collections.defaultdict(dict)
    with open(path) as log:
        for line in log:
            if line.startswith("DEP"):
                continue
            time, event, _, queue, command, state, *rest = [f.strip() for f in line.split("|")]
            details = dict(field.split("=", 1) for field in rest if "=" in field)
            states[int(event.split()[-1])][state] = (int(time), queue, command, details)
    commands = []
    for _, seen in sorted(states.items()):
        end, queue, command, details = seen["complete"]
        what = details["name"] if "name" in details else int(details["size"])
        commands.append((KINDS[command], what, end - seen["running"][0], queue))
    return commands


def renumber_queues(commands):
    numbers = {}
    return [(*c[:3], numbers.setdefault(c[3], len(numbers))) for c in commands]


def main(gpuprof, program, inside):
    drivers = glob.glob("/etc/OpenCL/vendors/*pocl*.icd")
    if not drivers:
        print("skipped: PoCL is not installed")
        return 77
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(drivers[0], f"{folder}/pocl.icd")
        env = dict(os.environ, OCL_ICD_VENDORS=folder, POCL_TRACING="text",
                   POCL_TRACING_OPT=f"{folder}/log")
        subprocess.run([program, f"{folder}/run"], env=env, check=True, stdout=subprocess.DEVNULL)
        logged = read_log(f"{folder}/log")
        trace = json.loads(subprocess.check_output(
            [gpuprof, "report", f"{folder}/run", "--view", "gpu-trace", "--format", "json"]))

    if inside == "second-half":
        logged = logged[len(logged) // 2:]
    else:
        logged = [command for command in logged if command[0] == "kernel"][1::2]
    profiled = [
        (row["kind"], row["name"] if row["kind"] == "kernel" else row["bytes"], row["duration_ns"],
         row["stream"])
        for row in sorted(trace["gpu_trace"], key=lambda row: row["correlation"])]
    for name, commands in ("PoCL", logged), ("gpuprof", profiled):
        print(name, dict(collections.Counter(command[:2] for command in commands)))
    return 0 if logged and renumber_queues(logged) == renumber_queues(profiled) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
