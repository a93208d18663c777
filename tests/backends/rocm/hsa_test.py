"""HSA's calls, queues and packets, against the programs' own counts and the simulator's log."""

import collections
import json
import re
import shutil
import unittest

from model_topology import model_environment
from running import calls_by, codes, kernels, program
from runtimes import SIMULATED, VERSION, RocmCase, on_runtime

PLAIN = program("plain_hsa_program")
LINKED = program("linked_hsa_program")
LOGGED = dict(SIMULATED, SIMULATED_HSA_LOG="log", SIMULATED_HSA_PACKETS="packets")
TRACED = ("--hsa", "--api-calls", "all")


def printed(done):
    return {name: int(count) for name, count in map(str.split, done.stdout.splitlines())}


def logged(path):
    with open(path) as file:
        return [line.split() for line in file]


class HsaCase(RocmCase):
    def calls(self):
        return self.report("out", view="api-trace")["api_trace"]

    def assert_calls_as_printed(self, done):
        expected = {name: count for name, count in printed(done).items() if name.startswith("hsa")}
        self.assertEqual(collections.Counter(row["name"] for row in self.calls()), expected)
        self.assertEqual(calls_by("name", self.report("out")["api_calls"]), expected)

    def exported(self, category, *choice):
        self.gpuprof("export", "out", "--to", "chrome", "-o", "out.json", *choice)
        with open("out.json") as file:
            return [event for event in json.load(file)["traceEvents"]
                    if event.get("cat") == category]

    def packets(self):
        """In the words of the simulator's log."""
        return sorted([*(str(event["args"][key]) for key in ["device", "queue", "packet index"]),
                       str(round(event["dur"] * 1000)),
                       "barrier" if "barrier" in event["name"] else "dispatch"]
                      for event in self.exported("hsa_packet"))


class WithoutHip(HsaCase):
    def test_calls_kernels_copies_and_packets_match_the_log(self):
        summary = self.under_run(*TRACED, [PLAIN, "work"],
                                 env=dict(LOGGED, SIMULATED_HSA_CLOCK="ahead"))
        self.assertTrue(summary["complete"], summary["diagnostics"])
        self.assert_calls_as_printed(self.done)
        self.assertEqual(self.packets(), sorted(logged("packets")))
        trace = self.report("out", view="gpu-trace")["gpu_trace"]
        self.assertEqual(
            sorted([row["kind"].split("_")[0], str(row["bytes"] or 0), str(row["duration_ns"])]
                   for row in trace), sorted(entry[:3] for entry in logged("log")))
        names = ["first(float*)", "__omp_offloading_main_l12", "[HSA memcpy HtoD]",
                 "[HSA memcpy DtoH]"]
        self.assertEqual(collections.Counter((row["device"], row["name"]) for row in trace),
                         {(device, name): 30 for device in (0, 1) for name in names})
        self.assertEqual([row["name"] for row in summary["devices"]],
                         ["Simulated GPU A", "Simulated GPU B"])
        starts = {row["correlation"]: row["start_ns"] for row in self.calls()}
        for row in trace:
            self.assertGreater(row["start_ns"], starts[row["correlation"]] - 5000)
            if row["kind"] == "kernel":
                self.assertEqual((row["grid"], row["block"]), ([16, 1, 1], [64, 1, 1]))

    def test_launches_have_stacks(self):
        self.under_run("--hsa", "--stacks", "native", [PLAIN, "work"], env=SIMULATED)
        sites = self.report("out", view="stacks")["call_sites"]
        self.assertEqual(sum(row["kernels"] for row in sites if row["function"]), 120)

    @unittest.skipUnless(shutil.which("babeltrace2"), "needs babeltrace2")
    def test_packets_reach_the_ctf_export_and_leave_an_imported_export_alone(self):
        summary = self.under_run("--hsa", [PLAIN, "work"], env=LOGGED)
        self.gpuprof("export", "out", "--to", "ctf", "-o", "ctf")
        events = collections.defaultdict(dict)
        for seconds, nanoseconds, kind, *packet in re.findall(
                r"\[(\d+)\.(\d+)\] gpuprof:(packet\w+):.* "
                r"device = (\d), queue = (\d), index = (\d+)",
                self.call("babeltrace2", "--clock-seconds", "--no-delta", "ctf").stdout):
            events[tuple(packet)][kind] = int(seconds + nanoseconds)
        self.assertEqual(
            sorted([*packet, str(at["packet_end"] - at["packet_begin"])]
                   for packet, at in events.items()), sorted(row[:4] for row in logged("packets")))
        waited = [at for at in events.values() if "packet_queued_end" in at]
        self.assertGreaterEqual(len(waited), 120)  # each kernel is behind a barrier
        self.assertTrue(all(at["packet_queued_end"] == at["packet_begin"] for at in waited))

        whole = self.exported("hsa_packet")
        self.assertEqual(kernels(self.report("out.json")), kernels(summary))
        middle = sorted(event["ts"] for event in whole)[len(whole) // 2]
        later = self.exported("hsa_packet", "--start", f"{middle}us")
        self.assertEqual(len(later), sum(event["ts"] + event["dur"] > middle for event in whole))

    def test_kernels_that_share_a_signal_are_counted_and_explained(self):
        summary = self.under_run("--hsa", [PLAIN, "shared"], env=LOGGED)
        self.assertIn("hsa_shared_signal", codes(summary))
        trace = self.report("out", view="gpu-trace")["gpu_trace"]
        self.assertEqual([row["duration_ns"] for row in trace],
                         [None, None, int(logged("log")[2][2])])

    def test_kernels_and_copies_that_do_not_end_are_pending(self):
        summary = self.under_run("--hsa", "--stop-timeout", "0.1", [PLAIN, "stuck"], env=SIMULATED)
        self.assertEqual(summary["completeness"]["pending"], 4)

    def test_work_that_passes_no_wrapper_is_reported(self):
        summary = self.under_run("--hsa", [PLAIN, "unseen"], env=SIMULATED)
        self.assertEqual(summary["completeness"]["dropped"], 1)
        self.assertLessEqual({"hsa_packets_missed", "hsa_work_not_shown"}, set(codes(summary)))

    def test_with_the_option_off_nothing_is_wrapped(self):
        summary = self.under_run([PLAIN, "work"], env=SIMULATED)
        self.assertEqual(printed(self.done)["replaced_anywhere"], 0)
        self.assertEqual((summary["api_calls"], summary["gpu_activities"]), ([], []))
        said = summary["diagnostics"][codes(summary).index("hsa_not_traced")]
        self.assertIn("--hsa", said["fix"])

    def test_only_the_entries_that_both_sides_know_are_touched(self):
        for shape, entries in [("short", 178), ("usual", 201), ("long", 201), ("future", 0)]:
            with self.subTest(shape):
                summary = self.under_run(*TRACED, [PLAIN, "work"],
                                         env=dict(SIMULATED, SIMULATED_HSA_TABLE=shape))
                counts = printed(self.done)
                self.assertEqual([counts["replaced"], counts["replaced_anywhere"]], [entries] * 2)
                self.assertEqual(kernels(summary), 120 if entries else 0)
                self.assertEqual("hsa_not_traced" in codes(summary), not entries)

    def test_a_linked_program_must_ask_before_the_runtime_starts(self):
        self.call(*on_runtime(LINKED, "work", "out", env=SIMULATED))
        self.assertEqual(kernels(self.report("out")), 120)
        late = dict(SIMULATED, START_HSA_FIRST="1")
        done = self.call(*on_runtime(LINKED, "work", "out", env=late))
        self.assertIn("had already started", done.stderr)
        self.assertIn("hsa_not_traced", codes(self.report("out")))


class BeneathHip(HsaCase):
    def test_hsa_calls_nest_and_nothing_is_counted_twice(self):
        def rows(summary, table):
            return calls_by("name", summary[table])

        command = [program("plain_hip_program")]
        plain = self.under_run(command, env=SIMULATED)
        summary = self.under_run("--hsa", command, env=LOGGED)
        self.assertTrue(summary["complete"], summary["diagnostics"])
        for table in ["gpu_activities", "api_calls"]:
            self.assertEqual(rows(summary, table), rows(plain, table))

        calls = self.calls()
        for launch in (row for row in calls if row["name"] == "hipLaunchKernel"):
            inside = [row for row in calls if row["correlation"] == launch["correlation"]]
            self.assertIn("hsa_signal_store_screlease", [row["name"] for row in inside])
            for row in inside:
                self.assertLessEqual(launch["start_ns"], row["start_ns"])
                self.assertLessEqual(row["start_ns"] + row["duration_ns"],
                                     launch["start_ns"] + launch["duration_ns"] + 1)
        # gpuprof reads the clock all the time, and HIP only as it starts.
        names = [row["name"] for row in calls]
        self.assertNotIn("hsa_system_get_info", names[names.index("hipLaunchKernel"):])

        # The log goes on with the barriers of gpuprof's own flush.
        packets, log = self.packets(), logged("packets")
        self.assertEqual([row for row in packets if row not in log], [])
        self.assertEqual({row[4] for row in log if row not in packets} - {"barrier"}, set())
        self.assertEqual(sum("tagged" in event["name"] for event in self.exported("hsa_packet")), 5)


@unittest.skipIf(VERSION < (7,), "ROCr has had its model mode since ROCm 7")
class RealRuntime(HsaCase):
    def check(self, done):
        self.assert_calls_as_printed(done)
        failed = [(row["name"], row["result"]) for row in self.calls() if row["result"]]
        self.assertEqual(failed, [("hsa_signal_create", 0x1001)])
        self.assertEqual([event["name"] for event in self.exported("hsa_packet")],
                         ["packet: barrier-AND"])

    def test_calls_under_run_match_the_program_s_counts(self):
        self.under_run(*TRACED, [PLAIN, "calls"], env=model_environment())
        self.check(self.done)

    def test_calls_of_a_linked_program_match_its_counts(self):
        self.check(self.call(*on_runtime(LINKED, "calls", "out", env=model_environment())))

    def test_with_the_option_off_there_are_none(self):
        self.under_run([PLAIN, "calls"], env=model_environment())
        self.assertEqual(self.calls(), [])


if __name__ == "__main__":
    unittest.main(verbosity=2)
