"""Plots of a fit's parameters and their uncertainty."""

from __future__ import annotations

from typing import Any

import numpy as np

from mixinfer._core import InvalidInput, NotIdentified
from mixinfer._values import Floats
from mixinfer.counts import Fit
from mixinfer.counts.naming import theta_index
from mixinfer.plots import style
from mixinfer.plots.categories import MOST_SHOWN, log_scale_floor, name_categories, shown_categories


def _by_category(fit: Fit, values: Floats) -> Floats:
    """From a vector that follows the parameters: a row of categories for each component."""
    probs: Floats = fit.model._handle.fields(values)["probs"]
    return probs


def _intervals(fit: Fit, level: float | None, method: str) -> tuple[Any, str]:
    if level is None:
        return None, ""
    try:
        intervals = fit.conf_int(level=level, method=method)
    except NotIdentified:
        return None, " (no intervals: the model is not identified)"
    ends = [_by_category(fit, end.copy()) for end in intervals.ends.T]
    return np.array(ends), f", with {100 * level:g}% intervals"


def profiles(
    fit: Fit,
    *,
    ax: Any = None,
    level: float | None = 0.95,
    method: str = "auto",
    top: int = MOST_SHOWN,
) -> Any:
    """Each component's probabilities of the `top` commonest categories, with `conf_int`'s bars."""
    shown, size = shown_categories(fit, top), fit.model.n_components
    many = len(shown) > 20
    pitch = max(0.15, 0.06 * min(size, 6)) if many else max(0.3, 0.13 * min(size, 10))
    ax = style.axes(ax, size=(10 if many else 8, max(3, 1 + pitch * len(shown))))
    probs = _by_category(fit, fit.model.parameters)[:, shown]
    ends, caption = _intervals(fit, level, method)
    places = np.arange(len(shown))
    for c, weight in enumerate(fit.model.weights):
        heights = places + 0.7 * (c - (size - 1) / 2) / size
        if ends is not None:
            ax.hlines(heights, *ends[:, c, shown], color=style.colour(c), linewidth=1.2)
        look = {"color": style.colour(c), "markersize": 3.5 if many else 5}
        label = f"component {c} ({weight:.0%})"
        ax.plot(probs[c], heights, style.marker(c), label=label, clip_on=False, **look)
    for place in places[1::2]:
        ax.axhspan(place - 0.5, place + 0.5, color=style.LIGHT_GREY, alpha=0.25, lw=0, zorder=0)
    if floor := log_scale_floor(fit.model.weights @ probs):
        ax.set_xscale("symlog", linthresh=floor, linscale=0.5)
    ax.set_xlim(0, min(1, ax.get_xlim()[1]))
    ax.tick_params(top=many, labeltop=many)
    ax.set_xlabel(f"probability{caption}")
    name_categories(ax, fit, shown)
    if size > 1:
        style.legend_beside(ax)
    return ax


def ellipse(
    fit: Fit,
    *,
    ax: Any = None,
    parameters: tuple[int | str, int | str] = (0, 1),
    level: float = 0.95,
    alone: bool = True,
) -> Any:
    """The Wald region of two entries of θ, from the exact information and the approximate one.

    With `alone` false, the shadow of the region for all the parameters at once.
    """
    if len(fit.model.theta) < 2:
        raise InvalidInput("an ellipse needs two parameters, and this model has one")
    regions = [fit.confidence_region(level=level, information=i) for i in ("exact", "approximate")]
    pair = [theta_index(regions[0].names, parameter) for parameter in parameters]
    if len(pair) != 2:
        raise InvalidInput(f"parameters must name two entries of theta; got {len(pair)}")
    ax = style.axes(ax, size=(7.5, 4.8))
    for series, region in enumerate(regions):
        route = region.information.method
        label = f"{route if route in ('observed', 'approximate') else 'exact'} information"
        look = {"color": style.colour(series), "linestyle": style.line_style(series)}
        ax.plot(*region.projection(*pair, alone=alone).T, label=label, **look)
    ax.plot(*fit.model.theta[pair], "+", color=style.BLACK, markersize=10, label="estimate")
    across, up = (style.text(regions[0].names[entry]) for entry in pair)
    ax.set(xlabel=across, ylabel=up, title=f"{100 * level:g}% confidence region")
    style.legend_beside(ax)
    return ax
