"""A GPU profiler for CUDA, OpenCL and HIP, inside your program.

    with gpuprof.profile() as p:
        with gpuprof.scope("step"):
            step()
    print(p.summary(), p.advice())
"""

from . import _native, expect
from ._command import get_include
from ._errors import Error, OptionError, ProfileWarning
from ._measuring import Benchmark, Diff, backends, benchmark, diff, peaks
from ._options import options
from ._profile import Prediction, Profile, ScopeDetail, View, load, views
from ._recording import (Recording, always_on_snapshot, always_on_start, always_on_stop, detach,
                         prepare, profile, profiling, quiet_point, track)
from ._results import Report, Result
from ._scope import Scope, current_scope, scope, set_thread_name, work
from ._tables import Row, Table

__all__ = [
    "Benchmark", "Diff", "Error", "OptionError", "Prediction", "Profile", "ProfileWarning",
    "Recording", "Report", "Result", "Row", "Scope", "ScopeDetail", "Table", "View",
    "always_on_snapshot", "always_on_start", "always_on_stop", "backends", "benchmark",
    "current_scope", "detach", "diff", "expect", "get_include", "load", "options", "peaks",
    "prepare", "profile", "profiling", "quiet_point", "scope", "set_thread_name", "track", "views",
    "work"]

__version__ = _native.decode(_native.library.gpuprof_version())

_native.check(_native.library.gpuprof_hook_opencl())
