"""Seeded random problems about a mean, degenerate ones included, and checks of their answers.

The main suite runs a slice. `python tests/means_stress.py` runs 40,000.
"""

import argparse
import signal
import sys
from collections import Counter

import numpy as np
from scipy import special, stats

import mixinfer as mi

# In standard deviations, the moves of an atom that must not raise the likelihood.
NUDGES = np.array([-0.1, -0.01, 0.01, 0.1])


def _family_and_centre(rng):
    kind = rng.integers(6)
    power = lambda low, high: 10 ** rng.uniform(low, high)  # noqa: E731
    if kind == 0:
        return mi.Exponential(), power(-9, 9)
    if kind == 1:
        return mi.Gamma(power(-1.3, 3)), power(-9, 9)
    if kind == 2:
        sd = power(-9, 9)
        return mi.Normal(sd), sd * rng.choice([-1, 1]) * power(-1, 3)
    if kind == 3:
        return mi.Poisson(), power(-2, 5)
    if kind == 4:
        return mi.NegativeBinomial(power(-1.5, 3)), power(-2, 5)
    trials = round(power(0, 3))
    return mi.Binomial(trials), trials * rng.beta(0.5, 0.5)


def _means(rng, centre, n):
    shape = rng.integers(5)
    if shape == 0:
        return np.full(n, centre)
    if shape == 1:
        return centre * rng.lognormal(0, rng.uniform(0, 2), n)
    if shape == 2:
        return centre * np.where(rng.random(n) < 0.05, 10 ** rng.uniform(0, 4), 1)
    if shape == 3:
        return centre * np.where(rng.random(n) < 0.6, 1e-6, 1)
    return centre * rng.choice(rng.uniform(0, 3, 3), n)


def draw(rng, family, means, exposure=1):
    """Observations by NumPy's samplers, which are independent of the library's."""
    scaled = means * exposure
    if isinstance(family, mi.Binomial):
        return rng.binomial(np.int64(family.trials * exposure), means / family.trials)
    if isinstance(family, mi.NegativeBinomial):
        return rng.poisson(scaled * rng.gamma(family.size, 1 / family.size, means.size))
    if isinstance(family, mi.Poisson):
        return rng.poisson(scaled)
    if isinstance(family, mi.Normal):
        return rng.normal(scaled, family.sd)
    shape = getattr(family, "shape", 1)
    return rng.gamma(shape, scaled / shape)


def problem(seed):
    """The values, the family and the keyword arguments of one call."""
    rng = np.random.default_rng(seed)
    family, centre = _family_and_centre(rng)
    n = rng.choice([2, 3, 5, 10, 30, 100, 400, 2000], p=[0.1, 0.1, 0.1, 0.2, 0.3, 0.15, 0.04, 0.01])
    options = {"level": rng.choice([0.95, 0.5, 0.999], p=[0.8, 0.1, 0.1])}
    if rng.random() < 0.25:
        exposure = rng.lognormal(0, rng.uniform(0, 2), n)
        options["exposure"] = np.ceil(exposure) if isinstance(family, mi.Binomial) else exposure
    means = np.clip(_means(rng, centre, n), *family.range)
    x = draw(rng, family, means, options.get("exposure", 1)).astype(float)
    oddity = rng.integers(12)
    if oddity == 0:
        x[:] = x.min()
    elif oddity == 1:
        x[rng.random(n) < 0.3] = 0
    elif oddity == 2:
        x = np.minimum(x, np.sort(x)[n // 2])
    if rng.random() < 0.2:
        options["censored"] = rng.random(n) < rng.uniform(0, 0.9)
    if rng.random() < 0.2:
        options["frequencies"] = np.floor(rng.exponential(10 ** rng.uniform(0, 6), n))
    if rng.random() < 0.25:
        rates = x / options.get("exposure", 1)
        reach = (np.ptp(rates) + abs(centre)) * 10 ** rng.uniform(-2, 5, 2)
        ends = np.median(rates) - reach[0], rates.mean() + reach[1]
        options["support"] = tuple(np.clip(ends, *family.range))
    return x, family, options


def log_likelihoods(x, family, means, *, exposure=1, censored=False, **_):
    """SciPy's log-likelihood of each row (down) at each mean (across)."""
    x, exposure, censored = (np.reshape(a, (-1, 1)) for a in (x, exposure, censored))
    scaled = exposure * means
    if isinstance(family, mi.Binomial):
        law, arguments = stats.binom, (np.round(family.trials * exposure), means / family.trials)
    elif isinstance(family, mi.NegativeBinomial):
        law, arguments = stats.nbinom, (family.size, family.size / (family.size + scaled))
    elif isinstance(family, mi.Poisson):
        law, arguments = stats.poisson, (scaled,)
    elif isinstance(family, mi.Normal):
        law, arguments = stats.norm, (scaled, family.sd)
    else:
        shape = getattr(family, "shape", 1)
        law, arguments = stats.gamma, (shape, 0, scaled / shape)
    with np.errstate(all="ignore"):
        exact = (law.logpmf if family.discrete else law.logpdf)(x, *arguments)
        if not censored.any():
            return exact
        return np.where(censored, law.logsf(x - family.discrete, *arguments), exact)


def check_answer(answer, x, options):
    family, (low, high) = answer.family, answer.interval
    assert answer.support[0] <= low <= answer.estimate <= high <= answer.support[1]
    assert np.isfinite([answer.loglik, answer.unmixed.loglik, *answer.unmixed.interval]).all()
    assert answer.unmixed.interval[0] <= answer.unmixed.estimate <= answer.unmixed.interval[1]

    seen = answer.data.counts > 0
    counts, mixing = answer.data.counts[seen], answer.mixing
    nudges = [np.sqrt(family.variance(mean)) * NUDGES + mean for mean in mixing.means[[0, -1]]]
    least = max(answer.support[0], min(mixing.means[0], answer.data.rates[seen].min()))
    rivals = np.clip(np.r_[answer.data.rates[:20], np.ravel(nudges)], least, answer.support[1])
    terms = log_likelihoods(x, family, np.r_[mixing.means, rivals], **options)[seen]
    fitted = special.logsumexp(terms[:, : mixing.means.size], b=mixing.weights, axis=1)
    assert abs(counts @ fitted - answer.loglik) < _rounding(answer)
    # Moving weight to another mean must gain next to nothing.
    ratios = np.exp(terms - fitted[:, None]) - 1
    shares = np.clip(counts @ ratios / np.maximum(counts @ ratios**2, 1e-300), 0, 0.5)
    assert (counts @ np.log1p(shares * ratios)).max() < 5e-3 + _rounding(answer)

    # The profile at a given mean is a different search from that for an end.
    for end in answer.interval:
        nudge = 1e-3 * (end - answer.estimate)
        within, beyond = answer.profile([end - nudge, end + nudge], threads=1).loglik
        assert within > answer.loglik - answer.cutoff - 0.01
        assert beyond < answer.loglik - answer.cutoff + 0.01 or nudge == 0


def _rounding(answer):
    """SciPy's own, which grows with the size of a count."""
    sizes = answer.data.counts @ answer.data.values
    return 1e-6 + 1e-9 * answer.n + 1e-13 * answer.family.discrete * sizes


def _profile(answer, _):
    found = answer.profile(threads=1)
    assert np.isfinite(found.loglik[1:-1]).all()
    assert found.loglik.max() <= answer.loglik + 1e-6
    # Near the end of the support both can be -1e30, where neighbouring doubles lie far apart.
    last_digits = 4 * np.finfo(float).eps * np.abs(found.unmixed_loglik)
    assert (found.loglik >= found.unmixed_loglik - last_digits - 0.01 - _rounding(answer)).all()
    return found


def _sensitivity(answer, _):
    found = answer.sensitivity(threads=1)
    assert (np.diff(found.loglik) > -0.01 - _rounding(answer)).all()
    return found


def _influence(answer, rng):
    method = "auto" if answer.data.values.size <= 10 and rng.random() < 0.5 else "derivative"
    found = answer.influence(method, threads=1)
    assert np.isfinite([found.estimate, found.low, found.high]).all()
    return found


def _survival(answer, _):
    found = answer.survival()
    for shares in (found.observed, found.mixed, found.unmixed):
        assert (np.diff([1, *shares, 0]) < 1e-9).all()
    return found


def _posterior(answer, rng):
    options = [{}, {"prior": "uniform", "terms": 2}, {"prior": "local"}][rng.choice([0, 0, 1, 2])]
    found = answer.posterior(effective_size=100, threads=1, **options)
    low, high = found.support or answer.family.range
    assert low <= found.draws.min() <= found.median <= found.draws.max() <= high
    assert found.effective_size >= 100
    assert np.isfinite([*found.curve.density, *found.unmixed.density, found.sd]).all()
    return found


def _plain(answer):
    return mi.Sample(answer.data.values, frequencies=answer.data.frequencies)


def _local_mixture(answer, rng):
    data, soft = _plain(answer), rng.random() < 0.7
    found = mi.LocalMixture.fit(data, answer.family, order=rng.integers(2, 6), soft_boundary=soft)
    assert found.model.inside_hard_boundary()
    assert not soft or found.model.inside_soft_boundary(found.support)
    unmixed = mi.infer_mean(data, answer.family, threads=1).unmixed.loglik
    assert unmixed - 1e-3 - _rounding(answer) <= found.loglik < np.inf
    return found


def _expansion(answer, rng):
    data, family = _plain(answer), answer.family
    mu = np.clip(np.average(data.values, weights=data.counts), *family.range)
    room = 0.9 * np.abs(np.subtract(family.range, mu))
    reach = np.minimum(np.sqrt(family.variance(mu)) * 10 ** rng.uniform(-2, 1), room)
    kernel = rng.choice(["data", "integral"], p=[0.8, 0.2])
    found = mi.expand(
        family,
        mu,
        support=mu + reach * [-1, 1],
        x=data,
        kernel=kernel,
        grid=20,
        spacing=rng.choice(["even", "stabilised"]),
    )
    assert (np.diff([*found.eigenvalues, 0]) <= 0).all()
    assert found.loglik_errors[found.terms] <= 0.01
    if kernel == "data":
        series = found.approximation(data.values)
        central = np.exp(family.logpdf(data.values, mu))
        seen = central > 1e-200
        roots = np.sqrt(central[seen, None])  # Squaring first would underflow.
        squares = ((series.exact - series.approximate)[seen] / roots) ** 2
        scale = data.counts[seen] @ (series.exact[seen] / roots) ** 2
        assert (
            data.counts[seen] @ squares <= 1.001 * found.error_bound() + 1e-20 * scale.max()
        ).all()
    if found.terms <= 8:
        assert found.coefficients(found.means[[0, -1]], reach[::-1] / reach.sum()) in found.hull()
    return found


# Each further question, and the share of problems that ask it.
QUESTIONS = {
    _profile: 0.1,
    _sensitivity: 0.2,
    _influence: 0.2,
    _survival: 0.2,
    _expansion: 0.23,
    _local_mixture: 0.05,
    _posterior: 0.02,
}


def check(seed):
    """Fails on a wrong or unconverged answer; returns the last step that was not refused."""
    x, family, options = problem(seed)
    rng = np.random.default_rng([seed, 1])
    question = rng.choice(list(QUESTIONS), p=list(QUESTIONS.values()))
    reached = "none"
    try:
        answer = mi.infer_mean(x, family, threads=1, **options)
        reached = "interval"
        check_answer(answer, x, options)
        assert "nan" not in f"{answer} {question(answer, rng)}".split()
    except mi.InvalidInput:
        return reached
    return question.__name__.lstrip("_")


def _time_out(*_):
    raise TimeoutError


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 40_000), metavar=("FROM", "TO"))
    parser.add_argument("--seconds", type=int, default=60, help="that count as a hang")
    args = parser.parse_args()
    signal.signal(signal.SIGPROF, _time_out)
    outcomes = Counter()
    for seed in range(*args.seeds):
        signal.setitimer(signal.ITIMER_PROF, args.seconds)
        try:
            outcomes[check(seed)] += 1
        except Exception as error:
            outcomes["failed"] += 1
            print(f"seed {seed}: {error!r}", flush=True)
    print(dict(outcomes))
    return outcomes["failed"] > 0


if __name__ == "__main__":
    sys.exit(main())
