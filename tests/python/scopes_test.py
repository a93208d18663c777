"""Which scope gets the work, under threads, generators and asyncio. Each Python version runs this.

It needs only PyOpenCL, and so uses unittest.
"""

import asyncio
import collections
import concurrent.futures
import contextlib
import gc
import inspect
import random
import threading
import unittest

import gpuprof
import numpy
import pyopencl as cl
from gpuprof import scope

CONTEXT = cl.create_some_context(interactive=False)
QUEUE = cl.CommandQueue(CONTEXT)
BUFFER = cl.Buffer(CONTEXT, cl.mem_flags.READ_WRITE, 64)


def copy(times=1):
    for _ in range(times):
        cl.enqueue_copy(QUEUE, BUFFER, numpy.zeros(64, numpy.uint8))


class Case(unittest.TestCase):
    @contextlib.contextmanager
    def copies(self, expected):
        """The block's copies have these paths, and no scope is cut or misnested."""
        with gpuprof.profile(backends="opencl") as self.profile:
            yield
        self.assertEqual([row.code for row in self.profile.diagnostics], [])
        found = collections.Counter(map("/".join, self.profile.activities()["scope"]))
        self.assertEqual(dict(found), expected)
        self.assertNotIn(True, self.profile.scope_calls()["cut"])


class Functions(Case):
    def test_nesting_and_exceptions(self):
        with self.copies({"a": 2, "a/b": 1, "": 1}):
            with scope("a"):
                copy()
                with self.assertRaises(KeyError), scope("b"):
                    copy()
                    raise KeyError
                copy()
            copy()

    def test_decorators(self):
        @scope("named")
        def recurse(depth):
            """Its own words."""
            copy()
            return depth and recurse(depth - 1) + 1

        with self.copies({"named": 1, "named/named": 1, "copy": 3}):
            self.assertEqual(recurse(1), 1)
            scope(copy)(times=3)
        self.assertEqual((recurse.__name__, recurse.__doc__), ("recurse", "Its own words."))

    def test_names_stay_as_they_are(self):
        names = ["Größe 一", "<b>&\"'\n", "", "profile_stop Options::stacks --top"]
        with self.copies(dict.fromkeys(names, 1)):
            for name in names:
                with scope(name):
                    copy()
        self.assertIn(names[-1], str(self.profile.scopes()))
        with self.copies({"not UTF-8: \ufffd": 1}), scope("not UTF-8: \udcff"):
            copy()
        self.assertRaises(ValueError, scope, "a\0b")
        self.assertRaisesRegex(TypeError, "must be a str", scope, 5)
        self.assertRaisesRegex(TypeError, "not a class", scope, dict)
        self.assertRaises(RuntimeError, scope("a").__exit__, None, None, None)

    def test_a_scope_from_before_the_window_ends_no_other(self):
        shared = scope("shared")
        shared.__enter__()
        with self.copies({"inner": 1, "inner/shared": 1}), scope("inner"):
            with shared:
                copy()
            shared.__exit__(None, None, None)
            copy()

    def test_context_managers_pass_their_scope_on(self):
        @contextlib.contextmanager
        def region(name):
            with scope(name):
                yield

        def generate():
            with region("region"), contextlib.ExitStack() as stack:
                stack.enter_context(scope("stacked"))
                yield
                copy()

        with self.copies({"plain": 1, "": 2, "region/stacked": 1}):
            with region("plain"):
                copy()
            for _ in generate():
                copy(2)


class Threads(Case):
    def test_one_decorator_on_many_threads(self):
        barrier = threading.Barrier(4, timeout=60)

        @scope("shared")
        def work(index):
            barrier.wait()
            with scope(str(index)):
                copy(index + 1)

        with self.copies({f"shared/{index}": index + 1 for index in range(4)}):
            with concurrent.futures.ThreadPoolExecutor(4) as pool:
                list(pool.map(work, range(4)))

    def test_joining(self):
        with self.copies({"step": 2, "": 1}), concurrent.futures.ThreadPoolExecutor(1) as pool:
            with scope("step"):
                pool.submit(gpuprof.current_scope()(copy), 2).result()
                pool.submit(copy).result()


def ten_copies(name):
    with scope(name):
        for _ in range(10):
            copy()
            yield


class Generators(Case):
    def test_two_in_turns(self):
        with self.copies({"a": 10, "b": 10, "": 10}):
            list(copy() for _ in zip(ten_copies("a"), ten_copies("b")))
        self.assertEqual(self.profile.scope("a").calls, 1)

    def test_resumed_on_other_threads(self):
        with self.copies({"a": 10}):
            generator = ten_copies("a")
            for _ in range(11):
                thread = threading.Thread(target=next, args=(generator, None))
                thread.start()
                thread.join()

    def test_a_decorated_one_keeps_its_protocol(self):
        @scope("echo")
        def echo():
            try:
                copy((yield "first"))
                yield
            except KeyError:
                copy(3)
            return "result"

        self.assertTrue(inspect.isgeneratorfunction(echo))
        with self.copies({"echo": 5, "": 1}):
            generator = echo()
            self.assertEqual(next(generator), "first")
            copy()
            generator.send(2)
            with self.assertRaises(StopIteration) as end:
                generator.throw(KeyError())
        self.assertEqual(end.exception.value, "result")

    def test_an_abandoned_one_ends_its_scope(self):
        with self.copies({"a": 1, "": 1}):
            next(ten_copies("a"))
            gc.collect()
            copy()

    def test_random_interleavings(self):
        """Each generator keeps count of its own copies, by the path that it knows it is in."""
        def body(path, depth):
            for _ in range(chance.randrange(1, 5)):
                action = chance.randrange(4)
                if action == 0:
                    yield
                elif action == 1 and depth < 4:
                    name = chance.choice("abc")
                    with scope(name):
                        yield from body(path + [name], depth + 1)
                elif action == 2:
                    scope("plain")(copy)()
                    expected["/".join(path + ["plain"])] += 1
                else:
                    copy()
                    expected["/".join(path)] += 1

        for seed in range(20):
            chance, expected = random.Random(seed), collections.Counter()
            with self.subTest(seed), self.copies(expected):
                running = [body([], 0) for _ in range(12)]
                while running:
                    generator = chance.choice(running)
                    if next(generator, "ended"):
                        running.remove(generator)


async def ten_async_copies(name):
    with scope(name):
        for _ in range(10):
            copy()
            await asyncio.sleep(0)


class Asyncio(Case):
    def test_two_tasks(self):
        async def bystander():
            for _ in range(10):
                copy()
                await asyncio.sleep(0)

        async def main():
            await asyncio.gather(ten_async_copies("a"), ten_async_copies("b"), bystander())

        with self.copies({"run/a": 10, "run/b": 10, "run": 10}), scope("run"):
            asyncio.run(main())

    def test_scopes_of_a_child_task_nest_in_its_parents(self):
        async def child():
            with scope("outer"):
                await ten_async_copies("inner")
            scope("plain")(copy)()

        @scope("parent")
        async def parent():
            await asyncio.gather(child(), child(), asyncio.to_thread(scope("thread")(copy)))
            scope("own")(copy)()

        async def main():
            await asyncio.gather(parent(), ten_async_copies("other"))

        self.assertTrue(inspect.iscoroutinefunction(parent))
        with self.copies({"parent/outer/inner": 20, "parent/plain": 2, "parent/thread": 1,
                          "parent/own": 1, "other": 10}):
            asyncio.run(main())

    def test_a_child_that_outlives_its_parents_scope(self):
        async def main():
            with scope("parent"):
                with scope("ended"):
                    late = asyncio.create_task(ten_async_copies("late"))
                await asyncio.gather(late, ten_async_copies("child"))

        with self.copies({"late": 10, "parent/child": 10}):
            asyncio.run(main())

    def test_a_child_task_that_joins(self):
        async def child():
            await asyncio.sleep(0)
            copy()

        async def main():
            with scope("parent"):
                await asyncio.gather(gpuprof.current_scope()(child)(), child())

        with self.copies({"parent": 1, "": 1}):
            asyncio.run(main())

    def test_cancelling(self):
        async def main():
            task = asyncio.create_task(ten_async_copies("cancelled"))
            await asyncio.sleep(0)
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            copy()

        with self.copies({"cancelled": 1, "": 1}):
            asyncio.run(main())

    def test_coroutines_without_a_loop(self):
        with self.copies({"a": 10, "b": 10}):
            coroutines = [ten_async_copies("a"), ten_async_copies("b")]
            for coroutine in coroutines * 11:
                with contextlib.suppress(StopIteration):
                    coroutine.send(None)

    def test_asynchronous_generators_and_context_managers(self):
        @scope("source")
        async def source():
            try:
                while True:
                    await asyncio.sleep(0)
                    copy((yield "item") or 1)
            except KeyError:
                yield "caught"
            finally:
                copy(4)

        @contextlib.asynccontextmanager
        async def region():
            with scope("region"):
                yield

        async def consume():
            items = source()
            self.assertEqual(await items.asend(None), "item")
            async with region():
                await items.asend(2)
                copy()
            self.assertEqual(await items.athrow(KeyError()), "caught")
            await items.aclose()

        async def main():
            await asyncio.gather(consume(), ten_async_copies("other"))

        self.assertTrue(inspect.isasyncgenfunction(source))
        with self.copies({"source": 6, "region": 1, "other": 10}):
            asyncio.run(main())


if __name__ == "__main__":
    unittest.main()
