import dataclasses
import io
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest

import mixinfer as mi
from mixinfer._values import Value
from mixinfer.io import classes
from saved_fuzz import MANIFEST, members, npy, try_one, write
from saved_samples import MAKERS, made, parts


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


@pytest.fixture
def path(tmp_path):
    made("fit").save(tmp_path / "fit.mixinfer")
    return tmp_path / "fit.mixinfer"


def edit_manifest(path, old, new, **options):
    contents = members(path)
    assert old.encode() in contents[MANIFEST]
    contents[MANIFEST] = contents[MANIFEST].replace(old.encode(), new.encode())
    return write(path, contents, **options)


@pytest.mark.parametrize("kind", MAKERS)
def test_everything_is_restored(tmp_path, kind):
    value = made(kind)
    mi.io.save(value, tmp_path / "x")
    for copy in (mi.load(tmp_path / "x"), pickle.loads(pickle.dumps(value))):
        assert_same(value, copy)
        assert str(copy) == str(value)


def test_every_class_has_an_example():
    seen = {cls for kind in MAKERS for part in parts(made(kind)) for cls in type(part).__mro__}
    assert set(classes.saved_classes().values()) <= seen, "add one to tests/saved_samples.py"


def test_fits_that_share_their_data_save_it_once(tmp_path):
    made("selection").save(tmp_path / "x")
    assert len({id(fit.counts) for fit in mi.load(tmp_path / "x").fits}) == 1


def test_no_two_classes_share_a_name():
    by_name = classes.saved_classes()
    assert set(filter(classes.can_be_saved, classes._descendants(Value))) == set(by_name.values())


def test_a_failed_save_leaves_the_older_file(path):
    before = path.read_bytes()
    with pytest.raises(mi.InvalidInput, match="a set cannot be saved"):
        dataclasses.replace(mi.load(path), method={"em"}).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"fit\.mixinfer"):
        made("fit").save(tmp_path / "absent" / "fit.mixinfer")


def test_a_newer_file(path):
    with pytest.raises(mi.InvalidInput, match="format 2 by a newer mixinfer"):
        mi.load(edit_manifest(path, '"version": 1', '"version": 2'))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Fit"', '"os.system"', "no class of mixinfer"),
        ('"loglik"', '"_handle": 1, "loglik"', "wrong fields: _handle"),
        ('"converged": true, ', "", "damaged"),
        ('"converged": true', '"converged": "yes"', "converged of its Fit has the wrong type"),
        ('"n_categories": 2', '"n_categories": 3', "damaged"),
        ('{"object": 0}', '{"object": 9}', "unknown form"),
    ],
)
def test_an_edited_file(path, old, new, message):
    with pytest.raises(mi.InvalidInput, match=message):
        mi.load(edit_manifest(path, old, new))


def test_a_changed_number_is_noticed(path):
    contents = members(path)
    with pytest.raises(mi.InvalidInput, match="changed after it was saved"):
        mi.load(edit_manifest(path, '"loglik": -', '"loglik": -1', reseal=False))
    with pytest.raises(mi.InvalidInput, match="changed after it was saved"):
        mi.load(write(path, {**contents, "arrays/0.npy": npy(np.ones(6))}, reseal=False))


def test_nothing_is_unpickled(path):
    with pytest.raises(mi.InvalidInput, match="not a plain array"):
        mi.load(write(path, {**members(path), "arrays/0.npy": npy(np.array([{}], dtype=object))}))


def test_a_claimed_size_is_not_allocated(path):
    stream = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
    np.lib.format.write_array_header_1_0(stream, header)
    write(path, {**members(path), "arrays/0.npy": stream.getvalue()})
    tracemalloc.start()
    with pytest.raises(mi.InvalidInput, match="damaged"):
        mi.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**8


def test_a_wild_label_of_a_classifier(tmp_path):
    rule = made("classifier")
    dataclasses.replace(rule, labels=rule.labels * 2**40).save(tmp_path / "x")
    with pytest.raises(mi.InvalidInput, match="not among its classes"):
        mi.load(tmp_path / "x")


def test_lack_of_memory_is_not_called_damage(path, monkeypatch):
    monkeypatch.setattr("mixinfer.io.saved.restored", lambda *_: np.empty(2**58))
    with pytest.raises(MemoryError):
        mi.load(path)


def test_unbounded_compression_is_refused(path):
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("more", b"0")
    with pytest.raises(mi.InvalidInput, match="another way than deflate"):
        mi.load(path)


@pytest.mark.parametrize("contents", [b"", b"a,b\n1,2\n", pickle.dumps(1)])
def test_another_sort_of_file(file, contents):
    with pytest.raises(mi.InvalidInput, match="not saved by mixinfer"):
        mi.load(file(contents))


def test_damaged_bytes_never_change_a_result(path):
    rng = np.random.default_rng(0)
    original, data = mi.load(path), path.read_bytes()
    for attempt in range(250):
        damaged = bytearray(data[: rng.integers(len(data))] if attempt % 8 == 0 else data)
        if damaged:
            damaged[rng.integers(len(damaged))] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        try:
            loaded = mi.load(path)
        except mi.InvalidInput:
            continue
        assert_same(original, loaded)


def test_wrong_fields_give_an_error_or_a_usable_object(tmp_path):
    ends = [try_one(seed, tmp_path / "x") for seed in range(380)]
    assert min(ends.count("refused"), ends.count("used")) > 50
