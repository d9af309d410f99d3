"""What an order's search minimises: its objectives, as expected values, and the expected cost of a miss."""

import numpy as np

from setpoint.arrays import Floats
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.surrogates.plant_model import PlantModel, PlantState
from setpoint.uncertainty.chance_constraints import ChanceConstraints
from setpoint.uncertainty.error_model import ErrorModel
from setpoint.uncertainty.intervals import ENDS, SELECTION, change_margins, drawn_results
from setpoint.uncertainty.joint import normal_score


def objective_values(plant: FittedPlant, model: PlantModel, state: PlantState) -> Floats:
    """A column for each objective. A target's is the expected distance of a result, not that of the mean."""
    scenario = plant.scenario
    values = state.matrix(scenario.objectives)
    if uncertain := [name for name in scenario.distances if name in model.sources]:
        results = drawn_results(plant.calibration, model, state)
        for name in uncertain:
            values[:, scenario.objectives.index(name)] = np.mean(results[name], axis=1)
    return values


def objective_margins(plant: FittedPlant, model: PlantModel, state: PlantState) -> Floats:
    """Half the 90% interval of each objective's change from the first point to the second."""
    # A distance changes by no more than the quantity that it is measured on.
    names = [plant.scenario.distances.get(name, name) for name in plant.scenario.objectives]
    return change_margins(plant.calibration, model, state, names)


def miss_rate_margin(plant: FittedPlant, chance: ChanceConstraints, points: Floats) -> float:
    """Half the 90% interval of the change in the off-spec rate between two points."""
    if not chance.outcomes:
        return 0.0
    state, calibration = chance.model(points), plant.calibration
    variances = ErrorModel(calibration, chance.model, chance.outcomes).variance_of_change(state)[:, 1]
    errors = calibration.mixing(chance.outcomes) * np.sqrt(SELECTION * variances) * normal_score(ENDS[1])

    def rate(shifts: Floats) -> Floats:
        latent = {name: state.latent[name] + by for name, by in zip(chance.outcomes, shifts, strict=True)}
        return chance.probabilities(state._replace(latent=state.latent | latent)).joint

    return float(np.linalg.norm([(rate(shifts) - rate(-shifts)) / 2 for shifts in errors], axis=0).max())
