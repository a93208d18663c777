"""What needs a process of its own: the order of imports, the command, and the installed package."""

import collections
import glob
import json
import os
import signal
import subprocess
import sys

import gpuprof
import pytest

PROGRAM = """
import numpy, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
with gpuprof.profile() as p:
    values = pyopencl.array.to_device(queue, numpy.ones(100, numpy.float32))
    for _ in range(3):
        values.get()
assert p.complete, p.diagnostics
print(p.summary().json())
"""


def calls_in(summary):
    return {row["kind"]: row["timed_calls"] for row in json.loads(summary)["gpu_activities"]}


@pytest.mark.parametrize("imports", [
    "import gpuprof, pyopencl", "import pyopencl, gpuprof",
    "import pyopencl; pyopencl.get_platforms(); import gpuprof"])
@pytest.mark.parametrize("loader", ["own", "NVIDIA's"])
def test_importing_is_enough_for_later_queues_to_be_timed(python, imports, loader):
    env = {}
    if loader != "own":
        path = os.path.join(os.environ.get("GPUPROF_NVIDIA_LOADER_DIR", ""), "libOpenCL.so.1")
        if not os.path.exists(path):
            pytest.skip("needs NVIDIA's OpenCL loader in GPUPROF_NVIDIA_LOADER_DIR")
        env["LD_PRELOAD"] = path
    assert calls_in(python("-c", imports + PROGRAM, env=env).stdout) == {
        "copy_htod": 1, "copy_dtoh": 3}


def test_importing_starts_no_driver_and_no_thread(python):
    python("-c", """if True:
        import os, pyopencl, sys
        threads = os.listdir("/proc/self/task")
        import gpuprof
        assert os.listdir("/proc/self/task") == threads
        assert "libpocl" not in open("/proc/self/maps").read()
        assert not {"pandas", "pyarrow", "pytest"} & set(sys.modules)
        """)


def test_counts_equal_pocls_own_log(python):
    done = python("-c", "import gpuprof, pyopencl" + PROGRAM,
                  env={"POCL_TRACING": "text", "POCL_TRACING_OPT": "log"})
    with open("log") as log:
        events = {line.split("|")[1]: line.split("|")[4].strip() for line in log
                  if "| complete" in line}
    kinds = {"write_buffer": "copy_htod", "read_buffer": "copy_dtoh"}
    assert calls_in(done.stdout) == collections.Counter(kinds[one] for one in events.values())


def test_the_command(python):
    assert python("-m", "gpuprof", "--version").stdout == f"gpuprof {gpuprof.__version__}\n"
    done = python("-m", "gpuprof", "run", "-o", "run.gpuprof", sys.executable, "-c",
                  "import gpuprof, pyopencl" + PROGRAM)
    assert calls_in(gpuprof.load("run.gpuprof").summary().json()) == calls_in(done.stdout)
    assert "absent" in python("-m", "gpuprof", "report", "absent", status=2).stderr
    status = python("-m", "gpuprof", "run", "cat", "/proc/self/status").stdout
    assert not int(status.split("SigIgn:")[1].split()[0], 16) & 1 << (signal.SIGPIPE - 1)


def test_the_installed_package_stands_alone(python, tmp_path):
    if "GPUPROF_BUILD" not in os.environ:
        pytest.skip("needs the build folder in GPUPROF_BUILD")
    subprocess.run([os.environ.get("CMAKE_COMMAND", "cmake"), "--install",
                    os.environ["GPUPROF_BUILD"], "--component", "python", "--prefix", "first"],
                   check=True, capture_output=True)
    os.rename("first", "moved")
    files = glob.glob("moved/**", recursive=True)
    assert not any(map(os.path.islink, files))
    assert {"moved/gpuprof/py.typed", "moved/gpuprof/native/include/gpuprof/gpuprof.h"} <= {*files}
    env = {"PYTHONPATH": str(tmp_path / "moved"), "OPENCL_LAYERS": "", "OCL_ICD_FILENAMES": ""}
    check = """
paths = {line.split()[-1] for line in open("/proc/self/maps") if "libgpuprof" in line}
assert all("/moved/gpuprof/native/lib/" in path for path in paths), paths"""
    done = python("-m", "gpuprof", "run", "-o", "run.gpuprof", sys.executable, "-c",
                  "import gpuprof, pyopencl" + PROGRAM + check, env=env)
    assert calls_in(gpuprof.load("run.gpuprof").summary().json()) == calls_in(done.stdout)
