"""nvprof's own database, and its trace as text."""

import unittest

from importing import ImportCase, database_from, pick, sample, text_of, totals, write
from running import codes, scopes


class Database(ImportCase):
    def test_work_calls_and_ranges(self):
        summary = self.report(database_from("nvprof.sql", name="run.nvvp"))
        self.assertEqual(totals(summary), {"kernel": (1, 100), "copy": (1, 20), "migrate": (1, 10)})
        self.assertEqual({row["name"] for row in summary["api_calls"]},
                         {"cudaMemcpyAsync", "cudaLaunchKernel", "cudaStreamSynchronize", "cuInit",
                          "(CUDA runtime call 9999)"})
        self.assertEqual(pick([scopes(summary)["step"]], "path", "host_ns", "gpu_ns"),
                         [(["step"], 165, 120)])
        self.assertEqual(pick(summary["devices"], "name", "compute_units"), [("Tesla V100", 80)])
        copy, kernel, _ = self.operations("run.nvvp")
        self.assertEqual(pick([copy], "kind", "bytes", "source_memory", "destination_memory"),
                         [("copy_htod", 4096, "pageable", "device")])
        self.assertEqual(pick([kernel], "name", "grid"), [("blur(float*)", [16, 2, 1])])

    def test_a_run_without_work_is_refused(self):
        tables = ["RUNTIME", "DRIVER", "MEMCPY", "CONCURRENT_KERNEL", "UNIFIED_MEMORY_COUNTER",
                  "MARKER"]
        empty = database_from("nvprof.sql", "".join(f"DELETE FROM CUPTI_ACTIVITY_KIND_{table};"
                                                    for table in tables))
        self.assertIn("has no kernels", self.gpuprof("report", empty, status=2).stderr)


class Text(ImportCase):
    def test_each_cell_has_its_own_unit(self):
        self.assertEqual(
            pick(self.operations(sample("nvprof.txt")), "name", "start_ns", "duration_ns", "bytes",
                 "grid", "static_shared_bytes", "device"),
            [("[CUDA memcpy HtoD]", 0, 100130, 1572864, None, None, 0),
             ("blur(float const *, float*)", 650000, 1234600, None, [2048, 2, 1], 1280, 0),
             ("edge(int)", 700000, 928, None, [1, 1, 1], 0, 1)])
        self.assertIn("rounded", codes(self.report(sample("nvprof.txt"))))

    def test_migrations_have_sizes_and_stay_on_their_device(self):
        text = write("managed.txt", """\
   Start  Duration  Grid Size  Device  Context  Stream  Unified Memory  Name
485.30ms         -          -       -        -       -  PC 0x4b82  [Unified Memory CPU page faults]
485.40ms  5.7600us          -  GTX 10        -       -  60.00000KB  [Unified Memory Memcpy HtoD]
485.50ms  702.84us    (1 1 1)  GTX 10        1       7           -  touch(char*) [108]
""")
        table = write("managed.csv", """\
"Start","Duration","Grid X","Device","Context","Stream","Unified Memory","Name"
ms,us,,,,,B,
485.400000,5.760000,,"GeForce GTX 1080 (0)",,,61440.000000,"[Unified Memory Memcpy HtoD]"
485.500000,702.840000,1,"GeForce GTX 1080 (0)","1","7",,"touch(char*)"
""")
        for name in text, table:
            self.assertEqual(pick(self.operations(name), "kind", "bytes", "device"),
                             [("migrate", 61440, 0), ("kernel", None, 0)])

    def test_metrics_as_text_are_named(self):
        self.refuses("==7== Metric result:\nInvocations   Metric Name   Metric Description   Min\n",
                     "has metrics and no trace")

    def test_a_long_kernel_has_an_exponent(self):
        long = write("long.txt", text_of("nvprof.txt").replace("1.2346ms", "2.4e+03s"))
        self.assertEqual(self.operations(long)[1]["duration_ns"], 2400 * 10**9)

    def test_pasted_into_a_page_of_notes(self):
        lines = ["# Results", "3 runs follow.", *text_of("nvprof.txt").splitlines(),
                 "2 errors", "42"]
        pasted = write("notes.md", "".join(f"    {line}  \r\n" for line in lines))
        self.assertEqual(self.operations(pasted), self.operations(sample("nvprof.txt")))

    def test_what_cannot_be_read_is_refused_by_its_line(self):
        text = text_of("nvprof.txt")
        self.refuses(text.replace("1.00015s", "1.2e+03s"), "line 5:", "digits")
        self.refuses(text.replace("1.00015s", "1000.150"), "line 5:", "no unit")
        self.refuses(text.replace("(2048 2 1)", "(2048 2)"), "line 5:", "(X Y Z)")
        self.refuses(text.replace("1.2500KB", ""), "line 5:", "14 cells")
        self.refuses(text[:text.index("[102]") + 3], "line 5:", "cut short")


if __name__ == "__main__":
    unittest.main()
