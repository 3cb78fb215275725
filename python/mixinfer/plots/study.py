"""Plots of simulation studies."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtri

from mixinfer._core import InvalidInput
from mixinfer.counts.naming import theta_index
from mixinfer.plots import style
from mixinfer.study import Study, StudyGrid
from mixinfer.study.settings import CountSetting

_MOST_PANELS = 36
_PARAMETERS_SHOWN = 12
_MOST_INTERVALS = 60
_BARS = "with bars of ±2 Monte Carlo errors"
_LABELS = {
    "wald": "Wald, $T$",
    "wald-approximate": r"Wald, approximate, $\tilde{T}$",
    "wald-observed": "Wald, observed",
    "likelihood-ratio": "likelihood ratio",
}


def _label(name: str) -> str:
    return _LABELS.get(name, name)


def _title(coordinates: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in coordinates.items())


def _panels(count: int, columns: int, ax: Any, **options: Any) -> Any:
    """`count` axes in rows of `columns`, as a flat array."""
    if count > _MOST_PANELS:
        raise InvalidInput(f"a plot has at most {_MOST_PANELS} panels; this one needs {count}")
    if ax is not None:
        return style.panels(1, count, ax, size=(0, 0)).ravel()
    rows = math.ceil(count / columns)
    size = (max(6.4, 3.3 * columns), max(4.2, 0.8 + 2.5 * rows))
    grid = style.panels(rows, columns, size=size, **options).ravel()
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def _finish(panels: Any) -> Any:
    """Adds one legend for all the panels, and returns them, or the only one."""
    if len(panels) == 1:
        panels[0].legend(frameon=False)
        return panels[0]
    handles: dict[str, Any] = {}
    for panel in panels:
        found, labels = panel.get_legend_handles_labels()
        handles.update(zip(labels, found, strict=True))
    figure = panels[0].figure
    place = "outside lower center" if figure.get_constrained_layout() else "lower center"
    columns = 4 if len(handles) <= 4 else 3
    figure.legend(handles.values(), handles, loc=place, ncols=columns, frameon=False)
    return panels


def _draw_statistics(study: Study, ax: Any) -> None:
    levels, curves = study.coverage_curves()
    for degrees in sorted(set(study.degrees.values())):
        label = rf"$\chi^2_{{{degrees}}}$"
        ax.plot(chdtri(degrees, 1 - levels), levels, color=style.LIGHT_GREY, lw=5, label=label)
    for series, (name, shares) in enumerate(curves.items()):
        look = {"color": style.colour(series), "linestyle": style.line_style(series)}
        ax.plot(chdtri(study.degrees[name], 1 - levels), shares, label=_label(name), **look)
    ax.set(xlabel="statistic", ylabel="share of samples at or below", ylim=(0, 1.02))
    ax.margins(x=0)


def distribution(study: Study, *, ax: Any = None) -> Any:
    """The empirical distribution of each statistic beside χ²; without any, of the estimates."""
    if not study.degrees:
        return estimates(study, ax=ax)
    ax = style.axes(ax)
    _draw_statistics(study, ax)
    ax.set_title(_title(study.setting.coordinates))
    return _finish([ax])


def distributions(grid: StudyGrid, *, ax: Any = None) -> Any:
    """`distribution` for each setting, with a column for each n."""
    sizes = len({own["n"] for own in grid.coordinates})
    panels = _panels(len(grid), sizes if 1 < sizes <= 6 else min(len(grid), 3), ax)
    for panel, study, own in zip(panels, grid, grid.coordinates, strict=True):
        if study.degrees:
            _draw_statistics(study, panel)
        else:
            _draw_estimates(study, 0, panel)
        panel.set_title(_title(own), fontsize="medium")
    return _finish(panels)


def _draw_estimates(study: Study, parameter: int, ax: Any) -> None:
    values = study.estimates[:, parameter]
    values = values[np.isfinite(values)]
    bins = int(np.clip(np.sqrt(len(values)), 5, 60))
    ax.hist(values, bins, color=style.SKY, label="estimates")
    ax.axvline(study.targets[parameter], color=style.BLACK, linestyle="--", label="target")
    ax.set(xlabel=style.text(study.names[parameter]), ylabel="samples")


def estimates(
    study: Study, *, ax: Any = None, parameters: Sequence[int | str] | None = None
) -> Any:
    """A histogram of the estimates of each parameter; by default of the first twelve."""
    chosen = range(len(study.names))[:_PARAMETERS_SHOWN] if parameters is None else parameters
    places = [theta_index(study.names, parameter) for parameter in chosen]
    if not places:
        raise InvalidInput("parameters is empty")
    panels = _panels(len(places), min(len(places), 3), ax)
    for panel, place in zip(panels, places, strict=True):
        _draw_estimates(study, place, panel)
    return _finish(panels)


def _draw_nominal(draw: Any, level: float) -> None:
    draw(level, color=style.GREY, linewidth=1, zorder=0, label=f"nominal {100 * level:g}%")


def _worst_covered(study: Study) -> list[int]:
    if not study.interval_coverage:
        return []
    least = np.min(list(study.interval_coverage.values()), axis=0)
    return sorted(np.argsort(least, kind="stable")[:_MOST_INTERVALS].tolist())


def coverage(study: Study, *, ax: Any = None) -> Any:
    """The coverage of each region, and of the intervals of the sixty worst-covered parameters."""
    of_regions = list(study.degrees)
    shown = _worst_covered(study)
    if not (of_regions or shown):
        raise InvalidInput('this study has no statistics or intervals; draw its "estimates"')
    methods = len(study.interval_coverage)
    height = 1.2 + 0.3 * len(of_regions) + len(shown) * max(0.25, 0.13 * methods)
    ax = style.axes(ax, size=(8, max(2.6, height)))
    _draw_nominal(ax.axvline, study.setting.level)
    if of_regions:
        shares, errors = (
            list(part.values()) for part in (study.coverage(), study.coverage_error())
        )
        look = {"fmt": "s", "color": style.BLACK, "label": "regions"}
        ax.errorbar(shares, range(len(shares)), xerr=np.multiply(errors, 2), **look)
    for series, (method, values) in enumerate(study.interval_coverage.items()):
        offset = 0.6 * (series - (methods - 1) / 2) / methods
        ax.errorbar(
            values[shown],
            len(of_regions) + np.arange(len(shown)) + offset,
            xerr=2 * study.interval_coverage_error[method][shown],
            fmt=style.marker(series),
            color=style.colour(series),
            label=f"{method} intervals",
        )
    names = [*map(_label, of_regions), *(style.text(study.names[j]) for j in shown)]
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel=f"coverage, {_BARS}", ylim=(len(names) - 0.5, -0.5))
    some = f"; the worst {len(shown)} of {len(study.names):,} parameters"
    ax.set_title(_title(study.setting.coordinates) + some * (0 < len(shown) < len(study.names)))
    style.legend_beside(ax)
    return ax


def _points(study: Study, figure: str) -> dict[str, tuple[float, float]]:
    errors = getattr(study, f"{figure}_error")()
    points = {_label(k): (share, errors[k]) for k, share in getattr(study, figure)().items()}
    if figure == "coverage" and isinstance(study.setting, CountSetting):
        for method, shares in study.interval_coverage.items():
            worst = np.nan_to_num(shares, nan=1).argmin()
            error = study.interval_coverage_error[method][worst]
            points[f"{method} intervals, the worst"] = shares[worst], error
    return points


def _trends(grid: StudyGrid, figure: str, ax: Any) -> Any:
    """A figure against n, or else whatever varies, with a panel for each of the other values."""
    varying = [k for k in grid.coordinates[0] if len({own[k] for own in grid.coordinates}) > 1]
    across = varying[-1] if varying else "n"
    groups: dict[str, list[tuple[Any, dict[str, tuple[float, float]]]]] = {}
    for study, own in zip(grid, grid.coordinates, strict=True):
        title = _title({name: value for name, value in own.items() if name != across})
        groups.setdefault(title, []).append((own[across], _points(study, figure)))
    labels = dict.fromkeys(k for group in groups.values() for _, points in group for k in points)
    level = grid[0].setting.level
    panels = _panels(len(groups), min(len(groups), 3), ax, sharey=True)
    for panel, (title, group) in zip(panels, groups.items(), strict=True):
        group.sort(key=lambda pair: pair[0])
        places = [place for place, _ in group]
        _draw_nominal(panel.axhline, level if figure == "coverage" else 1 - level)
        for series, label in enumerate(labels):
            shares, errors = np.transpose([each.get(label, (np.nan, 0)) for _, each in group])
            look = {"color": style.colour(series), "linestyle": style.line_style(series)}
            panel.errorbar(
                places, shares, 2 * errors, marker=style.marker(series), label=label, **look
            )
        if across != "truth":
            panel.set_xscale("log")
            panel.minorticks_off()
        ticks = places[:: math.ceil(len(places) / 6)]
        panel.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        panel.set(xlabel=across, ylabel=f"{figure} ± 2 errors", title=title)
    return _finish(panels)


def coverages(grid: StudyGrid, *, ax: Any = None) -> Any:
    """The coverage of each region, and of each method's worst interval, against n."""
    return _trends(grid, "coverage", ax)


def power(grid: StudyGrid, *, ax: Any = None) -> Any:
    """The power of each test against n; without a null, its size."""
    return _trends(grid, "power", ax)


KINDS = {
    Study: {"coverage": coverage, "distribution": distribution, "estimates": estimates},
    StudyGrid: {"coverage": coverages, "distribution": distributions, "power": power},
}
