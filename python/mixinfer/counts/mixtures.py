"""Mixtures of multinomials and of binomials."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from mixinfer._core import InvalidInput
from mixinfer._values import Floats, floats
from mixinfer.counts.model import Model

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class MultinomialMixture(Model):
    """Each cluster belongs to one component, and is multinomial with that component's `probs`.

    `probs` has a row for each component and a column for each category.
    """

    name = kind = "multinomial-mixture"
    title = "Multinomial mixture"

    def __init__(
        self, probs: ArrayLike, weights: ArrayLike, *, categories: Iterable[object] | None = None
    ) -> None:
        self._build([floats(probs, "probs", 2)], floats(weights, "weights"), categories)


class BinomialMixture(Model):
    """The mixture for two categories. `probs` holds each component's probability of success.

    Its counts have two columns, successes and failures, as `Counts.from_successes` makes them.
    """

    name = "binomial-mixture"
    kind = "multinomial-mixture"
    title = "Binomial mixture"

    def __init__(
        self, probs: ArrayLike, weights: ArrayLike, *, categories: Iterable[object] | None = None
    ) -> None:
        success = floats(probs, "probs")
        for index, value in enumerate(success):
            if not 0 <= value <= 1:
                raise InvalidInput(f"probs[{index}] must lie between 0 and 1; got {value}")
        both = np.column_stack([success, 1 - success])
        self._build([both], floats(weights, "weights"), categories)

    @classmethod
    def _require_categories(cls, count: int) -> None:
        if count != 2:
            raise InvalidInput(
                f"a binomial mixture needs 2 columns, successes and failures; got {count}. "
                "For more, use MultinomialMixture"
            )

    def _shape_field(self, name: str, field: Floats) -> Any:
        shaped = super()._shape_field(name, field)
        return shaped[:, 0] if name == "probs" else shaped
