"""Each column's role: as given, guessed where its header leaves little doubt, or else left open."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from setpoint.data.drafting.profiles import Profile
from setpoint.data.parsing.spelling import header_key, tidy
from setpoint.errors import SetpointError, did_you_mean

_AIM = re.compile(
    r"(?<![a-z])(?:aim|target|spec|limit|nominal|required|ordered|[lu]sl)(?![a-z])|soll|ziel|目标|цел[ье]|задан",
    re.IGNORECASE,
)
_EARLIER = re.compile(r"initial|incoming|inlet|arrival|before|начал|初始", re.IGNORECASE)
_RESULT = re.compile(
    r"yield|tensile|strength|hardness|elongation|impact|energy|^gas|electric|quality|^cri$|^csr$|^rdi|^re$|^rm$"
    r"|屈服|抗拉|伸长|正样|[еэ]нерг",
    re.IGNORECASE,
)
_GIVEN = re.compile(
    r"[A-Z][a-z]?(?:_.*)?|(?i:.*(?:grade|thick|width|length|(?:\b|_)age|slab|plate|厚度|净重|终点|牌号).*)"
)
_SETTING = re.compile(
    r"(?<![a-z])(?:set ?point|setting|sp|dos(?:e|age|ing)|addition|added|speed|soak|discharge|cooling|lime"
    r"|dolomite|fe(?:mn|si|cr)|simn)(?![a-z])|出炉温度|加热时间|加入量|присадк",
    re.IGNORECASE,
)
_MOST_BLANK = 0.5


@dataclass(frozen=True)
class Roles:
    context: list[Profile]
    setpoints: list[Profile]
    outcomes: list[Profile]
    guessed: list[str]
    # The columns that may have a role, though nothing says which.
    open: list[Profile]


def chosen(profiles: list[Profile], words: Sequence[str]) -> list[Profile]:
    """The columns that these headers or drafted names stand for."""
    columns: list[Profile] = []
    for word in [words] if isinstance(words, str) else words:
        key = header_key(word)
        found = (
            [each for each in profiles if word == each.name]
            or [each for each in profiles if tidy(word) == each.header]
            or [each for each in profiles if key in (header_key(each.name), header_key(each.header))]
        )
        if len(found) > 1:
            names = " or ".join(each.name for each in found)
            raise SetpointError(f"Several columns are headed '{word}'. Say which: {names}.")
        # A header may itself hold a comma, so a list is split only when it names no column.
        if not found and "," in word:
            found = chosen(profiles, [part.strip() for part in word.split(",") if part.strip()])
        elif not found:
            known = [each.name for each in profiles]
            raise SetpointError(f"The table has no column '{word}'. {did_you_mean(word, known)}")
        columns += [each for each in found if each not in columns]
    return columns


def is_aim(column: Profile) -> bool:
    return bool(_AIM.search(column.header))


def assign(
    profiles: list[Profile],
    given: dict[str, list[Profile]],
    objectives: list[Profile],
    hints: Mapping[str, str],
) -> Roles:
    """`hints` are the roles that a drafted query suggests, by header. An empty one is no role."""
    named = [each for columns in given.values() for each in columns]
    for each in named:
        if named.count(each) > 1:
            raise SetpointError(f"'{each.name}' is given two roles. Choose context, setpoint or outcome.")
    for each in given["outcomes"] + objectives:
        if each.labels and (len(each.labels) != 2 or each in objectives):
            raise SetpointError(
                f"'{each.name}' holds text ({each.summary}). An objective is a number, and an outcome is a "
                "number or one of two words."
            )
    roles = given | {"outcomes": given["outcomes"] + [each for each in objectives if each not in named]}
    # Once the setpoints are named, a guessed input could only leak an outcome.
    if roles["setpoints"]:
        return Roles(**roles, guessed=[], open=[])
    free = [
        each for each in profiles if each not in named + objectives and each.kind in ("number", "category")
    ]
    guesses = {
        role: [each for each in free if _likely_role(each, hints) == role]
        for role in roles
        if not roles[role]
    }
    left = [each for each in free if not any(each in columns for columns in guesses.values())]
    return Roles(**roles | guesses, guessed=[role for role in guesses if guesses[role]], open=left)


def _likely_role(column: Profile, hints: Mapping[str, str]) -> str:
    header, is_number = column.header, column.kind == "number"
    if is_aim(column):
        return ""
    if header in hints:
        return hints[header]
    if is_number and _RESULT.search(header) and not _EARLIER.search(header):
        return "outcomes"
    if column.blank_share >= _MOST_BLANK:
        return ""
    if _EARLIER.search(header):
        return "context"
    if is_number and _SETTING.search(header):
        return "setpoints"
    return "context" if _GIVEN.fullmatch(column.name) else ""
