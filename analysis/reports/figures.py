"""The house style for figures, and their files."""

import io
import threading
from typing import Any

import matplotlib
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler

from analysis.core.results import Figure

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#6B7280"
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PINK]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # Labels come from researchers' files, where $ means money.
    "svg.hashsalt": "credence",  # The same data then gives the same file.
}
# matplotlib's settings are global, and web workers have several threads.
_drawing = threading.Lock()


def render_figures(figures: list[Figure], *, simulated: bool) -> dict[str, bytes]:
    return {name: file for each in figures for name, file in render_figure(each, simulated=simulated).items()}


def render_figure(figure: Figure, *, simulated: bool) -> dict[str, bytes]:
    """The SVG and the PNG, by file name."""
    files = {}
    with _drawing, matplotlib.rc_context(STYLE):
        strip = 0.15 / figure.size[1] if simulated else 0  # Keeps the stamp clear of the axes' labels.
        canvas = Canvas(figsize=figure.size, layout=ConstrainedLayoutEngine(rect=(0, strip, 1, 1 - strip)))
        figure.draw(canvas)
        if simulated:
            canvas.text(0.995, 0.005, "SIMULATED DATA", ha="right", va="bottom", color=ORANGE, size=7, weight="bold")
        for suffix, options in (("svg", {"dpi": 150, "metadata": {"Date": None}}), ("png", {"dpi": 300})):
            canvas.savefig(buffer := io.BytesIO(), format=suffix, **options)
            canvas.set_layout_engine("none")  # Laying out takes as long as drawing, and once is enough.
            files[f"figure-{figure.name}.{suffix}"] = buffer.getvalue()
    return files
