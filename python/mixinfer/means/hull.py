"""The soft boundary of an expansion. Facets and triangulations come from SciPy's Qhull."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mixinfer import _core
from mixinfer._values import Floats, Integers, Value, floats

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_MOST_DIMENSIONS = 6


def triangulate(points: Floats) -> Integers:
    """Rows of indices of points: the cones from the first to each facet of their hull.

    They are far fewer than Delaunay's simplices. Many points lie in one plane, which Qhull's joggle
    resolves.
    """
    from scipy.spatial import ConvexHull

    facets = ConvexHull(points, qhull_options="QJ").simplices
    return np.pad(facets, ((0, 0), (1, 0))).astype(np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Hull(Value):
    """The convex hull of `points`: the coefficients of the extreme mixings, one in each row."""

    points: Floats

    @cached_property
    def _native(self) -> _core.Hull:
        return _core.Hull(self.points)

    def contains(self, coefficients: ArrayLike) -> bool:
        """Whether some mixing on the grid has these coefficients. It serves in any dimension."""
        return self._native.contains(floats(coefficients, "coefficients"))

    __contains__ = contains

    def vertices(self) -> Floats:
        """Those of the points that are corners."""
        from scipy.spatial import ConvexHull

        spread = self._native.whitened[:, : max(1, self._native.rank)]
        if spread.shape[1] > _MOST_DIMENSIONS:
            raise _core.LimitExceeded(
                f"a hull of over {_MOST_DIMENSIONS} terms has too many facets to list its corners"
            )
        if spread.shape[1] == 1:
            return self.points[[spread.argmin(), spread.argmax()]]
        corners: Floats = self.points[ConvexHull(spread, qhull_options="QJ").vertices]
        return corners

    def __repr__(self) -> str:
        return "<Hull of {:,} points in {} dimensions>".format(*self.points.shape)
