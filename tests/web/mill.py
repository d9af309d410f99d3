"""A simulated plate mill's log, saved as its shift office would save it."""

import numpy as np
import openpyxl
import pandas as pd

HEADERS = {
    "id": "Plate No",
    "rolled": "Rolled at",
    "grade": "Марка стали",
    "thickness": "厚度 (mm)",
    "furnace": "Температура печи (°C)",
    "soak": "Soak time (min)",
    "strength": "Yield strength (MPa)",
    "gas": "煤气消耗 (m³)",
    "remark": "Remarks <b>",
}


def log(count=240, first=0):
    rng = np.random.default_rng(first)
    rows = pd.DataFrame(
        {
            "id": [f"P{number:04}" for number in range(first, first + count)],
            "rolled": pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(first, first + count), "h"),
            "grade": rng.choice(["Ст3сп", "09Г2С"], count),
            "thickness": rng.uniform(10, 30, count).round(1),
            "furnace": rng.uniform(1100, 1250, count).round(),
            "soak": rng.uniform(30, 90, count).round(),
        }
    )
    return measured(rows, rng).assign(remark=rng.choice(["", "", "", "re-tested", "<i>scale</i>"], count))


def measured(rows, rng):
    strength = 250 + 0.6 * (rows["furnace"] - 1100) + rows["soak"] - 2 * rows["thickness"]
    strength += 40 * (rows["grade"] == "09Г2С") + rng.normal(0, 4, len(rows))
    gas = 20 + 0.1 * (rows["furnace"] - 1100) + 0.3 * rows["soak"] + rng.normal(0, 0.5, len(rows))
    return rows.assign(strength=strength.round(1), gas=gas.round(2))


def write_workbook(path, rows):
    """With a title, a cover sheet, a word among the numbers and a row of totals."""
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active.append(["Simulated data"])
    sheet = book.create_sheet("Журнал")
    for line in (["Plate mill No 2: rolling log (simulated)"], [], list(HEADERS.values())):
        sheet.append(line)
    for line in rows.reindex(columns=list(HEADERS)).fillna("").itertuples(index=False):
        sheet.append(list(line))
    sheet["G20"] = "not tested"
    sheet.append(["Total", None, None, None, None, None, None, round(rows["gas"].sum(), 2)])
    book.save(path)
    return path


def write_orders(path, count=4, first=900):
    book = log(count, first)[["id", "grade", "thickness"]].assign(
        thickness=np.linspace(16, 24, count).round(1)
    )
    book.rename(columns=HEADERS).to_csv(path, index=False)
    return book
