"""What the tests of the exports share. The truth is what `gpuprof report` says."""

import atexit
import collections
import functools
import os
import shutil
import subprocess
import tempfile

from running import Case, program, sampled

HERE = os.path.dirname(os.path.abspath(__file__))
DATA = os.path.join(HERE, "..", "data")

# Each has one process, so an export's times are the reports'. The last two are from an H200.
SINGLE = sampled(
    ["names", "kinds", "tangled", "windows", "simulated", "skewed", "cuda-waits", "gate-base"])


@functools.cache
def made_up_folder():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    subprocess.run([program("write_samples"), folder], check=True)
    return folder


def capture(name):
    stored = os.path.join(DATA, name + ".gpuprof")
    return stored if os.path.exists(stored) else os.path.join(made_up_folder(), name + ".gpuprof")


def plain(name):
    return name.replace("\0", "\ufffd")


def timed(rows):
    """Name, start and duration of the rows that have times."""
    return collections.Counter((plain(row["name"]), row["start_ns"], row["duration_ns"])
                               for row in rows if row["start_ns"] is not None)


def scope_totals(passes):
    """Of (name, start, duration): for each name, how many and how long."""
    totals = collections.Counter()
    for name, _, duration in passes:
        totals.update({(plain(name), "calls"): 1, (plain(name), "ns"): duration})
    return +totals


class ExportCase(Case):
    def export(self, names, to, *flags, out="out"):
        self.done = self.gpuprof("export", *map(capture, names.split()), "--to", to, "-o", out,
                                 *flags)
        return out

    def operations(self, file):
        return self.report(file, view="gpu-trace")["gpu_trace"]

    def calls(self, file):
        return self.report(file, view="api-trace")["api_trace"]

    def assert_same_events(self, name, operations, calls, passes):
        """Each is a list of (name, start, duration)."""
        file = capture(name)
        expected = timed(self.operations(file))
        self.assertTrue(expected)
        self.assertEqual(collections.Counter(map(tuple, operations)), expected)
        self.assertEqual(collections.Counter(map(tuple, calls)), timed(self.calls(file)))
        totals = collections.Counter()
        for row in self.report(file)["scopes"]:
            for figure, key in ("calls", "calls"), ("ns", "host_ns"):
                totals[plain("".join(row["path"][-1:])), figure] += row[key] or 0
        self.assertEqual(scope_totals(passes), +totals)
