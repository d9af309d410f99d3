import numpy as np
import pandas as pd
import pytest

from setpoint.errors import SetpointError
from setpoint.surrogates import leaderboard
from setpoint.surrogates.estimators.registry import ESTIMATORS
from setpoint.workers import Workers

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"heat": RNG.uniform(1, 2, 100), "draft": RNG.uniform(1, 2, 100)})
FRAME["gas"] = FRAME.heat + RNG.normal(0, 0.01, 100)
FRAME["power"] = (FRAME.draft > 1.5) + RNG.normal(1, 0.01, 100)
FRAME["total"] = 1.1 * (FRAME.gas + FRAME.power)
OUTCOMES = {
    "gas": {"model": "linear", "tolerance": 0.05, "rises_with": ["heat"]},
    "power": {"model": {"name": "tree", "depth": 1}},
    "total": {"model": {"name": "total_energy", "gas": "gas", "electricity": "power"}},
}


def board(plant, *models):
    return leaderboard(*plant(FRAME, OUTCOMES), models, workers=Workers(jobs=1))


def test_each_outcomes_best_model_comes_first_with_the_scores_of_training(plant, train):
    table = board(plant, "knn", "tree", "linear", "total_energy")
    assert table.groupby("outcome").model.first()[["gas", "power"]].tolist() == ["linear", "tree"]
    assert table.outcome[table.model == "total_energy"].tolist() == ["total"]
    for name, model in train(FRAME, OUTCOMES).items():
        row = table.set_index(["outcome", "model"]).loc[name, model.model]
        assert [row.rmse, row.mbe] == [model.metrics["rmse"], model.metrics["mbe"]]
    assert table.hit_rate[0] == 1


def test_all_is_the_general_models_and_the_scenarios_own(plant, monkeypatch):
    for name in set(ESTIMATORS) - {"linear", "tree", "knn", "lime", "total_energy"}:
        monkeypatch.delitem(ESTIMATORS, name)
    assert set(board(plant, "all").model) == {"linear", "tree", "knn", "total_energy"}


@pytest.mark.parametrize(
    ("models", "message"),
    [(["forrest"], "Did you mean 'forest'"), (["lime"], "needs options"), ([], "at least")],
)
def test_bad_names_are_explained(plant, models, message):
    with pytest.raises(SetpointError, match=message):
        board(plant, *models)
