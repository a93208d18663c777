"""The command's flags for ceilings and counters, on stored and imported files."""

import os
import unittest

from running import Case, codes

DATA = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "data")
COUNTED = os.path.join(DATA, "counters.gpuprof")


class Flags(Case):
    def dram_ceiling(self, *arguments):
        rows = self.report(COUNTED, *arguments, view="roofline")["ceilings"]
        return [(row["per_second"], row["source"]) for row in rows
                if row["resource"] == "dram" and row["backend"] == "opencl"]

    def test_a_ceiling_is_read_as_data_sheets_spell_it(self):
        self.assertEqual(self.dram_ceiling()[0][1], "measured")
        for text in ["dram=3.2T", "dram=3200 GB/s", "opencl:0:dram=3.2e12", "opencl:dram=3.2TB/s"]:
            self.assertEqual(self.dram_ceiling("--ceiling", text), [(3.2e12, "supplied")], text)

    def test_a_bad_ceiling_is_refused_with_the_cause(self):
        for text, cause in [("dram", "such as"), ("dram=", "such as"), ("dram=3,2T", "such as"),
                            ("dram=3TFLOP/s", "such as"), ("dram=-1", "such as"),
                            ("dram=nan", "such as"), ("dram=0", "from 1"), ("hbm=1T", "fp32, fp64"),
                            ("rocm:0:dram=1T", 'no device "rocm:0"')]:
            done = self.gpuprof("report", COUNTED, "--view", "roofline", "--ceiling", text,
                                status=2)
            self.assertIn(cause, done.stderr, text)
            self.assertEqual(done.stdout, "")
        self.gpuprof("report", COUNTED, "--ceiling", "dram=1T", status=2)

    def test_views_without_data_say_how_to_get_it(self):
        plain = os.path.join(DATA, "format-1.gpuprof")
        for view, fix in [("roofline", "GPUPROF_WORK"), ("top-down", "--metrics"),
                          ("counters", "--metrics"), ("samples", "--sample")]:
            self.assertIn(fix, self.gpuprof("report", plain, "--view", view).stdout)
        self.assertIn("work_unknown", codes(self.report(plain, view="roofline")))

    def test_flags_that_cannot_be_served_are_refused_before_the_program_runs(self):
        for flags, cause in [("-m memory --sample activity", "--metrics and --sample exclude"),
                             ("--sample activity --sample-interval 1", "--sample-interval: 1 is"),
                             ("-m memory --launch-count many", "--launch-count"),
                             ("-m memory --summary-only", "--summary-only excludes counters"),
                             ("--chip GH100", "--query-metrics")]:
            done = self.gpuprof("run", *flags.split(), "touch", "ran", status=125)
            self.assertIn(cause, done.stderr)
            self.assertFalse(os.path.exists("ran"))


if __name__ == "__main__":
    unittest.main()
