"""The results of several settings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mixinfer._core import InvalidInput
from mixinfer._values import Result
from mixinfer.report import Summary, Table
from mixinfer.study.result import Study
from mixinfer.study.wording import FAILURES_EXPLAINED, with_error


@dataclass(frozen=True, eq=False, repr=False)
class StudyGrid(Result):
    """A `Study` for each truth, then each `trials`, then each `n`.

    Each is what that setting gives alone with the same seed.
    """

    studies: tuple[Study, ...]

    def __len__(self) -> int:
        return len(self.studies)

    def __iter__(self) -> Iterator[Study]:
        return iter(self.studies)

    def __getitem__(self, index: int) -> Study:
        return self.studies[index]

    @cached_property
    def coordinates(self) -> list[dict[str, Any]]:
        """Of each study: `trials`, `n` and, where there are several truths, its truth's number."""
        numbers: dict[int, int] = {}
        truths = [numbers.setdefault(id(study.setting.truth), len(numbers)) for study in self]
        return [
            {**({"truth": truth} if len(numbers) > 1 else {}), **study.setting.coordinates}
            for truth, study in zip(truths, self, strict=True)
        ]

    def at(self, **coordinates: Any) -> Study:
        """The one study with these coordinates, such as `at(trials=20, n=500)`."""
        pairs = zip(self, self.coordinates, strict=True)
        found = [study for study, own in pairs if coordinates.items() <= own.items()]
        if len(found) != 1:
            names = ", ".join(self.coordinates[0])
            raise InvalidInput(f"{len(found)} settings match {coordinates}; they differ in {names}")
        return found[0]

    @property
    def failures(self) -> int:
        return sum(study.failures for study in self)

    def coverage(self, level: float | None = None) -> list[dict[str, float]]:
        """`Study.coverage` of each setting."""
        return [study.coverage(level) for study in self]

    def power(self, alpha: float | None = None) -> list[dict[str, float]]:
        return [study.power(alpha) for study in self]

    def table(self) -> Table:
        """Each `Study.table()`, with its coordinates."""
        pairs = zip(self.coordinates, self, strict=True)
        return _table([{**own, **row} for own, study in pairs for row in study.table().records()])

    def to_frame(self) -> Any:
        """`table()` as a pandas data frame."""
        return self.table().to_frame()

    def _overview(self, figure: str, title: str) -> Table:
        rows = []
        for own, study in zip(self.coordinates, self, strict=True):
            errors = getattr(study, f"{figure}_error")()
            cells = {k: with_error(v, errors[k]) for k, v in getattr(study, figure)().items()}
            rows.append({**own, **cells, "failed": study.failures})
        return _table(rows, title)

    def _interval_overview(self, title: str) -> Table:
        rows = [
            {**own, "method": method, "least": shares.min(), "most": shares.max()}
            for own, study in zip(self.coordinates, self, strict=True)
            for method, shares in study.interval_coverage.items()
        ]
        return _table(rows, title)

    def summary(self) -> Summary:
        setting = self[0].setting
        level = f"{setting.level * 100:g}%"
        tables = [self._overview("coverage", f"Coverage at {level} (Monte Carlo errors)")]
        if setting.null is not None:
            tables.append(self._overview("power", "Power"))
        if getattr(setting, "intervals", ()):
            tables.append(self._interval_overview(f"Coverage of {level} intervals, by parameter"))
        facts: dict[str, str] = {}
        for own, study in zip(self.coordinates, self, strict=True):
            suffix = f" {own['truth']}" if "truth" in own else ""
            facts.update(
                {k + suffix: v for k, v in study.setting.facts().items() if k != "Samples"}
            )
        facts["Replications"] = (
            f"{self[0].replications:,} of each setting, from seed {self[0].seed}"
        )
        notes = list(dict.fromkeys(note for study in self for note in study.setting.notes()))
        notes += [FAILURES_EXPLAINED] * (self.failures > 0)
        return Summary(f"Simulation study of {len(self):,} settings", facts, tables, notes)

    def to_dict(self) -> dict[str, Any]:
        pairs = zip(self.coordinates, self, strict=True)
        settings = [{**own, **study.to_dict()} for own, study in pairs]
        return {"failures": self.failures, "settings": settings}

    def __repr__(self) -> str:
        return f"<StudyGrid: {len(self):,} settings, {self.failures:,} replications failed>"


def _table(rows: list[dict[str, Any]], title: str = "") -> Table:
    headings = dict.fromkeys(name for row in rows for name in row)
    return Table({name: [row.get(name) for row in rows] for name in headings}, title)
