"""Intervals, regions and tests for a fit."""

from __future__ import annotations

__all__: list[str] = []


class Inference:
    """The methods of `Fit` that give intervals and tests."""
