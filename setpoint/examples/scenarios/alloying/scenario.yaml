# A simulated ladle: its history comes from a mass balance with scatter, not from a real plant.
# Run it with `setpoint run scenario.yaml`. Prices, limits and orders can be changed without retraining.
name: Simulated ladle, cheapest additions
data:
  path: simulated-history.csv

# The steel as the converter taps it: tonnes, °C, and its analysis in %.
context: [grade, steel_t, tap_c, end_C, end_Mn, end_P, end_S]

setpoints:                       # prices are per kg; `min_if_used` is the least that a bin can weigh out
  silicomanganese_kg: {price: 1.05, step: 1, unit: kg}
  ferromanganese_kg: {price: 1.10, step: 1, min_if_used: 50, unit: kg}
  ferrosilicon_kg: {price: 1.45, step: 1, min_if_used: 20, unit: kg}
  silicon_carbide_kg: {price: 0.95, step: 1, min_if_used: 40, unit: kg}
  coke_kg: {price: 0.45, step: 1, unit: kg}
  aluminium_kg: {price: 2.60, step: 1, min_if_used: 15, unit: kg}
  lime_kg: {price: 0.20, step: 1, unit: kg}

# Each baseline is a mass balance: the supplier's assays (%) and a handbook recovery. The model learns
# what is left, with one forest for each group of inputs.
outcomes:
  C:
    baseline: >-
      end_C + 0.9 * (88 * coke_kg + 28 * silicon_carbide_kg + 6.8 * ferromanganese_kg
      + 1.7 * silicomanganese_kg) / steel_kg
    model: &losses
      name: drboost
      groups:
        steel: [grade, steel_t, tap_c, end_C]
        deoxidiser: [aluminium_kg]
    tolerance: 0.02
    unit: "%"
  Si:
    baseline: 0.88 * (75 * ferrosilicon_kg + 56 * silicon_carbide_kg + 17.5 * silicomanganese_kg) / steel_kg
    model: *losses
    tolerance: 0.03
    unit: "%"
  Mn:
    baseline: end_Mn + 0.94 * (66 * silicomanganese_kg + 76 * ferromanganese_kg) / steel_kg
    model: *losses
    tolerance: 0.05
    unit: "%"
  P:
    baseline: end_P + (0.15 * silicomanganese_kg + 0.25 * ferromanganese_kg) / steel_kg
    model:
      name: drboost
      groups:
        steel: [grade, end_P]
        slag_former: [lime_kg]
    tolerance: 0.002
    unit: "%"
  S:                             # no simple balance holds for sulfur, so all of it is learned
    model:
      name: drboost
      groups:
        steel_and_slag: [end_S, end_C, tap_c, lime_kg, aluminium_kg]
        alloys: [silicomanganese_kg, ferromanganese_kg, ferrosilicon_kg]
        carburisers: [coke_kg, silicon_carbide_kg]
    tolerance: 0.002
    unit: "%"

formulas:
  steel_kg: 1000 * steel_t
  cost: priced                   # the sum of price x addition
units: {cost: $}
minimize: cost

limits:
  P: {max: 0.024}
  S: {max: 0.020}
specs:
  - when: {grade: S235}
    limits: {C: {min: 0.12, max: 0.18}, Si: {min: 0.12, max: 0.30}, Mn: {min: 0.40, max: 0.65}}
  - when: {grade: B500}
    limits: {C: {min: 0.19, max: 0.25}, Si: {min: 0.45, max: 0.70}, Mn: {min: 1.30, max: 1.55}}
  - when: {grade: C45}
    limits: {C: {min: 0.42, max: 0.50}, Si: {min: 0.17, max: 0.37}, Mn: {min: 0.50, max: 0.80}}

confidence: 0.9
orders: simulated-orders.csv
