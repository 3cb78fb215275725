"""Simulation studies, and fits of many data sets. `mixinfer.study` is the function."""

from mixinfer.study.batch import Fits, fit_many
from mixinfer.study.grid import StudyGrid
from mixinfer.study.result import Study
from mixinfer.study.run import study

__all__ = ["Fits", "Study", "StudyGrid", "fit_many", "study"]
