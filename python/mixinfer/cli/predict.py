"""Apply a saved fit to new rows: each one's most probable component and memberships, as CSV.

Columns are matched to the fit's categories by name.
"""

from __future__ import annotations

import argparse
import sys

from mixinfer.cli import choices, inputs, outputs
from mixinfer.cli.answers import membership_table
from mixinfer.report import printable, strict_json

HELP = "apply a saved fit to a new file"
USAGE = "FIT FILE"
EXAMPLES = """\
mixinfer fit old.csv --components 3 --save fit.mixinfer
mixinfer predict fit.mixinfer new.csv --output groups.csv"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("saved", metavar="FIT", help="written by mixinfer fit --save")
    inputs.add_counts_arguments(parser, grouped=False)
    add = parser.add_argument_group("output").add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON in place of CSV")
    add("--output", "-o", metavar="OUT", help="write the CSV to a file")


def run(args: argparse.Namespace) -> None:
    outputs.check_paths(args, ["output"])
    fit = choices.saved_fit(args.saved)
    counts = inputs.read_tables(args, known=fit.model.categories or ())[""]
    memberships = fit.predict_proba(counts)
    table = membership_table(memberships, counts)
    if args.json:
        figures = {
            "source": counts.source,
            "loglik": fit.model.loglik(counts),
            "rows": counts.labels or table["row"],
            "components": table["component"],
            "memberships": memberships,
        }
        print(strict_json(figures))
        return
    print(printable(f"Read {counts.source}"), file=sys.stderr)
    if args.output is None:
        sys.stdout.writelines(table.csv_blocks())
    else:
        outputs.write_csv(table, args.output)
