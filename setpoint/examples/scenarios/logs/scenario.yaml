# A simulated ladle furnace: its history comes from a heat balance, not from a real plant.
# Run it with `setpoint run scenario.yaml`. `setpoint check scenario.yaml` accounts for each table's rows.
name: Simulated ladle furnace, least electricity
data:
  tables:
    heats: {url: "sqlite:///simulated-plant.db", query: select * from heats}
    samples: {url: "sqlite:///simulated-plant.db", query: select * from samples}
    arcs: arcs/simulated-*.csv
    additions: simulated-additions.csv
    historian: simulated-historian.csv
  query: |
    with
    temperatures as (
      select heat,
        arg_min(temperature, taken) as arrival_c,
        -- A lone sample is not a result.
        case when count(temperature) > 1 then arg_max(temperature, taken) end as departure_c
      from samples group by heat
    ),
    energy as (select heat, sum(kwh) as kwh from arcs group by heat),
    added as (
      select heat,
        sum(kg) filter (where material = 'lime') as lime,
        sum(kg) filter (where material = 'FeMn') as FeMn
      from additions group by heat
    ),
    -- The historian knows no heats, only times.
    stirring as (
      select heat, avg(value) as argon
      from heats join historian on time >= arrived and time < departed
      where tag = 'LF.ARGON' group by heat
    )
    select heat, grade, tonnes, arrived, epoch(departed - arrived) / 60 as minutes,
      arrival_c, departure_c, kwh, argon,
      coalesce(lime, 0) as lime, coalesce(FeMn, 0) as FeMn
    from heats
    left join temperatures using (heat)
    left join energy using (heat)
    left join added using (heat)
    left join stirring using (heat)
  id: heat
  time: arrived

context: [grade, tonnes, arrival_c, minutes, lime, FeMn]
setpoints:
  kwh: {step: 10, unit: kWh}
  argon: {min: 200, step: 10, unit: l/min}   # less would not mix the ladle
outcomes:
  departure_c: {unit: °C}
minimize: kwh

specs:
  - {when: {grade: S235}, limits: {departure_c: {min: 1585}}}
  - {when: {grade: S355}, limits: {departure_c: {min: 1595}}}
confidence: 0.9

orders:
  tables:
    planned: {url: "sqlite:///simulated-plant.db", query: select * from planned}
