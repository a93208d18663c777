"""PC samples from a real GPU. tests/data/README.md says how they were recorded."""

import unittest

from running import Case, recording_of


class RealSamples(Case):
    def test_lines_get_their_known_shares_and_stalls(self):
        report = self.report(recording_of("pc_samples"), view="source")
        rows = {(row["kernel"].split("(")[0], row["line"]): row for row in report["lines"]}
        for line, share in [(17, 0.125), (18, 0.25), (19, 0.625)]:
            self.assertAlmostEqual(rows["known", line]["share"], share, delta=0.01)
            self.assertEqual(rows["known", line]["stall_reason"], "wait")
        self.assertGreater(rows["gather", 29]["share"], 0.99)
        self.assertAlmostEqual(rows["divergent", 37]["share"], 8 / 9, delta=0.01)
        self.assertEqual([row["launches"] for row in report["kernels"]], [20] * 3)


if __name__ == "__main__":
    unittest.main()
