"""A tutorial that is wrong must fail its test."""

import os
import sys
import unittest
from pathlib import Path

from running import GPUPROF, Case

DRIVER = Path(__file__).resolve().with_name("run_tutorial.py")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def block(language, body, *comments):
    return "".join(f"<!-- test: {one} -->\n" for one in comments) + f"```{language}\n{body}\n```\n"


class Driver(Case):
    def follow(self, *blocks, status=0):
        Path("page.md").write_text("\nSome prose.\n\n".join(blocks))
        path = os.path.dirname(GPUPROF) + os.pathsep + os.environ["PATH"]
        done = self.call(sys.executable, DRIVER, "page.md", status=status,
                         env=dict(NO_GPU, PATH=path))
        return done.stdout + done.stderr

    def test_blocks_share_their_variables_and_files(self):
        self.assertIn("All 2 claims hold", self.follow(
            block("python", "count = 3\nprint(count, 'kernels')", "save app.py"),
            block("diff", "-count = 3\n+count = 4\n print(count, 'kernels')", "edit app.py"),
            block("sh", "false", "skip it would fail"),
            block("sh", "program=app.py"), block("sh", "python $program"),
            block("text", "4 kernels"),
            block("python", "from app import count"), block("python", "print(count + 1, end='')"),
            block("text", "5")))

    def test_times_may_differ_and_counts_may_not(self):
        run = block("sh", "echo ' 12.5%  1.2ms  100  blur(float*)'; echo slower by 3us")
        self.follow(run, block("text", "... by 1s\n...\n+9.0% 950us 100 blur(...)"))
        self.follow(run, block("text", "12.5% 1.2ms 100 blur\nfaster", "only 100 blur"))
        for wrong in ("12.5% 1.2ms 10 blur", "00 blur", "1.2ms 10", "faster by 3us"):
            self.assertIn("the output lacks", self.follow(run, block("text", wrong), status=1))

    def test_a_broken_page_fails(self):
        good = [block("sh", "echo 1"), block("text", "1")]
        for cause, blocks in (
                ("status 1", [block("sh", "false | cat\ntrue"), *good]),
                ("status 0", [block("sh", "exit"), *good]),
                ("ZeroDivisionError", [*good, block("python", "1 / 0")]),
                ("status 3", [*good, block("sh", "trap 'exit 3' EXIT")]),
                ("fits 0 places", [block("c", "a", "save f"), block("diff", "-b", "edit f")]),
                ("how to test", [*good, block("cpp", "int x;")]),
                ("how to test", [*good, block("sh", "true", "safe f")]),
                ("does not show", [good[0], block("text", "2", "only 1")]),
                ("no output to check", [good[0], block("text", "...")]),
                ("unknown need", ["<!-- test: needs backend cdua -->", *good])):
            with self.subTest(cause):
                self.assertIn(cause, self.follow(*blocks, status=1))

    def test_a_page_is_skipped_only_for_what_is_missing(self):
        good = [block("sh", "echo 1"), block("text", "1")]
        self.follow("<!-- test: needs module json -->", *good)
        for need in ("module not_installed", "backend cuda"):
            self.assertIn(f"skipped: page.md needs the {need}",
                          self.follow(f"<!-- test: needs {need} -->", *good, status=77))


if __name__ == "__main__":
    unittest.main()
