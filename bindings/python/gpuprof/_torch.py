"""PyTorch's operators as scopes, and taking turns at CUPTI with torch.profiler."""

import contextlib
import functools
import importlib
import sys
import threading
from collections.abc import Iterator
from typing import Any

from . import _cupti
from ._errors import Error
from ._native import OK, last_error, library

_may_hold_cupti = False


@contextlib.contextmanager
def operators_as_scopes() -> Iterator[None]:
    """emit_nvtx pushes an NVTX range for each operator, and leaves CUPTI alone."""
    try:
        torch = importlib.import_module("torch")
    except ModuleNotFoundError as error:
        raise Error("operators=True records PyTorch's operators, and PyTorch is not installed.") \
            from error
    if not torch.cuda.is_available():
        raise Error("operators=True needs a GPU that PyTorch can use, and it finds none.")
    if torch.autograd._profiler_enabled():
        raise Error("operators=True cannot be used inside torch.profiler or emit_nvtx, because "
                    "PyTorch has one profiler at a time. End that one first.")
    with torch.autograd.profiler.emit_nvtx(record_shapes=True):
        yield


def note_attached(may_hold_cupti: bool) -> None:
    global _may_hold_cupti
    _may_hold_cupti = may_hold_cupti
    share_cupti()


def share_cupti() -> None:
    """Lets torch.profiler follow gpuprof in one process.

    CUPTI has one client at a time, and gpuprof stays attached after a profile. torch.profiler asks
    for it only once, and after a refusal it silently has no GPU events. So gpuprof steps aside just
    before that, by wrapping the function through which all of PyTorch's profilers start Kineto.
    """
    profiler: Any = sys.modules.get("torch.autograd.profiler")
    start: Any = getattr(profiler, "_prepare_profiler", None)
    if not _may_hold_cupti or start is None or hasattr(start, "gives_way"):
        return

    @functools.wraps(start)
    def give_way_and_start(config: object, activities: Any, *more: object, **named: object) -> Any:
        if _may_hold_cupti and _cupti.is_loaded() and profiler.ProfilerActivity.CUDA in activities:
            _give_way()
        return start(config, activities, *more, **named)

    setattr(give_way_and_start, "gives_way", True)
    profiler._prepare_profiler = give_way_and_start


def _give_way() -> None:
    problem = "torch.profiler needs CUPTI, which has one client at a time, and gpuprof holds it."
    if library.gpuprof_profiling():
        raise Error(f"{problem} End gpuprof's profile first, or give torch.profiler only "
                    "ProfilerActivity.CPU.")
    if threading.active_count() > 1:
        raise Error(f"{problem} Call gpuprof.detach() first, at a point where no other thread is "
                    "using CUDA.")
    if library.gpuprof_detach() != OK:
        raise Error(f"{problem} {last_error()} Run torch.profiler in a process of its own.")
    note_attached(False)
