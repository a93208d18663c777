"""The SQLite export, as the sqlite3 shell reads it."""

import json
import os
import re
import shutil
import unittest

from exporting import DATA, HERE, SINGLE, ExportCase, capture
from running import skip_all


class SqliteTest(ExportCase):
    def rows(self, sql):
        text = self.call("sqlite3", "-json", "-readonly", "out", sql).stdout
        return [tuple(row.values()) for row in json.loads(text or "[]")]

    def test_each_event_is_a_row_with_its_nanoseconds(self):
        for name in SINGLE:
            with self.subTest(name=name):
                self.export(name, "sqlite")
                self.assertEqual(self.rows("pragma integrity_check"), [("ok",)])
                self.assert_same_events(name, *(
                    self.rows(f"select name, start_ns, duration_ns from {view} where start_ns >= 0")
                    for view in ("operations", "calls", "scopes")))

    def test_rows_lead_to_each_other(self):
        self.export("windows", "sqlite")
        self.assertEqual(self.rows(
            "select o.name, c.name as api, s.path, count(*), sum(o.bytes), count(o.start_ns)"
            " from operations o join calls c on c.id = call_id join scopes s on s.id = o.scope_id"
            " where o.name not in ('even', 'odd') group by 1 order by 1"),
            [("[CUDA memcpy DtoH]", "cudaMemcpy", "outer", 2, 2 << 20, 2),
             ("node", "cudaGraphLaunch", "outer", 6, None, 6),
             ("unfinished", "cudaLaunchKernel", "outer", 2, None, 0)])
        self.assertEqual(self.rows("select s.thread, p.name from scopes s join scopes p on"
                                   " p.id = s.parent where s.name = 'helper'"), [(2, "outer")] * 2)
        self.assertEqual(self.rows("select bytes, start_ns, freed_ns from allocations"),
                         [(4096, 200, 2250), (4096, 6200, 8250)])
        self.assertEqual(self.rows("select count(*), sum(value) from samples"), [(8, 1204)])
        self.assertEqual(self.rows("select complete, pending, code from processes, diagnostics"),
                         [(0, 2, "pending")])

    def test_ranks_share_the_time_line(self):
        self.export("rank1 rank0", "sqlite")
        self.assertEqual(self.rows("select rank, start_ns, duration_ns from operations order by 1"),
                         [(0, 5000, 10000), (1, 12000, 17000)])

    def test_what_is_not_known_is_null(self):
        self.gpuprof("export", os.path.join(DATA, "import", "cuda_profile_0.log"), "--to", "sqlite",
                     "-o", "out")
        self.assertEqual(self.rows("select distinct host, pid, monotonic_ns, correlation, call_id"
                                   " from processes, windows, operations"), [(None,) * 5])

    def test_filters(self):
        def kept(*flags):
            self.export("windows", "sqlite", *flags)
            return [self.rows(f"select name, start_ns from {view} order by 2")
                    for view in ("operations", "calls", "scopes")]

        self.assertEqual(kept("--scope", "outer/helper", "--pass", "2"),
                         [[], [("cudaFree", 8200)], [("outer", 6100), ("helper", 8100)]])
        self.assertEqual(kept("--start", "3.1us", "--end", "4000 ns"),
                         [[("odd", 2900)], [("cudaLaunchKernel", 780)],
                          [("outer", 100), ("range", 320)]])

    def test_the_manual_is_true(self):
        with open(os.path.join(HERE, "..", "..", "docs", "exports.md")) as file:
            manual = file.read().split("\n## SQLite\n")[1].split("\n## ")[0]
        self.gpuprof("export", *map(capture, ["rank0", "rank1", "cuda-waits", "counted"]),
                     "--to", "sqlite", "-o", "out")
        queries = re.findall(r"```sql\n(.*?)```", manual, re.S)
        self.assertTrue(queries)
        for sql in queries:
            self.assertTrue(self.rows("/**/" + sql), sql)
        tables = re.findall(r"^\| `(\w+)` \|[^|]*\|(.*)\|$", manual, re.M)
        self.assertEqual(len(tables), 11)
        for table, columns in tables:
            self.assertEqual({(name,) for name in re.findall(r"`(\w+)`", columns)},
                             set(self.rows(f"select name from pragma_table_info('{table}')")))


if __name__ == "__main__":
    if not shutil.which("sqlite3"):
        skip_all("needs sqlite3")
    unittest.main()
