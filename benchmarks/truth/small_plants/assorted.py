"""A family of simulated plants to develop on, with one for each kind of outcome."""

from typing import ClassVar

import numpy as np
from scipy.special import log_ndtr

from benchmarks.truth.small_plants.base import SmallPlant, family, logistic_noise
from setpoint.examples.simulation import KELVIN, bounded_normal, logistic


class Nitriding(SmallPlant):
    """Plain continuous, in a window. The cause is a passive film on the parts, made up for by nine tenths."""

    scenario = """
        context: [alloy_pct, load_m2]
        setpoints: {cycle_h: {step: 0.5}, ammonia_m3_h: {step: 0.1}}
        outcomes: {case_um: {}}
        formulas: {cost: cycle_h * (14 + 1.1 * ammonia_m3_h)}
        minimize: cost
        limits: {case_um: {min: 295, max: 400}}
    """
    straying: ClassVar = {"cycle_h": 4, "ammonia_m3_h": 0.6}
    answering: ClassVar = {"cycle_h": 1}
    resolution: ClassVar = {
        "alloy_pct": 0.01,
        "load_m2": 0.5,
        "cycle_h": 0.5,
        "ammonia_m3_h": 0.1,
        "case_um": 1,
    }

    def draw_context(self, count, rng):
        return {
            "alloy_pct": bounded_normal(rng, count, 1.6, 0.14, 1.25, 1.95),
            "load_m2": rng.uniform(14, 26, count),
        }

    def aims(self, context):
        return {"cycle_h": 12 + 20 * context["alloy_pct"], "ammonia_m3_h": 1.5 + 0.15 * context["load_m2"]}

    def respond(self, x, noise, cause):
        undissociated = x["ammonia_m3_h"] / (x["ammonia_m3_h"] + 0.15 * x["load_m2"])
        active_h = np.maximum(x["cycle_h"] - 4 - 4.4 * cause, 0)
        return {"case_um": 86 * np.sqrt(undissociated * active_h / x["alloy_pct"]) - 9 * noise[0]}


class Degreasing(SmallPlant):
    """Skewed and positive. The cause is an oily bath, wholly made up for with both setpoints."""

    scenario = """
        context: [oil_mg_m2, line_speed]
        setpoints: {current_ka: {step: 0.1}, alkali_g_l: {step: 0.5}}
        outcomes: {residue_mg_m2: {}}
        formulas: {cost: (3 * current_ka ** 2 + 4 * alkali_g_l) / line_speed}
        minimize: cost
        limits: {residue_mg_m2: {max: 15}}
    """
    straying: ClassVar = {"current_ka": 0.9, "alkali_g_l": 3.5}
    answering: ClassVar = {"current_ka": 1, "alkali_g_l": 1}
    resolution: ClassVar = {
        "oil_mg_m2": 5,
        "line_speed": 5,
        "current_ka": 0.1,
        "alkali_g_l": 0.5,
        "residue_mg_m2": 0.01,
    }

    def draw_context(self, count, rng):
        return {
            "oil_mg_m2": 300 * np.exp(bounded_normal(rng, count, 0, 0.2, -0.5, 0.5)),
            "line_speed": rng.uniform(170, 250, count),
        }

    def aims(self, context):
        return {
            "current_ka": 1.5 + 0.03 * context["line_speed"],
            "alkali_g_l": 18 + 0.04 * context["oil_mg_m2"],
        }

    def respond(self, x, noise, cause):
        gassing = np.maximum(x["current_ka"] - 0.9 * cause, 0) * 27 / x["line_speed"]
        saponifying = np.tanh(np.maximum(x["alkali_g_l"] - 3.5 * cause, 0) / 32)
        # Weibull, since the dirtiest patch sets the reading.
        patchiness = (-log_ndtr(-noise[0])) ** 0.6
        film = x["oil_mg_m2"] / (1 + 3.4 * gassing * saponifying) ** 3
        return {"residue_mg_m2": 0.5 + film * (0.55 + 0.5 * patchiness)}


class Calcining(SmallPlant):
    """Piled up at a floor of no unburnt core. The cause is lean kiln gas, made up for by 0.85."""

    scenario = """
        context: [stone_mm, moisture_pct]
        setpoints: {fuel_mj_t: {step: 10}, feed_t_h: {step: 0.1}}
        outcomes: {core_pct: {}}
        formulas: {cost: 0.009 * fuel_mj_t + 330 / feed_t_h}
        minimize: cost
        limits: {core_pct: {max: 3}}
    """
    straying: ClassVar = {"fuel_mj_t": 130, "feed_t_h": 1.2}
    answering: ClassVar = {"fuel_mj_t": 1}
    resolution: ClassVar = {
        "stone_mm": 1,
        "moisture_pct": 0.1,
        "fuel_mj_t": 10,
        "feed_t_h": 0.1,
        "core_pct": 0.05,
    }

    def draw_context(self, count, rng):
        return {"stone_mm": rng.uniform(50, 70, count), "moisture_pct": rng.uniform(0.5, 4, count)}

    def aims(self, context):
        return {
            "fuel_mj_t": 3900 + 35 * context["moisture_pct"] + 6 * (context["stone_mm"] - 60),
            "feed_t_h": 22 - 0.2 * (context["stone_mm"] - 60),
        }

    def respond(self, x, noise, cause):
        surplus = np.maximum(x["fuel_mj_t"] - 153 * cause - 45 * x["moisture_pct"] - 2700, 0)
        burnt_mm = 30.2 * np.sqrt(surplus / 1100 * 22 / x["feed_t_h"])
        coarsest_mm = 0.5 * x["stone_mm"] * (x["stone_mm"] / 60) ** -0.4 * np.exp(0.045 * noise[0])
        return {"core_pct": 30 * np.maximum(1 - burnt_mm / coarsest_mm, 0) ** 1.15}


class Grinding(SmallPlant):
    """Rounded to 0.1, and limited through a formula. The cause is a glazed wheel, wholly made up for."""

    scenario = """
        context: [roll_hs, aim]
        setpoints: {traverse_mm_min: {step: 10}, infeed_um: {step: 0.5}}
        outcomes: {roughness: {}}
        formulas: {too_rough: roughness - aim, minutes: 9000 / traverse_mm_min * (1.5 + 30 / infeed_um)}
        minimize: minutes
        limits: {too_rough: {max: 0}}
    """
    straying: ClassVar = {"traverse_mm_min": 110, "infeed_um": 1.3}
    answering: ClassVar = {"traverse_mm_min": -1}
    resolution: ClassVar = {"roll_hs": 1, "traverse_mm_min": 10, "infeed_um": 0.5, "roughness": 0.1}

    def draw_context(self, count, rng):
        return {
            "roll_hs": bounded_normal(rng, count, 78, 4, 68, 88),
            "aim": rng.choice([0.5, 0.6, 0.8], count),
        }

    def aims(self, context):
        return {
            "traverse_mm_min": 1550 * context["aim"] - 30 + 5 * (context["roll_hs"] - 78),
            "infeed_um": np.full_like(context["aim"], 10),
        }

    def respond(self, x, noise, cause):
        scallops = 0.00053 * (x["traverse_mm_min"] + 110 * cause) * (x["infeed_um"] / 10) ** 0.45
        ideal = np.hypot(0.2, scallops) * (78 / x["roll_hs"]) ** 0.7
        return {"roughness": ideal * (1 + 0.06 * noise[0]) + 0.02 * noise[1]}


class Clarifying(SmallPlant):
    """Censored below 0.2, beside a plain outcome. The cause is a chelating cleaner, made up for by 0.8."""

    scenario = """
        context: [zinc_in, flow_m3_h]
        setpoints: {precipitant_mg_l: {step: 0.5}, polymer_mg_l: {step: 0.05}}
        outcomes: {zinc_mg_l: {}, solids_mg_l: {}}
        formulas: {cost: flow_m3_h * (0.003 * precipitant_mg_l + 0.02 * polymer_mg_l)}
        minimize: cost
        limits: {zinc_mg_l: {max: 0.5}, solids_mg_l: {max: 32}}
    """
    straying: ClassVar = {"precipitant_mg_l": 6, "polymer_mg_l": 0.35}
    answering: ClassVar = {"precipitant_mg_l": 1}
    resolution: ClassVar = {
        "zinc_in": 0.1,
        "flow_m3_h": 1,
        "precipitant_mg_l": 0.5,
        "polymer_mg_l": 0.05,
        "zinc_mg_l": 0.001,
        "solids_mg_l": 0.1,
    }

    def draw_context(self, count, rng):
        return {
            "zinc_in": bounded_normal(rng, count, 20, 3.5, 12, 28),
            "flow_m3_h": rng.uniform(90, 150, count),
        }

    def aims(self, context):
        return {
            "precipitant_mg_l": 20 + 1.9 * context["zinc_in"],
            "polymer_mg_l": 1 + 0.011 * context["flow_m3_h"],
        }

    def respond(self, x, noise, cause):
        excess = (x["precipitant_mg_l"] - 7.5 * cause - 2.6 * noise[0]) / 2.1 - x["zinc_in"]
        # What stays dissolved, by the solubility product.
        dissolved = (np.sqrt(excess**2 + 4.4) - excess) / 2
        solids = 8 + 0.34 * x["flow_m3_h"] / (1 + 0.4 * x["polymer_mg_l"] ** 2) + 0.04 * x["precipitant_mg_l"]
        solids = solids + 2 * noise[1]
        return {"zinc_mg_l": dissolved + 0.002 * solids, "solids_mg_l": solids}

    @staticmethod
    def as_written(history):
        return history.assign(
            zinc_mg_l=[f"{value:.3f}" if value >= 0.2 else "<0.2" for value in history["zinc_mg_l"]]
        )


class Curing(SmallPlant):
    """PASS or FAIL in a paint's rub test. The cause is a slow batch of paint, wholly made up for."""

    scenario = """
        context: [gauge_mm, film_um]
        setpoints: {oven_c: {step: 1}, dwell_s: {step: 0.5}}
        outcomes: {rub_test: {}}
        formulas: {cost: 0.00009 * oven_c ** 2 + 0.16 * dwell_s}
        minimize: cost
        limits: {rub_test: {equals: PASS}}
    """
    straying: ClassVar = {"oven_c": 10, "dwell_s": 1.4}
    answering: ClassVar = {"oven_c": 1}
    resolution: ClassVar = {"gauge_mm": 0.01, "film_um": 1, "oven_c": 1, "dwell_s": 0.5}

    def draw_context(self, count, rng):
        return {
            "gauge_mm": rng.uniform(0.45, 0.7, count),
            "film_um": bounded_normal(rng, count, 21, 2, 16, 26),
        }

    def aims(self, context):
        return {"oven_c": 310 + 1.2 * (context["film_um"] - 21), "dwell_s": 6 + 42 * context["gauge_mm"]}

    def respond(self, x, noise, cause):
        heated = 1 - np.exp(-x["dwell_s"] / (36 * x["gauge_mm"]))
        peak_c = 25 + (x["oven_c"] - 10 * cause - 25) * heated
        crosslinks = x["dwell_s"] / x["film_um"] * np.exp(11000 * (1 / 505 - 1 / (peak_c + KELVIN)))
        # Overbaked paint turns brittle, and fails too.
        sound = (np.log(crosslinks) > 0.12 * logistic_noise(noise[0]) + 0.05) & (peak_c + 5 * noise[1] < 275)
        return {"rub_test": sound * 1.0}

    @staticmethod
    def as_written(history):
        return history.assign(rub_test=np.where(history["rub_test"] == 1, "PASS", "FAIL"))


class Drawing(SmallPlant):
    """1 for a coil whose wire broke. The cause is damp drawing soap, made up for by nine tenths."""

    scenario = """
        context: [rod_mpa]
        setpoints: {speed_m_s: {step: 0.1}, coating_g_m2: {step: 0.1}, cooling_l_min: {step: 1}}
        outcomes: {broke: {}}
        formulas: {cost: 420 / speed_m_s + 0.9 * coating_g_m2 + 0.04 * cooling_l_min}
        minimize: cost
        limits: {broke: {max: 0}}
    """
    straying: ClassVar = {"speed_m_s": 1.1, "coating_g_m2": 0.9, "cooling_l_min": 7}
    answering: ClassVar = {"speed_m_s": -1}
    resolution: ClassVar = {"rod_mpa": 5, "speed_m_s": 0.1, "coating_g_m2": 0.1, "cooling_l_min": 1}

    def draw_context(self, count, rng):
        return {"rod_mpa": rng.uniform(1020, 1240, count)}

    def aims(self, context):
        stronger = context["rod_mpa"] - 1130
        return {
            "speed_m_s": 11 - 0.014 * stronger,
            "coating_g_m2": 7 + 0.004 * stronger,
            "cooling_l_min": np.full_like(stronger, 60),
        }

    def respond(self, x, noise, cause):
        friction = 0.7 + 2.1 / x["coating_g_m2"]
        sliding = np.sqrt(np.maximum(x["speed_m_s"] + 1.22 * cause, 0) / 11)
        wire_c = 30 + 0.125 * x["rod_mpa"] * friction * sliding * (60 / x["cooling_l_min"]) ** 0.2
        # Hot wire ages and turns brittle. Butt welds break now and then at any speed.
        breaks = 0.012 + np.exp((wire_c - 196) / 6)
        return {"broke": (-log_ndtr(noise[0]) < breaks) * 1.0}


class Rolling(SmallPlant):
    """A cliff where a cold mill chatters. The cause is a stale emulsion, made up for by nine tenths."""

    scenario = """
        context: [reduction_pct, width_mm]
        setpoints: {speed_m_min: {step: 5}, oil_pct: {step: 0.05}}
        outcomes: {ripple_um: {}}
        formulas: {cost: 11000000 / (speed_m_min * width_mm) + 0.6 * oil_pct}
        minimize: cost
        limits: {ripple_um: {max: 9}}
    """
    straying: ClassVar = {"speed_m_min": 70, "oil_pct": 0.3}
    answering: ClassVar = {"speed_m_min": -1}
    resolution: ClassVar = {
        "reduction_pct": 0.5,
        "width_mm": 10,
        "speed_m_min": 5,
        "oil_pct": 0.05,
        "ripple_um": 0.1,
    }

    def draw_context(self, count, rng):
        return {"reduction_pct": rng.uniform(72, 84, count), "width_mm": rng.uniform(950, 1350, count)}

    def aims(self, context):
        speed = 1100 - 16 * (context["reduction_pct"] - 78) - 0.15 * (context["width_mm"] - 1150)
        return {"speed_m_min": speed, "oil_pct": np.full_like(speed, 2.8)}

    def respond(self, x, noise, cause):
        damping = ((100 - x["reduction_pct"]) / 22) ** 0.35 * (1150 / x["width_mm"]) ** 0.2
        onset = 1265 * damping * (1 - 0.045 * (x["oil_pct"] - 3.3) ** 2)
        chatter = logistic((x["speed_m_min"] + 78 * cause + 14 * noise[1] - onset) / 10)
        return {"ripple_um": 2.8 + 0.0018 * x["speed_m_min"] + 11 * chatter + 0.7 * noise[0]}


ASSORTED = family(Nitriding, Degreasing, Calcining, Grinding, Clarifying, Curing, Drawing, Rolling)
