"""PC sampling on a real GPU. With GPUPROF_TEST_KEEP set to a folder, captures are copied there."""

import csv
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import unittest

from running import GPUPROF, Case, codes, program, skip_all

PROGRAM = program("lines_program")
HERE = os.path.dirname(os.path.abspath(__file__))


def lines_of(name):
    with open(os.path.join(HERE, name)) as file:
        return {found[1]: number for number, text in enumerate(file, 1)
                if (found := re.search(r"(?://|#) line: (.*)", text))}


LINES = lines_of("lines_program.cu")


class Source(Case):
    def sample(self, *command):
        self.record("--pc-sampling", *command)
        if os.environ.get("GPUPROF_TEST_KEEP"):
            shutil.copy("out", os.path.join(os.environ["GPUPROF_TEST_KEEP"], self._testMethodName))
        print(self.gpuprof("report", "out", "--view", "source").stdout)
        return self.report("out", view="source")

    def lines(self, report, kernel):
        return [row for row in report["lines"] if row["kernel"].split("(")[0] == kernel]

    def check_known_shares(self, report):
        shares = {row["line"]: row["share"] for row in self.lines(report, "known")}
        for name, share in [("eighth", 0.125), ("quarter", 0.25), ("rest", 0.625)]:
            self.assertAlmostEqual(shares[LINES[name]], share, delta=0.03)

    def test_known_shares(self):
        report = self.sample(PROGRAM, "known")
        self.check_known_shares(report)
        self.assertEqual(report["kernels"][0]["launches"], 20)
        self.assertIn("// line: rest", report["lines"][0]["text"])

    def test_a_graph(self):
        self.check_known_shares(self.sample(PROGRAM, "graph"))

    def test_samples_outlast_their_context(self):
        report = self.sample(PROGRAM, "known", "reset", "gather", "reset")
        self.check_known_shares(report)
        self.assertEqual(self.lines(report, "gather")[0]["line"], LINES["load"])

    def test_windows_after_a_warm_up_have_only_their_own_samples(self):
        steps = "known start known stop gather start divergent stop gather".split()
        report = self.sample("--profile-from-start", "off", PROGRAM, *steps)
        self.check_known_shares(report)
        self.assertEqual([(row["name"].split("(")[0], row["launches"])
                          for row in report["kernels"]], [("known", 20), ("divergent", 20)])
        self.assertNotIn("sampling_started_late", codes(report))

    def hottest_in_nsight_compute(self, kernel):
        printed = self.call("ncu", "--section", "SourceCounters", "--launch-count", "1",
                            "--page", "source", "--print-source", "cuda,sass", "--csv",
                            PROGRAM, kernel).stdout
        rows = list(csv.reader(printed.splitlines()))
        titles = next(row for row in rows if row[:1] == ["Line No"])
        column = next(index for index, title in enumerate(titles) if "All Samples" in title)
        samples = {int(row[0]): int(row[column].replace(",", "")) for row in rows
                   if len(row) == len(titles) and row[0].isdigit() and row[column] != "-"}
        line = max(samples, key=samples.get)
        return line, samples[line] / sum(samples.values())

    @unittest.skipUnless(shutil.which("ncu"), "there is no Nsight Compute")
    def test_the_hottest_lines_are_those_of_nsight_compute(self):
        report = self.sample(PROGRAM, "gather", "divergent")
        for kernel, name in [("gather", "load"), ("divergent", "lone lane")]:
            ours = self.lines(report, kernel)[0]
            line, share = self.hottest_in_nsight_compute(kernel)
            print(f"{kernel}: line {ours['line']} has {ours['share']:.3f}, against line {line} "
                  f"with {share:.3f}")
            self.assertEqual([ours["line"], line], [LINES[name]] * 2)
        self.assertIn(self.lines(report, "gather")[0]["stall"],
                      ["global memory", "memory queue full"])

    @unittest.skipUnless(all(map(importlib.util.find_spec, ["triton", "cupy"])),
                         "needs Triton and CuPy")
    def test_kernels_that_are_compiled_at_run_time(self):
        script = os.path.join(HERE, "jit_kernels.py")
        report = self.sample(sys.executable, script)
        hottest = self.lines(report, "smooth")[0]
        self.assertEqual((hottest["file"], hottest["line"]),
                         (script, lines_of("jit_kernels.py")["arithmetic"]))
        self.assertEqual(self.lines(report, "compiled")[0]["line"], 3)
        bare = [row for row in report["lines"] if "sin_kernel" in row["kernel"]]
        self.assertEqual({(row["line"], row["offset"] % 16) for row in bare}, {(None, 0)})
        self.assertIn("no_line_information", codes(report))


if __name__ == "__main__":
    doctor = json.loads(subprocess.check_output([GPUPROF, "doctor", "--format", "json"]))
    if not any(one["devices"] for one in doctor["backends"] if one["name"] == "cuda"):
        skip_all("there is no NVIDIA GPU")
    unittest.main()
