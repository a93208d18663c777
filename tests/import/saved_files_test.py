"""Files as people really have them, and files that must be refused."""

import csv
import gzip
import io
import re
import unittest

from importing import ImportCase, sample, text_of, write
from running import GPUPROF, codes, sampled

TABLES = ["nvprof.csv", "77_kernel_trace.csv", "77_memory_copy_trace.csv", "cuda_profile_0.log"]
TEXTS = TABLES + ["opencl_profile_0.log", "kineto.json", "rocprofv3.json"]


def resaved(text, change=lambda row: row, **dialect):
    """As a spreadsheet would: every line becomes a row of the same width."""
    rows = list(csv.reader(io.StringIO(text)))
    width = max(map(len, rows))
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(
        (row if row[0].startswith(("==", "#")) else change(row + [""] * (width - len(row))))
        + [""] * (width - len(row) if row[0].startswith(("==", "#")) else 0) for row in rows)
    return out.getvalue()


def german(row):
    def cell(text):
        number = re.fullmatch(r"(\d+)\.(\d+)", text)
        return f"{int(number[1]):,}".replace(",", ".") + "," + number[2] if number else text
    return [cell(text) for text in row]


class SameResult(ImportCase):
    def check(self, names, *changes):
        for name in sampled(names):
            expected = self.operations(sample(name))
            for number, change in enumerate(changes):
                with self.subTest(name=name, change=number):
                    self.assertEqual(self.operations(write("trace", change(text_of(name)))),
                                     expected)

    def test_encodings_line_ends_and_compression(self):
        self.check(
            TEXTS,
            lambda text: "\ufeff" + text.replace("\n", "\r\n"),
            lambda text: text.replace("\n", "\r"),
            lambda text: text.rstrip("\n"),
            lambda text: text.replace("\n", "\n\n  \n"),
            lambda text: text.encode("utf-16"),
            lambda text: gzip.compress(("\ufeff" + text).encode("utf-16-be")),
            lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode())
            + bytes(9))

    def test_a_programs_output_around_the_table(self):
        self.check(TABLES,
                   lambda text: '[Vector addition of 5 elements]\n1,2,3\n"open\n' + text,
                   lambda text: '{"loss": 0.5}\n' + "step 1, 2\n" * 20000 + "==1== NVPROF\n" + text,
                   lambda text: text + "Test PASSED, goodbye\nAll done")
        self.assertIn("left_out", codes(self.report("trace")))

    def test_spreadsheets(self):
        self.check(
            TABLES, resaved,
            lambda text: resaved(text, lambda row: row[::-1]),
            lambda text: resaved(text, quoting=csv.QUOTE_ALL) + ",,,,\n",
            lambda text: resaved(text, delimiter="\t"),
            lambda text: "sep=;\n" + resaved(text, german, delimiter=";"),
            lambda text: resaved(text, german))

    def test_any_units(self):
        def in_units(text, start, start_factor, duration, duration_factor):
            def change(row):
                if row[0] == "ms":
                    return [start, duration] + row[2:]
                if row[0] == "Start":
                    return row
                return [f"{float(row[0]) * start_factor:.9f}",
                        f"{float(row[1]) * duration_factor:.9f}"] + row[2:]
            return resaved(text, change)
        self.check(["nvprof.csv"],
                   lambda text: in_units(text, "s", 1e-3, "ns", 1e3),
                   lambda text: in_units(text, "\xb5s", 1e3, "ms", 1e-3),
                   lambda text: text.replace(",KB,B,MB,", ",B,B,KB,").replace(
                       "1.250000", "1280").replace("1.500000", "1536"))


class Refusals(ImportCase):
    def test_cut_files(self):
        self.refuses(text_of("nvprof.csv")[:-30], "line 12", "cut short")
        self.refuses(text_of("77_memory_copy_trace.csv")[:-4], "line 2", "cut short")
        self.refuses(text_of("opencl_profile_0.log")[:-5], "line 6", "cut short")
        kernels = text_of("77_kernel_trace.csv")
        for start in ('"KERNEL_DISPATCH","Agent 4",', "KERNEL_DISPATCH,Agent 4,", "KERN"):
            self.refuses(kernels + start, "line 3", "cut short")
        self.refuses(kernels + kernels.splitlines()[1][:-1], "line 3", "cut short")
        self.refuses("Start,Duration,Stream,Name\nms,us,,\n1,5,7,[CUDA mem", "line 3", "cut short")
        for start in ("blur,13", "bl", "method="):
            self.refuses("method,gputime,cputime\nk,1.000,2.000\n" + start, "line 3", "cut short")
        self.refuses(text_of("kineto.json")[:700], "line 6", "cut short")
        self.refuses(gzip.compress(text_of("nvprof.csv").encode())[:-20], "cut short", "gzip")
        packed = bytearray(gzip.compress(text_of("kineto.json").encode()))
        packed[-6] ^= 1
        self.refuses(packed, "damaged near byte")

    def test_a_cut_anywhere_is_refused_or_loses_only_whole_rows(self):
        text = text_of("77_kernel_trace.csv") + text_of("77_memory_copy_trace.csv")
        for size in list(range(300, 440, 7)) + list(range(len(text) - 110, len(text) - 1, 3)):
            done = self.start(GPUPROF, "report", write("trace", text[:size]), "--format", "csv")
            out = done.communicate()[0]
            with self.subTest(size=size):
                self.assertIn(done.returncode, (0, 2))
                self.assertNotIn("memcpy", out)

    def test_ambiguous_files(self):
        head = "Start;Duration;Name;Stream\nms;us;;\n"
        self.refuses(head + "1.234;5;k;7\n", "line 3", "Start", '"1.234"', "decimals or thousands")
        self.refuses(head + "1,5;2.5;k;7\n", "line 3", "Duration", "decimal mark")
        self.assertEqual(self.report(write("trace",
                                           head + "1.234;5;k;7\n1.235,5;5;k;7\n"))["duration_ns"],
                         1505000)
        self.refuses(head + "215.481.427;8.256.000;k;7\n", "line 3", "decimals or thousands")
        self.refuses(head + "######;8,5;k;7\n", "line 3", "not a number")
        self.refuses("Start,Duration,Name\n1,5,k\n", "line 2", "row of units")
        self.refuses("Start,Duration,Name\nmin,us,\n", "line 2", '"min"')
        self.refuses("Start,Duration,Name,Start\nms,us,,\n", "two columns")
        self.refuses("Start,Duration,Name\nms,us,\n1,5,2,5,k\n", "line 3", "5 cells")
        self.refuses(text_of("77_kernel_trace.csv").replace("9007199254760993", "9.0072E+15"),
                     "line 2", "lost its last digits")
        self.refuses(text_of("kineto.json").replace('"dur": 20,', '"dur": "soon",'), "line 4",
                     '"soon"')

    def test_foreign_files(self):
        for content, words in [
                (b"", "is empty"), (b"\x7fELF\x02\x01\x01\0\0", "not a gpuprof capture"),
                ("a,b\n1,2\n", "no header"), ('{"a": 1}', "not a trace"),
                ("{nonsense}", "not valid JSON"),
                ('[{"ph": "X", "cat": "v8", "ts": 1, "dur": 1}]', "without any of Kineto's"),
                ('"Type","Time(%)","Time","Calls"\n', "--print-gpu-trace"),
                ("   Start  Duration   Grid Size\n", "--csv"),
                ("Start (ns),Duration (ns),Name\n", "nsys export"),
                (b"PK\x03\x04", "zip"), (b"\x28\xb5\x2f\xfd", "zstd"),
                (text_of("../benchmark-1.json"), "gpuprof diff")]:
            self.refuses(content, words)
        self.refuses(b"\x01\x02", "nsys export --type sqlite", name="report.nsys-rep")

    def test_limits(self):
        self.refuses("[" * 200, "128 levels")
        self.refuses(gzip.compress(b'{"a": "' + b"x" * (17 << 20), 1), "16 MiB")
        self.refuses(gzip.compress(b"Start,Duration,Name\nms,us,\n" + b"1" * (2 << 20)), "line 3",
                     "1 MiB")
        self.refuses(gzip.compress(b"SQLite format 3\0" + bytes(70 << 20)), "500 times")
        with open("huge", "wb") as file:
            file.truncate(65 << 30)
        self.assertIn("64 GiB", self.gpuprof("report", "huge", status=2).stderr)


class NeverMisread(ImportCase):
    def test_a_row_with_any_cell_missing_or_added_is_refused_by_its_line(self):
        for name, line in (("nvprof.csv", 8), ("77_kernel_trace.csv", 2),
                           ("77_hip_api_trace.csv", 3), ("77_memory_copy_trace.csv", 2)):
            lines = text_of(name).replace(", float*", "").splitlines()
            cells = lines[line - 1].split(",")
            rows = [cells[:at] + cells[at + 1:] for at in range(len(cells))]
            rows += [cells[:at] + ["1"] + cells[at:] for at in range(len(cells) + 1)]
            rows += [cells[:2]] if line > 2 else []
            for row in rows:
                with self.subTest(name=name, row=row):
                    damaged = lines[:line - 1] + [",".join(row)] + lines[line:]
                    self.refuses("\n".join(damaged) + "\n", f"line {line}:", f"{len(row)} cells")

    def test_a_row_of_totals_is_not_a_call(self):
        calls = text_of("rocpd_regions_trace.csv")
        self.refuses(calls + "Total,,,310,310,7,4120,4650\n", "line 6:", "Domain is empty")
        self.refuses(text_of("77_hip_api_trace.csv") + "Total,,231,231,9,30,40\n",
                     "line 5:", "Function is empty")

    def test_spaces_around_a_name_do_not_split_its_row(self):
        text = text_of("nvprof.csv")
        kernel = next(line for line in text.splitlines() if '"blur(' in line)
        text += kernel.replace('"blur(', '" blur(').replace('*)"', '*)  "') + "\n"
        first = self.report(write("spaces.csv", text))["gpu_activities"][0]
        self.assertEqual((first["name"], first["calls"]), ("blur(float const *, float*)", 2))

    def test_formats_that_are_not_read_are_named(self):
        event = '{"traceEvents": [{"ph": "%s", "ts": 1, "dur": 1, %s}]}'
        for content, tool, remedy in [
                ('"Index","KernelName","gpu-id","queue-id"\n', "rocprof 1", "rocprofv3"),
                ('"Name","Calls","TotalDurationNs","AverageNs"\n', "rocprof 1", "rocprofv3"),
                (event % ("X", '"args": {"BeginNs": "1000"}'), "rocprof 1", "rocprofv3"),
                ("Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp\n", "or 2", "rocprofv3"),
                ("Domain,Function,Start_Timestamp,End_Timestamp\nHIP_API_DOMAIN,hipFree,1,2\n",
                 "or 2", "rocprofv3"),
                ('[{"children": [], "frame": {"name": "ROOT"}}, {}]', "Proton", "gpuprof run"),
                (event % ("X", '"cat": "kernel", "args": {"call_stack": ["ROOT"]}'),
                 "Proton", "gpuprof run"),
                (b"\n\x85\x02\x12\t/host:CPU\x1a\x00", "xplane", "gpuprof run"),
                (event % ("M", '"args": {"name": "/host:CPU"}'), "XLA", "gpuprof run"),
                ('"ID","Process ID","Kernel Name","Metric Name"\n', "Nsight Compute", "nsys"),
                ('<?xml version="1.0"?>\n<session version="2">\n', "Visual Profiler", "nvprof -o")]:
            with self.subTest(content):
                self.refuses(content, tool, remedy)


if __name__ == "__main__":
    unittest.main()
