"""The CTF export, as babeltrace2 reads it."""

import collections
import os
import re
import shutil
import time
import unittest

from exporting import SINGLE, ExportCase, capture
from running import program, skip_all

LINE = re.compile(r"\[(\d+)\.(\d{9})\] gpuprof:(\w+): \{ pid = \d+, process = (\d+) \}, \{ (.*) \}")
FIELD = re.compile(r'(\w+) = (?:"((?:[^"\\]|\\.)*)"|([\d.]+))')
ESCAPES = {"n": "\n", "r": "\r", "e": "\x1b"}


class CtfTest(ExportCase):
    def events(self, folder):
        done = self.call("babeltrace2", "--clock-seconds", "--no-delta", folder)
        self.assertEqual(done.stderr, "")
        for line in done.stdout.splitlines():
            seconds, fraction, kind, process, rest = LINE.fullmatch(line).groups()
            fields = {key: number or re.sub(r"\\(.)", lambda m: ESCAPES.get(m[1], m[1]), text)
                      for key, text, number in FIELD.findall(rest)}
            yield int(seconds + fraction), kind, dict(fields, process=process)

    def spans(self, folder):
        begun = collections.defaultdict(list)
        found = collections.defaultdict(list)
        for ns, kind, fields in self.events(folder):
            sort, _, edge = kind.partition("_")
            key = (sort, *map(fields.get, ["name", "process", "tid", "queue", "correlation"]))
            if edge == "begin":
                begun[key].append(ns)
            elif edge == "end":
                start = begun[key].pop()
                found[sort].append((fields["name"], start, ns - start))
        self.assertFalse(any(begun.values()))
        return found

    def test_each_event_has_a_begin_and_an_end_with_its_nanoseconds(self):
        for name in set(SINGLE) - {"windows"}:  # whose two windows claim the same real time
            with self.subTest(name=name):
                found = self.spans(self.export(name, "ctf"))
                first = min(row["start_ns"] for row in self.calls(capture(name)))
                origin = min(start for _, start, _ in found["call"]) - first
                self.assert_same_events(name, *(
                    [(text, start - origin, length) for text, start, length in found[sort]]
                    for sort in ("operation", "call", "scope")))

    def test_stamps_are_monotonic_and_the_offset_makes_them_the_time_of_day(self):
        boot = 1_800_000_000_123_456_789
        steps = self.spans(self.export("rank0 rank1", "ctf"))["scope"]
        self.assertEqual([start - boot for _, start, _ in steps], [5_000_001_000, 5_000_008_000])
        self.assertTrue(self.call("babeltrace2", "--clock-cycles", "out").stdout.startswith(
            "[00000000005000001000]"))

    def test_totals_do_not_move_the_clock(self):
        times = [ns for ns, _, _ in self.events(self.export("format-1-run", "ctf"))]
        self.assertLess(times[-1] - times[0], 3600e9)

    def test_a_pytorch_trace_has_its_base_time(self):
        with open("trace.json", "w") as file:
            file.write('{"traceEvents": [{"ph": "X", "cat": "kernel", "name": "k", "ts": 1.001,'
                       ' "dur": 2}], "baseTimeNanoseconds": 1751410836000000000}')
        self.gpuprof("export", "trace.json", "-o", "out.ctf/")
        self.assertEqual(self.spans("out.ctf")["operation"], [("k", 1751410836000001001, 2000)])

    def test_a_live_run_lies_between_two_readings_of_both_clocks(self):
        before = time.time_ns(), time.monotonic_ns()
        self.call(program("vector_add_opencl"), "live.gpuprof")
        after = time.time_ns(), time.monotonic_ns()
        self.gpuprof("export", "live.gpuprof", "-o", "live.ctf")
        wall = next(self.events("live.ctf"))[0]
        stamp = int(self.call("babeltrace2", "--clock-cycles", "live.ctf").stdout[1:21])
        self.assertTrue(before[0] < wall < after[0] and before[1] < stamp < after[1])

    def test_what_has_no_span_is_there_too(self):
        events = list(self.events(self.export("tangled", "ctf")))
        kinds = collections.Counter(kind for _, kind, _ in events)
        self.assertEqual([kinds[kind] for kind in ("untimed", "diagnostic", "queued_begin")],
                         [1, 1, 23])
        self.assertEqual([fields["value"] for _, kind, fields in events
                          if fields.get("name") == "Allocated memory"], ["4096", "0"])

    def test_only_an_earlier_export_is_replaced(self):
        self.export("rank0 rank1", "ctf")
        self.export("rank0", "ctf", out="out/")
        self.assertEqual(sorted(os.listdir("out")), ["metadata", "stream_0"])
        for mine in "stream_notes.txt", "metadata":
            with open("out/" + mine, "w") as file:
                file.write("mine")
            done = self.gpuprof("export", capture("names"), "--to", "ctf", "-o", "out", status=2)
            self.assertIn(mine, done.stderr)
            os.remove("out/" + mine)
        self.assertEqual(os.listdir("."), ["out"])


if __name__ == "__main__":
    if not shutil.which("babeltrace2") or not os.path.exists(program("vector_add_opencl")):
        skip_all("needs babeltrace2 and OpenCL")
    unittest.main()
