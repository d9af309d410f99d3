"""The page in a browser. One file, so that its tests share one Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import setpoint
from setpoint.cli import main
from setpoint.web import create_app, create_workbench
from tests.processes import write_kiln
from tests.reports import kiln
from tests.reports.browser import chromium
from tests.web import mill
from tests.web.server import expected, opened, running, shown

ORDER = {"grade": "A", "厚度": 20}
ORDERS = [
    ORDER | {"id": "first"},
    ORDER | {"id": "exact", "effort.equals": 1100, "strength.min": 340},
    ORDER | {"id": kiln.ODD_IDS[1], "strength.min": "3OO"},
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def plant():
    return kiln.load(formulas=kiln.SCENARIO["formulas"] | {"effort": "temperature + minutes"}, orders=ORDERS)


@pytest.fixture(scope="module")
def page(browser, plant):
    with running(create_app(plant)) as home, opened(browser, home) as page:
        yield page


def strength(text):
    return float(re.search(r"strength \(MPa\)\s+(\S+)", text)[1])


def setting(page, name):
    return page.locator(f"[name='setting.{name}']")


def enter(within, label, text):
    field = within.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Tab")


def open_tab(page, title):
    page.locator("nav").get_by_text(title).click()
    shown(page, "h1", title)


def test_the_figures_follow_the_settings_as_they_are_typed(page):
    page.select_option("#orders", label="first")
    assert "Within history" in expected(page, "usual practice")
    assert page.inner_text("#name") == kiln.NAME
    setting(page, "minutes").fill("50")
    setting(page, "temperature").fill("1051.3")
    true = kiln.true_strength({"temperature": 1051.3, "minutes": 50, "厚度": 20})
    assert strength(expected(page, "your own")) == pytest.approx(true, abs=3)
    page.get_by_label("minutes (min), slider").fill("60")
    assert strength(expected(page, "your own")) == pytest.approx(true + 10, abs=3)
    assert setting(page, "temperature").input_value() == "1051.3"
    setting(page, "temperature").fill("700")
    assert "Outside history" in expected(page, "your own")


def test_an_orders_own_limits_and_bad_cells_get_the_commands_answer(page, plant):
    _, exact, bad = plant.run().answers
    page.select_option("#orders", label="exact")
    page.click("#recommend")
    assert f"{exact.pass_probability:.1%}" in expected(page, "the recommendation")
    values = {name: float(setting(page, name).input_value()) for name in ("temperature", "minutes")}
    assert values.items() <= exact.setpoints.items() and sum(values.values()) == pytest.approx(1100)
    setting(page, "minutes").fill(str(values["minutes"] - 5))
    assert "adds up to 1095, not 1100" in expected(page, "your own")
    assert "This sheet is for the recommended settings" in page.inner_text("#sheet")

    page.select_option("#orders", label=bad.id)
    page.click("#recommend")
    assert bad.reason in shown(page, "#sheet", "invalid") and bad.reason in expected(page, "usual")
    page.fill("[name='order.厚度']", "21")
    assert "'3OO' is not a number" in expected(page, "usual") and not page.locator("#sheet").count()
    page.fill("[name='order.strength.min']", "300")
    assert "≥ 300" in expected(page, "usual")


def test_a_typed_order_is_kept_and_fits_a_phone(page):
    page.select_option("#orders", "typed")
    page.fill("[name='order.厚度']", "12.4")
    page.select_option("#orders", label="first")
    page.reload()
    page.select_option("#orders", "typed")
    assert page.input_value("[name='order.厚度']") == "12.4"
    expected(page, "usual")
    for width in (1024, 768, 390):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator("html, #expected .scroll").evaluate_all(
            "all => all.every(e => e.scrollWidth <= e.clientWidth)"
        )
    page.fill("[name='order.厚度']", "500")
    page.click("#recommend")
    assert "厚度" in shown(page, "[role=alert]", "No recommendation")
    page.wait_for_function(
        "() => document.querySelector('[role=alert]').getBoundingClientRect().bottom <= innerHeight"
    )


def test_a_corrected_file_can_be_sent_again(page, tmp_path):
    rows, path = kiln.history(3, seed=1).astype(object), tmp_path / "rows.csv"
    rows.assign(minutes=["long", 50, 60]).to_csv(path, index=False)
    open_tab(page, "Order books")
    page.set_input_files("[type=file]", path)
    page.click("text=Predict each row")
    assert "'long'" in shown(page, "#result .paper")
    rows.to_csv(path, index=False)
    page.set_input_files("[type=file]", path)
    page.click("text=Replace it")
    page.wait_for_selector("#result", state="detached")
    page.click("text=Predict each row")
    assert "3 rows predicted" in shown(page, "#result .paper")
    open_tab(page, "What if")


def test_sign_in_and_pick_a_point_on_the_front(browser):
    with running(create_app(kiln.front_plant(), token="secret")) as home, opened(browser, home) as page:
        page.fill("[name=token]", "secréet")
        page.keyboard.press("Enter")
        shown(page, "[role=alert]", "not this server’s token")
        page.fill("[name=token]", "secret")
        page.dblclick("button")
        page.click("#recommend")
        compromise = strength(expected(page, "the recommendation"))
        assert setting(page, "minutes").count() == 1
        strengths = page.wait_for_selector("#front .js-plotly-plot").evaluate("chart => chart.data[0].y")
        page.locator("#front .trace .point").nth(strengths.index(max(strengths))).click(force=True)
        text = expected(page, "point")
        assert strength(text) == pytest.approx(
            strengths[int(re.search(r"point (\d+)", text)[1]) - 1], abs=0.06
        )
        assert strength(text) > compromise and "recommended settings" in page.inner_text("#sheet > .lead")
        page.locator("#front .trace .point").last.click(force=True, delay=400)
        assert strength(expected(page, "the recommendation")) == compromise


def test_a_new_user_goes_from_a_workbook_to_a_tracked_trial(browser, tmp_path):
    (folder := tmp_path / "bench").mkdir()
    workbook = mill.write_workbook(tmp_path / "Журнал 2026.xlsx", mill.log())
    book = mill.write_orders(tmp_path / "week.csv")
    with running(create_workbench(folder, jobs=1)) as home, opened(browser, home) as page:
        page.set_input_files("[type=file]", workbook)
        assert "240 rows" in shown(page, "main", "'not tested' in row 20")
        page.click("text=Start a scenario from it")
        roles = {
            "grade": "Context",
            "thickness": "Context",
            "furnace": "Setpoint",
            "soak": "Setpoint",
            "gas": "Outcome",
        }
        for column, role in roles.items():
            page.get_by_label(f"Role of {mill.HEADERS[column]}").select_option(label=role)

        page.click("text=Next:")
        enter(page, "температура_печи: Step", "5 degrees")
        assert "'5 degrees'" in shown(page, ".field:has([name='setpoints.температура_печи.step']) .fault")
        enter(page, "температура_печи: Step", "5")
        for name in ("yield_strength", "煤气消耗"):
            page.get_by_label(f"{name}: Model").select_option("linear")

        page.click("text=Next:")
        page.click(".adder button:text-is('煤气消耗')")
        enter(page, "yield_strength: Min", "300")
        enter(page, "Confidence", "0.95")
        page.click(".adder button:text-is('марка_стали')")
        page.get_by_label("09Г2С").check()
        enter(page.locator(".spec"), "yield_strength: Min", "345")

        page.click("text=Next:")
        page.click("text=Audit the data")
        shown(page, ".paper", "240 usable rows")
        page.click("text=Next:")
        page.click("text=Train the models")
        shown(page, ".paper .lead.good", "good enough")

        page.click("text=Next:")
        page.select_option("[name='order.марка_стали']", "09Г2С")
        page.fill("[name='order.厚度']", "20")
        page.click("#recommend")
        assert "≥ 345" in expected(page, "the recommendation")
        on_page = {
            name: float(setting(page, name).input_value()) for name in ("температура_печи", "soak_time")
        }
        page.click("text=Save it, to print and sign")
        shown(page, "#result", "Approved by")

        (tmp_path / "one.csv").write_text("марка_стали,厚度\n09Г2С,20\n", encoding="utf-8")
        words = [
            "run",
            folder / "Журнал 2026.yaml",
            "--orders",
            tmp_path / "one.csv",
            "--out",
            tmp_path / "out",
        ]
        assert CliRunner().invoke(main, list(map(str, words))).exit_code == 0
        assert pd.read_csv(tmp_path / "out/setpoints.csv").loc[0, list(on_page)].to_dict() == on_page

        open_tab(page, "Trials")
        page.set_input_files("[type=file]", tmp_path / "week.csv")
        page.wait_for_selector("option:checked:text-is('week.csv')", state="attached")
        page.click("button:text('Plan a trial')")
        page.click("text=Keep as advice")
        shown(page, "#result", "Kept as advice")
        with page.expect_download() as download:
            page.get_by_label("Download setpoints.csv").click()
        advice = pd.read_csv(download.value.path())
        later = book.assign(
            rolled=mill.log(4, 240)["rolled"], furnace=advice["температура_печи"], soak=advice["soak_time"]
        )
        mill.measured(later, np.random.default_rng(0)).rename(columns=mill.HEADERS).to_csv(
            tmp_path / "later.csv", index=False
        )

        open_tab(page, "Tracking")
        page.set_input_files("[type=file]", tmp_path / "later.csv")
        page.click("text=Only new rows")
        shown(page, "#saved", "Saved in")
        page.click("text=Track the latest")
        assert "followed 4 of 4 answers" in shown(page, "#result .paper")

        open_tab(page, "Back-test")
        page.fill("[name=delay]", "soon")
        page.keyboard.press("Enter")
        shown(page, "[role=alert]", "'soon'")

        page.reload()
        open_tab(page, "Results")
        page.click(".results a:has-text('Order: typed')")
        assert "have changed since" in shown(page, "#result:has(.outdated)", "Approved by")


def test_an_edit_elsewhere_and_a_reload_lose_nothing(browser, tmp_path):
    specs = [
        {"when": {"grade": grade}, "limits": {"heat": {"min": least}}}
        for grade, least in (("A", 121), ("B", 122))
    ]
    path, place = write_kiln(tmp_path, specs=specs), "#scenario=scenario.yaml&tab=aims"
    path.write_text("# Ours.\n" + path.read_text())
    with running(create_workbench(tmp_path, jobs=1)) as home, opened(browser, home, place) as page:
        enter(page.locator(".card", has_text="for every order"), "strength: Min", "13O")
        shown(page, ".fault", "13O")
        page.reload()
        assert "13O" in shown(page, "#unsaved") and "13O" not in path.read_text()
        path.write_text(path.read_text().replace('"confidence": 0.9', '"confidence": 0.99'))
        enter(page.locator(".card", has_text="for every order"), "strength: Min", "130")
        shown(page, "#unsaved", "another tab or an editor")
        assert "130" not in path.read_text()
        page.click("text=Apply them")
        shown(page, "#saved", "Saved in")
        page.get_by_label("Remove spec 1").dblclick()
        page.dblclick("text=Remove it")
        page.get_by_label("Remove spec 2").wait_for(state="detached")
        shown(page, "#saved", "Saved in")
    assert "121" not in path.read_text() and "122" in path.read_text()
    assert all(kept in path.read_text() for kept in ("# Ours.", '"min": 130', '"confidence": 0.99'))


def test_limits_stay_with_their_grade_and_their_column(browser, tmp_path):
    specs = [
        {"when": {"grade": grade}, "limits": {"strength": {"max": most}}}
        for grade, most in (("A", 171), ("B", 172), ("C", 173))
    ]
    path, place = write_kiln(tmp_path, specs=specs), "#scenario=scenario.yaml&tab=aims"
    with running(create_workbench(tmp_path, jobs=1)) as home, opened(browser, home, place) as page:
        assert "C (not in history)" in shown(page, ".spec", "not in history")
        first = page.locator(".spec").first
        assert first.get_by_label("strength: Min").get_attribute("placeholder") == "As above"
        write_kiln(tmp_path, specs=specs[1:])
        enter(first, "strength: Max", "199")
        assert "Apply" not in shown(page, "#unsaved", "specs have changed")
        page.click("text=Discard my changes")

        rows = pd.read_csv(tmp_path / "history.csv").rename(columns={"strength": "Rm"})
        rows.assign(grade=[f"G{row % 120}" for row in rows.index]).to_csv(
            tmp_path / "history.csv", index=False
        )
        open_tab(page, "Roles")
        page.get_by_label("Column of strength").select_option("Rm")
        page.get_by_label("Column of strength").wait_for(state="detached")
        open_tab(page, "Aim and limits")
        enter(first, "grade: Is one of", "G1; G2")
        shown(page, "#saved", "Saved in")
    scenario = setpoint.load(path).scenario
    assert scenario.limits["strength"].min == 120
    assert (scenario.specs[0].when["grade"].one_of, scenario.specs[0].limits["strength"].max) == (
        ("G1", "G2"),
        172,
    )
