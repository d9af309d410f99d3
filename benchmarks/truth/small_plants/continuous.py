"""Simulated plants to develop on, whose outcome is plain, skewed, or piled up at a bound."""

from typing import ClassVar

import numpy as np

from benchmarks.truth.small_plants.base import SmallPlant
from setpoint.examples.simulation import KELVIN, bounded_normal


class Annealing(SmallPlant):
    """Plain continuous. The cause is a pyrometer that reads high, and operators make up for all of it."""

    scenario = """
        context: [gauge_mm, carbon]
        setpoints: {strip_c: {step: 1}, speed: {step: 1}}
        outcomes: {yield_mpa: {}}
        formulas: {cost: 0.03 * strip_c + 470 / (speed * gauge_mm)}
        minimize: cost
        limits: {yield_mpa: {max: 205}}
    """
    straying: ClassVar = {"strip_c": 12, "throughput": 12}
    answering: ClassVar = {"strip_c": 1}
    resolution: ClassVar = {"gauge_mm": 0.05, "carbon": 0.001, "strip_c": 1, "speed": 1, "yield_mpa": 0.1}

    def draw_context(self, count, rng):
        return {
            "gauge_mm": rng.uniform(0.7, 1.8, count),
            "carbon": bounded_normal(rng, count, 0.04, 0.008, 0.02, 0.06),
        }

    def aims(self, context):
        return {
            "strip_c": 800 + 900 * (context["carbon"] - 0.04),
            "throughput": 165 + 12 * context["gauge_mm"],
        }

    def settings(self, context, aims):
        return self.rounded({"strip_c": aims["strip_c"], "speed": aims["throughput"] / context["gauge_mm"]})

    def respond(self, x, noise, cause):
        softening = 0.5 * (x["strip_c"] - 12 * cause - 800) - 40 * np.log(x["speed"] * x["gauge_mm"] / 180)
        return {"yield_mpa": 190 + 500 * (x["carbon"] - 0.04) - softening + 4 * noise[0]}


class Tempering(SmallPlant):
    """Plain continuous, in a window. The cause is a harder quench, made up for by four fifths."""

    scenario = """
        context: [carbon, chromium]
        setpoints: {furnace_c: {step: 1}, hold_min: {step: 1}}
        outcomes: {hardness_hv: {}}
        formulas: {cost: 0.05 * furnace_c + 0.014 * hold_min}
        minimize: cost
        limits: {hardness_hv: {min: 270, max: 330}}
    """
    straying: ClassVar = {"furnace_c": 11, "hold_min": 12}
    answering: ClassVar = {"furnace_c": 1}
    resolution: ClassVar = {
        "carbon": 0.001,
        "chromium": 0.01,
        "furnace_c": 1,
        "hold_min": 1,
        "hardness_hv": 0.1,
    }

    def draw_context(self, count, rng):
        return {
            "carbon": rng.uniform(0.36, 0.44, count),
            "chromium": bounded_normal(rng, count, 1, 0.1, 0.75, 1.25),
        }

    def aims(self, context):
        furnace = 580 + 350 * (context["carbon"] - 0.4) + 60 * (context["chromium"] - 1)
        return {"furnace_c": furnace, "hold_min": np.full_like(furnace, 75)}

    def respond(self, x, noise, cause):
        hollomon_jaffe = (x["furnace_c"] + KELVIN) * (20 + np.log10(x["hold_min"] / 60))
        level = 306 + 280 * (x["carbon"] - 0.4) + 45 * (x["chromium"] - 1)
        return {"hardness_hv": level * np.exp((17145 - hollomon_jaffe) / 8500) + 10 * cause + 6 * noise[0]}


class Stirring(SmallPlant):
    """Skewed and positive. The cause is slag that reoxidises the steel, made up for by four fifths."""

    scenario = """
        context: [oxygen_ppm, steel_t]
        setpoints: {stir_min: {step: 0.1}, argon_l_min: {step: 5}}
        outcomes: {inclusions: {}}
        formulas: {cost: stir_min * (6 + 0.025 * argon_l_min)}
        minimize: cost
        limits: {inclusions: {max: 14}}
    """
    straying: ClassVar = {"stir_min": 2.4, "argon_l_min": 30}
    answering: ClassVar = {"stir_min": 1}
    resolution: ClassVar = {
        "oxygen_ppm": 1,
        "steel_t": 1,
        "stir_min": 0.1,
        "argon_l_min": 5,
        "inclusions": 0.01,
    }

    def draw_context(self, count, rng):
        return {
            "oxygen_ppm": 500 * np.exp(bounded_normal(rng, count, 0, 0.25, -0.6, 0.6)),
            "steel_t": rng.uniform(135, 165, count),
        }

    def aims(self, context):
        return {
            "stir_min": 14 + 0.01 * (context["oxygen_ppm"] - 500),
            "argon_l_min": 1.35 * context["steel_t"],
        }

    def respond(self, x, noise, cause):
        flotation = 0.16 * x["stir_min"] * np.sqrt(x["argon_l_min"] / (1.35 * x["steel_t"]))
        return {"inclusions": 0.09 * x["oxygen_ppm"] * np.exp(0.48 * cause - flotation + 0.33 * noise[0])}


class Dedusting(SmallPlant):
    """Skewed and positive. The cause is dust of high resistivity, wholly made up for with both setpoints."""

    scenario = """
        context: [gas_flow, inlet_g_m3]
        setpoints: {field_kv: {step: 0.1}, water_l_min: {step: 1}}
        outcomes: {dust_mg_m3: {}}
        formulas: {cost: 0.02 * field_kv ** 2 + 0.15 * water_l_min}
        minimize: cost
        limits: {dust_mg_m3: {max: 50}}
    """
    straying: ClassVar = {"field_kv": 2.4, "water_l_min": 9}
    answering: ClassVar = {"field_kv": 1, "water_l_min": 1}
    resolution: ClassVar = {
        "gas_flow": 1,
        "inlet_g_m3": 0.01,
        "field_kv": 0.1,
        "water_l_min": 1,
        "dust_mg_m3": 0.01,
    }

    def draw_context(self, count, rng):
        return {"gas_flow": rng.uniform(270, 330, count), "inlet_g_m3": rng.uniform(1.2, 2.6, count)}

    def aims(self, context):
        field = 52 + 0.085 * (context["gas_flow"] - 300) + 3 * (context["inlet_g_m3"] - 1.9)
        return {"field_kv": field, "water_l_min": 0.17 * context["gas_flow"]}

    def respond(self, x, noise, cause):
        conditioned = 1 - 0.4 * np.exp(-(x["water_l_min"] - 9 * cause) / 40)
        deutsch = 5.3 * ((x["field_kv"] - 2.4 * cause) / 52) ** 2 * conditioned * 300 / x["gas_flow"]
        rapping = 0.55 + 0.45 * np.exp(0.6 * noise[0])
        return {"dust_mg_m3": 1000 * x["inlet_g_m3"] * np.exp(-deutsch) * rapping}


class Pickling(SmallPlant):
    """Piled up at a floor of no scale. The cause is iron in the acid, and operators make up for all of it."""

    scenario = """
        context: [coiling_c]
        setpoints: {speed: {step: 1}, bath_c: {step: 0.5}, acid_g_l: {step: 1}}
        outcomes: {scale_pct: {}}
        formulas: {cost: 900 / speed + 1.9 * exp((bath_c - 80) / 14) + 0.00008 * acid_g_l ** 2}
        minimize: cost
        limits: {scale_pct: {max: 2}}
    """
    straying: ClassVar = {"speed": 13, "bath_c": 2, "acid_g_l": 10}
    answering: ClassVar = {"speed": -1}
    resolution: ClassVar = {"coiling_c": 5, "speed": 1, "bath_c": 0.5, "acid_g_l": 1, "scale_pct": 0.01}

    def draw_context(self, count, rng):
        return {"coiling_c": rng.uniform(560, 700, count)}

    def aims(self, context):
        hotter = context["coiling_c"] - 630
        return {"speed": 150 - 0.25 * hotter, "bath_c": 80 + 0.01 * hotter, "acid_g_l": 120 + 0.05 * hotter}

    def respond(self, x, noise, cause):
        rate = np.sqrt(x["acid_g_l"] / 120) * np.exp((x["bath_c"] - 80) / 45)
        needed = np.exp((x["coiling_c"] - 630) / 480 + 0.06 * noise[0])
        dissolved = 1.04 * rate * 150 / (x["speed"] + 13 * cause) / needed
        return {"scale_pct": np.maximum(12 * (1 - dissolved), 0)}


class Spheroidising(SmallPlant):
    """Piled up at a ceiling of 100%. The cause is coarse pearlite, made up for by nine tenths."""

    scenario = """
        context: [load_t, reduction_pct]
        setpoints: {soak_h: {step: 0.1}, soak_c: {step: 1}}
        outcomes: {spheroidised_pct: {}}
        formulas: {cost: soak_h * (30 + 0.1 * (soak_c - 700))}
        minimize: cost
        limits: {spheroidised_pct: {min: 92}}
    """
    straying: ClassVar = {"soak_h": 1.5, "soak_c": 5}
    answering: ClassVar = {"soak_h": 1}
    resolution: ClassVar = {
        "load_t": 0.5,
        "reduction_pct": 1,
        "soak_h": 0.1,
        "soak_c": 1,
        "spheroidised_pct": 0.1,
    }

    def draw_context(self, count, rng):
        return {"load_t": rng.uniform(24, 44, count), "reduction_pct": rng.uniform(20, 45, count)}

    def aims(self, context):
        soak = 14.2 + 0.12 * context["load_t"] - 0.1 * context["reduction_pct"]
        return {"soak_h": soak, "soak_c": np.full_like(soak, 708)}

    def respond(self, x, noise, cause):
        at_heat = np.maximum(x["soak_h"] - 0.11 * x["load_t"] - 1.65 * cause, 0)
        rate = np.exp(0.01 * (x["reduction_pct"] - 32) - ((x["soak_c"] - 714) / 24) ** 2)
        return {"spheroidised_pct": np.clip(33 * np.sqrt(rate * at_heat) + 4.5 * noise[0], 0, 100)}
