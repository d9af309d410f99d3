# A simulated desulphurisation station: its history comes from first-order kinetics, not from a real plant.
# Every ladle must be treated, so a miss has a price in place of a confidence.
name: Simulated hot-metal desulphurisation, least expected cost
data:
  path: simulated-history.csv

context: [inlet, tonnes, metal_c, aim]
setpoints:
  mg_kg: {step: 1, price: 3.2, unit: kg}

# The equation is known, and its constants are fitted from history.
constants:
  k: {min: 0}                    # the rate, for each kg a tonne
  floor: {min: 0, max: 0.005}    # what the slag gives back
  warmth: {min: -0.01, max: 0.01}
outcomes:
  sulphur:
    baseline: floor + inlet * exp(-k * exp(warmth * (1350 - metal_c)) * mg_kg / tonnes)
    model: linear
    unit: "%"

formulas:
  cost: priced
units: {cost: €, inlet: "%", aim: "%", tonnes: t, metal_c: °C}
minimize: cost

limits:
  sulphur: {max: aim}            # each ladle's own aim
off_spec_cost: 4 * tonnes        # a second blow, and the converter waits

orders: simulated-orders.csv
