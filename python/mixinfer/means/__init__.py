"""A mean under unknown mixing."""

from mixinfer.means.expansion import Expansion, effective_terms, expand
from mixinfer.means.families import (
    Binomial,
    Exponential,
    Family,
    Gamma,
    NegativeBinomial,
    Normal,
    Poisson,
)
from mixinfer.means.inference import MeanInference, infer_mean
from mixinfer.means.local import LocalMixture
from mixinfer.means.mixing import MixingDistribution, mixing_weights
from mixinfer.means.sample import Sample

__all__ = [
    "Binomial",
    "Expansion",
    "Exponential",
    "Family",
    "Gamma",
    "LocalMixture",
    "MeanInference",
    "MixingDistribution",
    "NegativeBinomial",
    "Normal",
    "Poisson",
    "Sample",
    "effective_terms",
    "expand",
    "infer_mean",
    "mixing_weights",
]
