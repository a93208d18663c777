"""The named sets on real chips, as CUPTI's own host library schedules them. It needs no GPU."""

import json
import subprocess
import unittest

from running import GPUPROF, Case, skip_all

CHIPS = "TU104 GA100 GA102 AD102 GH100 GB100 GB202".split()


class Sets(Case):
    def metrics(self, chip):
        listed = self.gpuprof("--query-metrics", "--chip", chip, "--json").stdout
        return {metric["name"]: metric for metric in json.loads(listed)["metrics"]}

    def test_every_chip_has_what_the_analyses_need(self):
        known = self.gpuprof("--query-metrics", "--chip", "?", status=125).stderr
        for chip in filter(known.__contains__, CHIPS):
            with self.subTest(chip):
                metrics = self.metrics(chip)
                for name in ["memory", "utilisation", "activity"]:
                    self.assertEqual(metrics[name]["passes"], 1, name)
                roofline = " ".join(metrics["roofline"]["members"])
                self.assertGreaterEqual(roofline.count("_pred_on.sum"), 9)
                for part in ["gpu__time", "dram__bytes", "lts__t_sectors", "l1tex__t", "src_fp16"]:
                    self.assertIn(part, roofline)
                top_down = metrics["top_down"]["members"]
                stalls = [name for name in top_down if "stalled" in name]
                self.assertEqual(len(top_down) - len(stalls), 8)
                # A reason that the set lacked would go to the others' shares.
                others = ("selected", "_pipe_mio", "_pipe_l1tex")
                self.assertEqual(
                    sorted(stalls),
                    sorted(name + ".sum" for name in metrics
                           if name.startswith("smsp__warps_issue_stalled_")
                           and not name.endswith(others)))
                self.assertEqual(" ".join(metrics["activity"]["members"]).count("dram__bytes"), 2)

    def test_the_table_lists_sets_and_then_metrics(self):
        printed = self.gpuprof("run", "--query-metrics", "--chip", "gh100").stdout
        self.assertRegex(printed, r"(?s)^Set +Passes.*\nmemory +1 .*\nMetric .*\ndram__bytes +#")


class UnderASanitizer(Case):
    def test_metrics_are_refused_and_the_program_lives(self):
        done = self.gpuprof("--query-metrics", "--chip", "GH100", status=125)
        self.assertIn("without sanitizers", done.stderr)


if __name__ == "__main__":
    probe = subprocess.run([GPUPROF, "--query-metrics", "--chip", "GH100"], capture_output=True)
    if b"without CUPTI" in probe.stderr:
        skip_all("there is no CUPTI")
    unittest.main()
