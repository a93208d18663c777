"""A finished profile, and the questions that it answers."""

import ctypes
import functools
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from . import _display
from ._errors import ProfileWarning, in_python_terms
from ._native import (Handle, Path, check, encode, encode_path, library, names_from, take_text,
                      texts_of)
from ._options import settings_for
from ._results import Report, Result
from ._tables import Table

# A notebook stores the page in its file, so its timeline merges events sooner than an export's.
_NOTEBOOK_EVENTS = 100_000


class View(Report):
    """One view of a profile. Its tables and values are the arrays and keys of its JSON."""

    def csv(self) -> str:
        return self._render("csv")


class ScopeDetail(Result):
    """One scope with all that is nested in it. Its values are its row of the scopes view."""

    path: tuple[str, ...]
    calls: int
    kernels: int
    copies: int
    operations: int
    copied_bytes: int | None
    host_ns: int | None
    gpu_ns: int | None
    gpu_busy_ns: int | None
    activities: Table
    api_calls: Table

    def __repr__(self) -> str:
        return "ScopeDetail(%s)" % ", ".join(f"{key}={value!r}"
                                             for key, value in self.values.items())

    def _repr_html_(self) -> str:
        return self.table("values")._repr_html_()


class Prediction(NamedTuple):
    window_ns: int
    predicted_ns: int


def views() -> list[str]:
    """The names that `Profile.view` takes."""
    return list(names_from(library.gpuprof_view_name))


class Profile:
    """What was recorded. The keyword arguments of a view are the options of reports."""

    def __init__(self, handle: Handle | None) -> None:
        self._recorded = handle
        self._has_warned = False

    @property
    def _handle(self) -> Handle:
        assert self._recorded is not None
        return self._recorded

    def view(self, name: str, **options: object) -> View:
        """Any view that `gpuprof.views()` lists."""
        if sys.stdout is not None and sys.stdout.isatty():
            options.setdefault("width", shutil.get_terminal_size().columns)
        return View(library.gpuprof_profile_view(self._handle, encode(name.replace("_", "-")),
                                                 settings_for("report", options)))

    def summary(self, **options: object) -> View:
        """GPU activities and API calls by name."""
        return self.view("summary", **options)

    def gpu_trace(self, **options: object) -> View:
        """Every kernel and transfer."""
        return self.view("gpu_trace", **options)

    def api_trace(self, **options: object) -> View:
        """Every API call."""
        return self.view("api_trace", **options)

    def scopes(self, **options: object) -> View:
        """The tree of scopes and NVTX ranges."""
        return self.view("scopes", **options)

    def steps(self, **options: object) -> View:
        """Each pass through the repeating scope, and why one was slow."""
        return self.view("steps", **options)

    def stacks(self, **options: object) -> View:
        """Device time, waits and memory by the line of code."""
        return self.view("stacks", **options)

    def source(self, **options: object) -> View:
        """The lines inside each kernel, from a profile with `pc_sampling=True`."""
        return self.view("source", **options)

    def collectives(self, **options: object) -> View:
        """Communication between ranks, and who is late."""
        return self.view("collectives", **options)

    def critical_path(self, **options: object) -> View:
        """What bounded the run."""
        return self.view("critical_path", **options)

    def gaps(self, **options: object) -> View:
        """When and why each device was idle."""
        return self.view("gaps", **options)

    def advice(self, **options: object) -> View:
        """What to change, by the time at stake."""
        return self.view("advice", **options)

    def roofline(self, **options: object) -> View:
        """How far each kernel and scope is from its limit."""
        return self.view("roofline", **options)

    def top_down(self, **options: object) -> View:
        """Where each kernel's issue slots went."""
        return self.view("top_down", **options)

    def counters(self, **options: object) -> View:
        """The hardware counters of each kernel and scope."""
        return self.view("counters", **options)

    def samples(self, **options: object) -> View:
        """The hardware counters over time."""
        return self.view("samples", **options)

    def ranks(self, **options: object) -> View:
        """The processes side by side."""
        return self.view("ranks", **options)

    def estimate(self, **options: object) -> View:
        """A whole run's totals, scaled from always-on mode's windows."""
        return self.view("estimate", **options)

    if not TYPE_CHECKING:  # which would then accept any misspelt attribute
        def __getattr__(self, name):
            """Every view of the library is a method, also one that is not spelled out above."""
            if name.replace("_", "-") not in views():
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            return functools.partial(self.view, name)

    def what_if(self, speedups: Mapping[str, float], **options: object) -> Prediction:
        """The run's length if each of these kernels or scopes were so many times as fast."""
        window_ns, predicted_ns = ctypes.c_int64(), ctypes.c_int64()
        check(library.gpuprof_profile_what_if(
            self._handle, settings_for("report", {**options, "what_if": speedups}), window_ns,
            predicted_ns))
        return Prediction(window_ns.value, predicted_ns.value)

    def scope(self, name: str | Sequence[str]) -> ScopeDetail:
        """The scope of this name, at any depth, or with this path, such as ("step", "solve").

        The empty path is the work in no scope.
        """
        self._warn_if_incomplete(stacklevel=3)
        if isinstance(name, str):
            return ScopeDetail(library.gpuprof_profile_scope(self._handle, encode(name)))
        return ScopeDetail(library.gpuprof_profile_scope_path(
            self._handle, *texts_of([encode(part) for part in name])))

    def activities(self) -> Table:
        """Every kernel, copy and other device operation, in order of time."""
        return self._events(b"activities")

    def api_calls(self) -> Table:
        """Every call of CUDA, OpenCL or HIP."""
        return self._events(b"api_calls")

    def scope_calls(self) -> Table:
        """Every pass through a scope. An operator's shapes are in the column `detail`."""
        return self._events(b"scope_calls")

    def waits(self) -> Table:
        """Every time that the host or a stream waited for something."""
        return self._events(b"waits")

    def allocations(self) -> Table:
        """All memory that was allocated while recording."""
        return self._events(b"allocations")

    def _events(self, sort: bytes) -> Table:
        events = Table(library.gpuprof_profile_events(self._handle, sort))
        self._warn_if_incomplete(stacklevel=4)
        return events

    def _warn_if_incomplete(self, stacklevel: int) -> None:
        """Reports say themselves what they lack, but a bare count cannot."""
        if self._has_warned or self.complete:
            return
        self._has_warned = True
        causes = " ".join(f"{one.message} {one.fix}" for one in self.diagnostics
                          if one.severity != "info")
        warnings.warn(f"The profile is incomplete. {causes}", ProfileWarning, stacklevel)

    @functools.cached_property
    def overview(self) -> Result:
        """The length, the counts of kept and lost events, the devices and the clocks."""
        return Result(library.gpuprof_profile_overview(self._handle))

    @property
    def complete(self) -> bool:
        """Whether every event was kept, and no diagnostic is a warning or an error."""
        return bool(self.overview.complete)

    @property
    def duration_ns(self) -> int:
        return int(self.overview.duration_ns)

    @property
    def diagnostics(self) -> Table:
        """What the profile lacks, with the cause and the fix."""
        return self.overview.table("diagnostics")

    @property
    def devices(self) -> Table:
        return self.overview.table("devices")

    def save(self, path: Path, *, symbols: bool = False) -> None:
        """Writes a capture file. With `symbols`, it also holds the lines of native stacks."""
        saved = (Handle("profile", library.gpuprof_io_with_symbols(self._handle)) if symbols
                 else self._handle)
        check(library.gpuprof_profile_save(saved, encode_path(path)))

    def export(self, path: Path, format: str | None = None, **options: object) -> None:
        """Writes a file for a viewer. By default, the ending of the path decides the format."""
        for note in self._export(path, format, options).splitlines():
            warnings.warn(in_python_terms(note), ProfileWarning, stacklevel=2)

    def _export(self, path: Path, format: str | None, options: Mapping[str, object]) -> str:
        return take_text(library.gpuprof_io_export_with_notes(
            self._handle, encode_path(path), None if format is None else encode(format),
            settings_for("export", options)))

    def html(self, **options: object) -> str:
        """The HTML report: one page that works offline."""
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "report.html")
            self._export(path, "html", options)
            with open(path, encoding="utf-8") as page:
                return page.read()

    def __add__(self, other: "Profile") -> "Profile":
        """The windows of both, without the gap between them."""
        if not isinstance(other, Profile):
            return NotImplemented
        total = Handle("profile", library.gpuprof_io_load(None, 0))
        for part in self, other:
            check(library.gpuprof_profile_add(total, part._handle))
        return Profile(total)

    def __repr__(self) -> str:
        return repr(self.summary()) if self._recorded else "<gpuprof.Recording, not finished>"

    def _repr_html_(self) -> str | None:
        if self._recorded is None:
            return None
        return _display.page_in_frame(self.html(max_events=_NOTEBOOK_EVENTS))


def load(*paths: Path, totals_only: bool = False) -> Profile:
    """Reads and adds up captures, and traces of PyTorch, Nsight Systems, rocprofv3 or nvprof.

    With `totals_only`, a capture of any size is read in bounded memory, and has no single events.
    """
    if not paths:
        raise TypeError("load() needs at least one path")
    for path in paths:
        if path != "-":
            os.stat(path)  # for Python's own FileNotFoundError
    read = library.gpuprof_io_load_totals if totals_only else library.gpuprof_io_load
    return Profile(Handle("profile", read(*texts_of([encode_path(path) for path in paths]))))
