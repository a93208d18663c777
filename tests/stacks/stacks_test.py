"""Call stacks of C++ and Python programs on PoCL, whose lines launch known numbers of kernels."""

import glob
import json
import os
import re
import shutil
import sys
import unittest

from running import Case, codes, kernels, program

HERE = os.path.dirname(os.path.abspath(__file__))
PROGRAM = program("sites_program")
PLUG_INS = [program(f"../lib/libplug_in_{size}.so") for size in ("small", "large")]
CACHE = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "gpuprof")
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
NATIVE_KERNELS = {"loop": 3, "inlined": 5, "recursive": 7, "thread": 100}


def lines_of(name):
    with open(os.path.join(HERE, name), encoding="utf-8") as file:
        found = ((re.search(r"site: ([a-z ]+)$", text), line) for line, text in enumerate(file, 1))
        return {match[1]: line for match, line in found if match}


def by_site(report, source, key):
    """A figure for each call site that has some, by its comment or else by its file and line."""
    names = {(source, line): name for name, line in lines_of(source).items()}
    places = ((os.path.basename(row["file"] or ""), row["line"]) for row in report["call_sites"])
    return {names.get(place, place): row[key]
            for place, row in zip(places, report["call_sites"]) if row[key]}


class StacksCase(Case):
    def stacks(self, *command, kind="all", **options):
        self.record("--stacks", kind, *command, **options)
        return self.report("out", view="stacks")

    def assert_native_sites(self, report):
        self.assertEqual(by_site(report, "sites_program.cpp", "kernels"), NATIVE_KERNELS)


class Native(StacksCase):
    def test_each_site_has_its_figures(self):
        report = self.stacks(PROGRAM)
        self.assert_native_sites(report)
        self.assertEqual(by_site(report, "sites_program.cpp", "copied_bytes"), {"copy": 100})
        self.assertEqual(by_site(report, "sites_program.cpp", "waits"), {"wait": 1})
        self.assertEqual(by_site(report, "sites_program.cpp", "allocated_bytes")["allocation"],
                         12345)
        self.assertEqual(sum(row["gpu_ns"] for row in report["call_sites"]),
                         sum(row["total_ns"] for row in self.report("out")["gpu_activities"]))

    def test_an_inlined_function_has_each_caller(self):
        lines = lines_of("sites_program.cpp")
        callers = {int(re.search(r":(\d+) in", row["frames"][-2])[1]): row["kernels"]
                   for row in self.stacks(PROGRAM)["stacks"] if "inlined" in row["frames"][-1]}
        self.assertEqual(callers, {lines["first caller"]: 1, lines["second caller"]: 4})

    def test_a_library_that_takes_the_place_of_an_unloaded_one(self):
        report = self.stacks(PROGRAM, "plug-ins", *PLUG_INS, *PLUG_INS)
        self.assertEqual(by_site(report, "plug_in.cpp", "kernels"), {"small": 6, "large": 8})
        for row in report["stacks"]:
            self.assertIn("in main", str(row["frames"]))

    def test_a_forked_child(self):
        self.record("--stacks", "native", PROGRAM, "fork")
        self.assertEqual(len(glob.glob("out*")), 2)
        for name in glob.glob("out*"):
            self.assert_native_sites(self.report(name, view="stacks"))

    def test_forks_beside_a_thread_that_walks_its_stack(self):
        self.gpuprof("--stacks", "native", "--keep-last", "0.1", PROGRAM, "forks", PLUG_INS[0])

    def test_a_finished_capture_needs_no_program(self):
        shutil.copy(PROGRAM, "copy")
        self.record("--stacks", "native", "./copy")
        os.remove("copy")
        self.assert_native_sites(self.report("out", view="stacks"))

    def test_a_stripped_program_and_its_debug_file(self):
        self.call("objcopy", "--only-keep-debug", PROGRAM, "kept.debug")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=kept.debug", PROGRAM, "stripped")
        os.rename("kept.debug", "elsewhere")
        report = self.stacks("./stripped")
        self.assertIn("no_line_information", codes(report))
        self.assertEqual({(row["module"], row["line"]) for row in report["call_sites"]},
                         {(os.path.abspath("stripped"), None)})
        self.assertRegex(self.gpuprof("report", "out", "--view", "stacks").stdout,
                         r"stripped\+0x[0-9a-f]+")
        os.rename("elsewhere", "kept.debug")
        self.assert_native_sites(self.report("out", view="stacks"))
        shutil.copy(program("linked_sites_program"), "stripped")  # another build
        self.assertIn("no_line_information", codes(self.report("out", view="stacks")))

    def test_a_linked_program_has_lines_only_with_the_second_library(self):
        report = json.loads(self.call(program("linked_sites_program")).stdout)
        self.assertEqual(sum(row["kernels"] for row in report["call_sites"] if row["address"]), 115)
        self.assertIn("Link gpuprof::io", str(report["diagnostics"]))
        self.assert_native_sites(json.loads(self.call(program("io_sites_program")).stdout))

    def test_without_stacks_no_path_is_stored(self):
        self.assertEqual(kernels(self.record(PROGRAM)), 115)
        with open("out", "rb") as file:
            content = file.read()
        for path in [os.path.dirname(os.path.realpath(PROGRAM)), "sites_program.cpp", "libc.so"]:
            self.assertNotIn(path.encode(), content)
        self.assertIn("--stacks", self.gpuprof("report", "out", "--view", "stacks").stdout)

    def test_the_view_asks_for_stacks_and_totals_refuse_them(self):
        self.assertRegex(self.gpuprof("--print-stacks", PROGRAM).stderr,
                         r" 7 .*sites_program.cpp:\d+ in recursive: touch")
        said = self.gpuprof("--stacks", "all", "--summary-only", PROGRAM, status=125).stderr
        self.assertIn("--stacks", said)

    def test_the_command_and_the_program_s_own_window_agree_on_stacks(self):
        linked = program("linked_opencl_program")
        report = self.stacks("--profile-from-start", "off", linked, "start", "3", "stop")
        self.assertEqual([row["kernels"] for row in report["call_sites"] if row["kernels"]], [3])
        own = json.loads(self.gpuprof(program("linked_sites_program")).stdout)
        self.assertIn("stacks_unavailable", codes(own))

    def test_a_long_capture_is_added_up_in_parts(self):
        self.record("--stacks", "native", program("long_program"), "10000", "20")
        parts = self.gpuprof("report", "out", "--view", "stacks", "--format", "json",
                             env={"GPUPROF_ANALYSIS_BYTES": "4000000"}).stdout
        self.assertEqual(json.loads(parts)["stacks"], self.report("out", view="stacks")["stacks"])
        self.assertEqual([row["kernels"] for row in json.loads(parts)["stacks"]], [10000] * 3)

    def test_advice_says_where_the_host_was_and_whether_it_ran(self):
        lines = lines_of("sites_program.cpp")
        for step in ["sleep", "spin"]:
            self.record("--stacks", "native", PROGRAM, step)
            [finding] = [one for one in self.report("out", view="advice")["findings"]
                         if one["code"] == "host_code"]
            self.assertEqual(finding["line"], lines["after pause"])
            self.assertIn(f"after the call at sites_program.cpp:{lines['before pause']} ",
                          finding["evidence"])
            state, share = re.search(r"was (blocked|running)\D*([\d.]+)%",
                                     finding["evidence"]).groups()
            running = float(share) if state == "running" else 100 - float(share)
            # On a busy machine, a thread that spins gets only a part of a core.
            self.assertEqual(running > 8, step == "spin", finding["evidence"])


class FlameGraphs(StacksCase):
    def test_folded_stacks_add_up_to_the_device_time(self):
        report = self.stacks(PROGRAM)
        self.gpuprof("export", "out", "-o", "out.folded")
        with open("out.folded") as file:
            lines = [line.rsplit(" ", 1) for line in file]
        loop = lines_of("sites_program.cpp")["loop"]
        self.assertEqual(sum(int(time) for _, time in lines),
                         sum(row["gpu_ns"] for row in report["call_sites"]))
        self.assertEqual([int(time) for stack, time in lines
                          if stack.endswith(f"(sites_program.cpp:{loop});touch")],
                         [by_site(report, "sites_program.cpp", "gpu_ns")["loop"]])

    def test_scopes_stand_in_for_stacks(self):
        self.record(program("long_program"), "2")
        self.assertEqual(self.gpuprof("export", "out", "--to", "folded", "-o", "-").stdout,
                         "run;step;forward;gemm 601\nrun;step;forward;relu 200\n"
                         "run;step;update 400\n")

    @unittest.skipUnless(shutil.which("go"), "needs Go, which has pprof")
    def test_pprof_reads_the_export(self):
        self.stacks(PROGRAM)
        self.gpuprof("export", "out", "-o", "out.pprof")
        listing = self.call("go", "tool", "pprof", "-top", "-lines", "-sample_index=kernels",
                            "-nodefraction=0", "out.pprof", env={"HOME": os.getcwd()}).stdout
        for name, count in NATIVE_KERNELS.items():
            line = lines_of("sites_program.cpp")[name]
            self.assertRegex(listing, rf"% +{count} +\S+% .*sites_program.cpp:{line}\b")


class Python(StacksCase):
    def run_script(self, python, kind, script, *arguments):
        if not os.path.exists(python):
            self.skipTest(f"needs {python}: run scripts/get-pythons")
        self.record("--stacks", kind, python, os.path.join(HERE, script), *arguments,
                    env={"OCL_ICD_VENDORS": "/etc/OpenCL/vendors", "PYOPENCL_NO_CACHE": "1",
                         "PYTHONPATH": ""})

    def check(self, python, kind, *arguments):
        self.run_script(python, kind, "sites_script.py", *arguments)
        self.assertEqual(len(glob.glob("out*")), 1 + len(arguments))
        for name in glob.glob("out*"):
            report = self.report(name, view="stacks")
            self.assertEqual(by_site(report, "sites_script.py", "kernels"),
                             {"constructor": 300, "generator": 7, "thread": 100,
                              ("一.py", 1): 1, ("二.py", 1): 2, ("三.py", 1): 3})
            self.assertEqual(by_site(report, "sites_script.py", "waits"), {"wait": 1})
            self.assertEqual(by_site(report, "sites_script.py", "allocated_bytes"),
                             {"allocation": 12345})
            os.remove(name)
        return report

    def test_each_version(self):
        for version in PYTHONS:
            with self.subTest(version):
                report = self.check(f"{CACHE}/python-{version}/bin/python", "python")
                self.assertIn("__init__" if version == "3.10" else "Größe.__init__",
                              [row["function"] for row in report["call_sites"]])

    def test_advice_names_the_line_at_which_the_thread_was_blocked(self):
        for version in PYTHONS:
            with self.subTest(version):
                self.run_script(f"{CACHE}/python-{version}/bin/python", "python",
                                "pausing_script.py")
                finding = next(one for one in self.report("out", view="advice")["findings"]
                               if one["code"] == "host_code")
                line = lines_of("pausing_script.py")["pause"]
                self.assertRegex(finding["evidence"],
                                 f"was blocked.* found it at pausing_script.py:{line} in step")

    def test_native_frames_follow_pythons_also_after_a_fork(self):
        report = self.check("/usr/bin/python3", "all", "fork")
        for row in report["stacks"]:
            self.assertNotIn("PyEval", str(row["frames"]))
            self.assertNotIn(".py:", row["frames"][-1])

    def test_a_command_on_the_command_line_is_the_users_own(self):
        report = self.stacks("/usr/bin/python3", "-c", "import pyopencl as cl\n"
                             "cl.CommandQueue(cl.create_some_context(False)).finish()")
        self.assertEqual([(row["file"], row["line"]) for row in report["call_sites"]],
                         [("<string>", 2)])

    def test_an_unknown_layout_gets_a_diagnostic_and_no_guess(self):
        python = f"{CACHE}/python-free-threaded/bin/python"
        if not os.path.exists(python):
            self.skipTest(f"needs {python}: run scripts/get-pythons")
        script = ("import ctypes; cl = ctypes.CDLL('libOpenCL.so.1'); none = ctypes.c_void_p();"
                  "cl.clGetPlatformIDs(0, none, ctypes.byref(ctypes.c_uint())); cl.clFinish(none)")
        self.gpuprof("--stacks", "python", "-o", "out", python, "-c", script)
        self.assertIn("python_unknown", codes(self.report("out")))


if __name__ == "__main__":
    unittest.main(argv=sys.argv + ["--verbose"])
