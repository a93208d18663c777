#!/bin/sh
# Usage: bad_records_test.sh COMPILER PROJECT_FOLDER
# Makes each mistake that the table of records must catch in a copy of the headers, and expects the
# compiler to explain it.
set -eu
compiler=$1
project=$2
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

compile_after() {
  mkdir -p "$copy/core/capture"
  cp "$project"/src/core/capture/*.hpp "$copy/core/capture"
  sed -i "$2" "$copy/core/capture/$1"
  echo '#include "core/capture/record_table.hpp"' |
    "$compiler" -std=c++20 -fsyntax-only -I"$copy" -I"$project/src" -I"$project/include" \
      -x c++ - >"$copy/errors" 2>&1
}

expect_error() {
  if compile_after "$1" "$2" || ! grep -q "error.*$3" "$copy/errors"; then
    echo "after '$2' in $1, expected the error: $3"
    cat "$copy/errors"
    exit 1
  fi
}

compile_after records.hpp '' || { cat "$copy/errors"; exit 1; }
expect_error records.hpp '/^struct Sample /,/^};/{/GPUPROF_TRAITS/d}' \
  'every record needs its GPUPROF_TRAITS'
expect_error record_kind.hpp 's/X(1, scope_begin, ScopeBegin)/& X(200, novel, Novel)/' \
  'every record kind needs a struct'
expect_error record_kind.hpp 's/X(16, sample, Sample)//' 'sample'
expect_error records.hpp 's/GPUPROF_RECORD(scope_cut,/GPUPROF_RECORD(scope_end,/' \
  'must name its own kind'
expect_error records.hpp '/^struct CoreUse /,/^};/s/earlier/by_time/' 'needs a field'
