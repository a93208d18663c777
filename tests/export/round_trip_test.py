"""The Chrome and nvvp exports, through gpuprof's own importers."""

import collections

import json
import os
import unittest

from exporting import DATA, SINGLE, ExportCase, capture, timed


def tally(rows, *keys, without=()):
    return collections.Counter(
        json.dumps([row[key] for key in keys or row if key not in without]) for row in rows)


class RoundTripTest(ExportCase):
    def scopes(self, file):
        return tally(self.report(file)["scopes"], "path", "calls", "host_ns", "gpu_ns", "kernels")

    def assert_same(self, exported, original, without=()):
        self.assertTrue(self.operations(original))
        for rows in self.operations, self.calls:
            self.assertEqual(tally(rows(exported), without=without),
                             tally(rows(original), without=without))
        self.assertEqual(self.scopes(exported), self.scopes(original))

    def test_chrome_gives_back_scopes_calls_and_operations(self):
        for name in SINGLE + ["core-use"]:
            for flags in [], ["--hta"]:
                with self.subTest(name=name, flags=flags):
                    # Two windows that use the same numbers get others.
                    self.assert_same(self.export(name, "chrome", *flags), capture(name),
                                     ["correlation"] if name == "windows" else [])
                    self.assertEqual(self.report("out")["complete"],
                                     self.report(capture(name))["complete"])

    def test_chrome_keeps_processes_and_backends(self):
        # A report lays processes end to end, in the order of the file.
        self.assert_same(self.export("format-1", "chrome"), capture("format-1"), ["start_ns"])
        ranks = self.report(self.export("rank1 rank0", "chrome"), view="ranks")["ranks"]
        self.assertEqual(tally(ranks, "rank", "host", "gpu_ns"),
                         {'[0, "node0", 10000]': 1, '[1, "node1", 17000]': 1})

    def test_chrome_keeps_the_processes_of_one_host_in_their_places(self):
        def events(file):
            with open(file) as text:
                return tally([event for event in json.load(text)["traceEvents"]
                              if event["ph"] == "X"], "name", "ts", "dur")

        self.gpuprof("export", self.export("format-1-run", "chrome"), "-o", "again.json")
        self.assertEqual(events("again.json"), events("out"))
        self.assertEqual(sum(row["cut"] for row in self.report("out")["scopes"]), 1)

    def test_chrome_keeps_a_graphs_scopes(self):
        found, expected = (
            tally([row for row in self.operations(file) if row["captured_in"]],
                  "name", "duration_ns", "scope", "captured_in")
            for file in (self.export("format-1-run", "chrome"), capture("format-1-run")))
        self.assertTrue(expected)
        self.assertEqual(found, expected)

    def test_chrome_is_in_kinetos_shape(self):
        with open(self.export("gate-base", "chrome", "--hta")) as file:
            text = file.read()
        self.assertLess(text.index('"traceEvents"'), 1000)
        self.assertTrue(all("ts" in event for event in json.loads(text)["traceEvents"]))
        with open("unmarked.json", "w") as file:
            file.write(text.replace('"gpuprofExport": {"version": 1},', "", 1))
        self.assertIn("Kineto", str(self.report("unmarked.json")["diagnostics"]))
        keys = "duration_ns", "kind", "stream", "correlation", "grid", "bytes", "scope"
        self.assertEqual(tally(self.operations("unmarked.json"), *keys),
                         tally(self.operations(capture("gate-base")), *keys))

    def test_nvvp_gives_back_operations_streams_and_times(self):
        keys = ("name", "kind", "backend", "start_ns", "duration_ns", "device", "context", "stream",
                "grid", "block", "registers", "dynamic_shared_bytes", "bytes")
        for name in SINGLE + ["core-use"]:
            with self.subTest(name=name):
                rows = self.operations(capture(name))
                expected = [row for row in rows if row["timing"] == "kept"]
                self.assertEqual(tally(self.operations(self.export(name, "nvvp")), *keys),
                                 tally(expected, *keys))
                with open("out", errors="strict") as file:
                    rows = [line for line in file if not line.startswith("#")]
                self.assertEqual(len({row.count(",") for row in rows}), 1)

    def test_nvvp_has_cudas_header_for_each_context(self):
        with open(self.export("format-1", "nvvp")) as file:
            self.assertEqual(file.read().count("# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE"), 2)
        self.assertEqual(self.done.stderr, "")
        self.assertEqual(self.report("out")["gpu_activities"],
                         self.report(capture("format-1"))["gpu_activities"])
        self.export("rank0 rank1", "nvvp")
        self.assertIn("cannot tell them apart", self.done.stderr)

    def test_nvvp_has_only_the_copies_that_the_visual_profiler_draws(self):
        with open(self.export("kinds", "nvvp")) as file:
            methods = {row.split(",")[2] for row in file if row[0].isdigit()}
        self.assertEqual({method[6:] for method in methods if method.startswith("memcpy")},
                         {"HtoD", "DtoH", "DtoD", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA"})

    def test_the_first_releases_exports_still_open(self):
        original = capture("cuda-waits")
        self.assert_same(os.path.join(DATA, "export-1.json.gz"), original)
        self.assertEqual(timed(self.operations(os.path.join(DATA, "export-1.csv"))),
                         timed(self.operations(original)))

    def test_another_tools_traces_export_too(self):
        for name in "kineto.json", "rocprofv3.json", "nvprof.csv", "opencl_profile_0.log":
            with self.subTest(name=name):
                original = os.path.join(DATA, "import", name)
                self.gpuprof("export", original, "-o", "again.json")
                self.assert_same("again.json", original)


if __name__ == "__main__":
    unittest.main()
