"""Headers, totals, merged cells, formulas and encodings, as plants save them."""

import io

import pandas as pd
import pytest
import xlsxwriter

from setpoint.data import load_history, read_orders
from setpoint.errors import SetpointError
from setpoint.files.reading import Upload
from tests.data.saving import EVERY_KIND, WORKBOOKS, ods, text, xlsx

X, Y = [11, 25, 12, 40, 17, 31], [5.5, 9, 6.5, 20, 7, 12]
ROWS = [list(row) for row in zip("ABABAB", X, Y, strict=True)]
HEADER = ["grade", "x", "y"]
PLACES = {"columns": {"x": {"position": 2}, "y": {"position": 3}}}


def values(history):
    return history.columns["x"].tolist(), history.columns["y"].tolist()


@pytest.mark.parametrize("save", EVERY_KIND)
@pytest.mark.parametrize("above", [[], [["Furnace 2 log"]], [["a", "b", "c"]]])
def test_columns_by_position_with_or_without_a_header(save, above, read):
    assert values(read(save([*above, *ROWS]), data=PLACES)) == (X, Y)


def test_header_none(read):
    rows = [["A", 1, 2], *ROWS]
    assert read(text(rows), data=PLACES | {"header": "none"}).rows == 7
    assert read(text(rows), data=PLACES | {"header": 1}).rows == 6


@pytest.mark.parametrize("line", ["{} {} {}", "  {:<8}{:>5}{:>9} ", "{}, {}, {}", "| {} | {} | {} |"])
def test_spaces_and_bars(line, read):
    rows = [HEADER, ["-----", "---", "----"], *ROWS]
    assert values(read("\n".join(line.format(*row) for row in rows) + "\n(6 rows)\n")) == (X, Y)


def test_a_gap_between_spaces_never_shifts_a_value(read):
    lines = ["x    y    z", *(f"{x:<5}{x + 1:<5}{x + 2}" for x in range(20, 40)), "41        43"]
    assert read("\n".join(lines)).columns["x"].tolist() == list(range(20, 40))
    assert read("x z y\n1  3\n2 5 4\n").columns["y"].tolist() == [3, 4]


@pytest.mark.parametrize("save", EVERY_KIND)
@pytest.mark.parametrize(
    ("upper", "lower", "columns"),
    [
        (["grade", "Furnace", "y"], [None, "x", None], {}),
        (["Order", "Results", None], HEADER, {}),
        (["grade", "Zone 1", "Zone 2"], [None, "Temp", "Temp"], {"x": "Zone 1 Temp", "y": "Zone 2 Temp"}),
        (["grade", "Temp", None], [None, "in", "out"], {"x": "Temp in", "y": "Temp out"}),
    ],
)
def test_a_header_in_two_rows(save, upper, lower, columns, read):
    history = read(save([upper, lower, *ROWS]), data={"columns": columns}, context=["grade"])
    assert (values(history), history.categories["grade"]) == ((X, Y), ("A", "B"))


@pytest.mark.parametrize(
    ("header", "high"),
    [
        ("grade,plate_mm,strength,\n,,min,max", 420),
        ("grade,plate_mm,strength,\n,,from,to", 420),
        ("grade,plate_mm,strength,\n,,≥,≤", 420),
        (",,Minimum,Maximum\ngrade,plate_mm,strength,strength", 420),
        (",,strength,\ngrade,plate_mm,Min,Max", 420),
        ("grade,plate_mm,strength,strength\n,mm,min,max", 420),
        ("grade,plate_mm,strength,remark\n,mm,min,", None),
    ],
)
def test_limits_under_a_header_in_two_rows(header, high, book):
    (order,) = book(f"{header}\nS355,20,355,420\n")
    assert (order.limits["strength"].min, order.limits["strength"].max) == (355, high)


@pytest.mark.parametrize("top", ["x,y\nTI-101,Lab yield\nh,%\n", "h,%\nx,y\n", "# Furnace 2\n# x y\n# h %\n"])
def test_units_are_found_past_descriptions_and_above_the_header(top, read):
    rows = text([row[1:] for row in ROWS], " " if "#" in top else ",")
    assert values(read(top.encode() + rows, units={"x": "min"})) == ([60 * x for x in X], Y)


def test_a_dataframe_with_two_levels(scenario):
    frame = pd.DataFrame(ROWS, columns=pd.MultiIndex.from_tuples([("grade", ""), ("In", "x"), ("y", "")]))
    assert values(load_history(scenario(context=[], setpoints=["x"], outcomes=["y"]), frame)) == (X, Y)


@pytest.mark.parametrize("save", EVERY_KIND)
def test_the_header_again_in_another_order(save, read):
    second = [[y, "ok", grade, x] for grade, x, y in ROWS[2:4]]
    rows = [HEADER, *ROWS[:2], ["Y", "remark", "Grade", "x"], *second, HEADER, *ROWS[4:]]
    assert values(read(save(rows))) == (X, Y)


def test_a_limit_that_only_the_second_export_has(book):
    first, second = book("grade,plate_mm\nS235,10\nplate_mm,strength.min,grade\n20,355,S355\n")
    assert ("strength" in first.limits, second.limits["strength"].min) == (False, 355)
    assert (second.problem, second.context["plate_mm"]) == (None, 20)


@pytest.mark.parametrize("again", [[["grade", "x (°F)", "y"], ["", "", "t"]], [HEADER, ["", "°F", "t"]]])
def test_the_header_again_in_other_units_is_refused(again, read):
    with pytest.raises(SetpointError, match="row 6: "):
        read(text([HEADER, ["", "°C", "t"], *ROWS[:3], *again, *ROWS[3:]]))


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, ["Average of May", 22.7, 10]],
        [*ROWS, ["May total", 136, 60], ["Max", 40, 20], ["Printed by the night shift"]],
        [*ROWS, ["Итого за май", 136, 60]],
        [*ROWS, [None, 136, 60]],
        [["Total", 136, 60], *ROWS],
        [*ROWS[:3], ["Subtotal", 48, 21], *ROWS[3:], ["Subtotal", 88, 39], ["Grand total", 136, 60]],
        [*ROWS[:3], ["Average", 16, 7], *ROWS[3:], ["Average", 29.3, 13]],
        [*ROWS, ["=====", "=====", "====="]],
        [[None, "-", "-"], *ROWS],
    ],
)
def test_totals_are_no_data(rows, read):
    assert values(read(text([HEADER, *rows]))) == (X, Y)


def test_a_category_or_an_order_may_be_called_average(read, book):
    rows = [[quality, x, y] for quality, (_, x, y) in zip(["Good", "Average"] * 3, ROWS, strict=True)]
    assert values(read(text([HEADER, *rows]))) == (X, Y)
    assert read(text([HEADER, *ROWS[:3], ["Total loss", 3, 25], *ROWS[3:]])).rows == 7
    assert len(book("id,grade,plate_mm\nthin,S355,10\naverage case,S355,30\nmax,S355,50\n")) == 3


@pytest.mark.parametrize("word", ["Bad Input", "I/O Timeout", "150-200", "[-11059] No Good Data"])
def test_numbers_stay_numbers_among_status_words(word, mill, scenario):
    gauge = mill.plate_mm.round(-1).astype(object).where(mill.index % 10 > 6, word)
    history = load_history(scenario(), mill.assign(plate_mm=gauge))
    assert "plate_mm" not in history.categories
    assert pd.isna(history.columns["plate_mm"]).sum() == 280


def test_readings_stay_numbers_among_any_word_and_classes_stay_labels(mill, scenario):
    frame = mill.assign(plate_mm=mill.plate_mm.astype(object).where(mill.index % 10 > 6, "Störung"))
    frame["grade"] = ["150-200", "200-250"] * 200
    assert load_history(scenario(), frame).categories == {"grade": ("150-200", "200-250")}


@pytest.mark.parametrize("column", [2, 16_000])
def test_a_stray_cell_far_away_changes_nothing(column, read):
    def stray(book):
        book.active.cell(1_000_000, column, 7)
        hidden = book.create_sheet("old")
        hidden.sheet_state = "hidden"
        hidden.cell(1_000_000, 16_000, 7)

    for content in (
        xlsx([HEADER, *ROWS], edit=stray),
        ods([HEADER, *ROWS, [None] * (column - 1) + [7]], gap=999_992),
    ):
        history = read(content)
        assert values(history) == (X, Y)
        assert "stray cell (row 1000000)" in " ".join(history.notes)


def scripted(rows):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        sheet.write_formula(len(rows) - 1, 2, "=340+15", value=355)
    return buffer.getvalue()


@pytest.mark.parametrize("save", [xlsx, scripted, ods])
def test_a_formula_with_no_saved_value_is_no_blank(save, book, read):
    rows = [
        ["grade", "plate_mm", "strength.min"],
        ["S355", 20, "=340+15"],
        ["=A2", 20, 355],
        ["S355", 20, 355],
    ]
    limit, grade, good = book(save(rows))
    assert "row 2, column 'strength.min': '=340+15' is a formula with no saved value" in limit.problem
    assert "no saved value" in grade.problem
    assert (good.problem, good.limits["strength"].min) == (None, 355)
    with pytest.raises(SetpointError, match="no saved value"):
        read(save([HEADER, *([grade, f"={x}+0", y] for grade, x, y in ROWS)]))


@pytest.mark.parametrize("save", WORKBOOKS)
def test_merged_cells_in_orders(save, book):
    rows = [
        ["grade", "plate_mm", "strength.max", "strength.min"],
        ["S355", 20, None, 355],
        [None, 30, None, None],
        ["S235", 40, 400, None],
    ]
    _, down, across = book(save(rows, [(1, 2, 0, 0), (1, 2, 3, 3), (3, 3, 2, 3)]))
    assert (down.problem, down.shown["grade"], down.limits["strength"].min) == (None, "S355", 355)
    assert "'400' is merged across columns" in across.problem


@pytest.mark.parametrize("save", WORKBOOKS)
def test_a_header_merged_across_columns(save, book):
    header, span = ["grade", "plate_mm", "strength.min", None], [(0, 0, 2, 3)]
    assert book(save([header, ["S355", 20, None, 355]], span))[0].limits["strength"].min == 355
    with pytest.raises(SetpointError, match="heads columns 3, 4"):
        book(save([header, ["S355", 20, 345, 355]], span))


@pytest.mark.parametrize(
    ("encoding", "header", "grade"),
    [
        ("cp1251", "Марка стали", "09Г2С"),
        ("cp1250", "Třída oceli", "Měkká"),
        ("cp1252", "Stahlgüte", "Vergütet"),
        ("gb18030", "钢号", "低合金"),
        ("cp932", "鋼種", "ステンレス"),
    ],
)
def test_plain_rows_do_not_drown_the_encoding(encoding, header, grade, read):
    rows = [[header, "x", "y"], [grade, 1, 2], *(["A", row, row + 0.5] for row in range(1000))]
    never_made = [{"when": {"grade": f"{grade}2"}, "limits": {"y": {"min": 2}}}]
    data = {"columns": {"grade": header}}
    history = read(text(rows, encoding=encoding), data=data, context=["grade"], specs=never_made)
    assert grade in history.categories["grade"]


def test_a_wrong_guess_names_the_encoding(read, scenario):
    content = text([HEADER, ["Çelik ş", 1, 2], ["A", 2, 3]], encoding="cp1254")
    specs = [{"when": {"grade": "Çelik ş"}, "limits": {"y": {"min": 2}}}]
    with pytest.raises(SetpointError, match=r"data\.encoding"):
        read(content, context=["grade"], specs=specs)
    built = scenario(context=["grade"], setpoints=["x"], outcomes=["y"])
    orders = Upload("orders.csv", "grade\nÇelik ş\n".encode())
    (order,) = read_orders(built, read(content, context=["grade"]), orders).orders
    assert "data.encoding" in order.problem
