"""What every count model shares."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput, LimitExceeded
from mixinfer._execution import Running
from mixinfer._values import Floats, Integers, Value, floats, seed_of, whole_number
from mixinfer.counts.cells import is_matrix, view_of
from mixinfer.counts.information import Information
from mixinfer.counts.table import Counts, Names, as_counts, as_names, check_categories, naming_cells

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from mixinfer.counts.fit import Fit

MAX_SAMPLED_CELLS = 2 * 10**9

MODELS: dict[str, type[Model]] = {}
"""Each model class by its name, such as "dirichlet-multinomial"."""

AnyModel = TypeVar("AnyModel", bound="Model")


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Model(Value):
    """A distribution of counts, given the size of a cluster.

    `parameters` holds every probability with no baseline, field by field and last the weights.
    Methods that take counts accept one row, a table or `Counts`; named columns are matched by name.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    kind: ClassVar[str]
    """The core's name for the model."""
    is_mixture: ClassVar[bool] = True

    n_components: int
    n_categories: int
    parameters: Floats
    categories: Names | None

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            MODELS[cls.name] = cls

    def _build(
        self, fields: list[Floats], weights: Floats, categories: Iterable[object] | None
    ) -> None:
        """For constructors. Each field has a row for each component."""
        handle = _core.Model.from_fields(self.kind, list(fields), weights)
        self._adopt(handle, as_names(categories))

    def _adopt(self, handle: _core.Model, categories: Names | None) -> None:
        state = {
            "n_components": handle.components(),
            "n_categories": handle.categories(),
            "parameters": handle.parameters(),
            "categories": categories,
        }
        self.__setstate__({**state, "_handle": handle})

    @classmethod
    def _wrap(
        cls: type[AnyModel], handle: _core.Model, categories: Names | None = None
    ) -> AnyModel:
        model = cls.__new__(cls)
        model._adopt(handle, categories)
        return model

    def _moved_to(self: AnyModel, handle: _core.Model) -> AnyModel:
        """A model of this kind and shape, so that nothing need be checked again."""
        model, parameters = object.__new__(type(self)), handle.parameters()
        parameters.setflags(write=False)
        model.__dict__.update(
            n_components=self.n_components,
            n_categories=self.n_categories,
            parameters=parameters,
            categories=self.categories,
            _handle=handle,
        )
        return model

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_categories(self._handle.categories())
        check_categories(self.categories, self.n_categories)

    @classmethod
    def _require_categories(cls, count: int) -> None:
        if count < 2:
            raise InvalidInput("probs must have an entry for each of at least 2 categories")

    @cached_property
    def _handle(self) -> _core.Model:
        return _core.Model(self.kind, self.n_components, self.n_categories, self.parameters)

    def fields_of(self, values: Floats) -> dict[str, Any]:
        """Any vector that follows `parameters`, cut into fields shaped like the model's own."""
        fields = self._handle.fields(values)
        return {name: self._shape_field(name, field) for name, field in fields.items()}

    def _shape_field(self, name: str, field: Floats) -> Any:
        field.flags.writeable = False
        rows = field if name == "probs" else field[:, 0]
        return rows if self.is_mixture or name == "weights" else rows[0]

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The parameters by name."""
        return self.fields_of(self._handle.natural_parameters())

    @property
    def probs(self) -> Floats:
        probs: Floats = self.fields["probs"]
        return probs

    @property
    def weights(self) -> Floats:
        weights: Floats = self.fields["weights"]
        return weights

    @property
    def theta(self) -> Floats:
        """The free parameters: each set of probabilities less its last entry, any ρ, then the
        weights less the last."""
        return self._handle.theta()

    @property
    def category_names(self) -> Names:
        """`categories`, or the numbers of the columns where they have no names."""
        return self.categories or tuple(map(str, range(self.n_categories)))

    def with_theta(self: AnyModel, theta: ArrayLike) -> AnyModel:
        """A model of the same kind and shape."""
        return self._moved_to(self._handle.with_theta(floats(theta, "theta")))

    def derived(self) -> dict[str, Any]:
        """Further quantities that summaries show, each with a value for every component."""
        return {}

    def remarks(self) -> list[str]:
        """What a summary should say about these values, as estimates."""
        return []

    def counts_of(self, x: Any) -> Counts:
        """`x` as a table whose columns are this model's categories, in order."""
        if _is_one_row(x):
            named = hasattr(x, "keys") and not isinstance(next(iter(x.keys()), 0), int | np.integer)
            x = Counts([[x[key] for key in x.keys()]], categories=x.keys()) if named else [x]  # noqa: SIM118
        return as_counts(x, self.categories).matched_to(self.categories)

    def _for_rows(self, compute: Any, x: Any) -> Any:
        table = None if is_matrix(x) else self.counts_of(x)
        with Running() as execution, naming_cells(None, None):
            rows = compute(view_of(x) if table is None else table._view(), execution)
        return rows[0] if _is_one_row(x) else rows

    def logpmf(self, x: Any) -> Any:
        """The log-probability of each row, with the multinomial coefficient."""
        return self._for_rows(self._handle.logpmf, x)

    def pmf(self, x: Any) -> Any:
        return np.exp(self.logpmf(x))

    def loglik(self, x: Any) -> float:
        """The sum of `logpmf` over the rows, weighted by their frequencies."""
        with Running() as execution:
            return self._handle.loglik(self.counts_of(x)._handle, execution)

    def score(self, x: Any) -> Any:
        """The derivatives of each row's log-probability in θ."""
        return self._for_rows(self._handle.score, x)

    def memberships(self, x: Any) -> Any:
        """The probability that each row came from each component."""
        return self._for_rows(self._handle.memberships, x)

    def mean(self, trials: int) -> Floats:
        return self._handle.mean(whole_number(trials, "trials"))

    def cov(self, trials: int) -> Floats:
        return self._handle.covariance(whole_number(trials, "trials"))

    def sample(
        self, n: int, trials: ArrayLike, *, seed: int = 0, threads: int | None = None
    ) -> Integers:
        """`n` rows. `trials` is the size of every cluster, or of each."""
        n = whole_number(n, "n")
        if n * self.n_categories > MAX_SAMPLED_CELLS:
            raise LimitExceeded(f"n is too large: draw at most {MAX_SAMPLED_CELLS:,} cells at once")
        with Running(threads) as execution:
            return self._handle.sample(cluster_sizes(trials, n), seed_of(seed), execution)

    def information(
        self,
        trials: ArrayLike,
        *,
        method: str = "auto",
        tol: float | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Information:
        """The Fisher information of one cluster, or its sum over an array of sizes.

        `method` is "auto", the cheapest exact route; "enumerate", "spectral", "monte-carlo" or
        "exact", where the model has them; or "approximate", the limit for large clusters. `tol` is
        the largest acceptable `error`; by default the standard errors decide.
        """
        options = _core.InformationOptions(method=method, tol=tol, seed=seed_of(seed))
        with Running(threads) as execution:
            sizes = cluster_sizes(trials)
            return Information(_core.Information.expected(self._handle, sizes, options, execution))

    def observed_information(self, x: Any, *, threads: int | None = None) -> Information:
        """The negative Hessian of the log-likelihood of `x`."""
        with Running(threads) as execution:
            counts = self.counts_of(x)._handle
            return Information(_core.Information.observed(self._handle, counts, execution))

    @classmethod
    def fit(
        cls,
        counts: Any,
        *,
        components: int | None = None,
        method: str = "auto",
        start: Model | None = None,
        seed: int = 0,
        effort: float | None = None,
        tol: float | None = None,
        max_iterations: int | None = None,
        threads: int | None = None,
    ) -> Fit:
        """The maximum-likelihood fit.

        `method` "auto" searches for the global maximum, for longer where `effort` is above 1, or
        climbs from `start`. The others are "approximate-scoring", "exact-scoring", "one-step",
        "hybrid" and "em". A fit has converged when its scaled score is below `tol`.
        """
        from mixinfer.counts.fit import Fit

        iterations = max_iterations and whole_number(max_iterations, "max_iterations")
        options = fit_options(
            components,
            start,
            seed,
            method=method,
            effort=effort,
            tol=tol,
            max_iterations=iterations,
        )
        table = as_counts(counts) if start is None else start.counts_of(counts)
        cls._require_categories(table.shape[1])
        with Running(threads) as execution:
            return Fit._wrap(_core.fit(cls.kind, table._handle, options, execution), cls, table)

    def __repr__(self) -> str:
        shown = {k: v for k, v in self.fields.items() if self.is_mixture or k != "weights"}
        parts = (
            f"{name}={np.array2string(np.asarray(values), precision=4, separator=', ')}"
            for name, values in shown.items()
        )
        return " ".join(f"{type(self).__name__}({', '.join(parts)})".split())


def fit_options(
    components: int | None, start: Model | None, seed: int, **others: Any
) -> _core.FitOptions:
    if start is not None and not isinstance(start, Model):
        raise InvalidInput("start must be a model, such as MultinomialMixture(...)")
    if start is not None and components not in (None, start.n_components):
        raise InvalidInput(f"components is {components} but start has {start.n_components}")
    return _core.FitOptions(
        components=None if components is None else whole_number(components, "components", 1),
        start=None if start is None else start._handle,
        seed=seed_of(seed),
        **others,
    )


def cluster_sizes(trials: ArrayLike, n: int | None = None) -> Integers:
    """`trials` as an array of whole numbers, repeated to length `n` where it is one number."""
    if np.ndim(trials) == 0:
        return np.full(1 if n is None else n, whole_number(np.asarray(trials).item(), "trials"))
    sizes = floats(trials, "trials")
    bad = np.flatnonzero(~((sizes >= 0) & (sizes < 2**53) & (sizes == np.floor(sizes))))
    if bad.size:
        raise InvalidInput(f"trials[{bad[0]}] must be a count; got {sizes[bad[0]]}")
    if n is not None and len(sizes) != n:
        raise InvalidInput(f"trials has {len(sizes)} entries but n is {n}")
    return sizes.astype(np.int64)


def _is_one_row(x: Any) -> bool:
    if isinstance(x, list | tuple | dict):
        first = next(iter(x.values() if isinstance(x, dict) else x), ())
        return not hasattr(first, "__len__")
    return getattr(x, "ndim", None) == 1
