"""Simulate from a known model, fit and test each sample, and report bias, error and coverage.

The truth is a count model (--probs), a saved fit (--from) or a mixed population (--family).
"""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

import mixinfer as mi
from mixinfer.cli import choices, outputs
from mixinfer.cli.answers import answer_for
from mixinfer.cli.inputs import given
from mixinfer.counts.overdispersed import DirichletMultinomial, DirichletMultinomialMixture

HELP = "run a simulation study"
USAGE = "(--probs P ... | --from FIT | --family F --means M) --n N"
EXAMPLES = """\
mixinfer study --probs 0.33 0.67 --weights 0.6,0.4 --n 500 --trials 20
mixinfer study --probs 0.6,0.3,0.1 0.1,0.3,0.6 --n 50,500 --trials 10,50 --plot coverage.png
mixinfer study --probs 0.3 --rho 0.4 --n 40 --trials 12 --intervals --replications 500
mixinfer study --probs 0.3 --rho 0.4 --n 20,40,80 --trials 12 --null 0.4,0.4
mixinfer study --family exponential --means 2,20 --n 30 --table figures.csv"""

_PASSED_ON = (
    *("replications", "components", "start", "method", "statistics", "intervals", "level"),
    *("support", "seed", "first", "summary_only", "checkpoint", "threads"),
)
_OF_A_FAMILY = ("means", "shape", "sd", "size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    truth = parser.add_argument_group("the truth")
    add = truth.add_argument
    add(
        "--probs",
        type=choices.numbers,
        nargs="+",
        metavar="P",
        help="for each component, a chance of success or a list such as 0.2,0.3,0.5",
    )
    lists: dict[str, Any] = {"type": choices.numbers, "nargs": "+"}
    add("--weights", **lists, metavar="W", help="of the components (default: equal)")
    add("--rho", **lists, metavar="R", help="the overdispersion of each component")
    add("--model", type=choices.model_class, metavar="M", help="(default: what the options imply)")
    add("--from", dest="saved", metavar="FIT", help="a saved fit; its data give --n and --trials")
    choices.add_family_arguments(truth, required=False, trials=False)
    add("--means", **lists, metavar="M", help="the means that the family is mixed over")

    design = parser.add_argument_group("the study")
    add = design.add_argument
    grid: dict[str, Any] = {"type": choices.whole_numbers, "metavar": "N"}
    add("--n", "-n", **grid, help="the size of each sample, or a list of sizes")
    add("--trials", **grid, help="the size of each cluster, or a list of sizes")
    add("--replications", type=choices.amount, metavar="R", help="of each setting (default: 1000)")
    add("--fit", type=choices.model_class, metavar="M", help="the model to fit (default: the true)")
    add("--components", type=int, metavar="N", help="how many to fit (default: the true number)")
    add("--start", choices=("truth", "search"), help="of each fit (default: truth)")
    add("--method", type=choices.dashed, help="of fitting (default: auto)")
    add("--statistics", type=choices.words, metavar="A,B", help="such as wald,likelihood-ratio")
    add("--intervals", action="store_true", default=None, help="also study each one's interval")
    add("--null", **lists, metavar="X", help="for power: a mean, or a value for each parameter")
    add("--level", type=choices.level, help="of intervals and regions (default: 0.95)")
    add("--support", type=float, nargs=2, metavar=("LOW", "HIGH"), help="as in mixinfer mean")
    add("--first", type=choices.amount, metavar="I", help="the number of the first replication")
    add("--summary-only", action="store_true", default=None, help="keep memory constant")
    add("--checkpoint", metavar="FILE", help="from which the same command resumes")
    choices.add_run_arguments(design)
    outputs.add_arguments(parser, kinds="coverage or distribution", table="the figures")


def _joined(lists: list[list[float]] | None) -> list[float] | None:
    return None if lists is None else [number for part in lists for number in part]


def _refuse(args: argparse.Namespace, names: tuple[str, ...], truth: str) -> None:
    if stray := given(args, *names):
        raise mi.InvalidInput(f"--{min(stray)} does not go with {truth}")


def _component_probs(args: argparse.Namespace) -> list[list[float]]:
    probs: list[list[float]] = args.probs
    # One list, with a weight for each entry, is a chance of success for each component.
    listed = len(_joined(args.weights) or ()) > 1 or args.model is mi.BinomialMixture
    if len(probs) == 1 and listed:
        probs = [[chance] for chance in probs[0]]
    if len({len(row) for row in probs}) > 1:
        raise mi.InvalidInput("--probs must list equally many categories for every component")
    return [[row[0], 1 - row[0]] if len(row) == 1 else row for row in probs]


def _count_model(args: argparse.Namespace) -> mi.Model:
    probs, rho = np.array(_component_probs(args)), _joined(args.rho)
    size, categories = probs.shape
    plain = mi.BinomialMixture if categories == 2 else mi.MultinomialMixture
    spread = DirichletMultinomialMixture if size > 1 else DirichletMultinomial
    model: Any = args.model or (plain if rho is None else spread)
    if (model.kind == plain.kind) != (rho is None):
        raise mi.InvalidInput(f"the {model.name} model {'has no' if rho else 'needs'} --rho")
    weights = _joined(args.weights) or [1 / size] * size
    if model is mi.BinomialMixture and categories == 2:
        return mi.BinomialMixture(probs[:, 0], weights)
    if rho is None:
        return mi.MultinomialMixture(probs, weights)
    if model.is_mixture:
        return DirichletMultinomialMixture(probs, rho * size if len(rho) == 1 else rho, weights)
    if size > 1 or len(rho) > 1:
        raise mi.InvalidInput(f"the {model.name} model has one component")
    single: mi.Model = model(probs[0], rho[0])
    return single


def _one_or_grid(sizes: list[int] | None) -> Any:
    return sizes[0] if sizes and len(sizes) == 1 else sizes


def _like_a_saved_fit(args: argparse.Namespace, n: Any, trials: Any) -> tuple[Any, Any, Any]:
    fit = choices.saved_fit(args.saved)
    sizes, places = np.unique(fit.counts.trials, return_inverse=True)
    clusters = np.bincount(places, fit.counts.frequencies).round().tolist()
    listed = {m: count for m, count in zip(sizes.tolist(), clusters, strict=True) if m and count}
    if trials is None and len(listed) == 1:
        (trials,) = listed
    if trials is not None:
        return fit.model, n or sum(listed.values()), trials
    if n is not None:
        raise mi.InvalidInput("the saved clusters differ in size, so --n needs --trials")
    return fit.model, None, listed


def _setting(args: argparse.Namespace) -> tuple[Any, Any, Any]:
    """The truth, n and the trials."""
    if len(given(args, "probs", "saved", "family")) != 1:
        raise mi.InvalidInput("give one of --probs, --from and --family; see --help")
    n, trials = _one_or_grid(args.n), _one_or_grid(args.trials)
    if args.saved is not None:
        _refuse(args, ("weights", "rho", "model", *_OF_A_FAMILY), "--from")
        return _like_a_saved_fit(args, n, trials)
    if args.probs is not None:
        _refuse(args, _OF_A_FAMILY, "--probs")
        if n is None or trials is None:
            raise mi.InvalidInput("--probs needs --n and --trials")
        return _count_model(args), n, trials
    _refuse(args, ("rho", "model", "fit"), "--family")
    if n is None or args.means is None:
        raise mi.InvalidInput("--family needs --means and --n")
    parameters = given(args, "shape", "sd", "size") | ({"trials": trials} if trials else {})
    family = choices.family(args.family, parameters)
    return family.mixed(_joined(args.means), _joined(args.weights)), n, None


def run(args: argparse.Namespace) -> None:
    outputs.check_paths(args)
    truth, n, trials = _setting(args)
    null: Any = _joined(args.null)
    if null and len(null) == 1 and args.family is not None:
        (null,) = null
    options = given(args, *_PASSED_ON)
    result = mi.study(truth, n=n, trials=trials, model=args.fit, null=null, **options)
    outputs.deliver({"": answer_for(result)}, args)
