import io
import itertools
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import mixinfer as mi

NAMES = ("$a_1$", "_b", r"\frac{ $5", "c&<d>")


@pytest.fixture(scope="module")
def survey():
    counts = mi.Counts(mi.datasets.survey().values, categories=NAMES)
    return mi.MultinomialMixture.fit(counts, components=3)


@pytest.fixture(scope="module")
def saxony():
    return mi.BinomialMixture.fit(mi.datasets.saxony(), components=2)


def line(ax, label):
    return next(line for line in ax.lines if line.get_label().startswith(label))


def drawn_texts(ax):
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    tree = ElementTree.fromstring(picture.getvalue())
    return {node.text.strip() for node in tree.iter() if node.tag.endswith("text") and node.text}


@pytest.mark.parametrize("model", mi.MODELS.values())
def test_every_kind_draws_every_model_on_the_given_axes(model):
    fit = model.fit(mi.datasets.rat_litters(), components=2 if model.is_mixture else None)
    for kind in mi.plots.kinds(fit):
        ax = plt.figure().subplots()
        assert fit.plot(kind, ax=ax) is ax
        assert ax.get_xlabel()


def test_an_unknown_kind_lists_the_known(saxony):
    with pytest.raises(mi.InvalidInput, match="one of overview, observed, profiles"):
        saxony.plot("pie")


def test_observed_against_fitted(saxony):
    ax = saxony.plot()
    assert [bar.get_height() for bar in ax.patches] == saxony.counts.frequencies.tolist()
    each = stats.binom.pmf(np.arange(13)[:, None], 12, saxony.model.probs)
    assert line(ax, "fitted").get_ydata() == pytest.approx(6115 * each @ saxony.model.weights)


def test_profiles_show_the_estimates_and_their_intervals(survey):
    ax = survey.plot(level=0.9)
    assert line(ax, "component 1").get_xdata() == pytest.approx(survey.model.probs[1])
    bars = np.array(ax.collections[1].get_segments())[:, :, 0]
    assert bars == pytest.approx(survey.conf_int(level=0.9).probs[1])


def test_profiles_of_an_unidentified_fit_say_so():
    fit = mi.MultinomialMixture.fit([[1, 1], [2, 0], [0, 2], [2, 0], [0, 2]] * 5, components=3)
    assert "not identified" in fit.plot("profiles").get_xlabel()


@pytest.mark.parametrize("kind", ["profiles", "heatmap"])
def test_names_stay_text(survey, kind):
    assert drawn_texts(survey.plot(kind)) >= set(NAMES)


@pytest.mark.parametrize(("kind", "options"), [("profiles", {"level": None}), ("heatmap", {})])
def test_130_names_do_not_overlap(kind, options):
    ax = mi.DirichletMultinomial.fit(mi.datasets.microbiome()).plot(kind, **options)
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(boxes) == 130
    assert not any(above.overlaps(below) for above, below in itertools.pairwise(boxes))


def test_the_heatmap_groups_rows_by_component(survey):
    shares = survey.plot("heatmap").images[0].get_array().T
    first = survey.predict() == 0
    assert shares[: first.sum()].sum(axis=0).tolist() == pytest.approx(
        survey.counts.values[first].sum(axis=0) / 25
    )


def test_memberships_follow_the_frequencies(saxony):
    lowest = saxony.plot("memberships").patches[0].get_data().values
    assert lowest.mean() == pytest.approx(saxony.model.weights[0], abs=1e-3)


def test_the_ellipse_lies_on_the_chi_squared_contour(saxony):
    offsets = line(saxony.plot("ellipse"), "exact").get_xydata() - saxony.model.theta[:2]
    distances = np.sum(offsets @ np.linalg.inv(saxony.covariance[:2, :2]) * offsets, axis=1)
    assert distances == pytest.approx(stats.chi2.ppf(0.95, 2))


def test_a_selection_marks_its_best_and_draws_it(survey):
    choice = mi.select(mi.MultinomialMixture, survey.counts, components=range(1, 5))
    assert line(choice.plot(), "best").get_xydata().tolist() == [[3, choice.best.bic]]
    assert choice.plot("heatmap").images
