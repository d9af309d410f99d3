"""Pass-or-fail outcomes: a column of 0 and 1, or of two words such as OK and NG."""

from collections.abc import Sequence

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.parsing.cells import TextArray
from setpoint.data.parsing.labels import LabelIndex, encode_labels
from setpoint.data.parsing.spelling import STATUS
from setpoint.scenarios import Scenario
from setpoint.wording import first_few, shown

DIGITS = ("0", "1")


def _wanted_words(scenario: Scenario, name: str) -> list[str]:
    return [limit.equals for _, limit in scenario.limits_on(name) if isinstance(limit.equals, str)]


def may_be_words(scenario: Scenario, name: str, has_numbers: bool) -> bool:
    kind = scenario.outcomes[name].kind
    return kind == "pass_fail" or (not kind and (not has_numbers or bool(_wanted_words(scenario, name))))


def pass_fail_column(
    scenario: Scenario, name: str, texts: TextArray, has_numbers: bool
) -> tuple[Floats, tuple[str, str]] | None:
    """The column as 0 and 1, with the word for each, or None for any other outcome.

    The word that the limits ask for is 1, or else the commoner word.
    """
    kind, wanted = scenario.outcomes[name].kind, _wanted_words(scenario, name)
    found = encode_labels(texts)
    # Bad Input is no result, though Bad may be one.
    statuses = [label for label in found.labels if " " in label and STATUS.fullmatch(label)]
    if statuses and len(found.labels) - len(statuses) != 1:
        is_status = np.isin(found.codes, [found.labels.index(label) for label in statuses])
        found = encode_labels(np.where(is_status, "", texts))
    if (
        len(found.labels) == 1
        and (kind or wanted)
        and (has_numbers or code_of(wanted[0] if wanted else "", found.labels) == 0)
    ):
        # Nothing has failed yet.
        (label,) = found.labels
        return (
            (found.codes + int(label), DIGITS)
            if label in DIGITS
            else (found.codes + 1, (f"not {label}", label))
        )
    if len(found.labels) != 2:
        if not kind and not wanted:
            return None
        problem = f"A pass-or-fail outcome has two values, but '{name}' has {len(found.labels)}:"
        fix = (
            "Write every failure as one word and every pass as another, "
            'and list only words that mean "not tested" under data.missing.'
        )
        raise scenario.error(("outcomes", name), f"{problem} {first_few(map(shown, found.labels))}. {fix}")
    asked = LabelIndex(found.labels).find(wanted[0]) if wanted else None
    one = int(has_numbers or np.nanmean(found.codes) >= 0.5) if asked is None else asked
    return found.codes if one else 1 - found.codes, (found.labels[1 - one], found.labels[one])


def holds_digits(scenario: Scenario, name: str, values: Floats) -> bool:
    """Whether a numeric outcome is 0 and 1, and nothing else."""
    seen = np.unique(values[~np.isnan(values)]).tolist()
    return scenario.outcomes[name].kind in (None, "pass_fail") and seen == [0.0, 1.0]


def code_of(value: float | str, words: Sequence[str]) -> int | None:
    return LabelIndex(words).find(value if isinstance(value, str) else f"{value:g}")


def check_wanted_results(scenario: Scenario, pass_fail: dict[str, tuple[str, str]]) -> None:
    for name in scenario.outcomes:
        for keys, limit in scenario.limits_on(name):
            words = pass_fail.get(name)
            if limit.equals is None:
                if words and words != DIGITS and (limit.min, limit.max) != (None, None):
                    raise scenario.error(keys, f"'{name}' is {' or '.join(words)}. Use `equals: {words[1]}`.")
            elif not words:
                problem = (
                    f"'{name}' is predicted, so it can never be exactly {limit.equals}. Give min and max."
                )
                raise scenario.error((*keys, "equals"), problem)
            elif not isinstance(limit.equals, float | str) or code_of(limit.equals, words) is None:
                raise scenario.error(
                    (*keys, "equals"), f"'{name}' is {' or '.join(words)}. Name one of them."
                )
