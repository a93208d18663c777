"""A PyOpenCL script whose lines launch known numbers of kernels, for stacks_test.py."""

import os
import sys
import threading

if sys.argv[1:] == ["fork"] and os.fork() != 0:
    os.wait()

import pyopencl as cl  # noqa: E402

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 12345)  # site: allocation
kernel = cl.Program(context, "kernel void touch(global int* data) { ++*data; }").build().touch
kernel.set_args(buffer)


class Größe:
    def __init__(self):
        kernel(queue, (1,), None, buffer)  # site: constructor


def generator(count):
    for _ in range(count):
        yield cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)  # site: generator


def on_thread():
    for _ in range(50):
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)  # site: thread


for _ in range(300):  # often enough for the interpreter to specialise the call
    Größe()
list(generator(7))
threads = [threading.Thread(target=on_thread) for _ in range(2)]
for action in ["start", "join"]:
    for thread in threads:
        getattr(thread, action)()
# Each of these code objects is freed, and the next one may get its address.
for count, name in enumerate(["一.py", "二.py", "三.py"], 1):
    source = f"for _ in range({count}): cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)"
    exec(compile(source, name, "exec"))
queue.finish()  # site: wait
