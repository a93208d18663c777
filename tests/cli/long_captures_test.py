"""A capture that is read in parts gives the answers that it gives when it is read whole."""

import collections
import contextlib
import json
import os
import pty
import re
import sqlite3
import subprocess
import tempfile
import unittest

from running import GPUPROF, PATIENT, Case, codes, program, scopes

STEPS = 10000
# Parts of 16 KB, so that the stretches between two watermarks are halved.
IN_PARTS = {"GPUPROF_ANALYSIS_BYTES": "4000000"}
CHOICES = [(), ("--start", "300ms", "--end", "320ms"), ("--start", "100ms", "--end", "450ms"),
           ("--scope", "forward"), ("--scope", "step", "--pass", "3001")]
if os.environ.get("SANITIZE"):
    del CHOICES[2:]


def setUpModule():
    global CAPTURE
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    CAPTURE = os.path.join(folder.name, "long.gpuprof")
    subprocess.run([GPUPROF, "--quiet", *PATIENT, "-o", CAPTURE, program("long_program"),
                    str(STEPS), "20"], check=True)


def unordered(rows, *keys):
    return collections.Counter(tuple(str(row.get(key)) for key in keys) for row in rows)


class LongCaptures(Case):
    def both(self, view, *flags):
        """In parts, and whole."""
        return [json.loads(self.gpuprof("report", CAPTURE, "--view", view, "--format", "json",
                                        *flags, env=env).stdout) for env in (IN_PARTS, {})]

    def test_totals(self):
        for choice in CHOICES:
            with self.subTest(choice):
                parts, whole = self.both("summary", *choice)
                self.assertTrue(whole["gpu_activities"])
                self.assertTrue(parts["complete"], parts["diagnostics"])
                for table, keys in [("gpu_activities", ("name", "calls", "total_ns", "median_ns")),
                                    ("api_calls", ("name", "calls")),
                                    ("scopes", ("path", "calls", "kernels", "busy_ns"))]:
                    self.assertEqual(unordered(parts[table], *keys), unordered(whole[table], *keys))

    def test_a_window_without_watermarks_is_read_in_parts_too(self):
        # Like one whose drain fell behind. Nothing is known to be complete while a span is open.
        self.gpuprof("--quiet", *PATIENT, "-o", "open", program("long_program"), str(STEPS), "100",
                     env={"LEAVE_A_SPAN_OPEN": "1"})
        for view, key in [("summary", "gpu_activities"), ("gpu-trace", "gpu_trace")]:
            parts, whole = (json.loads(self.gpuprof("report", "open", "--view", view, "--format",
                                                    "json", env=env).stdout)[key]
                            for env in (IN_PARTS, {}))
            keys = ("name", "calls", "total_ns", "correlation", "duration_ns", "scope")
            self.assertEqual(unordered(parts, *keys), unordered(whole, *keys))

    def test_traces(self):
        for view, keys in [("gpu-trace", ("name", "correlation", "duration_ns", "scope")),
                           ("api-trace", ("name", "correlation", "scope"))]:
            for choice in CHOICES:
                with self.subTest(view=view, choice=choice):
                    parts, whole = (one[view.replace("-", "_")] for one in self.both(view, *choice))
                    self.assertTrue(whole)
                    self.assertEqual(unordered(parts, *keys), unordered(whole, *keys))
                    for mine, theirs in zip(parts, whole):
                        self.assertAlmostEqual(mine["start_ns"], theirs["start_ns"], delta=1000)

    def test_steps(self):
        parts, whole = self.both("steps")
        self.assertEqual((parts["step_scope"], len(parts["steps"])), ("step", STEPS))
        for mine, theirs in zip(parts["steps"], whole["steps"]):
            self.assertEqual(mine["kernels"], theirs["kernels"])
            self.assertAlmostEqual(mine["duration_ns"], theirs["duration_ns"], delta=1000)

    def test_causes_come_from_a_stated_sample_or_from_the_chosen_part(self):
        for view in ["critical-path", "gaps", "advice"]:
            parts, whole = self.both(view)
            self.assertIn("sampled", codes(parts))
            self.assertNotIn("sampled", codes(whole))
        parts, whole = self.both("critical-path", *CHOICES[-1])
        self.assertNotIn("sampled", codes(parts))
        self.assertEqual(len(parts["segments"]), len(whole["segments"]))
        self.assertAlmostEqual(parts["window_ns"], whole["window_ns"], delta=1000)

    def test_a_sample_of_one_long_pass_has_all_its_stretches(self):
        one, every = (self.both("critical-path", "--scope", "run", *flags)[0]
                      for flags in [("--pass", "1"), ()])
        self.assertGreater(one["window_ns"], every["window_ns"] * 0.5)

    def test_a_sample_says_where_the_stall_lies_that_it_misses(self):
        self.gpuprof("-o", "stalled", program("long_program"), "10000", "10", "2000")
        parts = json.loads(self.gpuprof("report", "stalled", "--view", "gaps", "--format", "json",
                                        env=IN_PARTS).stdout)
        self.assertRegex(str(parts["diagnostics"]), r"misses stalls of about [12]\.\d+s")

    def test_a_filter_leaves_no_empty_scopes(self):
        for found in self.both("summary", "--scope", "warm-up"):
            self.assertEqual(list(scopes(found)), ["warm-up"])

    def test_a_diff_against_itself(self):
        parts, whole = (json.loads(self.gpuprof("diff", CAPTURE, CAPTURE, "--format", "json",
                                                env=env).stdout) for env in (IN_PARTS, {}))
        self.assertTrue(whole["rows"])
        self.assertEqual(unordered(parts["rows"], "name", "verdict"),
                         unordered(whole["rows"], "name", "verdict"))

    def test_exports(self):
        def chrome(name):
            summary = self.report(name)
            return (unordered(summary["gpu_activities"], "name", "calls", "total_ns"),
                    {path: (row["calls"], row["kernels"]) for path, row in scopes(summary).items()})

        def sqlite(name):
            with contextlib.closing(sqlite3.connect(name)) as database:
                return [database.execute(f"SELECT count(*) FROM {table}").fetchone()
                        for table in ("operations", "calls", "scopes")]

        def nvvp(name):
            return unordered(self.report(name)["gpu_activities"], "name", "calls")

        def ctf(name):
            text = self.call("babeltrace2", name).stdout
            return collections.Counter(re.findall(r"gpuprof:(?:scope|call|operation)_\w+", text))

        for read in [chrome, sqlite, nvvp, ctf]:
            for choice in CHOICES:
                with self.subTest(to=read.__name__, choice=choice):
                    found = []
                    for env in (IN_PARTS, {}):
                        name = read.__name__
                        self.gpuprof("export", CAPTURE, "--to", name, "-o", name, *choice, env=env)
                        found.append(read(name))
                    self.assertTrue(found[1])
                    self.assertEqual(found[0], found[1])

    def test_a_page_of_a_slice_is_made_and_what_cannot_fit_is_refused(self):
        self.gpuprof("export", CAPTURE, "-o", "slice.html", *CHOICES[1], env=IN_PARTS)
        self.assertGreater(os.path.getsize("slice.html"), 0)
        self.gpuprof(*PATIENT, "-o", "dense", program("long_program"), "30000", "50")
        for command in [("export", "dense", "-o", "all.html"),
                        ("report", "dense", "--view", "gpu-trace", "--sort", "time")]:
            said = self.gpuprof(*command, env=IN_PARTS, status=2).stderr
            self.assertIn("--start and --end", said)
        self.assertFalse(os.path.exists("all.html"))

    def test_a_choice_that_is_not_there_is_refused(self):
        for choice, words in [(("--scope", "step", "--pass", "10001"), "10000"),
                              (("--scope", "nothing"), "nothing"), (("--start", "900s"), "900")]:
            for view in ["summary", "gpu-trace", "advice"]:
                done = self.gpuprof("report", CAPTURE, "--view", view, *choice, env=IN_PARTS,
                                    status=2)
                self.assertIn(words, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_slow_reading_shows_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        report = subprocess.Popen([GPUPROF, "report", "/dev/stdin"], stdin=subprocess.PIPE,
                                  stdout=subprocess.DEVNULL, stderr=theirs,
                                  env=dict(os.environ, TERM="xterm"))
        os.close(theirs)
        self.call("sh", "-c", f"(head -c 300000; sleep 0.5; cat) <{CAPTURE} >&$0",
                  str(report.stdin.fileno()), pass_fds=[report.stdin.fileno()])
        report.communicate()
        self.assertIn(b"gpuprof: reading", os.read(ours, 4096))


if __name__ == "__main__":
    unittest.main()
