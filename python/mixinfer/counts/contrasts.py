"""What sets the components of a mixture apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mixinfer import _core
from mixinfer._execution import Running
from mixinfer._values import Floats, Integers, Result, real, whole_number
from mixinfer.counts.estimate import Estimate
from mixinfer.report import Summary, Table

_MOST_NAMED = 3


@dataclass(frozen=True, eq=False, repr=False)
class Contrasts(Result):
    """An entry for each component and listed category, with the largest differences first.

    `inside` is the category's probability in the component, and `outside` its weighted mean in the
    others. `low` and `high` bound their `difference` at `level`, one entry at a time. `clear` marks
    the differences that stand out after correcting for every category and component.
    """

    level: float
    weights: Floats
    component: Integers
    category: tuple[str, ...]
    inside: Floats
    outside: Floats
    difference: Floats
    stderr: Floats
    low: Floats
    high: Floats
    clear: tuple[bool, ...]

    def table(self) -> Table:
        names = "component category inside outside difference stderr low high clear"
        return Table({name: getattr(self, name) for name in names.split()})

    def _in_words(self, component: int) -> str:
        rows = np.flatnonzero((self.component == component) & np.array(self.clear))
        parts = []
        for word, sign in ("more", 1), ("less", -1):
            named = [self.category[i] for i in rows if sign * self.difference[i] > 0]
            parts += [f"{word} {', '.join(named[:_MOST_NAMED])}"] * bool(named)
        traits = f"has {' and '.join(parts)}" if parts else "differs clearly in no listed category"
        return f"Component {component} ({self.weights[component]:.1%} of clusters) {traits}."

    def summary(self) -> Summary:
        facts = {
            "Difference": "a category's probability inside a component, less that outside it",
            "Intervals": f"{100 * self.level:g}%, one at a time",
            "Clear": "stands out after correcting for every category and component",
        }
        notes = [self._in_words(component) for component in range(len(self.weights))]
        return Summary("What sets the groups apart", facts, [self.table()], notes)

    def to_dict(self) -> dict[str, Any]:
        return {"level": self.level, "contrasts": self.table().records()}

    def __repr__(self) -> str:
        return f"<Contrasts: {sum(self.clear)} clear among {len(self.clear)} listed>"


def contrasts(fit: Estimate, top: int | None, level: float) -> Contrasts:
    most = fit.model.n_categories if top is None else whole_number(top, "top", 1)
    level = real(level, "level")
    information = fit.information()._handle
    with Running() as execution:
        found = _core.contrasts(fit._handle, information, most, level, execution)
    names = fit.model.category_names
    figures = [(c.inside, c.outside, c.difference, c.stderr, *c.interval) for c in found]
    inside, outside, difference, stderr, low, high = np.array(figures).T.copy()
    return Contrasts(
        level=level,
        weights=fit.model.weights,
        component=np.array([contrast.component for contrast in found]),
        category=tuple(names[contrast.category] for contrast in found),
        inside=inside,
        outside=outside,
        difference=difference,
        stderr=stderr,
        low=low,
        high=high,
        clear=tuple(contrast.clear for contrast in found),
    )
