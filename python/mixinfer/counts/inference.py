"""Intervals, regions and tests for a fit."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._execution import Running
from mixinfer._values import real, seed_of, whole_number
from mixinfer.counts.bootstrap import Bootstrap
from mixinfer.counts.derived import Derived, contrast_matrix, delta_method
from mixinfer.counts.estimate import Estimate
from mixinfer.counts.hypothesis import Test
from mixinfer.counts.intervals import Intervals
from mixinfer.counts.model import Model
from mixinfer.counts.naming import comparable, theta_names
from mixinfer.counts.planning import Plan, expected_information, plan
from mixinfer.counts.region import ConfidenceRegion
from mixinfer.counts.table import Names

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = [
    "Bootstrap",
    "ConfidenceRegion",
    "Derived",
    "Intervals",
    "Plan",
    "Test",
    "match_components",
    "plan",
]

# For each choice of information, its route in `Fit.information` and its Wald statistic.
_INFORMATIONS = {
    "exact": ("auto", "wald"),
    "observed": ("observed", "wald-observed"),
    "approximate": ("approximate", "wald-approximate"),
}
_TOO_SLOW = (
    "Profiling every parameter of a model this large takes long; "
    'conf_int(method="profile") does it anyway.'
)
_ON_BOUNDARY = (
    "The null model lies on the boundary, where χ² is not the statistic's distribution; "
    "bootstrap=999 simulates it."
)


def _information_choice(information: str) -> tuple[str, str]:
    if information not in _INFORMATIONS:
        choices = ", ".join(map(repr, _INFORMATIONS))
        raise InvalidInput(f"information must be one of {choices}; got {information!r}")
    return _INFORMATIONS[information]


def match_components(model: Model, reference: Model) -> Model:
    """`model` with its components in the order that lies nearest to those of `reference`."""
    model = comparable(model, comparable(reference, reference, "reference"), "model")
    return model._wrap(_core.match_components(model._handle, reference._handle), model.categories)


class Inference(Estimate):
    """The methods of `Fit` that give intervals and tests.

    A test against a model matches the labels of the components first. With `bootstrap`, its
    p-value comes from that many samples of the null model rather than from χ².
    """

    @property
    def theta_names(self) -> Names:
        return theta_names(self.model)

    def conf_int(
        self, level: float = 0.95, *, method: str = "auto", threads: int | None = None
    ) -> Intervals:
        """An interval for each parameter, within [0, 1].

        `method` "auto" follows the profile likelihood unless that would take more than about ten
        seconds of one core, and then uses "wilson" for as few fields as it must. The others are
        "profile", "wilson" and "wald". The result says which ran.
        """
        level = real(level, "level")
        information = self.information(threads=threads)._handle
        with Running(threads) as execution:
            *ends, methods = _core.confidence_intervals(
                self._handle, information, level, method, execution
            )
        notes = (_TOO_SLOW,) if method == "auto" and "wilson" in methods else ()
        return Intervals(self.model, level, np.column_stack(ends), tuple(methods), notes)

    def confidence_region(
        self, level: float = 0.95, *, information: str = "exact"
    ) -> ConfidenceRegion:
        """The Wald ellipsoid in θ. `information` is as in `wald_test`."""
        region = ConfidenceRegion(self, real(level, "level"), _information_choice(information)[0])
        _ = region._handle  # Any error belongs to this call.
        return region

    def wald_test(
        self,
        null_model: Model,
        *,
        information: str = "exact",
        bootstrap: int = 0,
        seed: int = 0,
        threads: int | None = None,
    ) -> Test:
        """T = (θ̂ − θ)ᵀ I (θ̂ − θ), with the information at the estimate.

        `information` is "exact", which is the observed one for a model that has no other;
        "observed"; or "approximate", which gives T̃ and rejects far too often in small clusters.
        """
        route, statistic = _information_choice(information)
        detail = f", with the {self.information(method=route, threads=threads).describe()}"
        return self._test("Wald test", statistic, null_model, bootstrap, seed, threads, detail)

    def likelihood_ratio_test(
        self, null_model: Model, *, bootstrap: int = 0, seed: int = 0, threads: int | None = None
    ) -> Test:
        """Twice the loss of log-likelihood at the null. It keeps its level best of the three."""
        name = "Likelihood-ratio test"
        return self._test(name, "likelihood-ratio", null_model, bootstrap, seed, threads)

    def score_test(
        self, null_model: Model, *, bootstrap: int = 0, seed: int = 0, threads: int | None = None
    ) -> Test:
        """The score at the null, scaled by the information there; a null's zeros are held fixed."""
        return self._test("Score test", "score", null_model, bootstrap, seed, threads)

    def _test(
        self,
        name: str,
        statistic: str,
        null_model: Model,
        bootstrap: int,
        seed: int,
        threads: int | None,
        detail: str = "",
    ) -> Test:
        null = comparable(null_model, self.model, "null_model")
        samples = whole_number(bootstrap, "bootstrap")
        needs_none = statistic == "score" or (statistic == "likelihood-ratio" and samples)
        information = None if needs_none else self.information(threads=threads)._handle
        with Running(threads) as execution:
            found = _core.test_model(
                self._handle,
                null._handle,
                statistic,
                samples,
                seed_of(seed),
                information,
                execution,
            )
        method, notes = "χ²", []
        if statistic == "score":
            detail = f", with {expected_information(found.drawn)} at the null"
        if samples:
            method = f"a parametric bootstrap of {samples:,} samples"
            if failed := np.isnan(found.simulated).sum():
                notes.append(f"{failed:,} samples gave no statistic, and count as more extreme.")
        elif statistic != "score" and (null.parameters == 0).any():
            notes.append(_ON_BOUNDARY)
        return Test(
            name,
            "the null model",
            found.statistic,
            None if samples else found.degrees,
            found.p_value,
            method + detail,
            found.simulated.copy() if samples else None,
            tuple(notes),
        )

    def linear_test(self, contrasts: Any, *, value: ArrayLike = 0) -> Test:
        """The Wald test that Cθ = `value`.

        `contrasts` is C, or one row of it. A row may be a mapping from `theta_names` to
        coefficients, such as {"probs[0]": 1, "probs[1]": -1}.
        """
        matrix = contrast_matrix(contrasts, self.model)
        with Running() as execution:
            found = _core.linear_functions(self._information._handle, matrix, execution)
        return Derived._wrap(found, len(matrix), self._information).test(value)

    def delta_method(self, function: Callable[[Any], ArrayLike]) -> Derived:
        """Standard errors for `function`, which takes a model and returns a number or an array."""
        if not callable(function):
            raise InvalidInput(f"function must take a model; got {function!r:.60}")
        return delta_method(function, self.model, self._information)

    def bootstrap(
        self, replications: int = 1000, *, seed: int = 0, threads: int | None = None
    ) -> Bootstrap:
        """Draws samples like the data from the fitted model, and fits each from that model."""
        count = whole_number(replications, "replications")
        with Running(threads) as execution:
            return Bootstrap(
                self.model, _core.bootstrap(self._handle, count, seed_of(seed), execution)
            )
