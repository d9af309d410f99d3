import io
import sys
from dataclasses import replace

import pytest
from rich.console import Console

from setpoint import reports
from setpoint.reports.document import Cell, Section, Table
from setpoint.reports.terminal import Terminal
from tests.reports import kiln


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def show(result):
        reports.show(result)
        text = capsys.readouterr().out
        assert max(map(len, text.splitlines())) <= 80
        assert "\x1b" not in text and "…" not in text
        return text

    return show


def test_a_run_shows_each_setpoint_beside_usual_practice(shown):
    run = kiln.mixed_run()
    text, answer = shown(run), run.answers[0]
    line = next(line for line in text.splitlines() if "temperature (°C)" in line)
    assert line.split()[2:4] == [
        f"{answer.setpoints['temperature']:.1f}",
        f"{answer.usual['temperature']:.1f}",
    ]
    assert f"Pass probability: {answer.pass_probability:.1%}" in text
    assert "≥ 300" in text and "Saving in cost against usual practice" in text
    assert "5 of 8 orders got a recommendation" in text


def test_users_text_is_not_taken_for_markup_or_escape_codes(shown):
    text = shown(kiln.mixed_run())
    assert kiln.NAME in text and r"\x1b[2Jwiped" in text


def test_an_order_book_gets_a_summary(shown):
    run = kiln.mixed_run()
    text = shown(replace(run, answers=run.answers * 125, orders=run.orders * 125))
    assert "625 of 1,000 orders got a recommendation" in text and "365 more" in text
    assert len(text.splitlines()) < 100


def test_other_results_are_shown(shown):
    plant, rows = kiln.plant(), kiln.history(50, seed=1)
    training = plant.train()
    assert f"{training.table['r2'][0]:.3f}" in shown(training)
    few = plant.predict(rows[:2])
    assert f"{few.table['strength'][1]:.1f} ({few.table['strength.low'][1]:.1f} to" in shown(few)
    assert "50 rows predicted" in shown(plant.predict(rows))
    assert "Retrain" in shown(plant.track(rows.assign(strength=rows["strength"] + 30))).splitlines()[2]


def test_a_wide_table_is_split_with_every_number_whole(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    numbers = [f"{1234567 + column}.25" for column in range(20)]
    table = Table(
        "", ["Row", *(f"column {n}" for n in range(20))], [[Cell("key"), *(Cell(n, True) for n in numbers)]]
    )
    Terminal().show([Section("Wide", [table])])
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "key" in line]
    assert len(rows) > 1 and [word for row in rows for word in row[1:]] == numbers


def test_rich_writes_to_the_console_itself(capsys):
    """A classic Windows console takes its colours from Rich's own calls, and shows escape codes raw."""
    terminal, screen = Terminal(), io.StringIO()
    terminal.console = Console(file=screen, force_terminal=True, color_system="standard")
    terminal.show([Section("Title", [Table("", ["a", "wide header"], [[Cell("1"), Cell("2")]])])])
    assert "\x1b[" in screen.getvalue() and " \n" not in screen.getvalue()
    assert capsys.readouterr().out == ""


def test_a_pipe_that_takes_only_ascii_gets_it(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(sys, "stdout", pipe)
    reports.show(kiln.mixed_run())
    pipe.seek(0)
    assert ">= 300" in pipe.read()
