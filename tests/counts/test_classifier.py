import json

import numpy as np
import pytest
from scipy import sparse, special, stats

import mixinfer as mi

ILL = mi.DirichletMultinomial([0.5, 0.3, 0.2], 0.25)
WELL = mi.DirichletMultinomial([0.3, 0.3, 0.4], 0.15)
ROWS = np.vstack([ILL.sample(30, 20, seed=1), WELL.sample(45, 20, seed=2)])
LABELS = np.repeat(["ill", "well"], [30, 45])


def test_one_multinomial_for_each_class_is_naive_bayes():
    naive_bayes = pytest.importorskip("sklearn.naive_bayes")
    peer = naive_bayes.MultinomialNB(alpha=0.5).fit(ROWS, LABELS)
    rule = mi.classify(ROWS, LABELS, model=mi.MultinomialMixture, components=1, pseudo_count=0.5)
    assert rule.is_linear
    assert rule.coefficients == pytest.approx(peer.feature_log_prob_, abs=1e-5)
    assert rule.predict_proba(ROWS) == pytest.approx(peer.predict_proba(ROWS), abs=1e-5)
    assert rule.predict(ROWS).tolist() == peer.predict(ROWS).tolist()


def test_discriminants_are_log_prior_plus_log_probability():
    rule = mi.classify(ROWS, LABELS, priors={"well": 9, "ill": 1})
    logs = [stats.dirichlet_multinomial.logpmf(ROWS, model.alpha, 20) for model in rule.models]
    expected = np.transpose(logs) + np.log([0.1, 0.9])
    assert rule.discriminants(ROWS) == pytest.approx(expected)
    assert rule.predict_proba(ROWS) == pytest.approx(special.softmax(expected, axis=1))
    assert rule.predict([18, 2, 0]) == "ill"
    assert rule.models[0].rho == pytest.approx(
        mi.DirichletMultinomial.fit(ROWS[:30]).model.rho, 0.01
    )
    with pytest.raises(mi.InvalidInput, match="linear only"):
        _ = rule.coefficients


@pytest.mark.parametrize("model", [*sorted(mi.MODELS.keys() - {"binomial-mixture"}), None])
def test_an_unseen_category_rules_no_class_out(model):
    rows = [[20, 1, 0, 0], [18, 3, 0, 0], [15, 0, 0, 0], [1, 20, 2, 0], [0, 18, 1, 0]]
    rule = mi.classify(rows, [0, 0, 0, 1, 1], model=model)
    assert rule.predict([30, 0, 1, 0]) == 0
    assert np.isfinite(rule.discriminants([30, 0, 1, 0])).all()
    # No class has seen the last category, so it says nothing.
    assert rule.predict_proba([3, 2, 0, 9]) == pytest.approx(rule.predict_proba([3, 2, 0, 0]))
    assert rule.predict_proba([0, 0, 0, 0]) == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize("ill", ["multinomial-mixture", "dirichlet-multinomial-mixture"])
@pytest.mark.parametrize("well", ["multinomial-mixture", "dirichlet-multinomial", "random-clumped"])
def test_probabilities_follow_the_discriminants_for_any_models(ill, well):
    rule = mi.classify(ROWS, LABELS, model={"ill": ill, "well": well}, components=2)
    expected = special.softmax(rule.discriminants(ROWS), axis=1)
    for rows in ROWS, ROWS.astype(float), sparse.csr_array(ROWS):
        assert rule.predict_proba(rows) == pytest.approx(expected, rel=1e-9)
    with pytest.raises(mi.InvalidInput, match="row 1, column 2"):
        rule.predict(np.array([[1, 2, 3], [1, 2, -3]]))
    with pytest.raises(mi.InvalidInput, match="categories"):
        rule.predict(ROWS[:, :2].copy())


def test_each_class_may_have_its_own_model():
    split = mi.BinomialMixture([0.1, 0.9], [0.5, 0.5])
    middle = mi.BinomialMixture([0.5], [1])
    rows = np.vstack([split.sample(80, 30), middle.sample(80, 30)])
    labels = np.repeat([7, 3], 80)
    chosen = mi.classify(rows, labels, model=mi.BinomialMixture)
    assert chosen.classes == (3, 7)
    assert [model.n_components for model in chosen.models] == [1, 2]
    assert chosen.error_rate().rate < 0.05
    named = mi.classify(rows, labels, model={3: "binomial-mixture", 7: mi.RandomClumped})
    assert [type(model) for model in named.models] == [mi.BinomialMixture, mi.RandomClumped]


def test_cross_validation_with_a_fold_for_each_row_leaves_one_out():
    wrong = [
        mi.classify(np.delete(ROWS, i, 0), np.delete(LABELS, i)).predict(ROWS[i]) != LABELS[i]
        for i in range(len(ROWS))
    ]
    error = mi.classify(ROWS, LABELS).error_rate(folds=1000)
    assert error.rate == pytest.approx(np.mean(wrong))
    assert error.by_class == pytest.approx([np.mean(wrong[:30]), np.mean(wrong[30:])])
    wilson = stats.binomtest(sum(wrong), len(wrong)).proportion_ci(method="wilson")
    assert error.interval == pytest.approx(wilson)


def test_cross_validation_is_not_flattered_by_noise():
    rows = np.random.default_rng(0).poisson(1, (60, 300))
    rule = mi.classify(rows, np.arange(60) % 2)
    assert rule.error_rate("apparent").rate < 0.05
    assert rule.error_rate().rate > 0.3


def test_the_model_error_is_a_sum_over_the_sample_space():
    rule = mi.classify(ROWS, LABELS, priors=[0.3, 0.7])
    space = np.array([(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)])
    exact = np.exp(rule.discriminants(space)).min(axis=1).sum()
    error = rule.error_rate("model", draws=100_000)
    assert error.rate == pytest.approx(exact, abs=4 * error.stderr)
    assert error.stderr < 0.002


def test_other_rows_are_judged_by_name():
    rule = mi.classify(mi.Counts(ROWS, categories="abc"), LABELS)
    reordered = mi.Counts(ROWS[30:, ::-1], categories="cba")
    error = rule.evaluate(reordered, LABELS[30:])
    assert error.rate == pytest.approx(np.mean(rule.predict(ROWS[30:]) != "well"))
    with pytest.raises(mi.InvalidInput, match="no class 'dead'"):
        rule.evaluate(ROWS[:1], ["dead"])


def test_order_frequencies_zeros_and_threads_change_nothing():
    first = mi.classify(ROWS, LABELS)
    order = np.random.default_rng(0).permutation(len(ROWS))
    keyed, frequencies = np.unique(np.c_[ROWS, LABELS == "well"], axis=0, return_counts=True)
    for other in [
        mi.classify(ROWS[order], list(LABELS[order]), threads=1),
        mi.classify(mi.Counts(keyed[:, :3], frequencies), keyed[:, 3]),
        mi.classify(sparse.csr_array(np.pad(ROWS, ((0, 1), (0, 0)))), [*LABELS, "ill"]),
    ]:
        assert other.predict_proba(ROWS) == pytest.approx(first.predict_proba(ROWS), abs=1e-5)
        assert (other.error_rate(threads=1).confusion == first.error_rate().confusion).all()
    padded = np.pad(ROWS, ((0, 0), (1, 0)))
    wide = mi.classify(padded, LABELS).predict_proba(padded)
    assert wide == pytest.approx(first.predict_proba(ROWS), abs=1e-5)


def test_a_class_of_one_row_is_learnt_and_cross_validated():
    rule = mi.classify([*ROWS, [0, 20, 0]], [*LABELS, "odd"])
    assert rule.predict([0, 19, 1]) == "odd"
    assert rule.error_rate().by_class[1] == 1


def test_a_classifier_is_plain_data_and_can_be_saved(tmp_path):
    rule = mi.classify(ROWS, LABELS, priors="equal")
    rule.save(tmp_path / "rule")
    assert str(mi.load(tmp_path / "rule")) == str(rule)
    assert "by cross-validation" in rule.summary()
    assert json.loads(json.dumps(rule.to_dict()))["priors"] == [0.5, 0.5]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("aab", {}, "one entry for each of 3 rows"),
        (["a", "b"], {}, "one entry for each of 3 rows"),
        (["a", None, "b"], {}, r"labels\[1\] is missing"),
        (["a", "b", np.nan], {}, r"labels\[2\] is missing"),
        (["a", 1, "b"], {}, "all numbers or all words"),
        ([1, 1, 1], {}, "at least 2 classes"),
        ([0, 1, 1], {"priors": [1]}, "1 entries for 2 classes"),
        ([0, 1, 1], {"priors": [-1, 2]}, "not negative"),
        ([0, 1, 1], {"priors": {0: 1}}, "no entry for the class 1"),
        ([0, 1, 2], {"priors": "equal"}, "class 2 has a prior but no counts"),
        ([0, 1, 1], {"model": {0: None, 1: None, 5: None}}, "model names 5"),
        ([0, 1, 1], {"criterion": None}, "criterion: 'none' is not one of"),
        ([0, 1, 1], {"pseudo_count": 0}, "pseudo_count"),
        ([0, 1, 1], {"components": 2}, "not a mixture"),
    ],
)
def test_bad_arguments_are_named(labels, options, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.classify([[1, 2], [3, 1], [0, 0]], labels, **options)
