"""What rows that were run as advised do for plain `run`, against a simulated truth."""

import numpy as np
import pandas as pd
import pytest

import setpoint
from benchmarks.trials.campaign import Campaign
from benchmarks.trials.development import Leaning, Spraying
from benchmarks.trials.methods import with_trials
from setpoint.examples.annealing import AnnealingLine
from tests import kiln
from tests.narrow import NAMES, Narrow


def heat_effect(plant):
    rows = pd.DataFrame({"grade": "A", "size": 20, "heat": [180, 190], "additive": 10})
    return np.diff(plant.predict(rows).table["strength"])[0] / 10


def test_followed_advice_outweighs_a_confounded_log(tmp_path):
    # Operators make up for half of the cause, so the log shows a quarter of the heat's effect.
    line = Narrow(tmp_path, lambda rows: kiln.strength(rows) - 2, cause=2.4, straying=8)
    assert heat_effect(line.plant()) < 0.2
    tables = [line.play("run")[1] for _ in range(6)]
    assert abs(heat_effect(line.plant()) - 0.4) < 0.1
    assert heat_effect(line.plant(data={"id": "id"})) < 0.28, "More rows alone don't do it."
    assert np.nanmean(line.true_chance(pd.concat(tables[3:]))) > 0.88


def test_only_rows_that_match_an_answer_widen_the_region(tmp_path):
    line = Narrow(tmp_path)
    line.play()
    line.play()
    orders = line.orders(2).assign(size=12.0)
    advised = line.answer("run", orders)[0].answers
    unmatched = line.answer("run", orders, data={"id": "id"})[0].answers
    assert all(not answer.leeway["additive"].held for answer in advised)
    assert min(each.saving for each in advised) > 1.2 * max(each.saving for each in unmatched)


def test_a_trial_that_missed_vouches_for_nothing(tmp_path):
    line = Narrow(tmp_path)
    tried = line.play()[1]
    boldest = tried.nsmallest(2, "priced")
    line.log.loc[line.log["id"].isin(boldest["id"]), "strength"] = 119.0
    book, table = line.answer("run", line.orders(5))
    assert table["priced"].min() > boldest["priced"].max()
    assert not {row.id for answer in book.answers for row in answer.precedent} & set(boldest["id"])


def test_trials_on_thin_strip_do_not_vouch_for_its_speed_on_thick(tmp_path):
    scenario = setpoint.example("annealing", tmp_path / "line")
    folder = scenario.parent
    scenario.write_text(
        scenario.read_text().replace("unit: MPa", "model: linear").replace("unit: MJ/t", "model: linear")
    )
    setpoint.trial(scenario, out=folder / "shifts/1", explain=False)
    setpoint.play("annealing", folder, folder / "shifts/1/setpoints.csv")
    fastest = pd.read_csv(folder / "simulated-history.csv").groupby("gauge_mm")["speed"].max()
    orders = pd.DataFrame({"gauge_mm": fastest.index, "carbon": 0.04})
    table = setpoint.load(scenario).run(orders, explain=False).table
    assert (table["speed"].to_numpy() <= fastest.to_numpy()).all()
    assert (AnnealingLine().truth(orders.join(table[["furnace_c", "speed"]]))["yield_mpa"] < 225).all()


class SheerDrop(Spraying):
    scenario = Spraying.scenario.replace("scale_index: {}", "scale_index: {kind: continuous}")

    def respond(self, x, noise, cause):
        impact = (x["pressure_bar"] - 0.15 * (x["slab_c"] - 1200)) / 205 * (1.2 / x["table_speed"]) ** 0.6
        return {"scale_index": 16 - 8 * impact + 60 * (impact + 0.005 * noise[1] < 0.75) + noise[0]}


@pytest.mark.parametrize("plant", [SheerDrop, Leaning])
def test_advice_beside_a_cliff_finds_the_saving_and_passes_after_every_shift(tmp_path, plant):
    campaign = Campaign(plant(), 1, 400, tmp_path / "plant")
    record = with_trials(campaign, 4)
    assert min(record.trials) < 0.1, "Some do go over."
    assert np.mean(record.trials[:50]) > 0.8 and np.mean(record.trials) > 0.8
    assert record.savings[-1] > 0.7 * campaign.attainable()
    assert min(record.passes) > 0.9


def roomy(rows):
    """Far inside its limit, so that only the experiments hold the advice back."""
    return kiln.strength(rows) + 40


def tried_at(line, heats, sizes, fallen=()):
    """Moves a book's answers to these settings, and runs them."""
    table = line.answer(orders=line.orders(len(heats)).assign(size=sizes))[1]
    table = table.assign(heat=heats, additive=10.0)
    (folder := line.folder / "shifts" / "1").mkdir(parents=True)
    table[["id", "status", "role", *NAMES]].to_csv(folder / "setpoints.csv", index=False)
    rows = table[["id", "grade", "size", *NAMES]].assign(day=201)
    rows["strength"] = line.measured(rows, 0) - 70 * np.isin(range(len(rows)), fallen)
    line.log = pd.concat([line.log, rows], ignore_index=True)


def advised_heat(line, sizes, **changes):
    return line.answer("run", line.orders(len(sizes)).assign(size=sizes), **changes)[1]["heat"].to_numpy()


def test_one_pass_may_be_luck_but_many_vouch(tmp_path):
    once, often = Narrow(tmp_path / "once", roomy), Narrow(tmp_path / "often", roomy)
    tried_at(once, [160.0], 20.0)
    tried_at(often, [160.0] * 20, 20.0)
    assert 162 <= advised_heat(once, [20.0]) < 166
    assert advised_heat(often, [20.0]) <= 160.5


def test_passes_vouch_between_their_contexts_and_less_beyond(tmp_path):
    line = Narrow(tmp_path, roomy)
    tried_at(line, [160.0] * 20, [11.0, 17.0] * 10)
    between, beyond = advised_heat(line, [14.0, 29.0])
    assert between <= 161 and 172 < beyond < 185


def test_falls_are_learned_as_a_cliff_and_leave_the_slope_before_it(tmp_path):
    line, heats = Narrow(tmp_path, roomy), np.arange(186.0, 146, -2)
    tried_at(line, heats, np.resize([12.0, 20.0, 28.0], 20), fallen=np.flatnonzero(heats < 159))
    plant = line.plant()
    assert heat_effect(plant) == pytest.approx(0.4, abs=0.1)
    table = plant.predict(pd.DataFrame({"grade": "A", "size": 20, "heat": [170, 150], "additive": 10})).table
    assert table["pass_probability"][0] > 0.95 and table["pass_probability"][1] < 0.1
    assert "cliff" not in table["reason"][0] and "cliff" in table["reason"][1]
    for kind in ("similar", "hull", "box"):
        assert 159 < advised_heat(line, [20.0], region=kind) < 170
    assert advised_heat(line, [20.0], region="box", confidence="none") > 159, "The model alone can't see it."


def test_wild_misses_among_passes_count_as_scatter(tmp_path):
    line = Narrow(tmp_path, roomy)
    tried_at(line, np.arange(186.0, 146, -2), 20.0, fallen=[3, 9])
    plant = line.plant()
    assert not plant.fitted.cliffs
    assert plant.fitted.calibration.rmse[0] > 2 * kiln.SCATTER


def test_a_cliff_is_found_with_no_context(tmp_path):
    line = Narrow(tmp_path, lambda rows: roomy(rows.assign(size=20.0)), context=[])
    tried_at(line, heats := np.arange(186.0, 146, -2), 20.0, fallen=np.flatnonzero(heats < 159))
    assert 159 < advised_heat(line, [20.0]) < 170
