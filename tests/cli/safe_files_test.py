"""Interrupted exports, runs that share a file's name, and disks that fill up."""

import glob
import os
import resource
import signal
import subprocess
import time
import unittest

from running import GPUPROF, PATIENT, Case, codes, kernels, program, wait_until

PROGRAM = program("long_program")


def is_writing(process):
    """Whether it has a new file open in this folder, with or without a name."""
    try:
        targets = map(os.readlink, glob.glob(f"/proc/{process.pid}/fd/*"))
        return any(target.startswith((os.getcwd() + "/.", os.getcwd() + "/#"))
                   for target in targets)
    except FileNotFoundError:
        return False


def limit_files(pid, size):
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


class Exports(Case):
    def test_an_interrupted_export_leaves_only_the_old_file(self):
        self.record(*PATIENT, PROGRAM, "20000", "100")
        formats = self.gpuprof("export", "out", "--to", "?", "-o", "x", status=2).stderr
        for to, number in [("chrome", signal.SIGINT), ("chrome", signal.SIGKILL),
                           ("sqlite", signal.SIGTERM), ("ctf", signal.SIGINT)]:
            with self.subTest(to=to, signal=number):
                self.assertIn(to, formats)
                if to != "ctf":
                    with open("old", "w") as file:
                        file.write("old")
                before = sorted(os.listdir())
                export = self.start(
                    GPUPROF, "export", "out", "--to", to, "-o", "new" if to == "ctf" else "old",
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
                wait_until(lambda: export.poll() is not None or is_writing(export))
                if export.poll() == 2:
                    self.skipTest(export.stderr.read())
                export.send_signal(number)
                self.assertEqual(export.wait(), -number)
                self.assertEqual(sorted(os.listdir()), before)
                self.assertEqual(os.path.getsize("old"), 3)

    def test_a_size_limit_is_an_error_in_each_format(self):
        self.record(PROGRAM, "2000", "100")
        for to in ["html", "chrome", "perfetto", "ctf", "sqlite"]:
            self.gpuprof("export", "out", "--to", to, "-o", "new", status=2,
                         preexec_fn=lambda: limit_files(0, 20000))
            self.assertEqual(os.listdir(), ["out"])


class Runs(Case):
    def start_run(self, *flags):
        run = self.start(GPUPROF, *flags, *PATIENT, "-f", "-o", "out", "sh", "-c",
                         f"echo $$; exec {PROGRAM}", stdin=subprocess.PIPE)
        pid = int(run.stdout.readline())
        wait_until(lambda: self.saved_kernels() > 0)
        return run, pid

    def saved_kernels(self):
        return kernels(self.report("out")) if os.path.exists("out") else 0

    def test_a_second_run_onto_one_file_writes_its_own_and_says_so(self):
        for flags in [(), ("--summary-only",)]:
            first, _ = self.start_run(*flags)
            said = self.gpuprof("-f", "-o", "out", PROGRAM, "1").stderr
            first.communicate("")
            [other] = glob.glob("out.*")
            self.assertIn(f"another run is still writing {os.getcwd()}/out", said)
            self.assertIn(other, said)
            self.assertEqual(kernels(self.report(other)), 3)
            self.assertTrue(self.report("out")["complete"])
            self.assertGreater(self.saved_kernels(), 3)
            os.remove(other)
            os.remove("out")

    @unittest.skipIf(os.environ.get("SANITIZE"), "a sanitizer would need a longer --stop-timeout")
    def test_an_exit_waits_for_a_slow_file(self):
        os.mkfifo("slow")
        with open("slow", "r+b", buffering=0) as slow, open("out", "wb") as copy:
            os.set_blocking(slow.fileno(), False)
            run = self.start(GPUPROF, "--quiet", "-f", "-o", "slow", PROGRAM, "40000", "1000")
            ended = False
            while not ended:
                ended = run.poll() is not None
                copy.write(slow.read(65536) or b"")
                time.sleep(0.05)
        summary = self.report("out")
        self.assertTrue(summary["complete"], summary["diagnostics"])
        self.assertEqual(kernels(summary), 120000)

    def test_a_replaced_file_keeps_its_mode(self):
        for flags in [(), ("--summary-only",)]:
            open("out", "w").close()
            os.chmod("out", 0o600)
            self.assertEqual(kernels(self.record(*flags, PROGRAM, "2")), 6)
            self.assertEqual(os.stat("out").st_mode & 0o777, 0o600)

    def test_totals_are_saved_again_once_the_disk_has_room(self):
        run, pid = self.start_run("--summary-only")
        limit_files(pid, 0)
        time.sleep(1)
        stuck_at = self.saved_kernels()
        limit_files(pid, resource.RLIM_INFINITY)
        wait_until(lambda: self.saved_kernels() > stuck_at)
        run.communicate("")
        summary = self.report("out")
        self.assertTrue(summary["complete"], summary["diagnostics"])

    def test_a_file_that_cannot_be_replaced_names_the_cause(self):
        run, pid = self.start_run("--summary-only")
        wait_until(lambda: self.saved_kernels() > 3)

        def a_save_has_failed():
            # A save that was under way can leave the file larger than the limit. The note at its
            # end could then not be overwritten, as it can on a full disk.
            limit_files(pid, os.path.getsize("out"))
            return "save_failed" in codes(self.report("out"))

        wait_until(a_save_has_failed)
        limit_files(pid, 0)  # or the last save could fit, since it lacks the note
        self.assertIn("File too large", run.communicate("")[1])
        summary = self.report("out")
        self.assertNotIn("interim", codes(summary))
        self.assertIn("File too large", str(summary["diagnostics"]))

    @unittest.skipIf("thread" in os.environ.get("SANITIZE", ""),
                     "the sanitizer writes a temporary file as it starts")
    def test_a_full_temporary_folder_is_not_blamed_on_the_program(self):
        said = self.gpuprof(PROGRAM, "1", env={"TMPDIR": os.getcwd()},
                            preexec_fn=lambda: limit_files(0, 0)).stderr
        self.assertIn(f"nothing can be written in {os.getcwd()}", said)
        self.assertNotIn("saw no use", said)


if __name__ == "__main__":
    unittest.main()
