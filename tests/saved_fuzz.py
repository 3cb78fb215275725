"""Saved files with a wrong field and right checksums, as a faulty writer might leave them.

`python tests/saved_fuzz.py 400 20000` tries that range of seeds; the main suite tries those below.
"""

import collections
import contextlib
import functools
import io
import json
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np

import mixinfer as mi
from mixinfer.io import saved
from saved_samples import MAKERS, made

MANIFEST = "mixinfer.json"
ERRORS = (mi.InvalidInput, mi.LimitExceeded, mi.NotIdentified, mi.NotConverged)
WRONG_NUMBERS = [-1, 0, 1, 7, 0.5, 2**31 - 1, 2**40, 2**70, 1e300, {"float": "nan"}]
WRONG_FIELDS = [*WRONG_NUMBERS, None, True, "", "x", [], [1], ["x"], {"dict": []}]

# Beyond printing: what leads back into the core.
USES = {
    "named-rows": lambda counts: counts.labels,
    "fit": lambda fit: (fit.predict(), fit.residuals(), fit.conf_int(), fit.histogram()),
    "selection": lambda choice: choice.best.predict(),
    "counts": lambda counts: (counts.to_sparse(), counts.trials),
    "classifier": lambda rule: rule.predict(mi.datasets.betablocker()),
    "mean": lambda answer: (answer.profile(), answer.influence()),
    "expansion": lambda basis: basis.functions([1, 2]),
    "local-fit": lambda fit: fit.model.pdf([1, 2]),
    "study": lambda study: (study.replication_table(), study.coverage(), study.refit(0)),
}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write(path, contents, *, reseal=True):
    with zipfile.ZipFile(path, "w") as archive:
        for name in contents.keys() - {MANIFEST}:
            archive.writestr(name, contents[name])
        manifest = json.loads(contents[MANIFEST])
        if reseal:
            manifest["checksum"] = saved._checksum(manifest["objects"], archive)
        archive.writestr(MANIFEST, json.dumps(manifest))
    return path


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@functools.cache
def _original(kind):
    with tempfile.TemporaryDirectory() as folder:
        mi.io.save(made(kind), Path(folder, kind))
        return members(Path(folder, kind))


def _pick(options, rng):
    return options[rng.integers(len(options))]


def _wrong_array(array, rng):
    spoilt = array.copy()
    extremes = [np.nan, np.inf, -1, 0, 1e300] if array.dtype.kind == "f" else [0, 99, 2**31 - 1, -1]
    spoilt.flat[:: rng.integers(1, 9)] = np.array(_pick(extremes, rng)).astype(array.dtype)
    rows = np.atleast_1d(array)
    shapes = [rows[:-1], rows[:0], rows[..., :-1], rows[::-1], np.tile(rows, 2), rows[None], rows.T]
    return _pick([*shapes, array.astype(np.int8), array * 0.5, *[spoilt] * 6], rng)


def _spoilt(field, contents, objects, rng):
    """Mostly a value of the right type, which only a check of its meaning can refuse."""
    if rng.random() < 0.15:
        return _pick(WRONG_FIELDS, rng)
    match field:
        case {"array": name}:
            contents[name] = npy(_wrong_array(np.load(io.BytesIO(contents[name])), rng))
            return field
        case {"object": _}:
            return {"object": int(rng.integers(objects))}
        case [*entries] if entries:
            at = rng.integers(len(entries))
            inner = [*field[:at], _spoilt(field[at], contents, objects, rng), *field[at + 1 :]]
            return _pick([field[:-1], field * 2, inner], rng)
    return _pick(WRONG_NUMBERS if isinstance(field, int | float) else WRONG_FIELDS, rng)


def try_one(seed, path):
    """Returns "refused" or "used"; any other end is a fault."""
    rng = np.random.default_rng(seed)
    kind = _pick([*MAKERS, *USES, *USES], rng)
    contents = dict(_original(kind))
    manifest = json.loads(contents[MANIFEST])
    objects = manifest["objects"]
    fields = (objects[-1] if rng.random() < 0.5 else _pick(objects, rng))["fields"]
    name = _pick(list(fields) or ["extra"], rng)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)
        fields[name] = _spoilt(fields.get(name), contents, len(objects), rng)
        try:
            value = mi.load(write(path, {**contents, MANIFEST: json.dumps(manifest)}))
        except mi.InvalidInput:
            return "refused"
        for use in (str, repr, lambda v: getattr(v, "to_dict", dict)(), USES.get(kind, id)):
            with contextlib.suppress(*ERRORS):
                use(value)
    return "used"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(*map(int, sys.argv[1:]))
        print(collections.Counter(try_one(seed, Path(folder, "x")) for seed in seeds))
