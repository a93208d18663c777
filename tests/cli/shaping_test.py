"""The flags that shape a report, and text on a terminal."""

import contextlib
import os
import pty
import subprocess
import termios
import unittest

from running import GPUPROF, Case, recording_of, sampled

TRAIN = recording_of("train_operators")
COUNTERS = recording_of("train_counters")


def on_terminal(columns, *arguments):
    """The lines that the command prints on a terminal of that width."""
    master, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, columns))
    with subprocess.Popen([GPUPROF, *arguments], stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        output = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO
            while chunk := os.read(master, 1 << 16):
                output += chunk
    os.close(master)
    assert process.returncode == 0, output
    return output.decode().splitlines()


class Terminal(Case):
    def test_every_view_fits(self):
        listing = self.gpuprof("report", TRAIN, "--view", "?", status=2).stderr
        for view in sampled(listing.strip().split("choose from ")[1].split(", ")):
            file = COUNTERS if view in ("roofline", "top-down", "counters") else TRAIN
            for columns in (120, 80):
                with self.subTest(view=view, columns=columns):
                    lines = on_terminal(columns, "report", file, "--view", view)
                    self.assertLessEqual(len(max(lines, key=len)), columns, max(lines, key=len))

    def test_a_narrow_name_stays_readable(self):
        text = self.gpuprof("report", COUNTERS, "--view", "gpu-trace", "--width", "80").stdout
        self.assertNotIn("……", text)
        self.assertRegex(text, r"elementw\w*…<CUDAF\w*…> \[\d+\] \(untimed\)")

    def test_a_comparison_fits(self):
        self.assertLessEqual(max(map(len, on_terminal(120, "diff", TRAIN, TRAIN))), 120)

    def test_the_heaviest_kernels_are_told_apart_and_omissions_are_stated(self):
        lines = on_terminal(120, "report", TRAIN, "--top", "10", "--summary-rows", "gpu")
        names = [line[lines[0].index("Name"):] for line in lines[1:11]]
        self.assertEqual(len(set(names)), 10)
        self.assertIn("vectorized_elementwise_kernel<bfloat16_copy_kernel_cuda>", names)
        self.assertRegex(" ".join(lines), "more rows are left out.*names are shortened")

    def test_a_pipe_has_full_names_and_every_row(self):
        text = self.gpuprof("report", TRAIN).stdout
        for row in self.report(TRAIN)["gpu_activities"]:
            self.assertIn(row["name"], text)
        self.assertEqual(on_terminal(120, "report", TRAIN, "--width", "0"), text.splitlines())
        self.assertNotIn("at::native", self.gpuprof("report", TRAIN, "--names", "short").stdout)


class Flags(Case):
    def test_a_time_or_a_scope_gives_the_same_work_in_every_view(self):
        trace = self.report(TRAIN, view="gpu-trace")["gpu_trace"]
        for flags, is_wanted in [
                (["--scope", "step/backward"], lambda row: row["scope"][1:2] == ["backward"]),
                (["--start", "20ms", "--end", "30ms"],
                 lambda row: 20e6 - row["duration_ns"] < row["start_ns"] < 30e6)]:
            wanted = list(filter(is_wanted, trace))
            self.assertTrue(0 < len(wanted) < len(trace))
            self.assertEqual(self.report(TRAIN, *flags, view="gpu-trace")["gpu_trace"], wanted)
            rows = self.report(TRAIN, *flags)["gpu_activities"]
            self.assertEqual(sum(row["total_ns"] for row in rows),
                             sum(row["duration_ns"] for row in wanted))
        self.assertEqual(self.report(TRAIN, "--start", "20ms", "--end", "30ms",
                                     view="critical-path")["window_ns"], 10000000)

    def test_every_view_states_the_cost_of_the_part_that_it_shows(self):
        def cost(*flags):
            return self.gpuprof("report", TRAIN, *flags).stdout.splitlines()[-1]

        self.assertNotEqual(cost("--start", "30ms"), cost())
        for view in ["steps", "gaps", "advice", "critical-path", "roofline", "scopes"]:
            self.assertEqual(cost("--view", view, "--start", "30ms"), cost("--start", "30ms"), view)
        self.assertEqual(cost("--view", "gaps", "--scope", "backward"), cost("--scope", "backward"))
        self.assertEqual(cost("--view", "steps", "--scope", "step"), cost())

    def test_sorting(self):
        for view, array, key, column in [("summary", "gpu_activities", "calls", "calls"),
                                         ("summary", "api_calls", "max", "max_ns"),
                                         ("gpu-trace", "gpu_trace", "time", "duration_ns"),
                                         ("steps", "steps", "time", "duration_ns")]:
            values = [row[column] for row in self.report(TRAIN, "--sort", key, view=view)[array]]
            self.assertEqual(values, sorted(values, reverse=True))

    def test_depth_keeps_the_totals_of_what_it_lists(self):
        whole = self.report(TRAIN, view="scopes")["scopes"]
        self.assertEqual(self.report(TRAIN, "--depth", "2", view="scopes")["scopes"],
                         [row for row in whole if len(row["path"]) <= 2])

    def test_a_flag_that_cannot_be_honoured_is_refused(self):
        for flags, words in [(["--view", "gaps", "--flat"], "goes with the view scopes"),
                             (["--sort", "size"], "choose from time, calls"),
                             (["--flat", "--depth", "1"], "a flat list has none"),
                             (["--names", "short", "--format", "json"], "keep full names"),
                             (["--csv", "--json"], "--csv and --json contradict"),
                             (["--json", "--format", "csv"], "--format and --json contradict"),
                             (["--scope", "absent"], "absent"),
                             (["--start", "1s"], "lasts only")]:
            self.assertIn(words, self.gpuprof("report", TRAIN, *flags, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
