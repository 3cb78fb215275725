"""The options that say what to read, and the reading."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any

from mixinfer import io
from mixinfer._core import InvalidInput
from mixinfer.io.wording import option

_LAYOUT = ("ignore", "header", "separator", "decimal", "encoding", "sheet", "group", "exact_names")
_COUNTS = ("columns", "labels", "frequencies", "trials", "long", "transpose")
_SAMPLE = ("column", "censored", "event", "exposure", "frequencies")
_LIST: dict[str, Any] = {"action": "append", "metavar": "A,B"}


def _add_source(parser: argparse.ArgumentParser, formats: str, examples: str) -> Any:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help=f"{formats}, perhaps gzipped; - for standard input"
    )
    parser.add_argument("--example", metavar="NAME", help=f"in place of FILE: {examples}")
    return parser.add_argument_group("what the columns mean")


def _add_layout(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how the file is laid out (rarely needed)").add_argument
    add("--header", type=int, metavar="ROW", help="the row that names the columns; 0 for none")
    add("--separator", metavar="C", help="one character, or tab or space")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--exact-names", action="store_true", default=None, help='keep "Oak" and "oak" apart')


def add_counts_arguments(parser: argparse.ArgumentParser, *, grouped: bool = True) -> None:
    examples = "saxony, rat_litters, betablocker, alleles, survey or microbiome"
    add = _add_source(parser, "CSV, TSV, Excel, BIOM or Matrix Market", examples).add_argument
    add("--columns", "--successes", **_LIST, help="the columns of counts; FIRST:LAST for a range")
    add("--ignore", **_LIST, help="columns to leave out")
    add("--labels", metavar="COLUMN", help="names the rows")
    add("--frequencies", metavar="COLUMN", help="how often each row occurred")
    add("--trials", metavar="COLUMN|N", help="the counts are successes out of this many")
    add("--long", metavar="CLUSTER,CATEGORY[,COUNT]", help="the columns of a table in long format")
    add("--transpose", action="store_true", default=None, help="the samples are the columns")
    if grouped:
        add("--group", metavar="COLUMN", help="fit each of this column's groups on its own")
    _add_layout(parser)


def add_sample_arguments(parser: argparse.ArgumentParser) -> None:
    examples = "aircondit, leukaemia, machinists or lifetimes"
    add = _add_source(parser, "CSV, TSV or Excel", examples).add_argument
    add("--column", metavar="COLUMN", help="the observations")
    add("--censored", metavar="COLUMN", help="1 where the real value is at least as large")
    add("--event", metavar="COLUMN", help="1 where the value was seen, 0 where it is censored")
    add("--exposure", metavar="COLUMN", help="multiplies each row's mean: time, area or trials")
    add("--frequencies", metavar="COLUMN", help="how often each row occurred")
    add("--ignore", **_LIST, help="columns to leave out")
    add("--group", metavar="COLUMN", help="answer for each of this column's groups")
    _add_layout(parser)


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set, so that every default stays the library's."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def _example(
    args: argparse.Namespace, examples: Mapping[str, Callable[[], Any]], options: Collection[str]
) -> Any:
    if args.file is not None:
        raise InvalidInput("give FILE or --example, not both")
    if options:
        raise InvalidInput(f"{option(next(iter(options)))} applies to a file, not to an example")
    name = args.example.lower().replace("-", "_")
    if name not in examples:
        raise InvalidInput(
            f"this command has no example {args.example!r}; it has {', '.join(examples)}"
        )
    return examples[name]()


def _file(args: argparse.Namespace) -> str:
    if args.file is None and (sys.stdin is None or sys.stdin.isatty()):
        raise InvalidInput("give a FILE or --example NAME; see --help")
    return "-" if args.file is None else str(args.file)


def read_tables(args: argparse.Namespace, known: Collection[str] = ()) -> dict[str, Any]:
    """The counts of each group; without --group, of one called ""."""
    options = given(args, *_COUNTS, *_LAYOUT)
    if args.example is not None:
        from mixinfer.datasets import COUNTS

        return {"": _example(args, COUNTS, options)}
    if "group" in options:
        return io.read_count_groups(_file(args), **options)
    from mixinfer.io.counts import read
    from mixinfer.io.roles import CountOptions

    return {"": read(_file(args), CountOptions(known=known, **options)).counts()}


def read_samples(args: argparse.Namespace, family: Any) -> dict[str, Any]:
    options = given(args, *_SAMPLE, *_LAYOUT)
    if args.example is not None:
        from mixinfer.datasets import SAMPLES

        return {"": _example(args, SAMPLES, options)}
    if "group" in options:
        return io.read_sample_groups(_file(args), family=family, **options)
    return {"": io.read_sample(_file(args), family=family, **options)}
