name: Coke, least reactivity
data:
  path: coke/blends.csv
  id: Num
  columns:
    moisture: Mt
    ash: Ad
    volatiles: Vdaf
    sulfur: St,d
    caking_index: G
    plastic_layer_mm: Y
# The table holds each blend's properties, not its shares, so the properties are what is chosen.
setpoints:
  moisture: {unit: "%"}
  ash: {unit: "%"}
  volatiles: {unit: "%"}
  sulfur: {unit: "%"}
  caking_index: {}
  plastic_layer_mm: {unit: mm}
outcomes:
  CRI: {unit: "%"}
  CSR: {unit: "%"}
minimize: CRI
limits:
  CSR: {min: 45}
confidence: 0.9
