"""The Parquet files agree with the reports and the SQLite export, under the manual's queries."""

import contextlib
import json
import os
import pathlib
import re
import sqlite3
import subprocess
import sys

import duckdb
import gpuprof
import gpuprof.parquet
import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
PROGRAMS = pathlib.Path(os.environ["GPUPROF_BUILD"]) / "bin"
DUCKDB_VIEW, _, TOP_KERNELS, STRAGGLER = re.findall(
    r"```sql\n(.*?)```", (ROOT / "docs" / "collectives.md").read_text(), re.DOTALL)
TABLES = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "exports.md").read_text()
                    .split("### Schema")[1].split("\n## ")[0], re.MULTILINE)
COMMAND = ["-m", "gpuprof.parquet"]


def simulate(folder, ranks, steps=20):
    """Rank 5, or else the last, is late. A node has 8 ranks, and its clock is off by seconds."""
    os.makedirs(folder, exist_ok=True)
    subprocess.run([PROGRAMS / "simulate_job", folder, str(ranks), str(steps), "3"], check=True)
    return [f"{folder}/job.rank{rank}.gpuprof" for rank in range(ranks)]


def report(files, view):
    return json.loads(subprocess.check_output(
        [PROGRAMS / "gpuprof", "report", *files, "--view", view, "--format", "json"]))


def query(sql):
    with duckdb.connect() as database:
        for table in TABLES:
            if re.search(rf"\b{table}\b", sql):
                database.execute(
                    DUCKDB_VIEW.replace("/shared/job", "out").replace("operations", table))
        return database.execute(sql).fetchall()


def contents():
    return {path: path.is_file() and path.read_bytes() for path in pathlib.Path("out").rglob("*")}


def test_nodes_convert_at_once_and_the_queries_agree_with_the_reports():
    files = simulate("job", 12)
    nodes = [subprocess.Popen([sys.executable, *COMMAND, *own, "-o", "out"])
             for own in (files[:8], files[8:])]
    assert [node.wait(300) for node in nodes] == [0, 0]
    assert sorted(os.listdir("out")) == sorted(TABLES)

    kernels = report(files, "summary")["gpu_activities"]
    assert len(kernels) == 3
    assert query(TOP_KERNELS) == [(row["name"], row["calls"], row["total_ns"]) for row in kernels]
    collectives = report(files, "collectives")
    rank, _, waited_for_ns = query(STRAGGLER)[0]
    assert rank == collectives["straggler_rank"] == 5
    assert waited_for_ns == pytest.approx(collectives["ranks"][5]["waited_for_ns"], rel=0.25)

    launches = sum(row["calls"] for row in kernels)
    assert query("""SELECT count(*) FROM operations o JOIN calls c ON c.id = o.call_id
        JOIN scopes s ON s.id = o.scope_id JOIN scopes up ON up.id = coalesce(s.parent, s.id)
        JOIN devices d ON d.id = o.device_id JOIN processes p ON p.id = o.process""") == [
            (launches,)]


@pytest.mark.filterwarnings("ignore::gpuprof.ProfileWarning")
def test_every_table_has_the_rows_of_the_sqlite_export(monkeypatch):
    monkeypatch.setattr(gpuprof.parquet, "_ROWS_IN_A_GROUP", 100)
    filled = set()
    for name in ("programs/mlp.gpuprof.gz", "counters.gpuprof", "h100-samples.gpuprof",
                 "cuda-waits.gpuprof", "programs/managed.gpuprof.gz", "import/kineto.json"):
        os.mkdir(os.path.basename(name))
        with monkeypatch.context() as inside:
            inside.chdir(os.path.basename(name))
            gpuprof.load(DATA / name).export("all.sqlite")
            gpuprof.parquet.write(DATA / name, "out")
            [(first_id,)] = query("SELECT min(id) FROM processes")
            with contextlib.closing(sqlite3.connect("all.sqlite")) as database:
                for table in TABLES:
                    rows = database.execute(f"SELECT * FROM {table}")
                    columns = ", ".join(
                        f"{column} - ({first_id})"
                        if re.fullmatch(r"id|process|parent|\w+_id", column) else f'"{column}"'
                        for column, *_ in rows.description)
                    expected = rows.fetchall()
                    assert query(f"SELECT {columns} FROM {table}") == expected, (name, table)
                    if expected:
                        filled.add(table)
    assert filled == set(TABLES)


def test_a_rank_is_replaced_and_its_files_are_added_up():
    long, short = simulate("long", 2, steps=5), simulate("short", 2, steps=2)
    calls = """SELECT rank, count(*), count(DISTINCT id) FROM operations
               WHERE name LIKE 'nccl%' GROUP BY rank ORDER BY rank"""
    gpuprof.parquet.write(long, "out")
    assert query(calls) == [(0, 5, 5), (1, 5, 5)]
    gpuprof.parquet.write([short[1], "./" + short[1]], "out")
    assert query(calls) == [(0, 5, 5), (1, 2, 2)]
    gpuprof.parquet.write([short[0], long[1], long[0]], "out")
    assert query(calls) == [(0, 7, 7), (1, 5, 5)]


def test_processes_without_a_rank_stay_apart():
    files = [DATA / "h100-vector-add.gpuprof", DATA / "h100-copy-bound.gpuprof",
             *simulate("job", 2)]
    for path in files * 2:
        gpuprof.parquet.write(path, "out")
    assert query("SELECT rank FROM processes ORDER BY rank") == [(0,), (1,), (None,), (None,)]
    operations = sum(row["calls"] for row in report(files, "summary")["gpu_activities"])
    assert query("SELECT count(*), count(DISTINCT id) FROM operations") == [(operations,) * 2]


def test_windows_give_the_time_of_day():
    files = simulate("job", 2)
    gpuprof.parquet.write(files, "out")
    ends = query("""SELECT max(o.start_ns + o.duration_ns + w.wall_ns - w.start_ns)
        FROM operations o JOIN windows w ON w.process = o.process
          AND o.start_ns BETWEEN w.start_ns AND w.start_ns + w.duration_ns
        WHERE name LIKE 'nccl%' GROUP BY o.rank""")
    assert ends[0][0] == pytest.approx(ends[1][0], abs=20_000)


def test_a_terminated_conversion_changes_nothing(python):
    gpuprof.parquet.write(simulate("old", 2, steps=2), "out")
    before = contents()
    os.mkdir("scratch")
    python("-c", """if True:
        import signal, gpuprof.parquet as parquet
        write_table = parquet._write_table
        def terminated(database, table, *rest):
            write_table(database, table, *rest)
            if table == "scopes":
                signal.raise_signal(signal.SIGTERM)
        parquet._write_table = terminated
        parquet._main()""", *simulate("new", 2), "-o", "out", status=143,
           env={"TMPDIR": os.path.abspath("scratch")})
    assert contents() == before
    assert os.listdir("scratch") == []


def test_bad_input_is_named_before_anything_is_written(python):
    files = simulate("job", 2)
    gpuprof.load(*files).save("both.gpuprof")
    pathlib.Path("notes.txt").write_text("not a profile")
    for path, cause in [("both.gpuprof", "several ranks"), ("absent", "No such file"),
                        ("job", "not a regular file"), ("notes.txt", "")]:
        message = python(*COMMAND, files[0], path, "-o", "out", status=1).stderr
        assert message.startswith("gpuprof: ") and path in message and cause in message
    with pytest.raises(gpuprof.Error, match="no files"):
        gpuprof.parquet.write([], "out")
    assert not os.path.exists("out")


def test_a_killed_ranks_file_is_converted_with_a_warning(python):
    files = simulate("job", 2)
    os.truncate(files[1], os.path.getsize(files[1]) - 10)
    assert python(*COMMAND, *files, "-o", "out").stderr.startswith(f"gpuprof: {files[1]}: ")
    assert query("SELECT rank, complete FROM processes ORDER BY rank") == [(0, 1), (1, 0)]
