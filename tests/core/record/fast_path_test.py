"""A scope's begin and end call nothing. One call that was not inlined adds a tenth to its cost."""

import os
import re
import subprocess
import unittest


class FastPath(unittest.TestCase):
    def test_a_scope_makes_no_call(self):
        for symbol in "_ZN7gpuprof6detail13begin_literalERNS0_4SiteEPKc", \
                      "_ZN7gpuprof6detail9end_scopeEm":
            with self.subTest(symbol):
                code = subprocess.check_output(
                    [os.environ["OBJDUMP"], f"--disassemble={symbol}", "--no-show-raw-insn",
                     os.environ["LIBRARY"]], text=True)
                self.assertRegex(code, r"\sret")
                self.assertEqual(re.findall(r"\s(?:callq?|bl)\s.*", code), [])


if __name__ == "__main__":
    unittest.main()
