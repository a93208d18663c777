"""Taking turns with torch.profiler, against a fake PyTorch and a fake CUPTI.

gpu_test.py does the same with the real ones.
"""

import os
import shutil

import pytest

FAKES = os.environ.get("FAKE_CUDA", "")
pytestmark = pytest.mark.skipif(not FAKES, reason="needs the fake CUDA libraries in FAKE_CUDA")

START = """
import ctypes, sys, threading, types, warnings
import gpuprof

warnings.simplefilter("error")
cupti = ctypes.CDLL("libcupti.so.13")
ignore = ctypes.CFUNCTYPE(None)(lambda: None)


def prepare(config, activities):
    if "cuda" in activities:
        assert cupti.cuptiSubscribe(ctypes.byref(ctypes.c_void_p()), ignore, None) == 0


profiler = sys.modules["torch.autograd.profiler"] = types.SimpleNamespace(
    _prepare_profiler=prepare, ProfilerActivity=types.SimpleNamespace(CUDA="cuda"))


def torch_profile(*activities):
    try:
        profiler._prepare_profiler(None, activities)
        print("torch recorded")
    except gpuprof.Error as error:
        print(error)
"""


@pytest.fixture
def output_of(python):
    return lambda code: python("-c", START + code, env={"LD_LIBRARY_PATH": FAKES}).stdout


def test_gpuprof_steps_aside_for_a_later_torch_profiler(output_of):
    assert output_of("""
with gpuprof.profile(backends="cuda"):
    torch_profile("cpu")
    torch_profile("cuda")
torch_profile("cuda")
""").splitlines() == [
        "torch recorded",
        "torch.profiler needs CUPTI, which has one client at a time, and gpuprof holds it. "
        "End gpuprof's profile first, or give torch.profiler only ProfilerActivity.CPU.",
        "torch recorded"]


def test_with_other_threads_the_user_must_detach(output_of):
    refusal, retry = output_of("""
threading.Thread(target=threading.Event().wait, daemon=True).start()
gpuprof.profile(lambda: None, backends="cuda")
torch_profile("cuda")
gpuprof.detach()
torch_profile("cuda")
""").splitlines()
    assert "Call gpuprof.detach() first" in refusal and retry == "torch recorded"


def test_an_earlier_torch_profiler_gets_the_remedy(output_of):
    assert "run gpuprof before it, or set TEARDOWN_CUPTI=1" in output_of("""
torch_profile("cuda")
try:
    gpuprof.profile(backends="cuda").start()
except gpuprof.ProfileWarning as warning:
    print(warning)
assert not gpuprof.profiling()
""")


def test_a_cupti_from_pip_is_found(python, tmp_path):
    for name, folder in ("libcupti.so.13", "nvidia/cu13/lib"), ("libcuda.so.1", "driver"):
        os.makedirs(folder)
        shutil.copy(os.path.join(FAKES, name), folder)
    done = python("-c", "import gpuprof; gpuprof.backends(); print(open('/proc/self/maps').read())",
                  env={"LD_LIBRARY_PATH": str(tmp_path / "driver")})
    assert {line.split()[-1] for line in done.stdout.splitlines() if "libcupti" in line} == {
        str(tmp_path / "nvidia/cu13/lib/libcupti.so.13")}
