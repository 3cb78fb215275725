"""One setting of a study: what to simulate and how to analyse it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, Value
from mixinfer.counts.fit import Fit
from mixinfer.counts.model import Model
from mixinfer.counts.naming import theta_names
from mixinfer.counts.table import Counts, Names
from mixinfer.means.families import Family
from mixinfer.means.inference import MeanInference, infer_mean
from mixinfer.means.mixing import MixingDistribution


@dataclass(frozen=True, eq=False)
class CountSetting(Value):
    """`sizes` pairs each cluster size with its number of clusters.

    `target` is the model that the fits aim at: the truth, or the nearest of the fitted kind.
    `target_error` is the latter's own error, in standard errors of one replication.
    """

    truth: Model
    sizes: tuple[tuple[int, int], ...]
    target: Model
    target_error: float
    start: str
    method: str
    statistics: Names | None
    intervals: Names
    level: float
    null: Model | None

    @cached_property
    def experiment(self) -> _core.CountExperiment:
        with Running() as execution:
            return _core.CountExperiment(
                self.truth._handle,
                self.sizes,
                self.target._handle,
                self.start,
                self.method,
                self.statistics,
                self.intervals,
                self.level,
                None if self.null is None else self.null._handle,
                execution,
            )

    @property
    def n(self) -> int:
        return sum(clusters for _, clusters in self.sizes)

    @property
    def trials(self) -> int | str:
        """The size of every cluster, or their range in words."""
        least, most = self.sizes[0][0], self.sizes[-1][0]
        return least if least == most else f"{least} to {most}"

    @property
    def coordinates(self) -> dict[str, Any]:
        return {"trials": self.trials, "n": self.n}

    @cached_property
    def names(self) -> Names:
        return theta_names(self.target)

    def sample(self, seed: int, replication: int) -> Counts:
        with Running() as execution:
            handle = self.experiment.sample(seed, replication, execution)
        return Counts._wrap(handle, self.truth.categories)

    def analyse(self, counts: Counts) -> Fit:
        with Running() as execution:
            handle = self.experiment.analyse(counts._handle, execution)
        return Fit._wrap(handle, type(self.target), counts)

    def facts(self) -> dict[str, str]:
        size = self.target.n_components
        fitted = (
            self.target.title + f", {size} component{'s' * (size != 1)}" * self.target.is_mixture
        )
        origin = "the truth" if self._fits_truth else "the nearest such model to the truth"
        start = f"climbing from {origin}" if self.start == "truth" else "searching"
        method = "" if self.method == "auto" else f" by {self.method}"
        facts = {
            "Truth": repr(self.truth),
            "Samples": f"{self.n:,} clusters of {self.trials} trials",
            "Fitted": f"{fitted}; {start}{method}",
        }
        return facts if self.null is None else {**facts, "Null": repr(self.null)}

    @property
    def _fits_truth(self) -> bool:
        same_kind = self.target.kind == self.truth.kind
        return same_kind and np.array_equal(self.target.parameters, self.truth.parameters)

    def notes(self) -> list[str]:
        notes = []
        if not self._fits_truth:
            notes.append(
                "The fitted model is not the true one, so the target is the model of its kind that "
                "is nearest to the truth, by Kullback-Leibler divergence."
            )
        if self.target_error:
            notes.append(
                "That was found from a large sample, so each bias is uncertain by a further "
                f"{self.target_error:.2g} standard deviations of its estimate."
            )
        if not self.experiment.identified():
            notes.append("The fitted model is not identified at the target, so χ² does not apply.")
        return notes


def _listed(values: Floats) -> str:
    return ", ".join(f"{value:.4g}" for value in values[:8]) + ", ..." * (len(values) > 8)


@dataclass(frozen=True, eq=False)
class MeanSetting(Value):
    """`family` is the one that the analysis assumes."""

    truth: MixingDistribution
    n: int
    family: Family
    support: tuple[float, float] | None
    level: float
    null: float | None

    @cached_property
    def experiment(self) -> _core.MeanExperiment:
        population = self.truth.family._native, self.truth._native
        options = _core.MeanOptions(self.support, self.level)
        return _core.MeanExperiment(*population, self.n, self.family._native, options, self.null)

    @property
    def coordinates(self) -> dict[str, Any]:
        return {"n": self.n}

    @property
    def names(self) -> Names:
        return ("mean",)

    def sample(self, seed: int, replication: int) -> Any:
        return self.experiment.sample(seed, replication)

    def analyse(self, values: Any) -> MeanInference:
        return infer_mean(values, self.family, support=self.support, level=self.level)

    def facts(self) -> dict[str, str]:
        mixing = f"means {_listed(self.truth.means)} with weights {_listed(self.truth.weights)}"
        support = "the default support" if self.support is None else f"the support {self.support}"
        facts = {
            "Truth": f"{self.truth.family.name}; {mixing}",
            "Samples": f"{self.n:,} observations",
            "Fitted": f"{self.family.name}, mixed over {support}",
        }
        return facts if self.null is None else {**facts, "Null": f"a mean of {self.null:g}"}

    def notes(self) -> list[str]:
        return []


Setting = CountSetting | MeanSetting
