"""Plots of fits and selections of count models."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from mixinfer.counts import Fit, Histogram, Selection
from mixinfer.plots import style
from mixinfer.plots.clusters import heatmap, memberships
from mixinfer.plots.estimates import ellipse, profiles


def overview(fit: Fit, *, ax: Any = None, **options: Any) -> Any:
    """`observed` for two categories, and `profiles` for more."""
    return (observed if fit.model.n_categories == 2 else profiles)(fit, ax=ax, **options)


def observed(
    fit: Fit, *, ax: Any = None, category: int | str | None = None, bins: int | None = None
) -> Any:
    """Observed against fitted frequencies of one category: the first of two, or the commonest."""
    if category is None:
        category = 0 if fit.model.n_categories == 2 else int(fit.counts.column_totals.argmax())
    return histogram(fit.histogram(category, bins=bins), ax=ax)


def histogram(table: Histogram, *, ax: Any = None) -> Any:
    ax = style.axes(ax)
    widths = 0.9 * np.diff(table.edges)
    ax.bar(table.centres, table.observed, widths, color=style.LIGHT_GREY, label="observed")
    if len(table.by_component) > 1:
        for c, expected in enumerate(table.by_component):
            look = {"color": style.colour(c), "linestyle": style.line_style(c)}
            ax.plot(table.centres, expected, label=f"component {c}", **look)
    ax.plot(table.centres, table.expected, "o-", color=style.BLACK, markersize=4, label="fitted")
    style.whole_ticks(ax.yaxis)
    if not table.of_shares:
        style.whole_ticks(ax.xaxis)
    what = "share" if table.of_shares else "count"
    ax.set(xlabel=f"{what} of {style.text(table.category)}", ylabel="clusters")
    ax.legend(frameon=False)
    return ax


def convergence(fit: Fit, *, ax: Any = None) -> Any:
    """How far below its final value the log-likelihood lay at each step of the last climb."""
    ax = style.axes(ax)
    gaps = fit.loglik - fit.trace
    steps = np.flatnonzero(gaps > 1e-14 * abs(fit.loglik))
    if len(steps):
        ax.semilogy(steps, gaps[steps], color=style.BLUE, marker="o" if len(steps) < 60 else None)
    else:
        ax.text(0.5, 0.5, "The climb began at the maximum.", ha="center", transform=ax.transAxes)
    style.whole_ticks(ax.xaxis)
    outcome = "converged" if fit.converged else "not converged"
    ax.set(xlabel="iteration", ylabel="log-likelihood still to gain")
    ax.set_title(f"Method {fit.method}: {outcome} at iteration {fit.iterations:,}")
    return ax


def criterion(choice: Selection, *, ax: Any = None) -> Any:
    """The criterion against the number of components, with a line for each model."""
    ax = style.axes(ax)
    sizes = np.array([fit.model.n_components for fit in choice.fits])
    titles = np.array([fit.model.title for fit in choice.fits])
    for series, title in enumerate(dict.fromkeys(titles)):
        own = np.flatnonzero(titles == title)
        own = own[sizes[own].argsort()]
        look = {"color": style.colour(series), "marker": style.marker(series)}
        ax.plot(sizes[own], choice.scores[own], label=title, **look)
    if choice.beside is not None:
        look = {"color": style.GREY, "linestyle": "--"}
        ax.axhline(choice.beside_score, label=choice.beside.model.title, **look)
    identified = np.array(choice.identified)
    passed_over = identified & (choice.scores < choice.scores[choice.best_index])
    barred = {
        "not identified": ("x", ~identified),
        "too few clusters": ("+", passed_over & (choice.surcharges > 0)),
    }
    for label, (mark, which) in barred.items():
        if which.any():
            spots = sizes[which], choice.scores[which]
            ax.plot(*spots, mark, color=style.BLACK, markersize=11, label=label)
    best = sizes[choice.best_index], choice.scores[choice.best_index]
    ax.plot(*best, "o", color=style.BLACK, fillstyle="none", markersize=14, label="best")
    style.whole_ticks(ax.xaxis)
    ax.set(xlabel="components", ylabel=f"{choice.score_name} (lower is better)")
    ax.legend(frameon=False)
    return ax


def _of_best(draw: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(draw)
    def draw_best(choice: Selection, **options: Any) -> Any:
        return draw(choice.best, **options)

    return draw_best


_OF_A_FIT: dict[str, Callable[..., Any]] = {
    "overview": overview,
    "observed": observed,
    "profiles": profiles,
    "memberships": memberships,
    "heatmap": heatmap,
    "ellipse": ellipse,
    "convergence": convergence,
}
KINDS = {
    Fit: _OF_A_FIT,
    Selection: {"criterion": criterion, **{k: _of_best(draw) for k, draw in _OF_A_FIT.items()}},
    Histogram: {"observed": histogram},
}
