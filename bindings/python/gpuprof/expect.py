"""Assertions on a profile or on one of its scopes.

    expect.that(p.scope("solve"), expect.launches(10) & expect.never_synchronises())

Counts are sums over all calls of a scope; see `each_call`. In a kernel's name, * is any text.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ._errors import in_python_terms
from ._native import Handle, encode, library
from ._profile import Profile, ScopeDetail
from ._results import Result

_MOST = 2**64 - 1


class Count(NamedTuple):
    least: int
    most: int


def at_least(count: int) -> Count:
    return Count(count, _MOST)


def at_most(count: int) -> Count:
    return Count(0, count)


def between(least: int, most: int) -> Count:
    return Count(least, most)


class Predicate:
    """Combine them with ~, & and |."""

    def __init__(self, pointer: int | None) -> None:
        self._handle = Handle("predicate", pointer)

    def _combine(self, how: bytes, other: "Predicate") -> "Predicate":
        return Predicate(library.gpuprof_expect_combine(how, self._handle, other._handle))

    def __and__(self, other: "Predicate") -> "Predicate":
        return self._combine(b"and", other)

    def __or__(self, other: "Predicate") -> "Predicate":
        return self._combine(b"or", other)

    def __invert__(self) -> "Predicate":
        return self._combine(b"not", self)

    def __bool__(self) -> bool:
        # Otherwise `assert launches(3)` would pass, and `a and b` would lose `a`.
        raise TypeError("pass a predicate to expect.that(), and combine predicates with ~, & and |")


def that(subject: Profile | ScopeDetail, *predicates: Predicate) -> None:
    """Raises AssertionError, with the evidence, unless each predicate holds.

    A predicate that depends on something that the profile lacks does not hold.
    """
    __tracebackhide__ = True  # so that pytest shows the test's own line
    if not isinstance(subject, (Profile, ScopeDetail)) or not predicates:
        raise TypeError("that() takes a profile or one of its scopes, and at least one predicate")
    checked = subject.overview if isinstance(subject, Profile) else subject
    for predicate in predicates:
        outcome = Result(library.gpuprof_predicate_check(predicate._handle, checked._handle))
        if outcome.truth != "holds":
            start = "Expected that" if outcome.truth == "fails" else "Cannot tell whether"
            raise AssertionError(f"{start} {outcome.subject} {outcome.description}.\n"
                                 + in_python_terms(outcome.evidence))


def _count(what: bytes, count: int | Count, kernel: str | None = None) -> Predicate:
    least, most = count if isinstance(count, tuple) else (count, count)
    if not 0 <= least <= most <= _MOST:
        raise ValueError(f"no count can be {count}")
    return Predicate(library.gpuprof_expect_count(what, least, most,
                                                  None if kernel is None else encode(kernel)))


def _size(what: bytes, size: int | Sequence[int], kernel: str) -> Predicate:
    extents = list(size) if isinstance(size, Sequence) else [size]
    if not 1 <= len(extents) <= 3 or min(extents) < 1:
        raise ValueError(f"a size is one to three positive numbers, and not {size}")
    return Predicate(library.gpuprof_expect_size(what, *(extents + [1, 1])[:3], encode(kernel)))


def launches(count: int | Count, kernel: str = "*") -> Predicate:
    return _count(b"launches", count, kernel)


def copies_to_host(count: int | Count) -> Predicate:
    """Maps and migrations count too."""
    return _count(b"copies_to_host", count)


def copies_to_device(count: int | Count) -> Predicate:
    return _count(b"copies_to_device", count)


def copies_nothing_to_host() -> Predicate:
    return copies_to_host(0)


def copies_bytes(count: int | Count) -> Predicate:
    """In any direction."""
    return _count(b"copies_bytes", count)


def synchronises(count: int | Count) -> Predicate:
    """Calls in which the host waits for a device, blocking copies among them."""
    return _count(b"synchronises", count)


def never_synchronises() -> Predicate:
    return synchronises(0)


def uses_streams(count: int | Count) -> Predicate:
    """CUDA streams or OpenCL queues that got work."""
    return _count(b"uses_streams", count)


def allocates(count: int | Count) -> Predicate:
    """Of device memory, from the driver. What a framework takes from its pool does not count."""
    return _count(b"allocates", count)


def has_grid(blocks: int | Sequence[int], kernel: str = "*") -> Predicate:
    """There is such a kernel, and every launch of it has this many blocks."""
    return _size(b"has_grid", blocks, kernel)


def has_block(threads: int | Sequence[int], kernel: str = "*") -> Predicate:
    return _size(b"has_block", threads, kernel)


def takes_under(seconds: float) -> Predicate:
    """The median, over the scope's calls, of the time for which the device was busy."""
    return Predicate(library.gpuprof_expect_takes_under(seconds * 1e9))


def is_complete() -> Predicate:
    return Predicate(library.gpuprof_expect_complete())


def each_call(predicate: Predicate) -> Predicate:
    """Holds for every single call of the scope, or every window of the profile."""
    return predicate._combine(b"each_call", predicate)
