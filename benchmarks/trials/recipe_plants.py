"""Simulated plants with narrow practice, to develop on.

Operators look up the first context column in a recipe table, and hardly stray from it.
Make each plant with no arguments.
"""

from typing import ClassVar

import numpy as np

from benchmarks.truth.small_plants.base import SmallPlant, family, logistic_noise
from setpoint.arrays import Floats
from setpoint.examples.simulation import HIDDEN_SHARE, bounded_normal, logistic


class RecipePlant(SmallPlant):
    product: ClassVar[str]  # the context column that picks the recipe
    recipes: ClassVar[dict[float, tuple[float, ...]]]  # each product's aims, in the order of `straying`

    def draw_products(self, count: int, rng: np.random.Generator) -> dict[str, Floats]:
        return {self.product: rng.choice(np.array(list(self.recipes), float), count)}

    def aims(self, context):
        rows = np.array([self.recipes[product] for product in context[self.product]], float)
        return dict(zip(self.straying, rows.T, strict=True))


class Hardening(RecipePlant):
    """Induction hardening of shafts. The optimum lies beside a cliff that history never reached."""

    scenario = """
        data: {path: simulated-history.csv, id: id}
        context: [shaft_mm, carbon]
        setpoints:
          power_kw: {min: 90, max: 220, step: 0.5}
          scan_mm_s: {min: 8, max: 20, step: 0.05}
        outcomes: {hardness_hrc: {}}
        formulas: {cost: (0.025 * power_kw + 3) * 10 / scan_mm_s}
        minimize: cost
        limits: {hardness_hrc: {min: 52}}
    """
    product = "shaft_mm"
    recipes: ClassVar = {40: (160, 12), 45: (170, 11.5), 50: (180, 11)}
    straying: ClassVar = {"power_kw": 0.7, "scan_mm_s": 0.04}
    answering: ClassVar = {"power_kw": 1}
    resolution: ClassVar = {"carbon": 0.001, "power_kw": 0.5, "scan_mm_s": 0.05, "hardness_hrc": 0.1}

    def draw_context(self, count, rng):
        return self.draw_products(count, rng) | {
            "carbon": bounded_normal(rng, count, 0.45, 0.015, 0.42, 0.48)
        }

    def respond(self, x, noise, cause):
        # The coil saturates, so the last kilowatts heat little.
        coupled_kw = 150 * np.tanh((x["power_kw"] - 0.7 * cause) / 150)
        surface_c = 20 + 990 * coupled_kw / 122 * (45 / x["shaft_mm"]) ** 0.5 * (11.5 / x["scan_mm_s"]) ** 0.6
        austenite = logistic((surface_c + 7 * noise[1] - 845 + 230 * (x["carbon"] - 0.45)) / 7)
        martensite_hrc = 57 + 35 * (x["carbon"] - 0.45) + 0.006 * (surface_c - 1000)
        return {"hardness_hrc": 27 + (martensite_hrc - 27) * austenite + 0.7 * noise[0]}


class Blasting(RecipePlant):
    """Shot blasting, with an unlogged cause by default: worn shot, which operators answer too weakly.

    `Blasting(None)` is the same plant without the cause.
    """

    scenario = """
        data: {path: simulated-history.csv, id: id}
        context: [plate_mm, rust_pct]
        setpoints:
          wheel_rpm: {min: 1800, max: 3000, step: 5}
          shot_kg_min: {min: 140, max: 320, step: 1}
          conveyor_m_min: {min: 1.5, max: 4, step: 0.01}
        outcomes: {scale_left_pct: {}, profile_um: {}}
        formulas: {cost: (1.6 + 0.012 * shot_kg_min * (wheel_rpm / 2500) ** 3) / conveyor_m_min}
        minimize: cost
        limits: {scale_left_pct: {max: 5}, profile_um: {min: 45}}
    """
    product = "plate_mm"
    recipes: ClassVar = {10: (2600, 250, 2.4), 20: (2650, 260, 2.25), 30: (2700, 270, 2.1)}
    straying: ClassVar = {"wheel_rpm": 7, "shot_kg_min": 1, "conveyor_m_min": 0.008}
    answering: ClassVar = {"wheel_rpm": 1}
    resolution: ClassVar = {
        "rust_pct": 1,
        "wheel_rpm": 5,
        "shot_kg_min": 1,
        "conveyor_m_min": 0.01,
        "scale_left_pct": 0.01,
        "profile_um": 0.1,
    }

    def __init__(self, variant: str | None = "hidden", hidden_share: float = HIDDEN_SHARE) -> None:
        super().__init__(variant, hidden_share)

    def draw_context(self, count, rng):
        return self.draw_products(count, rng) | {"rust_pct": rng.uniform(5, 45, count)}

    def respond(self, x, noise, cause):
        velocity = (x["wheel_rpm"] - 35 * cause) / 2650
        # Shot that rebounds gets in the way of the stream.
        landed = x["shot_kg_min"] / (1 + x["shot_kg_min"] / 400) / x["conveyor_m_min"]
        adhesion = (x["plate_mm"] / 20) ** 0.15 * (1 + 0.004 * (x["rust_pct"] - 25))
        return {
            "scale_left_pct": 100 * np.exp(0.13 * noise[0] - 0.064 * landed * velocity**1.3 / adhesion),
            "profile_um": 61 * velocity**1.4 + 0.08 * (x["rust_pct"] - 25) + 2 * noise[1],
        }


class Firing(RecipePlant):
    """A furnace's mixed fuel gas, whose four shares sum to 100."""

    scenario = """
        data: {path: simulated-history.csv, id: id}
        context: [push_t_h, air_c, h2s_mg_m3]
        setpoints:
          blast_pct: {min: 20, max: 65, step: 0.1, price: 0.012}
          converter_pct: {min: 5, max: 30, step: 0.1, price: 0.05}
          coke_oven_pct: {min: 10, max: 45, step: 0.1, price: 0.1}
          natural_pct: {min: 0, max: 30, step: 0.1, price: 0.38}
        outcomes: {discharge_c: {}, so2_mg_m3: {}}
        formulas:
          total: blast_pct + converter_pct + coke_oven_pct + natural_pct
          cost: 100 * priced / (3.3 * blast_pct + 8 * converter_pct + 17.5 * coke_oven_pct + 36 * natural_pct)
        minimize: cost
        limits: {discharge_c: {min: 1190}, so2_mg_m3: {max: 200}, total: {equals: 100}}
    """
    product = "push_t_h"
    recipes: ClassVar = {160: (42, 18, 22), 190: (39, 18, 23), 220: (36, 18, 24)}
    straying: ClassVar = {"blast_pct": 0.2, "converter_pct": 0.15, "coke_oven_pct": 0.15}
    answering: ClassVar = {"blast_pct": -1}
    resolution: ClassVar = {
        **dict.fromkeys(["blast_pct", "converter_pct", "coke_oven_pct", "natural_pct"], 0.1),
        **dict.fromkeys(["air_c", "h2s_mg_m3", "discharge_c", "so2_mg_m3"], 1),
    }

    def draw_context(self, count, rng):
        return self.draw_products(count, rng) | {
            "air_c": bounded_normal(rng, count, 450, 25, 390, 510),
            "h2s_mg_m3": rng.uniform(650, 950, count),
        }

    def settings(self, context, aims):
        shares = self.rounded(aims)
        return self.rounded(shares | {"natural_pct": 100 - sum(shares.values())})

    def respond(self, x, noise, cause):
        shares = (
            x["blast_pct"] + 0.2 * cause,
            x["converter_pct"],
            x["coke_oven_pct"],
            x["natural_pct"] - 0.2 * cause,
        )
        heat_mj, flue_m3 = (
            sum(share * each for share, each in zip(shares, per_m3, strict=True)) / 100
            for per_m3 in ((3.3, 8, 17.5, 36), (1.55, 2.3, 5.3, 11.4))
        )
        flame_c = heat_mj / (0.00165 * flue_m3) + 0.6 * x["air_c"]
        sulphur = 0.01 * (x["coke_oven_pct"] * x["h2s_mg_m3"] + 60 * x["blast_pct"])
        return {
            "discharge_c": 1222
            + 0.4 * (flame_c - 2095)
            - 0.1 * (x["push_t_h"] - 190)
            - 2.5 * logistic_noise(noise[0]),
            "so2_mg_m3": 1.88 * sulphur / flue_m3 * np.exp(0.07 * noise[1]),
        }


RECIPE_PLANTS: dict[str, type[SmallPlant]] = family(Hardening, Blasting, Firing)
