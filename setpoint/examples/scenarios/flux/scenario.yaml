# A simulated basic oxygen furnace: its history comes from heat and slag balances, not from a real plant.
#   setpoint predict scenario.yaml simulated-orders.csv     lime and dolomite for each heat as planned
#   setpoint run scenario.yaml                              the cheapest charge, its flux included
name: Simulated converter, cheapest charge and flux
data:
  path: simulated-history.csv

# The hot metal as it arrives: °C, and its analysis in %.
context: [hot_metal_c, hot_metal_Si, hot_metal_Mn, hot_metal_P, hot_metal_S]

setpoints:
  hot_metal_t: {price: 420, step: 0.1, unit: t}
  heavy_scrap_t: {price: 350, step: 0.1, unit: t}
  light_scrap_t: {price: 305, step: 0.1, unit: t}    # cheap, but rusty and high in sulfur
  ore_kg: {price: 0.11, step: 10, unit: kg}          # coolant

outcomes:
  # These two learn what operators added, so their predictions are the advice for a heat.
  dolomite_kg:
    model: {name: dolomite, hot_metal: hot_metal_t, trees: 200}
    unit: kg
  lime_kg:
    model:
      name: lime
      hot_metal: hot_metal_t
      scrap: scrap_t
      silicon: hot_metal_Si
      scrap_silicon: 0.25
      dolomite: dolomite_kg      # as predicted: before the blow, the real figure isn't known
      basicity: 3.3
      trees: 200                 # the study's 1,000 take five times as long
    unit: kg
  tap_c: {tolerance: 15, unit: °C}
  P: {tolerance: 0.003, unit: "%"}
  S: {tolerance: 0.002, unit: "%"}

formulas:
  scrap_t: heavy_scrap_t + light_scrap_t
  charge_t: hot_metal_t + scrap_t
  # (CaO + MgO) / (SiO2 + Al2O3) of the slag, from the flux, the worn lining and the silicon burnt.
  basicity: >-
    (0.817 * lime_kg + 0.918 * dolomite_kg + 2.4 * hot_metal_t)
    / (21.43 * (hot_metal_Si * hot_metal_t + 0.25 * scrap_t) + 0.034 * lime_kg + 0.023 * dolomite_kg
    + 0.13 * hot_metal_t)
  flux_cost: 0.13 * lime_kg + 0.10 * dolomite_kg
  cost: priced + flux_cost
units: {scrap_t: t, charge_t: t, flux_cost: $, cost: $}
minimize: cost

limits:
  charge_t: {equals: 180}
  basicity: {min: 2.8}           # so that saving on flux never starves the slag
  tap_c: {min: 1625, max: 1690}
  P: {max: 0.018}
  S: {max: 0.019}

confidence: 0.9
orders: simulated-orders.csv
