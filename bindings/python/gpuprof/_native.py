"""The C API, through ctypes. Calls release the GIL."""

import ctypes
import os
from collections.abc import Callable, Iterator, Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_uint64, c_void_p
from typing import Any

from . import _scopes
from ._errors import Error, in_python_terms

Path = str | os.PathLike[str]

OK, DEGRADED = 0, 1


class Column(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_int64), ("values", c_void_p), ("known", c_void_p),
                ("text_count", c_uint64), ("text_offsets", POINTER(c_int64)),
                ("text_bytes", c_void_p)]


Callback = ctypes.CFUNCTYPE(c_int, c_void_p)

# Each function's result, and then its arguments.
_SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "last_error": [c_char_p],
    "hook_opencl": [c_int],
    "prepare_with": [c_int, c_void_p],
    "profile_start_with": [c_int, c_void_p],
    "profile_stop": [c_void_p],
    "profiling": [c_int],
    "snapshot": [c_void_p, c_int64],
    "detach": [c_int],
    "always_on_start_with": [c_int, c_double, c_int64, c_void_p],
    "quiet_point": [None],
    "always_on_snapshot": [c_void_p],
    "always_on_stop": [c_void_p],
    "work": [c_int, c_double, c_double, c_char_p],
    "current_scope": [c_uint64],
    "set_thread_name": [None, c_char_p],
    "track": [None, c_void_p, c_char_p],
    "settings_new": [c_void_p],
    "settings_set": [c_int, c_void_p, c_char_p, c_char_p],
    "settings_describe": [c_void_p],
    "view_name": [c_char_p, c_uint64],
    "profile_save": [c_int, c_void_p, c_char_p],
    "profile_add": [c_int, c_void_p, c_void_p],
    "profile_events": [c_void_p, c_void_p, c_char_p],
    "profile_view": [c_void_p, c_void_p, c_char_p, c_void_p],
    "profile_overview": [c_void_p, c_void_p],
    "profile_scope": [c_void_p, c_void_p, c_char_p],
    "profile_scope_path": [c_void_p, c_void_p, POINTER(c_char_p), c_uint64],
    "profile_what_if": [c_int, c_void_p, c_void_p, POINTER(c_int64), POINTER(c_int64)],
    "table_rows": [c_uint64, c_void_p],
    "table_column": [POINTER(Column), c_void_p, c_uint64],
    "result_table_name": [c_char_p, c_void_p, c_uint64],
    "result_table": [c_void_p, c_void_p, c_char_p],
    "result_text": [c_void_p, c_void_p, c_char_p],
    "benchmark": [c_void_p, c_char_p, Callback, Callback, c_void_p, c_void_p],
    "benchmark_combine": [c_void_p, c_void_p, c_uint64],
    "benchmark_save": [c_int, c_void_p, c_char_p],
    "diff_profiles": [c_void_p, c_void_p, c_uint64, c_void_p, c_uint64, c_void_p],
    "diff_benchmarks": [c_void_p, c_void_p, c_uint64, c_void_p, c_uint64, c_void_p],
    "peaks": [c_void_p, c_void_p],
    "backends": [c_void_p],
    "expect_count": [c_void_p, c_char_p, c_uint64, c_uint64, c_char_p],
    "expect_size": [c_void_p, c_char_p, c_uint64, c_uint64, c_uint64, c_char_p],
    "expect_takes_under": [c_void_p, c_double],
    "expect_complete": [c_void_p],
    "expect_combine": [c_void_p, c_char_p, c_void_p, c_void_p],
    "predicate_check": [c_void_p, c_void_p, c_void_p],
    "io_load": [c_void_p, POINTER(c_char_p), c_uint64],
    "io_load_totals": [c_void_p, POINTER(c_char_p), c_uint64],
    "io_with_symbols": [c_void_p, c_void_p],
    "io_export_with_notes": [c_void_p, c_void_p, c_char_p, c_char_p, c_void_p],
    "io_diff_files": [c_void_p, c_char_p, c_char_p, c_void_p],
}
for _kind in "settings", "profile", "table", "result", "predicate", "string":
    _SIGNATURES[f"{_kind}_free"] = [None, c_void_p]

# A look-up in the extension module also searches the two libraries that it links.
library = ctypes.CDLL(_scopes.__file__)
for _name, (_result, *_arguments) in _SIGNATURES.items():
    _function = getattr(library, "gpuprof_" + _name)
    _function.restype, _function.argtypes = _result, _arguments


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a null character")
    return text.encode("utf-8", "surrogateescape")


def encode_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{path!r} holds a null character")
    return encoded


def decode(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def last_error() -> str:
    return in_python_terms(decode(library.gpuprof_last_error()))


def check(status: int) -> None:
    if status != OK:
        raise Error(last_error())


def take_text(pointer: int | None) -> str:
    if pointer is None:
        raise Error(last_error())
    try:
        return decode(ctypes.string_at(pointer))
    finally:
        library.gpuprof_string_free(pointer)


def names_from(name_at: Callable[[int], bytes | None]) -> Iterator[str]:
    index = 0
    while (name := name_at(index)) is not None:
        yield decode(name)
        index += 1


class Handle:
    """Owns an object of the C API, and stands for it in calls. NULL raises the last error."""

    def __init__(self, kind: str, pointer: int | None) -> None:
        self._free = getattr(library, f"gpuprof_{kind}_free")
        self._as_parameter_ = c_void_p(pointer)
        if pointer is None:
            raise Error(last_error())

    def __del__(self) -> None:
        self._free(self._as_parameter_)

    def __deepcopy__(self, memo: object) -> "Handle":
        return self


def array_of(handles: Sequence[Handle]) -> tuple[object, int]:
    """The caller must keep the handles alive."""
    return (c_void_p * len(handles))(*[one._as_parameter_ for one in handles]), len(handles)


def texts_of(texts: Sequence[bytes]) -> tuple[object, int]:
    return (c_char_p * len(texts))(*texts), len(texts)
