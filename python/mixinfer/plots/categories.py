"""An axis with a line of text for each category."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixinfer._values import Floats, Integers, whole_number
from mixinfer.counts import Fit
from mixinfer.plots import style

MOST_SHOWN = 150
_KEPT_IN_ORDER = 12
_WIDE_RANGE = 200


def shown_categories(fit: Fit, top: int) -> Integers:
    """A few in their own order, and many from the commonest down."""
    top = whole_number(top, "top", 1, 1000)
    if fit.model.n_categories <= min(top, _KEPT_IN_ORDER):
        return np.arange(fit.model.n_categories)
    return np.argsort(-fit.counts.column_totals, kind="stable")[:top]


def log_scale_floor(shares: Floats) -> float:
    """Where a log scale should turn linear, so that it can reach 0; or 0 if none is needed."""
    least = shares[shares > 0].min(initial=1)
    return float(10 ** np.floor(np.log10(least))) if shares.max() > _WIDE_RANGE * least else 0


def name_categories(ax: Any, fit: Fit, shown: Integers) -> None:
    names = fit.model.category_names
    small = {"fontsize": 8} if len(shown) > _KEPT_IN_ORDER else {}
    style.name_ticks(ax.yaxis, [names[j] for j in shown], **small)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    if len(shown) < len(names):
        ax.set_ylabel(f"the {len(shown)} commonest of {len(names):,} categories")
