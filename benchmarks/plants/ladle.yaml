name: Ladle furnace, least electricity
data:
  path: ladle/ladle-furnace.xls  # ladle-furnace.csv is the same log
  id: №плавки
  columns:
    C_in: C Химический состав стали УПК, % 1
    Mn_in: Mn Химический состав стали УПК, % 1
    Si_in: Si Химический состав стали УПК, % 1
    S_in: S Химический состав стали УПК, % 1
    Al_in: Al Химический состав стали УПК, % 1
    steel_t: Всего, общий вес заготовок, т Порез заготовки ВСЕГО Порезка
    arrival_c: Температура, C Первая на плавку Измерение температуры УПК
    FeCa: FeCaпр Масса, т Присадки в ковш, Всего УПК
    FeSi: FeSi65 Масса, т Присадки в ковш, Всего УПК
    FeMn: FeMn Масса, т Присадки в ковш, Всего УПК
    lime: Известь Масса, т Присадки в ковш, Всего УПК
    coke: К.мел. Масса, т Присадки в ковш, Всего УПК
    SiCa: SiCaпр Масса, т Присадки в ковш, Всего УПК
    fluorspar: Пл.шпат Масса, т Присадки в ковш, Всего УПК
    aluminium: AlГр Масса, т Присадки в ковш, Всего УПК
    heating_min: ВСЕГО длительность нагрева металла Нагрев металла УПК
    Mn: Mn Химический состав стали УПК, % Последняя на плавку
    Si: Si Химический состав стали УПК, % Последняя на плавку
    S: S Химический состав стали УПК, % Последняя на плавку
    energy: Расход енергии на плавку, МВтч Нагрев металла УПК
    departure_c: Температура, C Последняя на плавку Измерение температуры УПК
context: [C_in, Mn_in, Si_in, S_in, Al_in, steel_t, arrival_c]
setpoints:
  FeCa: {min: 0, step: 0.001, unit: t}
  FeSi: {min: 0, step: 0.001, unit: t}
  FeMn: {min: 0, step: 0.001, unit: t}
  lime: {min: 0, step: 0.001, unit: t}
  coke: {min: 0, step: 0.001, unit: t}
  SiCa: {min: 0, step: 0.001, unit: t}
  fluorspar: {min: 0, step: 0.001, unit: t}
  aluminium: {min: 0, step: 0.001, unit: t}
  heating_min: {step: 1, unit: min}
outcomes:
  Mn: {unit: "%"}
  Si: {unit: "%"}
  S: {unit: "%"}
  departure_c: {unit: °C}
  energy: {unit: MWh}
minimize: energy
limits:
  Mn: {min: 0.25, max: 0.50}
  S: {max: 0.020}
  departure_c: {min: 1590}
confidence: 0.9
