"""What rows that were run as advised do for plain `run`, against a simulated truth."""

import numpy as np
import pandas as pd

import setpoint
from benchmarks.trials.campaign import Campaign
from benchmarks.trials.development import Spraying
from benchmarks.trials.methods import with_trials
from setpoint.examples.annealing import AnnealingLine
from tests import kiln
from tests.narrow import Narrow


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


def test_trials_that_went_over_a_cliff_do_not_undo_the_saving_short_of_it(tmp_path):
    campaign = Campaign(SheerDrop(), 1, 400, tmp_path / "plant")
    record = with_trials(campaign, 5)
    assert min(record.trials) < 0.1
    assert record.savings[-1] > 0.25 * campaign.attainable()
    assert record.passes[-1] > 0.9
