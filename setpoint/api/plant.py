"""A scenario with its history and models, kept at hand for any number of questions."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from setpoint.analyses.model_report import Training
from setpoint.analyses.monitoring import Tracking, last_fit, track
from setpoint.analyses.predictions import Predictions, predict
from setpoint.analyses.what_if import Assessment, assess
from setpoint.data import History, OrderBook, TableSource, load_history, read_orders, read_rows
from setpoint.data.audit.serious import serious_warnings
from setpoint.data.limits.plausibility import check_limits
from setpoint.errors import SetpointError
from setpoint.optim import check_optimizer, find_optimizer
from setpoint.recommend.answers import Answer
from setpoint.recommend.book import Run, answer_book, shortfall_warnings
from setpoint.recommend.fitted_plant import FittedPlant
from setpoint.recommend.fitting import fit_plant
from setpoint.recommend.search import Search
from setpoint.scenarios import Scenario
from setpoint.scenarios.loader import parse_scenario
from setpoint.surrogates import Store, leaderboard, model_columns
from setpoint.workers import Workers

if TYPE_CHECKING:
    from setpoint.analyses.backtest import Backtest, DelaySource
    from setpoint.analyses.comparison import Comparison
    from setpoint.analyses.data_check import Check

ScenarioSource = str | Path | Mapping[str, Any] | Scenario
OrderSource = TableSource | OrderBook

STORE_FOLDER = ".setpoint"
COMPARED_SEEDS, COMPARED_EVALUATIONS = 10, 2000


class Plant:
    """Made by `load`. Once its models exist, it may be used from several threads."""

    def __init__(
        self,
        scenario: Scenario,
        history: History,
        models: Mapping[str, object],
        store: Store | None,
        workers: Workers,
        data: pd.DataFrame | None = None,
    ) -> None:
        self._data = None if data is None else data.copy(deep=False)
        self.scenario, self.history = scenario, history
        self._models, self._store, self._workers = models, store, workers
        self._store_notes: tuple[str, ...] = ()
        self._load: Callable[[], Plant] | None = None
        self.problem: str | None = None

    @cached_property
    def fitted(self) -> FittedPlant:
        """Trains whatever the store lacks."""
        fitted = fit_plant(self.scenario, self.history, self._store, self._workers, self._models)
        if self._store:
            self._store.prune(self.scenario.source)
            if not self._models:
                last_fit.remember(fitted, self._store)
        self._store_notes = self._store.take_notes() if self._store else ()
        return fitted

    def model_names(self) -> dict[str, str]:
        """The model that each outcome has. Trains whatever the store lacks."""
        return {name: surrogate.model for name, surrogate in self.fitted.surrogates.items()}

    def models_hash(self) -> str:
        """It changes with the models, and with the rows that they have followed."""
        keys = [surrogate.key for surrogate in self.fitted.surrogates.values()]
        return hashlib.sha256(" ".join([*keys, self.history.digest]).encode()).hexdigest()

    @cached_property
    def _warnings(self) -> tuple[str, ...]:
        of_models = (line for lines in self.fitted.warnings.values() for line in lines)
        return tuple(dict.fromkeys([*serious_warnings(self.scenario, self.history), *of_models]))

    def _notes(self, *more: str) -> tuple[str, ...]:
        models = (note for surrogate in self.fitted.surrogates.values() for note in surrogate.notes)
        return tuple(
            dict.fromkeys([*self._warnings, *self.history.notes, *models, *self._store_notes, *more])
        )

    @property
    def is_fitted(self) -> bool:
        return "fitted" in vars(self)

    def orders(self, source: OrderSource | None = None, *, as_book: bool = True) -> OrderBook:
        """The scenario's own orders, unless a table is given."""
        if isinstance(source, OrderBook):
            return source
        return read_orders(self.scenario, self.history, source, as_book=as_book)

    def train(self, models: Sequence[str] | str | None = None) -> Training:
        """Fit, validate and store the scenario's models. Naming `models`, or "all", ranks those too."""
        if not self.scenario.outcomes:
            raise self.scenario.error(("outcomes",), "There is nothing to train. Name at least one outcome.")
        ranked = None
        if models:
            ranked = leaderboard(self.scenario, self.history, _names(models), workers=self._workers)
        return Training(self.fitted, self._notes(), ranked)

    def predict(self, rows: TableSource) -> Predictions:
        read = read_rows(self.scenario, self.history, rows)
        return predict(self.fitted, read, self._notes())

    def run(
        self,
        orders: OrderSource | None = None,
        *,
        optimizer: str | None = None,
        evaluations: int | None = None,
        seed: int | None = None,
        explain: bool = True,
        as_book: bool = True,
    ) -> Run:
        """Recommend setpoints. Without `explain`, the explanations that take further searches are skipped.

        Without `as_book`, each order is answered alone, and the totals are left aside.
        """
        search = self._search(optimizer, evaluations, seed, explain, needs_objective=False)
        book, fitted = self.orders(orders, as_book=as_book), self.fitted
        if self.scenario.totals and not as_book:
            fitted = replace(fitted, scenario=self.scenario.model_copy(update={"totals": {}}))
        answers, totals, gap = answer_book(fitted, search, book.orders, self._workers)
        short = shortfall_warnings(self.scenario, totals)
        run = self._as_run(search, book, answers, warnings=short)
        return replace(run, totals=totals, gap=gap)

    def trial(
        self,
        orders: OrderSource | None = None,
        *,
        optimizer: str | None = None,
        evaluations: int | None = None,
        seed: int | None = None,
        explain: bool = True,
    ) -> Run:
        """As `run`, but some orders are trials and some are controls: see each answer's `role`."""
        from setpoint.recommend.trials.planning import check_triable, plan_trials

        check_triable(self.scenario)
        search, book = self._search(optimizer, evaluations, seed, explain), self.orders(orders)
        answers, outlook, notes = plan_trials(self.fitted, search, book.orders, self._workers)
        return replace(self._as_run(search, book, answers, notes=notes), outlook=outlook)

    def _as_run(
        self,
        search: Search,
        book: OrderBook,
        answers: list[Answer],
        warnings: Sequence[str] = (),
        notes: Sequence[str] = (),
    ) -> Run:
        return Run(
            self.fitted,
            book.orders,
            answers,
            (*warnings, *self._notes(*book.notes, *notes)),
            search.seed,
            search.optimizer.name,
            dict(search.options),
            (*warnings, *self._warnings),
        )

    def assess(self, orders: OrderSource) -> list[Assessment]:
        """Rate each order's own setpoints, as they stand."""
        book = self.orders(orders, as_book=False)
        return [assess(self.fitted, order) for order in book.orders]

    def compare(
        self,
        optimizers: Sequence[str] | str | None = None,
        *,
        seeds: int | None = None,
        evaluations: int | None = None,
        orders: TableSource | None = None,
    ) -> "Comparison":
        """Set optimizers the same orders, seeds and budget."""
        from setpoint.analyses.comparison import compare_optimizers

        names = _names(optimizers) if optimizers else None
        evaluations = COMPARED_EVALUATIONS if evaluations is None else evaluations
        for name in names or ["auto"]:
            self._search(name, evaluations, None, explain=False)
        book = self.orders(orders).orders
        seeds = COMPARED_SEEDS if seeds is None else seeds
        return compare_optimizers(self.fitted, book, names, seeds, evaluations, self._workers)

    def track(self, rows: TableSource | None = None) -> Tracking:
        """Hold measured rows, or else history's latest, against the models. It never trains."""
        fitted = vars(self).get("fitted") or last_fit.recall(
            self.scenario, self.history, self._store, custom=bool(self._models)
        )
        read = None if rows is None else read_rows(self.scenario, fitted.history, rows, measured=True)
        return track(fitted, self.history, read)

    def reloaded(self) -> "Plant":
        """The plant as its files now stand, ready to answer: this one, if they say the same."""
        plant = self._load() if self._load else self
        read = [
            (p.scenario.model_dump(), p.history.digest, p.history.ids, p.history.notes, p.history.advice)
            for p in (self, plant)
        ]
        if repr(read[0]) == repr(read[1]):  # As text, so that the keys' order counts.
            return self
        check_limits(plant.scenario, plant.history)
        if plant.scenario.objectives:
            plant._search(None, None, None, explain=False)
        plant._notes()
        return plant

    def outdated(self, problem: str) -> "Plant":
        """The same plant, whose answers warn that newer files could not be used."""
        plant = copy(self)
        plant.problem, plant._warnings = problem, (problem, *self._warnings)
        return plant

    def backtest(
        self, last: int | None = None, *, delay: "DelaySource" = None, every: int | None = None
    ) -> "Backtest":
        """Replay history's last rows as orders. It is read again, since each row's past is cleaned anew."""
        from setpoint.analyses.backtest import backtest

        search = self._search(None, None, None, explain=False)
        return backtest(
            self.scenario, self._data, last, delay, every, search, self._models, self._store, self._workers
        )

    def check(self, orders: TableSource | None = None) -> "Check":
        """Audit the data and the orders. It never trains."""
        from setpoint.analyses.data_check import check

        if self.scenario.objectives:
            self._search(None, None, None, explain=False)
        book = self.orders(orders) if orders is not None or self.scenario.orders else None
        return check(self.scenario, self.history, book)

    def _search(
        self,
        optimizer: str | None,
        evaluations: int | None,
        seed: int | None,
        explain: bool,
        needs_objective: bool = True,
    ) -> Search:
        scenario, own = self.scenario, self.scenario.optimizer
        if not scenario.objectives and (needs_objective or not (scenario.limits or scenario.specs)):
            raise scenario.error(
                ("minimize",), "There is no objective. Add `minimize: NAME` or `maximize: NAME`."
            )
        options = dict(own.options)
        if optimizer in (None, own.name):
            try:
                check_optimizer(own.name, options, len(scenario.objectives) or 1)
            except SetpointError as error:
                raise scenario.error(("optimizer",), str(error)) from None
        else:  # Only the budget carries over to another optimizer.
            options = {key: value for key, value in options.items() if key == "evaluations"}
        options |= {} if evaluations is None else {"evaluations": evaluations}
        check_optimizer(optimizer or own.name, options, len(scenario.objectives) or 1)
        return Search(
            find_optimizer(optimizer or own.name), options, scenario.seed if seed is None else seed, explain
        )


def _names(names: Iterable[str] | str) -> list[str]:
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]


def load_scenario(source: str | Path | Mapping[str, Any], *, folder: Path | None = None) -> Scenario:
    """Read and check a scenario, its models' options included."""
    return parse_scenario(source, model_columns, folder)


def load(
    scenario: ScenarioSource,
    data: pd.DataFrame | None = None,
    *,
    models: Mapping[str, object] | None = None,
    store: bool | str | Path = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Plant:
    """Read a scenario (a file, or the same keys as a dict) and its history, which `data` may replace.

    `models` gives outcomes a scikit-learn regressor or a function of a DataFrame. Fitted models are kept in
    `.setpoint/` beside a scenario file, or in the folder that `store` names; `store=False` keeps none.
    """
    workers = Workers(jobs, scheduler)
    read = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    if isinstance(store, bool):
        kept = Store(read.folder / STORE_FOLDER) if store and read.source else None
    else:
        kept = Store(store)
    plant = Plant(read, load_history(read, data), models or {}, kept, workers, data)
    plant._load = partial(load, scenario, data, models=models, store=store, jobs=jobs, scheduler=scheduler)
    return plant
