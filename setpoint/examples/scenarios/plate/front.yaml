# The same simulated mill, another question: what does a margin of strength cost in energy and CO2?
# Run it with `setpoint run front.yaml`. It shares the models of scenario.yaml.
name: Simulated plate mill, energy against strength margin
data:
  path: simulated-history.csv
  group: heat

context: [grade, C, Si, Mn, P, S, Nb, V, Ti, Mo, Cr, slab_mm, slab_t, width_mm, plate_mm, charge_c]

setpoints:
  discharge_c: {min: 1100, max: 1280, step: 1, unit: °C}
  furnace_min: {min: 120, step: 1, unit: min}
  roughing_pct: {max: 20, step: 0.1, unit: "%"}
  transfer_ratio: {min: 1.2, step: 0.05}
  finishing_pct: {max: 18, step: 0.1, unit: "%"}
  finish_c: {step: 1, unit: °C}
  cooling_c_s: {min: 0.5, step: 0.1, unit: °C/s}

outcomes:
  yield_mpa: {tolerance: 30, unit: MPa}
  tensile_mpa: {tolerance: 30, unit: MPa}
  hardness_hb: {tolerance: 10, unit: HB}
  impact_j: {tolerance: 40, unit: J}
  gas: {unit: MJ/t}
  electricity: {unit: MJ/t}
  total_energy:
    model: {name: total_energy, gas: gas, electricity: electricity, weight: 0.5}
    unit: MJ/t

formulas:
  strength_margin: yield_mpa - 355
  co2: 0.056 * gas + 0.11 * electricity    # natural gas, and a grid at 0.4 kg/kWh
units: {strength_margin: MPa, co2: kg/t}

minimize: total_energy           # two objectives give a front, in front.csv
maximize: strength_margin

limits:                          # grade S355
  yield_mpa: {min: 355}
  tensile_mpa: {min: 470, max: 630}
  hardness_hb: {max: 180}
  impact_j: {min: 100}
confidence: 0.9

orders:
  - {id: S355-20mm, grade: S355, C: 0.15, Si: 0.28, Mn: 1.35, P: 0.014, S: 0.005, Nb: 0.024, V: 0.004,
     Ti: 0.012, Mo: 0.006, Cr: 0.05, slab_mm: 220, slab_t: 9.8, width_mm: 2400, plate_mm: 20, charge_c: 50}
