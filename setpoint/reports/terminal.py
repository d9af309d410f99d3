"""Sections as text, for a terminal or a pipe."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from setpoint.reports.document import Cell, Points, Section, Table, Tone
from setpoint.reports.text import printable

COLOURS: dict[Tone, str] = {"": "", "good": "green", "warn": "yellow", "bad": "red"}
INDENT = 2
GAP = 2
# A column of sentences wraps, so it claims no more than this when columns are shared out.
WRAPPED_WIDTH = 28
ASCII_SIGNS = str.maketrans({"≥": ">=", "≤": "<=", "²": "2", "·": "|", "±": "+/-"})


class Terminal:
    def __init__(self) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)

    def show(self, sections: Iterable[Section]) -> None:
        for section in sections:
            self._section(section)

    def _say(self, content: RenderableType = "") -> None:
        """Without the spaces that Rich pads each line with."""
        for segments in self.console.render_lines(content, pad=False):
            line = Text.assemble(*((each.text, each.style or "") for each in segments))
            line.rstrip()
            self.console.print(line, soft_wrap=True)

    def _text(self, text: str, style: str = "") -> Text:
        encoding = self.console.encoding
        if not encoding.startswith("utf"):
            text = text.translate(ASCII_SIGNS)
        return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)

    def _section(self, section: Section) -> None:
        say = self._say
        say()
        say(self._text(section.title, "bold underline"))
        if section.subtitle:
            say(self._text(section.subtitle, "dim"))
        if section.lead:
            say(self._text(section.lead, f"bold {COLOURS[section.tone]}"))
        for label, value in section.facts:
            say(self._text(f"{label}: ") + self._text(value, "bold"))
        for block in section.blocks:
            if isinstance(block, Table) and block.rows:
                self._table(block)
            elif isinstance(block, Points) and block.sentences:
                self._points(block)

    def _indented(self, content: Text | RichTable) -> None:
        self._say(Padding(content, (0, 0, 0, INDENT), expand=False))

    def _heading(self, title: str) -> None:
        self.console.print()
        if title:
            self._indented(self._text(title, "cyan"))

    def _points(self, points: Points) -> None:
        grid = RichTable.grid(padding=(0, 1))
        grid.add_column()
        grid.add_column(overflow="fold")
        for sentence in points.sentences:
            grid.add_row("-", self._text(sentence))
        self._heading(points.title)
        self._indented(grid)

    def _table(self, table: Table) -> None:
        shown = Table(table.title, table.header, table.rows[: table.most], keys=table.keys)
        numeric = shown.numeric
        for position, columns in enumerate(self._parts(shown)):
            drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
            for column in columns:
                drawn.add_column(
                    self._text(table.header[column]),
                    justify="right" if numeric[column] else "left",
                    overflow="fold",
                    width=self._width(shown, column) if self._is_short(shown, column) else None,
                )
            for row in shown.rows:
                drawn.add_row(*(self._cell(row[column]) for column in columns))
            self._heading("" if position else table.title)
            self._indented(drawn)
        if hidden := len(table.rows) - len(shown.rows):
            self._indented(self._text(f"... and {hidden:,} more, in the result files.", "dim"))

    def _cell(self, cell: Cell) -> Text:
        return self._text(cell.text, f"{'bold' if cell.strong else ''} {COLOURS[cell.tone]}")

    def _width(self, table: Table, column: int) -> int:
        """What the column needs for its cells to stay whole, with its header broken between words."""
        texts = [*table.header[column].split(), *(row[column].text for row in table.rows)]
        return max(cell_len(self._text(text).plain) for text in texts)

    def _is_short(self, table: Table, column: int) -> bool:
        return self._width(table, column) <= WRAPPED_WIDTH

    def _parts(self, table: Table) -> Iterator[list[int]]:
        """The columns in sets that fit the screen, so that no number is ever cut or folded."""
        widths = [min(self._width(table, column), WRAPPED_WIDTH) + GAP for column in range(len(table.header))]
        part = keys = list(range(min(table.keys, len(widths))))
        for column in range(len(keys), len(widths)):
            needed = INDENT - GAP + sum(widths[taken] for taken in [*part, column])
            if part != keys and needed > self.console.width:
                yield part
                part = keys
            part = [*part, column]
        yield part
