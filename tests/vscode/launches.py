"""A PyOpenCL script whose lines launch known numbers of kernels, for editor_test.js."""

import numpy
import pyopencl as cl

SOURCE = """kernel void churn(global float* x) {
  for (int round = 0; round < 20; ++round) x[get_global_id(0)] = sin(x[get_global_id(0)]);
}"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
values = numpy.ones(1 << 14, numpy.float32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
churn = cl.Program(context, SOURCE).build().churn


def step():
    churn(queue, values.shape, None, buffer)  # launch


cl.enqueue_copy(queue, buffer, values)  # upload
for _ in range(12):
    step()
queue.finish()  # wait
