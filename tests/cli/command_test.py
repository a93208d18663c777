"""The gpuprof command, and the library as Python loads it. CMake sets the variables."""

import csv
import ctypes
import io
import json
import os
import re
import subprocess
import tempfile
import unittest

GPUPROF = os.environ["GPUPROF"]
SAMPLE = os.path.join(os.path.dirname(__file__), "..", "data", "format-1.gpuprof")


def gpuprof(*arguments, env=None, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run([GPUPROF, *arguments], stderr=subprocess.PIPE, text=True,
                          env={**os.environ, **(env or {})}, **options)


def lines(*command):
    return subprocess.check_output(command, text=True).splitlines()


def symbols(path, *flags):
    """The name and version of each symbol that the file defines."""
    listed = [line.split(" ", 2)
              for line in lines("nm", "--defined-only", "--demangle", *flags, path)]
    return [name.partition("@@")[::2] for _, kind, name in listed if kind != "A"]


def doctor(**env):
    result = gpuprof("doctor", "--format", "json", env=env, check=True)
    return {backend["name"]: backend for backend in json.loads(result.stdout)["backends"]}


class Report(unittest.TestCase):
    def test_every_view_in_every_format(self):
        keys = {"summary": "gpu_activities", "gpu-trace": "gpu_trace", "api-trace": "api_trace",
                "scopes": "scopes"}
        for view, key in keys.items():
            table, rows, values = (
                gpuprof("report", SAMPLE, "--view", view, "--format", form, check=True).stdout
                for form in ("table", "csv", "json"))
            self.assertIn("add", table)
            self.assertEqual(len({len(row) for row in csv.reader(io.StringIO(rows))}), 1)
            self.assertTrue(json.loads(values)[key])

    def test_files_add_up_and_one_may_be_a_pipe(self):
        once = json.loads(gpuprof("report", SAMPLE, "--format", "json").stdout)
        with subprocess.Popen(["cat", SAMPLE], stdout=subprocess.PIPE) as cat:
            twice = gpuprof("report", SAMPLE, "-", "--format", "json", stdin=cat.stdout).stdout
        self.assertEqual(json.loads(twice)["completeness"]["kept"],
                         2 * once["completeness"]["kept"])

    def test_time_unit(self):
        self.assertEqual(gpuprof("report", SAMPLE, "-u", "ns", "--format", "csv").stdout
                         .splitlines()[1], ",%,ns,,ns,ns,ns,")

    def test_a_cut_file_is_reported_as_incomplete(self):
        with open(SAMPLE, "rb") as whole, tempfile.NamedTemporaryFile(buffering=0) as cut:
            cut.write(whole.read()[:-500])
            self.assertIn("ends early", gpuprof("report", cut.name, check=True).stdout)

    def test_bad_usage_and_input_exit_2_with_the_cause(self):
        for arguments, cause in [
                ((), "report"), (("frobnicate",), "frobnicate"), (("report",), "FILE"),
                (("report", "absent\x1b[2J"), "absent\\x1b[2J: No such file"),
                (("report", __file__), "not a gpuprof capture"),
                (("report", SAMPLE, "--view", "flame"), "gpu-trace"),
                (("report", SAMPLE, "--format", "xml"), "csv"),
                (("doctor", "--format", "csv"), "json")]:
            result = gpuprof(*arguments)
            self.assertEqual((result.returncode, result.stdout), (2, ""), arguments)
            self.assertIn(cause, result.stderr)

    def test_a_wrong_first_try_leads_to_the_right_command(self):
        for words, hint in [([SAMPLE], f"type: gpuprof report {SAMPLE}"),
                            (["format-1.gpuprof"], "type: gpuprof report format-1.gpuprof"),
                            (["sh", "-c", "echo it ran >&2"], "it ran"),
                            (["report"], "see gpuprof report --help")]:
            self.assertIn(hint, gpuprof(*words, cwd=os.path.dirname(SAMPLE)).stderr)
        for words, text in [([], "doctor"), (["diff"], "--fail-over"), (["run"], "--timeout"),
                            (["/bin/true"], "doctor")]:
            self.assertIn(text, gpuprof("help", *words, check=True).stdout)

    def test_a_file_in_this_folder_leads_to_the_command_that_runs_it(self):
        with tempfile.TemporaryDirectory() as folder:
            for name, mode, hint in [("train.py", 0o644, "type: gpuprof python train.py"),
                                     ("solver", 0o755, "type: gpuprof ./solver")]:
                os.close(os.open(os.path.join(folder, name), os.O_CREAT, mode))
                self.assertIn(hint, gpuprof(name, cwd=folder).stderr)
                self.assertIn(hint, gpuprof("run", name, cwd=folder).stderr)

    def test_a_misspelt_backend_is_refused_before_the_program_runs(self):
        result = gpuprof("run", "--backends", "cuda,opencI", "echo", "it ran")
        self.assertEqual((result.returncode, result.stdout), (125, ""))
        self.assertIn('--backends: there is no backend named "opencI"', result.stderr)
        gpuprof("run", "--backends", ",".join([*doctor(), "external", "none"]), "true", check=True)

    def test_two_formats_get_a_warning_where_release_0_4_accepted_them(self):
        result = gpuprof("--csv", "--json", "-i", SAMPLE, check=True)
        self.assertIn("so --csv is ignored", result.stderr)
        self.assertEqual(gpuprof("report", SAMPLE, "--json", "--format", "json").stderr, "")

    def test_a_switch_whose_value_means_nothing_is_named(self):
        for name, good in [("GPUPROF_CLOCK", "monotonic"), ("GPUPROF_NVTX", "off"),
                           ("GPUPROF_OPENCL_LAYER", "off")]:
            self.assertIn(f'{name} is "0", which has no effect. Set it to {good}',
                          gpuprof("run", "true", env={name: "0"}, check=True).stderr)
            self.assertNotIn(name, gpuprof("run", "true", env={name: good}, check=True).stderr)
        self.assertIn("GPUPROF_NVTX", gpuprof("doctor", env={"GPUPROF_NVTX": "0"}).stderr)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.assertEqual(gpuprof("report", SAMPLE, stdout=full).returncode, 2)


class Doctor(unittest.TestCase):
    def test_a_missing_backend_has_cause_and_fix(self):
        with tempfile.TemporaryDirectory() as empty:
            env = {"OCL_ICD_VENDORS": empty, "GPUPROF_CUPTI_LIBRARY": "/nonexistent"}
            backends = doctor(**env)
            text = gpuprof("doctor", env=env, check=True).stdout
        self.assertEqual(list(backends), ["cuda", "opencl", "rocm"])
        if any("NVIDIA" in device["driver"] for device in backends["opencl"]["devices"]):
            del backends["opencl"]  # NVIDIA's loader finds its own driver whatever it is told
        for backend in backends.values():
            self.assertFalse(backend["available"])
            self.assertIn("cause: " + backend["diagnostics"][0]["message"], text)
            self.assertIn("fix: " + backend["diagnostics"][0]["fix"], text)

    @unittest.skipUnless(os.environ.get("FAKE_CUDA"), "the CUDA backend is not built")
    def test_a_self_test_without_a_device_cannot_tell(self):
        hidden = {"OCL_ICD_VENDORS": "/nonexistent", "CUDA_VISIBLE_DEVICES": "",
                  "ROCR_VISIBLE_DEVICES": "none", "POCL_DEVICES": "none"}
        done = subprocess.run([os.environ["GPUPROF"], "doctor", "--self-test"], text=True,
                              capture_output=True, env=dict(os.environ, **hidden))
        self.assertEqual(done.returncode, 3)
        self.assertIn("there is no device to test", done.stdout)

    def test_cupti_and_the_driver_are_found_by_name(self):
        cuda = doctor(LD_LIBRARY_PATH=os.environ["FAKE_CUDA"])["cuda"]
        self.assertTrue(cuda["available"])
        self.assertIn(os.environ["FAKE_CUDA"] + "/libcupti.so.13", cuda["version"])
        self.assertEqual([d["name"] for d in cuda["devices"]], ["Fake GPU A", "Fake GPU B"])


@unittest.skipUnless(os.environ.get("GPUPROF_LIBRARY"), "Python cannot load a sanitised library")
class Library(unittest.TestCase):
    def test_ctypes_records_a_scope(self):
        library = ctypes.CDLL(os.environ["GPUPROF_LIBRARY"])
        library.gpuprof_scope_begin.restype = ctypes.c_uint64
        library.gpuprof_profile_stop.restype = ctypes.c_void_p
        library.gpuprof_profile_report.restype = ctypes.c_char_p
        library.gpuprof_profile_start(None)
        library.gpuprof_scope_end(ctypes.c_uint64(library.gpuprof_scope_begin(b"python")))
        profile = ctypes.c_void_p(library.gpuprof_profile_stop())
        scopes = json.loads(library.gpuprof_profile_report(profile, b"summary", b"json"))["scopes"]
        self.assertEqual([(row["path"], row["cut"]) for row in scopes], [(["python"], 0)])

    def test_it_needs_only_the_runtimes(self):
        library = os.environ["GPUPROF_LIBRARY"]
        for line in lines("readelf", "--dynamic", library):
            if "NEEDED" in line:
                self.assertRegex(line, r"\[(libstdc\+\+|libgcc_s|libm|libc|ld-linux-[\w-]+)\.so")
        # With more, dlopen may find no room for it.
        local = [line.split() for line in lines("readelf", "--segments", "--wide", library)]
        self.assertLess(next(int(row[5], 16) for row in local if row[:1] == ["TLS"]), 256)

    def test_internals_are_exported_only_under_this_release_s_private_version(self):
        private = "GPUPROF_PRIVATE_" + gpuprof("--version").stdout.split()[-1]
        exported = dict(symbols(os.environ["GPUPROF_LIBRARY"], "--dynamic"))
        self.assertEqual(set(exported.values()), {"GPUPROF", private})
        for name, version in exported.items():
            self.assertRegex(name, r"gpuprof_|InitializeInjection|cl\w*Layer|gpuprof::")
            self.assertNotRegex(name, r"^gpuprof::(cuda|opencl|rocm|nvtx|nvml)::")
            self.assertNotRegex(name, r"^gpuprof::core::(Buffer|ChunkPool|Writer)::")
            # A namespace that is not public needs a place in the list in src/CMakeLists.txt.
            if re.match(r"gpuprof::(?!detail::|expect::|external::)[a-z_]+::", name):
                self.assertEqual(version, private, name)
        self.assertEqual(exported["gpuprof_profile_start"], "GPUPROF")

    def test_the_second_library_and_the_command_hold_no_copy_of_the_first(self):
        first = os.environ["GPUPROF_LIBRARY"]
        second = os.path.join(os.path.dirname(first), "libgpuprof_io.so")
        for name, _ in symbols(second, "--dynamic"):
            self.assertRegex(name,
                             r"^(gpuprof_io_|gpuprof::io::|(typeinfo|vtable).* gpuprof::Error$)")
        for path, other, part in [(second, first, "build_timeline"),
                                  (GPUPROF, first, "build_timeline"),
                                  (GPUPROF, second, "import_files")]:
            self.assertTrue([name for name, _ in symbols(other) if part in name])
            self.assertFalse([name for name, _ in symbols(path) if part in name])


if __name__ == "__main__":
    unittest.main(verbosity=2)
