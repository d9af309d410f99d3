"""Answers orders from a plant's history and its surrogates."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from setpoint.advice.answers import Answer
from setpoint.advice.assessment import Assessment, assess
from setpoint.advice.experience import Experience
from setpoint.advice.knowledge import knowledge_of
from setpoint.advice.likeness import Outside
from setpoint.advice.posing import Posed, pose
from setpoint.advice.recommending import Search, recommend
from setpoint.advice.territory import territory_of
from setpoint.scenarios import History, Order, Scenario
from setpoint.surrogates import Store, Surrogate


class Advisor:
    def __init__(
        self,
        scenario: Scenario,
        history: History,
        surrogates: Mapping[str, Surrogate],
        store: Store | None = None,
    ) -> None:
        self.scenario, self.history, self.surrogates = scenario, history, dict(surrogates)
        knowledge = knowledge_of(scenario, history, surrogates, store)
        self.experience = Experience(scenario, history, surrogates, knowledge)

    def pose(self, order: Order, seed: int | None = None) -> Posed | Answer:
        """The order as a search problem, or else its refusal."""
        if problem := self._problem(order):
            return self._refusal(order, problem)
        posed = pose(self.experience, order, self.scenario.seed if seed is None else seed)
        return self._refusal(order, posed) if isinstance(posed, Outside) else posed

    def screen(self, order: Order) -> Answer | None:
        """The refusal that an order gets before any search, which takes no surrogates."""
        if problem := self._problem(order):
            return self._refusal(order, problem)
        territory = territory_of(self.experience, order, self.experience.process(order.context))
        return self._refusal(order, territory) if isinstance(territory, Outside) else None

    def advise(self, order: Order, search: Search) -> Answer:
        posed = self.pose(order, search.seed)
        return posed if isinstance(posed, Answer) else recommend(posed, search)

    def assess(self, order: Order) -> Assessment:
        posed = self.pose(replace(order, plan={}))
        if isinstance(posed, Answer):
            return Assessment(order.id, posed.status, posed.reason)
        return assess(posed, np.array([order.plan.get(name, np.nan) for name in self.scenario.setpoints]))

    def _problem(self, order: Order) -> str | None:
        """Why the order is invalid. A model can do without a context value, but arithmetic can't."""
        if order.problem:
            return order.problem
        for name in order.context:
            if np.isnan(order.context[name]) and name not in order.unknown:
                spoiled = self.experience.wiring.computed_from(name)
                for wanted in (*self.scenario.objectives, *order.limits):
                    if wanted in spoiled:
                        return f"{name} is blank, and {wanted} is computed from it. Fill it in."
        return None

    def _refusal(self, order: Order, why: Outside | str) -> Answer:
        asked = self.scenario.confidence
        outside, reason = (why, why.reason) if isinstance(why, Outside) else (None, why)
        return Answer(
            order.id,
            "outside_history" if outside else "invalid",
            reason,
            order.shown,
            confidence=None if isinstance(asked, str) else asked,
            distance=outside.distance if outside else None,
            explanation=[reason],
        )
