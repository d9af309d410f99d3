"""What a report is made of. The terminal and the HTML file both draw these, so each table is built once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

Tone = Literal["", "good", "warn", "bad"]


@dataclass(frozen=True, slots=True)
class Cell:
    """Text for people. A column with a numeric cell is set to the right, and sorts as a number."""

    text: str
    numeric: bool = False
    tone: Tone = ""
    strong: bool = False

    @property
    def style(self) -> str:
        """Its classes in HTML."""
        return f"b {self.tone}" if self.strong else self.tone


@dataclass(frozen=True)
class Table:
    """The first `keys` columns name a row, and are repeated where a narrow terminal splits the table."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    keys: int = 1
    most: int = 60  # rows in a terminal
    evidence: bool = False  # It is printed only on request, so that a sheet takes one page.

    @classmethod
    def of(
        cls, title: str, columns: Sequence[tuple[str, Sequence[Cell]]], caption: str = "", keys: int = 1
    ) -> "Table":
        """A table from its headed columns, less those that have nothing to say."""
        filled = [(header, cells) for header, cells in columns if any(cell.text for cell in cells)]
        rows = list(zip(*(cells for _, cells in filled), strict=True))
        return cls(title, [header for header, _ in filled], rows, caption, keys)

    @property
    def numeric(self) -> list[bool]:
        return [any(cell.numeric for cell in column) for column in zip(*self.rows, strict=True)]


@dataclass(frozen=True)
class Points:
    """A list of plain sentences."""

    title: str
    sentences: Sequence[str]


@dataclass(frozen=True)
class Chart:
    """A Plotly figure, as the plain data that plotly.js takes."""

    title: str
    figure: dict[str, Any]
    wide: bool = False
    least_width: int = 0  # In pixels. On a narrower screen it scrolls.


@dataclass(frozen=True)
class Charts:
    """Charts that are set in a grid under one title."""

    title: str
    charts: Sequence[Chart]
    caption: str = ""
    evidence: bool = False  # As for a table.


Block = Table | Points | Charts


@dataclass(frozen=True)
class Section:
    """A titled part. `lead` is its answer in a sentence, and `facts` are its few headline figures."""

    title: str
    blocks: Sequence[Block] = ()
    lead: str = ""
    tone: Tone = ""
    subtitle: str = ""
    facts: Sequence[tuple[str, str]] = ()
    # What a sheet must say on paper, where it may be parted from its report.
    stamp: Sequence[str] = ()
    signed: bool = False


@dataclass(frozen=True)
class Report:
    """The answer first, then the evidence."""

    kind: str
    answer: Section
    sections: Sequence[Section] = ()
    notes: Sequence[str] = ()
    provenance: Sequence[tuple[str, str]] = ()
    # The sheets of an order book, one for each row of the answer's last table, opened on demand.
    drawers: Sequence[Section] = ()
    signed: bool = False
