"""Observed and expected frequencies of one category."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from mixinfer._values import Floats, Result
from mixinfer.report import Summary, Table


@dataclass(frozen=True, eq=False, repr=False)
class Histogram(Result):
    """How many clusters have each count of a category, and how many the model expects.

    Where clusters differ in size, `of_shares` is true and the bins hold the category's share of
    the trials. `edges` has one more entry than there are bins, and the two outer bins take in the
    model's tails. `by_component` splits `expected` into a row for each component. `draws` is 0
    where `expected` is exact, and otherwise the number of draws that estimated it.
    """

    category: str
    of_shares: bool
    edges: Floats
    observed: Floats
    expected: Floats
    by_component: Floats
    draws: int

    @property
    def centres(self) -> Floats:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def table(self) -> Table:
        low, high = self.edges[:-1], self.edges[1:]
        bins: dict[str, Any] = {"from": low, "to": high}
        if not self.of_shares:
            first, last = (low + 0.5).astype(int), (high - 0.5).astype(int)
            bins = {"count": first} if (first == last).all() else {"from": first, "to": last}
        columns = {**bins, "observed": self.observed, "expected": self.expected}
        return Table(columns, formats={"observed": ".10g", "expected": ".2f"})

    def summary(self) -> Summary:
        what = "share" if self.of_shares else "count"
        notes = [f"Expected frequencies are estimated from {self.draws:,} draws."]
        title = f"Clusters by their {what} of {self.category}"
        return Summary(title, tables=[self.table()], notes=notes if self.draws else ())

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in ("edges", "observed", "expected")}
        return {"category": self.category, "of_shares": self.of_shares, **arrays}

    def __repr__(self) -> str:
        return f"<Histogram: {self.category!r} in {len(self.observed)} bins>"
