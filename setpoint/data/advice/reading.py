"""The files under `data.advice`, read into the answers that they hold."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import cast, get_args

import numpy as np

from setpoint.data.advice.earlier import EarlierAnswer, Given, Role, Values
from setpoint.data.advice.ids import id_key
from setpoint.data.advice.receipts import RECEIPT, opened
from setpoint.data.parsing.labels import LabelIndex
from setpoint.data.parsing.spelling import header_key, label_key
from setpoint.data.readers.columns import column_numbers
from setpoint.data.sources import read_tables
from setpoint.errors import SetpointError
from setpoint.files.patterns import all_files
from setpoint.scenarios import Scenario
from setpoint.scenarios.data_sections import Layout
from setpoint.wording import counted, figure, first_few, shown

_KEYS = ("data", "advice")
_HEADERS = ("id", "status", "role", "pass_probability", "saving", RECEIPT)
_STATUSES = ("ok", "unreachable", "outside_history", "invalid")
_WHICH = "Name the setpoints.csv that `run` or `trial` wrote for one scenario."


@dataclass(frozen=True)
class AdviceFiles:
    answers: tuple[EarlierAnswer, ...] = ()
    notes: tuple[str, ...] = ()


def read_advice(scenario: Scenario) -> AdviceFiles:
    """A pattern may match nothing yet, but a file that is named must be there."""
    if not scenario.data.advice:
        return AdviceFiles()
    if not (paths := all_files(scenario.folder, scenario.data.advice)):
        named = first_few(scenario.data.advice)
        return AdviceFiles(
            notes=(f"No file matches data.advice ({named}), so there are no earlier answers.",)
        )
    books, notes = [], []
    first_in: dict[tuple[str, int], str] = {}
    for path in paths:
        try:
            file = AnswerFile(scenario, path)
            read = file.answers()
        except SetpointError as error:
            raise scenario.error(_KEYS, str(error)) from None
        notes += file.notes
        fresh, repeats, counts = [], [], Counter[str]()
        for given in read:
            counts[content := repr(given)] += 1
            if (key := (content, counts[content])) in first_in:
                repeats.append(first_in[key])
            else:
                first_in[key] = file.name
                fresh.append(given)
        if repeats:
            notes.append(
                f"{file.name} repeats {counted(len(repeats), 'answer')} of "
                f"{first_few(dict.fromkeys(repeats))}. Each counts once. Remove the copy."
            )
        # One file may hold several books, each pasted under the last.
        books += [(file.name, list(book)) for _, book in groupby(sorted(fresh, key=_when), _when)]
    books.sort(key=lambda book: _when(book[1][0]))
    answers = [
        EarlierAnswer(**vars(given), file=name, book=index)
        for index, (name, book) in enumerate(books)
        for given in book
    ]
    return AdviceFiles(tuple(answers), tuple(notes))


def _when(given: Given) -> tuple[float, int]:
    mark = given.mark
    return -np.inf if mark is None or mark.time is None else mark.time, mark.rows if mark else 0


class AnswerFile:
    """One setpoints.csv, however it has been saved since."""

    def __init__(self, scenario: Scenario, path: Path) -> None:
        self.scenario = scenario
        inside = path.is_relative_to(scenario.folder)
        self.name = (path.relative_to(scenario.folder) if inside else path).as_posix()
        if path.suffix == ".json":
            raise SetpointError(f"{self.name} is not a table. {_WHICH}")
        wanted = [*_HEADERS, *scenario.setpoints]
        self.table = read_tables(path, Layout(), wanted, key="advice")[0]
        self.places = {header.removeprefix("'"): at for at, header in enumerate(self.table.headers)}
        respelled = {header_key(each): at for each, at in self.places.items() if each not in scenario.names}
        self.places = {
            n: respelled[header_key(n)] for n in wanted if header_key(n) in respelled
        } | self.places
        self.notes: list[str] = []

    def texts(self, header: str, default: str = "") -> list[str]:
        if header not in self.places:
            return [default] * self.table.rows
        return [text or default for text in self.table.columns[self.places[header]].texts()]

    def numbers(self, header: str, typical: float | None = None) -> list[float | None]:
        if header not in self.places:
            return [None] * self.table.rows
        values = column_numbers(self.table, self.places[header], typical).values
        return [None if np.isnan(value) else value for value in values.tolist()]

    def rows(self, rows: list[int]) -> str:
        return f"{counted(len(rows), 'answer')} (row {first_few(self.table.row_numbers[rows])})"

    def answers(self) -> list[Given]:
        if "actual.passed" in self.places:
            raise SetpointError(f"{self.name} is a back-test, whose advice was never given. {_WHICH}")
        if "scenario" in self.places and len(set(self.texts("scenario"))) > 1:
            raise SetpointError(f"{self.name} compares scenarios, and doesn't say which was run. {_WHICH}")
        return self.from_receipts() if RECEIPT in self.places else self.from_cells()

    def from_receipts(self) -> list[Given]:
        """What the receipts say counts, whatever has been typed over the other cells since."""
        receipts, statuses = self.texts(RECEIPT), self.texts("status")
        read = {row: given for row, text in enumerate(receipts) if (given := opened(text))}
        claimed = [row for row, text in enumerate(receipts) if text or statuses[row] == "ok"]
        if damaged := [row for row in claimed if row not in read]:
            self.notes.append(
                f"{self.name} has been edited: the receipt of {self.rows(damaged)} is blank or damaged, so "
                "what was advised there is unknown, and does not count. Restore the file."
            )
        if read and all(each.setpoints.keys().isdisjoint(self.scenario.setpoints) for each in read.values()):
            raise SetpointError(f"{self.name} sets none of this scenario's setpoints. {_WHICH}")
        if edits := self.edits(read):
            self.notes.append(
                f"{self.name} has been edited in {self.rows(sorted(edits))}: {edits[min(edits)]}. "
                "The answers count as they were first given. What was really run belongs in history."
            )
        return list(read.values())

    def edits(self, read: dict[int, Given]) -> dict[int, str]:
        """By row, a cell that differs from its receipt by more than saving the file again explains."""
        edits: dict[int, str] = {}
        said = {
            row: {"id": each.id, "status": "ok", **each.setpoints, "pass_probability": each.pass_probability}
            | ({} if "role" in self.scenario.names else {"role": each.role})
            for row, each in read.items()
        }
        for name in dict.fromkeys(name for each in said.values() for name in each if name in self.places):
            sizes = [abs(v) for each in said.values() if isinstance(v := each.get(name), float) and v]
            texts = self.texts(name)
            numbers = self.numbers(name, float(np.median(sizes)) if sizes else None)
            slack = 0.005 if name == "pass_probability" else 0.0
            for row, each in said.items():
                if (was := each.get(name)) is not None and not _is_kept(was, texts[row], numbers[row], slack):
                    was = was if isinstance(was, str) else figure(was)
                    edits.setdefault(row, f"{name} was {shown(was)}, and is now {shown(texts[row])}")
        return edits

    def from_cells(self) -> list[Given]:
        """A file from before `data.advice` was set, or of another system, has no receipts."""
        if {"role", "closest.pass_probability"} <= self.places.keys() - set(self.scenario.names):
            raise SetpointError(
                f"{self.name} has been edited: its column '{RECEIPT}' is gone, so what was advised can't be "
                "told from what was typed in later. Restore the file, or leave it out."
            )
        for header in ("id", "status", *self.scenario.setpoints):
            if header not in self.places:
                raise SetpointError(f"{self.name} has no column {shown(header)}. {_WHICH}")
        ids = self.texts("id")
        roles = ["advice"] * len(ids) if "role" in self.scenario.names else self.texts("role", "advice")
        claims, savings = self.numbers("pass_probability", 0.9), self.numbers("saving")
        settings = {name: self.settings(name) for name in self.scenario.setpoints}
        answers = []
        for row, status in enumerate(map(label_key, self.texts("status"))):
            place = f"{self.name}, {self.table.row_name(row)}"
            if status not in _STATUSES:
                raise SetpointError(
                    f"{place}: The status is {shown(status)}. Give one of {', '.join(_STATUSES)}."
                )
            if status != "ok":
                continue
            values: Values = {name: column[row] for name, column in settings.items()}
            if blank := [
                name for name, value in ({"id": ids[row] or None} | values).items() if value is None
            ]:
                raise SetpointError(f"{place}: {blank[0]} is blank or unreadable. Restore the file.")
            if (role := roles[row].lower()) not in get_args(Role):
                raise SetpointError(f"{place}: The role is {shown(role)}. Give trial, control or advice.")
            if (claim := claims[row]) is not None and not 0 <= claim <= 1:
                raise SetpointError(f"{place}: pass_probability is {figure(claim)}. Give 0 to 1.")
            kept = savings[row] == 0 and role == "advice"
            answers.append(Given(ids[row], cast(Role, role), values, claim, is_plan=kept))
        self.notes.append(
            f"{self.name} has no receipts, so it is taken at its word. If it was edited to match what was "
            "run, leave it out of data.advice."
        )
        return answers

    def settings(self, name: str) -> list[float | str | None]:
        """Numbers, or else labels."""
        setpoint = self.scenario.setpoints[name]
        ends = [abs(end) for end in (setpoint.min, setpoint.max) if end]
        numbers = self.numbers(name, float(np.mean(ends)) if ends else None)
        if setpoint.choices or all(number is None for number in numbers):
            return [text.removeprefix("'") or None for text in self.texts(name)]
        return list(numbers)


def _is_kept(was: float | str, text: str, number: float | None, slack: float) -> bool:
    if isinstance(was, float):
        return number is not None and abs(number - was) <= slack + 1e-9 * abs(was)
    key, now = id_key(was), id_key(text)
    if not isinstance(key, str) and not isinstance(now, str):
        # A spreadsheet shows a long number as 1.23457E+15.
        return key == now or ("e" in text.lower() and abs(float(key - now)) <= 0.005 * abs(float(key)))
    # Another encoding garbles all but ASCII.
    return key == now or not was.isascii() or LabelIndex([was]).find(text) is not None
