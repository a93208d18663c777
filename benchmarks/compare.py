#!/usr/bin/env python3
"""Measures gpuprof beside its floors and the peers that are installed.

docs/performance.md explains each figure.
"""

import argparse
import os
import shutil
import subprocess
import sys

sys.dont_write_bytecode = True
from comparison import cuda, cupti, lines, opencl, scopes, workloads  # noqa: E402
from comparison.setting import Setting, Unavailable  # noqa: E402


def files(setting: Setting) -> None:
    subprocess.run([setting.program("analysis_benchmark"), "--summaries",
                    setting.program("gpuprof")], check=True)


def always_on(setting: Setting) -> None:
    status = subprocess.run([setting.program("cuda_always_on_benchmark")], check=False).returncode
    if status not in (0, 77):
        raise RuntimeError("cuda_always_on_benchmark failed")


SECTIONS = {"workloads": workloads.compare, "scopes": scopes.compare, "cuda": cuda.compare,
            "cupti": cupti.compare, "opencl": opencl.compare, "files": files,
            "always-on": always_on, "lines": lines.compare}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--build", default="build/default", help="the build folder")
    parser.add_argument("--generations", type=int, default=7,
                        help="how many fresh processes each variant gets (default: 7)")
    parser.add_argument("--no-peers", action="store_true", help="only gpuprof and the floors")
    parser.add_argument("--nsys", default=shutil.which("nsys"), help="Nsight Systems' command")
    parser.add_argument("--intel-layer", help="the libOpenCL.so of Intel's intercept layer")
    parser.add_argument("--baseline", help="another libgpuprof.so, to measure beside this one")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}: choose from {', '.join(SECTIONS)}")
    if given.generations < 1:
        parser.error("there must be at least one generation")
    for path in (given.build, given.nsys, given.intel_layer, given.baseline):
        if path and not os.path.exists(path):
            parser.error(f"{path} does not exist")
    setting = Setting(os.path.abspath(given.build), given.generations, not given.no_peers,
                      given.nsys, given.intel_layer and os.path.abspath(given.intel_layer),
                      given.baseline and os.path.abspath(given.baseline))
    for name in given.sections or SECTIONS:
        print(f"\n== {name}", flush=True)
        try:
            SECTIONS[name](setting)
        except Unavailable as reason:
            print(f"skipped: {reason}")
        except (RuntimeError, subprocess.CalledProcessError) as error:
            sys.exit(f"failed: {error}")


if __name__ == "__main__":
    main()
