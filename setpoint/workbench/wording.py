"""Messages name a scenario's keys, and the workbench's user knows only its fields."""

import re

_FIELDS = {
    "data.decimal": "“Decimal mark” (History)",
    "data.dates": "“Dates” (History)",
    "data.encoding": "“Text encoding” (History)",
    "data.missing": "“Means no reading” (History)",
    "data.sheet": "“Sheet” (History)",
    "data.time": "the role “Time” (Roles)",
    "data.group": "the role “Heat or batch” (Roles)",
    "data.valid": "“Bad readings” (Units and bounds)",
    "data.trust": "“Extremes are real” (Units and bounds)",
    "orders.sheet": "“Sheet” (Aim and limits)",
}
_PHRASES = {
    r"outside data\.valid": "outside the range of good readings",
    r"(?<=data\.decimal) to \S+ or \S+(?=\.)": "",
    r"(?<=data\.dates) to day_first or month_first": "",
    r"(?<=\.sheet), or list all that belong, as in `sheet: \[.*?\]`": "",
    r"add `[^`]*: \{min: 0\}` under": "give it 0 as its least under",
    r"add `as_written: true`": "tick “Meant as written”",
    r"Give each column\S+ `position`, or the header\S+ row as `header`": "Set “Row of the headers” (History)",
    r"Run `setpoint train` first": "Train them under Models first",
    r"Add `minimize: NAME` or `maximize: NAME`": "Choose one under Aim and limits",
    r"The scenario has no `data\.advice`, so (.*?)\. Keep each book.*?setpoints\.csv\.": (
        r"Unless you press “Keep as advice”, \1."
    ),
    r"Name the column that dates each row under": "Give the column that dates each row",
    r"a `baseline`": "a baseline in the scenario’s file",
    r"give `weights`": "give weights in the scenario’s file",
    r"`off_spec_cost`": "“Price of a miss”",
    r"`confidence`": "“Confidence”",
}
_KEY = re.compile(rf"`?(?<![\w./-])({'|'.join(map(re.escape, _FIELDS))})(?!\.?\w)`?")


def with_fields(text: str) -> str:
    for phrase, words in _PHRASES.items():
        text = re.sub(phrase, words, text)
    return _KEY.sub(lambda key: _FIELDS[key[1]], text)
