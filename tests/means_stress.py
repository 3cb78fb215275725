"""Seeded random problems for `infer_mean`, degenerate ones included, and checks of its answers."""

import numpy as np

import mixinfer as mi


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
    from scipy import stats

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


def check(seed):
    """Fails on a wrong or unconverged answer; returns whether there was one, not a refusal."""
    from scipy.special import logsumexp

    x, family, options = problem(seed)
    try:
        answer = mi.infer_mean(x, family, threads=1, **options)
    except mi.InvalidInput:
        return False
    low, high = answer.interval
    assert answer.support[0] <= low <= answer.estimate <= high <= answer.support[1]
    assert np.isfinite([answer.loglik, answer.unmixed.loglik, *answer.unmixed.interval]).all()
    assert answer.unmixed.interval[0] <= answer.unmixed.estimate <= answer.unmixed.interval[1]
    assert "nan" not in str(answer)

    counts = options.get("frequencies", np.ones(x.size))
    seen = counts > 0
    mixing = answer.mixing
    rivals = np.clip((x / options.get("exposure", 1))[:20], mixing.means[0], answer.support[1])
    terms = log_likelihoods(x, family, np.r_[mixing.means, rivals], **options)[seen]
    fitted = logsumexp(terms[:, : mixing.means.size], b=mixing.weights, axis=1)
    # SciPy's own rounding grows with the size of a count.
    rounding = 1e-6 + 1e-9 * counts.sum() + 1e-13 * family.discrete * (counts @ x)
    assert abs(counts[seen] @ fitted - answer.loglik) < rounding
    # Moving weight to another mean must gain next to nothing.
    ratios = np.exp(terms - fitted[:, None]) - 1
    slopes, curvatures = counts[seen] @ ratios, counts[seen] @ ratios**2
    shares = np.clip(slopes / np.maximum(curvatures, 1e-300), 0, 0.5)
    assert (counts[seen] @ np.log1p(shares * ratios)).max() < 5e-3 + rounding
    return True
