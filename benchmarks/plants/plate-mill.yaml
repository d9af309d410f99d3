name: Plate mill, least reheating
data:
  path: [plate-mill/a.xlsx, plate-mill/b.xlsx]
  id: 材料
  columns:
    grade: 牌号
    slab_mm: 板坯厚度
    plate_mm: 成品厚度
    discharge_c: 出炉温度
    heating_s: 加热时间
    transfer_bar_mm: 中间坯厚度
    roughing_reduction: 粗轧压下率
    finishing_entry_c: 精轧开轧温度
    finishing_exit_c: 终轧温度
    yield_mpa: 实验屈服值
    tensile_mpa: 实验抗拉值
    elongation: 实验伸长率
  # The files have no heat number, but plates of one heat share their chemistry.
  group: [C, Si, Mn, AlT, Nb, V, Ti, Ni, Cu, Cr, Mo, P, S]
context: [grade, slab_mm, plate_mm, C, Si, Mn, AlT, Nb, V, Ti, Ni, Cu, Cr, Mo, P, S]
setpoints:
  discharge_c: {step: 1, unit: °C}
  heating_s: {step: 60, unit: s}
  transfer_bar_mm: {step: 1, unit: mm}
  roughing_reduction: {step: 0.005}
  finishing_entry_c: {step: 1, unit: °C}
  finishing_exit_c: {step: 1, unit: °C}
outcomes:
  yield_mpa: {tolerance: 30, unit: MPa}
  tensile_mpa: {tolerance: 30, unit: MPa}
  elongation: {unit: "%"}
formulas:
  # No energy was logged. This is an estimate: the heat in the steel, plus radiant losses for the time held.
  reheating: 0.68 * (discharge_c - 20) + 110 * heating_s / 3600 * ((discharge_c + 273) / 1473) ** 4
units: {reheating: MJ/t, slab_mm: mm, plate_mm: mm}
minimize: reheating
limits:
  tensile_mpa: {min: 400, max: 520}
  yield_mpa: {min: 235}
specs:
  - {when: {plate_mm: {min: 40.01}}, limits: {yield_mpa: {min: 215}}}
  - {when: {plate_mm: {min: 100.01}}, limits: {yield_mpa: {min: 195}}}
  - {when: {plate_mm: {min: 150.01}}, limits: {yield_mpa: {min: 185}}}
confidence: 0.9
