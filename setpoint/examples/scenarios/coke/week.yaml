# A simulated coke plant: its history comes from a model of coke reactivity, not from a real plant.
# Run it with `setpoint run week.yaml`. Prices, limits and orders can be changed without retraining.
name: Simulated coke plant, a week of blends under stocks
data:
  path: simulated-history.csv

context: [grade, moisture, coking_h]

# History doesn't record the shares, so each needs bounds. A price is for one point of share: $/t of coal / 100.
setpoints:
  prime_pct: {min: 0, max: 50, step: 1, price: 2.60, unit: "%"}
  hard_pct: {min: 0, max: 50, step: 1, price: 2.35, unit: "%"}
  fat_pct: {min: 0, max: 30, step: 1, price: 2.15, unit: "%"}
  high_volatile_pct: {min: 0, max: 35, step: 1, price: 1.90, unit: "%"}
  semi_soft_pct: {min: 0, max: 25, step: 1, price: 1.60, unit: "%"}
  lean_pct: {min: 0, max: 20, step: 1, price: 1.75, unit: "%"}
  local_pct: {min: 0, max: 25, step: 1, price: 1.70, unit: "%"}

# The blend's analysis, from each coal's. History has columns of these names: the model learns from them,
# and a recommended blend must lie among them.
formulas:
  volatiles: >-
    (21 * prime_pct + 25 * hard_pct + 31 * fat_pct + 34 * high_volatile_pct
    + 38 * semi_soft_pct + 15 * lean_pct + 26 * local_pct) / 100
  ash: >-
    (9.5 * prime_pct + 10.0 * hard_pct + 9.8 * fat_pct + 8.8 * high_volatile_pct
    + 8.2 * semi_soft_pct + 10.8 * lean_pct + 15.5 * local_pct) / 100
  sulfur: >-
    (0.55 * prime_pct + 0.60 * hard_pct + 1.45 * fat_pct + 0.75 * high_volatile_pct
    + 0.55 * semi_soft_pct + 0.45 * lean_pct + 1.60 * local_pct) / 100
  fluidity: >-
    (26 * prime_pct + 32 * hard_pct + 45 * fat_pct + 34 * high_volatile_pct
    + 20 * semi_soft_pct + 13 * lean_pct + 29 * local_pct) / 100
  plastic_mm: >-
    (17 * prime_pct + 18 * hard_pct + 26 * fat_pct + 15 * high_volatile_pct
    + 10 * semi_soft_pct + 8 * lean_pct + 16 * local_pct) / 100
  reflectance: >-
    (1.40 * prime_pct + 1.20 * hard_pct + 0.98 * fat_pct + 0.88 * high_volatile_pct
    + 0.72 * semi_soft_pct + 1.62 * lean_pct + 1.15 * local_pct) / 100
  basicity: >-
    (9 * prime_pct + 11 * hard_pct + 13 * fat_pct + 14 * high_volatile_pct
    + 17 * semi_soft_pct + 11 * lean_pct + 16 * local_pct) / 100
  total_pct: prime_pct + hard_pct + fat_pct + high_volatile_pct + semi_soft_pct + lean_pct + local_pct
  cost: priced
  # A day's charge is 4,000 t, so one point of share is 40 t.
  day_cost: 4000 * priced
  prime_t: 40 * prime_pct
  semi_soft_t: 40 * semi_soft_pct
  lean_t: 40 * lean_pct
units: {volatiles: "%", ash: "%", sulfur: "%", plastic_mm: mm, reflectance: "%", total_pct: "%", cost: $/t,
        day_cost: $, prime_t: t, semi_soft_t: t, lean_t: t}

outcomes:
  cri:                           # compare models with `setpoint train scenario.yaml --models all`
    inputs: [moisture, coking_h, volatiles, ash, sulfur, fluidity, plastic_mm, reflectance, basicity]
    tolerance: 2
    unit: "%"

minimize: day_cost

totals:
  semi_soft_t: {max: 800}        # in the yard
  lean_t: {max: 2400}
  prime_t: {min: 4400}           # take or pay

limits:
  total_pct: {equals: 100}
specs:
  - when: {grade: premium}
    limits: {cri: {max: 30}, ash: {max: 10.5}, sulfur: {max: 0.88}}
  - when: {grade: standard}
    limits: {cri: {max: 33}, ash: {max: 11.0}, sulfur: {max: 0.97}}

confidence: 0.9
orders:
  - {id: Mon, grade: premium, moisture: 7.4, coking_h: 21.5}
  - {id: Tue, grade: standard, moisture: 8.1, coking_h: 20}
  - {id: Wed, grade: standard, moisture: 9.2, coking_h: 21}
  - {id: Thu, grade: premium, moisture: 8.8, coking_h: 22.5}
  - {id: Fri, grade: standard, moisture: 7.9, coking_h: 19.5}
  - {id: Sat, grade: premium, moisture: 7.0, coking_h: 22}
  - {id: Sun, grade: standard, moisture: 8.4, coking_h: 21}
