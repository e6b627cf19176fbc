"""The kinds of content that sections yield. templates/parts.html has a macro for each `kind`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from reportgen.report.content.charts import ChartFigure
from reportgen.report.content.styles import Legend, LineStyle
from reportgen.results import Definition


@dataclass(frozen=True)
class ErrorBar:
    """A value and its interval, in percent of the cell's width."""

    at: float
    low: float
    high: float
    css_class: str  # a verdict, or the name of a run's line style


@dataclass(frozen=True)
class InlinePlot:
    """A plot inside a table's cell. Being markup, it stays beside names of any length and script."""

    error_bars: Sequence[ErrorBar | None] = ()  # one below another; None leaves its line empty
    origin: float | None = None  # where to draw the reference line
    bar: tuple[float, float] | None = None
    labels: Sequence[tuple[float, str]] = ()  # the axis, in the column's head


@dataclass(frozen=True)
class Cell:
    text: str = ""
    aside: str = ""  # in small type: an interval, a rate or a remark
    value: float | None = None  # to sort by
    strong: bool = False
    tone: str = ""  # better, worse or muted
    mark: str = ""  # better or worse: a tick or a cross beside the value
    note: str | None = None  # a footnote
    style: LineStyle | None = None  # a sample of the run's line, before the text
    metric: Definition | None = None  # adds the metric's direction, and shows its definition
    has_arrow: bool = True  # of the metric's direction; not where the values beside it are of something else
    plot: InlinePlot | None = None
    shade: float | None = None  # 0 to 1


Row = Sequence[Cell]


@dataclass(frozen=True)
class TableColumn:
    head: Cell
    kind: Literal["text", "number", "plot", "code"] = "number"


@dataclass(frozen=True)
class RowGroup:
    rows: Sequence[Row]
    head: Cell | None = None
    is_labelled: bool = False  # the first cell of the first row names the whole group
    moves: bool = False  # sorting moves the group as a whole, and not only its rows within it


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: Sequence[TableColumn]
    groups: Sequence[RowGroup]
    sortable: bool = True

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]


@dataclass(frozen=True)
class Plot:
    kind: ClassVar[str] = "plot"
    title: str
    image: str  # a data: URI
    alt: str


@dataclass(frozen=True)
class Matrix:
    kind: ClassVar[str] = "matrix"
    title: str
    label_width: float  # percent
    row_labels: Sequence[str]
    column_labels: Sequence[str]
    cells: Sequence[Row]
    cell_names: Sequence[Sequence[str]] = ()  # what each cell is called, such as TP
    rates: Sequence[str] = ()  # where cells have no room for theirs: each row's share on the diagonal
    is_ordered: bool = False  # an error's colour then tells how far it is from the diagonal


@dataclass(frozen=True)
class Bars:
    kind: ClassVar[str] = "bars"
    title: str
    rows: Sequence[tuple[str, InlinePlot, str]]  # label, bar, value


@dataclass(frozen=True)
class Intervals:
    kind: ClassVar[str] = "intervals"
    title: str
    rows: Sequence[tuple[str, InlinePlot]]  # a label and its error bars
    scale: InlinePlot
    alt: str = ""  # the values, for a reader who cannot see them


Panel = Plot | Matrix | Bars | Intervals


@dataclass(frozen=True)
class OnScreen:
    """What the page's script needs to show, hide and name every run in a figure."""

    data: Mapping[str, object]
    panels: Sequence[Panel]  # those that are markup, if they differ from the printed ones
    is_printed: bool  # or else no run on paper has anything to show in it


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"
    title: str
    caption: str
    panels: Sequence[Panel]
    across: int  # panels in a row
    legend: Legend = ()
    on_screen: OnScreen | None = None


@dataclass(frozen=True)
class Note:
    kind: ClassVar[str] = "note"
    text: str


Fact = tuple[str, str]  # a label and its text


@dataclass(frozen=True)
class Facts:
    kind: ClassVar[str] = "facts"
    title: str
    items: Sequence[Fact]


@dataclass(frozen=True)
class Slider:
    """Moves the threshold of runs whose scores share a scale, over the points that they store."""

    kind: ClassVar[str] = "slider"
    caption: str
    thresholds: Sequence[float]
    start: int
    runs: Sequence[tuple[str, dict[str, object]]]  # by name: `own` threshold, and its ThresholdCounts
    has_costs: bool = False


@dataclass(frozen=True)
class Glossary:
    kind: ClassVar[str] = "glossary"
    definitions: Sequence[Definition]


Block = Table | ChartFigure | Figure | Note | Facts | Glossary | Slider


def text_column(head: str) -> TableColumn:
    return TableColumn(Cell(head), "text")


def number_column(head: str) -> TableColumn:
    return TableColumn(Cell(head))
