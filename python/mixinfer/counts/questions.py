"""What users ask of a fit: does it fit, and what sets its groups apart."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._execution import Running
from mixinfer._values import Floats, real, whole_number
from mixinfer.counts.checks import (
    GoodnessOfFit,
    OverdispersionTest,
    goodness_of_fit,
    overdispersion_test,
)
from mixinfer.counts.classifier import Classifier, classify
from mixinfer.counts.contrasts import Contrasts, contrasts
from mixinfer.counts.error_rate import ErrorRate
from mixinfer.counts.estimate import Estimate
from mixinfer.counts.histogram import Histogram
from mixinfer.counts.model import Model
from mixinfer.counts.selection import Selection, select

__all__ = [
    "Classifier",
    "Contrasts",
    "ErrorRate",
    "GoodnessOfFit",
    "Histogram",
    "OverdispersionTest",
    "Selection",
    "classify",
    "overdispersion_test",
    "select",
]


class Questions(Estimate):
    """The methods of `Fit` that judge it."""

    @cached_property
    def laplace(self) -> float:
        """Minus the log evidence, as Holmes, Harris and Quince (2012) approximate it."""
        with Running() as execution:
            return _core.laplace_criterion(self._handle, execution)

    def smoothed(self, pseudo_count: float = _core.PSEUDO_COUNT) -> Model:
        """The model refitted with `pseudo_count` added to each category of each component.

        No row is impossible under it, so it suits the likelihood of new data.
        """
        added = real(pseudo_count, "pseudo_count")
        with Running() as execution:
            handle = _core.smoothed(self._handle, added, execution)
        return self.model._wrap(handle, self.model.categories)

    def goodness_of_fit(
        self, *, replications: int | None = None, seed: int = 0, threads: int | None = None
    ) -> GoodnessOfFit:
        """A parametric bootstrap of the frequencies, the spread and the correlations.

        `replications` is 999 by default, or 199 where each is slow.
        """
        return goodness_of_fit(self, replications, seed, threads)

    def contrasts(self, *, top: int | None = 10, level: float = 0.95) -> Contrasts:
        """What sets each component apart: the `top` categories, or all for None, whose
        probability in it differs most from that in the others."""
        return contrasts(self, top, level)

    def residuals(self, x: Any = None, *, kind: str = "marginal") -> Floats:
        """Each count of the data, or of `x`, less its mean and over its standard deviation.

        `kind` is "marginal", against the whole model, or "component", against each row's most
        probable component.
        """
        counts = self.counts if x is None else self.model.counts_of(x)
        with Running() as execution:
            return _core.residuals(self.model._handle, counts._view(), kind, execution)

    def histogram(self, category: int | str = 0, *, bins: int | None = None) -> Histogram:
        """The observed and expected frequencies of a category, given by its name or its place."""
        names = self.model.category_names
        if isinstance(category, str):
            if category not in names:
                raise InvalidInput(f"the model has no category {category!r}")
            category = names.index(category)
        column = whole_number(category, "category", 0, len(names) - 1)
        wanted = 0 if bins is None else whole_number(bins, "bins", 1)
        with Running() as execution:
            made = _core.histogram(
                self.model._handle, self.counts._handle, column, wanted, execution
            )
        arrays = (made.edges, made.observed, made.expected, made.by_component)
        edges, observed, expected, by_component = (array.copy() for array in arrays)
        return Histogram(
            names[column], made.of_shares, edges, observed, expected, by_component, made.draws
        )
