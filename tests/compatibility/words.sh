# shellcheck shell=bash
# The words that the commands in the lists use.
set -o pipefail

gpuprof() { "$GPUPROF" "$@"; }

# Usage: prints PATTERN COMMAND...
prints() { "${@:2}" 2>&1 | tee /dev/stderr | grep -aE -- "$1" >/dev/null; }

# Usage: lacks PATTERN COMMAND...
lacks() {
  local output
  output=$("${@:2}" 2>&1) && [[ -n $output ]] && ! grep -aE -- "$1" <<<"$output"
}

# Usage: exits STATUS COMMAND...
exits() {
  "${@:2}"
  (($? == $1))
}

# Usage: reads VARIABLE COMMAND...
reads() { LIST_READS=1 prints "^read $1\$" "${@:2}"; }

# Usage: shows_view VIEW FLAG_OF_RUN
shows_view() {
  gpuprof run --json --log-file %1 "$2" -i "$ADD" | cmp - <(gpuprof report "$ADD" --view "$1" --format json)
}

with_fake_cuda() { LD_LIBRARY_PATH=$FAKE_CUDA "$@"; }
