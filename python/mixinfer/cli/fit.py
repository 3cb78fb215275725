"""Fit a model to a table of counts, with a row for each cluster and a column for each category.

With neither --model nor --components, compares the sensible models and reports the best.
"""

from __future__ import annotations

import argparse
import functools
from typing import Any

import mixinfer as mi
from mixinfer.cli import choices, inputs, outputs
from mixinfer.cli.answers import answer_for
from mixinfer.counts.checks import overdispersion_test
from mixinfer.counts.selection import select

HELP = "fit or compare models for a table of counts"
USAGE = "FILE [--model M] [--components N]"
EXAMPLES = """\
mixinfer fit counts.csv
mixinfer fit --example saxony --components 2
mixinfer fit litters.xlsx --successes dead --trials size --model beta-binomial
mixinfer fit taxa.tsv --transpose --model dmm --components 1-7 --memberships groups.csv
mixinfer fit survey.csv --components 3 --intervals --plot fit.png --save fit.mixinfer"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    add = group.add_argument
    add(
        "--model",
        type=choices.model_classes,
        metavar="M",
        help=f"one, or a list to compare: {', '.join(mi.MODELS)}",
    )
    add(
        "--components",
        type=choices.whole_numbers,
        metavar="N",
        help="a number, or a range to compare, such as 1-7; alone, of a multinomial mixture",
    )
    add("--criterion", type=choices.dashed, metavar="C", help="to compare by, such as bic or aic")
    add("--method", type=choices.dashed, help="such as em or exact-scoring (default: auto)")
    add("--effort", type=float, metavar="X", help="search X times as long for the maximum")
    choices.add_run_arguments(group)
    inputs.add_counts_arguments(parser)
    add = outputs.add_arguments(
        parser,
        kinds="observed, profiles, memberships, heatmap, ellipse, convergence or criterion",
        table="the estimates, or the comparison,",
    ).add_argument
    add("--memberships", metavar="OUT", help="write each row's memberships as CSV")
    add("--intervals", action="store_true", help="add confidence intervals")
    add("--level", type=choices.level, help="of the intervals (default: 0.95)")
    add("--contrasts", action="store_true", help="add what sets each component apart")
    add("--overdispersion", action="store_true", help="add a test of overdispersion")
    add("--goodness-of-fit", action="store_true", help="add a test of whether the model fits")


def _fit_or_select(counts: mi.Counts, args: argparse.Namespace) -> Any:
    models, sizes = args.model, args.components
    if models is None and sizes is not None:
        models = [mi.MultinomialMixture]
    running = inputs.given(args, "seed", "threads", "effort")
    one_size = len(sizes) == 1 if sizes else models is not None and not models[0].is_mixture
    if one_size and len(models) == 1:
        if args.criterion is not None:
            raise mi.InvalidInput("--criterion needs several models or a range of --components")
        options = inputs.given(args, "method")
        return models[0].fit(counts, components=sizes and sizes[0], **options, **running)
    if args.method is not None:
        raise mi.InvalidInput("--method needs one --model and one number of --components")
    return select(models, counts, **inputs.given(args, "components", "criterion"), **running)


def _solve(counts: mi.Counts, args: argparse.Namespace) -> outputs.Answer:
    result = _fit_or_select(counts, args)
    answer = answer_for(result)
    fit = getattr(result, "best", result)
    if args.intervals or (args.level is not None and not args.contrasts):
        answer.sections["intervals"] = fit.conf_int(**inputs.given(args, "level", "threads"))
    if args.contrasts:
        answer.sections["contrasts"] = fit.contrasts(**inputs.given(args, "level"))
    if args.overdispersion:
        test = overdispersion_test(counts, **inputs.given(args, "seed", "threads"))
        answer.sections["overdispersion"] = test
    if args.goodness_of_fit:
        test = fit.goodness_of_fit(**inputs.given(args, "seed", "threads"))
        answer.sections["goodness_of_fit"] = test
    return answer


def run(args: argparse.Namespace) -> None:
    outputs.check_paths(args)
    tables = inputs.read_tables(args)
    outputs.deliver(outputs.answer_each(tables, functools.partial(_solve, args=args)), args)
