"""Models for tables of counts."""

from mixinfer.counts import inference, overdispersed, questions
from mixinfer.counts.fit import Fit
from mixinfer.counts.inference import *  # noqa: F403
from mixinfer.counts.information import Information, trace_distance
from mixinfer.counts.mixtures import BinomialMixture, MultinomialMixture
from mixinfer.counts.model import MODELS, Model
from mixinfer.counts.overdispersed import *  # noqa: F403
from mixinfer.counts.questions import *  # noqa: F403
from mixinfer.counts.table import Counts

__all__ = [
    "MODELS",
    "BinomialMixture",
    "Counts",
    "Fit",
    "Information",
    "Model",
    "MultinomialMixture",
    "trace_distance",
]
__all__ += inference.__all__
__all__ += overdispersed.__all__
__all__ += questions.__all__
