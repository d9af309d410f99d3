import os
import time

import numpy as np
import pandas as pd
import pytest

from setpoint.api import load_scenario
from setpoint.data import load_history
from setpoint.recommend.fitting import stored_plant
from setpoint.surrogates import fit_surrogates
from setpoint.surrogates.store import KEPT_DAYS, KEPT_FITS, Store
from setpoint.workers import Workers


def key(number):
    return f"{number:064x}"


def age(*paths):
    then = time.time() - (KEPT_DAYS + 1) * 24 * 3600
    for path in paths:
        os.utime(path, (then, then))


@pytest.fixture
def fit(tmp_path):
    """A scenario's run that needs these models. Returns the models that are left."""

    def run(name, *numbers):
        (tmp_path / name).touch()
        store = Store(tmp_path / "store")
        for number in numbers:
            if store.load(key(number)) is None:
                store.save(key(number), {})
        store.prune(tmp_path / name)
        return {int(path.stem, 16) for path in store.folder.glob("0*.npz")}

    return run


def test_a_scenario_keeps_its_last_few_fits_and_leaves_others_theirs(fit):
    fit("other.yaml", 1)
    for number in range(1, 12):
        fit("mill.yaml", number, 99)
        left = fit("mill.yaml", number, 99)
    assert left == {1, 99, *range(12 - KEPT_FITS, 12)}


def test_age_removes_only_what_no_scenario_uses(fit, tmp_path):
    fit("yearly.yaml", 1)
    fit("gone.yaml", 2, 3)
    (tmp_path / "gone.yaml").unlink()
    age(*(tmp_path / "store").rglob("*"))
    Store(tmp_path / "store").load(key(3))
    assert fit("mill.yaml", 4) == {1, 3, 4}


def test_only_abandoned_drafts_go_and_no_file_of_the_users(fit, tmp_path):
    fit("mill.yaml", 1)
    folder = tmp_path / "store"
    paths = [folder / name for name in (f".{key(1)}.npz.{'a' * 12}.part", "mine.npz", "mine.part")]
    paths.append(folder / f".{key(2)}.npz.{'b' * 12}.part")
    for path in paths:
        path.touch()
    age(*paths[:3])
    next(folder.rglob("*.json")).write_text("[1")
    assert fit("mill.yaml", 1) == {1}
    assert [path.exists() for path in paths] == [False, True, True, True]


def test_a_history_that_changes_each_shift_does_not_fill_the_store(tmp_path):
    path, rng, counts = tmp_path / "mill.yaml", np.random.default_rng(0), []
    path.write_text("data: history.csv\nsetpoints: [heat]\noutcomes: {gas: {model: linear}}\n")
    scenario = load_scenario(path)
    for _ in range(KEPT_FITS + 2):
        heat = rng.uniform(1, 2, 40)
        history = load_history(scenario, pd.DataFrame({"heat": heat, "gas": heat + rng.normal(0, 0.1, 40)}))
        store = Store(tmp_path / "store")
        fit_surrogates(scenario, history, store=store, workers=Workers(1, None), custom={})
        stored_plant(scenario, history, store)
        store.prune(path)
        counts.append(len(list(store.folder.glob("*.npz"))))
    assert counts[-1] == KEPT_FITS * counts[0]
