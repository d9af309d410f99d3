name: Alloying of HRB400B, least cost, with mass balances
data:
  path: alloying/heats.xlsx
  id: 炉号
  where: {grade: HRB400B}
  columns:
    grade: 钢号
    end_c: 转炉终点温度
    end_C: {header: 转炉终点C, scale: 100}
    end_S: {header: 转炉终点S, scale: 100}
    end_Si: {header: 转炉终点Si, scale: 100}
    steel_kg: 钢水净重
    C: {header: 连铸正样C, scale: 100}
    Mn: {header: 连铸正样Mn, scale: 100}
    Si: {header: 连铸正样Si, scale: 100}
    V: 连铸正样V_val
    FeVN: 氮化钒铁FeV55N11-A
    VN: 钒氮合金(进口)
    FeV50A: 钒铁(FeV50-A)
    FeV50B: {header: 钒铁(FeV50-B), occurrence: 2}
    SiAlCa: 硅铝钙
    FeAlSi: 硅铝合金FeAl30Si25
    SiMn_fines: 硅锰面（硅锰渣）
    FeSi_lump: 硅铁(合格块)
    FeSi75: 硅铁FeSi75-B
    coke: 石油焦增碳剂
    FeMn64Si27: 锰硅合金FeMn64Si27(合格块)
    FeMn68Si18: 锰硅合金FeMn68Si18(合格块)
    SiC: 碳化硅(55%)
    SiCaC: 硅钙碳脱氧剂
  # A few heats log far too little or twice too much alloy for what they measured.
  valid:
    Mn_charged: {min: 1.0, max: 1.9}
    V_charged: {min: 0.02, max: 0.05}
context: [end_c, end_C, end_S, end_Si, steel_kg]
# Yuan a kilogram, from alloy-prices.xlsx. Alloys that this grade never got are left out.
setpoints:
  FeVN: {price: 350, step: 1, unit: kg}
  VN: {price: 350, step: 1, unit: kg}
  FeV50A: {price: 205, step: 1, unit: kg}
  FeV50B: {price: 205, step: 1, unit: kg}
  SiAlCa: {price: 11.8, step: 1, unit: kg}
  FeAlSi: {price: 1, step: 1, unit: kg}
  SiMn_fines: {price: 7.6, step: 1, unit: kg}
  FeSi_lump: {price: 6, step: 1, unit: kg}
  FeSi75: {price: 6, step: 1, unit: kg}
  coke: {price: 4.6, step: 1, unit: kg}
  FeMn64Si27: {price: 8.15, step: 1, unit: kg}
  FeMn68Si18: {price: 8.15, step: 1, unit: kg}
  SiC: {price: 6.1, step: 1, unit: kg}
  SiCaC: {price: 4, step: 1, unit: kg}
# The recoveries are the medians of these heats, rounded. The models learn the remainder.
outcomes:
  C: {baseline: end_C + 0.93 * C_charged, unit: "%"}
  # No other alloy adds manganese or vanadium, so their remainders learn from the arriving steel alone.
  Mn: {baseline: 0.12 + 0.88 * Mn_charged, inputs: [end_c, end_C, end_S, end_Si], unit: "%"}
  Si: {baseline: 0.82 * Si_charged, unit: "%"}
  V: {baseline: V_charged, inputs: [end_c, end_C, end_S, end_Si], unit: "%"}
formulas:
  # Each element charged, in % of the steel, at the contents in alloy-prices.xlsx.
  Mn_charged: 66.4 * (SiMn_fines + FeMn64Si27 + FeMn68Si18) / steel_kg
  V_charged: (56 * FeVN + 78 * VN + 51.2 * (FeV50A + FeV50B)) / steel_kg
  C_charged: (96 * coke + 30 * SiC + 22.6 * SiCaC + 1.7 * (SiMn_fines + FeMn64Si27 + FeMn68Si18)) / steel_kg
  Si_charged: >-
    (34.1 * SiAlCa + 28.5 * FeAlSi + 7.2 * SiMn_fines + 76.7 * (FeSi_lump + FeSi75)
    + 17.2 * (FeMn64Si27 + FeMn68Si18) + 56 * SiC + 39.2 * SiCaC) / steel_kg
units: {priced: yuan, end_c: °C, steel_kg: kg, Mn_charged: "%", V_charged: "%"}
minimize: priced
limits:
  C: {min: 0.19, max: 0.25}
  Mn: {min: 1.25, max: 1.60}
  Si: {min: 0.30, max: 0.55}
  V: {min: 0.030}
confidence: 0.9
