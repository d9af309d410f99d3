name: Concrete, least cement
data:
  path: concrete/concrete.xls
  columns:
    cement: Cement (component 1)(kg in a m^3 mixture)
    slag: Blast Furnace Slag (component 2)(kg in a m^3 mixture)
    fly_ash: Fly Ash (component 3)(kg in a m^3 mixture)
    water: Water (component 4)(kg in a m^3 mixture)
    plasticizer: Superplasticizer (component 5)(kg in a m^3 mixture)
    coarse: Coarse Aggregate (component 6)(kg in a m^3 mixture)
    fine: Fine Aggregate (component 7)(kg in a m^3 mixture)
    age_days: Age (day)
    strength: Concrete compressive strength(MPa, megapascals)
  group: [cement, slag, fly_ash, water, plasticizer, coarse, fine]
context: [age_days]
setpoints:
  cement: {step: 1, unit: kg/m³}
  slag: {step: 1, unit: kg/m³}
  fly_ash: {step: 1, unit: kg/m³}
  water: {step: 1, unit: kg/m³}
  plasticizer: {step: 0.1, unit: kg/m³}
  coarse: {step: 1, unit: kg/m³}
  fine: {step: 1, unit: kg/m³}
outcomes:
  strength: {unit: MPa}
minimize: cement
limits:
  strength: {min: 35}
specs:
  - {when: {age_days: {max: 14}}, limits: {strength: {min: 20}}}
confidence: 0.9
