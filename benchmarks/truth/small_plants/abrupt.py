"""Simulated plants to develop on, whose outcome is pass-or-fail, or has a cliff."""

from typing import ClassVar

import numpy as np
from scipy.special import log_ndtr

from benchmarks.truth.small_plants.base import SmallPlant, logistic_noise
from setpoint.examples.simulation import bounded_normal, logistic


class Galvanising(SmallPlant):
    """OK or NG for bare spots. The cause is air leaking into the furnace, wholly made up for."""

    scenario = """
        context: [manganese]
        setpoints: {hydrogen_pct: {step: 0.1}, entry_c: {step: 1}}
        outcomes: {surface: {}}
        formulas: {cost: 0.5 * hydrogen_pct + 0.004 * entry_c}
        minimize: cost
        limits: {surface: {equals: OK}}
    """
    straying: ClassVar = {"hydrogen_pct": 1.3, "entry_c": 6}
    answering: ClassVar = {"hydrogen_pct": 1}
    resolution: ClassVar = {"manganese": 0.01, "hydrogen_pct": 0.1, "entry_c": 1}

    def draw_context(self, count, rng):
        return {"manganese": rng.uniform(0.3, 1.6, count)}

    def aims(self, context):
        return {
            "hydrogen_pct": 6 + 2.5 * context["manganese"],
            "entry_c": np.full_like(context["manganese"], 460),
        }

    def respond(self, x, noise, cause):
        reduced = 1.7 * (x["hydrogen_pct"] - 1.3 * cause - 2.8 * x["manganese"] - 2.1)
        wetting = reduced - ((x["entry_c"] - 467) / 6) ** 2
        return {"surface": (wetting + logistic_noise(noise[0]) > 0) * 1.0}

    @staticmethod
    def as_written(history):
        return history.assign(surface=np.where(history["surface"] == 1, "OK", "NG"))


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


class Casting(SmallPlant):
    """1 for a cracked slab. The cause is a poor batch of mould powder, made up for by nine tenths."""

    scenario = """
        context: [superheat_c, width_mm]
        setpoints: {speed: {step: 0.01}, spray_l_kg: {step: 0.01}}
        outcomes: {cracked: {}}
        formulas: {tonnes_h: speed * width_mm * 0.103}
        maximize: tonnes_h
        limits: {cracked: {max: 0}}
    """
    straying: ClassVar = {"speed": 0.09, "spray_l_kg": 0.08}
    answering: ClassVar = {"speed": -1}
    resolution: ClassVar = {"superheat_c": 1, "width_mm": 50, "speed": 0.01, "spray_l_kg": 0.01}

    def draw_context(self, count, rng):
        return {
            "superheat_c": bounded_normal(rng, count, 28, 6, 14, 42),
            "width_mm": rng.uniform(1100, 1700, count),
        }

    def aims(self, context):
        speed = 1.3 - 0.008 * (context["superheat_c"] - 28) - 0.0003 * (context["width_mm"] - 1400)
        return {"speed": speed, "spray_l_kg": np.full_like(speed, 0.8)}

    def respond(self, x, noise, cause):
        safe = 1.56 - 0.009 * (x["superheat_c"] - 28) - 0.0003 * (x["width_mm"] - 1400)
        stress = (x["speed"] + 0.1 * cause - safe) / 0.055 + ((x["spray_l_kg"] - 0.72) / 0.11) ** 2
        return {"cracked": (stress + noise[0] > 0) * 1.0}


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


class Quenching(SmallPlant):
    """A cliff at the critical cooling rate. The cause is blocked nozzles, wholly made up for."""

    scenario = """
        context: [plate_mm, carbon_equivalent]
        setpoints: {water_m3_h: {step: 5}, furnace_c: {step: 1}}
        outcomes: {hardness_hb: {}}
        formulas: {cost: 0.01 * water_m3_h + 0.7 * exp((furnace_c - 900) / 45)}
        minimize: cost
        limits: {hardness_hb: {min: 370}}
    """
    straying: ClassVar = {"water_m3_h": 90, "furnace_c": 12}
    answering: ClassVar = {"water_m3_h": 1}
    resolution: ClassVar = {
        "plate_mm": 1,
        "carbon_equivalent": 0.001,
        "water_m3_h": 5,
        "furnace_c": 1,
        "hardness_hb": 1,
    }

    def draw_context(self, count, rng):
        return {
            "plate_mm": rng.uniform(20, 36, count),
            "carbon_equivalent": bounded_normal(rng, count, 0.48, 0.015, 0.44, 0.52),
        }

    def aims(self, context):
        water = 340 + 20 * context["plate_mm"] - 1500 * (context["carbon_equivalent"] - 0.48)
        return {"water_m3_h": water, "furnace_c": np.full_like(water, 900)}

    def respond(self, x, noise, cause):
        richer = x["carbon_equivalent"] - 0.48
        critical = 25 * x["plate_mm"] * np.exp(-3 * richer - (x["furnace_c"] - 900) / 400)
        martensite = logistic((x["water_m3_h"] - 90 * cause + 15 * noise[1] - critical) / 12)
        return {"hardness_hb": 280 + 300 * richer + 125 * martensite + 8 * noise[0]}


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
