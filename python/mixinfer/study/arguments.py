"""From the arguments of `study` to its settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._execution import Running
from mixinfer._values import floats, real, whole_number
from mixinfer.counts.model import MODELS, Model, cluster_sizes
from mixinfer.counts.naming import comparable, theta_names
from mixinfer.counts.table import Names
from mixinfer.means._arguments import pair
from mixinfer.means.families import Family
from mixinfer.means.mixing import MixingDistribution
from mixinfer.study.settings import CountSetting, MeanSetting

Sizes = tuple[tuple[int, int], ...]


def is_axis(argument: Any) -> bool:
    """Whether an argument lists the values of a grid."""
    return isinstance(argument, list | tuple | range) or getattr(argument, "ndim", 0) > 0


def axis(argument: Any, name: str) -> list[Any]:
    values = list(argument) if is_axis(argument) else [argument]
    if not values:
        raise InvalidInput(f"{name} is empty")
    return values


def gives_each_size(n: Any, trials: Any) -> bool:
    return is_axis(trials) and not is_axis(n) and (n is None or n == len(trials))


def _listed_sizes(n: Any, clusters: Mapping[Any, Any]) -> Sizes:
    if n is not None or not clusters:
        raise InvalidInput("trials as a mapping gives the clusters of each size, and takes no n")
    sizes = (
        (whole_number(size, "trials"), whole_number(count, f"trials[{size}]", 1))
        for size, count in clusters.items()
    )
    return tuple(sorted(sizes))


def size_grid(n: Any, trials: Any) -> list[Sizes]:
    if trials is None:
        raise InvalidInput("a study of a count model needs trials, the size of a cluster")
    if isinstance(trials, Mapping):
        return [_listed_sizes(n, trials)]
    if gives_each_size(n, trials):
        sizes, clusters = np.unique(cluster_sizes(trials), return_counts=True)
        return [tuple(zip(sizes.tolist(), clusters.tolist(), strict=True))]
    return [
        ((whole_number(size, "trials", 1), whole_number(count, "n", 1)),)
        for size in axis(trials, "trials")
        for count in axis(n, "n")
    ]


def model_class(model: Any) -> type[Model]:
    found = MODELS.get(model) if isinstance(model, str) else model
    if not (isinstance(found, type) and issubclass(found, Model) and found is not Model):
        names = ", ".join(MODELS)
        raise InvalidInput(f"model must be a model class, or one of {names}; got {model!r:.60}")
    return found


def _names(argument: Any) -> Names:
    return tuple(dict.fromkeys(map(str, argument if is_axis(argument) else [argument])))


def _null_model(null: Any, target: Model) -> Model:
    if not is_axis(null):
        return comparable(null, target, "null")
    if len(null) != len(target.theta):
        names = ", ".join(theta_names(target)[:8]) + ", ..." * (len(target.theta) > 8)
        raise InvalidInput(f"null must hold a value for each of {names}; got {len(null)}")
    return target.with_theta(floats(null, "null"))


def count_setting(
    truth: Model,
    sizes: Sizes,
    *,
    model: Any,
    components: int | None,
    statistics: Any,
    intervals: Any,
    null: Any,
    threads: int | None,
    **analysis: Any,
) -> CountSetting:
    fitted = type(truth) if model is None else model_class(model)
    fitted._require_categories(truth.n_categories)
    usual = truth.n_components if fitted.is_mixture else 1
    size = usual if components is None else whole_number(components, "components", 1)
    with Running(threads) as execution:
        handle, error = _core.nearest_model(
            truth._handle, list(sizes), fitted.kind, size, execution
        )
    target = fitted._wrap(handle, truth.categories)
    return CountSetting(
        truth,
        sizes,
        target,
        error,
        statistics=None if statistics is None else _names(statistics),
        intervals=("auto",) if intervals is True else _names(intervals or ()),
        null=None if null is None else _null_model(null, target),
        **analysis,
    )


def mean_setting(
    truth: MixingDistribution, n: Any, *, model: Any, support: Any, level: float, null: Any
) -> MeanSetting:
    if model is not None and not isinstance(model, Family):
        raise InvalidInput(f"model must be a family, such as Exponential(); got {model!r:.60}")
    return MeanSetting(
        truth,
        whole_number(n, "n", 2),
        truth.family if model is None else model,
        None if support is None else pair(support, "support"),
        level,
        None if null is None else real(null, "null"),
    )
