"""Captures of real NCCL ranks. tests/data/README.md says how they were made."""

import csv
import glob
import unittest

from running import Case, codes, recording_of


class RealJobs(Case):
    def files(self, name):
        return glob.glob(recording_of(f"nccl_{name}.*"))

    def job(self, name, view="collectives", *flags):
        return self.report(*self.files(name), *flags, view=view)

    def rows(self, report):
        return {(row["name"], row["ranks"], row["bytes"]): row["calls"]
                for row in report["collectives"]}

    def test_a_late_rank_under_fsdp(self):
        report = self.job("fsdp_late")
        # Each of three layers has 512 * 513 floats, and is gathered twice in each of 12 steps.
        self.assertEqual(self.rows(report), {("AllGather", 2, 1050624): 72,
                                             ("ReduceScatter", 2, 1050624): 36})
        self.assertEqual([report["straggler_" + key] for key in ("rank", "scope", "line")],
                         [0, ["step", "input"], 53])
        self.assertEqual(self.job("fsdp_late", "ranks")["straggler_rank"], 0)
        # The same sleep is both findings' cause.
        self.assertEqual([(one["code"], one["line"])
                          for one in self.job("fsdp_late", "advice")["findings"][:2]],
                         [("late_rank", 53), ("host_code", 53)])

    def test_scopes_divide_the_collectives_and_the_waits(self):
        whole = self.job("fsdp_late")
        forward, backward = (self.job("fsdp_late", "collectives", "--scope", scope)
                             for scope in ("forward", "step/backward"))
        self.assertEqual(self.rows(forward), {("AllGather", 2, 1050624): 36})
        self.assertEqual(self.rows(backward), {("AllGather", 2, 1050624): 36,
                                               ("ReduceScatter", 2, 1050624): 36})
        for rank in range(2):
            for key in "wait_ns", "communication_ns", "exposed_ns":
                self.assertEqual(forward["ranks"][rank][key] + backward["ranks"][rank][key],
                                 whole["ranks"][rank][key], key)
        # The sleep comes before the forward pass.
        self.assertEqual((forward["straggler_rank"], backward["straggler_rank"]), (0, None))
        self.assertEqual(self.rows(self.job("fsdp_late", "collectives", "--scope", "input")), {})
        refused = self.gpuprof("report", *self.files("fsdp_late"), "--scope", "absent",
                               "--view", "collectives", status=2)
        self.assertIn("absent", refused.stderr)

    def test_csv_has_the_ranks_and_the_straggler(self):
        printed = self.gpuprof("report", *self.files("fsdp_late"), "--view", "collectives", "--csv",
                               "-u", "ns").stdout
        rows = list(csv.DictReader(printed.splitlines()))[1:]
        report = self.job("fsdp_late")
        self.assertEqual([(row["Type"], int(row["Waiting"])) for row in rows],
                         [(kind, row["wait_ns"]) for kind in ("Collectives", "Ranks")
                          for row in report[kind.lower()]])
        self.assertEqual([row["Rank"] for row in rows if "step/input" in row["Straggler"]], ["0"])

    def test_the_ranks_that_wait_get_no_blame_for_taking_turns(self):
        report = self.job("fsdp_late_of_four")
        self.assertEqual((report["straggler_rank"], report["straggler_scope"]),
                         (2, ["step", "input"]))
        waited_for_ms = {row["rank"]: row["waited_for_ns"] / 1e6 for row in report["ranks"]}
        # It sleeps for 30 ms in each of the 11 steps after the first.
        self.assertAlmostEqual(waited_for_ms.pop(2), 330, delta=50)
        self.assertLess(max(waited_for_ms.values()), 5)

    def test_transfers_and_sub_groups(self):
        report = self.job("exchange")
        self.assertEqual(self.rows(report), {("SendRecv", 2, 4000): 48, ("AllReduce", 2, 400): 24})
        self.assertIsNone(report["straggler_rank"])

    def test_ranks_that_take_turns_on_one_gpu_have_no_straggler(self):
        report = self.job("graph")
        self.assertEqual(self.rows(report), {("AllReduce", 4, 12000): 12})
        self.assertIsNone(report["straggler_rank"])

    def test_a_rank_that_always_gets_the_later_time_slice_is_no_straggler(self):
        for name in "ddp_balanced", "graph_of_two":
            with self.subTest(name):
                report = self.job(name)
                least, most = sorted(row["waited_for_ns"] for row in report["ranks"])
                self.assertLess(least, 1e6)
                self.assertGreater(most, 20e6)
                self.assertIsNone(report["straggler_rank"])

    def test_a_hang(self):
        printed = self.gpuprof("report", *self.files("hang"), "--view", "collectives").stdout
        self.assertRegex(printed, "^The job hung. Broadcast .* never by rank 1.* scope checkpoint")

    def test_a_killed_program_is_not_told_to_end_its_scopes(self):
        fixes = {one["code"]: one["fix"] for one in self.job("hang", "summary")["diagnostics"]}
        self.assertIn("ended early", fixes["scopes_cut"])

    def test_one_rank_alone_says_that_the_others_are_missing(self):
        report = self.report(recording_of("nccl_graph.2"), view="collectives")
        self.assertIn("ranks_missing", codes(report))
        self.assertEqual((report["ranks"][0]["rank"], report["ranks"][0]["wait_ns"]), (2, None))


if __name__ == "__main__":
    unittest.main()
