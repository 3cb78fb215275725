"""The result of one setting of a study."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mixinfer import _core
from mixinfer._core import InvalidInput
from mixinfer._values import Floats, Integers, Result, real, seed_of, whole_number
from mixinfer.counts.table import Names
from mixinfer.report import Summary, Table
from mixinfer.study.rows import OUTCOMES, Rows
from mixinfer.study.settings import MeanSetting, Setting
from mixinfer.study.wording import figure_table, replication_table, study_figures, study_summary

MAX_REPLICATIONS = 10**15


class Figures(NamedTuple):
    """Averages, their Monte Carlo standard errors, and how many replications gave each."""

    value: Floats
    error: Floats
    used: Integers

    @classmethod
    def of(cls, found: _core.Figures) -> Figures:
        return cls(found.value.copy(), found.error.copy(), found.count.astype(np.int64))

    def part(self, where: slice) -> Figures:
        return Figures(self.value[where], self.error[where], self.used[where])


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """What `study` found for one setting.

    Arrays over the parameters follow `names`, which is θ for a count model. Each `_error` is a
    Monte Carlo standard error. A figure averages the replications that reached it; `failures`
    counts those that fell short of any, and `table()` says how many each figure used.
    """

    setting: Setting
    seed: int
    first: int
    tally: tuple[Floats, Integers, Integers]
    rows: Rows | None

    def __post_init__(self) -> None:
        seed_of(self.seed)
        whole_number(self.first, "first", 0, MAX_REPLICATIONS)

    @cached_property
    def _columns(self) -> _core.Columns:
        return self.setting.experiment.columns()

    @cached_property
    def _tally(self) -> _core.Tally:
        return _core.Tally(self._columns, *self.tally)

    @property
    def replications(self) -> int:
        return self._tally.replications()

    @property
    def names(self) -> Names:
        return self.setting.names

    @property
    def targets(self) -> Floats:
        """What the estimates aim at: the truth, or the nearest model of the fitted kind."""
        return self._columns.targets

    @property
    def degrees(self) -> dict[str, int]:
        """The degrees of freedom of each statistic."""
        return dict(zip(self._columns.statistics, self._columns.degrees, strict=True))

    # Failures.

    @property
    def failures(self) -> int:
        return sum(self.failure_reasons.values())

    @property
    def failure_reasons(self) -> dict[str, int]:
        times = self.tally[2][1:, 0].tolist()
        return {reason: count for reason, count in zip(OUTCOMES[1:], times, strict=True) if count}

    @property
    def first_failures(self) -> dict[str, int]:
        """For each reason, the number of the first replication that failed so."""
        rows = zip(OUTCOMES[1:], self.tally[2][1:, 1].tolist(), strict=True)
        return {reason: self.first + row for reason, row in rows if row >= 0}

    @property
    def failed(self) -> Integers:
        """The numbers of the replications that failed."""
        return self.first + np.flatnonzero(self._kept.outcomes)

    def sample(self, replication: int) -> Any:
        """The data of the replication with this number, drawn again."""
        return self.setting.sample(self.seed, whole_number(replication, "replication"))

    def refit(self, replication: int) -> Any:
        """That replication's `Fit` or `MeanInference`, made again; or the error that stopped it."""
        return self.setting.analyse(self.sample(replication))

    # A row for each replication, with NaN for what a failure did not reach.

    @property
    def _kept(self) -> Rows:
        if self.rows is None:
            raise InvalidInput("this study kept only its summary; run it without summary_only")
        return self.rows

    @property
    def estimates(self) -> Floats:
        return self._kept.estimates

    @property
    def logliks(self) -> Floats:
        return self._kept.logliks

    @property
    def outcomes(self) -> Any:
        """For each replication, "succeeded" or the reason why it failed."""
        return np.array(OUTCOMES, dtype=object)[self._kept.outcomes]

    def _by_test(self, columns: Floats) -> dict[str, Floats]:
        names = [*self.degrees, *(f"{name} (null)" for name in self.degrees)]
        return dict(zip(names, columns.T, strict=False))

    @property
    def statistics(self) -> dict[str, Floats]:
        """Each statistic against the targets and, with " (null)" after its name, any null."""
        return self._by_test(self._kept.statistics)

    @property
    def p_values(self) -> dict[str, Floats]:
        return self._by_test(self._kept.p_values)

    def _by_method(self, values: Any) -> dict[str, Any]:
        size = len(self.names)
        methods = enumerate(self._columns.intervals)
        return {method: values[..., i * size : (i + 1) * size] for i, method in methods}

    @property
    def intervals(self) -> dict[str, Floats]:
        """By method, an array of (replications, parameters, 2)."""
        low, high = self._by_method(self._kept.low), self._by_method(self._kept.high)
        return {method: np.stack([low[method], high[method]], axis=-1) for method in low}

    # Averages.

    def _figures(self, name: str) -> Figures:
        return Figures.of(getattr(self._tally, name)())

    @property
    def mean(self) -> Floats:
        return self._figures("mean").value

    @property
    def bias(self) -> Floats:
        return self._figures("bias").value

    @property
    def bias_error(self) -> Floats:
        return self._figures("bias").error

    @property
    def rmse(self) -> Floats:
        return self._figures("rmse").value

    @property
    def rmse_error(self) -> Floats:
        return self._figures("rmse").error

    @property
    def interval_coverage(self) -> dict[str, Floats]:
        """By method, how often each parameter's interval holds its target."""
        return self._by_method(self._figures("interval_coverage").value)

    @property
    def interval_coverage_error(self) -> dict[str, Floats]:
        return self._by_method(self._figures("interval_coverage").error)

    @property
    def interval_width(self) -> dict[str, Floats]:
        return self._by_method(self._figures("interval_width").value)

    def _rejections(self, alpha: float | None, *, of_null: bool) -> Figures:
        """For each of `_judged`. A mean is tested by its intervals, which have one level."""
        usual = 1 - self.setting.level
        alpha = usual if alpha is None else alpha
        if isinstance(self.setting, MeanSetting):
            if abs(alpha - usual) > 1e-12:
                level = self.setting.level
                raise InvalidInput(f"this study's intervals have level={level}; run another")
            if of_null:
                return self._figures("interval_power")
            covered = self._figures("interval_coverage")
            return covered._replace(value=1 - covered.value)
        found = (
            self._tally.rejection_rates(alpha)
            if self.rows is None
            else _core.rejection_rates(self.rows.p_values, alpha)
        )
        count = len(self.degrees)
        return Figures.of(found).part(slice(-count, None) if of_null else slice(count))

    def _coverage(self, level: float | None) -> Figures:
        alpha = None if level is None else 1 - real(level, "level")
        missed = self._rejections(alpha, of_null=False)
        return missed._replace(value=1 - missed.value)

    def _power(self, alpha: float | None) -> Figures:
        return self._rejections(None if alpha is None else real(alpha, "alpha"), of_null=True)

    @property
    def _judged(self) -> list[str]:
        is_mean = isinstance(self.setting, MeanSetting)
        return self._columns.intervals if is_mean else self._columns.statistics

    def _named(self, values: Floats) -> dict[str, float]:
        return dict(zip(self._judged, values.tolist(), strict=True))

    def coverage(self, level: float | None = None) -> dict[str, float]:
        """How often each region, or each interval for a mean, holds the target.

        `level` is by default that of the study.
        """
        return self._named(self._coverage(level).value)

    def coverage_error(self, level: float | None = None) -> dict[str, float]:
        return self._named(self._coverage(level).error)

    def coverage_curves(self) -> tuple[Floats, dict[str, Floats]]:
        """The levels 0, 0.001, ..., 0.999, and each statistic's coverage at them."""
        histograms = self.tally[1][: len(self.degrees)]
        bins = histograms.shape[1]
        rejected = histograms.cumsum(axis=1)[:, ::-1]
        with np.errstate(invalid="ignore"):
            shares = 1 - rejected / rejected[:, :1]
        return np.arange(bins) / bins, dict(zip(self.degrees, shares, strict=True))

    def power(self, alpha: float | None = None) -> dict[str, float]:
        """How often each test rejects the null; without one, the truth, which gives its size."""
        return self._named(self._power(alpha).value)

    def power_error(self, alpha: float | None = None) -> dict[str, float]:
        return self._named(self._power(alpha).error)

    # Tables.

    def table(self) -> Table:
        """Every figure, with its Monte Carlo error and the replications that it used."""
        return figure_table(self)

    def replication_table(self) -> Table:
        return replication_table(self)

    def to_frame(self) -> Any:
        """`table()` as a pandas data frame."""
        return self.table().to_frame()

    def summary(self) -> Summary:
        return study_summary(self)

    def to_dict(self) -> dict[str, Any]:
        return study_figures(self)

    def __repr__(self) -> str:
        return f"<Study: {self.replications:,} replications, {self.failures:,} failed>"
