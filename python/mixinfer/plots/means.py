"""Plots of a mean under unknown mixing, of local mixtures and of expansions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from mixinfer._core import InvalidInput
from mixinfer._values import Floats
from mixinfer.means.approximation import Approximation
from mixinfer.means.diagnostics import Influence, Profile, Sensitivity, Survival
from mixinfer.means.expansion import EffectiveTerms, Expansion
from mixinfer.means.families import Family
from mixinfer.means.inference import MeanInference
from mixinfer.means.local import LocalFit
from mixinfer.means.posterior import Posterior
from mixinfer.means.sample import Sample
from mixinfer.plots import style
from mixinfer.plots.style import BLUE, GREY, LIGHT_GREY, ORANGE
from mixinfer.report import number

_MIXED: dict[str, Any] = {"color": BLUE, "linewidth": 2}
_UNMIXED: dict[str, Any] = {"color": ORANGE, "linestyle": "--", "linewidth": 2}
_MOST_BARS = 60
_MOST_POINTS = 5000
_MOST_PANELS = 6


def _name(data: Sample) -> str:
    return style.text(data.name or "value")


def _mean_label(data: Sample) -> str:
    label = "mean" if data.name is None else f"mean of {_name(data)}"
    return label if data.exposure is None else f"{label} per unit of exposure"


def _finish(ax: Any, x: str, y: str, *, legend: bool = True) -> Any:
    ax.set(xlabel=x, ylabel=y)
    if legend:
        ax.legend(frameon=False)
    return ax


def _histogram(ax: Any, data: Sample, family: Family) -> Floats:
    """Draws the data as a density, and returns the values at which to draw a fit."""
    seen = data.values[data.counts > 0]
    low, high = seen.min(), seen.max()
    if family.discrete:
        width = np.ceil((high - low + 1) / _MOST_BARS)
        edges = np.arange(low - 0.5, high + width, width)
        values = np.unique(np.round(np.linspace(low, high, 400)))
        style.whole_ticks(ax.xaxis)
    else:
        spread = np.sqrt(family.variance(high)) if low == high else 0
        low = 0 if family.range[0] == 0 and low < high / 4 else low - spread / 2
        bars = int(np.clip(2.5 * np.sqrt(data.counts.sum()), 5, _MOST_BARS))
        edges = np.linspace(max(low, family.range[0]), high + spread / 2, bars + 1)
        values = np.linspace(edges[0], edges[-1], 400)[1:]
    heights = np.histogram(data.values, edges, weights=data.counts, density=True)[0]
    ax.bar(edges[:-1], heights, np.diff(edges), align="edge", color=LIGHT_GREY, ec="white")
    ax.patches[-1].set_label("data")
    ax.set_ylim(0, 1.5 * heights.max())
    return np.asarray(values, dtype=float)


def _densities(
    ax: Any, data: Sample, family: Family, mixed: Callable[[Floats], Floats], unmixed_mean: float
) -> Any:
    values = _histogram(ax, data, family)
    dots = {"marker": "o", "markersize": 4} if family.discrete and values.size < 40 else {}
    ax.plot(values, mixed(values), label="mixed", **_MIXED, **dots)
    ax.plot(values, np.exp(family.logpdf(values, unmixed_mean)), label="unmixed", **_UNMIXED)
    return _finish(ax, _name(data), "probability" if family.discrete else "density")


def survival(result: Survival, *, ax: Any = None) -> Any:
    """The share of the data at or above each value, with the mixed and the unmixed fit."""
    ax, answer = style.axes(ax), result.answer
    label = "data (Kaplan–Meier)" if answer.data.n_censored else "data"
    steps = "steps-pre" if answer.family.discrete else "default"
    ax.step(result.values, result.observed, where="pre", color=GREY, label=label)
    ax.plot(result.values, result.mixed, drawstyle=steps, label="mixed", **_MIXED)
    ax.plot(result.values, result.unmixed, drawstyle=steps, label="unmixed", **_UNMIXED)
    ax.set_ylim(0, 1.03)
    return _finish(ax, _name(answer.data), "share with at least this value")


def fit(answer: MeanInference, *, ax: Any = None) -> Any:
    """The data, with the mixed and the unmixed fit."""
    if answer.data.n_censored or answer.data.exposure is not None:
        # No histogram of such data is a density of the model.
        return survival(answer.survival(), ax=ax)
    ax, mixed = style.axes(ax), answer.mixing.logpdf
    return _densities(
        ax, answer.data, answer.family, lambda x: np.exp(mixed(x)), answer.unmixed.estimate
    )


def local_fit(result: LocalFit, *, ax: Any = None) -> Any:
    """The data, with the local mixture and the family at its mean."""
    model = result.model
    return _densities(style.axes(ax), result.data, model.family, model.pdf, model.mu)


def profile(result: Profile, *, ax: Any = None) -> Any:
    """The profile log-likelihood and its interval, beside the unmixed log-likelihood."""
    ax, answer = style.axes(ax), result.answer
    order = np.argsort(result.means)
    means, unmixed = result.means[order], result.unmixed_loglik[order] - answer.unmixed.loglik
    label = f"{answer.level * 100:g}% interval"
    ax.axvspan(*answer.interval, color=BLUE, alpha=0.12, linewidth=0, label=label)
    ax.axhline(-answer.cutoff, color=GREY, linewidth=0.8)
    ax.plot(means, result.loglik[order] - answer.loglik, label="mixed", **_MIXED)
    ax.plot(means, unmixed, label="unmixed", **_UNMIXED)
    ax.set_ylim(-2.05 * answer.cutoff, 0.15 * answer.cutoff)
    return _finish(ax, _mean_label(answer.data), "log-likelihood less its maximum")


def posterior(result: Posterior, *, ax: Any = None) -> Any:
    """The posterior of the mean, beside the unmixed one."""
    ax, curve = style.axes(ax), result.curve
    inside = np.linspace(*result.interval, 200)
    ax.fill_between(
        inside,
        np.interp(inside, curve.means, curve.density),
        color=BLUE,
        alpha=0.12,
        linewidth=0,
        label=f"{result.answer.level * 100:g}% interval",
    )
    ax.plot(curve.means, curve.density, label=f"mixed ({result.prior} prior)", **_MIXED)
    ax.plot(result.unmixed.means, result.unmixed.density, label="unmixed", **_UNMIXED)
    ax.set_ylim(bottom=0)
    return _finish(ax, _mean_label(result.answer.data), "posterior density")


def mixing(answer: MeanInference, *, ax: Any = None) -> Any:
    """The estimated mixing distribution, as a distribution function over the support."""
    ax, found = style.axes(ax), answer.mixing
    low, high = answer.support
    shares = np.cumsum(found.weights)
    ax.step([low, *found.means, high], [0, *shares, 1], where="post", label="mixing", **_MIXED)
    ax.axvline(answer.estimate, color=GREY, linestyle=":", label="its mean")
    if low > 0 and high > 100 * low:
        ax.set_xscale("log")
    return _finish(ax, _mean_label(answer.data), "share of the population with at most this mean")


def sensitivity(result: Sensitivity, *, ax: Any = None) -> Any:
    """The estimate and its interval under each support."""
    ax, answer = style.axes(ax), result.answer
    rows = np.arange(result.estimates.size)
    label = f"{answer.level * 100:g}% interval"
    ax.hlines(rows, *result.intervals.T, label=label, **_MIXED)
    ax.plot(result.estimates, rows, "o", color=BLUE, label="estimate")
    ax.axvspan(*answer.unmixed.interval, color=ORANGE, alpha=0.2, linewidth=0, label="unmixed")
    ax.set_yticks(
        rows,
        [
            f"{number(low, 3)} to {number(high, 3)}"
            + ("\n(used)" * ((low, high) == answer.support))
            for low, high in result.supports
        ],
    )
    return _finish(ax, _mean_label(answer.data), "support")


def influence(result: Influence, *, ax: Any = None) -> Any:
    """The change in the estimate and in each end when an observation is left out."""
    ax, data = style.axes(ax), result.answer.data
    seen = np.flatnonzero(data.counts > 0)
    order = seen[np.argsort(data.rates[seen])]
    # The extremes matter most, so thinning spares them.
    shown = np.unique(np.r_[order[:: 1 + order.size // _MOST_POINTS], order[:200], order[-200:]])
    ax.axhline(0, color=LIGHT_GREY, linewidth=0.8)
    series = {"estimate": result.estimate, "lower end": result.low, "upper end": result.high}
    for k, (label, change) in enumerate(series.items()):
        ax.plot(
            data.rates[shown],
            change[shown],
            style.marker(k),
            color=style.colour(k),
            label=label,
            ms=4,
        )
    name = _name(data) if data.exposure is None else f"{_name(data)} per unit of exposure"
    return _finish(ax, name, "change when left out")


def spectrum(basis: Expansion, *, ax: Any = None, count: int = 12) -> Any:
    """The leading eigenvalues over the largest."""
    ax = style.axes(ax)
    ratios = basis.eigenvalues[: max(count, basis.terms + 2)] / basis.eigenvalues[0]
    ratios = ratios[ratios > 1e-26]
    numbers = np.arange(1, ratios.size + 1)
    ax.semilogy(numbers, ratios, "o-", color=GREY, markerfacecolor="white", label="dropped")
    ax.semilogy(numbers[: basis.terms], ratios[: basis.terms], "o", color=BLUE, label="kept")
    style.whole_ticks(ax.xaxis)
    return _finish(ax, "term", "eigenvalue over the largest")


def eigenfunctions(basis: Expansion, *, ax: Any = None) -> Any:
    """The first few eigenfunctions that were kept."""
    ax = style.axes(ax)
    for j in range(min(basis.terms, _MOST_PANELS)):
        options = {"color": style.colour(j), "linestyle": style.line_style(j)}
        ax.plot(basis.means, basis.eigenfunctions[:, j], label=f"$e_{j + 1}$", **options)
    ax.legend(frameon=False, ncols=_MOST_PANELS, loc="lower center", bbox_to_anchor=(0.5, 1))
    return _finish(ax, "mean", "eigenfunction", legend=False)


def hull(basis: Expansion, *, ax: Any = None, outside_mass: float = 0) -> Any:
    """The coefficients of the extreme mixings, pair by pair."""
    size = min(basis.terms, _MOST_PANELS) - 1
    if size == 0:
        raise InvalidInput("a plot of the hull needs at least 2 terms")
    points = basis.hull(outside_mass=outside_mass).points
    inches = 2.0 + 1.7 * size
    grid = style.panels(size, size, ax, size=(inches, inches), sharex="col", sharey="row")
    for (row, column), panel in np.ndenumerate(grid):
        panel.set_visible(column <= row)
        panel.plot(points[:, column], points[:, row + 1], ".", color=BLUE, markersize=2)
        panel.plot(0, 0, "D", color=ORANGE, label="no mixing")
    for k in range(size):
        grid[-1, k].set_xlabel(rf"$\alpha_{k + 1}$")
        grid[k, 0].set_ylabel(rf"$\alpha_{k + 2}$")
    # The legend may lie over the hidden panels, so it must not push them away.
    grid[0, 0].legend(loc="upper left", bbox_to_anchor=(1, 1)).set_in_layout(size == 1)
    return grid


def approximation(result: Approximation, *, ax: Any = None) -> Any:
    """The density and its series above, the relative error below; at up to three values of x."""
    order = np.argsort(result.x)
    rows = order[np.unique([0, order.size // 2, order.size - 1])]
    grid = style.panels(2, rows.size, ax, size=(1 + 2.9 * rows.size, 5), sharex=True)
    for (above, below), row in zip(grid.T, rows, strict=True):
        above.plot(result.means, result.exact[row], label="exact", **_MIXED)
        above.plot(result.means, result.approximate[row], label="series", **_UNMIXED)
        above.set_title(f"x = {number(result.x[row], 3)}")
        below.axhline(0, color=LIGHT_GREY, linewidth=0.8)
        below.plot(result.means, result.relative_error[row], color=GREY)
        below.set_xlabel("mean")
        # The error has a pole wherever the series crosses zero.
        below.set_ylim(np.clip(below.get_ylim(), -3, 3))
    grid[0, 0].legend(frameon=False)
    grid[0, 0].set_ylabel("f(x | mean)")
    grid[1, 0].set_ylabel("relative error")
    return grid


def effective_terms(result: EffectiveTerms, *, ax: Any = None) -> Any:
    """K(C) against the length of the support."""
    ax = style.axes(ax)
    lengths = result.supports[:, 1] - result.supports[:, 0]
    by_error = f"log-likelihood within {result.tolerance:g}"
    by_share = f"{result.share * 100:g}% of the spectrum"
    ax.semilogx(lengths, result.by_likelihood, marker="o", label=by_error, **_MIXED)
    ax.semilogx(lengths, result.by_share, marker="s", label=by_share, **_UNMIXED)
    ax.set_ylim(bottom=0)
    style.whole_ticks(ax.yaxis)
    return _finish(ax, "length of the support C", "terms needed, K(C)")


def _of_answer(draw: Callable[..., Any]) -> Callable[..., Any]:
    """Draws what the answer's method of the same name returns; it takes the options."""

    def compute_and_draw(answer: MeanInference, *, ax: Any = None, **options: Any) -> Any:
        return draw(getattr(answer, draw.__name__)(**options), ax=ax)

    return compute_and_draw


KINDS: dict[type, dict[str, Callable[..., Any]]] = {
    MeanInference: {
        "fit": fit,
        "mixing": mixing,
        **{
            d.__name__: _of_answer(d)
            for d in (profile, posterior, sensitivity, influence, survival)
        },
    },
    Profile: {"profile": profile},
    Posterior: {"posterior": posterior},
    Sensitivity: {"sensitivity": sensitivity},
    Influence: {"influence": influence},
    Survival: {"survival": survival},
    LocalFit: {"fit": local_fit},
    Approximation: {"approximation": approximation},
    Expansion: {"spectrum": spectrum, "eigenfunctions": eigenfunctions, "hull": hull},
    EffectiveTerms: {"terms": effective_terms},
}
