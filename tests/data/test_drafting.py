import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import setpoint
from setpoint.api import load_scenario
from setpoint.data import load_history
from setpoint.data.drafting.draft import draft_scenario
from setpoint.data.drafting.profiles import profile_columns
from setpoint.data.sources import read_tables
from setpoint.errors import SetpointError
from setpoint.files.reading import Upload
from setpoint.scenarios.data_sections import Layout

HEADERS = {"discharge_c": "Discharge (°C)", "soak": "Soak, min", "strength": "Yield [MPa]"}


@pytest.fixture
def drafted(tmp_path):
    def draft(frame, **roles):
        frame.to_csv(tmp_path / "log #1.csv", index=False)
        (tmp_path / "s.yaml").write_text(
            draft_scenario(tmp_path / "log #1.csv", folder=tmp_path, **roles), "utf-8"
        )
        return load_scenario(tmp_path / "s.yaml")

    return draft


@pytest.fixture
def export(mill):
    extras = {
        "Plate no": [f"P{row:04}" for row in mill.index],
        "Heat": 5000 + mill.index // 4,
        "Rolled": pd.date_range("2026-01-01", periods=len(mill), freq="5h").strftime("%d/%m/%Y %H:%M"),
    }
    return mill.rename(columns=HEADERS).assign(**extras)


def test_guessed_draft(export, drafted):
    scenario = drafted(export)
    assert scenario.context == ("grade", "C", "plate_mm")
    units = {name: scenario.unit(name) for name in scenario.names[2:]}
    assert units == {"plate_mm": "mm", "discharge": "°C", "soak_min": "min", "yield": "MPa"}
    assert (scenario.data.id, scenario.data.group, scenario.data.time) == ("plate_no", ("Heat",), "Rolled")
    assert "CHECK THE ROLES" in scenario.source.read_text("utf-8")
    assert load_history(scenario).groups.max() == 99


def test_only_names_that_the_results_use_are_changed(export, drafted):
    scenario = drafted(
        export.rename(columns={"Plate no": "id", "Soak, min": "scenario"}), setpoints=["scenario"]
    )
    assert (scenario.data.id, list(scenario.setpoints)) == ("id", ["scenario_2"])
    assert "id" not in scenario.data.columns


def test_a_key_an_aim_and_a_nameless_input_are_not_taken_for_setpoints(export, drafted):
    more = {"key": export.index * 3, "Aim discharge": export.C * 9000, "TT101": export.C * 7 % 0.3}
    scenario = drafted(export.assign(**more))
    assert tuple(scenario.setpoints) == ("discharge", "soak_min")
    left_open = scenario.source.read_text("utf-8").rpartition("ROLE OPEN")[2].partition("\n\n")[0]
    assert [line.split()[1] for line in left_open.splitlines()[1:]] == ["aim_discharge", "TT101"]
    assert "NAME THE SETPOINTS" in draft_scenario(pd.DataFrame(more))


def test_given_roles(export, drafted):
    scenario = drafted(
        export, context=["C,plate_mm"], setpoints=["Soak, min", "grade"], maximize=["Yield [MPa]"]
    )
    assert scenario.names == ("C", "plate_mm", "soak_min", "grade", "yield")
    assert scenario.setpoints["grade"].choices == ("NA", "S235", "S355")
    assert scenario.maximize == ("yield",)
    with pytest.raises(SetpointError, match="Did you mean 'discharge'"):
        drafted(export, setpoints=["dischrage"])


def test_a_draft_takes_units_from_cells_and_a_pass_or_fail_outcome(mill, drafted):
    frame = mill.assign(C=mill.C.map("{}%".format), surface=np.where(mill.soak > 120, "OK", "NG"))
    scenario = drafted(frame, context=["C"], setpoints=["soak"], outcomes=["surface"])
    assert (scenario.unit("C"), load_history(scenario).pass_fail) == ("%", {"surface": ("NG", "OK")})


def test_a_draft_of_a_file_with_no_header_reads_its_first_row(mill, tmp_path):
    mill.to_csv(tmp_path / "log.data", sep=" ", header=False, index=False)
    setpoint.init(tmp_path / "log.data", setpoints=["column_5"], out=tmp_path / "s.yaml")
    assert load_history(load_scenario(tmp_path / "s.yaml")).columns["column_5"].tolist() == mill.soak.tolist()


@settings(
    derandomize=True, deadline=None, max_examples=50, database=None, suppress_health_check=list(HealthCheck)
)
@given(
    st.lists(
        st.text("aA1 _#:'\"(é温²%\n", max_size=5) | st.sampled_from(["status", "null", "priced"]),
        min_size=1,
        max_size=4,
    )
)
def test_any_headers_give_a_draft_that_reads_every_column(drafted, headers):
    values = np.random.default_rng(0).uniform(1, 2, (12, len(headers) + 2)).round(2)
    frame = pd.DataFrame(values, columns=["first", *headers, "last"])
    table = read_tables(Upload("log.csv", frame.to_csv(index=False).encode()), Layout(), ())[0]
    history = load_history(drafted(frame, setpoints=[each.name for each in profile_columns(table)]))
    assert sorted(map(list, history.columns.values())) == sorted(values.T.tolist())


def test_init_writes_a_draft_elsewhere_and_never_replaces_a_file(export, tmp_path):
    export.to_csv(tmp_path / "log.csv", index=False)
    out = tmp_path / "drafts" / "s.yaml"
    setpoint.init(tmp_path / "log.csv", out=out)
    assert load_history(load_scenario(out)).rows == 400
    with pytest.raises(SetpointError, match="already exists"):
        setpoint.init(tmp_path / "log.csv", out=out)


@pytest.mark.parametrize("first", ["H1,S355,0.1,see note,redone,lost", "H1,S355,tbc,see note,redone,lost"])
def test_a_first_row_full_of_remarks_is_not_taken_for_the_header(first):
    rows = [f"H{n},S355,0.1{n},0.0{n},15{n},{n}" for n in range(2, 30)]
    text = "\n".join(["heat,grade,C,S,T,t", first, *rows])
    (table,) = read_tables(Upload("log.csv", text.encode()), Layout(), [])
    assert (table.headers, table.rows) == (["heat", "grade", "C", "S", "T", "t"], 29)
