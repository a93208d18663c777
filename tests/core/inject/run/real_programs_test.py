"""gpuprof run on other people's programs, against the log that PoCL itself keeps."""

import collections
import glob
import os
import shutil
import subprocess
import unittest

from running import GPUPROF, Case, calls_by, kernels, program, skip_all

POCL = glob.glob("/etc/OpenCL/vendors/*pocl*.icd")
PLAIN = program("plain_opencl_program")
KINDS = {"ndrange_kernel": "kernel", "write_buffer": "copy_htod", "read_buffer": "copy_dtoh",
         "copy_buffer": "copy_dtod", "fill_buffer": "fill", "map_buffer": "map",
         "unmap_mem_object": "unmap"}
PYTHON = "/usr/bin/python3"  # the one that has Debian's packages
SCRIPT = """
import multiprocessing, numpy, pyopencl, pyopencl.array

def work(rounds):
    queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
    array = pyopencl.array.to_device(queue, numpy.ones(1000, numpy.float32))
    for _ in range(rounds):
        array = array + array
    assert array.get()[0] == 2 ** rounds
"""


def has_pyopencl():
    return os.path.exists(PYTHON) and subprocess.run(
        [PYTHON, "-c", "import pyopencl"], capture_output=True).returncode == 0


class AgainstPocl(Case):
    def setUp(self):
        super().setUp()
        os.symlink(POCL[0], "pocl.icd")
        self.pocl = {"OCL_ICD_VENDORS": os.getcwd() + "/"}

    def compare(self, *command, **env):
        summary = self.record(*command, env=dict(
            self.pocl, POCL_TRACING="text", POCL_TRACING_OPT="log", **env))
        kinds, names = collections.Counter(), collections.Counter()
        with open("log") as log:
            for line in log:
                fields = [field.strip() for field in line.split("|")]
                if fields[5:6] == ["complete"] and fields[4] in KINDS:
                    kinds[KINDS[fields[4]]] += 1
                    names.update(field[5:] for field in fields if field.startswith("name="))
        print(os.path.basename(command[0]), dict(kinds))
        self.assertTrue(kinds)
        rows = summary["gpu_activities"]
        self.assertEqual(calls_by("kind", rows), kinds)
        self.assertEqual(calls_by("name", [row for row in rows if row["kind"] == "kernel"]), names)

    @unittest.skipUnless(shutil.which("clblast_test_xaxpy"), "needs clblast-tests")
    def test_clblast(self):
        self.compare("clblast_test_xaxpy")

    @unittest.skipUnless(shutil.which("clpeak"), "needs clpeak")
    def test_clpeak(self):
        self.compare("clpeak", "--kernel-latency")

    @unittest.skipUnless(has_pyopencl(), "needs python3-pyopencl")
    def test_pyopencl(self):
        self.compare(PYTHON, "-c", SCRIPT + "work(5)")

    @unittest.skipUnless(has_pyopencl(), "needs python3-pyopencl")
    def test_pythons_worker_processes(self):
        self.record(PYTHON, "-c", SCRIPT + """
for rounds in 2, 3:
    worker = multiprocessing.get_context("fork").Process(target=work, args=[rounds])
    worker.start()
    worker.join()
""", env=self.pocl)
        summaries = [self.report(name) for name in sorted(glob.glob("out*"))]
        self.assertEqual([(kernels(s), s["complete"]) for s in summaries], [(2, True), (3, True)])

    @unittest.skipUnless(os.environ.get("NVIDIA_LOADER"), "needs NVIDIA's OpenCL loader")
    def test_a_loader_without_layers(self):
        search = os.environ["NVIDIA_LOADER"] + ":" + os.environ.get("LD_LIBRARY_PATH", "")
        summary = self.record(PLAIN, "7", env=dict(self.pocl, LD_LIBRARY_PATH=search))
        self.assertEqual(kernels(summary), 7)

    @unittest.skipUnless(shutil.which("ompi_info"), "needs Open MPI")
    def test_four_ranks_with_gpuprof_inside_or_outside_mpirun(self):
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
                  "--mca", "pml", "ob1", "-n", "4"]
        run = [GPUPROF, "run", "-f", "-o", "out"]
        for command in [mpirun + run, run + mpirun]:
            self.call(*command, PLAIN, "mpi", env=self.pocl)
            files = sorted(glob.glob("out*"))
            self.assertEqual(files, [f"out.rank{rank}" for rank in range(4)])
            self.assertEqual(kernels(self.report(*files)), 800)
            ranks = self.report(*files, view="ranks")
            self.assertEqual([row["kernels"] for row in ranks["ranks"]], [100, 100, 500, 100])
            busiest = max(ranks["ranks"], key=lambda row: row["gpu_busy_ns"])
            self.assertEqual(ranks["straggler_rank"], busiest["rank"])
        print(self.gpuprof("report", *files, "--view", "ranks").stdout)


if __name__ == "__main__":
    if not POCL:
        skip_all("PoCL is not installed")
    unittest.main()
