"""Files of earlier answers, as people leave them."""

import io

import numpy as np
import pandas as pd
import pytest

from setpoint.analyses.backtest.timeline import Timeline, View
from setpoint.data.history.gathering import gather
from setpoint.errors import SetpointError
from tests.shifts import ADVICE, Kiln

IDS = ["007", "=A1", "плавка 3", "1E5"]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """The product's own answers, and a refusal."""
    kiln = Kiln(tmp_path_factory.mktemp("kiln"))
    return kiln.run(1, [*IDS, "refused"], grade=[*"AAAAZ"])[0]


@pytest.fixture
def kiln(tmp_path, answers):
    kiln = Kiln(tmp_path)
    kiln.path = kiln.save(1, answers)
    kiln.make(IDS, **answers.loc[0, list(ADVICE)].to_dict())
    return kiln


def as_released(answers):
    """The columns of release 0.1.0."""
    return answers.loc[:, :"saving"]


def workbook(table):
    table.to_excel(stream := io.BytesIO(), index=False, engine="xlsxwriter")
    return stream.getvalue()


SAVERS = {
    "semicolons": lambda table: table.to_csv(index=False, sep=";", decimal=",").encode("cp1251"),
    "tabs": lambda table: table.to_csv(index=False, sep="\t", decimal=",").encode("utf-16"),
    "workbook": workbook,
    "capitals": lambda table: table.rename(columns=str.upper).to_csv(index=False).encode(),
    "sorted": lambda table: table.iloc[::-1, ::-1].to_csv(index=False).encode("utf-8-sig"),
}


@pytest.mark.parametrize("receipts", [True, False])
@pytest.mark.parametrize("saver", SAVERS)
def test_a_file_that_a_spreadsheet_saved_again_says_the_same(kiln, answers, saver, receipts):
    table = answers.assign(id=["7", "'=A1", IDS[2], "1,00E+05", "refused"]).round({"pass_probability": 2})
    kiln.path.write_bytes(SAVERS[saver](table if receipts else as_released(table)))
    assert kiln.experiments() == IDS
    assert len(kiln.history().advice) == len(IDS)
    assert "has been edited" not in kiln.notes()
    assert ("no receipts" in kiln.notes()) != receipts


def test_an_answer_edited_to_match_what_was_run_is_no_experiment(kiln, answers):
    kiln.log.loc[200, "heat"] = 199.0
    kiln.save(1, answers.assign(heat=[199.0, *answers["heat"][1:]]))
    assert kiln.experiments() == IDS[1:]
    assert kiln.fates()[0] == "overridden"
    assert "shifts/1/setpoints.csv has been edited in 1 answer (row 2): heat was" in kiln.notes()


@pytest.mark.parametrize("cells", [{"role": "control"}, {"id": "other"}, {"pass_probability": 0.5}])
def test_any_edit_is_told_and_changes_nothing(kiln, answers, cells):
    before = kiln.history().advice
    kiln.save(1, answers.assign(**cells))
    assert kiln.history().advice == before
    assert f"{next(iter(cells))} was" in kiln.notes()


@pytest.mark.parametrize("damage", [lambda _: None, lambda text: text[:-3], str.upper, lambda _: "é"])
def test_an_answer_whose_receipt_is_damaged_does_not_count(kiln, answers, damage):
    kiln.save(1, answers.assign(receipt=[damage(answers["receipt"][0]), *answers["receipt"][1:]]))
    assert kiln.experiments() == IDS[1:]
    assert "(row 2) is blank or damaged" in kiln.notes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="receipt").assign(role="trial"), "'receipt' is gone"),
        (lambda table: as_released(table).drop(columns="heat"), "has no column 'heat'"),
        (lambda table: as_released(table).assign(heat=None), "row 2: heat is blank"),
        (lambda table: as_released(table).assign(role="test"), "row 2: The role is 'test'"),
        (lambda table: as_released(table).assign(status="done"), "row 2: The status is 'done'"),
        (lambda table: table.assign(scenario=[*"aabbb"]), "compares scenarios"),
        (lambda table: table.assign(**{"actual.passed": True}), "is a back-test"),
    ],
)
def test_a_file_that_cannot_say_what_was_advised_is_refused(kiln, answers, change, message):
    kiln.save(1, change(answers))
    with pytest.raises(SetpointError, match=rf"data\.advice: shifts/1/setpoints\.csv.*{message}"):
        kiln.history()


def test_a_copy_counts_once(kiln, answers):
    kiln.save("1 - Copy", answers)
    assert kiln.fates() == ["followed"] * len(IDS)
    assert "repeats 4 answers of shifts/1" in kiln.notes()


def test_a_pattern_may_match_nothing_but_a_named_file_must_be_there(tmp_path):
    assert "No file matches data.advice" in Kiln(tmp_path).notes()
    with pytest.raises(SetpointError, match=r"data\.advice: .*monday\.csv: There is no such file"):
        Kiln(tmp_path, data={"advice": ["shifts/*.csv", "monday.csv"]}).history()


def test_books_that_are_pasted_into_one_file_stay_apart(tmp_path):
    kiln = Kiln(tmp_path)
    first = kiln.advise(1, ["a", "b"])
    kiln.make(["a", "b"])
    second = kiln.advise(2, ["c", "d"])
    second.write_bytes(second.read_bytes() + first.read_bytes())
    first.unlink()
    assert {each.id: each.book for each in kiln.history().advice} == {"a": 0, "b": 0, "c": 1, "d": 1}


def test_without_a_receipt_a_repeated_id_matches_nothing(kiln, answers):
    kiln.save(1, as_released(answers))
    kiln.log = pd.concat([kiln.log, kiln.log.tail(1)])
    assert kiln.experiments() == IDS[:-1]
    assert "its row can't be told" in kiln.notes()


def test_an_experiment_is_not_set_aside_for_being_unusual(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.log["strength"] = 4 * kiln.log["strength"].round()
    path = kiln.advise(1, ["far", "unread"], "trial", ADVICE | {"heat": 1500.0})
    kiln.make(["far", "unread"], heat=1500, strength=[48.5, 9999])
    assert [(each.id, each.column) for each in kiln.history().set_aside] == [("unread", "strength")]
    path.unlink()
    assert "far" in {each.id for each in kiln.history().set_aside}


def test_a_back_test_sees_only_the_experiments_that_came_before(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.make(["a"])
    for shift in (1, 2):
        kiln.advise(shift, ["a"])
        kiln.make(["a"])
    timeline = Timeline(kiln.scenario, gather(kiln.scenario, kiln.log), np.arange(203), {})
    seen = [np.flatnonzero(timeline.history(View(rows)).experiments).tolist() for rows in (201, 202, 203)]
    assert seen == [[], [201], [201, 202]]


def test_a_new_file_of_answers_is_a_reason_to_reload(tmp_path):
    kiln = Kiln(tmp_path)
    kiln.advise(1, ["a"])
    plant = kiln.plant()
    assert plant.reloaded() is plant
    kiln.advise(2, ["b"])
    assert [each.id for each in plant.reloaded().history.advice] == ["a", "b"]
