"""Where does a new sample belong."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._execution import Running
from mixinfer._values import Floats, Integers, Result, Value, floats, real, seed_of, whole_number
from mixinfer.counts.error_rate import ErrorRate, Label
from mixinfer.counts.model import MODELS, Model
from mixinfer.counts.selection import (
    ModelChoice,
    class_of,
    component_counts,
    criterion_named,
    describe,
    model_classes,
)
from mixinfer.counts.table import Counts, naming_cells, unmerged
from mixinfer.report import Summary, Table

_ERROR_METHODS = ("cross-validation", "apparent", "model")


@dataclass(frozen=True, eq=False)
class Recipe(Value):
    """The arguments of `classify`, with `models` and `components` spelt out for each class."""

    models: tuple[tuple[str, ...], ...]
    components: tuple[tuple[int, ...], ...]
    criterion: str
    seed: int
    priors: Floats | None
    pseudo_count: float

    def _options(self) -> _core.ClassifierOptions:
        choices = [
            _core.SelectOptions(
                kinds=[MODELS[name].kind for name in names],
                components=sizes,
                criterion=self.criterion,
                seed=self.seed,
            )
            for names, sizes in zip(self.models, self.components, strict=True)
        ]
        return _core.ClassifierOptions(
            models=choices, priors=self.priors, pseudo_count=self.pseudo_count
        )


@dataclass(frozen=True, eq=False, repr=False)
class Classifier(Result):
    """Bayes' rule with a model for each class. `models` and `priors` follow `classes`.

    `counts`, `labels` (each row's place in `classes`) and `recipe` are kept for cross-validation.
    Methods that take counts accept one row, a table or `Counts`; named columns are matched by name.
    """

    classes: tuple[Label, ...]
    models: tuple[Model, ...]
    priors: Floats
    counts: Counts
    labels: Integers
    recipe: Recipe

    @cached_property
    def _handle(self) -> _core.Classifier:
        return _core.Classifier([model._handle for model in self.models], self.priors)

    def discriminants(self, x: Any) -> Any:
        """log(prior × probability) of each row under each class. The largest wins."""
        return self.models[0]._for_rows(self._handle.discriminants, x)

    def predict_proba(self, x: Any) -> Any:
        """The posterior probability of each class."""
        return self.models[0]._for_rows(self._handle.probabilities, x)

    def predict(self, x: Any) -> Any:
        """The most probable class of each row."""
        return np.array(self.classes)[self.models[0]._for_rows(self._handle.predict, x)]

    @property
    def is_linear(self) -> bool:
        """Whether each class is a single multinomial."""
        return self._handle.is_linear()

    @property
    def coefficients(self) -> Floats:
        """Of a linear rule: the class with the largest `log(priors) + coefficients @ x` wins."""
        return self._handle.coefficients()

    def error_rate(
        self,
        method: str = "cross-validation",
        *,
        folds: int = 10,
        draws: int = 10_000,
        level: float = 0.95,
        seed: int = 0,
        threads: int | None = None,
    ) -> ErrorRate:
        """How often the rule will err.

        "cross-validation" repeats the whole training without each of `folds` parts. "apparent"
        reuses the training rows, which flatters the rule. "model" draws about `draws` clusters
        from each class's model, so it is the rate if those are true.
        """
        if method not in _ERROR_METHODS:
            raise InvalidInput(f"method must be one of {_ERROR_METHODS}; got {method!r}")
        counts, seed = self.counts._handle, seed_of(seed)
        with Running(threads) as execution:
            if method == "apparent":
                found = _core.error_rate(self._handle, counts, self.labels, execution)
                phrase = "on the training rows"
            elif method == "model":
                wanted = whole_number(draws, "draws", 1)
                found = _core.model_error(self._handle, counts, wanted, seed, execution)
                phrase = "on samples drawn from the fitted models"
            else:
                plan = self.recipe._options(), whole_number(folds, "folds"), seed
                found = _core.cross_validated_error(counts, self.labels, *plan, execution)
                phrase = "by cross-validation"
        return ErrorRate._wrap(found, phrase, self.classes, level)

    def evaluate(self, counts: Any, labels: Any, *, level: float = 0.95) -> ErrorRate:
        """The error rate on other labelled rows."""
        table = self.models[0].counts_of(counts)
        met, places = _encode(labels, len(table))
        if unknown := [name for name in met if name not in self.classes]:
            raise InvalidInput(f"the classifier has no class {unknown[0]!r}")
        known = np.array([self.classes.index(name) for name in met], np.int64)[places]
        with Running() as execution:
            found = _core.error_rate(self._handle, table._handle, known, execution)
        return ErrorRate._wrap(found, "on the given rows", self.classes, level)

    @cached_property
    def _error(self) -> ErrorRate:
        return self.error_rate()

    def table(self) -> Table:
        """A row for each class."""
        columns = {
            "class": list(map(str, self.classes)),
            "clusters": _clusters_by_class(self.counts, self.labels),
            "prior": self.priors,
            "model": [describe(model) for model in self.models],
        }
        return Table(columns, formats={"clusters": ".10g"})

    def summary(self) -> Summary:
        """The classes, and the cross-validated error rate."""
        facts = {
            "Read": self.counts.source,
            "Data": self.counts.describe(),
            "Rule": "the class with the largest prior times probability"
            + ", which is linear in the counts" * self.is_linear,
            "Error rate": self._error.describe(),
        }
        known = {label: fact for label, fact in facts.items() if fact}
        notes = [
            f"The class {name} has a prior of 0, so it is never predicted."
            for name, prior in zip(self.classes, self.priors, strict=True)
            if prior == 0
        ]
        return Summary("Classifier", known, [self.table(), self._error.table()], notes)

    def to_dict(self) -> dict[str, Any]:
        models = [
            {"model": model.name, **{k: np.asarray(v).tolist() for k, v in model.fields.items()}}
            for model in self.models
        ]
        return {
            "classes": list(self.classes),
            "categories": list(self.models[0].category_names),
            "priors": self.priors.tolist(),
            "models": models,
            "error_rate": self._error.to_dict(),
        }

    def __repr__(self) -> str:
        return f"<Classifier: {len(self.classes)} classes, from {self.counts.describe()}>"


def _is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas.NA has no truth value
        return True


def _encode(labels: Any, rows: int) -> tuple[tuple[Any, ...], Integers]:
    """The distinct labels in rising order, and the place of each row's among them."""
    # NumPy would turn a list of words and numbers, or of words and NaN, into words alone.
    array = np.asarray(labels, dtype=None if hasattr(labels, "dtype") else object)
    if array.shape != (rows,):
        raise InvalidInput(f"labels must have one entry for each of {rows} rows; got {array.shape}")
    if array.dtype.kind in "biuf" and np.isfinite(array).all():
        numbers = np.unique(array)
        return tuple(numbers.tolist()), np.searchsorted(numbers, array)
    values = array.astype(str).tolist() if array.dtype.kind in "MmS" else array.tolist()
    try:
        distinct = set(values)
        if any(map(_is_missing, distinct)):
            row = next(row for row, label in enumerate(values) if _is_missing(label))
            raise InvalidInput(f"labels[{row}] is missing")
        classes = sorted(c.item() if isinstance(c, np.generic) else c for c in distinct)
        if not all(isinstance(name, Label) for name in classes):
            raise TypeError
    except TypeError:
        raise InvalidInput("labels must be all numbers or all words") from None
    place = {name: c for c, name in enumerate(classes)}
    return tuple(classes), np.fromiter(map(place.__getitem__, values), np.int64, rows)


def _clusters_by_class(counts: Counts, labels: Integers) -> Floats:
    return np.bincount(labels, counts.frequencies * (counts.trials > 0)).astype(float)


def _for_each(value: Any, classes: tuple[Any, ...], name: str) -> list[Any]:
    if not isinstance(value, Mapping):
        return [value] * len(classes)
    if unknown := [key for key in value if key not in classes]:
        raise InvalidInput(f"{name} names {unknown[0]!r}, which is not among the labels")
    if missing := [key for key in classes if key not in value]:
        raise InvalidInput(f"{name} has no entry for the class {missing[0]!r}")
    return [value[key] for key in classes]


def _given_priors(priors: Any, classes: tuple[Any, ...]) -> Floats | None:
    if isinstance(priors, str) and priors == "equal":
        return np.ones(len(classes))
    if hasattr(priors, "keys"):
        priors = _for_each(dict(priors), classes, "priors")
    given = None if priors is None else floats(priors, "priors")
    if given is not None and len(given) != len(classes):
        raise InvalidInput(f"priors has {len(given)} entries for {len(classes)} classes")
    return given


def classify(
    counts: Any,
    labels: Any,
    *,
    model: ModelChoice | Mapping[Any, ModelChoice] = "dirichlet-multinomial",
    components: int | Iterable[int] | Mapping[Any, Any] | None = None,
    criterion: str = "bic",
    priors: Any = None,
    pseudo_count: float = _core.PSEUDO_COUNT,
    seed: int = 0,
    threads: int | None = None,
) -> Classifier:
    """Learns to classify from rows whose class is known.

    `model`, `components` and `criterion` choose each class's model as `select` does; the first two
    may be dicts by class. `priors` is a dict by class, an array in the classes' sorted order, or
    "equal"; by default it is their shares of the clusters. `pseudo_count` is added to each category
    that occurs in any class, so that none rules a class out.
    """
    table = counts if isinstance(counts, Counts) else unmerged(counts)
    classes, places = _encode(labels, len(table))
    given = _given_priors(priors, classes)
    wanted = [model_classes(choice, table) for choice in _for_each(model, classes, "model")]
    if not isinstance(components, Mapping):
        # With a model for each class, one list of sizes is meant for the mixtures among them.
        shared, mixed = component_counts(components) or None, isinstance(model, Mapping)
        plain = [bool(own) and not any(choice.is_mixture for choice in own) for own in wanted]
        components = {
            c: None if mixed and p else shared for c, p in zip(classes, plain, strict=True)
        }
    sizes = _for_each(components, classes, "components")
    recipe = Recipe(
        models=tuple(tuple(choice.name for choice in own) for own in wanted),
        components=tuple(tuple(component_counts(own)) for own in sizes),
        criterion=criterion_named(criterion),
        seed=seed_of(seed),
        priors=given,
        pseudo_count=real(pseudo_count, "pseudo_count"),
    )
    with Running(threads) as execution, naming_cells(table.categories, table._labels):
        rule = _core.train_classifier(table._view(), places, recipe._options(), execution)
    if given is not None:
        for c in np.flatnonzero((_clusters_by_class(table, places) == 0) & (given > 0)):
            raise InvalidInput(f"the class {classes[c]!r} has a prior but no counts to learn from")
    models = tuple(
        class_of(handle, own)._wrap(handle, table.categories)
        for handle, own in zip(rule.models(), wanted, strict=True)
    )
    return Classifier(classes, models, rule.priors(), table, places, recipe)
