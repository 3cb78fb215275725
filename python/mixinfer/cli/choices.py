"""Models, families and lists of numbers, as they are typed on the command line."""

from __future__ import annotations

import argparse
import re
from typing import Any

import mixinfer as mi
from mixinfer._values import whole_number
from mixinfer.counts.selection import Selection

_OTHER_NAMES = {
    "multinomial": "multinomial-mixture",
    "binomial": "binomial-mixture",
    "mixture": "multinomial-mixture",
    "dirichlet": "dirichlet-multinomial",
    "beta-binomial": "dirichlet-multinomial",
    "dm": "dirichlet-multinomial",
    "dirichlet-mixture": "dirichlet-multinomial-mixture",
    "dmm": "dirichlet-multinomial-mixture",
    "clumped": "random-clumped",
}
# Each family's class, and the option that gives its known parameter.
_FAMILIES = {
    "exponential": ("Exponential", None),
    "poisson": ("Poisson", None),
    "gamma": ("Gamma", "shape"),
    "normal": ("Normal", "sd"),
    "binomial": ("Binomial", "trials"),
    "negative-binomial": ("NegativeBinomial", "size"),
}
_LONGEST_RANGE = 1000


def dashed(text: str) -> str:
    return re.sub(r"[\s_]+", "-", text.strip().lower())


def model_class(text: str) -> type[mi.Model]:
    name = _OTHER_NAMES.get(dashed(text), dashed(text))
    if name not in mi.MODELS:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(mi.MODELS)}")
    return mi.MODELS[name]


def model_classes(text: str) -> list[type[mi.Model]]:
    return list(dict.fromkeys(map(model_class, text.split(","))))


def whole_numbers(text: str) -> list[int]:
    """From "3", "2,4" or "1-7"."""
    numbers: list[int] = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,12})\s*(?:(?:-|:|\.\.)\s*(\d{1,12})\s*)?", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not 0 < len(span) <= _LONGEST_RANGE or 0 in span:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a positive number such as 3, a list such as 2,4 or a short "
                "range such as 1-7"
            )
        numbers += span
    return list(dict.fromkeys(numbers))


def numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list such as 0.2,0.8") from None


def amount(text: str) -> int:
    """From "1000000", "1,000,000" or "1e6"."""
    return whole_number(float(text.replace(",", "")), "the amount")


def words(text: str) -> list[str]:
    return list(map(dashed, text.split(",")))


def saved_fit(path: str) -> mi.Fit:
    """A saved fit, or the best of a saved selection."""
    saved = mi.load(path)
    fit = saved.best if isinstance(saved, Selection) else saved
    if not isinstance(fit, mi.Fit):
        raise mi.InvalidInput(f"{path} holds a {type(saved).__name__}, not a fit of counts")
    return fit


def level(text: str) -> float:
    """From "0.95" or "95%"."""
    value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < value < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a level such as 0.95 or 95%")
    return value


def add_family_arguments(group: Any, *, required: bool, trials: bool = True) -> None:
    add = group.add_argument
    add(
        "--family",
        type=dashed,
        choices=_FAMILIES,
        required=required,
        metavar="F",
        help=f"of one observation given its own mean: {', '.join(_FAMILIES)}",
    )
    add("--shape", type=float, help="of the gamma family")
    add("--sd", type=float, help="the known standard deviation of the normal family")
    add("--size", type=float, help="of the negative binomial family")
    if trials:
        add("--trials", metavar="COLUMN|N", help="of the binomial family")


def family(name: str, parameters: dict[str, Any]) -> Any:
    class_name, wanted = _FAMILIES[name]
    if stray := parameters.keys() - {wanted}:
        raise mi.InvalidInput(f"--{min(stray)} does not apply to the {name} family")
    if wanted and wanted not in parameters:
        raise mi.InvalidInput(f"the {name} family needs --{wanted}")
    return getattr(mi, class_name)(**parameters)


def add_run_arguments(group: Any) -> None:
    group.add_argument("--seed", type=int, help="of the random numbers (default: 0)")
    group.add_argument("--threads", type=int, help="the most to use (default: one for each core)")
