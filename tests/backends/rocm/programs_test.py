"""Whole HIP programs on one real runtime, with and without the simulated device."""

import json
import os
import unittest

from running import Case, codes, kernels, program, scopes

SIMULATOR = os.environ["SIMULATOR"]
RUNTIME = {"LD_LIBRARY_PATH": os.environ["HIP_FOLDER"]}
SIMULATED = dict(RUNTIME, LD_PRELOAD=SIMULATOR)


def claiming(version):
    return dict(RUNTIME, LD_PRELOAD=f"{os.environ['FAKE_VERSION']}:{SIMULATOR}",
                FAKE_HIP_VERSION=str(version))


class Programs(Case):
    def under_run(self, *arguments, env):
        settings = [f"{name}={value}" for name, value in env.items()]
        flags, command = arguments[:-1], arguments[-1]
        self.done = self.gpuprof("run", "-f", "-o", "out", *flags, "env", *settings, *command)
        return self.report("out")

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

        self.call(program("vector_add_hip_6"), "hip", env=SIMULATED)
        self.call(program("vector_add_opencl"), "opencl")
        self.assertEqual(rows("hip"), rows("opencl"))

    def test_hidden_devices_are_numbered_as_the_program_sees_them(self):
        summary = self.under_run([program("plain_hip_program")],
                                 env=dict(SIMULATED, HIP_VISIBLE_DEVICES="1"))
        self.assertEqual([(row["index"], row["name"]) for row in summary["devices"]],
                         [(0, "Simulated GPU B")])

    def test_an_unknown_version_gets_device_records_and_the_fix(self):
        summary = self.under_run([program("plain_hip_program")], env=claiming(90_100_000))
        self.assertEqual((kernels(summary), summary["api_calls"]), (5, []))
        said = summary["diagnostics"][codes(summary).index("hip_version_unknown")]
        self.assertIn("headers of HIP 9.1", said["fix"])

    @unittest.skipIf("6.0.2" in RUNTIME["LD_LIBRARY_PATH"], "its hiprtc aborts in any program")
    def test_the_self_test_passes_on_both_devices_and_fails_without_calls(self):
        def tested(env, status):
            done = self.gpuprof("doctor", "--self-test", "--format", "json", env=env, status=status)
            return [test["passed"] for test in json.loads(done.stdout)["self_tests"]
                    if test["backend"] == "rocm"]

        alone = {"OCL_ICD_VENDORS": os.getcwd()}
        self.assertEqual(tested(dict(SIMULATED, **alone), 0), [True, True])
        self.assertEqual(tested(dict(claiming(90_100_000), **alone), 1), [False, False])

    @unittest.skipIf(os.path.exists("/dev/kfd"), "this machine has an AMD GPU")
    def test_without_a_gpu_the_program_runs_on(self):
        done = self.call(program("linked_hip_program"), env=dict(RUNTIME, GPUPROF_OUTPUT="out"))
        self.assertEqual(done.stdout, "no device\n")
        self.assertIn("HIP found no device", self.gpuprof("report", "out").stdout)

    @unittest.skipUnless(os.path.exists(program("old_hip_program")), "needs Debian 12's HIP 5.2")
    def test_a_runtime_without_the_hook_is_named(self):
        self.call(program("old_hip_program"), env={"GPUPROF_OUTPUT": "out"})
        self.assertIn("hip_too_old", codes(self.report("out")))


if __name__ == "__main__":
    unittest.main(verbosity=2)
