"""The parts that the report's page is made of. `report.js` shows each as plain text, a table or a chart."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from bayesbench.report.charts import Chart
from bayesbench.text import count
from bayesbench.text.tables import show_cell

_MOST_NOTICES_IN_VIEW = 4


class Text(Struct, frozen=True, tag=True):
    text: str
    role: Literal["plain", "quiet", "heading", "notice", "conclusion", "command", "covers"] = "plain"
    """`covers` shows only while some classifier is hidden."""


class Cell(Struct, frozen=True, omit_defaults=True):
    text: str
    detail: str = ""
    link: str = ""
    """The id of a section."""
    is_best: bool = False


class Column(Struct, frozen=True, omit_defaults=True):
    name: str
    is_number: bool = False
    classifier: str | None = None


class Row(Struct, frozen=True, omit_defaults=True):
    cells: Sequence[Cell | str]
    classifiers: Sequence[str] = ()
    """The row shows only while all of these do."""


class Table(Struct, frozen=True, tag=True):
    kind: str
    """Its class in the page's style sheet."""
    caption: str
    columns: list[Column]
    rows: list[Row]
    note: str = ""


class Figure(Struct, frozen=True, tag=True):
    kind: str
    caption: str
    chart: Chart


class Section(Struct, frozen=True, tag=True):
    """Opens and closes. What it holds is built when it first opens."""

    id: str
    title: str
    blocks: list["Block"]
    is_open: bool = False
    classifier: str | None = None


class ByMetric(Struct, frozen=True, tag=True):
    """The page shows the blocks of the metric that the reader chose."""

    views: dict[str, list["Block"]]


Block = Text | Table | Figure | Section | ByMetric


class Report(Struct, frozen=True):
    metrics: list[str]
    """The first is the one that the report was written for."""
    classifiers: list[str]
    across: ByMetric | None
    datasets: list[Section]


def plain_table(
    kind: str, caption: str, names: Sequence[str], rows: Sequence[Sequence[object]], note: str = ""
) -> Table:
    columns = [Column(name, any(type(row[at]) in (int, float) for row in rows)) for at, name in enumerate(names)]
    return Table(kind, caption, columns, [Row([show_cell(value) for value in row]) for row in rows], note)


def notices(texts: Iterable[str], section_id: str) -> list[Block]:
    """Each once, and folded away if there are many."""
    found: list[Block] = [Text(text, "notice") for text in dict.fromkeys(texts)]
    return found if len(found) <= _MOST_NOTICES_IN_VIEW else [Section(section_id, count(len(found), "notice"), found)]
