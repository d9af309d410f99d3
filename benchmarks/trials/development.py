"""Simulated plants with narrow practice, to develop on. Their coefficients are fitted to no plant."""

from typing import ClassVar

import numpy as np

from benchmarks.truth.small_plants.base import SmallPlant
from setpoint.examples.simulation import bounded_normal, logistic


class Recrystallising(SmallPlant):
    """Smooth. Operators take the speed from a table of three gauge classes, and never touch the fans."""

    scenario = """
        context: [gauge_mm, carbon]
        setpoints:
          furnace_c: {min: 740, max: 880, step: 1}
          speed: {min: 80, max: 260, step: 1}
          fan_pct: {min: 30, max: 100, step: 1}
        outcomes: {yield_mpa: {}}
        formulas: {cost: 0.03 * furnace_c + 470 / (speed * gauge_mm) + 0.00012 * fan_pct ** 2}
        minimize: cost
        limits: {yield_mpa: {max: 212}}
    """
    straying: ClassVar = {"furnace_c": 1.5, "speed": 1.5}
    answering: ClassVar = {}
    resolution: ClassVar = {
        "gauge_mm": 0.05, "carbon": 0.001, "furnace_c": 1, "speed": 1, "fan_pct": 1, "yield_mpa": 0.1
    }  # fmt: skip

    def draw_context(self, count, rng):
        return {
            "gauge_mm": rng.uniform(0.9, 1.5, count),
            "carbon": bounded_normal(rng, count, 0.04, 0.008, 0.02, 0.06),
        }

    def aims(self, context):
        speed = np.array([165.0, 140.0, 120.0])[np.digitize(context["gauge_mm"], [1.1, 1.3])]
        return {"furnace_c": np.full(len(speed), 830.0), "speed": speed, "fan_pct": np.full(len(speed), 75.0)}

    def respond(self, x, noise, cause):
        heat = 0.45 * (x["furnace_c"] - 830) - 45 * np.log(x["speed"] * x["gauge_mm"] / 168)
        softening = heat - 0.002 * (x["furnace_c"] - 830) ** 2 + 9 * np.log(x["fan_pct"] / 75)
        return {"yield_mpa": 182 + 500 * (x["carbon"] - 0.04) - softening + 3.5 * noise[0]}


class Spraying(SmallPlant):
    """Beside a cliff: nothing shows until the jets no longer break the scale."""

    scenario = """
        context: [slab_c]
        setpoints:
          pressure_bar: {min: 120, max: 240, step: 1}
          table_speed: {min: 0.8, max: 2.0, step: 0.01}
        outcomes: {scale_index: {}}
        formulas: {cost: 0.02 * pressure_bar + 3 / table_speed}
        minimize: cost
        limits: {scale_index: {max: 14}}
    """
    straying: ClassVar = {"pressure_bar": 1.5, "table_speed": 0.015}
    answering: ClassVar = {}
    resolution: ClassVar = {"slab_c": 1, "pressure_bar": 1, "table_speed": 0.01, "scale_index": 0.1}

    def draw_context(self, count, rng):
        return {"slab_c": rng.uniform(1150, 1250, count)}

    def aims(self, context):
        return {
            "pressure_bar": 205 + 0.1 * (context["slab_c"] - 1200),
            "table_speed": np.full(len(context["slab_c"]), 1.2),
        }

    def respond(self, x, noise, cause):
        impact = (x["pressure_bar"] - 0.15 * (x["slab_c"] - 1200)) / 205 * (1.2 / x["table_speed"]) ** 0.6
        left = 30 * logistic((0.8 - impact + 0.01 * noise[1]) / 0.012)
        return {"scale_index": 8 + 0.015 * (x["slab_c"] - 1200) + left + noise[0]}


class Leaning(Spraying):
    """The cliff moves with the slab's temperature five times as far as operators allow for."""

    def respond(self, x, noise, cause):
        impact = (x["pressure_bar"] - 0.5 * (x["slab_c"] - 1200)) / 205 * (1.2 / x["table_speed"]) ** 0.6
        left = 25 * logistic((0.75 - impact + 0.005 * noise[1]) / 0.01)
        return {"scale_index": 8 + 0.015 * (x["slab_c"] - 1200) + left + noise[0]}


class Degassing(SmallPlant):
    """Operators hold the vacuum longer on humid days, which nobody logs, so the log shows no effect of it."""

    scenario = """
        context: [inlet_ppm, steel_t]
        setpoints:
          hold_min: {min: 8, max: 30, step: 0.1}
          argon_l_min: {min: 100, max: 400, step: 5}
          vacuum_mbar: {min: 0.5, max: 4, step: 0.05}
        outcomes: {hydrogen_ppm: {}}
        formulas: {cost: hold_min * (5 + 0.008 * argon_l_min + 3 / vacuum_mbar)}
        minimize: cost
        limits: {hydrogen_ppm: {max: 2.3}}
    """
    straying: ClassVar = {"hold_min": 0.7, "argon_l_min": 5, "vacuum_mbar": 0.04}
    answering: ClassVar = {"hold_min": 1}
    resolution: ClassVar = {
        "inlet_ppm": 0.1, "steel_t": 1, "hold_min": 0.1, "argon_l_min": 5, "vacuum_mbar": 0.05,
        "hydrogen_ppm": 0.01,
    }  # fmt: skip

    def __init__(self) -> None:
        super().__init__("hidden")

    def draw_context(self, count, rng):
        return {
            "inlet_ppm": bounded_normal(rng, count, 6, 0.7, 4, 8),
            "steel_t": rng.uniform(135, 165, count),
        }

    def aims(self, context):
        same = np.ones(len(context["steel_t"]))
        return {
            "hold_min": 22 + (context["inlet_ppm"] - 6),
            "argon_l_min": 220 * same,
            "vacuum_mbar": 1.0 * same,
        }

    def respond(self, x, noise, cause):
        rate = 0.085 * np.sqrt(x["argon_l_min"] / 220) * 150 / x["steel_t"]
        floor = 0.65 * np.sqrt(x["vacuum_mbar"])
        left = (x["inlet_ppm"] - floor) * np.exp(-rate * (x["hold_min"] - 1.4 * cause))
        return {"hydrogen_ppm": floor + left + 0.07 * noise[0]}


class Blending(SmallPlant):
    """Four coals that sum to 100, and two limits."""

    scenario = """
        context: [moisture]
        setpoints:
          prime: {min: 20, max: 70, step: 0.5, price: 2.6}
          medium: {min: 10, max: 50, step: 0.5, price: 2.1}
          lean: {min: 0, max: 30, step: 0.5, price: 1.5}
          gas: {min: 0, max: 30, step: 0.5, price: 1.4}
        outcomes: {csr: {}, ash: {}}
        formulas: {total: prime + medium + lean + gas, cost: priced}
        minimize: cost
        limits: {csr: {min: 60}, ash: {max: 12.4}, total: {equals: 100}}
    """
    straying: ClassVar = {"medium": 0.5, "lean": 0.4, "gas": 0.4}
    answering: ClassVar = {}
    resolution: ClassVar = {
        "moisture": 0.1, "prime": 0.5, "medium": 0.5, "lean": 0.5, "gas": 0.5, "csr": 0.1, "ash": 0.01
    }  # fmt: skip

    def draw_context(self, count, rng):
        return {"moisture": rng.uniform(7, 11, count)}

    def aims(self, context):
        same = np.ones(len(context["moisture"]))
        return {"medium": 28 * same, "lean": 8 * same, "gas": 8 - 2.0 * (context["moisture"] > 9)}

    def settings(self, context, aims):
        others = self.rounded(aims)
        return {"prime": 100 - sum(others.values())} | others

    def respond(self, x, noise, cause):
        weak = 0.09 * x["medium"] + 0.1 * x["lean"] + 0.008 * x["lean"] ** 2 + 0.28 * x["gas"]
        ash = 0.11 * x["prime"] + 0.115 * x["medium"] + 0.15 * x["lean"] + 0.12 * x["gas"]
        return {"csr": 72 - weak - 0.6 * (x["moisture"] - 9) + 0.8 * noise[0], "ash": ash + 0.12 * noise[1]}


DEVELOPMENT = {
    kind.__name__.lower(): kind for kind in (Recrystallising, Spraying, Leaning, Degassing, Blending)
}
