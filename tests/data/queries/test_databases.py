import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np
import psycopg
import pytest
from click.testing import CliRunner

import setpoint
from setpoint.cli import main
from setpoint.errors import SetpointError

PASSWORD = "s3cr@t/w:rd"
TABLE = """
create table heats (heat bigint, tonnes numeric(6, 2), kwh real, temp integer, tapped timestamptz);
insert into heats values
  (9007199254740995, 100.25, 1.39, null, '2026-07-01 14:00:00+02:00'),
  (9007199254740993, 110.10, null, 1602, '2026-07-01 06:00:00-05:00'),
  (9007199254740997, 120, 2.5, 1603, '2026-07-01 13:00:00+00:00');
"""


def lone(url, query=None):
    heats = f'{{url: "{url}"' + (f', query: "{query}"}}' if query else "}")
    return {"query": None, "heats": heats, "arcs": None}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def server():
    """A PostgreSQL server of the tests' own, and its port."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL's server is not installed.")
    programs, port = Path(found).resolve().parent, free_port()
    # PostgreSQL won't run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)

        def run(program, *words):
            command = [programs / program, "-D", "data", *words]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "plant",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        options = f"-p {port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off -c timezone=Asia/Tokyo"
        run("pg_ctl", "-w", "-l", "log", "-o", options, "start")
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="plant", password=PASSWORD, dbname="postgres"
            ) as own:
                own.execute(TABLE + "create sequence counter;")
            yield port
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres(server, monkeypatch):
    monkeypatch.setenv("PLANT_PASSWORD", PASSWORD)
    return f"postgresql://plant:${{PLANT_PASSWORD}}@127.0.0.1:{server}/postgres"


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "plant.db")) as connection:
        connection.executescript(TABLE)
    return "sqlite:///plant.db"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(request.param)


def test_a_lone_table_keeps_decimals_zones_blanks_and_long_ids(joined, url):
    history = joined(**lone(url), data="time: tapped")
    assert history.ids == ("9007199254740993", "9007199254740995", "9007199254740997")
    np.testing.assert_array_equal(
        [history.columns[name] for name in ("tonnes", "kwh", "temp")],
        [[110.1, 100.25, 120], [np.nan, 1.39, 2.5], [1602, np.nan, 1603]],
    )
    assert history.time.astype(str).tolist() == [f"2026-07-01T{hour}:00:00.000000" for hour in (11, 12, 13)]


def test_a_database_joins_a_file_in_whatever_order_it_answers(joined, url):
    query = """
    select heat, tonnes, (select first(temp) from heats) + 0 * tonnes as temp, sum(arcs.kwh) as kwh
    from heats join arcs using (heat) group by heat, tonnes
    """
    one, other = (
        joined(
            query,
            heats=lone(url, f"select * from heats where 'a:b' like 'a%' order by heat {way};")["heats"],
            arcs="heat,kwh\n9007199254740993,1\n9007199254740997,2\n9007199254740997,3\n",
        )
        for way in ("asc", "desc")
    )
    assert (one.digest, one.columns["kwh"].tolist()) == (other.digest, [1, 5])


@pytest.mark.parametrize(
    "query",
    [
        "delete from heats",
        "select 1; commit; delete from heats; commit",
        "with gone as (delete from heats returning *) select * from gone",
        "with one as (select 1) delete from heats returning *",
    ],
)
def test_a_source_is_only_read(joined, url, query):
    with pytest.raises(SetpointError, match=r"data\.tables\.heats\.query"):
        joined(**lone(url, query))
    assert joined(**lone(url)).rows == 3


def test_the_transaction_is_read_only(joined, postgres):
    with pytest.raises(SetpointError, match="read-only transaction"):
        joined(**lone(postgres, "select nextval('counter')"))


def test_a_slow_query_is_stopped(joined, url):
    endless = "with recursive n(i) as (select 1 union all select 1 from n) select count(*) from n"
    with pytest.raises(SetpointError, match=r"did not answer within 0\.3 s"):
        joined(**lone(url, endless), data="timeout: 0.3")


def test_an_error_gives_its_line(joined, url):
    heats = f'{{url: "{url}", query: "select heat,\n      tonnes,\n      tmep from heats"}}'
    with pytest.raises(SetpointError, match=r"line 6, data\.tables\.heats\.query: .*tmep"):
        joined(None, heats=heats.replace("\n", "\r"), arcs=None)


def test_a_connection_that_drops_midway_gives_no_rows(joined, postgres):
    query = (
        "select i as heat, i as tonnes, i as kwh, case when i < 30000 then i "
        "else pg_terminate_backend(pg_backend_pid())::int end as temp from generate_series(1, 90000) i"
    )
    with pytest.raises(SetpointError, match="none of its rows is used"):
        joined(**lone(postgres, query))


def test_a_server_that_is_down_or_silent(joined):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        tables = lone(f"postgresql://plant@127.0.0.1:{own.getsockname()[1]}/plant")
        with pytest.raises(SetpointError, match=r"line 4, .*can't be reached"):
            joined(**tables)
        own.listen()
        with pytest.raises(SetpointError, match="did not answer"):
            joined(**tables, data="timeout: 0.1")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("sqlite:///absent.db", "no database file"),
        ("${NO_SUCH_PLANT}", "NO_SUCH_PLANT is not set"),
        ("plant.db", "not a database's URL"),
        ("nosuch://reader:hunter2@127.0.0.1:PORT/a", "knows no database"),
        ("mssql+pymssql://reader:hunter2@127.0.0.1:PORT/a", "driver pymssql is not installed|reached"),
        ("postgresql://plant:hunter2@127.0.0.1:PORT/postgres", "authentication failed"),
        ("postgresql://plant:x@hunter2@127.0.0.1:PORT/postgres", "write @ as %40"),
        ("postgresql://plant@127.0.0.1:PORT/hunter2?password=hunter2", "authentication failed"),
        ("postgresql://plant:hunter2", "not a database's URL"),
    ],
)
def test_a_bad_address_shows_no_password(joined, server, tmp_path, address, message):
    with pytest.raises(SetpointError, match=message) as raised:
        joined(**lone(address.replace("PORT", str(server))))
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    assert not (tmp_path / "absent.db").exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("URL", "under `tables`"),
        ("{url: URL}", "under `tables`"),
        ("plant.db", "sqlite:///plant.db"),
        ("{tables: [URL]}", "pairs"),
        ("{tables: {heats: {url: URL query: : ]", "as YAML"),
    ],
)
def test_a_misplaced_database_is_pointed_to_tables(tmp_path, sqlite, data, message):
    data = data.replace("URL", "postgresql://plant:hunter2@127.0.0.1/plant")
    (tmp_path / "s.yaml").write_text(f"setpoints: [kwh]\ndata: {data}\n")
    done = CliRunner().invoke(main, ["check", str(tmp_path / "s.yaml")])
    assert (done.exit_code, message in " ".join(done.output.split()), "hunter2" in done.output) == (
        2,
        True,
        False,
    )


def test_no_password_reaches_anything_that_a_run_writes(written, postgres, tmp_path):
    query = (
        "select i as heat, 100 + i % 7 as tonnes, i % 11 as kwh, 1600 + i % 11 + sin(i) as temp "
        "from generate_series(1, 80) i"
    )
    more = (
        "minimize: kwh\nlimits: {temp: {min: 1603}}\norders: {query: select heat, tonnes from heats limit 1}"
    )
    scenario = written(
        **lone(postgres, query), outcome="{model: linear}", more=more.replace("heat, tonnes", "tonnes")
    )
    done = CliRunner().invoke(
        main, ["run", str(scenario.source), "--out", str(tmp_path / "out"), "--jobs", "1"]
    )
    assert done.exit_code == 0, done.output
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) > 4
    assert not any(b"s3cr" in content for content in [done.output.encode(), *files])


def test_a_draft_holds_no_password(server, postgres, tmp_path, monkeypatch):
    typed = postgres.replace("${PLANT_PASSWORD}", quote(PASSWORD, safe=""))
    assert "s3cr" not in setpoint.init(typed, setpoints=["kwh"], out=tmp_path / "s.yaml")
    monkeypatch.setenv("PLANT_DB_PASSWORD", PASSWORD)
    assert setpoint.load(tmp_path / "s.yaml").history.columns["kwh"].tolist() == [1.39, 2.5]
    monkeypatch.setenv("PLANT_DB", typed)
    assert 'url: "${PLANT_DB}"' in setpoint.init("${PLANT_DB}")
