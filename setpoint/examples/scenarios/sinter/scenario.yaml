# A simulated sinter strand: its history comes from a model of the bed, not from a real plant.
# Run it with `setpoint run scenario.yaml`. Limits and orders can be changed without retraining.
name: Simulated sinter strand, yield against strength and RDI
data:
  path: simulated-history.csv

# The mix: its sieve analysis and chemistry in %, its mean size, and its moisture before water is added.
context: [under_3mm, from_3_to_5mm, from_5_to_8mm, over_8mm, mean_size_mm, TFe, SiO2, Al2O3, CaO, MgO, moisture_pct]

setpoints:
  water_pct: {step: 0.01, unit: "%"}
  bed_mm: {step: 5, unit: mm}
  ignition_c: {step: 5, unit: °C}
  ignition_kpa: {step: 0.1, unit: kPa}     # suction under the ignition hood
  suction_kpa: {step: 0.1, unit: kPa}
  sinter_min: {step: 0.1, unit: min}

outcomes:
  yield_pct:
    # A short search for the model's inputs and settings. Plain `ggo_svr` searches in full, for minutes.
    model: &svr {name: ggo_svr, iterations: 10, search_rows: 200}
    tolerance: 1
    unit: "%"
  drum_pct: {model: *svr, tolerance: 0.5, unit: "%"}
  rdi_pct: {model: *svr, tolerance: 1, unit: "%"}     # RDI+3.15: higher is better

formulas:
  # 1.8 t/m³ of mix, of which 0.62 leaves as sinter once return fines and ignition loss are taken off.
  productivity: 1.8 * 0.62 * bed_mm / 1000 * 60 / sinter_min * yield_pct / 100
units: {productivity: t/m²h}

maximize: [yield_pct, drum_pct, rdi_pct]   # a front, in front.csv; `weights` would choose the point on it

limits:
  yield_pct: {min: 79}
  drum_pct: {min: 64}
  rdi_pct: {min: 75}
  productivity: {min: 1.12}      # without it the best sinter comes from the slowest strand

confidence: 0.9
orders: simulated-orders.csv
