import io
import runpy
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import integrate, stats

import mixinfer as mi
from means_cases import each_family, mixed_sample

E = mi.Exponential()
X = mi.datasets.lifetimes().values


@pytest.fixture(scope="module")
def answer():
    return mi.infer_mean(X, E)


@pytest.fixture(scope="module")
def basis():
    return mi.expand(E, 12, support=(7, 17), x=X, terms=3)


def curve(ax, label):
    return next(line for line in ax.lines if line.get_label().startswith(label)).get_xydata().T


@each_family
def test_the_histogram_and_both_fits_are_densities(family, mu):
    x = mixed_sample(family, mu)
    found = mi.infer_mean(x, family)
    ax = found.plot()
    assert sum(bar.get_height() * bar.get_width() for bar in ax.patches) == pytest.approx(1)
    at, mixed = curve(ax, "mixed")
    assert np.log(mixed) == pytest.approx(found.mixing.logpdf(at))
    assert np.log(curve(ax, "unmixed")[1]) == pytest.approx(family.logpdf(at, x.mean()))


@pytest.mark.parametrize(
    ("x", "family", "options"),
    [
        ([0, 0, 0], mi.Poisson(), {}),
        ([4, 4, 4], mi.Normal(1), {}),
        ([1, 5, 9, 90], mi.Poisson(), {"exposure": [1, 2, 3, 4], "frequencies": [3, 2, 4, 0]}),
    ],
)
def test_every_kind_draws_an_odd_sample_on_the_given_axes(x, family, options):
    found, figure = mi.infer_mean(x, family, **options), plt.figure()
    for kind in mi.plots.kinds(found):
        ax = figure.add_subplot()
        extra = {"effective_size": 100} if kind == "posterior" else {}
        assert found.plot(kind, ax=ax, **extra) is ax
        assert ax.get_xlabel()
        assert not any(np.isnan(line.get_xydata()).any() for line in ax.lines)


def test_censored_data_are_drawn_as_kaplan_and_meiers_curve():
    censored = np.arange(X.size) % 3 == 0
    at, shares = curve(mi.infer_mean(X, E, censored=censored).plot(), "data (Kaplan")
    expected = stats.ecdf(stats.CensoredData.right_censored(X, censored)).sf
    assert shares == pytest.approx(expected.evaluate(at - 1e-9))


def test_the_profile_meets_the_cutoff_at_the_ends(answer):
    heights = np.interp(answer.interval, *curve(answer.plot("profile"), "mixed"))
    assert heights == pytest.approx(-(stats.t.ppf(0.975, 49) ** 2) / 2, abs=0.01)


def test_both_posteriors_integrate_to_one(answer):
    ax = answer.plot("posterior", effective_size=500)
    for label in ("mixed", "unmixed"):
        means, density = curve(ax, label)
        assert integrate.trapezoid(density, means) == pytest.approx(1, abs=0.01)


def test_the_mixing_steps_have_the_estimate_as_their_mean(answer):
    means, shares = curve(answer.plot("mixing"), "mixing")
    assert means[1:] @ np.diff(shares) == pytest.approx(X.mean())


def test_sensitivity_marks_the_support_that_was_used(answer):
    ax = answer.plot("sensitivity")
    (used,) = [k for k, tick in enumerate(ax.get_yticklabels()) if "used" in tick.get_text()]
    assert ax.collections[0].get_segments()[used][:, 0] == pytest.approx(answer.interval)


def test_influence_is_drawn_against_the_values(answer):
    values, changes = curve(answer.plot("influence"), "estimate")
    assert changes == pytest.approx((X.mean() - values) / (X.size - 1), abs=1e-6)


def test_thinned_influence_keeps_the_extremes():
    x = mixed_sample(E, 3, 20_000)
    values, _ = curve(mi.infer_mean(x, E).plot("influence"), "upper end")
    assert values.size < 6000
    assert {x.min(), x.max()} <= set(values)


def test_a_name_stays_text():
    ax = mi.infer_mean(mi.Sample(X, name=r"$\frac{ in $"), E).plot("mixing")
    picture = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    assert r">mean of $\frac{ in $<" in picture.getvalue()


def test_a_local_fit_is_drawn_by_its_density():
    found = mi.LocalMixture.fit(X, E)
    at, density = curve(found.plot(), "mixed")
    assert density == pytest.approx(found.model.derivatives(at) @ [1, 0, *found.coefficients])


def test_the_spectrum_and_the_orthonormal_eigenfunctions(basis):
    assert curve(basis.plot(), "kept")[1] == pytest.approx(
        basis.eigenvalues[:3] / basis.eigenvalues[0]
    )
    functions = np.array([line.get_ydata() for line in basis.plot("eigenfunctions").lines])
    assert functions @ functions.T * 10 / 50 == pytest.approx(np.eye(3))


def test_the_hull_shows_each_pair_once(basis):
    grid, points = basis.plot("hull"), basis.hull().points
    shown = [panel.lines[0].get_xydata() for panel in grid.flat if panel.get_visible()]
    np.testing.assert_array_equal(shown, [points[:, pair] for pair in ([0, 1], [0, 2], [1, 2])])
    with pytest.raises(mi.InvalidInput, match="at least 2 terms"):
        mi.expand(E, 12, support=(7, 17), x=X, terms=1).plot("hull")


def test_an_approximation_shows_the_least_median_and_largest_value(basis):
    grid = basis.approximation(X).plot()
    for panel, x in zip(grid[0], np.sort(X)[[0, 25, -1]], strict=True):
        means, exact = curve(panel, "exact")
        assert exact == pytest.approx(stats.expon.pdf(x, scale=means))


def test_terms_are_drawn_against_the_length_of_the_support():
    terms = mi.effective_terms(E, 12, supports=[(11, 13), (2, 102)], x=X)
    np.testing.assert_allclose(curve(terms.plot(), "log-lik"), [[2, 100], terms.by_likelihood])


def test_the_example_draws_the_papers_figures():
    script = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "marriott_figures.py"))
    assert len(script["FIGURES"]) == 8
    for draw in script["FIGURES"].values():
        axes, _ = draw()
        assert all(panel.has_data() for panel in np.ravel(axes))
