"""Tables of events and of a view's rows."""

import ctypes
import importlib
from collections.abc import Iterator
from typing import Any, overload

from . import _display
from ._errors import in_python_terms
from ._native import Column, Handle, decode, library

_UNKNOWN, _BOOL, _INT64, _UINT64, _DOUBLE, _TEXT, _TEXT_LIST = range(7)
_C_TYPES: dict[int, Any] = {
    _BOOL: ctypes.c_bool, _INT64: ctypes.c_int64, _UINT64: ctypes.c_uint64,
    _DOUBLE: ctypes.c_double, _TEXT: ctypes.c_int32, _TEXT_LIST: ctypes.c_int32}


def _optional_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"This conversion needs {name}: pip install {name}",
                                  name=name) from error


class _Column:
    """Its arrays are views of the library's memory, and keep that alive."""

    def __init__(self, table: Handle, column: Column, rows: int, is_message: bool) -> None:
        def array_at(address: int | None, item: Any) -> Any:
            array = (item * rows).from_address(address) if address else (item * rows)()
            array.table = table
            return array

        self.type: int = column.type
        self.rows = rows
        self.values = array_at(column.values, _C_TYPES.get(self.type, ctypes.c_bool))
        self.known = array_at(column.known, ctypes.c_bool) if column.known else None
        self._column = column
        self.is_message = is_message
        self._texts: list[Any] | None = None

    def stored_texts(self) -> list[str]:
        offsets = self._column.text_offsets[:self._column.text_count + 1]
        data = ctypes.string_at(self._column.text_bytes, offsets[-1])
        return [decode(data[start:end]) for start, end in zip(offsets, offsets[1:])]

    def texts(self) -> list[Any]:
        """The distinct strings or, of a list, tuples of them."""
        if self._texts is None:
            texts = self.stored_texts()
            self._texts = ([tuple(text.split("\0")[:-1]) for text in texts]
                           if self.type == _TEXT_LIST
                           else [in_python_terms(text) for text in texts] if self.is_message
                           else [*texts])
        return self._texts

    def to_list(self, rows: slice) -> list[Any]:
        values: list[Any] = self.values[rows]
        if self.type >= _TEXT:
            texts = self.texts()
            return [texts[code] if code >= 0 else None for code in values]
        if self.known is None:
            return values
        return [value if known else None for value, known in zip(values, self.known[rows])]

    def to_pandas(self, pandas: Any, numpy: Any) -> Any:
        values = numpy.ctypeslib.as_array(self.values)
        if self.type == _UNKNOWN:
            return numpy.full(self.rows, None)
        if self.type >= _TEXT:
            labels = self.texts() if self.type == _TEXT else map("/".join, self.texts())
            # Two paths can be spelled the same. The last entry keeps the code -1 as it is.
            categories: dict[str, int] = {}
            codes = [categories.setdefault(label, len(categories)) for label in labels] + [-1]
            narrow = numpy.array(codes, numpy.min_scalar_type(-len(codes)))
            return pandas.Categorical.from_codes(narrow[values], list(categories))
        if self.known is None:
            return values.copy()
        missing = ~numpy.ctypeslib.as_array(self.known)
        if self.type == _DOUBLE:
            return numpy.where(missing, numpy.nan, values)
        masked = pandas.arrays.BooleanArray if self.type == _BOOL else pandas.arrays.IntegerArray
        # Fresh zeros take no memory until they are written, and many columns have no value.
        return masked(numpy.zeros(self.rows, values.dtype) if missing.all() else values.copy(),
                      missing)

    def to_arrow(self, arrow: Any) -> Any:
        def bits_of(flags: Any) -> Any:
            as_bytes = arrow.Array.from_buffers(arrow.uint8(), self.rows,
                                                [None, arrow.py_buffer(flags)])
            return as_bytes.cast(arrow.bool_())

        if self.type == _UNKNOWN:
            return arrow.nulls(self.rows)
        kind = {_BOOL: arrow.bool_(), _INT64: arrow.int64(), _UINT64: arrow.uint64(),
                _DOUBLE: arrow.float64()}.get(self.type, arrow.int32())
        values = arrow.Array.from_buffers(kind, self.rows, [
            None if self.known is None else bits_of(self.known).buffers()[1],
            bits_of(self.values).buffers()[1] if self.type == _BOOL
            else arrow.py_buffer(self.values)])
        if self.type == _TEXT:
            return arrow.DictionaryArray.from_arrays(values,
                                                     arrow.array(self.texts(), arrow.string()))
        if self.type == _TEXT_LIST:
            return arrow.array(self.texts(), arrow.list_(arrow.string())).take(values)
        return values


class Row(dict[str, Any]):
    """One row of a table. Its keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the row has no column {name!r}") from None


class Table:
    """`table["name"]` is a column as a list, `table[0]` is a row, and iterating gives the rows.

    What is not known is None, and a scope's path is a tuple of names.
    """

    def __init__(self, pointer: int | None) -> None:
        handle = Handle("table", pointer)
        self._rows: int = library.gpuprof_table_rows(handle)
        self._columns: dict[str, _Column] = {}
        while column := library.gpuprof_table_column(handle, len(self._columns)):
            name = decode(column.contents.name)
            self._columns[name] = _Column(handle, column.contents, self._rows,
                                          is_message=name in ("message", "fix"))

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return self._rows

    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: slice) -> list[Row]: ...

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, str):
            if key not in self._columns:
                raise KeyError(f"no column {key!r}: choose from {', '.join(self._columns)}")
            return self._columns[key].to_list(slice(None))
        if isinstance(key, slice):
            columns = [column.to_list(key) for column in self._columns.values()]
            return [Row(zip(self._columns, values)) for values in zip(*columns)]
        row = range(self._rows)[key]
        return self[row:row + 1][0] if self._columns else Row()

    def __iter__(self) -> Iterator[Row]:
        batch = 4096
        for first in range(0, self._rows, batch):
            yield from self[first:first + batch]

    def to_pandas(self) -> Any:
        """A pandas.DataFrame. Texts are categorical, and a path is spelled as "step/solve"."""
        pandas, numpy = _optional_module("pandas"), _optional_module("numpy")
        return pandas.DataFrame({name: column.to_pandas(pandas, numpy)
                                 for name, column in self._columns.items()}, copy=False)

    def to_arrow(self) -> Any:
        """A pyarrow.Table, which shares this table's memory. A path is a list of strings."""
        arrow = _optional_module("pyarrow")
        return arrow.table({name: column.to_arrow(arrow) for name, column in self._columns.items()})

    def _library_messages(self) -> list[str]:
        """Its messages and fixes, before they are put into Python's terms."""
        return [text for column in self._columns.values() if column.is_message
                for text in column.stored_texts()]

    def __repr__(self) -> str:
        return _display.table_as_text(self[:_display.SHOWN_ROWS], self._rows)

    def _repr_html_(self) -> str:
        return _display.table_as_html(self[:_display.SHOWN_ROWS], self._rows)
