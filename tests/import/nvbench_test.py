"""gpuprof diff on NVBench's JSON."""

import json
import unittest

from importing import ImportCase, sample, text_of, write


class Nvbench(ImportCase):
    def diff(self, *replacement, status):
        changed = write("new.json", text_of("nvbench.json").replace(*replacement))
        return self.gpuprof("diff", sample("nvbench.json"), changed, "--format", "json",
                            status=status)

    def test_each_state_is_judged_by_its_mean_and_noise(self):
        rows = json.loads(self.diff("0.00025", "0.0003", status=1).stdout)["rows"]
        self.assertEqual(
            {row["name"]: (round(row["base"]["median_ns"]), round(row["new"]["median_ns"]))
             for row in rows},
            {"copy Device=0 T=U8": (250000, 300000), "copy Device=0 T=F64": (15000, 15000)})
        self.diff("0.00025", "0.000251", status=0)

    def test_too_much_noise_or_none_cannot_pass(self):
        for noise in ("0.9", "inf"):
            changed = text_of("nvbench.json").replace("0.004", noise).replace("25", "251")
            self.gpuprof("diff", sample("nvbench.json"), write("new.json", changed), status=3)

    def test_a_state_that_threw_cannot_pass(self):
        threw = '"is_skipped": true, "skip_reason": "Unexpected error: no memory"'
        self.assertIn("no memory", self.diff('"is_skipped": false', threw, status=3).stdout)

    def test_a_long_list_of_devices_does_not_make_it_a_trace(self):
        self.diff('"id": 0,', '"id": 0,' + " " * 5000, status=0)

    def test_a_state_without_a_time_is_refused(self):
        self.assertIn("copy Device=0 T=U8", self.diff("gpu/mean", "other", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
