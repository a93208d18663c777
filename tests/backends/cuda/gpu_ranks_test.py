"""Real NCCL ranks that share one GPU. GPUPROF_TEST_KEEP names a folder for their files."""

import collections
import glob
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import time
import unittest

from running import GPUPROF, Case, skip_all

PROGRAM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "ranks_program.py")
STEPS = 12
TYPE_SIZES = [1, 1, 4, 4, 8, 8, 2, 4, 8, 2]  # by ncclDataType_t


def logged_calls(case):
    """How often the ranks called each collective with each size, by NCCL's own log."""
    calls = collections.Counter()
    for path in glob.glob(f"{case}.*.log"):
        with open(path) as log:
            for name, count, data_type, ranks in re.findall(
                    r"(\w+): opCount .* count (\d+) datatype (\d+) .*nranks=(\d+)", log.read()):
                parts = int(ranks) if name in ("AllGather", "ReduceScatter") else 1
                size = int(count) * TYPE_SIZES[int(data_type)] * parts
                calls["SendRecv" if name in ("Send", "Recv") else name, size] += 1
    return calls


class Ranks(Case):
    def run_job(self, ranks):
        processes = [self.start(sys.executable, PROGRAM, stdin=subprocess.PIPE,
                                env={"RANK": str(rank), "WORLD_SIZE": str(ranks),
                                     "PYTHONPATH": os.environ["PACKAGE"]})
                     for rank in range(ranks)]
        for process in processes:
            if "hanging\n" not in iter(process.stdout.readline, ""):
                self.fail(process.stderr.read())
        time.sleep(2.5)  # for the streamed files
        for process in processes:
            process.kill()
        if os.environ.get("GPUPROF_TEST_KEEP"):
            shutil.copytree(".", os.path.join(os.environ["GPUPROF_TEST_KEEP"], f"ranks{ranks}"))

    def collectives(self, case):
        report = self.report(*glob.glob(f"{case}.*.gpuprof"), view="collectives")
        calls = {(row["name"], row["bytes"]): row["rank_calls"] for row in report["collectives"]}
        return report, calls

    def check(self, ranks):
        self.run_job(ranks)
        with open(PROGRAM) as file:
            sleep = next(line for line, text in enumerate(file, 1) if "line: sleep" in text)
        for strategy in "ddp", "fsdp":
            for late in [None, *range(ranks)]:
                with self.subTest(strategy, late=late):
                    report, calls = self.collectives(f"{strategy}-{late}")
                    self.assertGreaterEqual(sum(calls.values()), STEPS * ranks)
                    self.assertEqual(calls, logged_calls(f"{strategy}-{late}"))
                    self.assertEqual(
                        [report["straggler_" + key] for key in ("rank", "scope", "line")],
                        [None] * 3 if late is None else [late, ["step", "input"], sleep])
        with self.subTest("a send, a receive and a sub-group"):
            report, calls = self.collectives("exchange")
            self.assertEqual(calls, logged_calls("exchange"))
            self.assertEqual({(row["name"], row["ranks"], row["calls"], row["wait_ns"] is not None)
                              for row in report["collectives"]},
                             {("SendRecv", 2, STEPS * ranks, True),
                              ("AllReduce", 2, STEPS * ranks // 2, True)})
        with self.subTest("a graph"):
            self.assertEqual(self.collectives("graph")[1], {("AllReduce", 12000): STEPS * ranks})
        with self.subTest("a hang"):
            report, _ = self.collectives("hang")
            said = {one["code"]: one["message"] for one in report["diagnostics"]}
            self.assertRegex(said["collective_unfinished"],
                             "Broadcast .* never by rank 1.*checkpoint")
            self.assertEqual(said["ranks_cut"].count("rank "), ranks)

    def test_two_ranks(self):
        self.check(2)

    def test_four_ranks(self):
        self.check(4)


if __name__ == "__main__":
    doctor = json.loads(subprocess.check_output([GPUPROF, "doctor", "--format", "json"]))
    if not any(one["devices"] for one in doctor["backends"] if one["name"] == "cuda"):
        skip_all("there is no NVIDIA GPU")
    if not importlib.util.find_spec("torch") or not os.path.isdir(os.environ["PACKAGE"]):
        skip_all("needs PyTorch and gpuprof's Python package")
    unittest.main()
