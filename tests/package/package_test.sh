#!/usr/bin/env bash
# Uses gpuprof from outside the checkout. Usage: package_test.sh (cpack | fetch) BUILD_FOLDER
set -euo pipefail
source_folder=$(cd "$(dirname "$0")/../.." && pwd)
build_folder=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1

mkdir consumer
cp -r "$source_folder/examples" "$source_folder"/tests/package/{CMakeLists.txt,convert.cpp} consumer

build_and_run_consumer() {
  cmake -S consumer -B build "$@" | tee configure.log
  cmake --build build --parallel "$(nproc)"
  build/vector_add run.gpuprof >/dev/null
}

from_cpack() {
  cpack --config "$build_folder/CPackConfig.cmake" -G TGZ -B packages
  mkdir 'moved prefix'
  tar -xf packages/*.tar.gz -C 'moved prefix' --strip-components=1
  build_and_run_consumer -DCMAKE_PREFIX_PATH="$work/moved prefix"
  'moved prefix/bin/gpuprof' report run.gpuprof | grep ' 23 .*memcpy HtoD'
  build/convert "$source_folder/tests/data/import/nvprof.csv" blur.csv | grep 'blur(float'
  grep CUDA_PROFILE_LOG_VERSION blur.csv

  if command -v dpkg-shlibdeps >/dev/null; then
    cpack --config "$build_folder/CPackConfig.cmake" -G DEB -B packages
    dpkg-deb --extract packages/*.deb root
    root/usr/bin/gpuprof --version
    prefix=$work/root/usr
  else
    echo "skipped the Debian package: dpkg-dev is not installed"
    mv 'moved prefix' prefix
    prefix=$work/prefix
  fi
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name gpuprof.pc)")
  export PKG_CONFIG_PATH
  read -ra flags <<<"$(pkg-config --cflags --libs gpuprof)"
  cc -std=c99 "$source_folder/tests/api/c_api_test.c" "${flags[@]}" -o c_program
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir gpuprof) ./c_program

  read -ra io_flags <<<"$(pkg-config --cflags --libs gpuprof-io)"
  c++ -std=c++17 consumer/convert.cpp "${io_flags[@]}" -o convert
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir gpuprof-io) ./convert blur.csv again.csv | grep blur

  # Another layout of std::string must not link.
  echo '#include <gpuprof/gpuprof.hpp>
        int main() { gpuprof::profile_start(); }' >start.cpp
  c++ -std=c++17 start.cpp "${flags[@]}" -o start
  if c++ -std=c++17 -D_GLIBCXX_USE_CXX11_ABI=0 start.cpp "${flags[@]}" -o start 2>link.log; then
    exit 1
  fi
  grep glibcxx_old_string link.log
}

# Prints the optimisation level with which the consumer compiles each file whose path matches.
levels_of() {
  python3 - "$1" <<'END'
import json, re, sys
entries = [one for one in json.load(open("build/compile_commands.json")) if re.search(sys.argv[1], one["file"])]
print(*sorted({["none", *re.findall(r" (-O\w*)", one["command"])][-1] for one in entries}))
END
}

# As on a machine that has OpenCL's headers, and neither a CUDA toolkit nor CLI11.
from_git() {
  git init --quiet --initial-branch=main origin
  cp -r "$source_folder"/{CMakeLists.txt,LICENSE,cmake,include,src} origin
  git -C origin add .
  git -C origin -c user.name=test -c user.email=test@example.org commit --quiet --message=gpuprof
  mkdir -p headers/usr/include
  ln -s "$OPENCL_INCLUDE_DIR/CL" headers/usr/include/CL
  cmake -S consumer -B build -DGPUPROF_GIT="file://$work/origin" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_FLAGS= \
    -DCMAKE_FIND_ROOT_PATH="$work/headers" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY

  # With no build type, gpuprof is an optimised unity build, and the project's own code is neither.
  test "$(levels_of _deps/gpuprof-.*/Unity/)" = -O2
  test "$(levels_of _deps/gpuprof-)" = -O2
  test "$(levels_of examples/vector_add)" = none

  cmake build -DCMAKE_BUILD_TYPE=Debug -DGPUPROF_UNITY_BUILD=OFF >/dev/null
  test "$(levels_of _deps/gpuprof-)" = none
  test -z "$(levels_of /Unity/)"

  # The project's own level wins, and this one compiles soonest.
  build_and_run_consumer -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_FLAGS=-O0 -DGPUPROF_UNITY_BUILD=ON
  test "$(levels_of _deps/gpuprof-)" = -O0
  grep 'leaving out the CUDA backend: found no toolkit' configure.log
  grep --text 'built without the cuda backend' run.gpuprof >/dev/null
  # Nothing here links the second library, so it must not have been built.
  test -z "$(find build -name 'libgpuprof_io.so*' -o -name libgpuprof_formats.a)"
}

case $1 in
  cpack) from_cpack ;;
  fetch) from_git ;;
  *) exit 2 ;;
esac
