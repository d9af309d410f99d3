import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from setpoint import reports
from setpoint.recommend.side_by_side import SideBySide
from setpoint.reports.cells import words
from setpoint.reports.charts.parts import numbers
from setpoint.reports.charts.region import outline
from setpoint.reports.document import Table
from setpoint.reports.html_file import block_html, plotly_path
from tests.reports import kiln
from tests.reports.browser import chromium, watched_page


def stronger_run():
    return kiln.plant().run(kiln.orders(["007"]).assign(**{"strength.min": 340}))


RESULTS = {
    "run": (
        lambda: kiln.plant().run(kiln.mixed_orders().iloc[[1, 2, 3, 5]]),
        ["What to set", "Precedent", "Where it lies in history", "Response curves", kiln.ODD_IDS[1]],
    ),
    "front": (lambda: kiln.front_plant().run(kiln.orders(["one"])), ["The front"]),
    "side by side": (
        lambda: SideBySide({"now": kiln.mixed_run(), "stronger": stronger_run()}),
        ["cost rises by"],
    ),
    "train": (
        lambda: kiln.plant().train("linear,tree"),
        ["Leaderboard", "Interval cover", "Inputs that matter"],
    ),
    "compare": (
        lambda: kiln.plant().compare("pso", seeds=3, evaluations=200, orders=kiln.orders(["one"])),
        ["Ranking", "Convergence", "Final results"],
    ),
    "check": (
        lambda: kiln.plant().check(kiln.mixed_orders()),
        ["Box plots", "Correlations", "Williams", "far"],
    ),
    "track": (
        lambda: kiln.plant().train() and kiln.plant().track(kiln.history(60, seed=1)),
        ["No need to retrain", "Errors over time"],
    ),
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    path = tmp_path / "report.html"
    with watched_page(browser, path.as_uri()) as page:

        def show(result):
            path.write_bytes(reports.files(result)["report.html"])
            page.goto(path.as_uri())
            return page

        yield show


@pytest.fixture(scope="module")
def book():
    run = kiln.mixed_run()
    answers = [replace(answer, id=f"#{number}") for number, answer in enumerate(run.answers * 125)]
    return replace(run, answers=answers, orders=run.orders * 125)


@pytest.mark.parametrize("kind", RESULTS)
def test_report_opens_offline_and_draws_every_chart_for_print(show, kind):
    make, phrases = RESULTS[kind]
    page = show(make())
    text = page.inner_text("main")
    assert kiln.NAME in page.inner_text("h1")
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert page.locator("main img, main b, main i").count() == 0
    if (choice := page.locator("main [name=evidence]")).count():
        choice.check()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (
        page.locator(".chart:has(svg[viewBox] .trace, svg[viewBox] .hm)").count()
        == page.locator(".chart").count()
        > 0
    )
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    # The 11 px text of a chart that is shrunk by more would print at under 8 pt.
    scales = "all => all.map(svg => svg.getBoundingClientRect().width / svg.viewBox.baseVal.width)"
    assert min(page.eval_on_selector_all(".chart svg.main-svg:first-child", scales)) > 0.97
    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.set_viewport_size({"width": 1300, "height": 900})
    fits = "chart => Math.abs(chart._fullLayout.width - chart.clientWidth) < 2"
    page.wait_for_function(f"() => [...document.querySelectorAll('.chart')].every({fits})")


def printed_pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))


def test_an_order_prints_on_one_page_that_can_be_signed(show, tmp_path):
    kiln.orders(["a", "b", "c"]).to_csv(tmp_path / "monday.csv", index=False)
    page = show(kiln.plant().run(tmp_path / "monday.csv"))
    assert printed_pages(page) == 1 + 3
    page.emulate_media(media="print")
    for sheet in page.locator("section.order").all_inner_texts():
        assert "Orders: monday.csv" in sheet and "Written: 20" in sheet and "Approved by" in sheet
    assert printed_pages(show(kiln.plant().run(kiln.orders(["a"])))) == 1


def test_a_table_too_wide_for_paper_is_printed_in_whole_parts(show):
    page = show(kiln.plant().run(kiln.orders(["a"])))
    numbers = [f"{1234567 + column}.25" for column in range(30)]
    table = Table("", ["Row", *(f"Температура{n}" for n in range(30))], [words(["key", *numbers])])
    page.locator("main").evaluate("(main, html) => showHtml(main, html)", block_html(table))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    rows = [text.split() for text in page.locator("tbody tr:visible").all_inner_texts()]
    assert {row[0] for row in rows} == {"key"} and [cell for row in rows for cell in row[1:]] == numbers
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_a_phone_shows_each_limit_and_scrolls_over_charts(browser, tmp_path):
    path = tmp_path / "report.html"
    path.write_bytes(reports.files(kiln.front_plant().run(kiln.orders(["one"])))["report.html"])
    with browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True) as page:
        page.goto(path.as_uri())
        passes = page.locator("th:text-is('Passes')").bounding_box()
        assert passes["x"] + passes["width"] <= 390
        chart = page.locator(".chart").first
        chart.scroll_into_view_if_needed()
        box = chart.locator(".nsewdrag").bounding_box()
        place = "chart => [scrollY, chart._fullLayout.yaxis.range]"
        top, span = chart.evaluate(place)
        touch = page.context.new_cdp_session(page)
        for kind, rise in [
            ("touchStart", 0),
            *(("touchMove", 20 * n) for n in range(1, 7)),
            ("touchEnd", None),
        ]:
            points = [] if rise is None else [{"x": box["x"] + 100, "y": box["y"] + 180 - rise}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_function(f"() => scrollY > {top}")
        assert chart.evaluate(place)[1] == span


def test_an_order_book_stays_small(book):
    assert len(reports.files(book)["report.html"]) - plotly_path().stat().st_size < 1_500_000


def test_a_books_table_sorts_and_opens_each_orders_sheet(show, book):
    page = show(book)
    for _ in range(2):
        page.click("[data-opens] th:has-text('cost')")
    costs = {answer.id: answer.predicted["cost"].value for answer in book.answers if answer.status == "ok"}
    ids = page.locator("[data-opens] td:first-child").all_text_contents()
    assert [costs[name] for name in ids[: len(costs)]] == sorted(costs.values(), reverse=True)
    page.click("[data-opens] td:text-is('#999')")
    assert page.inner_text("dialog h2") == "Order #999"
    assert f"{book.answers[999].setpoints['temperature']:.1f}" in page.inner_text("dialog")


def test_the_outline_is_scipys_hull():
    points = np.random.default_rng(0).normal(size=(200, 2)).round(1)
    assert sorted(outline(points).tolist()) == sorted(points[ConvexHull(points).vertices].tolist())
    assert outline(np.array([[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]])).tolist() == [[0, 0], [2, 2]]


def test_chart_numbers_keep_small_differences_far_from_zero():
    assert numbers([1e9 + 0.25, 1e9 + 0.5, np.nan, np.inf]) == [1e9 + 0.25, 1e9 + 0.5, None, None]
