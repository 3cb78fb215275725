"""Examples drawn from known models."""

from __future__ import annotations

import numpy as np

from mixinfer.counts.mixtures import MultinomialMixture
from mixinfer.counts.overdispersed import DirichletMultinomialMixture
from mixinfer.counts.table import Counts
from mixinfer.means.families import Exponential
from mixinfer.means.sample import Sample


def survey(*, seed: int = 0) -> Counts:
    """The answers of 25 people in each of 200 districts: a mixture of three multinomials."""
    probs = [(0.55, 0.25, 0.15, 0.05), (0.20, 0.50, 0.20, 0.10), (0.10, 0.15, 0.35, 0.40)]
    return Counts(
        MultinomialMixture(probs, (0.5, 0.3, 0.2)).sample(200, 25, seed=seed),
        categories=("car", "bus", "bicycle", "foot"),
        labels=(f"district {number}" for number in range(1, 201)),
        source="The survey example: simulated journeys to work, from three sorts of district.",
    )


def microbiome(*, seed: int = 0) -> Counts:
    """Reads of 130 taxa in 240 samples: a mixture of three Dirichlet-multinomials."""
    taxa, samples = np.arange(130), np.arange(240)
    # Abundance falls as a power of rank, and each community favours different taxa.
    abundance = (taxa + 2.0) ** -1.7 * np.exp(0.8 * np.sin(np.outer((1, 2.3, 3.9), taxa + 1)))
    probs = abundance / abundance.sum(axis=1, keepdims=True)
    model = DirichletMultinomialMixture(probs, (0.12, 0.16, 0.2), (0.5, 0.3, 0.2))
    depths = 500 + samples * 997 % 2500
    return Counts(
        model.sample(len(samples), depths, seed=seed),
        categories=(f"taxon_{number + 1:03}" for number in taxa),
        labels=(f"sample_{number + 1:03}" for number in samples),
        source="The microbiome example: simulated reads from three communities.",
    )


def lifetimes(*, seed: int = 0) -> Sample:
    """50 exponential lifetimes whose mean is 2 or 20 with equal chance, so 11 overall."""
    return Sample(
        Exponential().mixed((2, 20)).sample(50, seed=seed),
        name="time",
        source="The lifetimes example: simulated, with means 2 and 20 in equal shares.",
    )
