"""Cells as categories."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal

import numpy as np

from setpoint.arrays import Floats
from setpoint.data.parsing.cells import Cells, TextArray
from setpoint.data.parsing.numbers import Numbers
from setpoint.data.parsing.spelling import NO_LABEL, STATUS, label_key, tidy

_FEW_VALUES = 30
# Such as 310S or 20g, which may be a grade as well as a number with a unit.
CODE = r"[0-9]+(?: ?\p{Lu}|\p{Ll})"
_RANGE = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:[-–—~～…÷]|\.{2,3}|to) ?(\d+(?:[.,]\d+)?)\D{0,6}")


@dataclass(frozen=True)
class Labels:
    """Each row's index among `labels`, or NaN if blank. The known labels come first."""

    codes: Floats
    labels: tuple[str, ...]
    # Each spelling that was taken for another, with what it became and how many cells had it.
    respelled: dict[str, tuple[str, int]]


def encode_labels(texts: TextArray, known: Sequence[str] = ()) -> Labels:
    """Joins spellings that differ only in case or spaces. New labels follow the known ones, sorted."""
    counts = Counter(texts.tolist())
    index = LabelIndex(known)
    # The commonest spelling of a new label stands for the others.
    new: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        if index.find(text) is None and not NO_LABEL.fullmatch(tidy(text)):
            key = label_key(text)
            new.setdefault(key, key if key.lstrip("-").isdigit() else tidy(text))
    labels = (*known, *(new[key] for key in sorted(new)))
    places = {key: place for place, key in enumerate(sorted(new), len(known))}
    codes = {
        text: places.get(label_key(text)) if index.find(text) is None else index.find(text) for text in counts
    }
    became = {text: "" if code is None else labels[code] for text, code in codes.items()}
    return Labels(
        np.array([codes[text] for text in texts.tolist()], dtype=float),
        labels,
        {text: (label, counts[text]) for text, label in became.items() if label != text},
    )


class LabelIndex:
    """Finds a label as written, or else as it may have been retyped or re-saved."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.exact = {label: place for place, label in enumerate(labels)}
        self.folded = _unique((label_key(label), place) for place, label in enumerate(labels))
        self.numeric = _unique((_number_key(label), place) for place, label in enumerate(labels))

    def find(self, text: str) -> int | None:
        if text in self.exact or not self.exact:
            return self.exact.get(text)
        return self.folded.get(label_key(text), self.numeric.get(_number_key(text)))


def _number_key(text: str) -> str:
    """A spreadsheet saves the grade 007 as 7, and 1.0570 as 1.057."""
    plain = text.replace(",", ".", 1)
    return (
        str(Decimal(plain).normalize(Context(prec=len(plain))))
        if plain.isascii() and plain.replace(".", "", 1).isdigit()
        else ""
    )


def _unique(pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
    places = [pair for pair in pairs if pair[0]]
    counts = Counter(key for key, _ in places)
    return {key: place for key, place in places if counts[key] == 1}


def holds_labels(columns: Sequence[tuple[Cells, Numbers]]) -> bool:
    """Whether a column is categories, as opposed to numbers with some bad cells."""
    values = np.concatenate([numbers.values for _, numbers in columns])
    values = values[~np.isnan(values)]
    readable = len(values) + sum(int(numbers.ambiguous.sum()) for _, numbers in columns)
    if not readable:
        texts = {
            text
            for cells, _ in columns
            for text in cells.take(np.flatnonzero(~cells.unresolved)).distinct()[1]
        }
        return any(not NO_LABEL.fullmatch(text) for text in texts)
    words = sum((stray_words(cells, numbers) for cells, numbers in columns), Counter[str]())
    distinct = len(np.unique(values[:: 1 + len(values) // 5000]))
    # A reading takes many values, and the words that stand in for one are few.
    if distinct > _FEW_VALUES:
        return words.total() > readable and distinct < 5 * len(words)
    if words.total() > readable:
        return True
    # Grades such as 304, 316 and 316L; codes such as 007; and true or false.
    if words.total() >= max(3, 0.02 * readable) and (
        any(re.search("[0-9]", word) for word in words) or words.total() > 0.15 * readable
    ):
        return True
    if any((cells.matching(CODE) & ~numbers.unreadable).any() for cells, numbers in columns):
        return True
    return any(cells.matching(r"0[0-9]+|(?i:true|false)").any() for cells, _ in columns)


def stray_words(cells: Cells, numbers: Numbers) -> Counter[str]:
    """The unreadable cells, apart from those that only a column of numbers would hold."""
    counts = Counter(cells.take(np.flatnonzero(numbers.unreadable & ~cells.unresolved)).texts().tolist())
    return Counter({text: n for text, n in counts.items() if not (STATUS.fullmatch(text) or _is_range(text))})


def _is_range(text: str) -> bool:
    """150-200 is a range, and 17-4 is a grade."""
    ends = _RANGE.fullmatch(text)
    return bool(ends and float(ends[1].replace(",", ".")) < float(ends[2].replace(",", ".")))
