"""Plots of which component each row belongs to."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixinfer._extras import require_extra
from mixinfer._values import Integers
from mixinfer.counts import Fit
from mixinfer.plots import style
from mixinfer.plots.categories import MOST_SHOWN, log_scale_floor, name_categories, shown_categories

_MOST_ROWS = 1000
_MOST_NAMED_ROWS = 50
_HATCHES = ("", "//", "..", "xx")


def _ordered_rows(fit: Fit) -> Integers:
    """By component, each row as often as it occurred; of many, an even sample."""
    proba, counts = fit.memberships, fit.counts
    order = np.lexsort((proba @ np.arange(proba.shape[1]), proba.argmax(axis=1)))
    ends = np.cumsum((counts.frequencies * (counts.trials > 0))[order])
    places = int(np.clip(round(ends[-1]), np.count_nonzero(counts.frequencies), _MOST_ROWS))
    rows: Integers = order[np.searchsorted(ends, (np.arange(places) + 0.5) * ends[-1] / places)]
    return rows


def _label_rows(ax: Any, fit: Fit, rows: Integers) -> None:
    labels = fit.counts.labels
    if labels and len(rows) <= _MOST_NAMED_ROWS:
        style.name_ticks(ax.xaxis, [labels[row] for row in rows], rotation=90, fontsize=8)
    else:
        ax.set_xticks([])
    thinned = f" (an even sample of {len(rows):,})" * (fit.counts.n_clusters > len(rows) + 1)
    ax.set_xlabel(f"{fit.counts.n_clusters:,.0f} clusters, by most probable component{thinned}")
    ax.set_xlim(-0.5, len(rows) - 0.5)


def memberships(fit: Fit, *, ax: Any = None) -> Any:
    """A bar for each row, split by the probability that it came from each component."""
    ax = style.axes(ax, size=(8, 4))
    rows = _ordered_rows(fit)
    edges = np.arange(len(rows) + 1) - 0.5
    below = np.zeros(len(rows))
    for c, share in enumerate(fit.memberships[rows].T):
        hatch = _HATCHES[c // len(style.PALETTE) % len(_HATCHES)]
        look = {"facecolor": style.colour(c), "edgecolor": "white", "linewidth": 0, "hatch": hatch}
        ax.stairs(below + share, edges, baseline=below, fill=True, label=f"component {c}", **look)
        below = below + share
    _label_rows(ax, fit, rows)
    ax.set(ylim=(0, 1), ylabel="membership")
    style.legend_beside(ax)
    return ax


def heatmap(fit: Fit, *, ax: Any = None, top: int = MOST_SHOWN) -> Any:
    """Each row's shares of the `top` commonest categories, with the rows grouped by component."""
    shown, rows = shown_categories(fit, top), _ordered_rows(fit)
    height = max(3.8, 1.4 + 0.135 * len(shown))
    ax = style.axes(ax, size=(9, height))
    cells = fit.counts.to_sparse()[rows][:, shown].toarray()
    shares = cells / np.maximum(fit.counts.trials[rows], 1)[:, None]
    colours = require_extra("matplotlib.colors")
    floor = log_scale_floor(shares.mean(axis=0))
    norm = colours.SymLogNorm(max(floor, 1e-4), vmin=0) if floor else colours.Normalize(vmin=0)
    image = ax.imshow(
        shares.T, aspect="auto", cmap=style.COLOUR_MAP, norm=norm, interpolation="nearest"
    )
    ax.figure.colorbar(
        image, ax=ax, label="share of the cluster", shrink=min(1, 4 / height), anchor=(0, 1)
    )
    components, starts, sizes = np.unique(
        fit.predict()[rows], return_index=True, return_counts=True
    )
    for start in starts[1:]:
        ax.axvline(start - 0.5, color="white", linewidth=2)
    above = ax.secondary_xaxis("top")
    above.set_ticks(starts + sizes / 2 - 0.5, components)
    above.set_xlabel("component")
    name_categories(ax, fit, shown)
    _label_rows(ax, fit, rows)
    return ax
