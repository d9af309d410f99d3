# A simulated plate mill: its history comes from textbook equations, not from a real plant.
# Run it with `setpoint run scenario.yaml`. Limits and orders can be changed without retraining.
name: Simulated plate mill, least energy
data:
  path: simulated-history.csv
  group: heat                    # slabs of one heat share their chemistry, so they stay in one fold

# Fixed by the order: the steel (%), the slab, the plate, and the slab's temperature on charging.
context: [grade, C, Si, Mn, P, S, Nb, V, Ti, Mo, Cr, slab_mm, slab_t, width_mm, plate_mm, charge_c]

setpoints:
  discharge_c: {min: 1100, max: 1280, step: 1, unit: °C}
  furnace_min: {min: 120, step: 1, unit: min}
  roughing_pct: {max: 20, step: 0.1, unit: "%"}      # reduction in each roughing pass
  transfer_ratio: {min: 1.2, step: 0.05}             # transfer bar thickness / plate thickness
  finishing_pct: {max: 18, step: 0.1, unit: "%"}     # reduction in each finishing pass
  finish_c: {step: 1, unit: °C}
  cooling_c_s: {min: 0.5, step: 0.1, unit: °C/s}

outcomes:                        # `tolerance` sets what counts as a hit when the models are scored
  yield_mpa: {tolerance: 30, unit: MPa}
  tensile_mpa: {tolerance: 30, unit: MPa}
  hardness_hb: {tolerance: 10, unit: HB}
  impact_j: {tolerance: 40, unit: J}                 # Charpy, at -20 °C
  gas: {unit: MJ/t}
  electricity: {unit: MJ/t}
  total_energy:
    model: {name: total_energy, gas: gas, electricity: electricity, weight: 0.5}
    unit: MJ/t

minimize: total_energy

limits:
  impact_j: {min: 100}
specs:                           # each match overrides what stands above it
  - when: {grade: S275}
    limits: {yield_mpa: {min: 275}, tensile_mpa: {min: 410, max: 560}, hardness_hb: {max: 160}}
  - when: {grade: S355}
    limits: {yield_mpa: {min: 355}, tensile_mpa: {min: 470, max: 630}, hardness_hb: {max: 180}}
  - when: {grade: S460}
    limits: {yield_mpa: {min: 460}, tensile_mpa: {min: 540, max: 720}, hardness_hb: {max: 200}, impact_j: {min: 140}}
  - when: {grade: S355, plate_mm: {min: 41}}
    limits: {yield_mpa: {min: 335}}
  - when: {grade: S460, plate_mm: {min: 41}}
    limits: {yield_mpa: {min: 430}}

confidence: 0.9                  # the chance that a plate, as tested, meets all its limits at once
orders: simulated-orders.csv     # the last two carry a present plan, in the setpoints' columns
