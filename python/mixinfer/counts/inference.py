"""Intervals, regions and tests for a fit."""

from __future__ import annotations

from mixinfer.counts.hypothesis import Test

__all__ = ["Test"]


class Inference:
    """The methods of `Fit` that give intervals and tests."""
