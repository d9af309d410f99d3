"""Which row of history came of which earlier answer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from setpoint.arrays import Bools
from setpoint.data.advice.earlier import EarlierAnswer, Fate
from setpoint.data.advice.following import Following
from setpoint.data.advice.ids import RowsById, id_key
from setpoint.data.history.table import History
from setpoint.scenarios import Scenario
from setpoint.wording import counted, first_few

# Once this many later books have rows, an answer's own results are no longer awaited.
LAPSE_BOOKS = 5


@dataclass(frozen=True)
class Matched:
    answers: tuple[EarlierAnswer, ...]
    experiments: Bools
    notes: tuple[str, ...]


def match(scenario: Scenario, history: History, answers: Sequence[EarlierAnswer]) -> Matched:
    if not answers:
        return Matched((), np.zeros(history.rows, dtype=bool), ())
    matcher = _Matcher(scenario, history, answers)
    namesakes = defaultdict(list)
    for index, answer in enumerate(answers):
        namesakes[id_key(answer.id)].append(index)
    for indices in namesakes.values():
        matcher.deal_rows(indices)
        matcher.replace_earlier(indices)
    matcher.settle_pending()
    return Matched(tuple(matcher.answers), matcher.experiments, tuple(matcher.notes()))


class _Matcher:
    def __init__(self, scenario: Scenario, history: History, answers: Sequence[EarlierAnswer]) -> None:
        self.scenario, self.history, self.answers = scenario, history, list(answers)
        self.following = Following(scenario, history)
        self.index = RowsById(history, self.following.settings)
        self.experiments = np.zeros(history.rows, dtype=bool)

    def deal_rows(self, indices: list[int]) -> None:
        """Gives each row with one id to the answer that explains it best. An order may make several rows."""
        rows, candidates = self.index.rows(self.answers[indices[0]].id), defaultdict(list)
        in_book = Counter(self.answers[at].book for at in indices)
        for at in indices:
            answer = self.answers[at]
            if answer.mark is None and rows and max(len(rows), in_book[answer.book]) > 1:
                self.answers[at] = replace(answer, fate="ambiguous")
                continue
            for row in self.index.since(answer.id, answer.mark) if answer.mark else rows:
                candidates[row].append(at)
        last = -1
        for row in rows:
            open_to_it = [at for at in candidates[row] if self.answers[at].row is None or at == last]
            tried = {at: self.held_against(self.answers[at], row) for at in open_to_it}
            tried = {at: each for at, each in tried.items() if each.followed or self.answers[at].row is None}
            if not tried:
                continue
            last = max(tried, key=lambda at: (*self.fit(at, tried[at], row), at))
            best = tried[last]
            self.experiments[row] = best.followed and best.role != "control" and not best.is_plan
            if self.answers[last].row is None:
                self.answers[last] = best

    def held_against(self, answer: EarlierAnswer, row: int) -> EarlierAnswer:
        if not self.following.is_same_order(answer, row):
            return replace(answer, fate="other_order", row=row, overridden=())
        overridden = self.following.overridden(answer, row)
        return replace(
            answer, fate="overridden" if overridden else "followed", row=row, overridden=overridden
        )

    def fit(self, at: int, tried: EarlierAnswer, row: int) -> tuple[int, ...]:
        is_free = self.answers[at].row is None
        return (
            tried.id == self.history.ids[row],
            tried.followed and is_free,
            tried.fate != "other_order",
            tried.mark.namesakes if tried.mark else 0,
            tried.followed,
        )

    def replace_earlier(self, indices: list[int]) -> None:
        """Of an order's answers in several books, one stands: that which has a row, or else the last."""
        orders = defaultdict(list)
        for at in indices:
            answer = self.answers[at]
            orders[answer.id, repr(answer.context), answer.mark and answer.mark.namesakes].append(at)
        for rivals in orders.values():
            stands = self.answers[max(rivals, key=lambda at: (self.answers[at].row is not None, at))]
            for at in rivals:
                if self.answers[at].fate == "waiting" and self.answers[at].book != stands.book:
                    self.answers[at] = replace(self.answers[at], fate="replaced")

    def settle_pending(self) -> None:
        made = sorted({each.book for each in self.answers if each.row is not None})
        awaited = made[-LAPSE_BOOKS] if len(made) >= LAPSE_BOOKS else 0
        results = [self.history.columns[name] for name in self.scenario.outcomes]
        for at, answer in enumerate(self.answers):
            is_recent = answer.book >= awaited
            fate: Fate = "lapsed" if answer.fate == "waiting" and not is_recent else answer.fate
            untested = answer.row is not None and any(np.isnan(each[answer.row]) for each in results)
            self.answers[at] = replace(
                answer, fate=fate, pending=fate == "waiting" or (untested and is_recent)
            )

    def notes(self) -> list[str]:
        def ids(chosen: list[EarlierAnswer]) -> str:
            return f"{counted(len(chosen), 'earlier answer')} ({first_few(each.id for each in chosen)})"

        by_fate = defaultdict(list)
        for answer in self.answers:
            by_fate[answer.fate].append(answer)
        notes = []
        if chosen := by_fate["ambiguous"]:
            notes.append(
                f"Left out {ids(chosen)} with no receipt, whose id is repeated in history or in its file, so "
                "its row can't be told."
            )
        if chosen := by_fate["other_order"]:
            notes.append(
                f"For {ids(chosen)}, history's row with that id has another context than the order had, so "
                "it does not count as advice that was followed."
            )
        if chosen := by_fate["replaced"]:
            notes.append(f"Left out {ids(chosen)} to orders that were answered again in another book.")
        unmatched = by_fate["waiting"] + by_fate["lapsed"]
        if chosen := [each for each in unmatched if self.index.rows(each.id)]:
            notes.append(
                f"For {ids(chosen)}, history's rows with that id are older than the answer, so they did not "
                "come of it."
            )
        grown = any(each.mark is None or each.mark.rows < self.history.rows for each in unmatched)
        if grown and all(each.row is None for each in self.answers):
            notes.append(
                f"No row of history came of the {ids(unmatched)}. If those orders have been made, check that "
                f"they and history use the same ids: history's last is {self.history.ids[-1]}."
            )
        return notes
