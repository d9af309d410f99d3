"""A simulated plate mill: reheating, two-stage rolling and accelerated cooling of micro-alloyed steel."""

from typing import ClassVar

import numpy as np

from setpoint.arrays import Columns, Floats
from setpoint.examples.simulation import (
    KELVIN,
    Scatter,
    SimulatedPlant,
    Table,
    bounded_normal,
    by_label,
    logistic,
)

NITROGEN, FREE_NITROGEN, ALUMINIUM = 0.005, 0.0015, 0.03  # %
DENSITY = 7.85  # t/m³, so that MPa / DENSITY is MJ/t
IMPACT_TEST_C = -20.0
# With the water off a plate still cools in air, and the finishing stand always takes a pass or two.
LEAST = {"cooling_c_s": 0.5, "transfer_ratio": 1.2}

GRADES = {"S275": 0.3, "S355": 0.42, "S460": 0.28}  # shares of production
# For each element, %: the aim of each grade, and the spread between heats as a share of the aim.
CHEMISTRY = {
    "C": ((0.15, 0.15, 0.10), 0.06),
    "Si": ((0.18, 0.28, 0.33), 0.10),
    "Mn": ((0.85, 1.35, 1.55), 0.035),
    "P": ((0.016, 0.014, 0.011), 0.18),
    "S": ((0.008, 0.005, 0.003), 0.22),
    "Nb": ((0.002, 0.024, 0.044), 0.09),
    "V": ((0.003, 0.004, 0.050), 0.09),
    "Ti": ((0.003, 0.012, 0.015), 0.15),
    "Mo": ((0.005, 0.006, 0.070), 0.15),
    "Cr": ((0.04, 0.05, 0.16), 0.18),
}


class PlateMill(SimulatedPlant):
    scatter = Scatter(
        causes={
            "segregation": {"yield_mpa": 6, "tensile_mpa": 7, "hardness_hb": 2, "impact_j": -4},
            "cooling across the plate": {"yield_mpa": 6, "tensile_mpa": 4, "hardness_hb": 1.5},
            "yield point": {"yield_mpa": 6},
            "hardness test": {"hardness_hb": 2.5},
            "impact test": {"impact_j": 10},
            "furnace delays": {"gas": 22, "total_energy": 23},
            "mill delays": {"electricity": 6, "total_energy": 7},
            "utilities": {"total_energy": 6},
        },
        doubles_with=("discharge_c", 1200, -50),
        # Residual copper and nickel: operators hear of strong plates from a heat and cool the rest less.
        hidden_effect={"yield_mpa": 9, "tensile_mpa": 8, "hardness_hb": 2.5},
    )
    answering: ClassVar = {"cooling_c_s": -1, "discharge_c": -1}
    straying: ClassVar = {
        "discharge_c": 16,
        "furnace_min": 18,
        "roughing_pct": 1.6,
        "transfer_ratio": 0.22,
        "finishing_pct": 1.3,
        "finish_c": 15,
        "cooling_c_s": 1.1,
    }
    resolution: ClassVar = {
        **dict.fromkeys(["C", "Si", "Mn", "Mo", "Cr"], 0.001),
        **dict.fromkeys(["P", "S", "Nb", "V", "Ti"], 0.0001),
        **dict.fromkeys(["charge_c", "discharge_c", "furnace_min", "finish_c"], 1),
        **dict.fromkeys(["yield_mpa", "tensile_mpa", "hardness_hb", "impact_j"], 1),
        **dict.fromkeys(["slab_t", "roughing_pct", "finishing_pct", "cooling_c_s"], 0.1),
        **dict.fromkeys(["gas", "electricity", "total_energy"], 0.1),
        "width_mm": 50,
        "transfer_ratio": 0.05,
    }

    def draw_context(self, count: int, rng: np.random.Generator) -> Table:
        # A heat is cast into a few slabs, which share its chemistry.
        heat = np.repeat(np.arange(count), rng.integers(1, 4, count))[:count]
        grade = rng.choice(len(GRADES), count, p=list(GRADES.values()))[heat]
        context: Table = {"heat": heat + 10001, "grade": np.array(list(GRADES))[grade]}
        for element, (aims, spread) in CHEMISTRY.items():
            deviation = bounded_normal(rng, count, 0, spread, -3 * spread, 3 * spread)
            context[element] = np.array(aims)[grade] * (1 + deviation[heat])
        plate = rng.choice([12.0, 14, 16, 18, 20, 22, 25, 28, 30, 35, 40, 45, 50], count)
        slab = np.where(plate + rng.normal(0, 8, count) > 26, 250.0, 220.0)
        width = rng.uniform(1800, 3000, count)
        hot_charged = rng.random(count) < 0.35
        return context | {
            "slab_mm": slab,
            "slab_t": DENSITY * slab / 1000 * (0.9 + width / 2700) * rng.uniform(2.6, 3.8, count),
            "width_mm": width,
            "plate_mm": plate,
            "charge_c": np.where(hot_charged, rng.uniform(250, 550, count), rng.uniform(20, 80, count)),
        }

    def settings(self, context: Table, aims: Table) -> Table:
        return self.rounded(aims | {name: np.maximum(aims[name], least) for name, least in LEAST.items()})

    def aims(self, context: Table) -> Table:
        def standard(*values: float) -> Floats:
            return by_label(context["grade"], dict(zip(GRADES, values, strict=True)))

        thickness = context["plate_mm"] - 25
        return {
            "discharge_c": standard(1180, 1205, 1225) - 0.3 * thickness,
            "furnace_min": 0.9 * context["slab_mm"] - 0.06 * context["charge_c"] + standard(0, 5, 15),
            "roughing_pct": 14.5 - (context["width_mm"] - 2400) / 600,
            "transfer_ratio": standard(2.0, 2.4, 2.8) - 0.012 * thickness,
            "finishing_pct": 13 - 0.04 * thickness,
            "finish_c": standard(865, 840, 815) - 0.3 * thickness,
            "cooling_c_s": standard(3.5, 5.0, 9.0) + 0.02 * thickness,
        }

    def equations(self, inputs: Columns) -> dict[str, Floats]:
        return _properties(inputs) | _energy(inputs)


def core_temperature(x: Columns) -> Floats:
    """°C at discharge. The core lags the surface, by a time that grows as thickness squared."""
    time_constant = 52 * (x["slab_mm"] / 250) ** 2
    return x["discharge_c"] - (x["discharge_c"] - x["charge_c"]) * np.exp(-x["furnace_min"] / time_constant)


def niobium_solubility(carbon: Floats, celsius: Floats) -> Floats:
    """The niobium, %, that austenite can hold beside this carbon (Irvine's solubility product)."""
    return 10 ** (2.26 - 6770 / (celsius + KELVIN)) / (carbon + 12 / 14 * NITROGEN)


def _strain(reduction_pct: Floats) -> Floats:
    return -np.log(1 - reduction_pct / 100)


def _ferrite_grain_um(x: Columns, niobium: Floats, cooling: Floats) -> Floats:
    reheated = (
        80 * np.exp((x["discharge_c"] - 1150) / 130) * (x["furnace_min"] / 200) ** 0.2 / (1 + 40 * x["Ti"])
    )
    recrystallised = 3.0 * reheated**0.3 * _strain(x["roughing_pct"]) ** -0.67
    # Boratto's temperature, below which austenite no longer recrystallises between passes.
    no_recrystallisation_c = (
        887
        + 464 * x["C"]
        + (6445 * niobium - 644 * np.sqrt(niobium))
        + (732 * x["V"] - 230 * np.sqrt(x["V"]))
        + 890 * x["Ti"]
        + 363 * ALUMINIUM
        - 357 * x["Si"]
    )
    # Light passes on thick plate work the surface and leave the core as it was.
    penetration = 1 - np.exp(-x["finishing_pct"] / (4 + 0.08 * x["plate_mm"]))
    retained = (
        np.log(x["transfer_ratio"])
        * penetration
        * logistic((no_recrystallisation_c - x["finish_c"] - 40) / 30)
    )
    # Sellars and Beynon's form.
    from_austenite = 1.4 + 5 / np.sqrt(cooling) + 22 * (1 - np.exp(-0.015 * recrystallised))
    return np.asarray((1 - 0.45 * np.sqrt(retained)) * from_austenite)


def _properties(x: Columns) -> dict[str, Floats]:
    core = core_temperature(x)
    # A rounded minimum, because the slab is not at one temperature throughout.
    niobium = (x["Nb"] ** -6 + niobium_solubility(x["C"], core) ** -6) ** (-1 / 6)
    cooling = (
        x["cooling_c_s"] * (25 / x["plate_mm"]) ** 0.3
    )  # at the quarter thickness, where samples are cut
    hall_petch = (_ferrite_grain_um(x, niobium, cooling) / 1000) ** -0.5
    pearlite = 100 * (x["C"] - 0.02) / (0.77 - 0.08 * x["Mn"])
    hardenability = x["C"] + x["Mn"] / 6 + (x["Cr"] + x["Mo"] + x["V"]) / 5 + 2 * niobium
    bainite = logistic(1.6 * np.log(cooling / 22) + 6 * (hardenability - 0.42))
    ferrite_starts_c = (
        910 - 310 * x["C"] - 80 * x["Mn"] - 15 * x["Cr"] - 80 * x["Mo"] + 0.35 * (x["plate_mm"] - 8)
    )
    worked_ferrite = logistic((ferrite_starts_c - x["finish_c"]) / 12)
    hardening = 1700 * niobium + 650 * x["V"] + 110 * bainite + 35 * worked_ferrite
    solutes = 83.2 * x["Si"] + 680 * x["P"] + 11 * x["Mo"]

    # Pickering's equations for ferrite and pearlite, plus precipitation and transformation hardening.
    strength = 53.9 + 32.3 * x["Mn"] + solutes + 354 * FREE_NITROGEN**0.5 + 17.4 * hall_petch + hardening
    tensile = 294 + 27.7 * x["Mn"] + solutes + 3.85 * pearlite + 7.7 * hall_petch + 0.8 * hardening
    transition_c = (
        -19
        + 44 * x["Si"]
        + 700 * FREE_NITROGEN**0.5
        + 2.2 * pearlite
        - 11.5 * hall_petch
        + 0.26 * hardening
        + 0.25 * (x["discharge_c"] - core)  # a cold core rolls to mixed grains
    )
    upper_shelf = (300 - 600 * x["C"]) * np.exp(-25 * x["S"]) * (1 - 0.25 * worked_ferrite)
    return {
        "yield_mpa": strength,
        "tensile_mpa": tensile,
        "hardness_hb": tensile / 3.4 + 10 * bainite,
        "impact_j": 8 + upper_shelf * logistic((IMPACT_TEST_C - transition_c) / 20),
    }


def _rolling_work(x: Columns, strain: Floats, reduction_pct: Floats, celsius: Floats, rate: float) -> Floats:
    """MJ/t at the motors for one stage: Misaka's flow stress, friction, and the idling between passes."""
    carbon, per_pass = x["C"], _strain(reduction_pct)
    exponent = 0.126 - 1.75 * carbon + 0.594 * carbon**2
    exponent = exponent + (2851 + 2968 * carbon - 1120 * carbon**2) / (celsius + KELVIN)
    stress = 9.81 * np.exp(exponent) * per_pass**0.21 * rate**0.13 * (1 + 4 * x["Nb"])
    friction = 1.3 + 2.5 * per_pass
    idling = 22 / x["slab_t"] * strain / per_pass
    return np.asarray(stress * strain * friction / DENSITY / 0.8 + idling)


def _energy(x: Columns) -> dict[str, Floats]:
    mean_c = (x["discharge_c"] + core_temperature(x)) / 2
    heat_in_steel = 0.68 * (mean_c - x["charge_c"])
    wall_losses = 130 * x["furnace_min"] / x["slab_mm"] * ((x["discharge_c"] + KELVIN) / 1473) ** 4
    left_by_flue = 0.66 - 0.0004 * (x["discharge_c"] - 1200)
    gas = (heat_in_steel + wall_losses) / left_by_flue

    finishing = np.log(x["transfer_ratio"])
    roughing = np.log(x["slab_mm"] / x["plate_mm"]) - finishing
    pumps = 2.2 * x["cooling_c_s"] * (x["plate_mm"] / 25) ** 0.5
    electricity = (
        _rolling_work(x, roughing, x["roughing_pct"], mean_c - 90, rate=4)
        + _rolling_work(x, finishing, x["finishing_pct"], x["finish_c"] + 40, rate=12)
        + pumps
        + 50 * (x["width_mm"] / 2400) ** 0.5  # descaling, roller tables, shears
    )
    utilities = 0.05 * gas + 0.2 * electricity  # steam, compressed air, water
    return {"gas": gas, "electricity": electricity, "total_energy": gas + electricity + utilities}
