"""The simulated plants to develop on. Their coefficients are plausible, and fitted to no plant."""

from typing import ClassVar

import numpy as np

from benchmarks.truth.small_plants.base import SmallPlant, logistic_noise
from setpoint.examples.simulation import bounded_normal, logistic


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


DEVELOPMENT: dict[str, type[SmallPlant]] = {
    plant.__name__.lower(): plant
    for plant in (
        Annealing,
        Stirring,
        Pickling,
        Desulphurising,
        Decarburising,
        Galvanising,
        Casting,
        Quenching,
    )
}
