"""Signs, in a column's name or values, that it is something other than a category.

Names are compared as `words_of` gives them.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

_IDENTIFIERS = {"index", "sampleid", "otuid", "identifier", "rowid", "rownames", "unnamed 0", "obs"}
_UNITS = {"sample", "subject", "patient", "cluster", "row", "name", "label", "code", "litter"}
_COVARIATES = {
    *("group", "site", "center", "centre", "batch", "replicate", "rep", "plot", "block"),
    *("year", "month", "week", "date", "age", "sex", "gender", "dose", "zip", "postcode"),
    *("start", "end", "length"),
}
_FEATURES = {
    *("taxa", "taxon", "otu", "asv", "gene", "geneid", "genus", "species", "feature", "category")
}
_TOTALS = {"total", "totals", "sum", "size", "trials", "depth"}
_FREQUENCIES = {"freq", "frequency", "frequencies"}
_WEIGHTS = {"count", "counts", "weight", "weights", "wt"}

_ROWS_FOR_A_PATTERN = 8
_ROWS_THAT_SCREEN = 64


def is_identifier_name(words: str) -> bool:
    first, _, last = words.rpartition(" ")
    numbers_a_unit = first in _UNITS | _COVARIATES and last in {"no", "nr", "num", "number", "code"}
    return last == "id" or words in _IDENTIFIERS or numbers_a_unit


def is_covariate_name(words: str) -> bool:
    """Such a name may yet be a category's, as in a table of word counts."""
    return words in _UNITS or words in _COVARIATES


def is_feature_name(words: str) -> bool:
    return words.removesuffix(" id") in _FEATURES


def names_the_rows(words: str) -> bool:
    return is_identifier_name(words) or is_covariate_name(words) or is_feature_name(words)


def is_total_name(words: str) -> bool:
    parts = words.split()
    short = 0 < len(parts) <= 3 and all(part.isalpha() for part in parts)
    return words in ("n", "m") or (short and bool({parts[0], parts[-1]} & _TOTALS))


def is_trials_name(words: str) -> bool:
    return is_total_name(words) and words != "m"  # The other column may be "f".


def is_weight_name(words: str) -> bool:
    return words in _WEIGHTS


def is_frequency_name(words: str) -> bool:
    return words in _FREQUENCIES


def _top(values: Any) -> Any:
    return values[:1000].astype(np.float64)


def _steps(values: Any) -> Any:
    top = _top(values)
    return top[1:] - top[:-1]


def counts_up(values: Any, least_steps: int) -> bool:
    """1, 2, 3, ..., and if it is long, perhaps with gaps and fresh starts."""
    steps = _steps(values)
    ones = int(np.count_nonzero(steps == 1))
    return ones >= least_steps and ones >= (len(steps) if ones < 6 else 0.7 * len(steps))


def is_shuffled_range(values: Any) -> bool:
    """Consecutive numbers, each once, in any order."""
    top = values[:_ROWS_THAT_SCREEN].tolist()
    if len(set(top)) < max(len(top), _ROWS_FOR_A_PATTERN):
        return False
    return bool((np.diff(np.sort(values)) == 1).all())


def is_group_code(values: Any) -> bool:
    """1, 1, 1, 2, 2, 3, ..."""
    if len(values) < _ROWS_FOR_A_PATTERN or values[0] == values[-1]:
        return False
    steps = (np.diff(some) for some in (_top(values), values))
    return all(((some == 0) | (some == 1)).all() for some in steps)


def is_constant(values: Any) -> bool:
    return len(values) >= _ROWS_FOR_A_PATTERN and all(
        (some == values[0]).all() for some in (values[:_ROWS_THAT_SCREEN], values)
    )


def only_rises(values: Any) -> bool:
    return len(values) >= 4 and bool((_steps(values) > 0).all())


def is_a_ceiling(upper: Any, lower: Any) -> bool:
    """`lower` often reaches `upper` yet never passes it, as successes do their trials."""
    if (_top(lower) > _top(upper)).any() or (lower > upper).any():
        return False
    ties = int(((lower == upper) & (upper > 2)).sum())
    return 4 <= ties < len(upper) * 0.9 and ties >= len(upper) / 20


def sums_the_rest(columns: Sequence[Any], suspects: Sequence[int]) -> int | None:
    """The one of `suspects` that is the sum of the other columns."""
    top = _screen(columns)
    totals = top.sum(axis=1)
    for place in suspects:
        at_top = totals.any() and (2 * top[:, place] == totals).all()
        if at_top and (2.0 * columns[place] == row_totals(columns)).all():
            return place
    return None


def mostly_sums_the_rest(columns: Sequence[Any]) -> int | None:
    """The column that is the sum of the others in most rows, as a total with a slip or two is."""
    top = _screen(columns)
    totals = top.sum(axis=1, keepdims=True)
    # Smaller counts add up by chance too often.
    is_large = totals >= 8
    matches = ((2 * top == totals) & is_large).sum(axis=0)
    is_clear = len(columns) > 2 and matches.max() >= max(4, 0.75 * is_large.sum())
    return int(matches.argmax()) if is_clear else None


def row_totals(columns: Sequence[Any]) -> Any:
    totals = np.zeros(len(columns[0]))
    for column in columns:
        totals += column
    return totals


def _screen(columns: Sequence[Any]) -> Any:
    return np.array([column[:_ROWS_THAT_SCREEN] for column in columns], dtype=np.float64).T


def outside_equal_totals(columns: Sequence[Any], suspects: Sequence[int]) -> tuple[int, ...] | None:
    """The fewest of `suspects` without which every row has the same total, if there are any.

    Clusters of one size are common by design and rare by chance, so this marks the categories.
    """
    top = _screen(columns)
    top = top[top.any(axis=1)]
    varies = (top != top[:1]).any(axis=0)
    totals = top.sum(axis=1)
    movable = [place for place in suspects if varies[place]]
    for size in range(min(3, int(varies.sum()) - 1)):
        choices = list(itertools.combinations(movable, size))
        rests = totals[:, None] - top[:, np.array(choices, int).reshape(len(choices), size)].sum(2)
        for aside in itertools.compress(choices, (rests == rests[0]).all(axis=0)):
            kept = np.delete(top, aside, axis=1)
            if aside and not _is_past_chance(kept):
                continue
            every = row_totals([c for place, c in enumerate(columns) if place not in aside])
            if ((every == kept[0].sum()) | (every == 0)).all():
                return aside
    return None


def _is_past_chance(rows: Any) -> bool:
    """Enough rows with equal totals, or a list of the outcomes in their order."""
    if len(rows) >= _ROWS_FOR_A_PATTERN:
        return bool((rows != np.median(rows, axis=0)).any(axis=1).sum() >= 3)
    return lists_outcomes(rows[:, 0])


def lists_outcomes(values: Any) -> bool:
    """0, 1, 2, ..., or the reverse."""
    top = _top(values)
    return len(top) >= 3 and any((way == np.arange(len(top))).all() for way in (top, top[::-1]))
