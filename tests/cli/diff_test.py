"""gpuprof diff, on captures and benchmark files from a real GPU."""

import json
import os
import subprocess
import unittest

from running import GPUPROF, Case

DATA = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "data")
BASE, UNCHANGED, PLANTED = (f"{DATA}/gate-{name}.gpuprof"
                            for name in ["base", "unchanged", "planted"])


class Diff(Case):
    def test_the_exit_statuses(self):
        self.assertIn("Passed", self.gpuprof("diff", BASE, UNCHANGED).stdout)
        self.assertIn("Regression: 1 row", self.gpuprof("diff", BASE, PLANTED, status=1).stdout)
        self.assertIn("faster", self.gpuprof("diff", PLANTED, BASE).stdout)
        for flags, status in [(["--fail-over", "9%"], 3), (["--fail-over=20%"], 0),
                              (["--fail-over", "off", "--fail-on", "launches,syncs"], 0),
                              (["--ignore-under", "3us"], 0), (["--run-noise", "10%"], 3),
                              (["--ignore", "brief"], 0), (["--only", "br*"], 1)]:
            self.gpuprof("diff", *flags, BASE, PLANTED, status=status)

    def test_a_variable_sets_an_option_and_a_flag_overrides_it(self):
        lenient = {"GPUPROF_FAIL_OVER": "20%"}
        self.gpuprof("diff", BASE, PLANTED, env=lenient)
        self.gpuprof("diff", BASE, PLANTED, "--fail-over", "5%", env=lenient, status=1)
        self.assertIn("GPUPROF_FAIL_OVER: ", self.gpuprof(
            "diff", BASE, PLANTED, env={"GPUPROF_FAIL_OVER": "5"}, status=2).stderr)

    def test_json_and_markdown(self):
        found = json.loads(self.gpuprof("diff", BASE, PLANTED, "--format", "json", status=1).stdout)
        row = found["rows"][0]
        self.assertEqual((row["name"], row["type"], row["verdict"], row["base"]["samples"]),
                         ("brief(float*, int)", "kernel", "slower", 30))
        summary = {one["name"]: one for one in self.report(BASE)["gpu_activities"]}
        self.assertEqual(row["base"]["median_ns"], summary[row["name"]]["median_ns"])

        text = self.gpuprof("diff", BASE, PLANTED, "--format", "markdown", status=1).stdout
        table = [line for line in text.splitlines() if line.startswith("|")]
        self.assertEqual({line.count("|") for line in table}, {12})
        self.assertRegex(table[2], r"^\| \*\*slower\*\* .* `brief\(float\*, int\)` \|$")

    def test_json_is_short_for_its_format(self):
        self.assertEqual(self.gpuprof("diff", BASE, UNCHANGED, "--json").stdout,
                         self.gpuprof("diff", BASE, UNCHANGED, "--format", "json").stdout)

    def test_top_limits_what_is_shown_and_not_what_is_judged(self):
        def shown(*flags):
            return self.gpuprof("diff", BASE, PLANTED, *flags, status=1).stdout

        rows = len(shown().split("\n\n")[0].splitlines()) - 1
        self.assertEqual(len(shown("--top", "2").split("\n\n")[0].splitlines()), 3)
        for name in "table", "markdown", "html":
            text = shown("--top", "1", "--format", name)
            self.assertIn(f"{rows - 1} more rows are left out.", text)
            self.assertIn("brief", text)
            self.assertNotIn("compute", text)
        self.assertEqual(shown("--top", "0"), shown())
        self.assertEqual(shown("--top", "1", "--json"), shown("--json"))

    def test_either_kind_can_come_through_a_pipe(self):
        for base, new in [(BASE, PLANTED),
                          (f"{DATA}/benchmark-1.json", f"{DATA}/benchmark-1-planted.json")]:
            with open(base, "rb") as file:
                done = subprocess.run([GPUPROF, "diff", "-", new], input=file.read(),
                                      capture_output=True)
            self.assertEqual(done.stdout.decode(), self.gpuprof("diff", base, new, status=1).stdout)

    def test_bad_usage_is_named(self):
        for arguments, words in [([BASE], "NEW"), ([BASE, "absent"], "absent"),
                                 (["-", "-"], "only one side"),
                                 ([BASE, BASE, "--fail-over", "5"], "such as 5%"),
                                 ([BASE, BASE, "--fail-over=-5%"], "-5%"),
                                 ([BASE, BASE, "--fail-over", "nan%"], "nan%"),
                                 ([BASE, BASE, "--ignore-under", "5%"], "--ignore-under"),
                                 ([BASE, BASE, "--fail-on", "time"], "launches"),
                                 ([BASE, BASE, "--top", "few"], "--top"),
                                 ([BASE, BASE, "--json", "--format", "html"], "--json"),
                                 ([BASE, BASE, "--format", "csv"], "markdown")]:
            self.assertIn(words, self.gpuprof("diff", *arguments, status=2).stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2)
