"""rocprofv3's database, and the CSV files that `rocpd convert` makes from it."""

import unittest

from importing import ImportCase, database_from, pick, sample, totals
from running import scopes


class Rocpd(ImportCase):
    def test_each_process_has_its_own_ranges_calls_and_work(self):
        summary = self.report(database_from("rocpd.sql"))
        self.assertEqual(totals(summary), {"kernel": (2, 350), "copy": (2, 40)})
        self.assertEqual(sorted(pick(summary["api_calls"], "name", "calls")),
                         [("hipLaunchKernel", 2), ("hipMemcpyAsync", 2)])
        self.assertEqual({name: row["gpu_ns"] for name, row in scopes(summary).items()},
                         {'first "pass"': 120, 'second "pass"': 270})
        self.assertEqual(pick(summary["devices"], "index", "name", "compute_units")[0],
                         (2, "AMD Instinct MI300X", 304))

    def test_grids_are_in_blocks_and_copies_have_sizes(self):
        copy, kernel = self.operations(database_from("rocpd.sql"))[:2]
        self.assertEqual(pick([copy], "kind", "bytes", "stream"), [("copy_htod", 4096, 3)])
        self.assertEqual(pick([kernel], "name", "grid", "block", "registers"),
                         [("blur(float*)", [16, 2, 1], [64, 1, 1], 16)])

    def test_a_counters_instances_add_up(self):
        found = self.report(database_from("rocpd.sql"), view="counters")
        self.assertEqual(pick(found["kernels"], "metric", "calls", "mean"), [("SQ_WAVES", 2, 32)])

    def test_a_name_that_cannot_be_demangled_gives_way_to_the_display_name(self):
        change = "UPDATE rocpd_info_kernel_symbol_0000_a1 SET kernel_name = '_Z4blur!.kd';"
        first = self.report(database_from("rocpd.sql", change))["gpu_activities"][0]
        self.assertEqual((first["name"], first["calls"]), ("blur(float*)", 2))

    def test_damage_is_refused_or_read_around(self):
        broken = database_from("rocpd.sql", "UPDATE rocpd_event_0000_a1 SET extdata = '{';")
        self.assertIn("roctxThreadRangeA", scopes(self.report(broken)))
        broken = database_from("rocpd.sql", "UPDATE rocpd_region_0000_b2 SET end = NULL;")
        self.assertIn("column end of table rocpd_region_0000_b2, row 1",
                      self.gpuprof("report", broken, status=2).stderr)

    def test_converted_files_keep_their_processes_apart(self):
        summary = self.report(sample("rocpd_kernel_trace.csv"), sample("rocpd_regions_trace.csv"))
        self.assertEqual(totals(summary), {"kernel": (2, 350)})
        self.assertEqual(pick(summary["api_calls"], "name", "calls"), [("hipLaunchKernel", 2)])
        self.assertEqual(scopes(summary)["roctxThreadRangeA"]["gpu_ns"], 100)


if __name__ == "__main__":
    unittest.main()
