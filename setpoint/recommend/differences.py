"""What sets several runs apart: their scenarios' keys, their history and their orders."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from setpoint.recommend.book import Run
from setpoint.wording import counted, figure

NOT_SET = "not set"


def differences(runs: Sequence[Run]) -> dict[str, list[str]]:
    """For each key on which the runs disagree, its value in each of them."""
    stated = [_stated(run) for run in runs]
    values = {key: [each.get(key, NOT_SET) for each in stated] for keys in stated for key in keys}
    return {key: each for key, each in values.items() if len(set(each)) > 1}


def _stated(run: Run) -> dict[str, str]:
    # Data is compared as it was read: one path may name two files, and a URL may hold a password.
    keys = run.scenario.model_dump(mode="json", by_alias=True, exclude={"name", "data", "orders", "specs"})
    for spec in run.scenario.specs:
        each = spec.model_dump(mode="json", by_alias=True)
        # By its condition, so that an added spec doesn't make all later ones differ.
        when = ", ".join(f"{key.removesuffix('.one_of')} {text}" for key, text in _flat(each["when"]))
        keys.setdefault(f"specs ({when})", {}).update(each["limits"])
    orders = sorted(
        repr((o.id, *(sorted(part.items()) for part in (o.shown, o.plan, o.own_limits)))) for o in run.orders
    )
    digest = hashlib.sha256(repr(orders).encode()).hexdigest()
    return dict(_flat(keys)) | {
        "seed": str(run.seed),
        "history": f"{counted(run.history.rows, 'row')}, hash {run.history.digest[:12]}",
        "orders": f"{counted(len(orders), 'order')}, hash {digest[:12]}",
    }


def _flat(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, each in value.items():
            if key != "as_written":
                yield from _flat(each, (*keys, key))
    elif value is not None and value is not False and value != []:
        items = value if isinstance(value, list) else [value]
        yield (
            ".".join(keys),
            ", ".join(figure(each) if isinstance(each, float) else str(each) for each in items),
        )
