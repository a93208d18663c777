"""Windows, options, stacks, always-on mode, and messages in Python's terms."""

import datetime
import inspect
import json
import os
import pathlib
import re
import time

import gpuprof
import pyopencl as cl
import pytest
from gpuprof._errors import _PHRASES, in_python_terms

ROOT = pathlib.Path(__file__).resolve().parents[2]


def test_a_window_has_only_its_own_work(device):
    device.launch(5)
    with gpuprof.profile() as p:
        assert gpuprof.profiling()
        with gpuprof.scope("step"):
            device.launch(10)
            device.copy()
        assert p.snapshot(wait=30).scope("step").kernels == 10
        with pytest.raises(gpuprof.Error, match="still recording"):
            p.summary()
    device.launch()
    step = p.scope("step")
    assert (step.calls, step.kernels, step.copies, step.copied_bytes) == (1, 10, 1, 4096)
    assert p.complete and len(p.activities()) == len(step.activities) == 11
    assert (p + p).scope("step").kernels == 20 and p.scope("step").kernels == 10


def test_a_function_is_warmed_up_first(device):
    counts = iter([7, 2])
    assert gpuprof.profile(lambda: device.launch(next(counts))).scope(()).kernels == 2


def test_an_exception_closes_the_window(device):
    with pytest.raises(KeyError), gpuprof.profile() as p:
        device.launch()
        raise KeyError
    assert len(p.activities()) == 1


def test_misuse_is_an_error_and_loses_nothing(device):
    with gpuprof.profile() as p:
        with pytest.raises(gpuprof.Error, match="one at a time"):
            gpuprof.profile().start()
        with pytest.raises(gpuprof.Error, match="End the profile before a benchmark"):
            gpuprof.benchmark(device.launch)
        device.launch()
    assert len(p.activities()) == 1
    for call, cause in [(p.start, "has ended"), (p.stop, "not recording"),
                        (gpuprof.profile().summary, "Nothing is recorded"),
                        (lambda: p.scope("profile_stop"), 'no scope named "profile_stop"')]:
        with pytest.raises(gpuprof.Error, match=cause):
            call()


def test_bad_options():
    with pytest.raises(TypeError, match="did you mean 'buffer_bytes'"):
        gpuprof.profile(bufer_bytes=1)
    with pytest.raises(TypeError, match="no recording option named 'top'"):
        gpuprof.profile(top=3)
    for bad in [{"stacks": "all of them"}, {"keep_last": -1}, {"buffer_bytes": [1, 2]},
                {"backends": ["opencl", "metal"]}]:
        with pytest.raises(ValueError, match=next(iter(bad))):
            gpuprof.profile(**bad)
    with pytest.raises(gpuprof.Error, match="`buffer_bytes` is 1"):
        gpuprof.profile(buffer_bytes=1).start()
    with pytest.raises(gpuprof.Error, match="PyTorch is not installed"):
        gpuprof.profile(operators=True).start()


def test_a_backend_that_cannot_record_warns_at_the_users_line(python, monkeypatch):
    monkeypatch.setenv("GPUPROF_CUPTI_LIBRARY", "/nonexistent")
    done = python("-c", "import gpuprof\nwith gpuprof.profile(backends='cuda'): pass")
    assert "<string>:2: ProfileWarning" in done.stderr


def test_a_switch_whose_value_means_nothing_gets_a_note(monkeypatch):
    monkeypatch.setenv("GPUPROF_NVTX", "0")
    with gpuprof.profile(backends="none", stacks=False) as p:
        pass
    assert p.complete and p.diagnostics["code"] == ["variable_ignored"]


def test_options_take_pythons_values(device, tmp_path):
    with gpuprof.profile(stream_to=tmp_path / "run.gpuprof", summary_only=True,
                         stop_timeout=datetime.timedelta(minutes=1), buffer_bytes=1 << 20) as p:
        device.launch(3)
    assert gpuprof.load("run.gpuprof").summary().gpu_activities["calls"] == [3]
    with pytest.raises(gpuprof.Error, match="record without `summary_only`"):
        p.activities()
    assert "Record without `summary_only`" in str(p.gpu_trace())
    assert "Record without `summary_only`" in str(p.gpu_trace(width=40))
    assert "Record without `summary_only`." in [
        one["fix"] for one in json.loads(p.gpu_trace().json())["diagnostics"]]


def test_a_count_from_an_incomplete_profile_warns():
    with gpuprof.profile(backends="none", buffer_bytes="64K") as p:
        def nest(depth):
            with gpuprof.scope("x" * 10_000):
                return depth and nest(depth - 1)
        for _ in range(20):
            nest(200)
    assert not p.complete
    with pytest.warns(gpuprof.ProfileWarning, match="Raise `buffer_bytes`") as caught:
        p.scope_calls()
    assert caught[0].filename == __file__


def test_stacks_name_the_users_line(device):
    launch = gpuprof.scope("decorated")(cl.enqueue_nd_range_kernel)
    with gpuprof.profile() as p:
        launch(device.queue, device.kernel, (64,), None)
        line = inspect.currentframe().f_lineno - 1
    assert [(row.file, row.line) for row in p.stacks().call_sites if row.kernels] == [
        (__file__, line)]
    with gpuprof.profile(stacks=False) as p:
        device.launch()
    assert 'Record with stacks="all"' in str(p.stacks())


def test_always_on(device):
    for bad in [{"budget": 0}, {"window": 0}]:
        with pytest.raises(gpuprof.Error, match=f"`{next(iter(bad))}`"):
            gpuprof.always_on_start(**bad)
    gpuprof.always_on_start(budget=0.5, window=0.001, backends="opencl")
    steps, deadline = 0, time.monotonic() + 60
    gpuprof.quiet_point()
    while gpuprof.always_on_snapshot().estimate().windows < 3 and time.monotonic() < deadline:
        for _ in range(20):
            device.launch(2)
            device.queue.finish()
            gpuprof.quiet_point()
            steps += 1
    estimate = gpuprof.always_on_stop().estimate()
    assert estimate.steps == steps
    assert estimate.gpu_activities[0].calls == pytest.approx(2 * steps)


def test_a_forked_child_has_its_own_scopes(python):
    python("-c", """if True:
        import gpuprof, os
        def generate():
            with gpuprof.scope("parent"):
                yield
        with gpuprof.profile(backends="none"):
            generator = generate()
            next(generator)
            if os.fork() == 0:
                with gpuprof.profile(backends="none") as p:
                    list(generate())
                os._exit(p.scope_calls()["path"] != [("parent",)])
            assert os.wait()[1] == 0
        """)


def test_each_reworded_phrase_is_still_the_librarys():
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.?pp"))
    sources = re.sub(r'"\s+"', "", sources)
    assert [phrase for phrase in _PHRASES if phrase not in sources] == []
    assert in_python_terms(
        'Raise Options::counters.max_launches, call gpuprof::detach(), or drop --sort. "--sort" '
        "and `gpuprof report --top 3` stay, and nsys with --sample does."
    ) == ('Raise `metric_launches`, call gpuprof.detach(), or drop `sort`. "--sort" '
          "and `gpuprof report --top 3` stay, and nsys with --sample does.")


def test_the_manuals_examples_run(device):
    page = (ROOT / "docs" / "python.md").read_text()
    names = {"step": lambda: device.launch(10), "launch": device.launch}
    examples = [code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL)
                if "torch" not in code and "gpu_profile" not in code]
    assert len(examples) >= 5
    for code in examples:
        exec(code, names)
    assert os.path.exists("run.html")
