"""scikit-learn estimators that cluster and classify rows of counts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer._core import PSEUDO_COUNT, InvalidInput
from mixinfer._extras import require_extra
from mixinfer._values import Floats
from mixinfer.counts import Counts, Fit, classify, select
from mixinfer.counts.selection import ModelChoice, model_classes
from mixinfer.counts.table import unmerged

if not TYPE_CHECKING:
    require_extra("sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, DensityMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    check_non_negative,
    validate_data,
)

__all__ = ["CountClassifier", "CountMixture"]

_CHECKS = {"accept_sparse": "csr", "ensure_min_features": 2}


class _CountEstimator(BaseEstimator):  # type: ignore[misc]
    random_state: Any
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        # The nearest that the tags come to saying that X holds whole numbers.
        tags.input_tags.categorical = True
        return tags

    @contextmanager
    def _wording_negatives(self, X: Any) -> Iterator[None]:
        """scikit-learn expects its own message for them. The core checks every cell anyway."""
        try:
            yield
        except InvalidInput:
            check_non_negative(X, type(self).__name__)
            raise

    def _counts(self, X: Any, sample_weight: Any) -> Counts:
        names = getattr(self, "feature_names_in_", None)
        return Counts(X, _weights(sample_weight, X.shape[0]), categories=names)

    def _for_rows(self, compute: Callable[[Any], Any], X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, accept_sparse="csr")
        with self._wording_negatives(X):
            return compute(X)

    def _running(self) -> dict[str, Any]:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        return {"seed": seed, "threads": None if self.n_jobs == -1 else self.n_jobs}


def _weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None or np.isscalar(sample_weight):
        return np.full(rows, 1.0 if sample_weight is None else sample_weight, dtype=float)
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise InvalidInput(f"sample_weight has shape {weights.shape}, but X has {rows} rows")
    if weights.min() < 0 or weights.max() == 0:
        raise InvalidInput("sample_weight must not be negative, nor all zero")
    return weights


class CountMixture(DensityMixin, _CountEstimator):  # type: ignore[misc]
    """Clusters rows of counts with a mixture model, as `GaussianMixture` clusters measurements.

    `model` and `criterion` are as in `mixinfer.select`. `n_components` is a number, several to
    choose from, or None to grow the mixture until the criterion turns. A sample weight acts as the
    number of times that its row occurred. `n_jobs` is the most threads to use; by default, all.

    After `fit`, `fit_` is the `mixinfer.Fit`, with its summary, standard errors and tests;
    `labels_`, `n_components_`, `weights_` and `probs_` come from it. `score` uses the fit smoothed
    by `pseudo_count`, so that a category unseen in training leaves it finite.
    """

    def __init__(
        self,
        n_components: Any = None,
        *,
        model: ModelChoice = "dirichlet-multinomial-mixture",
        criterion: str = "bic",
        pseudo_count: float = PSEUDO_COUNT,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.model = model
        self.criterion = criterion
        self.pseudo_count = pseudo_count
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fitted(self, counts: Counts) -> Fit:
        models = model_classes(self.model, counts)
        if len(models) == 1 and isinstance(self.n_components, int | np.integer):
            return models[0].fit(counts, components=int(self.n_components), **self._running())
        options = {"components": self.n_components, "criterion": self.criterion, **self._running()}
        return select(models or None, counts, **options).best

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> CountMixture:
        X = validate_data(self, X, **_CHECKS)
        with self._wording_negatives(X):
            self.fit_ = self._fitted(self._counts(X, sample_weight))
        model = self.fit_.model
        self._smoothed = self.fit_.smoothed(self.pseudo_count)
        self.n_components_ = model.n_components
        self.weights_ = model.weights
        self.probs_ = model.probs
        self.labels_ = self.fit_.predict()
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> Any:
        """The most probable component of each row."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Any) -> Any:
        return self._for_rows(lambda rows: self.fit_.model.memberships(rows), X)

    def score_samples(self, X: Any) -> Any:
        """The log-probability of each row, given its total."""
        return self._for_rows(lambda rows: self._smoothed.logpmf(rows), X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean of `score_samples`."""
        scores = self.score_samples(X)
        return float(np.average(scores, weights=_weights(sample_weight, len(scores))))


class CountClassifier(ClassifierMixin, _CountEstimator):  # type: ignore[misc]
    """Classifies rows of counts with a model for each class.

    The parameters are those of `mixinfer.classify`, and sample weights and `n_jobs` are as in
    `CountMixture`. After `fit`, `classifier_` is the `mixinfer.Classifier`.
    """

    def __init__(
        self,
        model: Any = "dirichlet-multinomial",
        *,
        n_components: Any = None,
        criterion: str = "bic",
        priors: Any = None,
        pseudo_count: float = PSEUDO_COUNT,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.n_components = n_components
        self.criterion = criterion
        self.priors = priors
        self.pseudo_count = pseudo_count
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # As for MultinomialNB: only proportions count, so blobs in the plane are not told apart.
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> CountClassifier:
        X, y = validate_data(self, X, y, **_CHECKS)
        if y.dtype.kind not in "biuU":
            check_classification_targets(y)
        with self._wording_negatives(X):
            names = getattr(self, "feature_names_in_", None)
            self.classifier_ = classify(
                unmerged(X, names) if sample_weight is None else self._counts(X, sample_weight),
                y,
                model=self.model,
                components=self.n_components,
                criterion=self.criterion,
                priors=self.priors,
                pseudo_count=self.pseudo_count,
                **self._running(),
            )
        self.classes_ = np.array(self.classifier_.classes, dtype=y.dtype)
        self.class_prior_ = self.classifier_.priors
        return self

    def predict(self, X: Any) -> Any:
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]

    def predict_proba(self, X: Any) -> Any:
        return self._for_rows(lambda rows: self.classifier_.predict_proba(rows), X)

    def predict_joint_log_proba(self, X: Any) -> Any:
        """The discriminants: log(prior × probability) of each row under each class."""
        return self._for_rows(lambda rows: self.classifier_.discriminants(rows), X)
