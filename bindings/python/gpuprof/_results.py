"""What a view, a benchmark or a comparison gives: tables, values and text."""

import functools
import json
import re
from typing import Any

from . import _display
from ._errors import in_python_terms, with_python_terms
from ._native import Handle, encode, library, names_from, take_text
from ._tables import Row, Table

_MESSAGE_IN_JSON = re.compile(r'(?<!\\)("(?:message|fix)": )("(?:[^"\\]|\\.)*")')


class Result:
    """Named tables and single values. Each is also an attribute, such as `result.diagnostics`."""

    def __init__(self, pointer: int | None) -> None:
        self._handle = Handle("result", pointer)
        self._names = list(names_from(
            functools.partial(library.gpuprof_result_table_name, self._handle)))
        self._tables: dict[str, Table] = {}

    @property
    def tables(self) -> list[str]:
        """The names of the tables, the main one first."""
        return [name for name in self._names if name != "values"]

    def table(self, name: str | None = None) -> Table:
        """The table of this name, or the main one."""
        name = name or self.tables[0]
        if name not in self._tables:
            self._tables[name] = Table(library.gpuprof_result_table(self._handle, encode(name)))
        return self._tables[name]

    @property
    def values(self) -> Row:
        """The figures that belong to no table."""
        values = self.table("values")
        return values[0] if len(values) == 1 else Row()

    def to_pandas(self) -> Any:
        """The main table as a pandas.DataFrame."""
        return self.table().to_pandas()

    def to_arrow(self) -> Any:
        """The main table as a pyarrow.Table."""
        return self.table().to_arrow()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self.values:
            return self.values[name]
        if name in self.tables:
            return self.table(name)
        raise AttributeError(f"{type(self).__name__} has no {name!r}. Its tables and values are "
                             + ", ".join([*self.tables, *self.values]))

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables, *self.values]

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}:\n{self.table(name)!r}" for name in self.tables)

    def _is_worth_showing(self, name: str) -> bool:
        """As in text, a note that a backend is not in use is no reason to show the diagnostics."""
        if name == "diagnostics":
            return any(one.severity != "info" or one.code != "backend_unavailable"
                       for one in self.table(name))
        return len(self.table(name)) != 0

    def _repr_html_(self) -> str:
        parts = [_display.paragraph(name.replace("_", " "), "h4") + self.table(name)._repr_html_()
                 for name in self.tables if self._is_worth_showing(name)]
        if not parts:
            return _display.paragraph(repr(self), "pre")
        if any(value is not None for value in self.values.values()):
            parts.insert(0 if "verdict" in self.values else len(parts),
                         self.table("values")._repr_html_())
        return "".join(parts)


class Report(Result):
    """A result that also prints as the gpuprof command would."""

    def _render(self, format: str) -> str:
        return take_text(library.gpuprof_result_text(self._handle, encode(format)))

    def _render_for_people(self, format: str) -> str:
        # Only a result's own words are reworded, and never the user's names.
        messages = [message for name in self._names if name in ("diagnostics", "findings", "values")
                    for message in self.table(name)._library_messages()]
        return with_python_terms(self._render(format), messages)

    def text(self) -> str:
        return self._render_for_people("table")

    def json(self) -> str:
        """The JSON text, with full names and times in nanoseconds."""
        return _MESSAGE_IN_JSON.sub(
            lambda found: found[1] + json.dumps(in_python_terms(json.loads(found[2]))),
            self._render("json"))

    def __repr__(self) -> str:
        return self.text().rstrip("\n")
