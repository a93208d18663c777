"""gpuprof run, and its variables in a linked program, on PoCL."""

import csv
import glob
import json
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import time
import unittest

from running import GPUPROF, Case, calls_by, codes, kernels, program, scopes, skip_all, wait_until

PLAIN = program("plain_opencl_program")
LINKED = program("linked_opencl_program")
OFF = ("--profile-from-start", "off")
THREAD_SANITIZER = "thread" in os.environ.get("SANITIZE", "")
forks_beside_threads = unittest.skipIf(
    "address" in os.environ.get("SANITIZE", ""),
    "a child can inherit the sanitizer's allocator locked by another thread")


def write(name, text):
    with open(name, "w") as file:
        file.write(text)


def read(name):
    with open(name, errors="replace") as file:
        return file.read()


class Flags(Case):
    def test_the_summary_goes_to_standard_error_with_or_without_the_word_run(self):
        for start in [["run"], ["run", "--"], [], ["-s"]]:
            done = self.gpuprof(*start, PLAIN, "3")
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, r"==\d+== Profiling result:\n +Type")
            self.assertRegex(done.stderr, r"GPU activities: +100.00% +\S+ +3 .* touch")
        self.assertEqual(os.listdir(), [])

    def test_a_module_that_is_not_beside_the_library_is_named(self):
        self.assertNotIn("is missing", self.gpuprof(PLAIN, "1").stderr)
        for library in glob.glob(program("../lib/libgpuprof.so*")):
            shutil.copy(library, ".")
        said = self.gpuprof(PLAIN, "1", env={"LD_LIBRARY_PATH": os.getcwd()}).stderr
        for module in ["icd", "hsa"]:
            self.assertIn(f"{os.getcwd()}/libgpuprof_{module}.so is missing", said)
        self.assertIn("touch", said)

    def test_each_report_live_and_imported(self):
        self.assertNotIn("touch", self.gpuprof("-o", "out", PLAIN, "2").stderr)
        for flag, present, absent in [
                ("--print-gpu-trace", "Grid Size", "clFinish"),
                ("--print-api-trace", "clFinish", "Grid Size"),
                ("--print-gpu-summary", "touch", "API calls"),
                ("--print-api-summary", "clFinish", "touch"),
                ("--print-scopes", "(no scope)", "clFinish")]:
            for source in [[PLAIN, "2"], ["-i", "out"]]:
                printed = self.gpuprof(flag, *source).stderr
                self.assertIn(present, printed)
                self.assertNotIn(absent, printed)
        both = self.gpuprof("--json", "--log-file", "%1", "-i", "out", "out").stdout
        self.assertEqual(kernels(json.loads(both)), 4)

    def test_every_view_has_a_flag_that_takes_its_options(self):
        self.gpuprof("-o", "out", LINKED, "scope", "2")
        listing = self.gpuprof("report", "out", "--view", "?", status=2).stderr
        for view in listing.strip().split("choose from ")[1].split(", "):
            printed = self.gpuprof("--print-" + view, "--json", "--log-file", "%1", "-i", "out")
            self.assertEqual(json.loads(printed.stdout), self.report("out", view=view))
        self.assertIn("would become", self.gpuprof(
            "--print-critical-path", "--what-if", "touch=2", PLAIN, "2").stderr)
        self.assertIn("--flat goes with", self.gpuprof(
            "run", "--flat", "--print-gaps", "true", status=125).stderr)
        self.assertIn("rows are left out", self.gpuprof("--top", "1", PLAIN, "1").stderr)

    def test_a_fix_names_what_this_user_can_set(self):
        self.assertIn("raise --stop-timeout", self.gpuprof(PLAIN, "hang").stderr)
        for more in [{}, {"GPUPROF_OUTPUT": "out"}]:
            printed = self.call(LINKED, "hang", env={"GPUPROF_PRINT": "summary", **more}).stderr
            self.assertIn("raise GPUPROF_STOP_TIMEOUT", printed)
        self.assertIn("raise GPUPROF_STOP_TIMEOUT", self.gpuprof("report", "out").stdout)
        self.assertIn("--buffer-bytes is 1024", self.gpuprof(
            "run", "--buffer-bytes", "1K", "true", status=125).stderr)

    def test_csv_in_a_log_file_with_patterns(self):
        self.gpuprof("--csv", "-uns", "--quiet", "--log-file=%h.%q{JOB}.%p.%%", "-o", "out.%p",
                     "--print-gpu-trace", PLAIN, "2", env={"JOB": "job"})
        process = glob.glob("out.*")[0][4:]
        rows = list(csv.reader(read(f"{socket.gethostname()}.job.{process}.%").splitlines()))
        self.assertEqual((rows[0][0], rows[1][0], len(rows)), ("Start", "ns", 4))

    def test_an_existing_file_needs_force_and_survives_a_mistyped_program(self):
        write("out", "precious")
        self.assertIn("Add -f", self.gpuprof("-o", "out", PLAIN, "1", status=125).stderr)
        self.gpuprof("-fo", "out", "./missing", status=127)
        self.assertEqual(read("out"), "precious")
        self.assertEqual(kernels(self.record(PLAIN, "1")), 1)

    def test_mistakes_are_refused_before_the_program_runs(self):
        write("text", "")
        for arguments, status, words in [
                (["--events", "inst_issued"], 125, "--metrics"),
                (["--cpu-profiling", "on"], 125, "perf record"),
                (["--nonsense"], 125, "gpuprof run --help"),
                (["-u", "days"], 125, "--normalized-time-unit: there is no time unit"),
                (["-t", "soon"], 125, '--timeout: "soon" is not a number'),
                (["--profile-from-start", "maybe"], 125, "neither on nor off"),
                (["-o", "%q{GPUPROF_UNSET}"], 125, "GPUPROF_UNSET"),
                (["-o", "no/folder"], 125, "No such file"),
                (["--log-file", "no/folder"], 125, "No such file"),
                (["--summary-only", "--print-gpu-trace"], 125, "keeps no events"),
                (["./text"], 126, "Permission denied"),
                (["no-such-program"], 127, "No such file"),
                (["-i", "text"], 2, "text is empty")]:
            with self.subTest(arguments):
                done = self.gpuprof("run", *arguments, "echo", "ran", status=status)
                self.assertIn(words, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_a_timeout_ends_the_program_and_keeps_its_profile(self):
        # The start-up counts towards the timeout. The shortest one usually ends during it, and on a
        # slow machine the next ones do too.
        for seconds in ["0.001", "0.3", "3", "30"]:
            summary = self.record("-t", seconds, LINKED, "scopes-for-ever", status=-signal.SIGTERM)
            self.assertIn("timeout was reached", self.done.stderr)
            if "tick" in scopes(summary):
                break
        self.assertGreater(scopes(summary)["tick"]["calls"], 0)

    def test_a_timeout_ends_a_script_of_short_programs(self):
        self.gpuprof("-t", "0.1", "--quiet", "sh", "-c", f"while :; do {PLAIN} 1; sleep 1; done",
                     status=-signal.SIGTERM)

    def test_a_log_never_costs_other_data(self):
        write("log", "older")
        self.gpuprof("--log-file", "log", "./missing", status=127)
        self.record(PLAIN, "1")
        self.assertIn("both", self.gpuprof("-i", "out", "--log-file", "./out", status=2).stderr)
        self.call("sh", "-c", f"{GPUPROF} --log-file /dev/stdout -i out >> log")
        self.assertRegex(read("log"), "(?s)^older.*touch")
        os.mkfifo("pipe")
        reader = self.start("cat", "pipe")
        self.gpuprof("--log-file", "pipe", PLAIN, "1")
        self.assertIn("touch", reader.communicate()[0])

    def test_standard_output_means_ours_and_not_a_childs(self):
        piped = self.call("sh", "-c", f"{GPUPROF} -o /dev/stdout sh -c '{PLAIN} 2 > theirs'"
                          f" | {GPUPROF} report - --format json").stdout
        self.assertEqual((kernels(json.loads(piped)), read("theirs")), (2, ""))

    def test_a_program_without_device_work_leaves_a_file_that_says_so(self):
        self.assertEqual(codes(self.record("true")), ["nothing_recorded"])
        self.assertIn("clGetDeviceIDs", json.dumps(self.record(PLAIN, "look")))


class Transparency(Case):
    def test_arguments_streams_and_status(self):
        script = 'cat; printf "%s|" "$@"; echo error >&2; exit 42'
        done = self.gpuprof("run", "sh", "-c", script, "sh", "-o", "[a,b]", "", "--", input="in ",
                            status=42)
        self.assertEqual(done.stdout, "in -o|[a,b]||--|")
        self.assertTrue(done.stderr.startswith("error\n"))

    def test_descriptors_and_signal_settings_are_the_callers(self):
        script = "ls /proc/self/fd; grep -E 'SigBlk|SigIgn' /proc/self/status"
        self.assertEqual(self.gpuprof("--log-file", "log", "sh", "-c", script).stdout,
                         self.call("sh", "-c", script).stdout)

    def test_preloads_and_layers_are_kept(self):
        given = {"OPENCL_LAYERS": "/a.so:/b.so"}
        if not os.environ.get("SANITIZE"):
            given["LD_PRELOAD"] = "libm.so.6"
        found = self.gpuprof("run", "printenv", *given, env=given).stdout.split()
        self.assertRegex(found[0], r"^/a.so:/b.so:[^:]*libgpuprof[^:]*$")
        self.assertEqual(found[1:], list(given.values())[1:])

    def test_signals_reach_the_program(self):
        script = "trap 'exit 9' USR1; echo $$; while :; do sleep 0.01; done"
        for number, status in [(signal.SIGUSR1, 9), (signal.SIGTERM, -15), (signal.SIGKILL, -9)]:
            run = self.start(GPUPROF, "run", "sh", "-c", script, env={"TMPDIR": os.getcwd()})
            run.stdout.readline()
            run.send_signal(number)
            run.communicate(timeout=60)  # ends once the program has closed its output too
            self.assertEqual(run.returncode, status)

    def test_a_signal_to_the_group_arrives_once(self):
        run = self.start(GPUPROF, PLAIN, "count-signals", start_new_session=True)
        run.stdout.readline()
        os.killpg(run.pid, signal.SIGRTMIN)
        run.send_signal(signal.SIGRTMIN + 1)
        self.assertEqual(run.communicate(timeout=60)[0], "1\n")

    def test_a_handler_that_raises_again_decides_the_status_and_the_trace_loads(self):
        run = self.start(GPUPROF, "-o", "out", PLAIN, "2", "read", "abort", stdin=subprocess.PIPE)
        wait_until(lambda: os.path.exists("out") and kernels(self.report("out")) == 2)
        run.communicate("x")
        self.assertEqual(run.returncode, -signal.SIGABRT)
        self.assertIn("file_cut", codes(self.report("out")))

    def test_an_exit_without_handlers_loses_nothing(self):
        self.assertEqual(kernels(self.record(PLAIN, "chdir", "3", "_exit", status=5)), 3)

    @unittest.skipIf(THREAD_SANITIZER, "the sanitizer's own thread keeps the process alive")
    def test_a_program_ends_with_its_last_thread(self):
        self.assertIn("host", scopes(self.record(LINKED, "scope", "pthread_exit")))

    def test_a_command_that_never_finishes_is_pending(self):
        self.gpuprof("-o", "out", PLAIN, "1", "hang")
        self.assertEqual(self.report("out")["completeness"]["pending"], 1)

    @unittest.skipIf(THREAD_SANITIZER, "closing a descriptor in use is a race by definition")
    def test_a_program_that_closes_our_descriptor_keeps_its_own_file_clean(self):
        summary = self.record(LINKED, "scope", "pause", "close", "scope", "pause")
        self.assertEqual((scopes(summary)["host"]["calls"], read("mine")), (2, ""))

    def test_a_full_disk_stops_the_recording_and_not_the_program(self):
        done = self.gpuprof("-o", "out", LINKED, *["scope"] * 5000, "pause", "scope", "_exit",
                            status=5, preexec_fn=lambda: resource.setrlimit(
                                resource.RLIMIT_FSIZE, (60000, 60000)))
        self.assertIn("File too large", done.stderr)
        self.assertFalse(self.report("out")["complete"])
        self.assertIn("No space left", self.gpuprof("-o", "/dev/full", PLAIN, "1").stderr)


class Processes(Case):
    def counts(self):
        return [kernels(self.report(name)) for name in sorted(glob.glob("out*"))]

    def test_further_processes_with_device_work_get_their_own_files(self):
        self.record("sh", "-c", f"{PLAIN} look; {PLAIN} 1; {PLAIN} 2 & {PLAIN} 2; wait")
        self.assertEqual(self.counts(), [1, 2, 2])
        self.assertRegex(sorted(os.listdir())[1], r"^out\.\d+$")

    @forks_beside_threads
    def test_a_forked_child_of_a_linked_program(self):
        self.record(LINKED, "fork", "3", "_exit", status=5)
        self.assertEqual(self.counts(), [3, 3])

    @forks_beside_threads
    def test_a_forked_childs_first_scope_is_recorded(self):
        self.record(LINKED, "fork", "scope")
        self.assertEqual([list(scopes(self.report(name))) for name in glob.glob("out*")],
                         [["host"], ["host"]])

    @forks_beside_threads
    def test_a_second_process_does_not_take_a_live_stream(self):
        self.assertIn("put %p", self.call(LINKED, "stream", "scope", "fork", "stream").stderr)
        self.assertIn("host", scopes(self.report("own")))

    def test_an_own_stream_flows_behind_a_command_that_never_finishes(self):
        self.start(GPUPROF, "-o", "out", LINKED, "hang", "stream", "scopes-for-ever",
                   env={"TMPDIR": os.getcwd()})
        wait_until(lambda: os.path.exists("own") and "tick" in scopes(self.report("own")))

    def test_own_windows_return_their_profiles(self):
        for flags, total in [((), 31), (OFF, 10)]:
            summary = self.record(*flags, LINKED, *"1 start 2 stop 4 start 8 stop 16".split())
            self.assertEqual(self.done.stdout, "window: 2 1\nwindow: 8 1\n")
            self.assertEqual(scopes(summary)["launching"]["kernels"], total)

    def test_an_exit_without_a_stop_ends_the_window(self):
        self.assertEqual(kernels(self.record(*OFF, LINKED, "1", "start", "2")), 2)
        self.call(LINKED, "stream", "scope")
        self.assertTrue(self.report("own")["complete"])

    def test_slurm_tasks_write_their_own_files(self):
        for task in "01":
            self.gpuprof("-o", "out", PLAIN, "1", env={"SLURM_PROCID": task, "SLURM_NTASKS": "2"})
        self.assertIn("out.rank0 exists", self.gpuprof("-o", "out", "true", status=125).stderr)
        ranks = self.report("out.rank1", "out.rank0", view="ranks")["ranks"]
        self.assertEqual([row["rank"] for row in ranks], [0, 1])

    def test_a_killed_program_leaves_its_latest_totals(self):
        run = self.start(GPUPROF, "--summary-only", "-o", "out", LINKED, "scopes-for-ever")
        wait_until(lambda: os.path.exists("out") and "interim" in codes(self.report("out")))
        run.terminate()
        run.communicate()
        self.assertGreater(scopes(self.report("out"))["tick"]["calls"], 0)

    def test_a_first_kernel_that_never_finishes_leaves_its_launch(self):
        def launches(name):
            return calls_by("name", self.report(name)["api_calls"])["clEnqueueNDRangeKernel"]

        for name, flags in [("stream", ()), ("totals", ("--summary-only",))]:
            run = self.start(GPUPROF, *flags, "-o", name, PLAIN, "hang", "read",
                             stdin=subprocess.PIPE)
            wait_until(lambda: os.path.exists(name) and launches(name) == 1)
            run.terminate()
            run.wait()
            self.assertEqual((launches(name), self.report(name)["complete"]), (1, False))

    def test_every_file_opens_after_100_kills_at_random_moments(self):
        moments = random.Random(1)
        for number in range(100):
            name = f"out{number}"
            run = self.start(GPUPROF, "-o", name, LINKED, "scopes-for-ever",
                             env={"TMPDIR": os.getcwd()}, start_new_session=True)
            # The start-up takes any length of time, so the delay counts from one of three stages:
            # the file exists, the program has reached its loop, or the file holds records.
            in_loop, has_records = number % 2 == 0, number % 10 == 0
            wait_until(lambda: os.path.exists(name))
            if in_loop:
                run.stdout.readline()
            if has_records:
                # By size, since a slow report would let the file grow by many megabytes.
                wait_until(lambda: os.path.getsize(name) > 50_000)
            time.sleep(moments.uniform(0, 0.05))
            os.killpg(run.pid, signal.SIGKILL)
            run.communicate()
            summary = self.report(name)
            self.assertFalse(summary["complete"])
            self.assertNotIn("file_damaged", codes(summary))
            if has_records:
                self.assertGreater(summary["completeness"]["kept"], 0)


class Variables(Case):
    def test_a_file_and_a_report(self):
        done = self.call(LINKED, "1", "start", "2", "stop", "chdir", env={
            "GPUPROF_OUTPUT": "out", "GPUPROF_PRINT": "scopes", "GPUPROF_LOG_FILE": "log"})
        self.assertEqual((kernels(self.report("out")), done.stderr), (3, ""))
        self.assertIn("launching", read("log"))

    def test_a_report_alone(self):
        done = self.call(LINKED, "1", "start", "2", "stop", "start", "4", "stop", env={
            "GPUPROF_PRINT": "summary", "GPUPROF_FORMAT": "json",
            "GPUPROF_PROFILE_FROM_START": "off"})
        self.assertEqual((kernels(json.loads(done.stderr)), os.listdir()), (6, []))

    def test_an_older_file_is_kept(self):
        write("out", "precious")
        done = self.call(LINKED, "scope", env={"GPUPROF_OUTPUT": "out"})
        self.assertEqual(read("out"), "precious")
        self.assertIn(glob.glob("out.*")[0], done.stderr)

    def test_a_bad_value_is_named_and_the_program_runs(self):
        done = self.call(LINKED, "start", "1", "stop", env={"GPUPROF_PRINT": "all"})
        self.assertIn('GPUPROF_PRINT: there is no view named "all"', done.stderr)
        self.assertEqual(done.stdout, "window: 1 1\n")

    def test_the_command_does_not_record_itself(self):
        self.gpuprof("--version", env={"GPUPROF_OUTPUT": "out"})
        self.assertEqual(os.listdir(), [])


if __name__ == "__main__":
    if subprocess.run([PLAIN, "1"]).returncode == 77:
        skip_all("there is no OpenCL device")
    unittest.main()
