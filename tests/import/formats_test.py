"""Each format's fields, on small traces whose values are known."""

import glob
import gzip
import json
import os
import shutil
import sqlite3
import unittest

from importing import ImportCase, pick, sample, text_of, totals, write
from running import codes, scopes


def database(name="trace", more=""):
    connection = sqlite3.connect(name)
    connection.executescript(text_of("nsight.sql") + more)
    connection.close()
    with open(name, "rb") as file:
        return file.read()


def kineto(*events):
    return json.dumps({"traceEvents": [dict({"ph": "X", "pid": 1, "tid": 1}, **one)
                                       for one in events]})


class Kineto(ImportCase):
    def test_nanoseconds_stay_exact_at_the_size_of_an_epoch(self):
        found = self.operations(sample("kineto.json"))
        self.assertEqual(
            pick(found, "name", "start_ns", "duration_ns", "stream", "scope", "grid", "bytes"),
            [("add", 8001, 100003, 20, ["ProfilerStep", "aten::add"], [4096, 1, 1], None),
             ("[CUDA memcpy DtoH]", 110004, 200, 21, ["ProfilerStep"], None, 4)])
        self.assertEqual(found[1]["destination_memory"], "pinned")

    def test_waits_devices_threads_and_ranks(self):
        trace = sample("kineto.json")
        segments = self.path(trace)["segments"]
        self.assertEqual(pick(segments[4:8], "kind", "duration_ns", "inferred"),
                         [("kernel", 100003, False), ("stream_wait", 2000, False),
                          ("copy", 200, False), ("api_call", 4796, False)])
        self.assertIn(("low_occupancy",),
                      pick(self.report(trace, view="advice")["findings"], "code"))
        self.assertEqual(self.report(trace, view="api-trace")["api_trace"][0]["thread_name"],
                         "main")
        self.assertEqual(self.report(trace, view="ranks")["ranks"][0]["rank"], 1)

    def test_what_printf_does_to_json(self):
        text = text_of("kineto.json").replace("0.02", "inf").encode()
        text = text.replace(b'"name": "add"', b'"name": "a\x01\xff\\d \\"nan\\" \xc3\xa9"')
        self.assertEqual(self.operations(write("trace", text))[0]["name"],
                         'a\x01\ufffd\\d "nan" \xe9')

    def test_a_bare_array_and_times_of_zero(self):
        events = json.loads(kineto({"cat": "kernel", "name": "lost", "ts": 0, "dur": 0},
                                   {"cat": "kernel", "name": "k", "ts": 1.7e15, "dur": 2},
                                   {"cat": "kernel", "name": "back", "ts": 1.7e15, "dur": -2}))
        summary = self.report(write("trace", json.dumps(events["traceEvents"])))
        self.assertEqual((summary["duration_ns"], summary["completeness"]["invalid"]), (2000, 2))
        first = kineto({"cat": "kernel", "name": "k", "ts": 0, "dur": 2},
                       {"cat": "kernel", "name": "k", "ts": 5, "dur": 2})
        self.assertEqual(pick(self.operations(write("trace", first)), "start_ns"), [(0,), (5000,)])

    def test_scopes_that_do_not_quite_nest(self):
        summary = self.report(write("trace", kineto(
            *({"cat": "cpu_op", "name": name, "ts": start, "dur": length} for name, start, length in
              [("a", 10, 100), ("rounded", 50, 61), ("next", 109, 50), ("astride", 150, 50)]))))
        self.assertEqual({name: row["host_ns"] for name, row in scopes(summary).items()},
                         {"a": 99000, "a/rounded": 59000, "next": 50000, "next/astride": 50000})
        self.assertIn("scopes_overlap", codes(summary))


class Nsight(ImportCase):
    def test_each_process_keeps_its_ids_and_devices(self):
        database()
        self.assertEqual(pick(self.operations("trace"), "name", "duration_ns", "scope"),
                         [("add(float*)", 100, ["first"]), ("add(float*)", 30, ["second"])])
        summary = self.report("trace")
        self.assertEqual(pick(summary["devices"], "name", "compute_units"),
                         [("GPU B", 108), ("GPU A", 132)])
        self.assertEqual(pick(self.path("trace")["segments"][3:5], "name", "inferred"),
                         [("add(float*)", False), ("cudaEventSynchronize", False)])
        self.assertEqual(pick(self.report("trace", view="ranks")["ranks"], "process"),
                         [(10,), (11,)])

    def test_gzipped_piped_and_oddly_named(self):
        content = database("a?b#c%20")
        os.mkdir("tmp")
        expected = self.operations("a?b#c%20")
        with open(write("packed", gzip.compress(content)), "rb") as file:
            done = self.gpuprof("report", "-", "--view", "gpu-trace", "--format", "json",
                                stdin=file, env={"TMPDIR": "tmp"})
        self.assertEqual(json.loads(done.stdout)["gpu_trace"], expected)
        self.assertEqual(os.listdir("tmp"), [])

    def test_cut_damaged_and_foreign_databases(self):
        content = database("good")
        self.refuses(content[:-600], "cut short", str(len(content)))
        self.refuses(content[:1024] + b"\xff" * (len(content) - 1024), "damaged in table")
        self.refuses(database("a", "DROP TABLE StringIds;"), "no table StringIds")
        self.refuses(database("b", "ALTER TABLE StringIds RENAME TO OPS;"), "rocprof 1")
        self.refuses(database("c", "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = 'soon';"),
                     "column end of table CUPTI_ACTIVITY_KIND_KERNEL, row 1")

    def test_computed_columns_cannot_fill_memory(self):
        self.refuses(database("a", """DROP TABLE StringIds;
            CREATE TABLE StringIds (id, value AS (hex(zeroblob(1000))));
            INSERT INTO StringIds (id) VALUES (1)""" + ", (1)" * 200), "more text than it stores")

    def test_a_view_is_never_run(self):
        database(more="""CREATE VIEW CUPTI_ACTIVITY_KIND_MEMSET AS
                         WITH RECURSIVE endless(start, end)
                         AS (SELECT 1, 2 UNION ALL SELECT start, end FROM endless)
                         SELECT * FROM endless;""")
        self.assertEqual(totals(self.report("trace")), {"kernel": (2, 130)})


class Rocprof(ImportCase):
    KEYS = ("name", "start_ns", "duration_ns", "device", "stream", "scope", "grid", "registers")
    EXPECTED = [("[HIP memcpy HtoD]", 5000, 5000, 2, 5, ["blur"], None, None),
                ("blur(float const*, float*)", 20000, 100001, 2, 5, ["blur"], [16, 2, 1], 16)]

    def test_a_processs_files_are_joined_in_any_order(self):
        for order in (False, True):
            files = sorted(glob.glob(sample("77_*")), reverse=order)
            self.assertEqual(pick(self.operations(*files), *self.KEYS), self.EXPECTED)
            found = self.path(*files)
            self.assertEqual((found["window_ns"], found["bound"]), (123001, "kernel"))
            self.assertEqual(found["devices"][0]["name"], "AMD Instinct MI300X")

    def test_json_in_any_order_of_keys(self):
        tree = json.loads(text_of("rocprofv3.json"))
        for text in (json.dumps(tree), json.dumps(tree, sort_keys=True)):
            found = self.operations(write("trace", text))
            self.assertEqual(pick(found, *self.KEYS), self.EXPECTED)
            self.assertEqual((found[0]["bytes"], found[1]["counters"]), (8000, {"SQ_WAVES": 32}))
        tree["rocprofiler-sdk-tool"] *= 2
        self.assertEqual(totals(self.report(write("trace", json.dumps(tree))))["kernel"],
                         (2, 200002))

    def test_counters_without_times_join_their_dispatch(self):
        write("77_counter_collection.csv",
              "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value\n"
              + "1,2,blur,SQ_WAVES,16\n" * 2)
        shutil.copy(sample("77_kernel_trace.csv"), ".")
        for order in (False, True):
            self.assertEqual(
                pick(self.operations(*sorted(glob.glob("77_*"), reverse=order)), "duration_ns",
                     "counters"),
                [(100001, {"SQ_WAVES": 32})])

    def test_a_range_whose_text_has_two_lines(self):
        text = text_of("77_marker_api_trace.csv").replace("blur", "one\ntwo")
        self.assertEqual(list(scopes(self.report(write("trace", text)))), ["one\ntwo"])

    def test_one_file_says_what_it_lacks(self):
        summary = self.report(sample("77_memory_copy_trace.csv"))
        self.assertIsNone(summary["gpu_activities"][0]["bytes"])
        self.assertEqual(codes(summary), ["imported", "no_host_calls"])
        self.assertIn("sizes of copies", summary["diagnostics"][0]["message"])
        self.refuses(text_of("77_agent_info.csv"), "together with")

    def test_diff_takes_a_folder_of_one_process_as_one_run(self):
        os.mkdir("run")
        for name in glob.glob(sample("77_*")):
            shutil.copy(name, "run")
        for name in ("77_domain_stats.csv", "77_memory_allocation_trace.csv", "results.csv"):
            write("run/" + name, "Name,Calls\n")
        self.assertIn("left_out", codes(self.report(*sorted(glob.glob("run/77_*"), reverse=True))))
        done = self.gpuprof("diff", "run", sample("rocprofv3.json"), "--fail-over", "off",
                            "--fail-on", "launches", "--format", "json")
        self.assertIn("blur(float const*, float*)", done.stdout)
        self.assertNotIn("vanished", done.stdout)


class OlderNvidiaTools(ImportCase):
    def test_nvprof_with_calls_and_ranges(self):
        self.assertEqual(
            pick(self.operations(sample("nvprof.csv")), "name", "start_ns", "duration_ns", "bytes",
                 "static_shared_bytes", "device", "scope"),
            [("[CUDA memcpy HtoD]", 21000, 100125, 3 << 19, None, 1, ["blur"]),
             ("blur(float const *, float*)", 151000, 1234567, None, 1280, 1, ["blur"])])
        self.assertEqual(self.path(sample("nvprof.csv"))["bound"], "kernel")

    def test_nvprofs_unescaped_quotes_processes_and_warnings(self):
        text = text_of("nvprof.csv").replace("blur(float const *, float*)", 'f<"a">(int)')
        text += text.replace("4242",
                             "4243") + "==4243== Warning: 3 records have invalid timestamps\n"
        self.assertEqual(self.operations(write("trace", text))[3]["name"], 'f<"a">(int)')
        found = self.report("trace", view="ranks")
        self.assertEqual(pick(found["ranks"], "process", "complete"), [(4242, True), (4243, False)])

    def test_named_streams_and_other_tables(self):
        text = text_of("nvprof.csv").replace('"1","7"', '"MPI Rank 0","main"').replace(
            'result:\n"Start"', 'result:\nDone."Start"')
        text += 'Result, 42\n"Type","Time(%)","Calls"\n"API calls",100.0,3\n'
        self.assertEqual(pick(self.operations(write("trace", text)), "stream"), [(1000001,)] * 2)

    def test_our_own_csv_reads_back(self):
        capture = sample("../gate-base.gpuprof")
        done = self.gpuprof("report", capture, "--view", "gpu-trace", "--format", "csv", "-u", "ns")
        self.assertEqual(totals(self.report(write("trace", done.stdout))),
                         totals(self.report(capture)))

    def test_compute_profile_csv(self):
        self.assertEqual(
            pick(self.operations(sample("cuda_profile_0.log")), "name", "start_ns", "duration_ns",
                 "device", "context", "stream", "grid", "bytes"),
            [("[CUDA memcpy HtoD]", 0, 11777, 2, 3, 8, None, 65536),
             ("blur(float const*, float*)", 16384, 16384, 2, 3, 8, [64, 2, 1], None)])

    def test_an_opencl_log_without_start_times(self):
        log = sample("opencl_profile_0.log")
        self.assertEqual(
            pick(self.operations(log), "name", "backend", "duration_ns", "grid", "block",
                 "static_shared_bytes"),
            [("[OpenCL memcpy HtoD]", "opencl", 2500, None, None, None),
             ("blur", "opencl", 1319776, [32, 4, 1], [64, 1, 1], 512)])
        self.assertEqual(self.path(log)["bound"], "unknown")
        for view in ("gaps", "advice"):
            self.assertIn("need", self.gpuprof("report", log, "--view", view).stdout)


class Command(ImportCase):
    def test_an_import_can_be_saved_as_a_capture(self):
        self.gpuprof("-i", sample("rocprofv3.json"), "-o", "saved")
        self.assertEqual(self.operations("saved"), self.operations(sample("rocprofv3.json")))
        self.assertEqual(totals(self.report("saved")), {"copy": (1, 5000), "kernel": (1, 100001)})
        with open("saved", "rb") as file:
            self.assertEqual(self.operations(write("packed", gzip.compress(file.read()))),
                             self.operations("saved"))

    def test_flags_of_the_views_that_explain(self):
        trace = sample("kineto.json")
        found = json.loads(self.gpuprof("report", trace, "--what-if", "add=2x", "--what-if",
                                        "[CUDA memcpy DtoH]=inf", "--format", "json").stdout)
        self.assertEqual(found["predicted_ns"], 200000 - 50002 - 200)
        self.assertEqual(self.path(trace, "--scope", "*Step#1/aten::add", "--pass",
                                   "1")["window_ns"],
                         107004)
        output = self.gpuprof("-i", trace, "--dependency-analysis", "--print-gaps",
                              "--print-advice").stderr
        for words in ("Mixed: kernels take 50.0%", "Idle time by cause", "at stake"):
            self.assertIn(words, output)
        for flags, words in [(("--what-if", "add"), "such as solve=2"),
                             (("--what-if", "add=-1"), "such as solve=2"),
                             (("--what-if", "sub=2"), "no kernel, copy or scope"),
                             (("--what-if", "add=2", "--view", "gaps"), "goes with"),
                             (("--scope", "x", "--view", "ranks"), "goes with"),
                             (("--view", "gaps", "--pass", "1"), "together with its scope"),
                             (("--view", "gaps", "--top", "-1"), "--top")]:
            self.assertIn(words, self.gpuprof("report", trace, *flags, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
