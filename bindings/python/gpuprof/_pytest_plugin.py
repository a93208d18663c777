"""The fixture `gpu_profile`. pytest finds this module through the entry point `pytest11`."""

from collections.abc import Callable, Iterator
from typing import Any

import pytest

from . import expect
from ._errors import Error
from ._profile import Profile
from ._recording import Recording, profile


class GpuProfile:
    """Call it as `gpuprof.profile`. It also has all of `gpuprof.expect`, such as `launches`."""

    def __init__(self) -> None:
        self.recordings: list[Recording] = []

    def __call__(self, step: Callable[[], object] | None = None, /, **options: Any) -> Recording:
        self.recordings.append(profile(step, **options))
        return self.recordings[-1]

    def expect(self, *predicates: expect.Predicate, scope: str | None = None) -> None:
        """Asserts these of the latest profile, or of one of its scopes."""
        __tracebackhide__ = True
        if not self.recordings:
            raise Error("Nothing is recorded yet. Use `with gpu_profile():` first.")
        latest: Profile = self.recordings[-1]
        expect.that(latest if scope is None else latest.scope(scope), *predicates)

    def __getattr__(self, name: str) -> Any:
        return getattr(expect, name)


@pytest.fixture
def gpu_profile() -> Iterator[GpuProfile]:
    """Profiles GPU code, and asserts what it launched: see gpuprof's docs/python.md."""
    fixture = GpuProfile()
    yield fixture
    # A test that fails between start and stop must not leave its window to the next.
    for recording in fixture.recordings:
        recording.__exit__()


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]  # older pluggy has no types
def pytest_runtest_makereport(item: pytest.Item) -> Iterator[None]:
    """Shows the summary of a failed test's latest profile."""
    outcome: Any = yield
    report = outcome.get_result()
    fixture = getattr(item, "funcargs", {}).get("gpu_profile")
    if report.failed and isinstance(fixture, GpuProfile) and fixture.recordings:
        report.sections.append(("gpuprof", repr(fixture.recordings[-1])))
