"""Counts from a pandas or Polars data frame, by the rules that `read_counts` applies to a file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from mixinfer._core import InvalidInput

if TYPE_CHECKING:
    from mixinfer.io.counts import Reading


def is_frame(values: object) -> bool:
    classes = (cls for cls in type(values).__mro__ if cls.__name__ == "DataFrame")
    return any(cls.__module__.partition(".")[0] in ("pandas", "polars") for cls in classes)


def frame_reading(frame: Any, known: Iterable[str] = ()) -> Reading:
    """What the frame holds. `known` names columns that are surely categories."""
    from mixinfer.io.counts import Reading, read
    from mixinfer.io.doubts import DoubtfulColumn
    from mixinfer.io.roles import CountOptions

    if list(frame.columns) == list(range(frame.shape[1])):  # An array that nobody has named.
        source = "A data frame without column names."
        labels = [str(label) for label in frame.index]
        return Reading(frame.to_numpy(), source, labels=labels, is_checked=False)
    try:
        return read(frame, CountOptions(known=frozenset(known)))
    except DoubtfulColumn as doubt:
        raise InvalidInput(f"{doubt}\nas an argument of mixinfer.read_counts(frame, ...)") from None
