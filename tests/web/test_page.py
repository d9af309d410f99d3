import contextlib
import re
import socket
import threading

import pandas as pd
import pytest
import uvicorn

from setpoint.web import create_app
from tests.reports import kiln
from tests.reports.browser import chromium, watched_page


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextlib.contextmanager
def opened(browser, plant, token=None):
    server = uvicorn.Server(uvicorn.Config(create_app(plant, token=token), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        home = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with watched_page(browser, home) as page:
                page.goto(home)
                yield page
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def page(browser):
    with opened(browser, kiln.plant()) as page:
        yield page


def settled(page):
    """What the page expects, once it has caught up."""
    page.wait_for_selector("#expected[aria-busy=false] section")
    return page.inner_text("#expected")


def strength(page):
    return float(re.search(r"strength \(MPa\)\s+(\S+)", settled(page))[1])


def test_predictions_and_the_flag_follow_the_setpoints(page):
    page.click("[data-tab=what-if]")
    page.select_option("#orders", label="first")
    assert page.inner_text("h1") == kiln.NAME
    assert "Within history" in settled(page)
    page.fill("[name=minutes]", "50")
    page.get_by_label("temperature (°C), slider").fill("1050")
    assert strength(page) == pytest.approx(
        kiln.true_strength({"temperature": 1050, "minutes": 50, "厚度": 20}), abs=3
    )
    assert ">99.9%" in settled(page)
    page.fill("[name=temperature]", "700")
    assert "Outside history" in settled(page) and "0.0%" in settled(page)


def test_recommend_gives_the_commands_answer_under_the_orders_own_limit(page):
    page.click("[data-tab=what-if]")
    page.select_option("#orders", label="strong")
    page.click("#recommend")
    page.wait_for_selector("#sheet h2")
    answer = kiln.plant().run().answers[1]
    assert "≥ 380" in settled(page) and f"{answer.pass_probability:.1%}" in settled(page)
    assert float(page.input_value("[name=temperature]")) == answer.setpoints["temperature"]


def test_a_typed_order_can_be_refused(page):
    page.click("[data-tab=what-if]")
    page.select_option("#orders", "typed")
    page.select_option("[name=grade]", kiln.ODD_GRADE)
    page.fill("[name=厚度]", "500")
    assert "Outside history" in settled(page) and "厚度" in settled(page)
    page.click("#recommend")
    assert "outside history" in page.inner_text("#sheet h2")


def test_an_order_book_is_uploaded_and_its_results_downloaded(page, tmp_path):
    kiln.mixed_orders().to_csv(tmp_path / "book.csv", index=False)
    page.click("[data-tab=files]")
    page.set_input_files("#file", tmp_path / "book.csv")
    page.click("#predict-file")
    assert "temperature" in page.wait_for_selector("#error").inner_text()
    page.click("#run-file")
    with page.expect_download() as download:
        page.click("text=Download setpoints.csv")
    assert list(pd.read_csv(download.value.path())["status"]) == list(kiln.mixed_run().table["status"])
    assert kiln.ODD_IDS[1] in page.inner_text("#file-summary")


def test_trends_plot_history(page):
    page.click("[data-tab=trends]")
    rows = kiln.history().query("grade == 'A'")
    of_grade = "chart => figureOf(chart).data.find(trace => trace.name == 'A').y"
    errors = page.wait_for_selector("#trends .js-plotly-plot").evaluate(of_grade)
    assert errors == pytest.approx(list(rows["strength"] - kiln.true_strength(rows)), abs=4)
    measured = page.locator("#trends .chart").nth(len(kiln.plant().scenario.outcomes)).evaluate(of_grade)
    assert measured == pytest.approx(list(rows["strength"]), abs=0.01)


def test_history_is_replayed_and_its_table_downloaded(page):
    page.click("[data-tab=backtest]")
    page.fill("[name=last]", "2")
    page.fill("[name=delay]", "soon")
    page.click("#run-backtest")
    assert "'soon'" in page.wait_for_selector("#error").inner_text()
    page.fill("[name=delay]", "5")
    page.click("#run-backtest")
    with page.expect_download() as download:
        page.click("text=Download backtest.csv")
    assert list(pd.read_csv(download.value.path())["id"]) == list(kiln.history()["id"][-2:])
    assert "held back by 5 rows" in page.inner_text("#backtest-report")
    page.wait_for_selector("#backtest-report .js-plotly-plot")


def test_sign_in_and_pick_a_point_on_the_front(browser):
    with opened(browser, kiln.front_plant(), token="secret") as page:
        page.fill("#token", "wrong")
        page.press("#token", "Enter")
        assert "token" in page.wait_for_selector("#error").inner_text()
        page.fill("#token", "secret")
        page.press("#token", "Enter")
        page.click("#recommend")
        chart = page.wait_for_selector("#front .js-plotly-plot")
        compromise = strength(page)
        strengths = chart.evaluate("chart => chart.data[0].y")
        page.locator("#front .trace .point").nth(strengths.index(max(strengths))).click(force=True)
        picked = int(
            re.match(r"Point (\d+)", page.wait_for_selector("#source:has-text('Point')").inner_text())[1]
        )
        assert strength(page) == pytest.approx(strengths[picked - 1], abs=0.06)
        assert strength(page) > compromise
