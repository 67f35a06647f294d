"""What all figures share: their style, their layout, and saving them."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from regexp.wording import number, plain

# Okabe and Ito's colours, which stay distinct under every kind of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, GREY = "#56B4E9", "#CC79A7", "#666666"
COLOURS = (BLUE, ORANGE, GREEN, RED, SKY, PINK, "#000000", GREY)
MARKERS = "os^Dv<>P"
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.markersize": 4,
    "lines.linewidth": 1.4,
    # Users' names stay text: a dollar sign starts no formula, and the reader's fonts draw them.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "regexp",
}
TICKS_BY_DECADES = {2.2: (1,), 0.7: (1, 2, 5), 0: (1, 1.5, 2, 3, 4, 5, 6, 8)}
LETTER_INCHES = 0.07
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
PANEL_INCHES, MARGIN_INCHES = (3.6, 2.7), (0.8, 0.55, 0.25, 0.42)


@dataclass(frozen=True)
class Plot:
    """A figure that is yet to be drawn. `reading` is one sentence on how to read it."""

    name: str
    title: str
    reading: str
    draw: Callable[[], Figure]


def panels(
    n: int, width: float = 1, left: float = 0, right: float = 0, height: float = 1
) -> tuple[Figure, Sequence[Axes]]:
    """A row of panels. Margins are fixed, because fitting them would draw everything twice."""
    wide, high = PANEL_INCHES[0] * width, PANEL_INCHES[1] * height
    before, below, after, above = MARGIN_INCHES
    across, up = left + n * (before + wide) + after + right, below + high + above
    figure = Figure(figsize=(across, up))
    starts = (left + before + at * (before + wide) for at in range(n))
    boxes = [(start / across, below / up, wide / across, high / up) for start in starts]
    return figure, [figure.add_axes(box) for box in boxes]


def labelled_panels(
    n: int, labels: Sequence[str], width: float = 1, title_room: float = 0, right: float = 0
) -> tuple[Figure, Sequence[Axes]]:
    """Panels with a line for each label, from the top down, and room to write them at the left."""
    names = [shortened(label) for label in labels]
    left = max(0, room_for(names) + title_room - 1)
    figure, row = panels(n, width, left, right, height=max(0.55, len(names) / 12))
    label_rows_(row[0], names)
    return figure, row


def room_for(labels: Sequence[str]) -> float:
    """Inches for the longest of these, with a legend's line before it."""
    return 0.5 + LETTER_INCHES * max(len(shortened(label, 36)) for label in labels)


def legend_beside_(axes: Axes, handles: Sequence[Artist] = ()) -> None:
    """There it hides nothing, and costs no search for a free place."""
    if handles := handles or axes.get_legend_handles_labels()[0]:
        axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1.01, 0.5))


def label_rows_(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)


def shortened(text: object, most: int = 32) -> str:
    name = plain(text)
    return name if len(name) <= most else name[: most - 1] + "…"


def _round_ticks_(axis: Axis, values: np.ndarray) -> None:
    decades = np.log10(values.max() / values.min())
    marks = next(marks for fewest, marks in TICKS_BY_DECADES.items() if decades >= fewest)
    axis.set_major_locator(LogLocator(subs=marks, numticks=9))


def _tick(value: float, _: object) -> str:
    return "1e-4" if np.isclose(value, 1e-4, atol=0) else number(float(value), 3)


def log_if_wide(axes: Axes, which: str, values: pd.Series | np.ndarray, ratio: float = 8) -> None:
    """A logarithmic axis for positive values that span a wide range; a zero gets a linear stub."""
    present = np.asarray(values, dtype=float).ravel()
    present = present[np.isfinite(present)]
    positive = present[present > 0]
    if len(positive) < 2 or positive.max() < ratio * positive.min() or present.min() < 0:
        return
    scale, axis = (axes.set_xscale, axes.xaxis) if which == "x" else (axes.set_yscale, axes.yaxis)
    if len(positive) == len(present):
        scale("log")
        _round_ticks_(axis, positive)
    else:
        stub = 10 ** np.floor(np.log10(positive.min()))
        scale("symlog", linthresh=stub, linscale=0.5)
        limits = axes.set_xlim if which == "x" else axes.set_ylim
        limits(-0.15 * stub, 1.3 * positive.max())  # The usual margin would reach a tick below 0.
        if len(values_tried := np.unique(present)) <= 8:
            axis.set_ticks(values_tried)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(_tick))


def render(plot: Plot, kinds: Sequence[str]) -> dict[str, bytes]:
    """The figure as "svg", for a page, or as "pdf", for a paper."""
    files = {}
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = plot.draw()
        for kind in kinds:
            figure.savefig(buffer := io.BytesIO(), format=kind, metadata=UNDATED.get(kind))
            files[kind] = buffer.getvalue()
    return files
