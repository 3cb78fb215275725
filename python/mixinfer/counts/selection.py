"""Which model, and how many groups."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput, LimitExceeded
from mixinfer._execution import Running
from mixinfer._values import Floats, Result, seed_of, whole_number
from mixinfer.counts.mixtures import BinomialMixture
from mixinfer.counts.model import MODELS, Model
from mixinfer.counts.table import Counts, as_counts
from mixinfer.report import Summary, Table

if TYPE_CHECKING:
    from mixinfer.counts.fit import Fit

ModelChoice: TypeAlias = "type[Model] | str | Iterable[type[Model] | str] | None"

_MOST_SIZES = 500

# The heading of each criterion's column, and what a summary calls it.
_CRITERIA = {
    "bic": ("BIC", "BIC; lower is better"),
    "aic": ("AIC", "AIC; lower is better"),
    "icl": ("ICL", "ICL; lower is better"),
    "laplace": ("Laplace", "minus the log evidence, by Laplace's method; lower is better"),
    "held-out": ("held-out", "minus the log-likelihood of held-out rows; lower is better"),
    "bootstrap": ("BIC", "bootstrap likelihood-ratio tests within a model, and BIC between models"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """A comparison of models. `scores`, `surcharges`, `p_values` and `identified` follow `fits`.

    The choice goes by score plus surcharge. A surcharge falls on a component of three clusters or
    fewer, and takes back what it gains by being tighter than the table as a whole.

    `beside` is the Dirichlet-multinomial, where only multinomial mixtures were asked for and the
    data have extra spread. It is shown in the table but is never `best`.
    """

    criterion: str
    fits: tuple[Fit, ...]
    scores: Floats
    surcharges: Floats
    p_values: Floats
    identified: tuple[bool, ...]
    best_index: int
    beside: Fit | None
    beside_score: float | None

    @property
    def best(self) -> Fit:
        return self.fits[self.best_index]

    @property
    def score_name(self) -> str:
        """The heading of the scores in `table`."""
        return _CRITERIA[self.criterion][0]

    def table(self) -> Table:
        """A row for each fit."""
        fits, scores = list(self.fits), self.scores.tolist()
        notes = ["" if identified else "not identified" for identified in self.identified]
        for place in self._passed_over():
            notes[place] = "too few clusters"
        notes[self.best_index] = "best"
        if self.beside is not None:
            fits, scores = [*fits, self.beside], [*scores, self.beside_score]
            notes.append("for comparison")
        columns: dict[str, Any] = {
            "model": [fit.model.name for fit in fits],
            "components": [fit.model.n_components for fit in fits],
            "parameters": [fit.n_parameters for fit in fits],
            "loglik": [fit.loglik for fit in fits],
            self.score_name: scores,
        }
        if self.criterion == "bootstrap":
            columns["p-value"] = self.p_values.tolist() + [np.nan] * (self.beside is not None)
        else:
            columns["difference"] = [score - scores[self.best_index] for score in scores]
        formats = {"loglik": ".2f", self.score_name: ".2f", "difference": ".2f", "p-value": ".3g"}
        return Table({**columns, "note": notes}, formats=formats)

    def _passed_over(self) -> list[int]:
        """The places of the fits that lost only by their surcharge."""
        lower = self.scores < self.scores[self.best_index]
        return np.flatnonzero(lower & self._behind_by(0) & self.identified).tolist()

    def _behind_by(self, margin: float) -> Any:
        charged = self.scores + self.surcharges
        return charged > charged[self.best_index] + margin

    def _notes(self) -> list[str]:
        notes = []
        model = self.best.model
        sizes = [fit.model.n_components for fit in self.fits if type(fit.model) is type(model)]
        if len(sizes) > 1 and model.n_components == max(sizes):
            notes.append(
                f"The best mixture is the largest that was fitted, so one with more than "
                f"{model.n_components} components may be better still."
            )
        if self._passed_over():
            notes.append(
                'A mixture marked "too few clusters" owes its score to a component of three '
                "clusters or fewer, which cannot show its spread."
            )
        if self.beside_score is not None and self.beside_score < self.scores[self.best_index]:
            notes.append(
                "The Dirichlet-multinomial does better than any of these mixtures, so the data are "
                "overdispersed, and components may stand for that spread and not for real groups."
            )
        elif rivals := self._close_rivals():
            notes.append(f"These data barely tell the best from: {'; '.join(rivals)}.")
        if self.criterion == "bootstrap":
            notes.append("Each p-value tests the mixture in the row above against that row's.")
        return notes

    def _close_rivals(self) -> list[str]:
        if self.criterion == "bootstrap":
            return []
        # A difference under 2 on the scale of BIC is, for Kass and Raftery, barely worth a mention.
        margin = 1 if self.criterion in ("laplace", "held-out") else 2
        close = np.flatnonzero(~self._behind_by(margin) & self.identified)
        return [describe(self.fits[place].model) for place in close if place != self.best_index]

    def summary(self) -> Summary:
        """The comparison. `best.summary()` has the estimates."""
        counts = self.best.counts
        facts = {
            "Read": counts.source,
            "Data": counts.describe(),
            "Criterion": _CRITERIA[self.criterion][1],
            "Best": describe(self.best.model),
        }
        known = {label: fact for label, fact in facts.items() if fact}
        return Summary("Comparison of models", known, [self.table()], self._notes())

    def to_dict(self) -> dict[str, Any]:
        """The figures of the best fit, with the table under "comparison"."""
        figures = self.best.to_dict()
        return {
            **figures,
            "notes": self._notes() + figures["notes"],
            "criterion": self.criterion,
            "comparison": self.table().records(),
        }

    def __repr__(self) -> str:
        return f"<Selection: {describe(self.best.model)}, of {len(self.fits)} by {self.criterion}>"


def describe(model: Model) -> str:
    size = model.n_components
    return model.title + f", {size} component{'s' * (size != 1)}" * model.is_mixture


def model_classes(models: ModelChoice, counts: Counts) -> list[type[Model]]:
    """The classes that `models` names, checked against the counts; none for None."""
    if models is None:
        return []
    several = isinstance(models, Iterable) and not isinstance(models, str | type)
    named: list[Any] = list(models) if several else [models]  # type: ignore[arg-type]
    if not named:
        raise InvalidInput("the list of models is empty")
    classes: list[Any] = [MODELS.get(one, one) if isinstance(one, str) else one for one in named]
    for model in classes:
        if not (isinstance(model, type) and issubclass(model, Model) and hasattr(model, "kind")):
            shown = repr(model) if isinstance(model, str) else f"a {type(model).__name__}"
            raise InvalidInput(
                "a model must be a class such as mixinfer.MultinomialMixture, or one of "
                f"{', '.join(map(repr, MODELS))}; got {shown}"
            )
        model._require_categories(counts.shape[1])
    return classes


def class_of(handle: _core.Model, wanted: list[type[Model]]) -> type[Model]:
    """The Python class for a model that the core chose among `wanted`, or among them all."""
    fallback = [BinomialMixture] * (handle.categories() == 2) + [MODELS[handle.name()]]
    return next(model for model in (*wanted, *fallback) if model.kind == handle.name())


def criterion_named(criterion: str) -> str:
    """The core checks the name; this lets "BIC" stand for "bic"."""
    return str(criterion).lower()


def component_counts(components: int | Iterable[int] | None) -> list[int]:
    if components is None:
        return []
    sizes = []
    for size in components if isinstance(components, Iterable) else [components]:
        sizes.append(whole_number(size, "components", 1))
        if len(sizes) > _MOST_SIZES:
            raise LimitExceeded(f"components may list at most {_MOST_SIZES} sizes")
    if not sizes:
        raise InvalidInput("components is empty")
    return sizes


def select(
    models: ModelChoice,
    counts: Any,
    *,
    components: int | Iterable[int] | None = None,
    criterion: str = "bic",
    seed: int = 0,
    effort: float | None = None,
    folds: int = 10,
    replications: int = 199,
    alpha: float = 0.05,
    threads: int | None = None,
) -> Selection:
    """Fits several models, and picks the best one that the data identify.

    `models` is a model class or its name, a list of them, or None for all. `components` lists the
    sizes of mixture to fit; without it, each grows until the criterion has clearly turned.
    `criterion` is "bic", "aic", "icl", "laplace", "held-out" (with `folds`), or "bootstrap" (tests
    at significance `alpha`, each of at most `replications` samples).
    """
    from mixinfer.counts.fit import Fit

    classes = model_classes(models, table := as_counts(counts))
    options = _core.SelectOptions(
        kinds=[model.kind for model in classes],
        components=component_counts(components),
        criterion=criterion_named(criterion),
        seed=seed_of(seed),
        effort=effort,
        folds=whole_number(folds, "folds"),
        replications=whole_number(replications, "replications", 1),
        alpha=alpha,
    )
    with Running(threads) as execution:
        found = _core.select(table._handle, options, execution)

    def wrap(candidate: _core.Candidate) -> Fit:
        return Fit._wrap(candidate.fit, class_of(candidate.fit.model, classes), table)

    candidates, beside = found.candidates, found.beside
    return Selection(
        options.criterion,
        tuple(map(wrap, candidates)),
        np.array([candidate.score for candidate in candidates]),
        np.array([candidate.surcharge for candidate in candidates]),
        np.array([candidate.p_value for candidate in candidates]),
        tuple(candidate.identified for candidate in candidates),
        found.best,
        None if beside is None else wrap(beside),
        None if beside is None else beside.score,
    )
