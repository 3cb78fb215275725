"""Seeded random problems for every count model, degenerate ones included, and their checks.

`python tests/counts_stress.py 60000` runs that many, and prints the seed of each that fails.
"""

import contextlib
import math
import re
import sys
import time
import traceback
from dataclasses import dataclass

import numpy as np
from scipy import sparse

import mixinfer as mi
from counts_reference import blocks, logpmf, rounding
from information_reference import scaled_error, stderr_error

CLASSES = [
    mi.BinomialMixture,
    mi.MultinomialMixture,
    mi.DirichletMultinomial,
    mi.RandomClumped,
    mi.DirichletMultinomialMixture,
]
METHODS = ["approximate-scoring", "exact-scoring", "one-step", "hybrid", "em"]
MOST_OUTCOMES = 3000


def _pick(rng, values, chances=None):
    chances = np.ones(len(values)) if chances is None else np.array(chances)
    return values[np.searchsorted(np.cumsum(chances), rng.uniform(0, chances.sum()))]


def _simplices(rng, rows, size):
    """Rows that sum to 1: even or lopsided, and at times with zeros or tiny entries."""
    values = rng.gamma(_pick(rng, [0.2, 1, 10]), size=(rows, size)) + 1e-300
    oddity = rng.integers(8)
    if oddity < 2:
        small = (rng.random(values.shape) < 0.3) & (values < values.max(1, keepdims=True))
        values[small] *= 10 ** rng.uniform(-30, -3) if oddity else 0
    return values / values.sum(1, keepdims=True)


def _rho(rng):
    near = 10 ** rng.uniform(-9, -1)
    return _pick(rng, [rng.random(), 0, 1, near, 1 - near], [12, 1, 1, 2, 2])


def random_model(rng, cls, components, categories):
    probs = _simplices(rng, components, categories)
    if rng.random() < 0.2:
        probs += (probs[0] - probs) * (1 - _pick(rng, [0, 1e-6, 1e-3, 0.1]))
        probs = np.maximum(probs, 0)
    weights = _simplices(rng, 1, components)[0]
    if cls is mi.BinomialMixture:
        return cls(np.minimum(probs[:, 0], 1), weights)
    if cls is mi.MultinomialMixture:
        return cls(probs, weights)
    if cls.is_mixture:
        return cls(probs, [_rho(rng) for _ in weights], weights)
    return cls(probs[0], _rho(rng))


def _trials(rng, rows):
    size = _pick(rng, [1, 2, 3, 6, 12, 30, 200, 10**4, 10**9], [2, 3, 3, 10, 10, 8, 3, 1, 1])
    if rng.random() < 0.6:
        return np.full(rows, size)
    return np.minimum(np.ceil(size * rng.lognormal(0, rng.uniform(0, 2), rows)), 2e9).astype(int)


def _spoil(rng, x):
    oddity = rng.integers(14)
    if oddity == 0:
        x[:] = x[0]
    elif oddity == 1:
        x[rng.random(len(x)) < 0.3] = 0
    elif oddity == 2:
        x[:, rng.integers(x.shape[1])] = 0
    elif oddity == 3:
        x[0] = 0
        x[0, rng.integers(x.shape[1])] = 10 ** rng.integers(7)


@dataclass
class Problem:
    truth: mi.Model
    trials: np.ndarray
    x: np.ndarray
    frequencies: np.ndarray
    counts: mi.Counts
    cls: type
    options: dict


def problem(seed):
    rng = np.random.default_rng(seed)
    cls = CLASSES[seed % len(CLASSES)]
    k = 2 if cls is mi.BinomialMixture else _pick(rng, [2, 3, 4, 7, 25], [10, 16, 10, 4, 1])
    source = cls if rng.random() < 0.7 else _pick(rng, CLASSES[1:])
    sizes = [1, 2, 3, 4, 6], [16, 64, 32, 4, 1]
    truth = random_model(rng, source, _pick(rng, *sizes) if source.is_mixture else 1, k)
    trials = _trials(rng, _pick(rng, [1, 2, 3, 8, 25, 100], [1, 1, 1, 5, 8, 2]))
    x = truth.sample(len(trials), trials, seed=seed, threads=1)
    _spoil(rng, x)

    frequencies = np.ones(len(x))
    if rng.random() < 0.15:
        frequencies = np.floor(rng.exponential(10 ** rng.uniform(0, 6), len(x)))
    counts = mi.Counts(sparse.csr_array(x) if rng.random() < 0.1 else x, frequencies)

    options = {"seed": seed, "threads": 1, "effort": 1 if rng.random() < 0.03 else 0.02}
    if cls.is_mixture:
        options["components"] = truth.n_components if rng.random() < 0.6 else _pick(rng, *sizes)
    if rng.random() < 0.2:
        options |= {"method": _pick(rng, METHODS), "max_iterations": 50}
    if rng.random() < 0.15:
        options["start"] = random_model(rng, cls, options.get("components", 1), k)
    return Problem(truth, trials, x, frequencies, counts, cls, options)


def check_probabilities(model, x):
    ours, theirs = model.logpmf(x), logpmf(model, x)[0]
    possible = np.isfinite(theirs)
    assert not np.isnan(ours).any(), "logpmf is NaN"
    assert (ours <= rounding(x)).all(), "a probability is above 1"
    slack = rounding(x) + 1e-13 * np.abs(theirs)
    assert (np.abs(ours[possible] - theirs[possible]) <= slack[possible]).all(), "logpmf is wrong"
    assert (ours[~possible] == -np.inf).all(), "an impossible row has a probability"
    assert np.allclose(model.memberships(x).sum(1), 1), "memberships do not sum to 1"
    assert not np.isnan(model.score(x[ours > -np.inf])).any(), "a score is NaN"


def check_score(model, x, rng):
    """Against a central difference, inside the parameter space."""
    room = min(model.parameters.min(), 1 / x.sum(1).max(initial=1))
    if room < 1e-3 or not model.theta.size:
        return
    step = 1e-4 * room * rng.uniform(-1, 1, model.theta.size)
    ends = [model.with_theta(model.theta + sign * step).parameters for sign in (1, -1)]
    above, below = logpmf(model, x, ends)
    slopes = model.score(x)
    change = np.abs(slopes) @ np.abs(step)
    slack = rounding(x) + 1e-5 * change + change**3
    assert (np.abs(slopes @ step - (above - below) / 2) <= slack).all(), "the score is wrong"


def check_sampling(model, trials, seed):
    rows = 400
    x = model.sample(rows, trials, seed=seed, threads=1)
    assert (x.sum(1) == trials).all(), "a sampled cluster has the wrong size"
    assert np.isfinite(model.logpmf(x)).all(), "a sampled cluster is impossible"
    # Bernstein's inequality, at a level of 1e-10.
    spread = np.sqrt(np.maximum(np.diag(model.cov(trials)), 0) * 48 / rows) + 16 * trials / rows
    assert (np.abs(x.mean(0) - model.mean(trials)) <= spread).all(), "the sample's mean is wrong"


def check_information(info):
    assert not np.isnan(info.matrix).any(), "the information is NaN"
    assert 0 <= info.error < np.inf, "the error is not a number"
    if info.identified:
        variances = np.diag(info.inverse())
        assert ((variances >= 0) & (variances < np.inf)).all(), "a variance is not a number"
        assert np.isfinite([info.logdet(), info.relative_error]).all()


def check_error_bound(model, trials, info):
    """Against enumeration, where that is quick. Monte Carlo reports a standard error."""
    k = model.n_categories
    if sum(math.comb(int(m) + k - 1, k - 1) for m in np.unique(trials)) > MOST_OUTCOMES:
        return
    exact = model.information(trials, method="enumerate", threads=1)
    check_information(exact)
    traces = (model.parameters > 0) & (model.parameters * trials.max() < 1e-12)
    if info.method in ("spectral", "monte-carlo") and traces.any():
        return  # These routes may hold such a probability at 0.
    # Outcomes too rare to be drawn can cost a sample more than its batches show.
    slack, unseen = (6, 1e-4) if info.method == "monte-carlo" else (1, 0)
    missed = scaled_error(model, trials, info.matrix, exact.matrix)
    assert missed <= slack * info.error + unseen + exact.error, (
        f"error is false: {info} {missed:.1e}"
    )
    if info.identified and exact.identified:
        claimed = slack * info.relative_error + unseen + exact.relative_error
        missed = stderr_error(info, exact)
        assert claimed > 0.1 or missed <= 1.2 * claimed, (
            f"relative_error is false: {info} {claimed:.1e} {missed:.1e}"
        )


def check_routes(model, trials, rng):
    check_information(model.information(trials, method="approximate"))
    if isinstance(model, mi.DirichletMultinomialMixture) and model.n_components > 1:
        return
    options = {}
    if "rho" not in model.fields and model.n_components <= 3:
        named = [{}, {"method": "spectral", "tol": 10 ** rng.uniform(-9, -2)}]
        options = _pick(rng, [*named, {"method": "monte-carlo", "tol": 0.05}], [8, 8, 1])
    with contextlib.suppress(mi.LimitExceeded if options else ()):
        info = model.information(trials, threads=1, **options)
        check_information(info)
        check_error_bound(model, trials, info)


def check_maximum(fit, x, frequencies, rng, *, local):
    """No small move towards or away from a corner of a block may raise the likelihood.

    A `local` maximum may hold a 0 that only the square of a move improves on.
    """
    model = fit.model
    steps = np.outer([1, -1], 10.0 ** np.arange(-8, -2))[..., None]
    rays = []
    entries = [(block, j) for block in blocks(model) for j in range(block.stop - block.start)]
    entries = [(block, j) for block, j in entries if not local or model.parameters[block][j] > 0]
    for index in rng.permutation(len(entries))[: 6 * fit.converged]:
        block, j = entries[index]
        values = np.tile(model.parameters, steps.shape)
        values[..., block] += steps * (np.eye(block.stop - block.start)[j] - values[..., block])
        rays += [ray[(ray >= 0).all(1)] for ray in values]
    heights = logpmf(model, x, np.vstack([model.parameters, *rays])) @ frequencies
    [here], *along = np.split(heights, np.cumsum([1, *map(len, rays)])[:-1])
    assert np.isfinite(here), "the data are impossible under the fit"
    slack = rounding(x) @ frequencies + 1e-13 * abs(here)
    assert abs(fit.loglik - here) <= slack, f"loglik is wrong: {fit.loglik} {here}"
    # What lies beyond a valley is another peak.
    reached = [ray[np.minimum.accumulate(ray) >= here - 1e-6 - slack] for ray in along]
    gain = np.concatenate([[here], *reached]).max() - here
    assert gain <= 1e-6 + slack, f"it is no maximum: a move gains {gain:.1e}"


def check_errors(fit):
    """Returns whether the fit is identified."""
    assert np.isfinite([fit.aic, fit.bic, fit.icl]).all(), "a criterion is not a number"
    try:
        info = fit.information(threads=1)
    except mi.NotIdentified:
        info = None
    assert not re.search(r"\bnan\b", str(fit.summary())), "the summary shows NaN"
    if info is None:
        return False
    check_information(info)
    for name, errors in vars(fit.stderr).items():
        errors, marked = np.asarray(errors), np.asarray(getattr(fit.on_boundary, name))
        assert marked[np.isnan(errors)].all(), "a standard error is NaN off the boundary"
        assert (errors[~marked] >= 0).all(), "a standard error is negative"
        assert np.isfinite(errors[~marked]).all(), "a standard error is infinite"
    return True


def check_inference(fit, null):
    ends = fit.conf_int(threads=1)
    for name, interval in ends.fields.items():
        low, high, estimate = interval[..., 0], interval[..., 1], fit.model.fields[name]
        assert ((low >= 0) & (low <= estimate + 1e-12)).all(), "an interval misses its estimate"
        assert ((high <= 1) & (high >= estimate - 1e-12)).all(), "an interval misses its estimate"
    for test in (fit.wald_test, fit.likelihood_ratio_test, fit.score_test):
        with contextlib.suppress(mi.NotIdentified, mi.InvalidInput):
            check_test(test(null, threads=1))


def check_test(test):
    assert 0 <= test.p_value <= 1, f"{test.name}: the p-value is {test.p_value}"
    assert not re.search(r"\bnan\b", str(test.summary())), f"{test.name}: the summary shows NaN"


def check_questions(fit, rng):
    with contextlib.suppress(mi.NotIdentified, mi.InvalidInput):
        question = rng.integers(3)
        if question == 0:
            check_test(fit.goodness_of_fit(replications=19, threads=1))
        elif question == 1:
            test = mi.overdispersion_test(fit.counts, threads=1)
            if "cannot show" not in test.verdict:
                check_test(test)
        else:
            chosen = mi.select(None, fit.counts, components=[1, 2], effort=0.02, threads=1)
            assert not re.search(r"\bnan\b", str(chosen.summary())), "the selection shows NaN"


def check(seed):
    """Fails on a wrong or unconverged answer; returns whether the fit had standard errors."""
    case, rng = problem(seed), np.random.default_rng([seed, 1])
    check_probabilities(case.truth, case.x)
    check_score(case.truth, case.x, rng)
    check_sampling(case.truth, case.trials[0], seed)
    check_routes(case.truth, case.trials, rng)

    seen = (case.frequencies > 0) & case.x.any(1)
    try:
        fit = case.cls.fit(case.counts, **case.options)
    except mi.InvalidInput:
        if seen.any():
            raise
        return False
    assert fit.converged or "method" in case.options, "the default did not converge"
    check_maximum(fit, case.x[seen], case.frequencies[seen], rng, local="start" in case.options)
    check_probabilities(fit.model, case.x)
    identified = check_errors(fit)
    if identified and fit.converged and rng.random() < 0.05:
        shape = fit.model.n_components, fit.model.n_categories
        check_inference(fit, random_model(rng, case.cls, *shape))
    if fit.converged and case.frequencies.sum() < 1e4 and rng.random() < 0.03:
        check_questions(fit, rng)
    return identified


def main(count, first=0):
    failures = identified = 0
    for seed in range(first, first + count):
        start = time.process_time()
        try:
            identified += check(seed)
        except Exception as error:
            failures += 1
            step = traceback.extract_tb(error.__traceback__)[2:3]
            print(seed, *(frame.name for frame in step), repr(error), flush=True)
        if (seconds := time.process_time() - start) > 2:
            print(seed, f"took {seconds:.0f} s", flush=True)
    print(f"{count} problems, {identified} with standard errors, {failures} failures")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
