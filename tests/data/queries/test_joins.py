import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from setpoint.data import load_history, read_orders, read_rows
from setpoint.data.queries.asking import queried_table
from setpoint.errors import SetpointError

LAST = """
select heat, tonnes, tonnes as kwh, temp
from heats join (select heat, arg_max(t, (taken, t)) as temp from lab group by heat) using (heat)
"""
BARE = "heat,tonnes\n1,100\n2,110\n"
WINDOW = """
select heat, tonnes, temp, avg(value) as kwh
from heats left join tags on tags.time >= tapped - interval 10 minute and tags.time < tapped
group by all
"""


def values(history, name):
    return [None if np.isnan(each) else each for each in history.columns[name].tolist()]


def test_a_join_and_its_account(joined):
    history = joined()
    assert (history.ids, values(history, "kwh")) == (("1", "2", "3"), [30.5, 5, 0])
    assert {
        "heats (heats.csv): 3 rows in, 3 out.",
        "arcs (arcs.csv): 4 rows in, 3 out.",
        "arcs: found no partner in heats for 1 key (1 row): heat 9.",
        "heats: found no partner in arcs for 1 key (1 row): heat 3.",
    } <= set(history.notes)


def test_heats_that_a_join_drops_count_as_left_out(joined):
    history = joined(
        "from heats join (select heat, sum(kwh) kwh from arcs group by 1) a on a.heat = heats.heat;"
    )
    assert (history.ids, history.left_out) == (("1", "2"), {"with no partner in arcs": 1})


@pytest.mark.parametrize(
    ("own", "other"), [("H007", " h7 "), ("007", "7"), ("7", "0007"), ("A 7", "a7"), ("7", "7.0")]
)
def test_keys_match_however_they_were_saved(joined, own, other):
    history = joined(
        heats=f"heat,tonnes,temp\n{own},100,1601\n8,110,1602\n", arcs=f"heat,kwh\n{other},4\n8,5\n"
    )
    assert dict(zip(history.ids, values(history, "kwh"), strict=True)) == {own: 4, "8": 5}
    assert other == "7.0" or any("matched 1 key differing" in note for note in history.notes)


def test_a_key_like_two_heats_matches_neither(joined):
    history = joined(heats="heat,tonnes,temp\n07,100,1601\n007,110,1602\n", arcs="heat,kwh\n7,4\n07,5\n")
    assert values(history, "kwh") == [5, 0]
    assert any("left 1 key" in note for note in history.notes)


def test_long_keys_stay_apart(joined):
    a, b = "90071992547409921", "90071992547409922"
    history = joined(
        heats=f"heat,tonnes,temp\n{a},100,1601\n{b},110,1602\n", arcs=f"heat,kwh\n{b},4\n{b},1\n"
    )
    assert (history.ids, values(history, "kwh")) == ((a, b), [0, 5])


@pytest.mark.parametrize(
    ("query", "tables", "message"),
    [
        ("from heats join arcs using (heat)", {}, "2 rows for heat '1'.*arcs has 2 rows for heat '1'"),
        (
            "select heat, tonnes, sum(kwh) kwh, avg(t) temp\n"
            "from heats join arcs using (heat) join lab using (heat) group by all",
            {"lab": "heat,t\n1,1600\n1,1610\n"},
            "sum of kwh would count rows of arcs several times, since lab has 2 rows",
        ),
        (None, {"arcs": "heat,kwh\n71,1\n72,2\n"}, r"No heat of arcs \(71, 72\) is among those of heats"),
        ("select *\nfrom heats\nwhere tones > 1", {}, r"line 9, data\.query: .*tones.*tonnes"),
        ("select *\n\nfrom heats wher tonnes > 1", {}, r"line 9, data\.query: syntax error"),
        ("select *\nfrom haets", {}, r"line 8, data\.query: .*Did you mean 'heats'"),
        ("select *\nfrom heats\nwhere (heat || 'x')::int > 1", {}, r"line 9, .*convert string '1x'"),
        ("select *, temp + 1 as kwh, temp - 1 as kwh from heats", {}, "'kwh' heads columns 4, 5"),
        pytest.param("select " + "+".join(["tonnes"] * 900) + " from heats", {}, "too deeply", id="deep"),
        ("from heats where false", {}, "no rows.*3 rows in"),
        ("from read_csv('heats.csv')", {}, "reads only what `tables` names"),
        ("from 'heats.csv'", {}, "no table 'heats.csv'"),
        ("copy heats to 'out.csv'", {}, "one SELECT"),
        ("install httpfs; from heats", {}, "one SELECT"),
        ("from range(1000000000000)", {}, "gives over 5,000,000 rows"),
        ("select sum(range) from range(1000000000000)", {"data": "timeout: 0.2"}, r"stopped after 0\.2 s"),
        ("select list(range) from range(1000000000)", {"data": "memory_mb: 30"}, "needs over 30 MB"),
        (None, {"arcs": "logs/*.csv"}, r"line 5, data\.tables\.arcs.*No file .* matches"),
        (None, {"arcs": "heat;kwh\n1;1,200\n2;3,400\n"}, "row 2, heat 1, column 'kwh'.*decimal mark"),
    ],
)
def test_refusals(joined, query, tables, message):
    with pytest.raises(SetpointError, match=message):
        joined(*filter(None, [query]), **tables)


def test_the_engine_is_shut_in(joined):
    settings = " + ".join(
        f"current_setting('{name}')::int"
        for name in ("enable_external_access", "autoload_known_extensions", "autoinstall_known_extensions")
    )
    history = joined(
        f"select *, {settings} + 1 - current_setting('lock_configuration')::int as kwh from heats"
    )
    assert values(history, "kwh") == [0, 0, 0]


def test_each_file_is_read_in_its_own_way(joined, tmp_path):
    (tmp_path / "a1.csv").write_text("Arc log\n\nHeat;kwh (kWh)\n1;1,5\n1;1.200,5\n2;3\nTotal;1205\n")
    pd.DataFrame({"kwh (MWh)": [0.004, 0.001], "heat": [2, 3]}).to_excel(tmp_path / "a2.xlsx", index=False)
    query = (
        'select heat, tonnes, temp, sum("kwh (kWh)") as kwh from heats join arcs using (heat) group by all'
    )
    assert values(joined(query, arcs="a?.*"), "kwh") == [1202, 7, 1]
    assert values(joined(query, arcs="a?.*", more="units: {kwh: MWh}"), "kwh") == [1.202, 0.007, 0.001]


@pytest.mark.parametrize(
    ("cell", "data"), [("1O", ""), ("Bad Input", ""), ("-999", "missing: [-999]"), ("1,2", "")]
)
def test_a_sum_with_an_unknown_term_is_unknown(joined, cell, data):
    arcs = f"heat,kwh\n1,10\n1,{cell}\n" + "2,0.5\n" * 10
    history = joined(arcs=arcs, data=data)
    assert values(history, "kwh") == [None, 5, 0]
    assert any("arcs.csv, row 3" in note for note in history.notes)


def test_cells_that_are_passed_on_keep_their_meaning(joined):
    lab = "heat;taken;t\n1;13.01.2026 10:00;9,5\n1;13.01.2026 11:00;<1,234\n2;14.01.2026 09:00;10,25\n"
    history = joined(LAST, heats=BARE, lab=lab)
    assert (values(history, "temp"), history.censoring["temp"].tolist()) == ([1.234, 10.25], [-1, 0])


def test_an_unread_column_is_never_refused(joined):
    heats = "heat;tonnes;temp;cost\n1;100;1601;1,200\n2;110;1602;3,400\n"
    assert values(joined(heats=heats), "kwh") == [30.5, 5]


def test_a_bad_cell_is_named_by_heat_and_source(joined):
    lab = "heat,taken,t\n1,1,1590\n1,2,1600\n2,1,16OO\n3,1,1610\n"
    notes = joined(LAST, heats=BARE + "3,120\n", lab=lab).notes
    assert any("'16OO' in heat 2 (from lab, lab.csv)" in note for note in notes)


def test_a_historians_window_and_its_time_zone(joined):
    heats = "heat,tonnes,temp,tapped\n1,100,1601,2026-07-01 12:00\n2,110,1602,2026-07-01 13:00\n"
    readings = {"09:51": 1, "09:55": "Bad Input", "09:59": 2, "10:55": 7, "11:55": 100}
    tags = "time,value\n" + "".join(f"2026-07-01T{at}:00Z,{each}\n" for at, each in readings.items())
    with pytest.raises(SetpointError, match=r"data\.tables\.heats: 'tapped' states no time zone"):
        joined(WINDOW, heats=heats, tags=tags)
    assert values(joined(WINDOW, heats=heats, tags=tags, data="timezone: Europe/Berlin"), "kwh") == [1.5, 7]


def test_time_comes_through(joined):
    heats = "heat,tonnes,temp,tapped\n1,100,1601,1/13/2026 1:05 PM\n2,110,1602,1/14/2026 9:00 AM\n"
    expected = np.array(["2026-01-13T13:05", "2026-01-14T09:00"], dtype="datetime64[us]")
    assert (joined(heats=heats, data="time: tapped").time == expected).all()


def test_the_order_of_rows_changes_nothing(joined):
    rng = np.random.default_rng(0)
    heats = pd.DataFrame(
        {"heat": range(40), "tonnes": rng.uniform(90, 120, 40), "temp": rng.normal(1600, 9, 40)}
    )
    arcs = pd.DataFrame({"heat": rng.integers(0, 40, 900), "kwh": rng.uniform(0, 50, 900).round(3)})
    one, other = (
        joined(**{name: each.sample(frac=1, random_state=seed).to_csv(index=False) for name, each in tables})
        for seed in (1, 2)
        for tables in [[("heats", heats), ("arcs", arcs)]]
    )
    assert one.digest == other.digest
    np.testing.assert_allclose(one.columns["kwh"], arcs.groupby("heat").kwh.sum())


@pytest.mark.parametrize("form", ["plain", "saved", "parquet"])
def test_a_long_log_is_read_in_blocks(joined, tmp_path, monkeypatch, form):
    for name, size in (("LONG_BYTES", 1000), ("BLOCK_BYTES", 3000), ("END_BYTES", 500), ("_BATCH_ROWS", 700)):
        monkeypatch.setattr(f"setpoint.data.queries.tables.long_files.{name}", size)
    rng = np.random.default_rng(0)
    arcs = pd.DataFrame({"heat": rng.integers(1, 4, 2000), "kwh": rng.uniform(0, 50, 2000).round(2)})
    arcs["at"] = pd.Timestamp("2026-01-01")
    text = arcs.to_csv(index=False)
    if form == "saved":
        arcs["remark"] = np.where(arcs.index % 300 == 299, "two\nlines", "ok")
        halves = (each.to_csv(index=False, sep=";", decimal=",") for each in (arcs[:900], arcs[900:]))
        text = "Arc log\n\n" + "".join(halves) + f"Total;{arcs.kwh.sum():.0f};;\n"
    arcs.to_parquet(tmp_path / "arcs.parquet")
    history = joined(arcs="arcs.parquet" if form == "parquet" else text)
    np.testing.assert_allclose(history.columns["kwh"], arcs.groupby("heat").kwh.sum())
    assert any("2,000 rows in, 2,000 out" in note for note in history.notes)
    if form == "plain":
        lines = text.splitlines()
        lines[1500] = "2,oops,2026-01-01"
        assert any("row 1501, heat 2" in note for note in joined(arcs="\n".join(lines)).notes)


def test_orders_and_rows_come_the_same_way(written, tmp_path):
    (tmp_path / "book.csv").write_text("heat,tonnes,grade\n11,105,A\n12,106,B\n13,107,C\n14,108,D\n")
    (tmp_path / "aims.csv").write_text("grade;least\nA;1601,5\nB;none\nC;16OO\nD;1602\n")
    orders = """
limits: {temp: {min: 1600}}
orders:
  tables: {book: book.csv, aims: aims.csv}
  query: select heat, tonnes, least%s as "temp.min" from book join aims using (grade)
"""
    scenario = written(more=orders % "")
    history = load_history(scenario)
    a, b, c, _ = read_orders(scenario, history).orders
    assert (a.id, a.own_limits, b.own_limits) == ("11", {"temp.min": 1601.5}, {"temp.min": "none"})
    assert "heat 13, column 'temp.min' (from aims, aims.csv): '16OO'" in c.problem
    with pytest.raises(SetpointError, match="is not a usable number"):
        read_orders(written(more=orders % " * 1"), history)
    (tmp_path / "rows.yaml").write_text("query: select *, 5 as kwh from heats where heat > 1")
    for source in (tmp_path / "rows.yaml", {"query": "select *, 5 as kwh from heats where heat > 1"}):
        assert read_rows(scenario, history, source, measured=True).ids == ("2", "3")


def test_patterns_in_a_path(mill, scenario, tmp_path):
    for number in (1, 2, 10):
        (tmp_path / f"day{number}").mkdir()
        mill[10 * number : 10 * number + 10].to_csv(tmp_path / f"day{number}" / "log [a].csv", index=False)
    read = scenario(data={"path": ["day*/*.csv", "day1/log [a].csv"]}, orders="day1*/*.csv")
    history = load_history(read)
    assert history.columns["soak"].tolist() == mill.soak[np.r_[10:30, 100:110]].tolist()
    assert (len(set(history.ids)), len(read.input_files)) == (30, 3)
    assert len(read_orders(read, history).orders) == 20


def test_a_plain_scenario_loads_no_sql(mill, tmp_path):
    mill.to_csv(tmp_path / "log.csv", index=False)
    script = (
        "import sys, setpoint; setpoint.init('log.csv'); "
        "setpoint.load(dict(data='log.csv', setpoints='soak', outcomes='strength', "
        "orders='log.csv')).orders(); "
        "print(sorted({'duckdb', 'sqlalchemy'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


SAMPLES = "heat,seq,t\n1,1,1500\n1,2,1600\n2,1,1610\n3,1,1620\n"
ALL_THREE = "heats join arcs using (heat) join lab using (heat)"


@pytest.mark.parametrize(
    "rest",
    [
        f"sum(kwh) kwh from {ALL_THREE} where t > 1400",
        f"sum(kwh) kwh, max(t) filter (where seq = 2) from {ALL_THREE}",
        f"count(kwh) kwh from {ALL_THREE}",
        f"sum(kwh) kwh from (from {ALL_THREE})",
        "sum(kwh) kwh from heats join arcs using (heat) join (select heat, t from lab) using (heat)",
    ],
)
def test_a_repeated_sum_is_refused_however_it_is_written(joined, rest):
    with pytest.raises(SetpointError, match="several times, since lab has 2 rows"):
        joined(f"select heat, tonnes, temp, {rest} group by all", lab=SAMPLES)


@pytest.mark.parametrize(
    "rest",
    [
        f"sum(kwh) kwh from {ALL_THREE} where seq = 1",
        f"sum(kwh) filter (where seq = 1) kwh from {ALL_THREE}",
        "sum(kwh) kwh from heats join arcs using (heat) join (from lab where seq = 1) using (heat)",
        "sum(kwh) kwh from heats join arcs using (heat) join (select distinct heat from lab) using (heat)",
    ],
)
def test_a_table_brought_to_one_row_repeats_nothing(joined, rest):
    history = joined(f"select heat, tonnes, temp, {rest} group by all", lab=SAMPLES)
    assert values(history, "kwh") == [30.5, 5]


def test_each_slab_may_have_its_heats_sum(joined):
    query = "select slab as heat, tonnes, temp, sum(kwh) kwh from heats join arcs using (heat) group by all"
    history = joined(query, heats="slab,heat,tonnes,temp\na,1,20,1601\nb,1,21,1601\n")
    assert values(history, "kwh") == [30.5, 30.5]


def test_a_typo_is_not_the_highest_reading(joined):
    query = "select heat, tonnes, (temp > 1602)::int as temp, tonnes as kwh from heats"
    history = joined(query, heats="heat,tonnes,temp\n1,100,15o1\n" + "2,110,1602\n3,120,1603\n")
    assert values(history, "temp") == [None, 0, 1]


def test_a_spreadsheets_error_spoils_its_sum(joined):
    assert values(joined(arcs="heat,kwh\n1,10\n1,#REF!\n2,5\n2,\n"), "kwh") == [None, 5, 0]


def test_added_columns_keep_their_unit(joined):
    query = 'select heat, tonnes, temp, "a (MWh)" + "b ({})" as kwh from heats join arcs using (heat)'
    arcs = "heat,a (MWh),b ({})\n1,1,2\n2,3,4\n"
    history = joined(query.format("MWh"), arcs=arcs.format("MWh"), more="units: {kwh: kWh}")
    assert values(history, "kwh") == [3000, 7000]
    with pytest.raises(SetpointError, match="mixes MWh, kWh"):
        joined(query.format("kWh"), arcs=arcs.format("kWh"))


def test_an_order_that_finds_no_limits_is_refused(written, tmp_path):
    (tmp_path / "o.csv").write_text("heat,tonnes,grade\n7,100,A\n8,100,B\n9,100,C\n")
    (tmp_path / "g.csv").write_text("grade,low\nA,1600\nB,\n")
    query = 'select o.*, low as "temp.min" from o left join g using (grade)'
    orders = f"orders:\n  tables: {{o: o.csv, g: g.csv}}\n  query: {query}"
    scenario = written(more=orders)
    with pytest.raises(SetpointError, match=r"g has no grade C, so temp\.min"):
        queried_table(scenario, scenario.orders, "orders")
    scenario = written(more=orders + " where heat < 9")
    assert queried_table(scenario, scenario.orders, "orders").rows == 2


SUMMED_LIME = """
select heat, tonnes, temp, sum(kg) filter (where what = 'lime') as kwh
from heats join arcs using (heat) group by all
"""


def test_a_label_is_found_however_it_was_typed(joined):
    query = SUMMED_LIME
    history = joined(query, arcs="heat,what,kg\n1,lime,1\n1,LIME,2\n1,FeMn,4\n2,Lime,8\n")
    assert values(history, "kwh") == [3, 8]


def test_the_querys_columns_tell_the_header_from_a_row_of_words(joined):
    arcs = "heat,by,kwh\nH1,Ann,about ten\nH2,Bob,5\nH2,Ann,6\n"
    history = joined(heats="heat,tonnes,temp\nH1,100,1601\nH2,110,1602\n", arcs=arcs)
    assert values(history, "kwh") == [None, 11]


@pytest.mark.parametrize("minutes", ["date_diff('minute', timestamp '2026-01-01', {})", "minute({})"])
def test_day_numbers_where_a_time_is_needed_are_named_with_a_fix_that_works(joined, minutes):
    heats = "heat,tonnes,temp,tapped\n1,100,1601,46023.00694\n2,110,1602,46023.03125\n"
    query = f"select heat, tonnes, temp, {minutes} as kwh from heats"
    with pytest.raises(SetpointError, match="'tapped' in heats holds numbers such as 46023") as caught:
        joined(query.format("tapped"), heats=heats)
    fix = str(caught.value).partition("or write ")[2].partition("))")[0] + "))"
    assert joined(query.format(fix), heats=heats).columns["kwh"].tolist() == [10, 45]
