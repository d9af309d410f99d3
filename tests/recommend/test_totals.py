"""Books under totals, against exact programs and against what can be worked out by hand."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import setpoint
from benchmarks.books.linear import LinearBook
from setpoint.reports.kinds import KINDS
from tests import kiln

BOOK = pd.DataFrame(
    {"id": list("abcd"), "grade": "A", "size": [14, 18, 22, 26], "day": ["Mon", "mon ", "Tue", "Tue"]}
)


def run(totals, orders=BOOK, **changes):
    return kiln.load(totals=totals, **{"confidence": "none", "region": "box"} | changes).run(orders)


def test_a_linear_book_matches_the_exact_program_and_its_duals():
    book = LinearBook.draw(20, 3)
    planned, (cost, duals) = book.plant().run(book.orders, explain=False), book.exact()
    assert planned.complete
    assert cost <= planned.table["cost"].sum() <= 1.002 * cost
    assert planned.table["cost"].sum() - planned.gap == pytest.approx(cost, rel=1e-3)
    assert planned.totals_table["shadow_price"].tolist() == pytest.approx(duals, rel=0.05)
    used = planned.table[["m0", "m1", "m2"]].T @ book.orders["tonnes"] / 100
    assert planned.totals_table["used"].tolist() == pytest.approx(used.tolist())
    assert (used <= book.stocks + 1e-6).all()


def test_on_steps_it_is_near_the_integer_program_however_the_rows_are_sorted():
    book = LinearBook.draw(8, 2, step=5)
    orders = book.orders.assign(id=list("abcdefgh"))
    forwards, backwards = (book.plant().run(each, explain=False).table for each in (orders, orders[::-1]))
    assert forwards["cost"].sum() <= 1.01 * book.exact()[0]
    pd.testing.assert_frame_equal(forwards, backwards[::-1].reset_index(drop=True))


def test_a_short_stock_is_worth_what_it_saves_and_every_file_shows_it(tmp_path):
    planned = run({"additive": {"max": 40}})
    # A unit of additive costs 3, and does the work of 3.75 of heat.
    assert planned.totals[0].shadow_price == pytest.approx(0.75, abs=0.1)
    assert 39.5 < planned.table["additive"].sum() <= 40 + 1e-9
    files = {name: write(planned) for name, write in KINDS[type(planned)].writers.items()}
    assert files["totals.csv"].startswith(b"name,used,min,max,shadow_price")
    assert b"Shadow price" in files["report.html"]
    assert "Totals" in openpyxl.load_workbook(io.BytesIO(files["setpoints.xlsx"])).sheetnames
    (tmp_path / "result.json").write_bytes(files["result.json"])
    assert setpoint.read_result(tmp_path / "result.json").totals == list(planned.totals)


def test_every_order_keeps_its_confidence_on_any_workers():
    keys = kiln.scenario(totals={"additive": {"max": 44}})
    here, there = (setpoint.load(keys, kiln.history(), jobs=jobs).run(BOOK, explain=False) for jobs in (1, 2))
    assert here.table["additive"].sum() <= 44 + 1e-9
    assert (here.table["pass_probability"] >= 0.9).all()
    pd.testing.assert_frame_equal(here.table, there.table)


def test_totals_that_do_not_bind_change_nothing():
    planned = run({"additive": {"max": 500}})
    pd.testing.assert_frame_equal(planned.table, run({}).table)
    assert planned.totals[0].shadow_price == 0


def test_a_minimum_is_taken_and_has_a_negative_price():
    planned = run({"heat": {"min": 700}})
    assert 700 - 1e-9 <= planned.table["heat"].sum() < 701
    assert planned.totals[0].shadow_price == pytest.approx(-0.2, abs=0.03)


def test_a_minimum_out_of_reach_is_named_and_costs_no_order_its_answer():
    planned = run({"additive": {"min": 100}})
    assert (planned.table["status"] == "ok").all()
    assert (planned.totals[0].shortfall, planned.complete) == (pytest.approx(40), False)
    assert "additive" in planned.warnings[0]


def test_each_day_has_its_own_total_and_an_order_needs_its_day():
    orders = pd.concat([BOOK, pd.DataFrame([{"id": "e", "grade": "A", "size": 20}])])
    planned = run({"additive": {"max": 20, "per": "day"}}, orders)
    assert planned.table["status"].tolist() == ["ok"] * 4 + ["invalid"]
    assert planned.totals_table["used"].tolist() == pytest.approx([20, 20], abs=0.3)
    assert max(planned.table["additive"][:2].sum(), planned.table["additive"][2:4].sum()) <= 20 + 1e-9


def test_a_day_is_one_day_however_it_is_written_and_a_rating_needs_none():
    orders = BOOK.assign(day=["2026-03-02 06:00", "2026-03-02 14:00", "2026-03-03", "2026-03-03 22:00"])
    plant = kiln.load(totals={"additive": {"max": 99, "per": "day"}})
    assert [total.group for total in plant.run(orders, explain=False).totals] == ["2026-03-02", "2026-03-03"]
    assert plant.assess(BOOK.drop(columns="day")[:1])[0].status == "ok"


def test_as_many_orders_as_possible_are_answered_and_the_rest_say_why():
    orders = BOOK.assign(**{"additive.min": [14, 5, 5, 6]})
    planned = run({"additive": {"max": 18}}, orders)
    assert planned.table["status"].tolist() == ["unreachable", "ok", "ok", "ok"]
    assert planned.table["additive"].sum() == pytest.approx(18, abs=0.2)
    assert planned.totals[0].shortfall == pytest.approx(12, abs=0.01)
    assert "additive is 12 short" in planned.answers[0].reason
    assert run({"additive": {"max": 1}}, orders).table["additive"].isna().all()


def test_a_book_with_no_answer_at_all_still_reports_its_totals():
    planned = run({"additive": {"min": 5}}, BOOK.assign(grade="Z"))
    assert (planned.totals[0].used, planned.totals[0].shortfall) == (0, 5)


def test_with_no_objective_a_stock_is_shared_though_every_order_alone_is_sure_to_pass():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.uniform(0, 10, (300, 3)).round(2), columns=["size", "scarce", "other"])
    data["strength"] = 20 + 5 * data["scarce"] + 3 * data["other"] + rng.normal(0, 1, 300)
    keys = {
        "context": "size",
        "setpoints": ["scarce", "other"],
        "outcomes": {"strength": {"model": "linear"}},
        "limits": {"strength": {"min": 50}},
        "totals": {"scarce": {"max": 4.8}},
    }
    planned = setpoint.load(keys, data, jobs=1).run(pd.DataFrame({"size": [3, 5, 7]}), explain=False)
    assert planned.complete
    assert planned.table["scarce"].sum() <= 4.8 + 1e-9


def test_a_stock_that_must_be_used_exactly_is():
    planned = run({"additive": {"min": 40.01, "max": 40.01}})
    assert planned.complete
    assert planned.table["additive"].sum() == pytest.approx(40.01)


def test_a_cell_that_is_no_date_does_not_split_the_others_day():
    days = ["2024-03-01 06:00", "2024-03-01 14:00", "tbd", "2024-03-02 01:00"]
    planned = run({"additive": {"max": 12, "per": "day"}}, BOOK.assign(day=days))
    assert list(planned.table["status"]) == ["ok", "ok", "invalid", "ok"]
    assert planned.table["additive"][:2].sum() <= 12


def test_an_order_alone_does_not_carry_the_books_totals():
    order = BOOK[:1].drop(columns="day")
    alone = kiln.load(totals={"idle": {"min": 30, "per": "day"}}).run(order, as_book=False)
    assert alone.answers == kiln.load().run(order).answers
