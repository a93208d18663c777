#!/usr/bin/env bash
# Installs gpuprof as its users do, outside the checkout.
# Usage: distribution_test.sh (wheel | archive | pip | conan)...
# The first two test what scripts/package has left in dist/. The others compile all of gpuprof,
# without optimisation to save time.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../../scripts/setup.sh"
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Usage: new_environment PYTHON. It has no compiler, and nothing of the checkout.
new_environment() {
  "$1" -m venv --system-site-packages environment
  mkdir tools
  ln -s "$(command -v ld)" tools # PoCL links its kernels with it
  clean=(env -i HOME="$PWD" PATH="$PWD/environment/bin:$PWD/tools" OCL_ICD_VENDORS=/etc/OpenCL/vendors/)
}

profile_with_pyopencl() {
  cp "$checkout/tests/package/pyopencl_client.py" .
  "${clean[@]}" POCL_TRACING=text POCL_TRACING_OPT=log python pyopencl_client.py >counts
  for command in ndrange_kernel write_buffer read_buffer; do
    grep -c "| $command | complete" log
  done | xargs | diff - counts
  "${clean[@]}" gpuprof report run.gpuprof --view stacks | grep 'pyopencl_client.py:[0-9]* in <module>: twice'
}

from_wheel() {
  for version in 3.10 3.14; do
    mkdir "$version" && cd "$version"
    local began=$SECONDS
    new_environment "$cache/python-$version/bin/python"
    "${clean[@]}" pip install --quiet --no-index "$checkout"/dist/*.whl
    profile_with_pyopencl
    echo "Python $version: a new environment, the wheel and a profile took $((SECONDS - began)) s"
    # Each of these needs a bundled library.
    "${clean[@]}" gpuprof export run.gpuprof -o run.sqlite
    "${clean[@]}" gpuprof report "$checkout/tests/data/export-1.json.gz" | grep 'GPU activities'
    cd ..
  done
}

# Usage: newest_symbol PREFIX FILE...
newest_symbol() {
  objdump -T "${@:2}" | grep UND | grep -o "$1_[0-9.]*" | sort -uV | tail -1 | cut -d_ -f2
}

build_consumer() {
  mkdir consumer
  cp -r "$checkout/examples" "$checkout"/tests/package/{CMakeLists.txt,convert.cpp} consumer
  cmake -S consumer -B build "$@"
  cmake --build build --parallel "$(nproc)"
  build/vector_add run.gpuprof | grep ' 23 .*memcpy HtoD'
  build/convert "$checkout/tests/data/import/nvprof.csv" blur.csv | grep 'blur(float'
}

from_archive() {
  mkdir prefix
  tar -xf "$checkout"/dist/*.tar.gz -C prefix --strip-components=1
  local binaries=(prefix/bin/* prefix/lib/*.so prefix/lib/bundled/*.so*) limit needed
  for limit in GLIBC_2.28 GLIBCXX_3.4.24 CXXABI_1.3.11; do
    needed=$(newest_symbol "${limit%_*}" "${binaries[@]}")
    echo "The newest symbol of ${limit%_*} is from $needed"
    printf '%s\n' "$needed" "${limit#*_}" | sort --check --version-sort
  done
  if grep -l -e "$checkout" -e "$cache" -r prefix/{bin,include} prefix/lib/{lib*,cmake,pkgconfig}; then
    echo "These files name a folder of the machine that built them." >&2
    exit 1
  fi
  prefix/bin/gpuprof doctor >doctor.log || true
  if grep 'built without' doctor.log; then exit 1; fi
  build_consumer -DCMAKE_PREFIX_PATH="$PWD/prefix"

  # The command runs on the real glibc 2.28 and the old libstdc++, also when it throws an exception.
  local root old
  root=$(echo "$cache"/packaging/*-conda-linux-gnu/sysroot/lib64)
  old=("$root/ld-2.28.so" --library-path "$root:$cache/old-libstdcxx/lib:$cache/packaging/lib" prefix/bin/gpuprof)
  "${old[@]}" report run.gpuprof --view advice | grep small_copies
  "${old[@]}" export run.gpuprof -o run.sqlite
  { "${old[@]}" report absent 2>&1 || true; } | grep 'No such file'
}

from_pip() {
  install_from_conda pip-build python=3.12 pip scikit-build-core pyopencl 'libblas=*=*netlib'
  git clone --quiet "$checkout" origin
  new_environment "$cache/pip-build/bin/python"
  environment/bin/pip install --no-index --no-build-isolation --config-settings "cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0" \
    "git+file://$PWD/origin"
  profile_with_pyopencl
}

from_conan() {
  install_from_conda conan conan=2
  export CONAN_HOME=$PWD/home
  local conan=$cache/conan/bin/conan
  "$conan" profile detect
  # The system's packages stand in for those of ConanCenter, so that this needs no network.
  printf '%s\n' '[platform_requires]' opencl-headers/2023.02.06 cli11/2.1.2 nlohmann_json/3.11.2 \
    zlib/1.2.13 sqlite3/3.40.1 protozero/1.7.1 simdjson/3.0.1 elfutils/0.188 >>home/profiles/default
  "$conan" create --no-remote "$checkout" --conf "tools.cmake.cmaketoolchain:extra_variables={'CMAKE_CXX_FLAGS_RELEASE': '-O0'}"
  "$conan" install --no-remote --requires 'gpuprof/[*]' --output-folder generated \
    --generator CMakeToolchain --generator CMakeDeps --generator VirtualRunEnv
  build_consumer --toolchain "$PWD/generated/conan_toolchain.cmake" -DCMAKE_BUILD_TYPE=Release
  bash -c 'source generated/conanrun.sh && gpuprof report run.gpuprof' | grep ' 23 .*memcpy HtoD'
}

for route in "$@"; do
  mkdir "$work/$route"
  (
    cd "$work/$route"
    "from_$route"
  )
done
