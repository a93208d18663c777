"""Keyword arguments as the C API's settings. The library's table of options decides all names."""

import datetime
import difflib
import functools
import os
from collections.abc import Mapping
from typing import Any

from ._errors import OptionError
from ._native import OK, Handle, encode, last_error, library
from ._tables import Table

_KEYWORDS = {"pass_": "pass"}  # Python has taken these words


@functools.cache
def described_options() -> dict[str, dict[str, Any]]:
    return {row["key"]: row for row in Table(library.gpuprof_settings_describe())}


def options() -> Table:
    """Every keyword argument, with its help and the calls that take it."""
    return Table(library.gpuprof_settings_describe())


def _texts_of(value: object, syntax: str) -> list[str]:
    if isinstance(value, bool):
        return ["on" if value else "off"]
    if isinstance(value, (str, os.PathLike)):
        return [os.fsdecode(value)]
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    if isinstance(value, (list, tuple, set, frozenset)):
        return [text for item in value for text in _texts_of(item, syntax)]
    if isinstance(value, datetime.timedelta):
        value = (value // datetime.timedelta(microseconds=1) if syntax == "MICROSECONDS"
                 else value.total_seconds())
    if isinstance(value, (int, float)) and syntax.startswith("PERCENT"):
        return [f"{100 * value}%"]
    return [f"{value}s" if syntax == "TIME" else str(value)]


def settings_for(use: str, given: Mapping[str, object]) -> Handle:
    """`use` is one of the values in the table's column `used_by`."""
    known = {key: option for key, option in described_options().items()
             if use in option["used_by"] and key != "format"}
    settings = Handle("settings", library.gpuprof_settings_new())
    for keyword, value in given.items():
        key = _KEYWORDS.get(keyword, keyword)
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            raise TypeError(f"there is no {use} option named {keyword!r}: "
                            + (f"did you mean {close[0]!r}?" if close
                               else "choose from " + ", ".join(known)))
        syntax = known[key]["value"]
        texts = [] if value is None else _texts_of(value, syntax)
        if len(texts) > 1 and syntax in ("N", "SECONDS", "TIME", "BYTES", "NUMBER", "on|off"):
            raise OptionError(f"{keyword} takes one value, and not {value!r}")
        for text in texts:
            if library.gpuprof_settings_set(settings, encode(key), encode(text)) != OK:
                raise OptionError(last_error())
    return settings
