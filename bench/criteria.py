"""How often each criterion finds the true model: the table in docs/choosing.md.

python -m bench.criteria [SAMPLES [CRITERION ...]]
"""

from __future__ import annotations

import sys
from collections.abc import Sequence

import numpy as np

import mixinfer as mi
from mixinfer._values import Floats, Integers

CRITERIA = ("bic", "icl", "aic", "laplace", "held-out", "bootstrap")


def related_groups(groups: int, categories: int, spread: float) -> Floats:
    """Probabilities that scatter about a shared, uneven base, as abundances do."""
    rng = np.random.default_rng(groups * categories)
    logs = 1.5 * rng.normal(size=categories) + spread * rng.normal(size=(groups, categories))
    probs: Floats = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    return probs


THREE_BINOMIALS = mi.BinomialMixture([1 / 7, 1 / 3, 2 / 3], [1 / 6, 2 / 6, 3 / 6])

# The truth, the number of clusters, and the trials in each.
DESIGNS: dict[str, tuple[mi.Model, int, int]] = {
    "multinomial": (mi.MultinomialMixture([[0.4, 0.3, 0.2, 0.1]], [1]), 200, 20),
    "3 binomials, small clusters": (THREE_BINOMIALS, 500, 20),
    "3 binomials, large clusters": (THREE_BINOMIALS, 100, 50),
    "3 multinomials": (mi.MultinomialMixture(related_groups(3, 12, 0.6), [0.5, 0.3, 0.2]), 150, 50),
    "beta-binomial": (mi.DirichletMultinomial([0.3, 0.7], 0.4), 100, 30),
    "Dirichlet, slight": (mi.DirichletMultinomial([0.4, 0.3, 0.2, 0.1], 0.03), 60, 1000),
    "Dirichlet, few huge clusters": (mi.DirichletMultinomial([0.5, 0.3, 0.2], 0.2), 20, 10_000),
    "random-clumped": (mi.RandomClumped([0.4, 0.3, 0.2, 0.1], 0.4), 100, 15),
    "2 Dirichlets": (
        mi.DirichletMultinomialMixture(related_groups(2, 5, 0.8), [0.15, 0.2], [0.6, 0.4]),
        100,
        100,
    ),
    "3 Dirichlets, many categories": (
        mi.DirichletMultinomialMixture(related_groups(3, 30, 0.4), [0.12] * 3, [0.4, 0.3, 0.3]),
        120,
        300,
    ),
}


def finds_truth(truth: mi.Model, counts: Integers, criterion: str) -> bool:
    choice = mi.select(
        None, counts, criterion=criterion, folds=5, replications=19, effort=0.1, threads=1
    )
    found = choice.best.model
    return (found.kind, found.n_components) == (truth.kind, truth.n_components)


def main(samples: int, criteria: Sequence[str]) -> None:
    def row(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    row("truth", "categories", "clusters", "trials", *criteria)
    row(*["---"] * (4 + len(criteria)))
    found = np.zeros((len(DESIGNS), len(criteria)))
    for shares, (name, (truth, n, trials)) in zip(found, DESIGNS.items(), strict=True):
        tables = [truth.sample(n, trials, seed=seed) for seed in range(samples)]
        for c, criterion in enumerate(criteria):
            shares[c] = np.mean([finds_truth(truth, table, criterion) for table in tables])
        row(name, truth.n_categories, n, f"{trials:,}", *(f"{share:.0%}" for share in shares))
    row("**mean**", "", "", "", *(f"**{share:.0%}**" for share in found.mean(axis=0)))
    row("worst", "", "", "", *(f"{share:.0%}" for share in found.min(axis=0)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 25, sys.argv[2:] or CRITERIA)
