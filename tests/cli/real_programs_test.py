"""The answers on captures of real programs, as their authors would check them."""

import unittest

from running import Case, codes, recording_of, scopes


class RealPrograms(Case):
    def view(self, name, view, *flags):
        return self.report(recording_of(name), *flags, view=view)

    def findings(self, name):
        return self.view(name, "advice")["findings"]

    def test_the_backward_pass_has_the_autograd_threads_kernels(self):
        rows = scopes(self.view("train_operators", "scopes"))
        self.assertEqual([rows[path]["kernels"] for path in
                          ("step", "step/forward", "step/backward", "step/optimizer")],
                         [753, 252, 429, 72])
        self.assertNotIn("", rows)
        self.assertEqual(rows["step/forward"]["inferred_operations"], 0)
        self.assertGreater(rows["step/backward"]["inferred_operations"], 400)

    def test_operators_add_up_by_name(self):
        rows = self.view("train_operators", "scopes", "--flat")["flat_scopes"]
        self.assertEqual([(row["name"], row["calls"], row["kernels"]) for row in rows[:2]],
                         [("step", 3, 753), ("aten::mm", 57, 57)])
        products = self.view("train_operators", "summary", "--scope", "aten::mm")["gpu_activities"]
        self.assertEqual(sum(row["total_ns"] for row in products if row["kind"] == "kernel"),
                         24858141)

    def test_a_misaligned_vocabulary_is_the_first_finding_and_its_size_is_named(self):
        first = self.findings("train_operators")[0]
        self.assertEqual(first["code"], "misaligned_gemm")
        self.assertIn("50257 is not a multiple of 8", first["evidence"])
        self.assertIn("vocabulary", first["fix"])

    def test_replayed_kernels_are_ranked_and_judged_by_their_replayed_time(self):
        for row in self.view("train_counters", "summary")["gpu_activities"][:3]:
            self.assertIn("align1", row["name"])
            self.assertGreater(row["replayed_ns"], 2000000)
        self.assertEqual([one["code"] for one in self.findings("train_counters")],
                         ["misaligned_gemm", "below_roof"])

    def test_fp32_products_and_page_faults_are_found_only_where_they_are(self):
        found = {name: {one["code"]: one for one in self.findings(name)}
                 for name in ("mlp", "managed", "conv")}
        self.assertEqual(list(found["mlp"]), ["tensor_cores_unused"])
        self.assertIn("torch.autocast", found["mlp"]["tensor_cores_unused"]["fix"])
        self.assertIn("cudaMemPrefetchAsync", found["managed"]["migrations"]["fix"])
        self.assertFalse({"misaligned_gemm", "tensor_cores_unused", "migrations"}
                         & set(found["conv"]))

    def test_a_pass_does_not_last_as_long_as_the_backlog_ahead_of_it(self):
        for row in self.view("mlp", "steps", "--scope", "fwd")["steps"][1:]:
            self.assertLess(row["duration_ns"], 1.1 * row["gpu_busy_ns"])

    def test_a_whole_jax_run_is_mostly_compiling_and_then_fifty_steps(self):
        advice = self.view("jax", "advice")
        first = advice["findings"][0]
        self.assertEqual((first["code"], first["phase"]), ("compilation", "start_up"))
        self.assertGreater(first["at_stake_ns"], 0.7 * advice["window_ns"])
        self.assertEqual(advice["steady_bound"], "launch")
        self.assertNotIn("graph_predates_attach", codes(advice))
        steps = self.view("jax", "steps")
        self.assertIn("jit__lambda", steps["step_scope"])
        self.assertEqual([row["kernels"] for row in steps["steps"]], [22] * 50)
        self.assertLess(len(self.view("jax", "scopes")["scopes"]), 500)

    def test_a_dependent_launch_does_not_hide_the_kernel_that_it_waits_for(self):
        rows = self.view("dependent_launch", "critical-path")["kernels"]
        self.assertEqual({row["name"]: round(row["on_path_ns"], -4) for row in rows},
                         {"primary()": 200000, "secondary()": 20000})

    def test_a_host_function_bounds_its_run(self):
        self.assertEqual(self.view("host_function", "critical-path")["bound"], "host")
        self.assertIn("A host function holds up", self.findings("host_function")[0]["fix"])

    def test_the_headline_agrees_with_the_breakdown(self):
        for name in ("train_operators", "mlp", "conv", "managed"):
            path = self.view(name, "critical-path")
            times = [row["total_ns"] for row in path["bounds"]]
            self.assertEqual(sum(times), path["window_ns"])
            is_clear = 2 * times[0] >= sum(times) and times[1] <= 0.8 * times[0]
            self.assertEqual(path["bound"], path["bounds"][0]["bound"] if is_clear else "mixed")

    def test_a_peak_of_zero_is_explained(self):
        self.assertIn("allocated before the window", self.gpuprof(
            "report", recording_of("train_operators"), "--depth", "1").stdout)


class Stacks(Case):
    def kernels_by_line(self, name):
        report = self.report(recording_of(name), view="stacks")
        return {row["line"]: row["kernels"] for row in report["call_sites"] if row["kernels"]}

    def test_backward_kernels_and_graph_nodes_lead_to_their_lines(self):
        # In stacks_step.py, line 10 is in forward, and line 14 in captured.
        self.assertEqual(self.kernels_by_line("stacks_step"), {5: 1, 6: 1, 10: 2, 14: 6, 21: 2})

    def test_nvcc_s_stubs_and_thrust_are_folded_away(self):
        # Line 6 launches a kernel, 7 a template, 8 fills a vector, and 9 sorts it.
        self.assertEqual(self.kernels_by_line("stacks_thrust"), {6: 3, 7: 4, 8: 1, 9: 6})


if __name__ == "__main__":
    unittest.main()
