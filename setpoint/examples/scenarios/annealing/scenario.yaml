# A simulated annealing line: its history comes from textbook equations, not from a real plant.
# Operators keep to a recipe table, so history shows almost nothing. Trials find the saving, shift by shift:
#   setpoint trial scenario.yaml --out shifts/1
#   setpoint example annealing . --play shifts/1/setpoints.csv
name: Simulated annealing line, least cost
data:
  path: simulated-history.csv
  id: id
  advice: shifts/*/setpoints.csv # earlier answers; there are none yet

context: [gauge_mm, carbon]
setpoints:                       # trials may go anywhere within these bounds, a short step at a time
  furnace_c: {min: 780, max: 870, step: 1, unit: °C}
  speed: {min: 100, max: 220, step: 1, unit: m/min}

outcomes:
  yield_mpa: {unit: MPa}
  gas: {unit: MJ/t}

formulas:
  cost: 0.012 * gas + 1500 / (gauge_mm * speed)    # gas, and the line's time
units: {cost: €/t, gauge_mm: mm, carbon: "%"}
minimize: cost

limits:
  yield_mpa: {max: 232}
confidence: 0.9
trial: {share: 0.5, control: 0.2, confidence: 0.85}

orders: simulated-orders.csv
