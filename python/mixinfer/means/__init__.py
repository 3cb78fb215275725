"""A mean under unknown mixing."""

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
from mixinfer.means.mixing import MixingDistribution, mixing_weights

__all__ = [
    "Binomial",
    "Exponential",
    "Family",
    "Gamma",
    "MeanInference",
    "MixingDistribution",
    "NegativeBinomial",
    "Normal",
    "Poisson",
    "infer_mean",
    "mixing_weights",
]
