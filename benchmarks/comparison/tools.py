"""Each profiler, with its default options, as a worker drives it."""

import ctypes
import importlib
import json
import os
from typing import Any


class Tool:
    """No tool in this process, or one that records all of it."""

    def __init__(self, libraries: str) -> None:
        pass

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def summarise(self) -> None:
        """Makes what a user would read first."""

    def kernels(self) -> int | None:
        """How many the last window has, if the tool says."""
        return None

    def own_cost_ns(self) -> int | None:
        """What the tool says that the last window cost."""
        return None

    def stored_bytes(self) -> int | None:
        """Of the last window's file of single events."""
        return None


class BareCupti(Tool):
    def __init__(self, libraries: str) -> None:
        self.library = ctypes.CDLL(os.path.join(libraries, "libbare_cupti.so"))
        self.library.configure()
        self.seen = 0

    def start(self) -> None:
        self.library.start()

    def stop(self) -> None:
        self.seen = self.library.stop()

    def kernels(self) -> int:
        return self.seen


class Gpuprof(Tool):
    options: Any = None

    def __init__(self, libraries: str) -> None:
        self.library = ctypes.CDLL(os.environ.get("COMPARED_LIBRARY")
                                   or os.path.join(libraries, "libgpuprof.so"))
        self.library.gpuprof_profile_stop.restype = ctypes.c_void_p
        self.library.gpuprof_profile_report.restype = ctypes.c_char_p
        self.profile = ctypes.c_void_p()
        self.summary = b""

    def open_window(self) -> int:
        return int(self.library.gpuprof_profile_start(self.options))

    def start(self) -> None:
        self.library.gpuprof_profile_free(self.profile)
        if self.open_window() != 0:
            self.library.gpuprof_last_error.restype = ctypes.c_char_p
            raise RuntimeError(self.library.gpuprof_last_error())

    def stop(self) -> None:
        self.profile = ctypes.c_void_p(self.library.gpuprof_profile_stop())

    def summarise(self) -> None:
        self.summary = self.library.gpuprof_profile_report(self.profile, b"summary", b"json")

    def kernels(self) -> int:
        summary = json.loads(self.summary)
        if not summary["complete"]:
            raise RuntimeError(summary["diagnostics"])
        return sum(row["calls"] for row in summary["gpu_activities"] if row["kind"] == "kernel")

    def own_cost_ns(self) -> int:
        return int(json.loads(self.summary)["own_cost_ns"])

    def stored_bytes(self) -> int | None:
        self.library.gpuprof_profile_save(self.profile, b"capture")
        return os.path.getsize("capture")


class SummaryOnlyGpuprof(Gpuprof):
    """Totals alone, which is all that Proton keeps."""

    options = (ctypes.c_uint64 * 9)(72, 0, 0, 0, 0, 0, 0, 0, 1)

    def stored_bytes(self) -> None:
        return None


class ConfiguredGpuprof(Gpuprof):
    """With the one option that COMPARED_OPTION gives as KEY=VALUE."""

    def open_window(self) -> int:
        key, value = os.environb[b"COMPARED_OPTION"].split(b"=")
        self.library.gpuprof_settings_new.restype = ctypes.c_void_p
        settings = ctypes.c_void_p(self.library.gpuprof_settings_new())
        status: int = (self.library.gpuprof_settings_set(settings, key, value)
                       or self.library.gpuprof_profile_start_with(settings))
        self.library.gpuprof_settings_free(settings)
        return status


class PreparedGpuprof(Gpuprof):
    """For OpenCL, whose queues must be made after the hooks are in."""

    def __init__(self, libraries: str) -> None:
        super().__init__(libraries)
        backends = ctypes.create_string_buffer(b"opencl")  # by name, since it is not loaded yet
        options = (ctypes.c_uint64 * 6)(48, ctypes.addressof(backends))
        self.library.gpuprof_prepare(options)


class Kineto(Tool):
    def __init__(self, libraries: str) -> None:
        self.module: Any = importlib.import_module("torch.profiler")
        importlib.import_module("torch").cuda.init()

    def start(self) -> None:
        self.profile = self.module.profile(activities=[self.module.ProfilerActivity.CUDA])
        self.profile.start()

    def stop(self) -> None:
        self.profile.stop()

    def summarise(self) -> None:
        # Its fastest way out: key_averages takes many times longer.
        self.profile.export_chrome_trace("trace.json")

    def kernels(self) -> int:
        with open("trace.json", "rb") as trace:
            return trace.read().count(b'"cat": "kernel"')

    def stored_bytes(self) -> int:
        return os.path.getsize("trace.json")


class Proton(Tool):
    def __init__(self, libraries: str) -> None:
        self.module: Any = importlib.import_module("triton.profiler")
        importlib.import_module("torch").cuda.init()

    def start(self) -> None:
        self.session = self.module.start("tree")

    def stop(self) -> None:
        self.module.finalize(self.session)

    def kernels(self) -> int:
        def below(node: dict[str, Any]) -> int:
            own: int = node["metrics"].get("count", 0)
            return own + sum(map(below, node["children"]))

        with open("tree.hatchet") as tree:
            return below(json.load(tree)[0])


TOOLS = {"none": Tool, "bare": BareCupti, "gpuprof": Gpuprof, "prepared": PreparedGpuprof,
         "totals": SummaryOnlyGpuprof, "configured": ConfiguredGpuprof, "kineto": Kineto,
         "proton": Proton}
