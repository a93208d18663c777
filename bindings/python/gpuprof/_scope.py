"""Scopes. scopes.cpp enters and leaves them, and decides whether a thread or a task owns each."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, cast, overload

from ._native import check, encode, library
from ._scopes import NativeScope

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Scope(NativeScope):
    """A context manager and a decorator. Any number of threads and tasks can use one at a time."""

    __slots__ = ()

    def __call__(self, function: _Function) -> _Function:
        """Each call is one pass through the scope, which lasts until a generator is exhausted."""
        def call(*arguments: Any, **named: Any) -> Any:
            with self:
                return function(*arguments, **named)

        def generate(*arguments: Any, **named: Any) -> Generator[Any, Any, Any]:
            with self:
                return (yield from function(*arguments, **named))

        async def run(*arguments: Any, **named: Any) -> Any:
            with self:
                return await function(*arguments, **named)

        async def generate_async(*arguments: Any, **named: Any) -> AsyncGenerator[Any, Any]:
            with self:
                inner = function(*arguments, **named)
                resumed = inner.asend(None)
                while True:  # an asynchronous generator has no `yield from`
                    try:
                        item = await resumed
                    except StopAsyncIteration:
                        return
                    try:
                        resumed = inner.asend((yield item))
                    except GeneratorExit:
                        await inner.aclose()
                        raise
                    except BaseException as error:
                        resumed = inner.athrow(error)

        if inspect.isclass(function):
            raise TypeError("a scope decorates a function or a method, and not a class")
        wrapper: Callable[..., Any] = call
        if inspect.isasyncgenfunction(function):
            wrapper = generate_async
        elif inspect.iscoroutinefunction(function):
            wrapper = run
        elif inspect.isgeneratorfunction(function):
            wrapper = generate
        return cast(_Function, functools.wraps(function)(wrapper))


@overload
def scope(name: str, /) -> Scope: ...
@overload
def scope(function: _Function, /) -> _Function: ...


def scope(name: Any, /) -> Any:
    """Names a `with` block or a function. What is launched inside belongs to the scope.

    As a bare decorator, it takes the function's name.
    """
    if isinstance(name, str):
        return Scope(name)
    if not callable(name):
        raise TypeError(f"a scope's name must be a str, and not {type(name).__name__}")
    qualified = getattr(name, "__qualname__", type(name).__name__)
    return Scope(qualified.rpartition("<locals>.")[2])(name)


def current_scope() -> Scope:
    """The innermost open scope, for another thread or task to join, as a `with` or a decorator."""
    return Scope(library.gpuprof_current_scope())


def work(flops: float, bytes: float, precision: str = "fp32") -> None:
    """Declares what this pass through the innermost scope computes and moves, for the roofline."""
    check(library.gpuprof_work(flops, bytes, encode(precision)))


def set_thread_name(name: str) -> None:
    """Names the calling thread in profiles."""
    library.gpuprof_set_thread_name(encode(name))
