import contextlib
import dataclasses
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import mixinfer as mi
from mixinfer._values import Value
from mixinfer.io import saved

SAMPLES = Path(__file__).with_name("version_1")

TRUTH = mi.BinomialMixture([0.2, 0.7], [0.6, 0.4])
MAKERS = {
    "fit": lambda: mi.MultinomialMixture.fit(mi.datasets.alleles(), components=2),
    "selection": lambda: mi.select(None, mi.datasets.saxony(), components=[1, 2]),
    "mean": lambda: mi.infer_mean(mi.datasets.leukaemia(), mi.Exponential()),
    "study": lambda: mi.study(TRUTH, n=40, trials=10, replications=20, intervals=["wald"]),
    "counts": mi.datasets.betablocker,
    "model": lambda: mi.DirichletMultinomial([0.2, 0.8], 0.3),
}
OTHER_RESULTS = {
    "intervals": lambda: MAKERS["fit"]().conf_int(),
    "region": lambda: MAKERS["fit"]().confidence_region(),
    "test": lambda: mi.overdispersion_test(mi.datasets.rat_litters()),
    "classifier": lambda: mi.classify(mi.datasets.betablocker(), ["a"] * 22 + ["b"] * 22),
    "posterior": lambda: MAKERS["mean"]().posterior(),
    "sensitivity": lambda: MAKERS["mean"]().sensitivity(),
    "local fit": lambda: mi.LocalMixture.fit(mi.datasets.aircondit(), mi.Exponential()),
    "expansion": lambda: mi.expand(mi.Exponential(), 5, support=(1, 9), x=[1, 2, 4, 8, 16]),
    "grid": lambda: mi.study(mi.Poisson().mixed([1, 5]), n=[10, 20], replications=5),
}
ERRORS = (mi.InvalidInput, mi.LimitExceeded, mi.NotIdentified, mi.NotConverged)


def assert_same(a, b):
    if isinstance(a, Value):
        assert type(a) is type(b)
        a, b = a.__getstate__(), b.__getstate__()
    if isinstance(a, dict):
        assert list(a) == list(b)
        a, b = tuple(a.values()), tuple(b.values())
    if isinstance(a, tuple):
        assert type(b) is tuple
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(a, b, strict=True)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


@pytest.fixture
def path(tmp_path):
    MAKERS["fit"]().save(tmp_path / "fit.mixinfer")
    return tmp_path / "fit.mixinfer"


def edit_manifest(path, old, new):
    contents = members(path)
    assert old.encode() in contents["mixinfer.json"]
    contents["mixinfer.json"] = contents["mixinfer.json"].replace(old.encode(), new.encode())
    return rewrite(path, contents)


@pytest.mark.parametrize("kind", MAKERS | OTHER_RESULTS)
def test_everything_is_restored(tmp_path, kind):
    value = (MAKERS | OTHER_RESULTS)[kind]()
    mi.io.save(value, tmp_path / "x")
    for copy in (mi.load(tmp_path / "x"), pickle.loads(pickle.dumps(value))):
        assert_same(value, copy)
        assert str(copy) == str(value)


def test_fits_that_share_their_data_save_it_once(tmp_path):
    MAKERS["selection"]().save(tmp_path / "x")
    assert len({id(fit.counts) for fit in mi.load(tmp_path / "x").fits}) == 1


def test_no_two_classes_share_a_name():
    for module in saved._modules_with_values():
        __import__(module)
    names = [cls.__name__ for cls in set(saved._descendants(Value)) if saved._is_ours(cls)]
    assert len(names) == len(set(names))


def test_a_failed_save_leaves_the_older_file(path):
    before = path.read_bytes()
    with pytest.raises(mi.InvalidInput, match="a set cannot be saved"):
        dataclasses.replace(mi.load(path), method={"em"}).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"fit\.mixinfer"):
        MAKERS["fit"]().save(tmp_path / "absent" / "fit.mixinfer")


def test_a_newer_file(path):
    with pytest.raises(mi.InvalidInput, match="format 2 by a newer mixinfer"):
        mi.load(edit_manifest(path, '"version": 1', '"version": 2'))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Fit"', '"os.system"', "no class of mixinfer"),
        ('"loglik"', '"_handle": 1, "loglik"', "wrong fields: _handle"),
        ('"converged": true, ', "", "damaged"),
        ('{"object": 0}', '{"object": 9}', "unknown form"),
    ],
)
def test_an_edited_file(path, old, new, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.load(edit_manifest(path, old, new))


def test_nothing_is_unpickled(path):
    stream = io.BytesIO()
    np.save(stream, np.array([{}], dtype=object))
    with pytest.raises(mi.InvalidInput, match="allow_pickle"):
        mi.load(rewrite(path, {**members(path), "arrays/0.npy": stream.getvalue()}))


@pytest.mark.parametrize("contents", [b"", b"a,b\n1,2\n", pickle.dumps(1)])
def test_another_sort_of_file(file, contents):
    with pytest.raises(mi.InvalidInput, match="not saved by mixinfer"):
        mi.load(file(contents))


def test_damaged_bytes_never_change_a_result(path):
    rng = np.random.default_rng(0)
    original, data = mi.load(path), path.read_bytes()
    for attempt in range(400):
        damaged = bytearray(data[: rng.integers(len(data))] if attempt % 8 == 0 else data)
        if damaged:
            damaged[rng.integers(len(damaged))] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        try:
            loaded = mi.load(path)
        except mi.InvalidInput:
            continue
        assert_same(original, loaded)


USES = {
    "fit": lambda fit: (fit.predict(), fit.to_dict(), fit.residuals(), fit.conf_int()),
    "selection": lambda choice: (choice.best.predict(), choice.to_dict()),
    "mean": lambda answer: (answer.profile(), answer.influence(), answer.to_dict()),
    "study": lambda study: (study.to_dict(), study.replication_table()),
}


def with_a_wrong_field(contents, rng):
    manifest = json.loads(contents["mixinfer.json"])
    fields = rng.choice(manifest["objects"])["fields"]
    name = rng.choice(list(fields) or ["extra"])
    if isinstance(fields.get(name), dict) and "array" in fields[name] and rng.random() < 0.8:
        array = np.load(io.BytesIO(contents[fields[name]["array"]]))
        spoilt = array.astype(float)
        spoilt.flat[:: rng.integers(1, 9)] = rng.choice([np.nan, np.inf, -1, 0, 1e300])
        forms = [array[:-1], array[:0], array[::-1], np.tile(array, 2), array * 99, array[None]]
        stream = io.BytesIO()
        np.save(stream, [*forms, spoilt, spoilt][rng.integers(8)])
        return {**contents, fields[name]["array"]: stream.getvalue()}
    wrong = [None, -1, 0, 1, 7, 2**40, 0.5, "x", [], [1], {"float": "nan"}, {"object": 0}]
    fields[name] = wrong[rng.integers(len(wrong))]
    return {**contents, "mixinfer.json": json.dumps(manifest)}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", USES)
def test_wrong_fields_never_crash_the_core(tmp_path, kind):
    """Such a file has valid checksums, so it may load; using it may then raise, but no more."""
    rng = np.random.default_rng(0)
    MAKERS[kind]().save(tmp_path / "x")
    contents = members(tmp_path / "x")
    refused = 0
    for _ in range(150):
        try:
            result = mi.load(rewrite(tmp_path / "x", with_a_wrong_field(contents, rng)))
        except mi.InvalidInput:
            refused += 1
            continue
        with contextlib.suppress(*ERRORS, TypeError, ValueError, AttributeError, LookupError):
            USES[kind](result)
    assert refused > 20
