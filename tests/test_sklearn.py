import numpy as np
import pytest
from scipy import sparse

import mixinfer as mi

pytest.importorskip("sklearn")

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from mixinfer.sklearn import CountClassifier, CountMixture

PROBS = [[0.7, 0.2, 0.1], [0.2, 0.7, 0.1], [0.1, 0.2, 0.7]]
X = np.vstack([mi.DirichletMultinomial(p, 0.1).sample(40, 60, seed=1) for p in PROBS])
Y = np.repeat(["a", "b", "c"], 40)


def checks_that_pass_fractions(estimator):
    names = "sample_weight_equivalence_on_dense_data", "sample_weight_equivalence_on_sparse_data"
    if isinstance(estimator, CountClassifier):
        names += ("classifiers_one_label_sample_weights",)
    else:
        names += "estimator_sparse_array", "estimator_sparse_matrix"
    return {f"check_{name}": "its X holds fractions, which are not counts" for name in names}


@parametrize_with_checks(
    [CountMixture(2), CountMixture(), CountClassifier()],
    expected_failed_checks=checks_that_pass_fractions,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [CountMixture(3), CountClassifier()])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_weights_act_as_repeats(estimator, container):
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    repeated = estimator.fit(X.repeat(weights, axis=0), Y.repeat(weights)).predict_proba(X)
    estimator.fit(container(X), Y, sample_weight=weights)
    assert estimator.predict_proba(container(X)) == pytest.approx(repeated, abs=1e-6)


def test_clusters_are_those_of_the_fit():
    mixture = CountMixture()
    assert adjusted_rand_score(Y, mixture.fit_predict(X)) == 1
    assert mixture.n_components_ == 3
    assert mixture.fit_.loglik == mi.DirichletMultinomialMixture.fit(X, components=3).loglik
    assert mixture.score(X) == pytest.approx(mixture.fit_.loglik / len(X), abs=1e-3)


def test_a_grid_search_survives_a_category_that_one_row_holds():
    rare = np.c_[X, np.arange(len(X)) == 5]
    folds = KFold(4, shuffle=True, random_state=0)
    search = GridSearchCV(CountMixture(), {"n_components": [1, 2, 3]}, cv=folds).fit(rare)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.best_params_ == {"n_components": 3}


def test_a_pipeline_from_text_is_searched_over_models():
    words = np.array(["cat ", "dog ", "eel "])
    texts = ["".join(words.repeat(row)) for row in X]
    grid = {"countclassifier__model": ["dirichlet-multinomial", mi.RandomClumped]}
    search = GridSearchCV(make_pipeline(CountVectorizer(), CountClassifier()), grid, cv=3)
    search.fit(texts, Y, countclassifier__sample_weight=np.full(len(Y), 0.5))
    assert search.best_score_ == 1
    assert search.predict(["dog dog dog cat"]).tolist() == ["b"]


def test_a_frame_names_the_categories():
    frame = pytest.importorskip("pandas").DataFrame(X, columns=["x", "y", "z"])
    assert CountMixture(2).fit(frame).fit_.model.categories == ("x", "y", "z")


def test_fractions_are_refused():
    with pytest.raises(ValueError, match="row 0, column 0"):
        CountMixture().fit(X + 0.5)
