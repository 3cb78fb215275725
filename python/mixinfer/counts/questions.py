"""What users ask of a fit: does it fit, and what sets its groups apart."""

from __future__ import annotations

__all__: list[str] = []


class Questions:
    """The methods of `Fit` that judge it."""
