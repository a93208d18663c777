"""Tables agree with the JSON, and with their data frames."""

import gc
import html
import json
import pathlib
import re
import sys

import gpuprof
import pandas
import pytest

DATA = pathlib.Path(__file__).resolve().parents[1] / "data"
SORTS = ["activities", "api_calls", "scope_calls", "waits", "allocations"]
pytestmark = pytest.mark.filterwarnings("ignore::gpuprof.ProfileWarning")


@pytest.fixture(scope="module", params=["programs/train_operators.gpuprof.gz", "counters.gpuprof",
                                        "always-on.gpuprof", "import/kineto.json"])
def stored(request):
    return gpuprof.load(DATA / request.param)


@pytest.fixture
def recorded(device):
    with gpuprof.profile() as p:
        with gpuprof.scope("<b>$step$"), gpuprof.scope("a/b"):
            device.copy()
            device.launch(30)
        with gpuprof.scope("<b>$step$"), gpuprof.scope("a"), gpuprof.scope("b"):
            device.launch()
    return p


def known(row):
    return {key: value for key, value in row.items() if value is not None}


def as_columns(row):
    """A row of JSON, with the table's names and types."""
    flat = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": item for name, item in value.items()}
        elif isinstance(value, list) and value and isinstance(value[0], int):
            flat |= {f"{key}_{axis}": item for axis, item in zip("xyz", value)}
        else:
            flat[key] = tuple(value) if isinstance(value, list) else value
    return known(flat)


@pytest.mark.parametrize("name", gpuprof.views())
def test_each_view_has_the_rows_of_its_json(stored, name):
    view = getattr(stored, name.replace("-", "_"))()
    document = json.loads(view.json())
    arrays = {key for key, value in document.items() if value and isinstance(value, list)
              and isinstance(value[0], dict)}
    assert arrays - {"devices", "clocks"} <= set(view.tables)
    for table in view.tables:
        assert [known(row) for row in view.table(table)] == [
            as_columns(row) for row in document[table]], table
        assert len(view.table(table).to_pandas()) == len(document[table])
        assert view.table(table).to_arrow().num_rows == len(document[table])
    assert known(view.values).items() <= as_columns(
        {key: document[key] for key in document if key not in arrays}).items()
    assert str(view) and view._repr_html_()


def test_events_are_the_rows_of_the_traces():
    for name in "programs/train_operators.gpuprof.gz", "counters.gpuprof":
        p = gpuprof.load(DATA / name)
        for events, trace in (p.activities(), p.gpu_trace()), (p.api_calls(), p.api_trace()):
            shared = [column for column in trace.table().columns if column in events.columns]
            assert len(events) > 0 and len(shared) >= len(events.columns) - 1
            for column in shared:
                assert events[column] == trace.table()[column], column


def test_operators_have_their_shapes():
    calls = gpuprof.load(DATA / "programs/train_operators.gpuprof.gz").scope_calls()
    products = [row for row in calls if row.name == "aten::mm"]
    assert len(products) == 57 and all("sizes = [[" in row.detail for row in products)


@pytest.mark.parametrize("sort", SORTS)
def test_data_frames_hold_the_same_values(sort):
    for name in "programs/train_operators.gpuprof.gz", "counters.gpuprof":
        table = getattr(gpuprof.load(DATA / name), sort)()
        expected = {column: table[column] for column in table.columns}
        frame, arrow = table.to_pandas(), table.to_arrow()
        del table
        gc.collect()  # the conversions must keep their memory alive
        arrow.validate(full=True)
        for column, values in expected.items():
            assert arrow[column].to_pylist() == [
                list(value) if isinstance(value, tuple) else value for value in values]
            assert [None if pandas.isna(value) else value for value in frame[column]] == [
                "/".join(value) if isinstance(value, tuple) else value for value in values]


def test_a_data_frame_is_the_users_own(recorded):
    table = recorded.activities()
    frame = table.to_pandas()
    assert frame.groupby("scope", observed=True).size().to_dict() == {"<b>$step$/a/b": 32}
    frame.loc[0, ["duration_ns", "registers"]] = -1
    assert table[0].duration_ns >= 0 and table[0].registers is None
    assert pandas.isna(frame.source_device[0])


def test_indexing(recorded):
    table = recorded.activities()
    assert table[0].bytes == 4096 and table[-1].scope == ("<b>$step$", "a", "b")
    assert table[1:3] == list(table)[1:3] and table[1].grid_x == 16
    pytest.raises(IndexError, table.__getitem__, 32)
    with pytest.raises(KeyError, match="duration_ns"):
        table["duration"]
    with pytest.raises(AttributeError, match="gpu_activities"):
        recorded.summary().kernels
    pytest.raises(AttributeError, getattr, recorded, "flames")


def test_the_libraries_are_optional(recorded, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ModuleNotFoundError, match="pip install pyarrow"):
        recorded.activities().to_arrow()


def test_options_shape_a_view(recorded):
    assert recorded.summary(scope="*step*", pass_=2).gpu_activities["calls"] == [1]
    assert recorded.scopes(flat=True).flat_scopes[0].name == "<b>$step$"
    assert recorded.summary(time_unit="ns").csv().splitlines()[1].startswith(",%,ns")
    last = recorded.activities()[-1]
    later = recorded.gpu_trace(start=(last.start_ns + last.duration_ns // 2) / 1e9)
    assert later.table()["correlation"] == [last.correlation]
    with pytest.raises(gpuprof.Error, match="flat goes with the view scopes"):
        recorded.summary(flat=True)
    prediction = recorded.what_if({"scope:*step*": 2})
    assert 0 < prediction.predicted_ns < prediction.window_ns


def test_a_notebook_gets_tables_and_the_page(recorded):
    table = recorded.activities()._repr_html_()
    assert table.count("<tr>") == 21 and "The first 20 of 32 rows" in table
    for shown in table, recorded.scopes()._repr_html_(), recorded.scope("b")._repr_html_():
        assert "&lt;b&gt;$step$" in shown and "<b>" not in shown
    frame = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', recorded._repr_html_())
    before, after = html.unescape(frame[1]).split('<base href="about:srcdoc">')
    assert before + after == recorded.html(max_events=100_000)


def test_files(recorded, tmp_path):
    recorded.save(tmp_path / "run.gpuprof", symbols=True)
    recorded.export("trace.json")
    recorded.export("database", format="sqlite", scope="b")
    assert gpuprof.load("run.gpuprof").summary().json() == recorded.summary().json()
    assert len(gpuprof.load("trace.json", "run.gpuprof").activities()) == 64
    assert gpuprof.load("run.gpuprof", totals_only=True).scope("b").kernels == 1
    assert (tmp_path / "database").read_bytes().startswith(b"SQLite")
    with pytest.warns(gpuprof.ProfileWarning, match="roofline is empty"):
        recorded.export("roofline.svg")
    pytest.raises(FileNotFoundError, gpuprof.load, "absent")
    with pytest.raises(gpuprof.Error, match="roofline.svg"):
        gpuprof.load("roofline.svg")
    with pytest.raises(gpuprof.Error, match="does not tell the format"):
        recorded.export("report.doc")


def test_an_empty_view_has_the_tables_and_columns_of_a_full_one():
    with gpuprof.profile(backends="none") as empty:
        pass
    for view, files, tables in [
            ("estimate", "always-on.gpuprof", ["gpu_activities", "scopes"]),
            ("collectives", "programs/nccl_graph.*", ["collectives", "ranks", "rank_segments"]),
            ("steps", "programs/mlp.*", ["steps", "differences"])]:
        full = getattr(gpuprof.load(*DATA.glob(files)), view)()
        for table in tables:
            assert getattr(getattr(empty, view)(), table).columns == getattr(full, table).columns
