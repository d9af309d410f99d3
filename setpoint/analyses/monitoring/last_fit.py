"""The history that the stored models were last used with, kept so that tracking can find them again.

A model's key is a hash of its rows. Once the log has gained a row or a late result, or has lost its oldest,
only a copy of those rows leads back to the models.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from setpoint.data import History
from setpoint.errors import SetpointError
from setpoint.files.writing import remove
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.fitting import stored_plant
from setpoint.scenarios import Scenario
from setpoint.surrogates import Store


def remember(plant: FittedPlant, store: Store) -> None:
    """One file a scenario, which replaces the one before."""
    history, prefix = plant.history, _prefix(plant.scenario)
    key = prefix + history.digest[:32]
    if not plant.surrogates or os.path.exists(store.path(key)):
        return
    content = {
        "columns": {name: values for name, values in history.columns.items() if name not in history.derived},
        "ids": list(history.ids),
        **{
            name: getattr(history, name)
            for name in ("categories", "groups", "time", "pass_fail", "censoring", "experiments")
        },
        **{name: sorted(getattr(history, name)) for name in ("gappy", "zero_is_blank")},
        "units": history.units,
    }
    Store(store.folder).save(key, content)  # Not through `store`, which would count it as part of a fit.
    for path in store.folder.glob(f"{prefix}*.npz"):
        if path.stem != key:
            with suppress(OSError):
                remove(path)


def recall(scenario: Scenario, history: History, store: Store | None, *, custom: bool) -> FittedPlant:
    """The plant of this history if the store has its models, or else that of the history last remembered."""
    place = scenario.source or "The scenario"
    if custom:
        raise SetpointError(
            f"{place}: Models of your own are never stored. Call the plant's train() before its track()."
        )
    if store:
        for rows in _histories(scenario, history, store):
            if plant := stored_plant(scenario, rows, store):
                return plant
    damage = " ".join(store.take_notes()) if store else ""
    raise SetpointError(f"{place}: No stored models match it. Run `setpoint train` first. {damage}".strip())


def _histories(scenario: Scenario, history: History, store: Store) -> Iterator[History]:
    yield history
    for path in store.folder.glob(f"{_prefix(scenario)}*.npz"):
        earlier = store.load_as(path.stem, lambda content: _history(scenario, content))
        if earlier and _kinds(earlier) == _kinds(history):
            yield earlier


def _prefix(scenario: Scenario) -> str:
    """A scenario may gain files, but one that reads them otherwise can't use the rows of before."""
    name = scenario.source.name if scenario.source else scenario.name
    subject = repr(
        [
            name,
            scenario.context,
            [*scenario.setpoints, *scenario.outcomes],
            scenario.data.model_copy(update={"path": (), "advice": ()}),
        ]
    )
    return f"rows-{hashlib.sha256(subject.encode()).hexdigest()[:16]}-"


def _kinds(history: History) -> tuple[object, ...]:
    time = None if history.time is None else history.time.dtype.kind
    return history.columns.keys(), history.categories.keys(), history.pass_fail, history.units, time


def _history(scenario: Scenario, stored: dict[str, Any]) -> History:
    columns = scenario.graph.with_formulas(stored["columns"], len(stored["ids"]))
    return History(
        columns,
        {name: tuple(labels) for name, labels in stored["categories"].items()},
        tuple(stored["ids"]),
        np.asarray(stored["groups"]),
        stored["time"],
        derived=frozenset(columns.keys() - stored["columns"].keys()),
        gappy=frozenset(stored["gappy"]),
        zero_is_blank=frozenset(stored["zero_is_blank"]),
        pass_fail={name: (words[0], words[1]) for name, words in stored["pass_fail"].items()},
        censoring=stored["censoring"],
        units=stored["units"],
        experiments=np.asarray(stored["experiments"], dtype=bool),
    )
