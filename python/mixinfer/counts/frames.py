"""Counts from a pandas or Polars data frame."""

from __future__ import annotations

from typing import Any


def is_frame(values: object) -> bool:
    return hasattr(values, "columns") and hasattr(values, "to_numpy")


def frame_values(frame: Any) -> tuple[Any, list[str] | None, list[str] | None]:
    """The frame's cells, the names of its columns and the names of its rows."""
    labels = [str(label) for label in frame.index] if hasattr(frame, "index") else None
    return frame.to_numpy(), [str(name) for name in frame.columns], labels
