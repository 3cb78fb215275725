"""Example data: small published tables, and simulated ones.

A table for a count model comes as `Counts`, and observations for `infer_mean` as a `Sample`.
"""

from mixinfer.datasets.published import (
    aircondit,
    alleles,
    betablocker,
    leukaemia,
    machinists,
    rat_litters,
    saxony,
)
from mixinfer.datasets.simulated import lifetimes, microbiome, survey

COUNTS = {f.__name__: f for f in (saxony, rat_litters, betablocker, alleles, survey, microbiome)}
SAMPLES = {f.__name__: f for f in (aircondit, leukaemia, machinists, lifetimes)}

__all__ = [
    "COUNTS",
    "SAMPLES",
    "aircondit",
    "alleles",
    "betablocker",
    "leukaemia",
    "lifetimes",
    "machinists",
    "microbiome",
    "rat_litters",
    "saxony",
    "survey",
]
