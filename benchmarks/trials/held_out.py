"""Simulated plants with narrow practice, to report on. Tune nothing to them."""

from typing import ClassVar

import numpy as np

from benchmarks.trials.recipe_plants import RecipePlant
from benchmarks.truth.small_plants.base import family, logistic_noise
from setpoint.examples.simulation import HIDDEN_SHARE, bounded_normal, logistic


class Tinning(RecipePlant):
    """Electrolytic tinplate. The optimum lies beside a cliff that history never reached."""

    scenario = """
        data: {path: simulated-history.csv, id: id}
        context: [coating_g_m2, roughness_um]
        setpoints:
          line_m_min: {min: 200, max: 520, step: 1}
          tin_g_l: {min: 14, max: 36, step: 0.1}
          bath_c: {min: 35, max: 60, step: 0.5}
        outcomes: {bare_iron_mg_m2: {}}
        formulas: {cost: (7000 + 3 * (bath_c - 30) ** 2) / line_m_min + 0.0008 * tin_g_l * line_m_min}
        minimize: cost
        limits: {bare_iron_mg_m2: {max: 20}}
    """
    product = "coating_g_m2"
    recipes: ClassVar = {2.8: (310, 24, 45), 4.2: (280, 28, 46), 5.6: (250, 31, 48)}
    straying: ClassVar = {"line_m_min": 1.5, "tin_g_l": 0.15, "bath_c": 0.3}
    answering: ClassVar = {"line_m_min": -1}
    resolution: ClassVar = {
        "roughness_um": 0.01,
        "line_m_min": 1,
        "tin_g_l": 0.1,
        "bath_c": 0.5,
        "bare_iron_mg_m2": 0.1,
    }

    def draw_context(self, count, rng):
        return self.draw_products(count, rng) | {
            "roughness_um": bounded_normal(rng, count, 0.4, 0.05, 0.28, 0.52)
        }

    def respond(self, x, noise, cause):
        speed = x["line_m_min"] + 1.5 * cause
        # Heavier coatings get more of the cells.
        current = 0.056 * speed * x["coating_g_m2"] ** 0.55
        # Near the current that diffusion can feed, the deposit burns and turns porous.
        limiting = 1.62 * x["tin_g_l"] * (speed / 300) ** 0.3 * np.exp(0.016 * (x["bath_c"] - 45))
        burnt = logistic((current / limiting + 0.012 * noise[1] - 1) / 0.014)
        # A cool bath and a high current make a finer grain, with fewer pores.
        grain = np.exp(0.008 * (x["bath_c"] - 45)) * (35 / current) ** 0.15
        pores = 20 * grain * np.sqrt(x["roughness_um"] / 0.4 / x["coating_g_m2"])
        return {"bare_iron_mg_m2": (pores + 32 * burnt) * np.exp(0.09 * noise[0])}


class Briquetting(RecipePlant):
    """Briquettes of mill scale, with an unlogged cause by default: oil, which operators answer in part.

    `Briquetting(None)` is the same plant without the cause.
    """

    scenario = """
        data: {path: simulated-history.csv, id: id}
        context: [sludge_pct, moisture_pct]
        setpoints:
          binder_pct: {min: 2.5, max: 8, step: 0.02}
          force_kn_cm: {min: 25, max: 80, step: 0.5}
        outcomes: {shatter_pct: {}}
        formulas: {cost: 3 + 2.2 * binder_pct + 0.0012 * force_kn_cm ** 2}
        minimize: cost
        limits: {shatter_pct: {min: 80}}
    """
    product = "sludge_pct"
    recipes: ClassVar = {10: (5.8, 42), 20: (6.3, 44), 30: (6.8, 46)}
    straying: ClassVar = {"binder_pct": 0.04, "force_kn_cm": 0.3}
    answering: ClassVar = {"binder_pct": 1}
    resolution: ClassVar = {"moisture_pct": 0.1, "binder_pct": 0.02, "force_kn_cm": 0.5, "shatter_pct": 0.1}

    def __init__(self, variant: str | None = "hidden", hidden_share: float = HIDDEN_SHARE) -> None:
        super().__init__(variant, hidden_share)

    def draw_context(self, count, rng):
        return self.draw_products(count, rng) | {"moisture_pct": bounded_normal(rng, count, 4, 0.6, 2.5, 5.5)}

    def respond(self, x, noise, cause):
        # Fine sludge has more surface to coat.
        coated = np.maximum(x["binder_pct"] - 0.14 * cause, 0) / (3.6 + 0.04 * x["sludge_pct"])
        # Pressed too hard, a briquette springs back and splits.
        packed = x["force_kn_cm"] / (x["force_kn_cm"] + 45) - 0.2 * (x["force_kn_cm"] / 90) ** 4
        bond = 3.65 * coated**0.85 * packed * (1 - 0.025 * (x["moisture_pct"] - 3.6) ** 2)
        return {"shatter_pct": 100 - 100 * np.exp(-bond * np.exp(-0.04 * noise[0]))}


class Gunning(RecipePlant):
    """A tundish's sprayed lining, whose four grains sum to 100."""

    scenario = """
        data: {path: simulated-history.csv, id: id}
        context: [sequence_h, steel_c, manganese]
        setpoints:
          burnt_pct: {min: 25, max: 75, step: 0.1, price: 4.4}
          olivine_pct: {min: 0, max: 40, step: 0.1, price: 1.5}
          recycled_pct: {min: 0, max: 30, step: 0.1, price: 1.9}
          fused_pct: {min: 0, max: 35, step: 0.1, price: 8.2}
        outcomes: {wear_mm: {}, rebound_pct: {}}
        formulas: {total: burnt_pct + olivine_pct + recycled_pct + fused_pct, cost: priced}
        minimize: cost
        limits: {wear_mm: {max: 32}, rebound_pct: {max: 12}, total: {equals: 100}}
    """
    product = "sequence_h"
    recipes: ClassVar = {8: (60, 18, 8), 10: (60, 13, 7), 12: (59, 9, 5)}
    straying: ClassVar = {"burnt_pct": 0.25, "olivine_pct": 0.15, "recycled_pct": 0.15}
    answering: ClassVar = {"olivine_pct": -1}
    resolution: ClassVar = {
        **dict.fromkeys(["burnt_pct", "olivine_pct", "recycled_pct", "fused_pct"], 0.1),
        **dict.fromkeys(["wear_mm", "rebound_pct"], 0.1),
        "steel_c": 1,
        "manganese": 0.01,
    }

    def draw_context(self, count, rng):
        return self.draw_products(count, rng) | {
            "steel_c": bounded_normal(rng, count, 1550, 7, 1533, 1567),
            "manganese": rng.uniform(0.4, 1.4, count),
        }

    def settings(self, context, aims):
        shares = self.rounded(aims)
        return self.rounded(shares | {"fused_pct": 100 - sum(shares.values())})

    def respond(self, x, noise, cause):
        silica = 0.035 * x["burnt_pct"] + 0.41 * (x["olivine_pct"] + 0.15 * cause) + 0.06 * x["recycled_pct"]
        # Slag soaks in through the pores, and its manganese oxide melts the silicates.
        pores = 1 - 0.005 * x["fused_pct"] + 0.011 * x["recycled_pct"]
        melt = 1 + (silica / 19) ** 1.5 * (0.7 + 0.3 * x["manganese"])
        wear = 6.1 * np.sqrt(x["sequence_h"]) * pores * melt * np.exp((x["steel_c"] - 1550) / 190)
        # Graphite in crushed brick does not wet, so it keeps the mix from sticking.
        rebound = 6.5 + 0.03 * x["fused_pct"] + 0.009 * x["recycled_pct"] ** 2
        return {
            "wear_mm": wear * np.exp(0.05 * noise[0]),
            "rebound_pct": rebound + 0.4 * logistic_noise(noise[1]),
        }


HELD_OUT = family(Tinning, Briquetting, Gunning)
