"""A PyOpenCL script that is blocked at a known line between its launches, for stacks_test.py."""

import threading
import time

import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)


def churn(depth):
    """Frames and code objects come and go while they are being sampled."""
    return churn(depth - 1) if depth else eval(compile("sum(range(50))", "churn.py", "eval"))


def step():
    cl.enqueue_fill_buffer(queue, buffer, b"1", 0, 4).wait()
    until = time.monotonic() + 0.02
    while time.monotonic() < until:
        churn(40)
    threading.Event().wait(0.4)  # site: pause
    cl.enqueue_fill_buffer(queue, buffer, b"2", 0, 4).wait()


for _ in range(3):
    step()
