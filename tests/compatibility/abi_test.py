"""The SONAME must change when the size of a public type does. `abi_test.py --print` lists them."""

import glob
import os
import re
import subprocess
import sys
import tempfile
import unittest

HERE = os.path.dirname(os.path.abspath(__file__))
INCLUDE = os.path.join(HERE, "..", "..", "include")
ADAPTERS = {"catch2.hpp", "gtest.hpp", "google_benchmark.hpp"}
DETAILS = r"(?s)namespace (gpuprof::)?detail \{.*?\}  // namespace"
TYPE = r"(?m)(?<!>\n)^(?:struct|class) (?:GPUPROF_\w+ )*(\w+)[^;\n]*\{"  # but no template


def present_abi():
    headers = [path for path in sorted(glob.glob(INCLUDE + "/gpuprof/*.h*"))
               if os.path.basename(path) not in ADAPTERS]
    source = "#include <cstdio>\n"
    names = set()
    for path in headers:
        source += f'#include "{path}"\n'
        with open(path) as file:
            text = re.sub(DETAILS, "", file.read())
        names |= set(re.findall(TYPE, text))
    source += "using namespace gpuprof; using namespace gpuprof::expect; int main() {"
    source += "".join(f'std::printf("{name} %zu\\n", sizeof({name}));' for name in sorted(names))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([os.environ.get("CXX", "c++"), "-std=c++17", "-I", INCLUDE, "-x", "c++", "-",
                        "-o", folder + "/sizes"], input=source + "}", text=True, check=True)
        sizes = subprocess.check_output(folder + "/sizes", text=True)
    return [os.environ["SONAME"], *sizes.splitlines()]


class Abi(unittest.TestCase):
    def test_no_type_has_changed_its_size_under_this_soname(self):
        with open(os.path.join(HERE, "abi.txt")) as file:
            promised = file.read().splitlines()
        self.assertGreater(len(promised), 50)
        self.assertEqual(set(promised) - set(present_abi()), set())


if __name__ == "__main__":
    print("\n".join(present_abi())) if "--print" in sys.argv else unittest.main()
