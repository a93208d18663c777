"""The Conan recipe. `conan create .` builds the libraries and the command from this checkout."""

import os
import re

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import load

# For each option that needs a package: its CMake switch, and that package.
PARTS = {"opencl": ("OPENCL", "opencl-headers/[>=2023.02.06]"),
         "command": ("COMMAND", "cli11/[>=2.1 <3]"),
         "json": ("JSON", "nlohmann_json/[>=3.11 <4]"),
         "zlib": ("ZLIB", "zlib/[>=1.2.11 <2]"),
         "sqlite": ("SQLITE", "sqlite3/[>=3.40 <4]"),
         "protozero": ("PROTOZERO", "protozero/[>=1.7 <2]"),
         "simdjson": ("SIMDJSON", "simdjson/[>=3 <4]"),
         "libdw": ("LIBDW", "elfutils/[>=0.186]")}


class Gpuprof(ConanFile):  # type: ignore[misc]
    name = "gpuprof"
    description = "An embeddable GPU profiler for CUDA, OpenCL and HIP"
    license = "MIT"
    package_type = "shared-library"  # a process must have one recorder
    settings = "os", "arch", "compiler", "build_type"
    # CUDA's headers come from an installed toolkit. "auto" builds that backend if there is one.
    options = {"cuda": ["auto", True, False]} | {name: [True, False] for name in PARTS}
    # elfutils is under the LGPL, and its static library needs further ones.
    default_options = {"cuda": "auto", "elfutils/*:shared": True} | dict.fromkeys(PARTS, True)
    exports_sources = ["CMakeLists.txt", "LICENSE", "bindings/python/*", "cmake/*", "include/*",
                       "src/*"]

    def set_version(self) -> None:
        header = load(self, os.path.join(self.recipe_folder, "include/gpuprof/version.h"))
        self.version = ".".join(re.findall(r"VERSION_[A-Z]+ (\d+)", header))

    def has(self, option: str) -> bool:
        return bool(getattr(self.options, option))

    def requirements(self) -> None:
        for option, (_, package) in PARTS.items():
            if self.has(option):
                self.requires(package)

    def validate(self) -> None:
        if self.settings.os != "Linux":  # type: ignore[attr-defined]
            raise ConanInvalidConfiguration("gpuprof runs on Linux only")
        check_min_cppstd(self, 17)

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        switches = {f"GPUPROF_{switch}": self.has(option) for option, (switch, _) in PARTS.items()}
        toolchain.cache_variables.update(switches, BUILD_TESTING=False, GPUPROF_PYTHON=False,
                                         GPUPROF_CUDA=str(getattr(self.options, "cuda")).upper())
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()

    def package_info(self) -> None:
        """Consumers find the installed CMake package, which has both targets and their flags."""
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["lib/cmake/gpuprof"]
        self.cpp_info.libs = ["gpuprof_io", "gpuprof"]
