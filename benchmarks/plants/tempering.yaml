name: Tempering, least furnace heat
data:
  path: tempering/tempering.csv
  columns:
    time_s: Tempering time (s)
    temperature_c: Tempering temperature (ºC)
    hardness: Final hardness (HRC) - post tempering
    C: C (%wt)
    Mn: Mn (%wt)
    P: P (%wt)
    S: S (%wt)
    Si: Si (%wt)
    Ni: Ni (%wt)
    Cr: Cr (%wt)
    Mo: Mo (%wt)
    V: V (%wt)
    Al: Al (%wt)
    Cu: Cu (%wt)
  group: Steel type
context: [C, Mn, P, S, Si, Ni, Cr, Mo, V, Al, Cu]
setpoints:
  time_s: {step: 10, unit: s}
  temperature_c: {step: 1, unit: °C}
outcomes:
  hardness: {tolerance: 2, unit: HRC}
formulas:
  # An estimate: the heat in the steel, plus losses for the time held.
  heat: (temperature_c - 20) * (0.6 + 0.1 * time_s / 3600)
units: {heat: MJ/t}
minimize: heat
limits:
  hardness: {min: 28, max: 42}
confidence: 0.9
