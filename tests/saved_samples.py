"""A small example of everything that can be saved.

`python -m tests.saved_samples` writes those that tests/io/version_1 lacks. It never replaces one:
the files stand for what users have on their disks.
"""

import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd

import mixinfer as mi
from mixinfer._values import Value

FOLDER = Path(__file__).parent / "io" / "version_1"
FIGURES = FOLDER / "figures.json"

TRUTH = mi.BinomialMixture([0.2, 0.7], [0.6, 0.4])
EXPANDED = {"family": mi.Exponential(), "mu": 5, "x": [1, 2, 4, 8, 16], "grid": 12}


def _classifier():
    return mi.classify(mi.datasets.betablocker(), ["control"] * 22 + ["treated"] * 22)


def _named_rows():
    return mi.Counts(pd.DataFrame({"a": [3, 0, 5], "b": [1, 4, 4]}, index=[70, 8, 900]))


MAKERS = {
    "counts": mi.datasets.alleles,
    "named-rows": _named_rows,
    "multinomial-mixture": lambda: mi.MultinomialMixture(np.eye(2) / 2 + 0.25, [0.7, 0.3]),
    "dirichlet-mixture": lambda: mi.DirichletMultinomialMixture([[0.2, 0.8]], [0.3], [1]),
    "fit": lambda: mi.BinomialMixture.fit(mi.datasets.saxony(), components=2),
    "selection": lambda: mi.select(None, mi.datasets.rat_litters(), components=[1, 2]),
    "intervals": lambda: made("fit").conf_int(method="wald"),
    "region": lambda: made("fit").confidence_region(),
    "test": lambda: made("fit").wald_test(TRUTH),
    "derived": lambda: made("fit").delta_method(lambda model: model.probs @ model.weights),
    "bootstrap": lambda: made("fit").bootstrap(replications=20),
    "contrasts": lambda: made("fit").contrasts(),
    "histogram": lambda: made("fit").histogram(),
    "goodness-of-fit": lambda: made("fit").goodness_of_fit(replications=19),
    "overdispersion": lambda: mi.overdispersion_test(mi.datasets.rat_litters(), replications=19),
    "plan": lambda: mi.plan(TRUTH, trials=10, n=100),
    "classifier": _classifier,
    "error-rate": lambda: made("classifier").error_rate(),
    "mean": lambda: mi.infer_mean(mi.datasets.leukaemia(), mi.Exponential()),
    "profile": lambda: made("mean").profile(),
    "posterior": lambda: made("mean").posterior(effective_size=100),
    "sensitivity": lambda: made("mean").sensitivity(),
    "influence": lambda: made("mean").influence(),
    "survival": lambda: made("mean").survival(),
    "gamma": lambda: mi.Gamma(2).mixed([1, 5]),
    "normal": lambda: mi.Normal(2).mixed([1, 5]),
    "binomial": lambda: mi.Binomial(9).mixed([1, 5]),
    "negative-binomial": lambda: mi.NegativeBinomial(2).mixed([1, 5]),
    "mixing-weights": lambda: mi.mixing_weights([[0.9, 0.2], [0.1, 0.8], [0.5, 0.4]]),
    "local-fit": lambda: mi.LocalMixture.fit(mi.datasets.aircondit(), mi.Exponential()),
    "expansion": lambda: mi.expand(**EXPANDED, support=(1, 9), terms=2),
    "hull": lambda: made("expansion").hull(),
    "approximation": lambda: made("expansion").approximation([1, 3]),
    "effective-terms": lambda: mi.effective_terms(**EXPANDED, supports=[(3, 7), (1, 9)]),
    "study": lambda: mi.study(TRUTH, n=40, trials=10, replications=20, intervals=["wald"]),
    "grid": lambda: mi.study(mi.Poisson().mixed([1, 5]), n=[10, 20], replications=5),
    "fits": lambda: mi.fit_many(mi.DirichletMultinomial, [mi.datasets.rat_litters()]),
}


@functools.cache
def made(kind):
    return MAKERS[kind]()


def _state(value):
    """With the cells of a table in one form, however it would be saved."""
    state = value.__getstate__()
    if not isinstance(value, mi.Counts):
        return state
    rows = value.to_sparse()
    cells = {"cells_in_row": np.diff(rows.indptr), "columns": rows.indices, "values": rows.data}
    return {"width": None, **cells} | state | cells


def parts(item):
    """`item`, and all that it holds at any depth."""
    yield item
    inside = _state(item) if isinstance(item, Value) else item
    if isinstance(inside, dict | tuple):
        for part in inside.values() if isinstance(inside, dict) else inside:
            yield from parts(part)


def figures(value):
    """Each plain field as it is, and each other as a sum in which every number's place counts."""

    def figure(field):
        if field is None or isinstance(field, str | int):
            return field
        cells = [np.ravel(p) for p in parts(field) if isinstance(p, int | float | np.ndarray)]
        numbers = np.nan_to_num(np.concatenate([[], *cells]), posinf=2, neginf=-2)
        return float(numbers @ np.sqrt(np.arange(1, len(numbers) + 1)))

    return {name: figure(field) for name, field in _state(value).items()}


def write_missing():
    FOLDER.mkdir(exist_ok=True)
    known = json.loads(FIGURES.read_text()) if FIGURES.exists() else {}
    for kind in MAKERS:
        if not (path := FOLDER / f"{kind}.mixinfer").exists():
            mi.io.save(made(kind), path)
            known[kind] = figures(made(kind))
            print(f"Wrote {path}")
    lines = (f"{json.dumps(kind)}: {json.dumps(known[kind])}" for kind in MAKERS)
    FIGURES.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_missing()
