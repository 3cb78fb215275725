"""Print, tabulate or draw a result that was saved earlier."""

from __future__ import annotations

import argparse

import mixinfer as mi
from mixinfer._values import Result
from mixinfer.cli import outputs
from mixinfer.cli.answers import answer_for

HELP = "print or draw a saved result"
USAGE = "SAVED"
EXAMPLES = """\
mixinfer show fit.mixinfer
mixinfer show fit.mixinfer --plot heat.png --plot-kind heatmap"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("saved", metavar="SAVED", help="written by --save")
    group = outputs.add_arguments(parser, kinds="any that the result has", table="its main table")
    group.add_argument("--memberships", metavar="OUT", help="write a fit's memberships as CSV")


def run(args: argparse.Namespace) -> None:
    outputs.check_paths(args)
    result = mi.load(args.saved)
    if not isinstance(result, Result):
        raise mi.InvalidInput(f"{args.saved} holds a {type(result).__name__}, not a result")
    outputs.deliver({"": answer_for(result)}, args)
