"""Recording: windows, and always-on mode."""

import contextlib
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from . import _cupti, _torch
from ._errors import Error, ProfileWarning
from ._native import DEGRADED, Handle, check, encode, last_error, library
from ._options import settings_for
from ._profile import Profile

_Self = TypeVar("_Self", bound="Recording")


def settings_to_attach(use: str, options: Mapping[str, object]) -> Handle:
    """Call this just before each call that attaches the backends."""
    settings = settings_for(use, options)
    backends = options.get("backends")
    if not backends or "cuda" in str(backends):
        _cupti.load_from_wheel()
        _torch.note_attached(True)
    return settings


def _check_started(status: int, stacklevel: int) -> None:
    if status == DEGRADED:
        message = last_error()
        if "holds CUPTI" in message:
            _torch.note_attached(False)
        warnings.warn(message, ProfileWarning, stacklevel + 1)
    else:
        check(status)


def _takes_stacks(options: Mapping[str, object]) -> bool:
    """A window inside a recording of the whole process can have only that recording's stacks."""
    is_inside_run = os.environ.get("GPUPROF_OUTPUT") or os.environ.get("GPUPROF_PRINT")
    return not is_inside_run and options.get("summary_only") in (None, False, 0, "off", "0")


class Recording(Profile):
    """A window, as a context manager or with `start` and `stop`. Once ended, it is its profile."""

    def __init__(self, *, operators: bool = False, **options: object) -> None:
        super().__init__(None)
        stacks = options.get("stacks")
        if stacks is True or (stacks is None and _takes_stacks(options)):
            options["stacks"] = "python"
        settings_for("recording", options)  # refuses a bad option before any work is done
        self._options = options
        self._operators = operators
        self._window: contextlib.ExitStack | None = None

    @property
    def _handle(self) -> Handle:
        if self._recorded is not None:
            return self._recorded
        if self._window is None:
            raise Error("Nothing is recorded yet. Use `with gpuprof.profile() as p:`, or start().")
        raise Error("The profile is still recording. Leave the `with` block, or use snapshot().")

    def start(self) -> None:
        """Opens the window. A process has one at a time."""
        self._start(stacklevel=3)

    def _start(self, stacklevel: int) -> None:
        if self._recorded is not None:
            raise Error("This profile has ended. Call gpuprof.profile() again for another.")
        if profiling():
            raise Error("Another profile is recording, and a process has one at a time. End that "
                        "one first, or mark the inner region with gpuprof.scope.")
        with contextlib.ExitStack() as window:
            if self._operators:
                window.enter_context(_torch.operators_as_scopes())
            status = library.gpuprof_profile_start_with(
                settings_to_attach("recording", self._options))
            if status <= DEGRADED:
                window.callback(self._take_profile)  # also if a warning is raised as an error
            _check_started(status, stacklevel)
            self._window = window.pop_all()

    def _take_profile(self) -> None:
        self._recorded = Handle("profile", library.gpuprof_profile_stop())
        _torch.share_cupti()  # in case PyTorch was imported meanwhile

    def _open_window(self) -> contextlib.ExitStack:
        if self._window is None:
            raise Error("This profile is not recording.")
        return self._window

    def snapshot(self, wait: float = 0.1) -> Profile:
        """What is recorded so far, after waiting up to `wait` seconds for running work."""
        self._open_window()
        return Profile(Handle("profile", library.gpuprof_snapshot(round(wait * 1000))))

    def stop(self) -> None:
        """Closes the window, and waits for the device work that was launched in it."""
        window, self._window = self._open_window(), None
        window.close()

    def __enter__(self: _Self) -> _Self:
        self._start(stacklevel=3)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._window is not None:
            self.stop()


def profile(step: Callable[[], object] | None = None, /, *, operators: bool = False,
            **options: object) -> Recording:
    """Records a `with` block. Given a function, calls it once to warm up and records a second call.

    The keyword arguments are the options of recording, and Python's stacks are on by default. With
    `operators`, each operator of PyTorch becomes a scope, with its inputs' shapes as the detail.
    """
    recording = Recording(operators=operators, **options)
    if step is not None:
        if not profiling():
            # The start reports any problem.
            library.gpuprof_prepare_with(settings_to_attach("recording", recording._options))
        step()
        recording._start(stacklevel=3)
        try:
            step()
        finally:
            recording.stop()
    return recording


def profiling() -> bool:
    """Whether a profile of the program's own is recording."""
    return bool(library.gpuprof_profiling())


def prepare(**options: object) -> None:
    """Attaches to the vendors' libraries now, so that the first profile starts quickly."""
    _check_started(library.gpuprof_prepare_with(settings_to_attach("recording", options)), 2)


def detach() -> None:
    """Gives CUPTI back, so that launches are fast again and another profiler can use it.

    Call it while no other thread is using CUDA. The next profile attaches again.
    """
    check(library.gpuprof_detach())
    _torch.note_attached(False)


def track(event: Any, name: str = "") -> None:
    """Records an OpenCL command that gpuprof cannot see, given its pyopencl.Event or cl_event."""
    library.gpuprof_track(getattr(event, "int_ptr", event), encode(name))


def always_on_start(budget: float = 0.01, window: float = 0.01, **options: object) -> None:
    """From now on, records about `window` seconds now and then, within that share of the run."""
    # To the C API, 0 would mean the default.
    _check_started(library.gpuprof_always_on_start_with(
        budget or -1, round(window * 1000) or -1, settings_to_attach("recording", options)), 2)


def quiet_point() -> None:
    """Marks the end of a step, at which no other thread is using CUDA, for always-on mode."""
    library.gpuprof_quiet_point()


def always_on_snapshot() -> Profile:
    """The windows so far, whose `estimate()` is for the whole run. The mode goes on."""
    return Profile(Handle("profile", library.gpuprof_always_on_snapshot()))


def always_on_stop() -> Profile:
    """The same, and ends the mode."""
    return Profile(Handle("profile", library.gpuprof_always_on_stop()))
