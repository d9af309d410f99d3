"""Simulated plants to develop on, whose outcome is coarsely rounded or censored."""

from typing import ClassVar

import numpy as np

from benchmarks.truth.small_plants.base import SmallPlant
from setpoint.examples.simulation import bounded_normal, logistic


class Desulphurising(SmallPlant):
    """Rounded to 0.001, and limited through a formula. The cause is blast-furnace slag, answered by 0.85."""

    scenario = """
        context: [inlet, aim, iron_t]
        setpoints: {magnesium_kg: {step: 1}, lime_kg: {step: 5}}
        outcomes: {sulphur: {}}
        formulas: {over_aim: sulphur - aim, cost: 3 * magnesium_kg + 0.2 * lime_kg}
        minimize: cost
        limits: {over_aim: {max: 0}}
    """
    straying: ClassVar = {"magnesium_kg": 11, "lime_kg": 60}
    answering: ClassVar = {"magnesium_kg": 1}
    resolution: ClassVar = {"inlet": 0.001, "iron_t": 1, "magnesium_kg": 1, "lime_kg": 5, "sulphur": 0.001}

    def draw_context(self, count, rng):
        return {
            "inlet": 0.035 * np.exp(bounded_normal(rng, count, 0, 0.22, -0.5, 0.5)),
            "aim": rng.choice([0.003, 0.004, 0.006], count),
            "iron_t": rng.uniform(185, 215, count),
        }

    def aims(self, context):
        removal = np.log(context["inlet"] / context["aim"])
        return {"magnesium_kg": context["iron_t"] * (0.2 * removal + 0.1), "lime_kg": 2 * context["iron_t"]}

    def respond(self, x, noise, cause):
        dose = (x["magnesium_kg"] - 13 * cause) / x["iron_t"]
        removal = 5 * dose + 0.55 * np.log(x["lime_kg"] / (2 * x["iron_t"]))
        return {"sulphur": x["inlet"] * np.exp(0.17 * noise[0] - removal)}


class Dephosphorising(SmallPlant):
    """Rounded to 0.002, and limited through a formula. The cause is unburnt lime, wholly made up for."""

    scenario = """
        context: [silicon, inlet, aim]
        setpoints: {lime_kg_t: {step: 0.1}, ore_kg_t: {step: 0.1}}
        outcomes: {phosphorus: {}}
        formulas: {room: aim - phosphorus, cost: 0.13 * lime_kg_t + 0.1 * ore_kg_t}
        minimize: cost
        limits: {room: {min: 0}}
    """
    straying: ClassVar = {"lime_kg_t": 4, "ore_kg_t": 2}
    answering: ClassVar = {"lime_kg_t": 1}
    resolution: ClassVar = {
        "silicon": 0.01,
        "inlet": 0.001,
        "lime_kg_t": 0.1,
        "ore_kg_t": 0.1,
        "phosphorus": 0.002,
    }

    def draw_context(self, count, rng):
        return {
            "silicon": bounded_normal(rng, count, 0.45, 0.08, 0.25, 0.65),
            "inlet": bounded_normal(rng, count, 0.09, 0.008, 0.07, 0.11),
            "aim": rng.choice([0.01, 0.012, 0.014], count),
        }

    def aims(self, context):
        lime = 40 * context["silicon"] + 2.6 * context["inlet"] / context["aim"] + 7
        return {"lime_kg_t": lime, "ore_kg_t": np.full_like(lime, 12)}

    def respond(self, x, noise, cause):
        free_lime = np.maximum(x["lime_kg_t"] - 4 * cause - 40 * x["silicon"], 0)
        partition = 0.32 * free_lime * 1.4 * x["ore_kg_t"] / (x["ore_kg_t"] + 4.8)
        return {"phosphorus": x["inlet"] / (1 + partition) * (1 + 0.07 * noise[0]) + 0.0005 * noise[1]}


class Decarburising(SmallPlant):
    """Censored below 0.002, beside a plain outcome. The cause is skull in the vessel, wholly made up for."""

    scenario = """
        context: [carbon_in, arrival_c]
        setpoints: {vacuum_min: {step: 0.1}, lift_gas: {step: 1}}
        outcomes: {carbon: {}, departure_c: {}}
        formulas: {cost: vacuum_min * (20 + 0.07 * lift_gas)}
        minimize: cost
        limits: {carbon: {max: 0.0033}, departure_c: {min: 1564}}
    """
    straying: ClassVar = {"vacuum_min": 1.7, "lift_gas": 14}
    answering: ClassVar = {"vacuum_min": 1}
    resolution: ClassVar = {
        **dict.fromkeys(["arrival_c", "lift_gas", "departure_c"], 1),
        "carbon_in": 0.001,
        "vacuum_min": 0.1,
        "carbon": 0.00001,
    }

    def draw_context(self, count, rng):
        return {
            "carbon_in": rng.uniform(0.022, 0.045, count),
            "arrival_c": bounded_normal(rng, count, 1618, 6, 1604, 1632),
        }

    def aims(self, context):
        return {
            "vacuum_min": 18 + 190 * (context["carbon_in"] - 0.033),
            "lift_gas": np.full_like(context["carbon_in"], 130),
        }

    def respond(self, x, noise, cause):
        rate = 0.172 * (x["lift_gas"] / 130) ** (1 / 3)
        left = x["carbon_in"] * np.exp(0.2 * noise[0] - rate * (x["vacuum_min"] - 1.7 * cause))
        cooling = x["vacuum_min"] * (1.5 + 0.002 * x["lift_gas"])
        return {"carbon": 0.0004 + left, "departure_c": x["arrival_c"] - cooling + 3 * noise[1]}

    @staticmethod
    def as_written(history):
        return history.assign(
            carbon=[f"{value:.5f}" if value >= 0.002 else "<0.002" for value in history["carbon"]]
        )


class Normalising(SmallPlant):
    """Censored above 50 J, beside a plain outcome. The cause is free nitrogen, made up for by 0.85."""

    scenario = """
        context: [plate_mm, carbon]
        setpoints: {soak_min: {step: 0.5}, fan_pct: {step: 1}}
        outcomes: {impact_j: {}, tensile_mpa: {}}
        formulas: {cost: 0.4 * soak_min + 0.0012 * fan_pct ** 2}
        minimize: cost
        limits: {impact_j: {min: 34}, tensile_mpa: {min: 490}}
    """
    straying: ClassVar = {"soak_min": 5, "fan_pct": 7}
    answering: ClassVar = {"soak_min": 1}
    resolution: ClassVar = {
        **dict.fromkeys(["plate_mm", "fan_pct", "tensile_mpa"], 1),
        "carbon": 0.001,
        "soak_min": 0.5,
        "impact_j": 0.1,
    }

    def draw_context(self, count, rng):
        return {
            "plate_mm": rng.uniform(20, 40, count),
            "carbon": bounded_normal(rng, count, 0.16, 0.01, 0.135, 0.185),
        }

    def aims(self, context):
        soak = 18 + 0.9 * context["plate_mm"] + 150 * (context["carbon"] - 0.16)
        return {"soak_min": soak, "fan_pct": 35 + 0.5 * context["plate_mm"]}

    def respond(self, x, noise, cause):
        cooling, richer = np.log(x["fan_pct"] / (35 + 0.5 * x["plate_mm"])), x["carbon"] - 0.16
        refined = (x["soak_min"] - 5.9 * cause - 0.9 * x["plate_mm"] - 18) / 16 + 0.8 * cooling - 11 * richer
        return {
            "impact_j": 6 + 84 * logistic(0.1 + refined + 0.2 * noise[0]),
            "tensile_mpa": 515 + 600 * richer + 35 * cooling + 8 * noise[1] - 3 * noise[0],
        }

    @staticmethod
    def as_written(history):
        return history.assign(
            impact_j=[f"{value:g}" if value <= 50 else ">50" for value in history["impact_j"]]
        )
