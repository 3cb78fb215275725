"""How each kind of result is laid out on the command line."""

from __future__ import annotations

from typing import Any

import numpy as np

import mixinfer as mi
from mixinfer.cli.outputs import Answer


def membership_table(fit: mi.Fit, counts: mi.Counts | None = None) -> mi.Table:
    """Of `counts`, or of the fit's own data. Rows without names are counted from 1."""
    memberships = fit.predict_proba(counts)
    labels = (fit.counts if counts is None else counts).labels
    return mi.Table(
        {
            "row": labels or np.arange(1, len(memberships) + 1),
            "component": memberships.argmax(axis=1),
            **{f"p{component}": column for component, column in enumerate(memberships.T)},
        }
    )


def answer_for(result: Any) -> Answer:
    answer = Answer(result)
    fit = getattr(result, "best", result)
    if isinstance(fit, mi.Fit):
        answer.tables["memberships"] = lambda: membership_table(fit)
    if hasattr(result, "table"):
        answer.tables["table"] = result.table
    elif isinstance(result, mi.MeanInference):
        answer.tables["table"] = lambda: result.profile().table()
    return answer
