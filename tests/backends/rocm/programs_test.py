"""Whole HIP programs on one real runtime, with and without the simulated device."""

import json
import os
import unittest

from running import GPUPROF, codes, kernels, program, scopes
from runtimes import SIMULATED, VERSION, RocmCase, claiming, on_runtime


class Programs(RocmCase):
    def test_run_matches_the_log_of_a_program_that_never_waits(self):
        summary = self.under_run([program("plain_hip_program")],
                                 env=dict(SIMULATED, SIMULATED_HSA_LOG="log"))
        self.assertTrue(summary["complete"], summary["diagnostics"])
        with open("log") as file:
            logged = [line.split()[:3] for line in file]
        trace = self.report("out", view="gpu-trace")["gpu_trace"]
        self.assertEqual([[row["kind"].split("_")[0], str(row["bytes"] or 0)] for row in trace],
                         [entry[:2] for entry in logged])
        self.assertEqual([row["duration_ns"] for row in trace[1:]],
                         [int(entry[2]) for entry in logged[1:]])
        self.assertEqual(kernels(summary), 5)

    def test_launches_have_stacks(self):
        self.under_run("--stacks", "native", [program("plain_hip_program")], env=SIMULATED)
        sites = self.report("out", view="stacks")["call_sites"]
        self.assertEqual({os.path.basename(row["module"]) for row in sites}, {"plain_hip_program"})
        self.assertEqual(sum(row["kernels"] for row in sites), 5)

    def test_the_program_s_own_profiler_calls_open_the_window(self):
        for env in [SIMULATED, claiming(90_100_000)]:
            summary = self.under_run("--profile-from-start", "off",
                                     [program("plain_hip_program"), "marked"], env=env)
            self.assertEqual(kernels(summary), 3)

    def test_the_vector_addition_has_opencl_s_rows(self):
        def rows(file):
            summary = self.report(file)
            activities = summary["gpu_activities"]
            return ({(row["kind"], row["calls"], row["bytes"]) for row in activities},
                    {path: (row["calls"], row["kernels"], row["copies"])
                     for path, row in scopes(summary).items()})

        self.call(*on_runtime(program("vector_add_hip_6"), "hip", env=SIMULATED))
        self.call(program("vector_add_opencl"), "opencl")
        self.assertEqual(rows("hip"), rows("opencl"))

    def test_hidden_devices_are_numbered_as_the_program_sees_them(self):
        summary = self.under_run([program("plain_hip_program")],
                                 env=dict(SIMULATED, HIP_VISIBLE_DEVICES="1"))
        self.assertEqual([(row["index"], row["name"]) for row in summary["devices"]],
                         [(0, "Simulated GPU B")])

    @unittest.skipIf(VERSION < (7,), "its bus ids are the same for all partitions")
    def test_reordered_partitions_of_one_gpu_keep_their_work(self):
        reordered = dict(SIMULATED, SIMULATED_HSA_PARTITIONS="1", HIP_VISIBLE_DEVICES="1,0")
        summary = self.under_run([program("plain_hip_program")], env=reordered)
        self.assertEqual(summary["devices"][0]["name"], "Simulated GPU B")
        trace = self.report("out", view="gpu-trace")["gpu_trace"]
        self.assertEqual({row["device"] for row in trace}, {0})

    def test_an_unknown_version_says_how_many_records_it_did_not_get(self):
        summary = self.under_run([program("plain_hip_program"), "non-blocking"],
                                 env=claiming(90_100_000))
        said = summary["diagnostics"][codes(summary).index("records_held")]
        self.assertLess(kernels(summary), 5)
        self.assertIn(f"records of {5 - kernels(summary)} of its", said["message"])

    def test_an_unknown_version_gets_device_records_and_the_fix(self):
        summary = self.under_run([program("plain_hip_program")], env=claiming(90_100_000))
        self.assertEqual((kernels(summary), summary["api_calls"]), (5, []))
        said = summary["diagnostics"][codes(summary).index("hip_version_unknown")]
        self.assertIn("headers of HIP 9.1", said["fix"])
        self.assertNotIn("records_held", codes(summary))

    @unittest.skipIf(VERSION < (6, 1), "its hiprtc aborts in any program")
    def test_the_self_test_passes_on_both_devices_and_fails_without_calls(self):
        def tested(env, status):
            command = on_runtime(GPUPROF, "doctor", "--self-test", "--format", "json", env=env)
            done = self.call(*command, status=status)
            return [test["passed"] for test in json.loads(done.stdout)["self_tests"]
                    if test["backend"] == "rocm"]

        alone = {"OCL_ICD_VENDORS": os.getcwd()}
        self.assertEqual(tested(dict(SIMULATED, **alone), 0), [True, True])
        self.assertEqual(tested(dict(claiming(90_100_000), **alone), 1), [False, False])

    @unittest.skipIf(os.path.exists("/dev/kfd"), "this machine has an AMD GPU")
    def test_without_a_gpu_the_program_runs_on(self):
        done = self.call(*on_runtime(program("linked_hip_program"), env={"GPUPROF_OUTPUT": "out"}))
        self.assertEqual(done.stdout, "no device\n")
        self.assertIn("HIP found no device", self.gpuprof("report", "out").stdout)

    @unittest.skipUnless(os.path.exists(program("old_hip_program")), "needs Debian 12's HIP 5.2")
    def test_a_runtime_without_the_hook_is_named(self):
        self.call(program("old_hip_program"), env={"GPUPROF_OUTPUT": "out"})
        self.assertIn("hip_too_old", codes(self.report("out")))


if __name__ == "__main__":
    unittest.main(verbosity=2)
