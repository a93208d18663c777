"""The Perfetto and Chrome exports, as Perfetto's own engine reads them."""

import glob
import json
import os
import shutil
import unittest

from exporting import HERE, SINGLE, ExportCase, capture
from running import skip_all

CACHE = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
ENGINES = glob.glob(CACHE + "/gpuprof/perfetto/**/web_dist/*/trace_processor.wasm", recursive=True)

OPERATION = "category in ('kernel', 'gpu_memcpy', 'gpu_memset')"
TIMED = "extract_arg(arg_set_id, '{0}.timing') is null"


class PerfettoTest(ExportCase):
    def query(self, trace, *queries):
        """Each is columns, of which the first is text, and the rest of the statement."""
        texts = [f"select hex({first}) || ' ' || {rest}" for first, rest in queries]
        done = self.call("node", os.path.join(HERE, "perfetto_query.js"),
                         os.path.dirname(ENGINES[0]), trace, *texts)
        return [[(bytes.fromhex(name).decode(), *map(json.loads, numbers))
                 for name, *numbers in (row.split(" ") for row in rows)]
                for rows in json.loads(done.stdout)]

    def check(self, name, to, prefix):
        def slices(where):
            return "name", f"ts || ' ' || dur from slice where {where} and {TIMED.format(prefix)}"

        operations, calls, scopes, untimed, faults, misnested, flows, lookalikes = self.query(
            self.export(name, to),
            slices(OPERATION), slices("category = 'cuda_runtime'"),
            slices("category = 'user_annotation'"),
            ("name", f"dur from slice where {OPERATION} and not {TIMED.format(prefix)}"),
            ("name", "value from stats where severity != 'info' and value > 0"),
            ("c.name", "c.ts from slice c join slice p on p.id = c.parent_id"
                       " where c.ts + c.dur > p.ts + p.dur"),
            ("o.category", f"(extract_arg(o.arg_set_id, '{prefix}.correlation') ="
                           f" extract_arg(i.arg_set_id, '{prefix}.correlation'))"
                           " from flow join slice o on o.id = slice_out"
                           " join slice i on i.id = slice_in"),
            ("name", f"ts from slice where category = 'queued' and name in"
                     f" (select name from slice where {OPERATION})"))
        # The engine ends a name in JSON at an escaped NUL.
        cut = {"nul": "nul\ufffdbyte"} if to == "chrome" else {}
        whole = [[(cut.get(text, text), *times) for text, *times in rows]
                 for rows in (operations, calls, scopes)]
        self.assert_same_events(name, *whole)
        self.assertEqual(faults + misnested + lookalikes, [])

        expected = self.operations(capture(name))
        self.assertEqual(len(untimed), sum(row["start_ns"] is None for row in expected))
        self.assertEqual(set(flows), {("cuda_runtime", 1)})
        if name != "skewed":  # which lacks launches, and has others after their work
            self.assertEqual(len(flows), len(operations))

    def test_each_event_is_one_slice_with_its_nanoseconds(self):
        for name in SINGLE:
            for to, prefix in ("perfetto", "debug"), ("chrome", "args"):
                with self.subTest(name=name, to=to):
                    self.check(name, to, prefix)

    def test_counters_memory_and_losses_are_there(self):
        for to in "perfetto", "chrome":
            def values(name):
                return "'x'", ("ts || ' ' || value from counter join counter_track t on"
                               f" t.id = track_id where name like '{name}%' order by ts")

            memory, sampled, depth, losses = self.query(
                self.export("tangled", to), values("Allocated memory"), values("dram__bytes.sum"),
                values("Queued operations"),
                ("name", "ts from slice where category = 'diagnostic'"))
            self.assertEqual(memory, [("x", 200, 4096), ("x", 2250, 0)])
            self.assertEqual(sampled, [("x", 1000 + 500 * n, 0.5 + 100 * n) for n in range(4)])
            self.assertEqual((max(row[2] for row in depth), depth[-1][2]), (23, 0))
            self.assertEqual(losses, [("gpuprof: pending", 0)])

    def test_ranks_with_one_pid_stay_apart_and_line_up(self):
        for to in "perfetto", "chrome":
            steps, = self.query(self.export("rank1 rank0", to), (
                "p.name", "ts from slice s join thread_track t on t.id = track_id join thread"
                " using (utid) join process p using (upid) where s.name = 'step' order by ts"))
            self.assertEqual(steps, [("rank 0: solver on node0 (pid 5)", 1000),
                                     ("rank 1: solver on node1 (pid 5)", 8000)])


if __name__ == "__main__":
    if not ENGINES or not shutil.which("node"):
        skip_all("needs Node and Perfetto's engine, which scripts/get-viewers installs")
    unittest.main()
