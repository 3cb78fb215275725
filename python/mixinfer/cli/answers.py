"""How each kind of result is laid out on the command line."""

from __future__ import annotations

from typing import Any

import numpy as np

import mixinfer as mi
from mixinfer._values import Floats
from mixinfer.cli.outputs import Answer


def membership_table(memberships: Floats, counts: mi.Counts) -> mi.Table:
    """Rows without names are counted from 1."""
    return mi.Table(
        {
            "row": counts._labels or np.arange(1, len(memberships) + 1),
            "component": memberships.argmax(axis=1),
            **{f"p{component}": column for component, column in enumerate(memberships.T)},
        }
    )


def answer_for(result: Any) -> Answer:
    answer = Answer(result)
    fit = getattr(result, "best", result)
    if isinstance(fit, mi.Fit):
        answer.tables["memberships"] = lambda: membership_table(fit.memberships, fit.counts)
    if hasattr(result, "table"):
        answer.tables["table"] = result.table
    elif isinstance(result, mi.MeanInference):
        answer.tables["table"] = lambda: result.profile().table()
    return answer
