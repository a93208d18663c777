"""Benchmarks, comparisons, and what the devices can do."""

import os
import tempfile
from collections.abc import Callable, Sequence
from typing import Any, overload

from ._errors import Error
from ._native import Callback, Path, array_of, check, encode, encode_path, library
from ._options import settings_for
from ._profile import Profile
from ._recording import settings_to_attach
from ._results import Report, Result
from ._tables import Table

# After a timeout, the library's thread may still be inside one of these.
_abandoned_callbacks: list[object] = []


class Benchmark(Report):
    """Times and counts for one call. `first + second` is one result with a row for each."""

    name: str
    device_median_ns: float
    wall_median_ns: float
    host_median_ns: float
    launches: float
    kernels: Table
    samples: Table

    def table(self, name: str | None = None) -> Table:
        """The table of this name. The main one has a row for each benchmark."""
        return super().table(name or "values")

    def save(self, path: Path) -> None:
        """Writes JSON in Google Benchmark's schema, which `diff` reads."""
        check(library.gpuprof_benchmark_save(self._handle, encode_path(path)))

    def __add__(self, other: "Benchmark") -> "Benchmark":
        if not isinstance(other, Benchmark):
            return NotImplemented
        return Benchmark(
            library.gpuprof_benchmark_combine(*array_of([self._handle, other._handle])))

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + "".join(
            self.table(name)._repr_html_() for name in ("kernels", "diagnostics")
            if len(self.table(name)) != 0)


@overload
def benchmark(function: Callable[[], object], /, *, setup: Callable[[], object] | None = None,
              **options: object) -> Benchmark: ...


@overload
def benchmark(name: str, function: Callable[[], object], /, *,
              setup: Callable[[], object] | None = None, **options: object) -> Benchmark: ...


def benchmark(name: Any, function: Any = None, /, *, setup: Callable[[], object] | None = None,
              **options: object) -> Benchmark:
    """Warms the function up, and times the device work that it launches. It need not wait for that.

    `setup` runs before each call, and is not timed. An exception of either is raised again here.
    """
    if function is None:
        name, function = getattr(name, "__name__", "benchmark"), name
    if not callable(function):
        raise TypeError(f"benchmark() needs a function to call, and not {function!r}")
    raised: list[BaseException] = []

    def as_callback(call: Callable[[], object]) -> Any:
        def guarded(_: object) -> int:
            try:
                call()
            except BaseException as error:
                raised.append(error)
                return 1
            return 0
        return Callback(guarded)

    callbacks = as_callback(function), as_callback(setup) if setup else Callback(0)
    result = Benchmark(library.gpuprof_benchmark(encode(name), *callbacks, None,
                                                 settings_to_attach("benchmark", options)))
    if result.status == "timed_out":
        _abandoned_callbacks.append(callbacks)
    if raised:
        raise raised[0]
    if result.status != "ok":
        raise Error(f"The benchmark {name!r} has no result. {result.message}")
    return result


class Diff(Report):
    """A comparison. It is true if it passed, so a test can assert it."""

    gate: str
    exit_status: int
    rows: Table

    def __bool__(self) -> bool:
        return self.gate == "passed"

    def markdown(self) -> str:
        return self._render_for_people("markdown")


Measurement = Path | Profile | Benchmark | Sequence[Profile] | Sequence[Benchmark]


def diff(base: Measurement, current: Measurement, **options: object) -> Diff:
    """Compares profiles, benchmarks, or files of either. A list is several repeated runs.

    A profile or a benchmark can also be compared with a file.
    """
    settings = settings_for("diff", options)
    paths = [side for side in (base, current) if isinstance(side, (str, os.PathLike))]
    for path in paths:
        os.stat(path)  # for Python's own FileNotFoundError
    if paths:
        with tempfile.TemporaryDirectory() as folder:
            return Diff(library.gpuprof_io_diff_files(_as_path(base, folder),
                                                      _as_path(current, folder), settings))
    before, after = _runs_in(base), _runs_in(current)
    if len({isinstance(run, Profile) for run in before + after}) > 1:
        raise TypeError("diff() cannot compare a profile with a benchmark")
    compare = (library.gpuprof_diff_profiles if isinstance(before[0], Profile)
               else library.gpuprof_diff_benchmarks)
    return Diff(compare(*array_of([run._handle for run in before]),
                        *array_of([run._handle for run in after]), settings))


def _runs_in(side: object) -> list[Profile | Benchmark]:
    runs: list[Any] = list(side) if isinstance(side, Sequence) else [side]
    if not runs or not all(isinstance(run, (Profile, Benchmark)) for run in runs):
        raise TypeError("each side of diff() is a path, a profile, a benchmark, or a list of "
                        "profiles or benchmarks")
    return runs


def _as_path(side: Measurement, folder: str) -> bytes:
    if isinstance(side, (str, os.PathLike)):
        return encode_path(side)
    for index, run in enumerate(_runs_in(side)):
        ending = "gpuprof" if isinstance(run, Profile) else "json"
        run.save(os.path.join(folder, f"{index}.{ending}"))
    return encode_path(folder)


def peaks(**options: object) -> Report:
    """Measures each device's FLOP/s and bandwidths, unless they are cached, for later rooflines."""
    return Report(library.gpuprof_peaks(settings_for("peaks", options)))


def backends() -> Result:
    """What works on this machine, as `gpuprof doctor` says. This starts the vendors' drivers."""
    settings_to_attach("recording", {})
    return Result(library.gpuprof_backends())
