"""The simulated plants to report on. Tune nothing to them, or their figures stop meaning anything."""

from typing import ClassVar

import numpy as np
from scipy.special import log_ndtr

from benchmarks.truth.small_plants.base import SmallPlant, logistic_noise
from setpoint.examples.simulation import KELVIN, bounded_normal, logistic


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


class Welding(SmallPlant):
    """OK or SPLIT in a tube's flattening test. The cause is a worn impeder, made up for by nine tenths."""

    scenario = """
        context: [wall_mm, line_speed]
        setpoints: {power_kw: {step: 1}, squeeze_mm: {step: 0.05}}
        outcomes: {flattening: {}}
        formulas: {cost: 2 * power_kw / line_speed + 0.1 * squeeze_mm}
        minimize: cost
        limits: {flattening: {equals: OK}}
    """
    straying: ClassVar = {"power_kw": 16, "squeeze_mm": 0.3}
    answering: ClassVar = {"power_kw": 1}
    resolution: ClassVar = {"wall_mm": 0.1, "line_speed": 1, "power_kw": 1, "squeeze_mm": 0.05}

    def draw_context(self, count, rng):
        return {"wall_mm": rng.uniform(3.4, 4.6, count), "line_speed": rng.uniform(44, 56, count)}

    def aims(self, context):
        power = 250 + 42 * (context["wall_mm"] - 4) + 3 * (context["line_speed"] - 50)
        return {"power_kw": power, "squeeze_mm": 1 + 0.25 * context["wall_mm"]}

    def respond(self, x, noise, cause):
        heat = (x["power_kw"] - 18 * cause) / ((x["wall_mm"] / 4) ** 0.75 * (x["line_speed"] / 50) ** 0.6)
        fused = (heat - 204) / 10 - ((x["squeeze_mm"] - 1.3 - 0.25 * x["wall_mm"]) / 0.42) ** 2
        # One tube in a hundred splits on an inclusion, whatever the settings.
        return {"flattening": ((fused + noise[0] > 0) & (noise[1] > -2.33)) * 1.0}

    @staticmethod
    def as_written(history):
        return history.assign(flattening=np.where(history["flattening"] == 1, "OK", "SPLIT"))


class Descaling(SmallPlant):
    """1 for a clean strip. The cause is sticky scale after a furnace delay, wholly made up for."""

    scenario = """
        context: [silicon]
        setpoints: {pressure_bar: {step: 1}, standoff_mm: {step: 1}, table_speed: {step: 0.01}}
        outcomes: {clean: {}}
        formulas: {cost: 0.002 * pressure_bar ** 1.5 + 1.5 / table_speed}
        minimize: cost
        limits: {clean: {min: 1}}
    """
    straying: ClassVar = {"pressure_bar": 18, "standoff_mm": 10, "table_speed": 0.1}
    answering: ClassVar = {"pressure_bar": 1}
    resolution: ClassVar = {"silicon": 0.01, "pressure_bar": 1, "standoff_mm": 1, "table_speed": 0.01}

    def draw_context(self, count, rng):
        return {"silicon": rng.uniform(0.02, 0.4, count)}

    def aims(self, context):
        pressure = 180 + 140 * context["silicon"]
        return {
            "pressure_bar": pressure,
            "standoff_mm": np.full_like(pressure, 130),
            "table_speed": np.full_like(pressure, 1.2),
        }

    def respond(self, x, noise, cause):
        cover = np.exp(-(((x["standoff_mm"] - 120) / 55) ** 2)) * (1.2 / x["table_speed"]) ** 0.15
        impact = (x["pressure_bar"] - 18 * cause) * cover / (135 + 115 * x["silicon"])
        # Patches of scale survive at random, so a strip is clean with a chance of exp(-patches).
        patches = np.exp(17 * (1 - impact))
        return {"clean": (-log_ndtr(noise[0]) > patches) * 1.0}


class Reheating(SmallPlant):
    """A cliff where niobium stays undissolved. The cause is a cold skid, made up for by four fifths."""

    scenario = """
        context: [niobium, slab_mm]
        setpoints: {furnace_c: {step: 1}, furnace_min: {step: 1}}
        outcomes: {yield_mpa: {}}
        formulas: {gas: 1.1 * furnace_c + 0.55 * furnace_min}
        minimize: gas
        limits: {yield_mpa: {min: 450}}
    """
    straying: ClassVar = {"furnace_c": 16, "furnace_min": 12}
    answering: ClassVar = {"furnace_c": 1}
    resolution: ClassVar = {"niobium": 0.001, "slab_mm": 10, "furnace_c": 1, "furnace_min": 1, "yield_mpa": 1}

    def draw_context(self, count, rng):
        return {"niobium": rng.uniform(0.03, 0.05, count), "slab_mm": rng.uniform(205, 255, count)}

    def aims(self, context):
        return {
            "furnace_c": 1222 + 2600 * (context["niobium"] - 0.04),
            "furnace_min": 0.85 * context["slab_mm"],
        }

    def respond(self, x, noise, cause):
        core = x["furnace_c"] - 20 * cause - 1200 * np.exp(-x["furnace_min"] / (0.2 * x["slab_mm"]))
        solvus = 1168 + 110 * np.log(x["niobium"] / 0.04)
        dissolved = logistic((core - solvus + 3 * noise[1]) / 3)
        level = 405 + 300 * x["niobium"] - 0.08 * (x["furnace_c"] - 1220)
        return {"yield_mpa": level + 65 * dissolved + 4 * logistic_noise(noise[0])}


HELD_OUT: dict[str, type[SmallPlant]] = {
    plant.__name__.lower(): plant
    for plant in (
        Tempering,
        Dedusting,
        Spheroidising,
        Dephosphorising,
        Normalising,
        Welding,
        Descaling,
        Reheating,
    )
}
