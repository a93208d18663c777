# shellcheck shell=bash
# What the other scripts share: installing packages, and building a preset.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2

# Tools that do not come from the system's packages are kept here.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gpuprof

# Whether a Debian package, or the same thing from elsewhere, is present.
present() {
  case $1 in
    cmake | ccache | git | python3 | pkg-config | make | g++) command -v "$1" >/dev/null ;;
    ninja-build) command -v ninja >/dev/null ;;
    catch2) [[ -d /usr/include/catch2 ]] ;;
    *) dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed ;;
  esac
}

# Installs those of the packages that are missing. Returns 1 if it cannot.
install_packages() {
  local missing=() package as_root=()
  for package in "$@"; do
    present "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}"
  if ((EUID != 0)); then
    as_root=(sudo)
    [[ -t 0 ]] || as_root+=(--non-interactive)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  # One unreachable source fails the update, although the others may be enough.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null && return 0
  echo "Could not install ${missing[*]}. What needs them will be left out, or fail." >&2
  return 1
}

install_for_demo() {
  install_packages g++ cmake ninja-build ccache libcli11-dev opencl-c-headers ocl-icd-opencl-dev \
    pocl-opencl-icd nlohmann-json3-dev zlib1g-dev libsqlite3-dev libprotozero-dev \
    libsimdjson-dev libdw-dev libunwind8 "$@"
}

install_for_tests() {
  install_for_demo catch2 libclblast-dev python3 git make pkg-config dpkg-dev file \
    locales clblast-tests clpeak python3-pyopencl openmpi-bin libgmock-dev libbenchmark-dev \
    libbenchmark-tools python3-scipy libvulkan-dev glslang-tools mesa-vulkan-drivers \
    babeltrace2 sqlite3 python3-dev "$@"
}

# The packages that only some scripts need. .ci/run installs them all at once.
# shellcheck disable=SC2034
{
  for_aarch64=(g++-aarch64-linux-gnu qemu-user)
  for_fuzzing=(clang-14 libclang-rt-14-dev)
  for_hip=(hipcc)
  for_lint=(clang-format-14 shellcheck flake8 mypy python3-pytest)
  for_viewers=(chromium fonts-dejavu-core golang-go)
}

# Usage: install_from_conda NAME MICROMAMBA_ARGUMENT...
# Installs into $cache/NAME, unless that has been done with the same arguments.
install_from_conda() {
  local prefix=$cache/$1 wanted=${*:2}
  [[ -e $prefix/installed && $(<"$prefix/installed") == "$wanted" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "Installing $1 needs micromamba, which is not on the PATH." >&2
    return 1
  fi
  echo "Installing $1"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" &&
    echo "$wanted" >"$prefix/installed"
}

# Unlike Debian's, this clang-tidy skips system headers, and so takes under half the time.
install_clang_tidy() {
  install_from_conda clang-22 clang-{tools,22}=22.1.0
}

install_gcc14() {
  install_from_conda gcc-14 gxx_impl_linux-"$(uname -m | sed s/x86_//)"=14 catch2=3
}

# What package.json lists, for the HTML report, the VS Code extension and the manual.
# Building needs none of it.
install_page_tools() {
  command -v npm >/dev/null || install_packages nodejs npm
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund --loglevel=error
}

# VS Code as a server, in which a browser can test the extension.
install_code_server() {
  install_from_conda code-server code-server=4.114.0
}

install_packaging_tools() {
  local machine
  machine=$(uname -m | sed s/x86_//)
  # This build of simdjson also runs on an old libstdc++.
  install_from_conda packaging gxx_impl_linux-"$machine"=12 sysroot_linux-"$machine"=2.28 \
    python=3.12 python-build wheel scikit-build-core auditwheel patchelf \
    cli11 nlohmann_json opencl-headers zlib libsqlite elfutils simdjson=3.10.1
  install_from_conda old-libstdcxx --no-deps libstdcxx-ng=7.5.0
}

# Usage: configure PRESET
configure() {
  if command -v ccache >/dev/null; then
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD
    export CCACHE_NOHASHDIR=1
  fi
  cmake --preset "$1" -DGPUPROF_WERROR="${GPUPROF_WERROR:-OFF}" \
    -DGPUPROF_TEST_DATA="${GPUPROF_TEST_DATA:-$PWD/tests/data}" | grep -E '^-- gpuprof:'
}

# Usage: can_build PRESET TARGET
can_build() {
  ninja -C "build/$1" -t query "$2" &>/dev/null
}

# Usage: build_targets PRESET [TARGET...]
build_targets() {
  local targets=("${@:2}")
  cmake --build --preset "$1" --parallel "$(nproc)" --target "${targets[@]:-all}"
}

# Usage: build PRESET [TARGET...]
build() {
  configure "$1"
  build_targets "$@"
}
