"""The simulated plants to report on. Tune nothing to them, or their figures stop meaning anything."""

from typing import ClassVar

import numpy as np
from scipy.special import ndtr

from benchmarks.truth.small_plants.base import SmallPlant, family, logistic_noise
from setpoint.examples.simulation import KELVIN, bounded_normal, logistic


class Indurating(SmallPlant):
    """Plain continuous: the strength of fired pellets. The cause is wet green balls, made up for by 0.8."""

    scenario = """
        context: [magnetite_pct, bed_mm]
        setpoints: {hood_c: {step: 1}, grate_m_min: {step: 0.01}, bentonite_kg_t: {step: 0.1}}
        outcomes: {crush_dan: {}}
        formulas: {cost: 0.000003 * hood_c ** 2 + 3600 / (grate_m_min * bed_mm) + 0.14 * bentonite_kg_t}
        minimize: cost
        limits: {crush_dan: {min: 250}}
    """
    straying: ClassVar = {"hood_c": 18, "grate_m_min": 0.16, "bentonite_kg_t": 0.7}
    answering: ClassVar = {"hood_c": 1}
    resolution: ClassVar = {
        "magnetite_pct": 1,
        "bed_mm": 5,
        "hood_c": 1,
        "grate_m_min": 0.01,
        "bentonite_kg_t": 0.1,
        "crush_dan": 1,
    }

    def draw_context(self, count, rng):
        return {
            "magnetite_pct": bounded_normal(rng, count, 50, 11, 25, 75),
            "bed_mm": rng.uniform(360, 440, count),
        }

    def aims(self, context):
        return {
            "hood_c": 1290 - 0.6 * (context["magnetite_pct"] - 50),
            "grate_m_min": 3 - 0.005 * (context["bed_mm"] - 400),
            "bentonite_kg_t": np.full_like(context["bed_mm"], 6.5),
        }

    def respond(self, x, noise, cause):
        firing_min = 36 / x["grate_m_min"]
        # The bottom of the bed lags behind the hood. Magnetite gives off heat as it oxidises.
        lag_c = 900 * np.exp(-80 * firing_min / x["bed_mm"])
        bottom_c = x["hood_c"] - 22.5 * cause - lag_c + 0.9 * (x["magnetite_pct"] - 50)
        sintering = firing_min * np.exp(14000 * (1 / 1473 - 1 / (bottom_c + KELVIN)))
        bonded = 1 - np.exp(-np.sqrt(sintering / 10))
        return {"crush_dan": 415 * bonded * (x["bentonite_kg_t"] / 6.5) ** 0.12 - 9 * noise[0]}


class Scrubbing(SmallPlant):
    """Skewed and positive: sulphide left in coke-oven gas. The cause is warm liquor, wholly made up for."""

    scenario = """
        context: [gas_km3_h, h2s_in_g_m3]
        setpoints: {liquor_m3_h: {step: 1}, steam_kg_m3: {step: 1}}
        outcomes: {h2s_mg_m3: {}}
        formulas: {cost: liquor_m3_h * (0.9 + 0.022 * steam_kg_m3)}
        minimize: cost
        limits: {h2s_mg_m3: {max: 500}}
    """
    straying: ClassVar = {"liquor_m3_h": 8, "steam_kg_m3": 13}
    answering: ClassVar = {"liquor_m3_h": 1}
    resolution: ClassVar = {
        "gas_km3_h": 0.5,
        "h2s_in_g_m3": 0.1,
        "liquor_m3_h": 1,
        "steam_kg_m3": 1,
        "h2s_mg_m3": 1,
    }

    def draw_context(self, count, rng):
        return {
            "gas_km3_h": bounded_normal(rng, count, 60, 5, 48, 72),
            "h2s_in_g_m3": rng.uniform(4.5, 7.5, count),
        }

    def aims(self, context):
        return {
            "liquor_m3_h": 1.5 * context["gas_km3_h"] + 3 * (context["h2s_in_g_m3"] - 6),
            "steam_kg_m3": np.full_like(context["gas_km3_h"], 140),
        }

    def respond(self, x, noise, cause):
        absorption = np.maximum(x["liquor_m3_h"] - 8 * cause, 0) / x["gas_km3_h"]
        # Kremser's equation for six stages, down to what the stripped liquor itself gives off.
        slip = 1 / sum(absorption**stage for stage in range(7))
        lean = 1500 * np.exp(-x["steam_kg_m3"] / 50)
        return {"h2s_mg_m3": (lean + (1000 * x["h2s_in_g_m3"] - lean) * slip) * np.exp(0.22 * noise[0])}


class Scarfing(SmallPlant):
    """Piled up at a floor of no crack left. The cause is spatter on the nozzles, made up for by 0.9."""

    scenario = """
        context: [slab_c, carbon]
        setpoints: {travel_m_min: {step: 0.1}, oxygen_kpa: {step: 2}}
        outcomes: {crack_mm: {}}
        formulas: {cost: (35 + 0.55 * oxygen_kpa) / travel_m_min}
        minimize: cost
        limits: {crack_mm: {max: 0.4}}
    """
    straying: ClassVar = {"travel_m_min": 1.6, "oxygen_kpa": 18}
    answering: ClassVar = {"travel_m_min": -1}
    resolution: ClassVar = {
        "slab_c": 5,
        "carbon": 0.005,
        "travel_m_min": 0.1,
        "oxygen_kpa": 2,
        "crack_mm": 0.01,
    }

    def draw_context(self, count, rng):
        return {"slab_c": rng.uniform(250, 650, count), "carbon": rng.uniform(0.04, 0.2, count)}

    def aims(self, context):
        return {
            "travel_m_min": 14 + 0.007 * (context["slab_c"] - 450),
            "oxygen_kpa": np.full_like(context["slab_c"], 200),
        }

    def respond(self, x, noise, cause):
        passing = np.maximum(x["travel_m_min"] + 1.78 * cause, 1) / 14
        removed_mm = (
            2.45 * (x["oxygen_kpa"] / 200) ** 0.7 / passing**0.85 * np.exp((x["slab_c"] - 450) / 1900)
        )
        # Peritectic grades crack deepest.
        deepest_mm = 2 + 0.3 * np.exp(-(((x["carbon"] - 0.11) / 0.045) ** 2))
        return {"crack_mm": np.maximum(deepest_mm * np.exp(0.1 * noise[0]) - removed_mm, 0)}


class Reducing(SmallPlant):
    """Rounded to 0.5, and limited through a formula. The cause is gas channelling, made up for by 0.7."""

    scenario = """
        context: [pellet_mm, aim]
        setpoints:
          discharge_t_h: {step: 1}
          gas_km3_h: {step: 1}
          bustle_c: {step: 1}
          enrichment_pct: {step: 0.1}
        outcomes: {metallised_pct: {}}
        formulas:
          margin: metallised_pct - aim
          cost: (5200 + gas_km3_h * (14 + 0.03 * bustle_c + 1.5 * enrichment_pct)) / discharge_t_h
        minimize: cost
        limits: {margin: {min: 0}}
    """
    straying: ClassVar = {"discharge_t_h": 7, "gas_km3_h": 10, "bustle_c": 12, "enrichment_pct": 0.4}
    answering: ClassVar = {"discharge_t_h": -1}
    resolution: ClassVar = {
        "pellet_mm": 0.1,
        "discharge_t_h": 1,
        "gas_km3_h": 1,
        "bustle_c": 1,
        "enrichment_pct": 0.1,
        "metallised_pct": 0.5,
    }

    def draw_context(self, count, rng):
        return {
            "pellet_mm": bounded_normal(rng, count, 12.5, 0.7, 11, 14),
            "aim": rng.choice([92.0, 93.0, 94.0], count),
        }

    def aims(self, context):
        same = np.ones_like(context["aim"])
        return {
            "discharge_t_h": 150 - 5 * (context["aim"] - 93) - 4 * (context["pellet_mm"] - 12.5),
            "gas_km3_h": 255 * same,
            "bustle_c": 930 * same,
            "enrichment_pct": 3.5 * same,
        }

    def respond(self, x, noise, cause):
        burden_t_h = x["discharge_t_h"] + 10 * cause
        # Added methane reforms in the shaft, which makes more reductant but cools the bed.
        bed_k = x["bustle_c"] - 14 * x["enrichment_pct"] + KELVIN
        reductant = x["gas_km3_h"] * (1 + 0.035 * x["enrichment_pct"]) / burden_t_h
        rate = np.exp(4200 * (1 / 1154 - 1 / bed_k)) * (12.5 / x["pellet_mm"]) ** 0.8 * (1 - 0.65 / reductant)
        return {"metallised_pct": 99 - 99 * np.exp(-720 * rate / burden_t_h) - 0.45 * noise[0]}


class Passivating(SmallPlant):
    """Censored above 120 hours of salt spray, beside a plain outcome.

    The cause is zinc building up in the bath, wholly made up for.
    """

    scenario = """
        context: [line_m_min, roughness_um]
        setpoints: {solids_pct: {step: 0.1}, dryer_c: {step: 1}}
        outcomes: {white_rust_h: {}, yellowness: {}}
        formulas: {cost: 0.32 * solids_pct + 0.007 * dryer_c ** 2 / line_m_min}
        minimize: cost
        limits: {white_rust_h: {min: 72}, yellowness: {max: 4}}
    """
    straying: ClassVar = {"solids_pct": 1.1, "dryer_c": 11}
    answering: ClassVar = {"solids_pct": 1}
    resolution: ClassVar = {
        "line_m_min": 1,
        "roughness_um": 0.01,
        "solids_pct": 0.1,
        "dryer_c": 1,
        "white_rust_h": 1,
        "yellowness": 0.01,
    }

    def draw_context(self, count, rng):
        return {
            "line_m_min": rng.uniform(90, 150, count),
            "roughness_um": bounded_normal(rng, count, 1.1, 0.15, 0.75, 1.45),
        }

    def aims(self, context):
        return {
            "solids_pct": 10 + 2.5 * (context["roughness_um"] - 1.1),
            "dryer_c": 150 + 0.55 * (context["line_m_min"] - 120),
        }

    def respond(self, x, noise, cause):
        # The coater's rolls drag more liquid onto a faster strip.
        film = np.maximum(x["solids_pct"] - 1.1 * cause, 0) / 10 * (x["line_m_min"] / 120) ** 0.25
        strip_c = 30 + (x["dryer_c"] - 30) * (1 - np.exp(-70 / x["line_m_min"]))
        # Rust starts on the peaks, where the film is thinnest.
        barrier = (film / (0.55 + 0.41 * x["roughness_um"])) ** 1.5 * logistic((strip_c - 65) / 8)
        return {
            "white_rust_h": (12 + 116 * barrier) * np.exp(-0.13 * noise[0]),
            "yellowness": 0.6 + 2.2 * film * np.exp((strip_c - 83) / 70) + 0.2 * noise[1],
        }

    @staticmethod
    def as_written(history):
        return history.assign(
            white_rust_h=[f"{value:.0f}" if value <= 120 else ">120" for value in history["white_rust_h"]]
        )


class Forging(SmallPlant):
    """ACCEPT or REJECT in a bar's ultrasonic test. The cause is a porous ingot, made up for by 0.85."""

    scenario = """
        context: [ingot_mm, forging_ratio]
        setpoints: {soak_h: {step: 0.25}, bite_mm: {step: 5}, draught_pct: {step: 0.5}}
        outcomes: {ultrasonic: {}}
        formulas: {cost: 38 * soak_h + 0.00002 * ingot_mm * bite_mm * draught_pct + 900 / draught_pct}
        minimize: cost
        limits: {ultrasonic: {equals: ACCEPT}}
    """
    straying: ClassVar = {"soak_h": 1.6, "bite_mm": 40, "draught_pct": 1.4}
    answering: ClassVar = {"soak_h": 1}
    resolution: ClassVar = {
        "ingot_mm": 10,
        "forging_ratio": 0.1,
        "soak_h": 0.25,
        "bite_mm": 5,
        "draught_pct": 0.5,
    }

    def draw_context(self, count, rng):
        return {"ingot_mm": rng.uniform(800, 1000, count), "forging_ratio": rng.uniform(3.4, 4.6, count)}

    def aims(self, context):
        return {
            "soak_h": 12 + 0.025 * (context["ingot_mm"] - 900),
            "bite_mm": 0.55 * context["ingot_mm"],
            "draught_pct": 17 - 1.5 * (context["forging_ratio"] - 4),
        }

    def respond(self, x, noise, cause):
        fourier = np.maximum(x["soak_h"] - 1.88 * cause, 0) / 4.6 * (900 / x["ingot_mm"]) ** 2
        core_c = 1250 - 900 * np.exp(-fourier)
        # A short bite works only the skin, and leaves the core in tension.
        reach = np.tanh(2 * x["bite_mm"] / x["ingot_mm"]) * (x["draught_pct"] / 17) ** 0.5
        closure = np.log(x["forging_ratio"]) * reach * np.exp((core_c - 1180) / 260)
        return {"ultrasonic": (closure > 0.85 * np.exp(0.045 * logistic_noise(noise[0]))) * 1.0}

    @staticmethod
    def as_written(history):
        return history.assign(ultrasonic=np.where(history["ultrasonic"] == 1, "ACCEPT", "REJECT"))


class Teeming(SmallPlant):
    """1 for a heat that clogged its nozzle. The cause is air drawn in at the shroud, wholly made up for."""

    scenario = """
        context: [oxygen_ppm, sulphur_ppm]
        setpoints: {calcium_wire_m: {step: 5}, superheat_c: {step: 1}}
        outcomes: {clogged: {}}
        formulas: {cost: 0.9 * calcium_wire_m + 6 * superheat_c}
        minimize: cost
        limits: {clogged: {max: 0}}
    """
    straying: ClassVar = {"calcium_wire_m": 35, "superheat_c": 4}
    answering: ClassVar = {"calcium_wire_m": 1}
    resolution: ClassVar = {"oxygen_ppm": 1, "sulphur_ppm": 5, "calcium_wire_m": 5, "superheat_c": 1}

    def draw_context(self, count, rng):
        return {
            "oxygen_ppm": 26 * np.exp(bounded_normal(rng, count, 0, 0.14, -0.35, 0.35)),
            "sulphur_ppm": rng.uniform(30, 90, count),
        }

    def aims(self, context):
        return {
            "calcium_wire_m": 80 + 7.5 * context["oxygen_ppm"],
            "superheat_c": np.full_like(context["oxygen_ppm"], 30),
        }

    def respond(self, x, noise, cause):
        calcium_ppm = 0.07 * np.maximum(x["calcium_wire_m"] - 35 * cause, 0) * np.exp(0.05 * noise[1])
        # Too little calcium leaves the alumina solid, and too much makes solid sulphide.
        alumina = logistic((0.49 - calcium_ppm / x["oxygen_ppm"]) / 0.025)
        sulphide = 0.03 * (calcium_ppm * x["sulphur_ppm"] / 2000) ** 3
        deposit = (0.006 + 3 * alumina + sulphide) * np.exp((30 - x["superheat_c"]) / 14)
        return {"clogged": (ndtr(noise[0]) > np.exp(-deposit)) * 1.0}


class Foaming(SmallPlant):
    """A cliff where slag no longer covers a furnace's arc. The cause is thin slag, made up for by 0.9."""

    scenario = """
        context: [slag_t, basicity]
        setpoints: {arc_v: {step: 5}, carbon_kg_min: {step: 0.5}, oxygen_m3_min: {step: 0.5}}
        outcomes: {panel_kw_m2: {}}
        formulas: {cost: (9000 + 22 * carbon_kg_min + 7 * oxygen_m3_min) / arc_v}
        minimize: cost
        limits: {panel_kw_m2: {max: 220}}
    """
    straying: ClassVar = {"arc_v": 28, "carbon_kg_min": 4.5, "oxygen_m3_min": 4}
    answering: ClassVar = {"arc_v": -1}
    resolution: ClassVar = {
        "slag_t": 0.1,
        "basicity": 0.01,
        "arc_v": 5,
        "carbon_kg_min": 0.5,
        "oxygen_m3_min": 0.5,
        "panel_kw_m2": 1,
    }

    def draw_context(self, count, rng):
        return {
            "slag_t": rng.uniform(10, 14, count),
            "basicity": bounded_normal(rng, count, 1.9, 0.13, 1.6, 2.2),
        }

    def aims(self, context):
        same = np.ones_like(context["slag_t"])
        return {
            "arc_v": 450 + 13 * (context["slag_t"] - 12),
            "carbon_kg_min": 40 * same,
            "oxygen_m3_min": 45 * same,
        }

    def respond(self, x, noise, cause):
        # The scarcer of carbon and oxygen holds back the gas.
        gas = 2 / (40 / x["carbon_kg_min"] + 45 / x["oxygen_m3_min"])
        foam_mm = 488 * gas**0.6 * (x["slag_t"] / 12) ** 0.45 * (x["basicity"] / 1.9) ** 0.4
        arc_mm = x["arc_v"] + 31 * cause - 40
        bare = logistic((arc_mm - foam_mm + 11 * noise[1]) / 8)
        return {"panel_kw_m2": 0.3 * x["arc_v"] * (1 + 1.3 * bare) + 11 * noise[0]}


HELD_OUT = family(Indurating, Scrubbing, Scarfing, Reducing, Passivating, Forging, Teeming, Foaming)
