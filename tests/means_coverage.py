"""The coverage of 95% intervals for a mean. As a script it prints the tables of docs/means.md."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special, stats

import mixinfer as mi
from means_stress import draw

SAMPLES = 4000
RESAMPLES = 999
CENSORED_SHARE = 0.3


@dataclass(frozen=True)
class Mixing:
    name: str
    mean: float
    draw: Callable


def only(mean):
    return Mixing(f"{mean:g}, unmixed", mean, lambda _, size: np.full(size, float(mean)))


def two(usual, other, share):
    return Mixing(
        f"{usual:g}, or {other:g} for {share:.0%}",
        usual + share * (other - usual),
        lambda rng, size: np.where(rng.random(size) < share, float(other), usual),
    )


def smooth(name, law):
    return Mixing(name, law.mean(), lambda rng, size: law.rvs(size, random_state=rng))


@dataclass(frozen=True)
class Population:
    family: mi.Family
    mixing: Mixing
    #: "random" for exponential times of censoring, "fixed" for a study that ends at one time.
    censoring: str = ""

    def __str__(self):
        censoring = f"; {self.censoring} censoring" if self.censoring else ""
        return f"{self.family.name}: {self.mixing.name}{censoring}"

    def _values(self, rng, size):
        return draw(rng, self.family, self.mixing.draw(rng, size)).astype(float)

    @cached_property
    def _censoring_time(self):
        x = self._values(np.random.default_rng(0), 200_000)
        if self.censoring == "fixed":
            return np.quantile(x, 1 - CENSORED_SHARE)
        return optimize.brentq(lambda t: np.exp(-x / t).mean() - (1 - CENSORED_SHARE), 1e-3, 1e4)

    def samples(self, rng, shape):
        """Values before censoring, one sample in each row, and their times of censoring."""
        x = self._values(rng, np.prod(shape)).reshape(shape)
        if not self.censoring:
            return x, np.full(shape, np.inf)
        scale = rng.exponential(size=shape) if self.censoring == "random" else np.ones(shape)
        return x, self._censoring_time * scale


E, P = mi.Exponential(), mi.Poisson()
G, N, B, NB = mi.Gamma(3), mi.Normal(1), mi.Binomial(20), mi.NegativeBinomial(2)

STANDARD = [
    Population(E, only(1)),
    Population(E, two(2, 20, 0.5)),
    Population(E, smooth("lognormal, σ = 0.8", stats.lognorm(0.8))),
    Population(E, two(1, 10, 0.05)),
    Population(P, only(3)),
    Population(P, smooth("gamma, shape 0.7, scale 5", stats.gamma(0.7, scale=5))),
    Population(P, two(2, 16, 0.05)),
    Population(P, two(4, 0, 0.6)),
]
OTHER_FAMILIES = [
    Population(G, only(1)),
    Population(G, two(1, 6, 0.05)),
    Population(N, only(0)),
    Population(N, two(0, 6, 0.05)),
    Population(B, only(4)),
    Population(B, two(2, 12, 0.05)),
    Population(NB, only(3)),
    Population(NB, two(2, 16, 0.05)),
]
CENSORED = [Population(E, p.mixing, kind) for kind in ("random", "fixed") for p in STANDARD[:4]]
# No default was chosen with these in view. Keep it so: they are the only fair test of one.
HELD_OUT = [
    Population(E, smooth("inverse gamma, shape 3", stats.invgamma(3))),
    Population(E, two(1, 6, 0.1)),
    Population(E, two(1, 15, 0.02)),
    Population(P, smooth("lognormal, σ = 1", stats.lognorm(1, scale=2))),
    Population(P, two(0.5, 6, 0.04)),
    Population(mi.Gamma(2), smooth("Pareto, index 3", stats.pareto(3))),
    Population(N, smooth("exponential, mean 2", stats.expon(scale=2))),
    Population(mi.Binomial(10), smooth("10 × beta(0.3, 3)", stats.beta(0.3, 3, scale=10))),
    Population(mi.NegativeBinomial(5), smooth("Weibull, shape 0.7", stats.weibull_min(0.7, 0, 4))),
]

# Each table's populations and sizes of sample.
TABLES = {
    "standard": (STANDARD, (30, 100)),
    "small and large": (STANDARD, (10, 1000)),
    "other families": (OTHER_FAMILIES, (30, 100)),
    "censored": (CENSORED, (30, 100)),
    "held out": (HELD_OUT, (30, 100)),
}


def student(x):
    n = x.shape[1]
    reach = stats.t.ppf(0.975, n - 1) * x.std(axis=1, ddof=1) / np.sqrt(n)
    return x.mean(axis=1)[:, None] + np.outer(reach, [-1, 1])


def _quantiles(rows, shares):
    places = np.round(np.nan_to_num(shares, nan=0.5) * (rows.shape[1] + 1) - 1).astype(int)
    return np.take_along_axis(np.sort(rows), places.clip(0, rows.shape[1] - 1), axis=1)


def bootstraps(x, rng, resamples=RESAMPLES):
    """The BCa and bootstrap-t intervals of each row. The rows share their resampling weights."""
    n = x.shape[1]
    mean = x.mean(axis=1, keepdims=True)
    centred = x - mean
    weights = rng.multinomial(n, np.full(n, 1 / n), resamples).T / n
    shifts = (centred @ weights).round(12)
    variances = (centred**2 @ weights - shifts**2).clip(1e-100)
    tails = np.array([[0.025, 0.975]])
    with np.errstate(all="ignore"):
        bias = special.ndtri((1 - np.sign(shifts).mean(axis=1, keepdims=True)) / 2)
        acceleration = (centred**3).sum(axis=1) / (6 * (centred**2).sum(axis=1) ** 1.5)
        z = bias + special.ndtri(tails)
        shares = special.ndtr(bias + z / (1 - acceleration[:, None] * z))
    pivots = _quantiles(shifts / np.sqrt(variances), 1 - tails)
    return mean + _quantiles(shifts, shares), mean - pivots * x.std(axis=1, keepdims=True)


def simulate(population, n):
    """Each method's coverage; under "width", the profile's median width over Student's."""
    rng = np.random.default_rng([zlib.crc32(str(population).encode()), n])
    x, limits = population.samples(rng, (SAMPLES, n))
    intervals = {name: np.full((SAMPLES, 2), np.nan) for name in ("profile", "unmixed")}
    for k, (values, limit) in enumerate(zip(x, limits, strict=True)):
        answer = mi.infer_mean(
            np.minimum(values, limit), population.family, censored=values > limit, threads=1
        )
        intervals["profile"][k], intervals["unmixed"][k] = answer.interval, answer.unmixed.interval
    if not population.censoring:
        intervals["Student's t"] = student(x)
        batches = [bootstraps(batch, rng) for batch in np.split(x, 10)]
        intervals["BCa"], intervals["bootstrap-t"] = np.concatenate(batches, axis=1)
    truth = population.mixing.mean
    found = {
        name: np.mean((i[:, 0] <= truth) & (truth <= i[:, 1])) for name, i in intervals.items()
    }
    width = np.median(np.diff(intervals["profile"])) / np.median(np.diff(student(x)))
    return {"profile": found.pop("profile"), "width": width, **found}


def table(populations, sizes):
    """In Markdown, with an entry for each size in each cell."""
    found = [[simulate(population, n) for n in sizes] for population in populations]
    columns = list(found[0][0])
    cells = np.array([[[cell[c] for cell in row] for c in columns] for row in found])
    worst = np.where(np.array(columns)[:, None] == "width", cells.max(axis=0), cells.min(axis=0))
    lines = [["family: means", *columns], ["---"] * (len(columns) + 1)]
    for name, row in zip([*map(str, populations), "**worst**"], [*cells, worst], strict=True):
        texts = [
            " ".join(f"{v:.2f}" if c == "width" else f"{v:.3f}".removeprefix("0") for v in values)
            for c, values in zip(columns, row, strict=True)
        ]
        lines.append([name, *texts])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    for title, (populations, sizes) in TABLES.items():
        print(
            f"{title}, n = {sizes[0]} and {sizes[1]}\n\n{table(populations, sizes)}\n", flush=True
        )
