"""The gpuprof command, which is a native program inside the package."""

import os
import signal
import sys
from typing import NoReturn

NATIVE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "native")


def get_include() -> str:
    """The folder of the C and C++ headers, for extension modules that add scopes of their own."""
    return os.path.join(NATIVE, "include")


def main() -> NoReturn:
    command = os.path.join(NATIVE, "bin", "gpuprof")
    # Python ignores these signals, and the profiled program would inherit that.
    for ignored in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored, signal.SIG_DFL)
    try:
        # os.environ lacks the variables that importing this package has added.
        os.execve(command, [command, *sys.argv[1:]], os.environ)
    except OSError as error:
        sys.exit(f"gpuprof: cannot run {command}: {error.strerror}")
