"""A PyOpenCL device for the tests of the Python package."""

import os
import subprocess
import sys

import gpuprof
import numpy
import pyopencl as cl
import pytest

pytest_plugins = ["pytester"]

SOURCE = "__kernel void inc(__global float *values) { values[get_global_id(0)] += 1; }"


class Device:
    def __init__(self):
        self.context = cl.create_some_context(interactive=False)
        self.queue = cl.CommandQueue(self.context)
        self.values = numpy.zeros(1024, numpy.float32)
        self.buffer = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, self.values.nbytes)
        self.kernel = cl.Kernel(cl.Program(self.context, SOURCE).build(), "inc")
        self.kernel.set_args(self.buffer)
        self.copy()
        self.launch()
        self.queue.finish()

    def launch(self, times=1):
        for _ in range(times):
            cl.enqueue_nd_range_kernel(self.queue, self.kernel, self.values.shape, (64,))

    def copy(self):
        cl.enqueue_copy(self.queue, self.buffer, self.values)


@pytest.fixture(scope="session")
def device():
    return Device()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not gpuprof.profiling()


@pytest.fixture
def python():
    def run(*arguments, status=0, env=None, interpreter=sys.executable):
        done = subprocess.run([interpreter, *arguments], capture_output=True, text=True,
                              timeout=300, env={**os.environ, **(env or {})})
        assert done.returncode == status, done.stdout + done.stderr
        return done
    return run
