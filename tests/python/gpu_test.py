"""The Python package on an NVIDIA GPU, with PyTorch, JAX and CuPy. It needs no pytest.

Usage: python gpu_test.py [unittest's arguments], with gpuprof installed or on PYTHONPATH.
Each case is a process of its own, since a process cannot start CUDA or CUPTI afresh. They all run
at once, as none measures time. A failure prints the command and all that it wrote.
"""

import collections
import concurrent.futures
import ctypes
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import threading
import unittest
import warnings

STEPS = 5


def torch_step():
    import torch
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU(),
                                torch.nn.Linear(32, 8)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(16, 64)

    def step():
        optimizer.zero_grad()
        loss = model(batch.cuda()).square().mean()
        loss.backward()
        optimizer.step()
        loss.item()
    return step


def jax_step():
    import jax
    import numpy
    assert jax.default_backend() == "gpu", jax.devices()
    compiled = jax.jit(lambda x: jax.numpy.tanh(x + 1).sum(axis=0))
    batch = numpy.ones((256, 256), numpy.float32)
    return lambda: numpy.asarray(compiled(jax.device_put(batch)))


def cupy_step():
    import cupy
    import numpy
    batch = numpy.ones((256, 256), numpy.float32)
    return lambda: cupy.tanh(cupy.asarray(batch) + 1).get()


def warmed_up(framework):
    step = globals()[framework + "_step"]()
    for _ in range(3):
        step()
    return step


def counts_in(profile):
    counts = collections.Counter()
    for row in profile.summary().gpu_activities:
        counts[row.name] += row.calls
    return dict(counts)


def recorded(step, **options):
    import gpuprof
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with gpuprof.profile(**options) as p:
            for _ in range(STEPS):
                with gpuprof.scope("step"):
                    step()
    print(p.scopes(top=40), p.stacks(), sep="\n", file=sys.stderr)
    warnings.simplefilter("ignore", gpuprof.ProfileWarning)
    return p, {"counts": counts_in(p), "complete": p.complete, "kernels": p.scope("step").kernels,
               "diagnostics": list(p.diagnostics),
               "warnings": [str(one.message) for one in caught
                            if one.category is gpuprof.ProfileWarning],
               "files": [row.file for row in p.stacks().call_sites if row.kernels]}


def kernels_by_torch_profiler(step):
    import torch
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU,
                                            torch.profiler.ProfilerActivity.CUDA]) as profiler:
        for _ in range(STEPS):
            step()
    with tempfile.NamedTemporaryFile(suffix=".json") as trace:
        profiler.export_chrome_trace(trace.name)
        with open(trace.name) as file:
            return sum(event.get("cat") == "kernel" for event in json.load(file)["traceEvents"])


# The programs. Each returns what it found.

def in_process(framework):
    import gpuprof  # noqa: F401 (before the framework, as most programs have it)
    found = recorded(warmed_up(framework))[1]
    with open("/proc/self/maps") as maps:
        return found | {"cupti": sorted({line.split()[-1] for line in maps if "libcupti" in line})}


def under_the_command(framework):
    """It knows nothing of gpuprof, and marks the same steps through the driver."""
    step = warmed_up(framework)
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    # JAX leaves no context current on this thread.
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    assert driver.cuProfilerStart() == 0
    for _ in range(STEPS):
        step()
    assert driver.cuProfilerStop() == 0
    return {}


def operators():
    import torch  # noqa: F401 (before gpuprof, the other order)
    import gpuprof  # noqa: F401
    step = warmed_up("torch")
    p, found = recorded(step, operators=True)
    return found | {
        "shapes": [row.detail for row in p.scope_calls() if row.name == "aten::addmm"],
        "by_operator": {row.name: row.kernels for row in p.scopes(flat=True).flat_scopes},
        "afterwards": sorted(set(recorded(step)[0].scope_calls()["name"]))}


def torch_profiler_after():
    import gpuprof  # noqa: F401
    step = warmed_up("torch")
    return recorded(step)[1] | {"torch_kernels": kernels_by_torch_profiler(step)}


def torch_profiler_after_with_threads():
    import gpuprof
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    step = warmed_up("torch")
    found = recorded(step)[1]
    try:
        kernels_by_torch_profiler(step)
    except gpuprof.Error as error:
        found["refusal"] = str(error)
    gpuprof.detach()
    return found | {"torch_kernels": kernels_by_torch_profiler(step)}


def torch_profiler_before(teardown):
    import gpuprof  # noqa: F401
    os.environ["TEARDOWN_CUPTI"] = teardown
    step = warmed_up("torch")
    torch_kernels = kernels_by_torch_profiler(step)
    for _ in range(200):  # Kineto tears down on another thread, inside a later CUDA call
        step()
    return recorded(step)[1] | {"torch_kernels": torch_kernels}


def tasks():
    import asyncio
    import gpuprof
    import torch
    values = torch.ones(8, device="cuda").add_(1)

    async def task(name):
        with gpuprof.scope(name):
            for _ in range(10):
                values.add_(1)
                await asyncio.sleep(0)

    async def main():
        await asyncio.gather(task("a"), task("b"))

    with gpuprof.profile() as p:
        asyncio.run(main())
    result = gpuprof.benchmark(lambda: values.add_(1), max_time=0.2)
    return {"kernels": [p.scope(name).kernels for name in "ab"], "launches": result.launches}


CASES = [("operators",), ("torch_profiler_after",), ("torch_profiler_after_with_threads",),
         ("torch_profiler_before", "0"), ("torch_profiler_before", "1"), ("tasks",)] + [
    (program, framework) for framework in ("torch", "jax", "cupy")
    for program in ("in_process", "under_the_command")]


def framework_of(case):
    return case[1] if case[0] in ("in_process", "under_the_command") else "torch"


def run_case(case, folder):
    command = [sys.executable, os.path.abspath(__file__), "--program", *case]
    if case[0] == "under_the_command":
        command = [sys.executable, "-m", "gpuprof", "run", "--profile-from-start", "off", "-o",
                   os.path.join(folder, case[1] + ".gpuprof"), *command]
    try:
        done = subprocess.run(command, capture_output=True, timeout=240, env={
            **os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false", "PYTHONFAULTHANDLER": "1"})
        status, out, err = done.returncode, done.stdout, done.stderr
    except subprocess.TimeoutExpired as timeout:
        status, out, err = "a timeout", timeout.stdout or b"", timeout.stderr or b""
    out, err = out.decode(errors="replace"), err.decode(errors="replace")
    return status, out, f"\n$ {' '.join(command)}\nstatus: {status}\n{out[-6000:]}\n{err[-12000:]}"


class OnTheGpu(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        pool = concurrent.futures.ThreadPoolExecutor(os.cpu_count())
        cls.addClassCleanup(pool.shutdown)
        cls.folder = folder.name
        cls.runs = {case: pool.submit(run_case, case, folder.name) for case in CASES
                    if importlib.util.find_spec(framework_of(case))}

    def found_by(self, *case):
        if case not in self.runs:
            self.skipTest(f"needs {framework_of(case)}")
        status, out, self.log = self.runs[case].result()
        self.assertEqual(status, 0, self.log)
        return json.loads(out.rsplit("FOUND ", 1)[1].splitlines()[0])

    def assert_recorded(self, found):
        self.assertTrue(found["complete"] and not found["warnings"], self.log)
        self.assertGreaterEqual(found["kernels"], STEPS, self.log)

    def check_counts(self, framework):
        import gpuprof
        self.found_by("under_the_command", framework)
        whole, log = gpuprof.load(os.path.join(self.folder, framework + ".gpuprof")), self.log
        found = self.found_by("in_process", framework)
        print(f"\n{framework}: {sum(found['counts'].values())} operations, with {found['cupti']}")
        self.assertTrue(found["complete"] and found["counts"], self.log)
        self.assertEqual(found["counts"], counts_in(whole), f"{self.log}{log}\n{whole}")
        self.assertEqual(len(found["cupti"]), 1, self.log)
        return found

    def test_pytorch_counts_equal_the_commands(self):
        found = self.check_counts("torch")
        self.assert_recorded(found)
        self.assertIn(os.path.abspath(__file__), found["files"], self.log)

    def test_jax_counts_equal_the_commands(self):
        self.check_counts("jax")

    def test_cupy_counts_equal_the_commands(self):
        self.assert_recorded(self.check_counts("cupy"))

    def test_operators_and_their_shapes(self):
        found = self.found_by("operators")
        self.assert_recorded(found)
        self.assertEqual(len(found["shapes"]), 2 * STEPS, self.log)
        self.assertIn("[16, 64], [64, 32]", found["shapes"][0], self.log)
        self.assertGreaterEqual(found["by_operator"]["aten::addmm"], 2 * STEPS, self.log)
        self.assertNotIn("aten::addmm", found["afterwards"], self.log)

    def assert_both_have_data(self, found):
        self.assert_recorded(found)
        self.assertEqual(found["torch_kernels"], found["kernels"], self.log)

    def test_torch_profiler_after(self):
        self.assert_both_have_data(self.found_by("torch_profiler_after"))

    def test_torch_profiler_after_names_the_remedy_among_threads(self):
        found = self.found_by("torch_profiler_after_with_threads")
        self.assertIn("gpuprof.detach()", found.get("refusal", ""), self.log)
        self.assert_both_have_data(found)

    def test_torch_profiler_before_gives_data_or_the_remedy(self):
        found = self.found_by("torch_profiler_before", "0")
        print("\nAfter torch.profiler:", found["warnings"] or "both tools have data")
        self.assertGreater(found["torch_kernels"], 0, self.log)
        if not any("TEARDOWN_CUPTI=1" in warning for warning in found["warnings"]):
            self.assert_both_have_data(found)

    def test_that_remedy_works(self):
        self.assert_both_have_data(self.found_by("torch_profiler_before", "1"))

    def test_tasks_and_a_benchmark(self):
        self.assertEqual(self.found_by("tasks"), {"kernels": [10, 10], "launches": 1}, self.log)


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


if __name__ == "__main__":
    if sys.argv[1:2] == ["--program"]:
        print("FOUND", json.dumps(globals()[sys.argv[2]](*sys.argv[3:])), flush=True)
    elif not has_gpu():
        print("skipped: needs an NVIDIA GPU")
        sys.exit(77)
    else:
        result = unittest.main(verbosity=2, exit=False).result
        sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
