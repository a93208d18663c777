"""Runs clang-tidy or GCC 14 on the sources, with the flags that the default preset gives them.

A check that has passed is remembered, and is repeated only when one of its inputs changes.
"""

import argparse
import concurrent.futures
import dataclasses
import functools
import hashlib
import json
import os
import platform
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "default"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpuprof"
CLANG_TIDY = CACHE / "clang-22" / "bin" / "clang-tidy"
GCC = CACHE / "gcc-14"

ANALYZER = ["clang-analyzer-*", "-clang-analyzer-optin.core.EnumCastOutOfRange",
            "-clang-analyzer-security.MmapWriteExec"]


@dataclasses.dataclass(frozen=True)
class Unit:
    """One run of the compiler: on a source, or on a unity file that includes several."""

    file: Path
    sources: tuple[Path, ...]
    compiler: str
    flags: tuple[str, ...]

    def alone(self, source: Path) -> "Unit":
        return dataclasses.replace(self, file=source, sources=(source,))

    def is_in(self, folder: str) -> bool:
        return any(source.is_relative_to(ROOT / folder) for source in self.sources)


def tracked_sources() -> set[Path]:
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.c", "*.cpp",
         "*.cu"], cwd=ROOT, text=True)
    return {ROOT / name for name in listed.split("\0") if (ROOT / name).is_file()}


def units_of(build: Path, tracked: set[Path]) -> list[Unit]:
    """A source that several targets compile is listed once."""
    units: dict[tuple[Path, ...], Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        names = [entry["file"]]
        if file.parent.name == "Unity":
            names = re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE)
        sources = tuple(path for name in names if (path := Path(name).resolve()) in tracked)
        compiler, *flags = shlex.split(entry["command"])
        for option in "-o", "-c":
            del flags[flags.index(option):flags.index(option) + 2]
        if sources:
            unit = Unit(file, sources, compiler, tuple(flags))
            units.setdefault(sources, unit.alone(sources[0]) if len(sources) == 1 else unit)
    return list(units.values())


def all_units(tracked: set[Path]) -> list[Unit]:
    """Those of the default preset, and the library's stand-ins for optional parts."""
    units = units_of(BUILD, tracked)
    for source in sorted(tracked.difference(*(unit.sources for unit in units))):
        beside = [unit for unit in units if unit.is_in("src")
                  and any(other.parent == source.parent for other in unit.sources)]
        if beside:
            units.append(beside[0].alone(source))
        else:
            print(f"skipped {source.relative_to(ROOT)}: it is not part of this build")
    return units


def cuda_as_host_code(file: Path) -> list[str]:
    found = re.search(r"^GPUPROF_CUDA_INCLUDE_DIR:PATH=(.*)",
                      (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    assert found
    flags = ["-x", "cuda", "--cuda-host-only", "-nocudainc", "-nocudalib",
             "-include", f"{ROOT}/.ci/cuda_for_clang.h"]
    # This clang can parse Thrust only with its host system.
    if "<thrust/" in file.read_text():
        flags = ["-x", "c++", "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP"]
    return [*flags, "-std=c++17", "-isystem", found[1], "-isystem", f"{found[1]}/cccl",
            *(f"-I{ROOT / folder}" for folder in ("include", "examples", "tests"))]


def tidy_command(unit: Unit, with_analyzer: bool) -> list[str]:
    checks = []
    if unit.is_in("tests"):
        # Test programs flush on purpose, since they are then killed or wait for their reader.
        checks.append("-performance-avoid-endl")
    elif with_analyzer:
        # In tests, the analyzer would spend its time inside Catch2's macros.
        checks += ANALYZER
    if len(unit.sources) > 1:
        checks.append("-bugprone-suspicious-include")
    flags = list(unit.flags)
    if unit.file.suffix == ".cu":
        # Device code cannot use std::array, and a kernel's namespace shows in reports.
        checks += ["-modernize-avoid-c-arrays", "-misc-use-anonymous-namespace"]
        flags = cuda_as_host_code(unit.file)
    return [str(CLANG_TIDY), "--quiet", f"--config-file={ROOT}/.clang-tidy",
            f"--checks={','.join(checks)}", str(unit.file), "--", *flags, "-w"]


def gcc_command(unit: Unit) -> list[str]:
    """The compiler and its system flags are those of cmake/gcc14.cmake."""
    machine = platform.machine()
    driver = "gcc" if unit.file.suffix == ".c" else "g++"
    return [f"{GCC}/bin/{machine}-conda-linux-gnu-{driver}", "--sysroot=/",
            f"-B/usr/lib/{machine}-linux-gnu", *unit.flags, "-isystem", f"{GCC}/include",
            "-fsyntax-only", "-Werror", *(["-Wshadow"] if len(unit.sources) == 1 else []),
            str(unit.file)]


def without_root(text: bytes) -> bytes:
    """So that one checkout profits from the checks of another."""
    return text.replace(os.fsencode(ROOT), b"")


@functools.cache
def checksum(path: str) -> bytes:
    return hashlib.sha256(without_root((BUILD / path).read_bytes())).digest()


def key_of(unit: Unit, command: list[str]) -> str:
    """Covers the tool, its settings, and every file that the unit includes."""
    rule = subprocess.run([unit.compiler, *unit.flags, "-M", str(unit.file)], cwd=BUILD,
                          stdout=subprocess.PIPE, text=True).stdout
    included = shlex.split(rule.partition(":")[2].replace("\\\n", " "))
    settings = [str(ROOT / ".clang-tidy"), str(ROOT / ".ci" / "cuda_for_clang.h")]
    key = hashlib.sha256(without_root(shlex.join(command).encode()))
    for path in [command[0], *settings, str(unit.file), *included]:
        key.update(checksum(path))
    return key.hexdigest()


def passes(unit: Unit, command: list[str]) -> bool:
    passed = CACHE / "passed" / key_of(unit, command)
    if passed.exists():
        return True
    done = subprocess.run(command, cwd=BUILD, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace")
    if done.returncode != 0:
        print(f"{unit.file.relative_to(ROOT)} failed:\n{done.stdout}", flush=True)
        return False
    passed.parent.mkdir(parents=True, exist_ok=True)
    passed.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["tidy", "gcc"])
    parser.add_argument("paths", nargs="*", type=Path, help="check only these files or folders")
    parser.add_argument("--alone", action="store_true",
                        help="check each file by itself, and add clang-tidy's path analysis")
    parser.add_argument("--not-in", metavar="PRESET",
                        help="leave out the files that this configured preset compiles")
    arguments = parser.parse_intermixed_args()

    tracked = tracked_sources()
    units = all_units(tracked)
    if arguments.alone:
        units = list({one: unit.alone(one) for unit in units for one in unit.sources}.values())
    wanted = tracked
    if arguments.paths:
        wanted = {source for source in tracked
                  if any(source.is_relative_to(path.resolve()) for path in arguments.paths)}
    if arguments.not_in:
        compiled = units_of(ROOT / "build" / arguments.not_in, tracked)
        wanted = wanted.difference(*(unit.sources for unit in compiled))
    if arguments.tool == "gcc":
        wanted = {source for source in wanted if source.suffix != ".cu"}
    units = [unit for unit in units if wanted.intersection(unit.sources)]
    # The largest go first, so that no core is left with one at the end.
    units.sort(key=lambda unit: -sum(source.stat().st_size for source in unit.sources))

    commands = [tidy_command(unit, arguments.alone) if arguments.tool == "tidy"
                else gcc_command(unit) for unit in units]
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, units, commands)).count(False)
    files = len({source for unit in units for source in unit.sources})
    print(f"{arguments.tool}: {files} files in {len(units)} units, of which {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
