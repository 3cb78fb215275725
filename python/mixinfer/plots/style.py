"""What every plot shares: colours, axes, and names that stay text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mixinfer._core import InvalidInput
from mixinfer._extras import require_extra
from mixinfer.report import printable

# The palette of Okabe and Ito, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#000000"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, YELLOW)
GREY, LIGHT_GREY = "#666666", "#CCCCCC"
COLOUR_MAP = "viridis"

_MARKERS = "osD^vPX"
_LINES = ("-", "--", "-.", ":")
_LONGEST_NAME = 40


def colour(series: int) -> str:
    return PALETTE[series % len(PALETTE)]


def marker(series: int) -> str:
    """A shape for each series, so that colour is never the only cue."""
    return _MARKERS[series % len(_MARKERS)]


def line_style(series: int) -> str:
    return _LINES[series % len(_LINES)]


def text(name: object) -> str:
    """A user's name as Matplotlib must be given it to draw it unchanged.

    A long name loses its middle, since lineages and sample names differ at their ends.
    """
    shown = printable(str(name))
    if len(shown) > _LONGEST_NAME:
        shown = f"{shown[:12]}…{shown[13 - _LONGEST_NAME :]}"
    # Dollar signs start mathematics, and a legend skips a label that starts with "_".
    shown = shown.replace("$", r"\$")
    return f" {shown}" if shown.startswith("_") else shown


def axes(ax: Any = None, *, size: tuple[float, float] = (6.4, 4.2)) -> Any:
    """`ax`, or the axes of a new figure of that size in inches."""
    return panels(1, 1, size=size)[0, 0] if ax is None else ax


def panels(
    rows: int, columns: int, ax: Any = None, *, size: tuple[float, float], **options: Any
) -> Any:
    """A (rows, columns) array of axes: those in `ax`, or new ones with `subplots`' options."""
    if ax is not None:
        given = np.asarray(ax, dtype=object)
        if given.size != rows * columns:
            raise InvalidInput(f"ax must hold {rows * columns} axes; got {given.size}")
        return given.reshape(rows, columns)
    _, grid = require_extra("matplotlib.pyplot").subplots(
        rows, columns, figsize=size, squeeze=False, layout="constrained", **options
    )
    for panel in grid.flat:
        panel.spines[["top", "right"]].set_visible(False)
    return grid


def name_ticks(axis: Any, names: Sequence[object], **options: Any) -> None:
    """Puts users' names at 0, 1, 2, ... of `ax.xaxis` or `ax.yaxis`."""
    axis.set_ticks(range(len(names)), [text(name) for name in names], **options)


def whole_ticks(axis: Any) -> None:
    axis.set_major_locator(require_extra("matplotlib.ticker").MaxNLocator(integer=True))


def legend_beside(ax: Any, **options: Any) -> None:
    """A legend at the top right, outside axes that the data fill."""
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), **options)
