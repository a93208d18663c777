"""gpuprof export: its flags, its failures, and the roofline's picture."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import unittest
from xml.etree import ElementTree

from exporting import ExportCase, capture
from running import GPUPROF

FORMATS = ["html", "perfetto", "chrome", "ctf", "nvvp", "sqlite", "svg"]
SVG = "{http://www.w3.org/2000/svg}"


def contents():
    found = {}
    for folder, _, names in os.walk("."):
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                found[folder, name] = file.read()
    return found


def fill_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))


class CommandTest(ExportCase):
    def refuses(self, *arguments, says, **options):
        before = contents(), os.listdir(".")
        self.assertIn(says, self.gpuprof("export", *arguments, status=2, **options).stderr)
        self.assertEqual((contents(), os.listdir(".")), before)

    def test_a_failed_export_leaves_what_was_there(self):
        for to in FORMATS:
            with self.subTest(to=to):
                target = "--to", to, "-o", self.export("rank0", to, out=to)
                self.refuses(capture("simulated"), *target, says="cannot write",
                             preexec_fn=fill_disk)
                self.refuses(capture("simulated"), *target, "--scope", "absent", says="absent")
                self.refuses("missing.gpuprof", *target, says="missing.gpuprof")
                self.refuses(capture("rank0"), "--to", to, "-o", "no/such/x", says="no/such/x")

    def test_bad_usage_is_named(self):
        shutil.copy(capture("tangled"), "in")
        for says, *flags in [
                ("one of the files", "--to", "html", "-o", "./in"),
                ("does not tell the format", "-o", "x.txt"),
                ("pdf", "--to", "pdf", "-o", "x"),
                ("not compressed", "--to", "chrome", "-o", "x.json.gz"),
                ("with its unit", "-o", "x.html", "--start", "5"),
                ("with its unit", "-o", "x.html", "--end=-1us"),
                ("before the end", "-o", "x.html", "--start", "2us", "--end", "1us"),
                ("lasts only 6.0000us", "-o", "x.html", "--start", "1s"),
                ("no event lies", "-o", "x.html", "--scope", "brief", "--start", "2us"),
                ("together with its scope", "-o", "x.html", "--pass", "1"),
                ("cannot be cut to a time", "-o", "x.svg", "--end", "1us"),
                ("--hta goes with", "-o", "x.html", "--hta"),
                ("standard output", "--to", "sqlite", "-o", "-"),
                ("no timed device work", "-o", "x.csv", "--scope", "helper")]:
            with self.subTest(flags=flags):
                self.refuses("in", *flags, says=says)

    def test_pipes(self):
        with open(capture("rank0")) as source:
            text = self.gpuprof("export", "-", "--to", "chrome", "-o", "-", stdin=source).stdout
        with open(self.export("rank0", "chrome")) as file:
            self.assertEqual(text, file.read())

    def test_losses_are_told_and_a_whole_profile_is_quiet(self):
        for to in set(FORMATS) - {"svg"}:
            self.export("tangled", to, out=to)
            self.assertIn("[core: pending]", self.done.stderr)
            self.export("rank0", to, out=to)
            self.assertEqual(self.done.stdout + self.done.stderr, "")
        self.export("tangled", "svg")
        self.assertIn("[core: pending]", self.done.stderr)

    def test_profiles_without_events_export(self):
        for to in set(FORMATS) - {"nvvp"}:
            self.assertTrue(os.path.exists(self.export("empty", to, out=to)))

    def test_a_terminal_gets_progress_which_is_then_wiped(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([GPUPROF, "export", capture("rank0"), "-o", "x.json"], stderr=theirs,
                       env=dict(os.environ, TERM="xterm"), check=True)
        os.write(theirs, b"done")
        shown = b""
        while not shown.endswith(b"done"):
            shown += os.read(ours, 4096)
        self.assertIn(b"% of 3 events", shown)
        self.assertTrue(shown.endswith(b"\r\x1b[Kdone"))

    def test_the_rooflines_points_lie_where_its_axes_say(self):
        root = ElementTree.parse(self.export("counted", "svg")).getroot()
        texts = {text.text: text for text in root.iter(SVG + "text")}
        for roof in "DRAM 100.0 GB/s", "L2 400.0 GB/s", "L1 2.000 TB/s", "fp32 1.000 TFLOP/s":
            self.assertIn(roof, texts)
        x = {label: float(texts[label].get("x")) for label in ("0.1", "100")}
        y = {label: float(texts[label].get("y")) - 4 for label in ("10 G", "100 G")}
        point = root.find(".//*[@data-kernel='stream']")
        marks = [path.get("d")[1:].split("m")[0].split() for path in point.iter(SVG + "path")]
        for (across, up), expected in zip(marks, [1e5 / 1e6, 1e5 / 1.2e6, 1e5 / 2e6], strict=True):
            intensity = 0.1 * 1000 ** ((float(across) - x["0.1"]) / (x["100"] - x["0.1"]))
            rate = 1e10 * 10 ** ((float(up) - y["10 G"]) / (y["100 G"] - y["10 G"]))
            self.assertAlmostEqual(intensity / expected, 1, delta=0.01)
            self.assertAlmostEqual(rate / (1e5 / 12e-6), 1, delta=0.01)

    def test_names_stay_text_in_the_roofline(self):
        root = ElementTree.parse(self.export("names", "svg", "--ceiling", "dram=1T")).getroot()
        self.assertEqual({node.tag[len(SVG):] for node in root.iter()},
                         {"svg", "style", "g", "text", "line", "path", "title"})
        self.assertIn("</script><img src=x onerror=alert(1)>", root.itertext())

    def test_an_empty_roofline_says_how_to_fill_it(self):
        root = ElementTree.parse(self.export("rank0", "svg")).getroot()
        self.assertIn("GPUPROF_WORK", "".join(root.itertext()))
        self.assertIn("empty", self.done.stderr)


if __name__ == "__main__":
    unittest.main()
