"""Writes events as Parquet files, partitioned by rank, for engines such as DuckDB and Spark."""

import argparse
import contextlib
import hashlib
import os
import signal
import sqlite3
import sys
import tempfile
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from ._errors import Error, ProfileWarning, in_python_terms
from ._native import Path
from ._profile import load
from ._tables import _optional_module

__all__ = ["write"]

# The documented tables and views of the SQLite export, which also gives their columns and types.
_TABLES = ("operations", "calls", "scopes", "waits", "allocations", "counters", "samples",
           "windows", "devices", "diagnostics", "processes")
_ARROW_TYPES = {"INTEGER": "int64", "REAL": "float64", "TEXT": "string"}
_ROWS_IN_A_GROUP = 32_768
_IDS_OF_A_RANK = 2**32


class _Part(NamedTuple):
    """One file in each table. All of it follows from the input, so nodes need not coordinate."""

    path: str
    first_id: int


def _part_of(path: Path) -> _Part:
    processes = load(path, totals_only=True).ranks().table("ranks")
    ranks = {process.rank for process in processes}
    if len(ranks) > 1:
        raise Error(f"{path} holds several ranks: convert each rank's own file instead")
    rank = next(iter(ranks), None)
    if rank is not None:
        if rank >= 2**31:
            raise Error(f"{path} has rank {rank}, and ranks must be below 2^31")
        return _Part(f"rank={rank}/part.parquet", rank * _IDS_OF_A_RANK)
    # An imported trace may name no host, and then its process id alone does not identify it.
    identity = sorted((process.host or os.path.basename(path), process.process)
                      for process in processes)
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:15]
    # Engines read this value as NULL. The ids are negative, so they never meet those of a rank.
    return _Part(f"rank=__HIVE_DEFAULT_PARTITION__/{digest}.parquet",
                 -_IDS_OF_A_RANK - int(digest, 16))


def _write_table(database: sqlite3.Connection, table: str, first_id: int, path: str) -> None:
    arrow, parquet = _optional_module("pyarrow"), _optional_module("pyarrow.parquet")
    # The rank is in the folder's name, and some readers refuse a file that repeats it.
    schema = arrow.schema([(name, _ARROW_TYPES[kind]) for name, kind in database.execute(
        "SELECT name, type FROM pragma_table_info(?) WHERE name != 'rank'", [table])])
    columns = ", ".join(f'"{name}" + {first_id}'
                        if name in ("id", "process", "parent") or name.endswith("_id")
                        else f'"{name}"' for name in schema.names)
    # Kernel names take kilobytes, so a group's rows share one Python string for each text.
    texts = _Texts()
    database.text_factory = texts.__getitem__
    rows = database.execute(f"SELECT {columns} FROM {table}")
    with open(path, "wb") as file, parquet.ParquetWriter(file, schema) as writer:
        while group := rows.fetchmany(_ROWS_IN_A_GROUP):
            writer.write_batch(arrow.record_batch(list(zip(*group)), schema=schema))
            texts.clear()


class _Texts(dict[bytes, str]):
    def __missing__(self, encoded: bytes) -> str:
        return self.setdefault(encoded, encoded.decode())


def _write_part(part: _Part, paths: list[Path], folder: Path) -> list[str]:
    """Returns the export's notes on what the files lack."""
    # The files are finished in the output's file system, where no table's reader looks, and are
    # then renamed. The database stays on this node.
    with (tempfile.TemporaryDirectory(prefix="gpuprof-") as scratch,
          tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as unfinished):
        exported = os.path.join(scratch, "rank.sqlite")
        notes = load(*paths)._export(exported, "sqlite", {})
        with contextlib.closing(sqlite3.connect(exported)) as database:
            # An empty table gets a file too, which replaces the rows of an earlier run.
            for table in _TABLES:
                _write_table(database, table, part.first_id, os.path.join(unfinished, table))
        targets = {table: os.path.join(folder, table, part.path) for table in _TABLES}
        for target in targets.values():
            os.makedirs(os.path.dirname(target), exist_ok=True)
        for table, target in targets.items():
            os.replace(os.path.join(unfinished, table), target)
    return notes.splitlines()


def write(paths: Path | Iterable[Path], folder: Path) -> None:
    """Converts captures or traces to `folder/TABLE/rank=N/part.parquet`, one rank at a time.

    Pass all the files of a rank in one call, since they replace what the folder has for that rank.
    Calls for different ranks can write to one folder at the same time.
    """
    _optional_module("pyarrow")  # so that its absence shows before the files are read
    parts: dict[_Part, list[Path]] = {}
    for path in [paths] if isinstance(paths, (str, os.PathLike)) else paths:
        if not os.path.isfile(path) and (path == "-" or os.path.exists(path)):
            raise Error(f"{path} is not a regular file, and the conversion reads each file twice")
        files = parts.setdefault(_part_of(path), [])
        if not any(os.path.samefile(path, other) for other in files):
            files.append(path)
    if not parts:
        raise Error("there are no files to convert")
    os.makedirs(folder, exist_ok=True)
    for part, files in parts.items():
        for note in _write_part(part, files, folder):
            warnings.warn(f"{', '.join(map(str, files))}: {in_python_terms(note)}",
                          ProfileWarning, stacklevel=2)


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m gpuprof.parquet", description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE",
                        help="captures or traces, with all the files of each of their ranks")
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER",
                        help="where to write; other ranks that are in it stay")
    arguments = parser.parse_args()
    # A scheduler ends a job with SIGTERM. An exception removes the unfinished files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    warnings.showwarning = lambda message, *_: print(f"gpuprof: {message}", file=sys.stderr)
    try:
        write(arguments.files, arguments.output)
    except (Error, OSError, ImportError) as error:
        sys.exit(f"gpuprof: {error}")


if __name__ == "__main__":
    _main()
