"""Drawing charts that sit in a page and suit its light and dark themes."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

INK = "#7b8494"
BLUE, ORANGE, GREEN, PINK, YELLOW = "#2f7fe0", "#e8702a", "#1aa579", "#c76bb0", "#c9a400"
STYLE: Any = {
    "axes.edgecolor": INK,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.family": ["sans-serif"],
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "grid.alpha": 0.18,
    "grid.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "text.parse_math": False,
    "xtick.color": INK,
    "ytick.color": INK,
}


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    x: ArrayLike
    y: ArrayLike
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    image: str  # a data URL
    legend: Sequence[Series] = ()


def draw(paint: Callable[[Axes], None], size: tuple[float, float]) -> str:
    with matplotlib.rc_context(STYLE):
        figure = Figure(size, layout="tight")
        paint(figure.add_subplot())
        file = io.BytesIO()
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def line_chart(
    title: str,
    caption: str,
    labels: tuple[str, str],
    series: Sequence[Series],
    *,
    diagonal: bool = False,
    top: float | None = None,
    from_zero: bool = True,
    counts: bool = True,
) -> Chart:
    """`counts` says that x is a whole number; where it is not, both axes end at `top`."""

    def paint(axes: Axes) -> None:
        for line in reversed(series):
            (drawn,) = axes.plot(line.x, line.y, "--" if line.dashed else "-", color=line.colour)
            if len(drawn.get_xydata()) <= 12:  # type: ignore[arg-type]
                drawn.set(marker="o", markersize=3)
        if diagonal:
            axes.axline((0, 0), slope=1, color=INK, linewidth=0.8, linestyle=":")
        if counts:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        else:
            axes.set_xlim(0, top)
        axes.set_ylim(0 if from_zero else None, top)
        axes.set(xlabel=labels[0], ylabel=labels[1])

    legend = list({line.name: line for line in series}.values())
    return Chart(title, caption, draw(paint, (3.7, 2.7)), legend)
