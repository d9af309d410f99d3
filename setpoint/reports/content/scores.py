"""Tables of model scores, wherever they come from."""

from collections.abc import Callable, Iterable

import pandas as pd

from setpoint.reports.cells import amounts, counts, fixed, labelled, percent, words
from setpoint.reports.document import Cell, Table
from setpoint.scenarios import Scenario


def _decimals(count: int) -> Callable[[Iterable[float]], list[Cell]]:
    return lambda values: [fixed(value, count) for value in values]


def _shares(values: Iterable[float]) -> list[Cell]:
    return [percent(value) for value in values]


def errors(values: Iterable[float]) -> list[Cell]:
    return amounts(float(f"{value:.3g}") for value in values)


SCORES: dict[str, tuple[str, Callable[[Iterable[float]], list[Cell]]]] = {
    "rows": ("Rows", counts),
    "rmse": ("RMSE", errors),
    "expected_rmse": ("Expected RMSE", errors),
    "latest_rmse": ("RMSE, latest rows", errors),
    "mae": ("MAE", errors),
    "mbe": ("Bias", errors),
    "mape": ("MAPE (%)", _decimals(2)),
    "r2": ("R²", _decimals(3)),
    "hit_rate": ("Within tolerance", _shares),
    "within_5": ("Within 5%", _shares),
    "within_10": ("Within 10%", _shares),
    "brier": ("Brier score", _decimals(3)),
    "log_loss": ("Log loss", _decimals(3)),
    "cover": ("In 90% interval", _shares),
    "fit_seconds": ("Fit (s)", _decimals(1)),
    "predict_seconds": ("Predict 50 rows (ms)", lambda values: errors(1000 * value for value in values)),
}


def score_table(title: str, scenario: Scenario, scores: pd.DataFrame, caption: str = "") -> Table:
    """A row an outcome and model, with whichever scores the frame holds."""
    columns = [("Outcome", words(labelled(scenario, name) for name in scores["outcome"]))]
    if "model" in scores:
        columns.append(("Model", words(scores["model"])))
    keys = len(columns)
    if "kind" in scores:
        columns.append(("Kind", words(scores["kind"])))
    columns += [
        (header, write(scores[name].astype(float)))
        for name, (header, write) in SCORES.items()
        if name in scores
    ]
    if "attention" in scores:
        columns.append(
            (
                "Needs a person",
                [Cell("yes", tone="bad") if due else Cell("no") for due in scores["attention"]],
            )
        )
    return Table.of(title, columns, caption, keys)
