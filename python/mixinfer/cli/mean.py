"""Estimate the mean of a population that is mixed in an unknown way, with an interval."""

from __future__ import annotations

import argparse
from typing import Any

import mixinfer as mi
from mixinfer.cli import choices, inputs, outputs
from mixinfer.cli.answers import answer_for

HELP = "estimate a mean under unknown mixing"
USAGE = "FILE --family F [--column C]"
EXAMPLES = """\
mixinfer mean --example aircondit --family exponential
mixinfer mean trial.csv --family exponential --column weeks --event relapsed
mixinfer mean accidents.csv --family poisson --frequencies workers --plot fit.png
mixinfer mean claims.xlsx --family gamma --shape 2 --support 10 5000 --sensitivity"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    choices.add_family_arguments(group, required=True)
    add = group.add_argument
    add(
        "--support",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="the range of means in the population (default: somewhat past the data)",
    )
    add("--level", type=choices.level, help="of the interval (default: 0.95)")
    choices.add_run_arguments(group)
    inputs.add_sample_arguments(parser)
    add = outputs.add_arguments(
        parser,
        kinds="fit, mixing, profile, posterior, sensitivity, influence or survival",
        table="the profile likelihood",
    ).add_argument
    add("--posterior", action="store_true", help="add the posterior of the mean")
    add("--sensitivity", action="store_true", help="add the interval for other supports")


def _family(args: argparse.Namespace) -> Any:
    parameters = inputs.given(args, "shape", "sd", "size", "trials")
    if args.trials is not None and args.trials.isdecimal():
        parameters["trials"] = int(args.trials)
    elif args.trials is not None:
        # Unequal trials are exposures, and the mean is then a probability.
        if args.exposure is not None:
            raise mi.InvalidInput("give --exposure or a column of --trials, not both")
        parameters["trials"], args.exposure = 1, args.trials
    return choices.family(args.family, parameters)


def run(args: argparse.Namespace) -> None:
    family = _family(args)

    def solve(sample: Any) -> outputs.Answer:
        result = mi.infer_mean(sample, family, **inputs.given(args, "support", "level", "threads"))
        answer = answer_for(result)
        if args.posterior:
            answer.sections["posterior"] = result.posterior(**inputs.given(args, "seed", "threads"))
        if args.sensitivity:
            answer.sections["sensitivity"] = result.sensitivity()
        return answer

    outputs.check_paths(args)
    outputs.deliver(outputs.answer_each(inputs.read_samples(args, family), solve), args)
