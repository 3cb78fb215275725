"""The coverage of regions and intervals, and the power that a plan promises."""

from functools import cache

import numpy as np
import pytest

import mixinfer as mi
from inference_reference import POSTER, TRUTHS

pytestmark = pytest.mark.statistical

# By (m, n): T, T̃ and the likelihood ratio, from 4,000 samples each fitted by independent EM.
TABLE = {
    (20, 100): (0.824, 0.366, 0.950),
    (20, 500): (0.911, 0.370, 0.948),
    (50, 100): (0.918, 0.804, 0.942),
    (50, 500): (0.942, 0.835, 0.949),
    (100, 500): (0.946, 0.928, 0.948),
}
CELLS = [(m, n, name) for m, n in TABLE for name in ("p0", "p1", "p2", "w0", "w1", "w2")]
LOOSE = (20, 100, "w1")


@pytest.mark.parametrize(("m", "n"), TABLE)
def test_regions_match_the_table(m, n):
    study = mi.study(POSTER, n=n, trials=m, replications=100_000, summary_only=True)
    found, table = np.array(list(study.coverage().values())), np.array(TABLE[m, n])
    print(f"m = {m}, n = {n}: {found.round(3)}, {study.failures} failed")
    assert np.all(np.abs(found - table) < 3.3 * np.sqrt(found * (1 - found) / 4000))


@cache
def default_coverage(m, n):
    design = {"statistics": [], "intervals": ["auto", "wald"], "replications": 10_000}
    study = mi.study(POSTER, n=n, trials=m, **design)
    # θ leaves out the last weight, which comes first when the components are reversed.
    reverse = mi.BinomialMixture(POSTER.probs[::-1], POSTER.weights[::-1])
    last = mi.study(reverse, n=n, trials=m, **design)
    shares = {
        k: np.append(v, last.interval_coverage[k][3]) for k, v in study.interval_coverage.items()
    }
    print(f"m = {m}, n = {n}:", *(f"{k} {v.round(3)}" for k, v in shares.items()))
    return dict(zip((name for *_, name in CELLS), shares["auto"], strict=False))


@pytest.mark.parametrize(("m", "n", "parameter"), CELLS)
def test_default_intervals_cover_at_least_93(m, n, parameter):
    assert default_coverage(m, n)[parameter] >= 0.93


@pytest.mark.parametrize(("m", "n", "parameter"), CELLS)
def test_default_intervals_cover_at_most_97(m, n, parameter, request):
    if (m, n, parameter) == LOOSE:
        reason = "the data barely bound this weight, so its likelihood ratio is below χ²"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    assert default_coverage(m, n)[parameter] <= 0.97


@pytest.mark.parametrize("name", TRUTHS)
def test_every_model_keeps_its_level(name):
    design = {"statistics": ["likelihood-ratio", "score"], "intervals": True}
    study = mi.study(TRUTHS[name], n=150, trials=12, replications=4000, **design)
    shares = np.array([*study.coverage().values(), *study.interval_coverage["auto"]])
    print(name, shares.round(3))
    assert study.failures < 40
    assert np.all(np.abs(shares - 0.95) < 0.02)


@pytest.mark.parametrize("name", TRUTHS)
def test_a_plan_gives_its_power_and_standard_errors(name):
    truth = TRUTHS[name]
    null = truth.with_theta(truth.theta * 0.98)
    plan = mi.plan(truth, trials=12, null=null, power=0.8)
    study = mi.study(truth, n=plan.n, trials=12, null=null, statistics=["wald"], replications=4000)
    assert study.power()["wald"] == pytest.approx(0.8, abs=0.025)
    assert study.rmse[0] == pytest.approx(np.ravel(plan.stderr.probs)[0], rel=0.04)
