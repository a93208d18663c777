"""Finds the CUPTI that pip has installed, which is on no search path of the dynamic loader."""

import ctypes
import functools
import glob
import os
import sys


def _is_loaded(name: str) -> bool:
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def is_loaded() -> bool:
    return any(_is_loaded(f"libcupti.so.{major}") for major in (13, 12))


@functools.cache
def load_from_wheel() -> None:
    """The library uses a CUPTI that is loaded, and so does a framework that is imported later.

    A process can have only one, so it had better be the one that the framework was built for.
    """
    if os.environ.get("GPUPROF_CUPTI_LIBRARY") or is_loaded():
        return
    majors = [major for major in (13, 12) if _is_loaded(f"libcudart.so.{major}")] or [13, 12]
    for major in majors:
        for folder in sys.path:
            # The middle folder is cuda_cupti for CUDA 12, and cu13 for CUDA 13.
            for path in glob.glob(os.path.join(glob.escape(folder), "nvidia", "*", "lib",
                                               f"libcupti.so.{major}")):
                try:
                    ctypes.CDLL(path)
                except OSError:
                    continue  # the library goes on to its own search, and reports the outcome
                return
