"""The package's exceptions, and the library's messages in Python's terms."""

import functools
import re


class Error(Exception):
    """gpuprof could not do what was asked. The message gives the cause."""

    __module__ = "gpuprof"


class OptionError(Error, ValueError):
    """An option has a value that it cannot take."""

    __module__ = "gpuprof"


class ProfileWarning(UserWarning):
    """A profile or an export lacks something."""

    __module__ = "gpuprof"


# The library words its fixes for C++ and for the command.
_PHRASES = {
    "Use gpuprof::Range for a region that outlives its block, as across a":
        "Use `with gpuprof.scope(...)`, and not a pushed NVTX range, across a",
    "Call profile_stop first, or mark the inner region with GPUPROF_SCOPE":
        "End that profile first, or mark the inner region with gpuprof.scope",
    "Call profile_stop before": "End the profile before",
    "call profile_stop before": "end the profile before",
    "Pass --attribute time, or set the report's attribution to Attribution::time,":
        'Pass attribute="time" to the view',
    "Record with --stacks all, or with Options::stacks": 'Record with stacks="all"',
    "A Python script needs --stacks python or all": 'Record with stacks="python" or "all"',
    "Options::counters or pass --metrics to gpuprof run": "the option `metrics`",
    "Options::counters.sampled or pass --sample activity to gpuprof run": 'sample="activity"',
    "Put GPUPROF_WORK(flops, bytes) in a scope": "Call gpuprof.work(flops, bytes) in a scope",
    "with --pc-sampling, or with Options::counters.pc_sampling": "with pc_sampling=True",
    "--top 0 shows all": "top=0 shows all",
    "--ceiling dram=3.2T": 'ceiling={"dram": 3.2e12}',
    "--names full, or a pipe, shows all": 'names="full" shows all',
    "To profile HIP, link with -lamdhip64": "To profile HIP, first import a framework that uses it",
    "To profile OpenCL, link with -lOpenCL": "To profile OpenCL, import pyopencl",
    "Call gpuprof::prepare() before creating queues": "Import gpuprof before creating queues",
    "Read that tool's report, or run without Nsight, cuda-gdb, compute-sanitizer or a "
    "framework's own profiler":
        "torch.profiler keeps CUPTI after it ends: run gpuprof before it, or set TEARDOWN_CUPTI=1 "
        "in the environment. Under Nsight, cuda-gdb or compute-sanitizer, read that tool's report",
    "Install the CUPTI of CUDA 12.2 or later,":
        "Run `pip install nvidia-cuda-cupti` (for CUDA 12, nvidia-cuda-cupti-cu12),",
    "--time both gates on that": 'time="both" gates on that',
    "or recording with --stacks,": 'or recording with stacks="all",',
}
_WORDS = {
    "AlwaysOnOptions::budget": "`budget`",
    "AlwaysOnOptions::window": "`window`",
    "GPUPROF_SCOPE": "gpuprof.scope",
    "GPUPROF_WORK": "gpuprof.work",
    "GPUPROF_JOIN": "gpuprof.current_scope",
    "gpuprof::": "gpuprof.",
    "profile_start": "gpuprof.profile",
    "profile_stop": "the profile's end",
}


@functools.cache
def _translations() -> tuple[dict[str, str], re.Pattern[str]]:
    from ._options import described_options  # which itself raises these exceptions

    terms = _PHRASES | _WORDS
    for option in described_options().values():
        if option["field"]:
            terms[option["field"]] = f"`{option['key']}`"
        if option["flag"]:
            terms[option["flag"]] = f"`{option['key']}`"
    longest_first = "|".join(re.escape(term) + ("" if term.endswith("::") else r"(?![\w-])")
                             for term in sorted(terms, key=len, reverse=True))
    # The user's quoted names and paths, and commands for a shell, stay as they are.
    kept = (r'"[^"]*"|\S*/\S*|`[^`]*`|(?:nsys|nvprof|rocprofv3|nvidia-smi) [^.]*|'
            r"Pass --[^.]* to gpuprof run")
    return terms, re.compile(rf"{kept}|(?<![\w-])(?:{longest_first})")


def in_python_terms(message: str) -> str:
    """For a message or a fix. It is not for reports, which also hold the user's own names."""
    terms, pattern = _translations()
    return pattern.sub(lambda found: terms.get(found[0], found[0]), message)


def with_python_terms(report: str, messages: list[str]) -> str:
    """Rewords these messages and the known phrases in a report's text, even if it wraps them."""
    reworded = {message: in_python_terms(message) for message in [*messages, *_PHRASES]}
    for old, new in reworded.items():
        if old != new:
            report = re.sub(r"\s+".join(map(re.escape, old.split())), new.replace("\\", r"\\"),
                            report)
    return report
