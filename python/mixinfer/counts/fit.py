"""A fitted count model."""

from __future__ import annotations

from typing import Any

from mixinfer.counts.estimate import Estimate
from mixinfer.counts.inference import Inference
from mixinfer.counts.questions import Questions
from mixinfer.counts.summary import fit_figures, fit_summary, parameter_table
from mixinfer.report import Summary, Table


class Fit(Inference, Questions, Estimate):
    """A maximum-likelihood fit. Components are ordered by falling weight and counted from 0.

    Standard errors are computed on first use, from the exact information where the model has one.
    """

    def table(self) -> Table:
        """Every parameter with its standard error."""
        return parameter_table(self)

    def summary(self) -> Summary:
        return fit_summary(self)

    def to_dict(self) -> dict[str, Any]:
        return fit_figures(self)

    def __repr__(self) -> str:
        size = self.model.n_components
        components = f", {size} component{'s' * (size != 1)}" if self.model.is_mixture else ""
        return f"<Fit: {self.model.name}{components}, log-likelihood {self.loglik:.4f}>"
