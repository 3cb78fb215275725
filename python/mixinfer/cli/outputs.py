"""What a command prints and writes."""

from __future__ import annotations

import argparse
import dataclasses
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mixinfer import plots
from mixinfer._core import InvalidInput, LimitExceeded, NotConverged, NotIdentified
from mixinfer._execution import Running
from mixinfer._extras import require_extra
from mixinfer.counts import Selection
from mixinfer.io.atomic import replacing
from mixinfer.io.wording import quoted
from mixinfer.report import Table, printable, strict_json

_FILE_OPTIONS = ("plot", "save", "table", "memberships")
_SAID_ONCE = ("Read", "Data")
_PLOT_FORMATS = ("png", "svg", "pdf", "eps", "jpg", "jpeg", "tif", "tiff")
_DOTS_PER_INCH = 150


@dataclass
class Answer:
    """A result, the `sections` that print after its summary, and what each CSV option writes."""

    result: Any
    sections: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Callable[[], Table]] = field(default_factory=dict)

    def text(self) -> str:
        parts = [self.result, *self.sections.values()]
        if isinstance(self.result, Selection):
            best = self.result.best.summary()
            facts = {label: fact for label, fact in best.facts.items() if label not in _SAID_ONCE}
            parts.insert(1, dataclasses.replace(best, facts=facts))
        return "\n\n".join(map(str, parts))

    def figures(self) -> dict[str, Any]:
        further = {name: section.to_dict() for name, section in self.sections.items()}
        return {**self.result.to_dict(), **further}


def add_arguments(parser: argparse.ArgumentParser, *, kinds: str, table: str) -> Any:
    group = parser.add_argument_group("output")
    add = group.add_argument
    add("--json", action="store_true", help="print JSON in place of the summary")
    add("--plot", metavar="OUT", help="draw a plot, as .png, .svg or .pdf")
    add("--plot-kind", metavar="KIND", help=kinds)
    add("--table", metavar="OUT", help=f"write {table} as CSV")
    add("--save", metavar="OUT", help="save the result, for mixinfer show or mixinfer.load")
    return group


def check_paths(args: argparse.Namespace, names: Sequence[str] = _FILE_OPTIONS) -> None:
    """Refuses before the work what would fail, or destroy an input, after it."""
    taken = {
        Path(path).expanduser().resolve(): "the input"
        for path in (getattr(args, name, None) for name in ("file", "saved"))
        if path
    }
    for name in names:
        if (out := getattr(args, name, None)) is None:
            continue
        path = Path(out).expanduser().resolve()
        if path in taken and not path.is_char_device():
            raise InvalidInput(f"--{name} {out} would overwrite {taken[path]}")
        if path.is_dir():
            raise InvalidInput(f"--{name} {out} is a folder; name a file")
        if not path.parent.is_dir():
            raise InvalidInput(f"--{name} {out}: there is no folder {path.parent}")
        taken[path] = f"the file for --{name}"
    if getattr(args, "plot", None) is not None:
        require_extra("matplotlib").use("agg")
        if _plot_format(args.plot) not in _PLOT_FORMATS:
            raise InvalidInput(f"--plot {args.plot}: end the name with .png, .svg or .pdf")
        if args.plot_kind is not None and not plots.is_kind(args.plot_kind):
            raise InvalidInput(f"--plot-kind {args.plot_kind}: there is no such plot; see --help")
    elif getattr(args, "plot_kind", None) is not None:
        raise InvalidInput("--plot-kind needs --plot OUT")


def _plot_format(path: str | Path) -> str:
    return Path(path).suffix[1:].lower()


def answer_each(data: Mapping[str, Any], solve: Callable[[Any], Answer]) -> dict[str, Answer]:
    """The answer for each group, with the group named in any error."""
    answers: dict[str, Answer] = {}
    running = Running()
    with running:
        for group, one in data.items():
            running.report("groups" if group else "", len(answers), len(data))
            try:
                answers[group] = solve(one)
            except (InvalidInput, LimitExceeded, NotConverged, NotIdentified) as error:
                if not group:
                    raise
                raise type(error)(f"in group {quoted(group)}: {error}") from None
    return answers


def _paths_by_group(path: str, groups: Sequence[str]) -> list[Path]:
    """out.png, or for groups out-north.png and out-south.png."""
    whole = Path(path)
    if groups == [""]:
        return [whole]
    tags = [re.sub(r"[^\w-]+", "_", group)[:60] for group in groups]
    if len({tag.casefold() for tag in tags}) < len(tags):
        tags = [f"{number}-{tag}" for number, tag in enumerate(tags, 1)]
    return [whole.with_stem(f"{whole.stem}-{tag}") for tag in tags]


def _stacked(tables: Mapping[str, Table]) -> Table:
    if list(tables) == [""]:
        return tables[""]
    names = dict.fromkeys(name for table in tables.values() for name in table.columns)
    columns: dict[str, Any] = {"group": [g for g, one in tables.items() for _ in range(len(one))]}
    for name in names:
        parts = [table.columns.get(name, [None] * len(table)) for table in tables.values()]
        are_arrays = all(isinstance(part, np.ndarray) for part in parts)
        columns[name] = np.concatenate(parts) if are_arrays else [c for p in parts for c in p]
    return Table(columns)


def write_csv(table: Table, path: str) -> None:
    with replacing(path) as stream:
        stream.writelines(text.encode(errors="backslashreplace") for text in table.csv_blocks())


def _draw(result: Any, kind: str | None, path: Path) -> None:
    figure = np.ravel(result.plot(kind))[0].figure
    with replacing(path) as stream:
        figure.savefig(stream, format=_plot_format(path), dpi=_DOTS_PER_INCH)
    require_extra("matplotlib.pyplot").close(figure)


def _note_written(path: str | os.PathLike[str]) -> None:
    print(f"Wrote {printable(os.fspath(path))}", file=sys.stderr)


def deliver(answers: Mapping[str, Answer], args: argparse.Namespace) -> None:
    """Saves first and draws last, so that a failure in a later step loses nothing."""
    groups = list(answers)
    results = [answer.result for answer in answers.values()]
    if args.save is not None:
        for result, path in zip(results, _paths_by_group(args.save, groups), strict=True):
            result.save(path)
            _note_written(path)
    for name in ("table", "memberships"):
        if (out := getattr(args, name, None)) is not None:
            if any(name not in answer.tables for answer in answers.values()):
                raise InvalidInput(f"--{name} does not apply to this result")
            write_csv(_stacked({g: answer.tables[name]() for g, answer in answers.items()}), out)
            _note_written(out)
    if args.json:
        figures = {group: answer.figures() for group, answer in answers.items()}
        print(strict_json(figures[""] if groups == [""] else {"groups": figures}))
    else:
        headings = {g: printable(f"== {args.group}: {g} ==") + "\n\n" if g else "" for g in groups}
        print("\n\n".join(headings[group] + answer.text() for group, answer in answers.items()))
    if args.plot is not None:
        for result, path in zip(results, _paths_by_group(args.plot, groups), strict=True):
            _draw(result, args.plot_kind, path)
            _note_written(path)
