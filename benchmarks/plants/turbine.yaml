name: Gas turbine, least nitrogen oxides
data:
  path: turbine/gt_2015.csv
  columns:
    ambient_c: AT
    ambient_mbar: AP
    humidity_pct: AH
    filter_mbar: AFDP
    inlet_c: TIT
    output_mwh: TEY
    NOx: NOX
context: [ambient_c, ambient_mbar, humidity_pct, filter_mbar]
# The table holds readings only. These two are the nearest things to setpoints.
setpoints:
  inlet_c: {step: 0.1, unit: °C}
  output_mwh: {step: 0.1, unit: MWh}
outcomes:
  CO: {unit: mg/m³}
  NOx: {unit: mg/m³}
minimize: NOx
limits:
  CO: {max: 5}
confidence: 0.9
