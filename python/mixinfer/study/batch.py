"""One model fitted to each of many data sets."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput, NotConverged
from mixinfer._execution import Running
from mixinfer._values import Floats, Integers, Result
from mixinfer.counts.fit import Fit
from mixinfer.counts.model import Model, fit_options
from mixinfer.counts.naming import field_entries, parameter_names
from mixinfer.counts.table import Counts, Names, as_counts
from mixinfer.report import Summary, Table
from mixinfer.study.arguments import model_class
from mixinfer.study.rows import OUTCOMES

_ROWS_SHOWN = 10
_PARAMETERS_SHOWN = 6


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Result):
    """A row for each data set, with NaN for what a failure did not reach.

    `fits[i]`, or `fits[name]`, is the whole `Fit` of one. `like` is a model of the fitted shape.
    """

    like: Model
    method: str
    data: Integers | tuple[Counts, ...]
    labels: Names | None
    codes: Integers
    loglik: Floats
    parameters: Floats
    natural: Floats
    errors: Floats | None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, key: int | str) -> Fit:
        if isinstance(key, str) and key not in self._places:
            raise KeyError(key)
        i = self._places[key] if isinstance(key, str) else operator.index(key)
        if np.isnan(self.loglik[i]):
            raise NotConverged(f"data set {key!r} has no fit: {OUTCOMES[self.codes[i]]}")
        like = self.like
        handle = _core.Model(like.kind, like.n_components, like.n_categories, self.parameters[i])
        loglik = float(self.loglik[i])
        model, counts = like._wrap(handle, like.categories), as_counts(self.data[i])
        return Fit(model, counts, loglik, True, self.method, np.array([loglik]))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {label: i for i, label in enumerate(self.labels or ())}

    def _by_field(self, values: Floats) -> SimpleNamespace:
        fields = field_entries(self.like).items()
        return SimpleNamespace(**{name: values[:, places] for name, places in fields})

    @property
    def estimates(self) -> SimpleNamespace:
        """By field, shaped like the model's own after a first axis over the data sets."""
        return self._by_field(self.natural)

    @property
    def stderr(self) -> SimpleNamespace:
        if self.errors is None:
            raise InvalidInput("these fits were made with stderr=False")
        return self._by_field(self.errors)

    @property
    def theta(self) -> Floats:
        return self.natural[:, _core.theta_entries(self.like._handle)]

    @property
    def outcomes(self) -> Any:
        """For each data set, "succeeded" or the reason why it failed."""
        return np.array(OUTCOMES, dtype=object)[self.codes]

    @property
    def failures(self) -> int:
        return int(np.count_nonzero(self.codes))

    @property
    def failure_reasons(self) -> dict[str, int]:
        return dict(Counter(self.outcomes[self.codes > 0]))

    def table(self) -> Table:
        columns = {
            "data set": self.labels or np.arange(len(self)),
            "outcome": self.outcomes,
            "loglik": self.loglik,
        }
        names = parameter_names(self.like)
        columns.update({name: self.natural[:, place] for place, name in names.items()})
        if self.errors is not None:
            columns.update(
                {f"stderr {name}": self.errors[:, place] for place, name in names.items()}
            )
        return Table(columns)

    def to_frame(self) -> Any:
        """`table()` as a pandas data frame."""
        return self.table().to_frame()

    def summary(self) -> Summary:
        shown = list(self.table().columns.items())[: 3 + _PARAMETERS_SHOWN]
        head = Table({name: column[:_ROWS_SHOWN] for name, column in shown}, "The first fits")
        failed = "; ".join(f"{count:,} {reason}" for reason, count in self.failure_reasons.items())
        facts = {"Data sets": f"{len(self):,}", "Failed": failed or "none"}
        return Summary(f"{self.like.title}, fitted to each data set", facts, [head])

    def to_dict(self) -> dict[str, Any]:
        return {"model": self.like.name, "failures": self.failures, "fits": self.table().records()}

    def __repr__(self) -> str:
        return f"<Fits: {self.like.name}, {len(self):,} data sets, {self.failures:,} failed>"


def _tables(datasets: Any, labels: Names | None, categories: Names | None) -> tuple[Counts, ...]:
    if isinstance(datasets, Counts | str) or not isinstance(datasets, Iterable):
        raise InvalidInput("datasets must be a list or mapping of tables, or a 3-dimensional array")
    tables: list[Counts] = []
    for i, values in enumerate(datasets):
        try:
            tables.append(as_counts(values).matched_to(categories))
        except InvalidInput as error:
            raise InvalidInput(f"data set {repr(labels[i]) if labels else i}, {error}") from None
        categories = categories or tables[-1].categories
    if not tables:
        raise InvalidInput("there are no data sets to fit")
    return tuple(tables)


def _is_stack(datasets: Any) -> bool:
    return type(datasets) is np.ndarray and datasets.ndim == 3 and datasets.dtype.kind == "i"


def fit_many(
    model: Any,
    datasets: Any,
    *,
    components: int | None = None,
    start: Model | None = None,
    method: str = "auto",
    stderr: bool = True,
    seed: int = 0,
    effort: float | None = None,
    threads: int | None = None,
) -> Fits:
    """Fits one model to each of many data sets, as `model.fit` would one by one.

    `model` is a model class or its name. `datasets` is a list of tables, a mapping from names to
    tables, or an array of (data sets, clusters, categories), which rows of zeros may pad. With
    `start`, each fit climbs from there and has its components matched to it.
    """
    fitted = model_class(model)
    options = fit_options(components, start, seed, method=method, effort=effort)
    labels = tuple(map(str, datasets)) if isinstance(datasets, Mapping) else None
    categories = None if start is None else start.categories
    data: Any
    with Running(threads) as execution:
        if _is_stack(datasets):
            data = np.array(datasets, dtype=np.int64, order="C")
            sets, rows, width = data.shape
            fitted._require_categories(width)
            stacked = data.reshape(sets * rows, width)
            found = _core.fit_stacked(fitted.kind, stacked, sets, options, stderr, execution)
        else:
            data = _tables(datasets.values() if labels else datasets, labels, categories)
            width = data[0].shape[1]
            fitted._require_categories(width)
            categories = categories or next(filter(None, (t.categories for t in data)), None)
            handles = [table._handle for table in data]
            found = _core.fit_tables(fitted.kind, handles, options, stderr, execution)

    usable = np.flatnonzero(~np.isnan(found.logliks))
    if not usable.size:
        raise NotConverged("no data set could be fitted; fit one alone to see why")
    size = (components or 1) if start is None else start.n_components
    like = _core.Model(fitted.kind, int(size), width, found.parameters[usable[0]])
    return Fits(
        fitted._wrap(like, categories),
        method,
        data,
        labels,
        found.outcomes,
        found.logliks,
        found.parameters,
        found.natural_parameters,
        found.standard_errors if stderr else None,
    )
