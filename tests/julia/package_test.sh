#!/usr/bin/env bash
# Usage: package_test.sh PACKAGE
# Runs the package's own tests on PoCL, with $JULIA or else the Julia that scripts/get-julia installs.
set -euo pipefail

julia=${JULIA:-${XDG_CACHE_HOME:-$HOME/.cache}/gpuprof/julia-1.10/bin/julia}
drivers=(/etc/OpenCL/vendors/*pocl*.icd)
if ! command -v "$julia" >/dev/null || [[ ! -e ${drivers[0]} ]]; then
  echo "skipped: needs PoCL, and the Julia that scripts/get-julia installs"
  exit 77
fi

export OCL_ICD_VENDORS=${drivers[0]} JULIA_LOAD_PATH=@:@stdlib
exec "$julia" --startup-file=no --threads=1 --project="$1" "$1/test/runtests.jl"
