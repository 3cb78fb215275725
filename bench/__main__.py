"""Times mixinfer beside its peers, and rebuilds the table and the chart in docs/."""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bench.harness import Row
from bench.page import cells, write_chart, write_page

ROOT = Path(__file__).resolve().parents[1]
KEPT = ROOT / "build" / "timings"


def jobs() -> Iterator[tuple[str, str, Callable[[], Iterable[Row]]]]:
    """The area, name and function of each benchmark."""
    for path in sorted(Path(__file__).parent.glob("jobs_*.py")):
        area = path.stem.removeprefix("jobs_")
        for job in importlib.import_module(f"bench.{path.stem}").JOBS:
            yield area, f"{area}.{job.__name__}", job


def run(name: str, job: Callable[[], Iterable[Row]]) -> list[Row]:
    rows = []
    for row in job():
        print(" | ".join(cells(row)), flush=True)
        rows.append(row)
    KEPT.mkdir(parents=True, exist_ok=True)
    (KEPT / name).write_text(json.dumps([dataclasses.asdict(row) for row in rows]))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose area.name holds one")
    parser.add_argument(
        "--write", action="store_true", help="with words: write the docs too, from the latest runs"
    )
    arguments = parser.parse_args()
    writing = arguments.write or not arguments.words

    areas: dict[str, list[Row]] = {}
    for area, name, job in jobs():
        chosen = not arguments.words or any(word in name for word in arguments.words)
        if chosen or (writing and not (KEPT / name).exists()):
            areas.setdefault(area, []).extend(run(name, job))
        elif writing:
            kept = json.loads((KEPT / name).read_text())
            areas.setdefault(area, []).extend(Row(**row) for row in kept)
    if writing:
        write_page(areas, ROOT / "docs" / "speed.md")
        write_chart(areas, ROOT / "docs" / "speed.svg")
    return any(row.misses_target for rows in areas.values() for row in rows)


sys.exit(main())
