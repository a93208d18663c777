"""Benchmarks, comparisons, peaks, assertions and the pytest plug-in."""

import json
import os
import pathlib
import threading

import gpuprof
import pytest
from gpuprof import expect

QUICK = {"min_warmup": 0, "max_warmup": 0.01, "min_time": 0, "min_samples": 6, "max_samples": 6}
COUNTS_ONLY = {"fail_over": False, "fail_on": ["launches"]}


def test_a_benchmark_times_only_its_function(device):
    result = gpuprof.benchmark("twice", lambda: device.launch(2), setup=device.copy, flops=2048,
                               **QUICK)
    assert (result.name, result.launches, result.copied_bytes) == ("twice", 2, 0)
    assert result.kernels["name"] == ["inc"] and len(result.samples) == result.sample_count == 6
    assert result.device_min_ns == min(result.samples["device_ns"])
    assert result.flops_per_second == pytest.approx(2048e9 / result.device_median_ns)
    assert "twice: 6 samples" in str(result) and "<table>" in result._repr_html_()
    both = result + gpuprof.benchmark(device.launch, **QUICK)
    assert both.to_pandas().set_index("name").launches.to_dict() == {"twice": 2, "launch": 1}


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()])
def test_a_benchmark_raises_its_functions_exception(device, error):
    def fail():
        raise error

    for arguments in [(fail, None), (device.launch, fail)]:
        with pytest.raises(type(error)) as caught:
            gpuprof.benchmark(arguments[0], setup=arguments[1])
        assert caught.value is error


def test_a_benchmark_without_a_result_is_an_error():
    with pytest.raises(gpuprof.Error, match="'idle' has no result"):
        gpuprof.benchmark("idle", lambda: None, **QUICK)
    release = threading.Event()
    with pytest.raises(gpuprof.Error, match="raise `call_timeout`"):
        gpuprof.benchmark(release.wait, call_timeout=0.05)
    release.set()


def test_diff(device):
    one, two = (gpuprof.benchmark("step", lambda: device.launch(count), **QUICK)
                for count in (1, 2))
    one.save("one.json")
    assert json.loads(pathlib.Path("one.json").read_text())["benchmarks"][0]["name"] == "step"
    few, many = (gpuprof.profile(lambda: device.launch(count)) for count in (3, 4))
    few.save("few.gpuprof")
    for base, current in [(one, two), ("one.json", two), (few, many), ([few, few], [many, many]),
                          (pathlib.Path("few.gpuprof"), [many, many])]:
        assert gpuprof.diff(current, base, **COUNTS_ONLY)
        found = gpuprof.diff(base, current, **COUNTS_ONLY)
        assert not found and found.exit_status == 1
        assert any(row.new_launches == row.base_launches + 1 for row in found.rows)
        assert "launches" in found.markdown()
    assert json.loads(gpuprof.diff(few, few, fail_over=0.25).json())["fail_over"] == 0.25
    for base, current in [(one, few), ([], few), (3, few)]:
        pytest.raises(TypeError, gpuprof.diff, base, current)


def test_peaks_and_backends(monkeypatch, tmp_path, python):
    monkeypatch.setenv("GPUPROF_PEAKS_DIR", str(tmp_path))
    found = gpuprof.peaks(device="opencl", ceiling={"dram": 5e9})
    assert [row.per_second for row in found.ceilings if row.resource == "dram"] == [5e9]
    # It loads every vendor's library, which would change the later tests' profiles.
    code = "import gpuprof; print([b.name for b in gpuprof.backends().table() if b.available])"
    assert "opencl" in python("-c", code).stdout


def test_each_predicate_can_hold_and_fail(device):
    with gpuprof.profile() as p:
        for _ in range(2):
            with gpuprof.scope("step"):
                device.copy()
                device.launch(3)
    for holds, fails in [
            (expect.launches(6, "inc"), expect.launches(expect.at_least(1), "other")),
            (expect.copies_to_device(expect.between(1, 2)), expect.copies_to_host(2)),
            (expect.copies_nothing_to_host(), expect.copies_bytes(expect.at_most(8191))),
            (expect.synchronises(expect.at_least(2)), expect.never_synchronises()),
            (expect.uses_streams(1) & expect.allocates(0), expect.allocates(1)),
            (expect.has_grid(16) | expect.launches(0), expect.has_block((64, 2))),
            (expect.takes_under(60), expect.takes_under(1e-9)),
            (expect.each_call(expect.launches(3)), ~expect.is_complete())]:
        expect.that(p.scope("step"), holds)
        with pytest.raises(AssertionError, match='Expected that scope "step"'):
            expect.that(p.scope("step"), holds, fails)
    pytest.raises(TypeError, bool, expect.launches(1))
    pytest.raises(ValueError, expect.launches, -1)


def test_the_fixture(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.environ.get("PYTHONPATH", ""),
                                                      os.path.dirname(__file__)]))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile("""
        import gpuprof
        from conftest import device

        def test_leaves_its_window_open(gpu_profile):
            gpu_profile().start()

        def test_holds(gpu_profile, device):
            with gpu_profile(), gpuprof.scope("solve"):
                device.launch(2)
            gpu_profile.expect(gpu_profile.launches(2), scope="solve")

        def test_fails(gpu_profile, device):
            gpu_profile(device.launch)
            gpu_profile.expect(gpu_profile.launches(2))
        """)
    result = pytester.runpytest_subprocess("-p", "gpuprof._pytest_plugin")
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*Expected that the profile launches 2 kernels*", "*- gpuprof -*",
                                 "*GPU activities*inc"])
