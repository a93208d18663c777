"""Made-up PyTorch traces on which an answer is easy to get wrong."""

import json
import unittest

from importing import ImportCase, pick, sample, write
from running import codes, scopes


class Trace:
    """Times are in microseconds."""

    def __init__(self):
        self.events = []
        self.process = 100
        self.correlation = 0

    def add(self, category, name, start, length, thread=0, **arguments):
        on_device = "stream" in arguments
        self.events.append({"ph": "X", "cat": category, "name": name,
                            "pid": 0 if on_device else self.process,
                            "tid": 7 if on_device else self.process + thread,
                            "ts": 5000000 + start, "dur": length, "args": arguments})

    def scope(self, name, start, length, thread=0):
        self.add("user_annotation", name, start, length, thread)

    def call(self, name, start, length=5, thread=0, category="cuda_runtime"):
        self.correlation += 1
        self.add(category, name, start, length, thread, correlation=self.correlation)

    def work(self, name, start, length, category="kernel"):
        self.add(category, name, start, length, device=0, context=1, stream=7,
                 correlation=self.correlation)

    def launch(self, name, start, length, delay=10, thread=0):
        self.call("cudaLaunchKernel", start, thread=thread)
        self.work(name, start + delay, length)

    def text(self):
        return json.dumps({"schemaVersion": 1, "traceEvents": self.events})

    def save(self, name="trace.json"):
        return write(name, self.text())


def steps(first_number, kernel_length, name="steps.json"):
    trace = Trace()
    for step in range(10):
        trace.scope(f"ProfilerStep#{first_number + step}", 2000 * step, 1500)
        trace.launch("gemm", 2000 * step + 10, kernel_length)
    return trace.save(name)


class Scopes(ImportCase):
    def test_an_autograd_thread_works_for_the_scope_that_waits(self):
        trace = Trace()
        trace.scope("backward_pass", 0, 500)
        trace.add("cpu_op", "autograd::engine::evaluate_function: MulBackward0", 20, 400, thread=1)
        trace.launch("gradient", 30, 100, thread=1)
        self.assertEqual(scopes(self.report(trace.save()))["backward_pass"]["gpu_ns"], 100000)

    def test_merged_processes_keep_their_own_correlations(self):
        trace = Trace()
        for trace.process, name, length in [(100, "first", 100), (200, "second", 250)]:
            trace.correlation = 0
            trace.scope(name, 0, 500)
            trace.launch("k", 10, length)
        summary = self.report(trace.save())
        self.assertTrue(summary["complete"])
        self.assertEqual({name: row["gpu_ns"] for name, row in scopes(summary).items()},
                         {"first": 100000, "second": 250000})

    def test_intels_calls_link_its_work_to_scopes(self):
        trace = Trace()
        trace.scope("step", 0, 500)
        trace.call("urEnqueueKernelLaunch", 10, category="xpu_runtime")
        trace.work("gemm", 20, 100)
        trace.call("urEnqueueUSMMemcpy", 30, category="xpu_runtime")
        trace.work("Memcpy M2D", 130, 10, "gpu_memcpy")
        summary = self.report(trace.save())
        self.assertEqual(pick([scopes(summary)["step"]], "kernels", "copies"), [(1, 1)])
        self.assertNotIn("CUDA", json.dumps(summary["gpu_activities"]))

    def test_merged_ranks_on_intels_gpus(self):
        found = self.report(sample("kineto_merged_xpu.json"), view="ranks")
        self.assertEqual(pick(found["ranks"], "rank", "kernels", "copies", "gpu_ns"),
                         [(0, 1, 0, 100000), (1, 0, 1, 10000)])

    def test_intels_kinds_of_memory_and_work_without_calls(self):
        trace = Trace()
        for start, (category, name) in enumerate([
                ("gpu_memcpy", "Memcpy M2D (MEMORY(Unknown) -> DEVICE)"),
                ("gpu_memcpy", "Memcpy H2M (HOST -> MEMORY(Unknown))"),
                ("gpu_memset", "Memset (0 -> SHARED)")]):
            trace.add(category, name, 10 * start, 5, device=0, **{"sycl queue": 64})
        self.assertEqual(
            pick(self.operations(trace.save()), "name", "source_memory", "destination_memory"),
            [("[XPU memcpy HtoD]", "pageable", "device"),
             ("[XPU memcpy HtoH]", "pinned", "pageable"),
             ("[XPU memset]", None, "managed")])

    def test_an_event_is_still_found_after_a_merge_has_shifted_the_correlations(self):
        def segments(shift):
            trace = Trace()
            trace.launch("producer", 0, 300)
            trace.call("cudaEventRecord", 20)
            trace.call("cudaEventSynchronize", 30, 290)
            trace.add("cuda_sync", "Event Sync", 30, 290, device=0, context=1, stream=-1,
                      correlation=3, wait_on_stream=7, wait_on_cuda_event_record_corr_id=2)
            for arguments in (event["args"] for event in trace.events):
                arguments["correlation_raw"] = arguments["correlation"]
                arguments["correlation"] += shift
            return pick(self.path(trace.save())["segments"], "kind", "duration_ns", "inferred")

        self.assertIn(("kernel", 300000, False), segments(0))
        self.assertEqual(segments(1000), segments(0))

    def test_bare_quotes_in_a_name_stay_in_it(self):
        trace = Trace()
        trace.scope('<string>(1): "eval"d', 0, 500)
        trace.launch("k", 10, 100)
        summary = self.report(write("quoted.json", trace.text().replace('\\"', '"')))
        self.assertEqual(scopes(summary)['<string>(1): "eval"d']["gpu_ns"], 100000)


class Verdicts(ImportCase):
    def test_gaps_before_a_graphs_fills_are_not_copying(self):
        trace = Trace()
        for graph in range(3):
            trace.call("cudaGraphLaunch", 20 * graph)
            trace.work("Memset (Device)", 100 + 900 * graph, 2, "gpu_memset")
            trace.work("gemm", 105 + 900 * graph, 200)
        trace.call("cudaDeviceSynchronize", 70, 2040)
        self.assertEqual(self.path(trace.save())["bound"], "launch")

    def test_waiting_for_work_from_before_the_window_is_not_compiling(self):
        trace = Trace()
        trace.launch("first", 0, 10, delay=400000)
        trace.call("cudaStreamSynchronize", 20, 400000)
        for step in range(10):
            trace.launch("first", 400100 + 50 * step, 30)
        advice = self.report(trace.save(), view="advice")
        self.assertEqual((advice["findings"], advice["bound"]), ([], "unknown"))
        self.assertIn("work_held_up", codes(advice))

    def test_a_kernel_that_spans_its_streams_later_kernels_is_flagged(self):
        for length, is_flagged in [(3000000, True), (150, False)]:
            trace = Trace()
            for launch in range(12):
                trace.launch("add", 100 * launch, length if launch == 3 else 10)
            self.assertEqual("impossible_duration" in codes(self.report(trace.save())), is_flagged)

    def test_launches_without_device_records_make_a_profile_incomplete(self):
        for last_call, is_complete in [("cudaGetDevice", False), ("cudaStreamEndCapture", True)]:
            trace = Trace()
            trace.call("cudaLaunchKernel", 0)
            trace.call(last_call, 10)
            trace.call("cudaDeviceSynchronize", 20)
            summary = self.report(trace.save())
            self.assertEqual(summary["complete"], is_complete)
            self.assertEqual("device_records_missing" in codes(summary), not is_complete)


class Comparisons(ImportCase):
    def test_numbered_steps_are_one_scope(self):
        for first_number in (3, 40):
            done = self.gpuprof("diff", steps(3, 100, "base"), steps(first_number, 1000), status=1)
            self.assertRegex(done.stdout, r"slower .* 10 / 10 +scope +ProfilerStep\n")

    def test_one_tick_of_the_clock_is_no_regression(self):
        self.gpuprof("diff", steps(3, 2, "base"), steps(3, 3))
        self.gpuprof("diff", "base", steps(3, 5), status=1)


if __name__ == "__main__":
    unittest.main()
