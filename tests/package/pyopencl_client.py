"""Prints how many kernels, uploads and downloads the installed package has recorded."""

import gpuprof
import numpy
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
values = numpy.ones(1024, numpy.float32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
source = "kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }"
twice = cl.Program(context, source).build().twice

with gpuprof.profile() as profile:
    for _ in range(3):
        cl.enqueue_copy(queue, buffer, values)
        for _ in range(4):
            twice(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
profile.save("run.gpuprof")

calls = {row.name: row.calls for row in profile.summary().gpu_activities}
print(calls["twice"], calls["[OpenCL memcpy HtoD]"], calls["[OpenCL memcpy DtoH]"])
