"""The build still has every C symbol, flag, variable, JSON key and file format in the lists."""

import contextlib
import ctypes
import gzip
import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import unittest

from running import Case, program

HERE = os.path.dirname(os.path.abspath(__file__))
DATA = os.path.join(HERE, "..", "data")
PARTS = os.environ["PARTS"].split(",")

# How many lines each list had at the latest release, and their checksum.
RELEASED = {
    "c_symbols.txt": (36, "66558cb226f418c8"),
    "flags.txt": (108, "ddf0872e04ca334a"),
    "variables.txt": (47, "e7639a836652b1dc"),
    "json_keys.txt": (1279, "284c860a7e800428"),
    "formats.txt": (5, "fc493d621e948b13"),
}


def lines_of(name):
    with open(os.path.join(HERE, name)) as file:
        return [line for line in file.read().splitlines() if line and not line.startswith("#")]


def checksum(lines):
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def keys_in(value, path=""):
    """The path of each key, such as `.rows[].name`."""
    if isinstance(value, list):
        return set().union(*(keys_in(item, path + "[]") for item in value))
    if isinstance(value, dict):
        return set().union(*({f"{path}.{key}"} | keys_in(item, f"{path}.{key}")
                             for key, item in value.items()))
    return set()


def documents_in(text):
    decoder = json.JSONDecoder()
    while text := text.lstrip():
        document, end = decoder.raw_decode(text)
        yield document
        text = text[end:]


class Lists(Case):
    def without_tag(self, line):
        """Skips a line that is tagged with a part that the build lacks."""
        part, rest = re.fullmatch(r"(?:\[(\w+)\] )?(.*)", line).groups()
        if part and part not in PARTS:
            self.skipTest(f"the build has no {part}")
        return rest

    def shell(self, line):
        """The standard output of a command of the lists, which runs in an empty folder."""
        command = self.without_tag(line)
        folder = tempfile.mkdtemp(dir=os.getcwd())
        tools = tempfile.mkdtemp(dir=os.getcwd())
        os.symlink(program("compatibility_program"), os.path.join(tools, "program"))
        captures = {"ADD": "h100-vector-add", "COUNTED": "h100-counters", "BASE": "gate-base",
                    "SLOWER": "gate-planted"}
        env = {name: os.path.join(DATA, stem + ".gpuprof") for name, stem in captures.items()}
        env.update(PATH=tools + os.pathsep + os.environ["PATH"], DATA=DATA,
                   SAMPLES=os.path.join(HERE, "samples"), BASH_ENV=os.path.join(HERE, "words.sh"),
                   GPUPROF_PEAKS_DIR=os.path.join(tools, "peaks"))
        return self.call("bash", "-c", command, cwd=folder, env=env, errors="replace",
                         stdin=subprocess.DEVNULL).stdout

    def run_each(self, name):
        for line in lines_of(name):
            with self.subTest(line):
                self.shell(line)

    def test_the_lists_only_grow(self):
        for name, (count, expected) in RELEASED.items():
            self.assertEqual(checksum(lines_of(name)[:count]), expected,
                             f"A released line of {name} has changed. Add new lines at its end.")

    def test_c_symbols(self):
        for line in lines_of("c_symbols.txt"):
            with self.subTest(line):
                library, symbol = self.without_tag(line).split()
                folder = os.path.dirname(os.environ["LIBRARY"])
                self.assertTrue(hasattr(ctypes.CDLL(os.path.join(folder, library)), symbol))

    def test_flags(self):
        self.run_each("flags.txt")

    def test_variables(self):
        self.run_each("variables.txt")

    def test_stored_formats(self):
        self.run_each("formats.txt")

    def test_json_keys(self):
        listed, keys = {}, set()
        for line in lines_of("json_keys.txt"):
            if line.startswith("."):
                keys.add(line)
            else:
                keys = listed.setdefault(line, set())
        for command, keys in listed.items():
            with self.subTest(command):
                emitted = set().union(*map(keys_in, documents_in(self.shell(command))))
                self.assertTrue(keys)
                self.assertEqual(keys - emitted, set())

    @unittest.skipUnless("sqlite" in PARTS, "the build has no SQLite")
    def test_queries_on_schema_1_give_the_same_rows(self):
        with gzip.open(os.path.join(HERE, "samples", "export-1.sqlite.gz")) as packed, \
                open("old.sqlite", "wb") as file:
            shutil.copyfileobj(packed, file)
        captures = [os.path.join(DATA, stem + ".gpuprof") for stem in ("cuda-waits", "counters")]
        self.gpuprof("export", *captures, "-o", "new.sqlite")
        with contextlib.closing(sqlite3.connect("old.sqlite")) as old, \
                contextlib.closing(sqlite3.connect("new.sqlite")) as new:
            self.assertEqual(new.execute("PRAGMA user_version").fetchone(), (1,))
            for table in ("operations calls scopes waits allocations counters samples processes "
                          "windows devices diagnostics").split():
                columns = [row[1] for row in old.execute(f"PRAGMA table_info({table})")]
                new.execute(f"SELECT {', '.join(columns)} FROM {table}")
                # Messages may be reworded.
                kept = ", ".join(name for name in columns if name not in ("message", "fix"))
                query = f"SELECT {kept} FROM {table}"
                self.assertCountEqual(new.execute(query), old.execute(query), table)


if __name__ == "__main__":
    unittest.main(verbosity=2)
