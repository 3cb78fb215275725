"""Names that stay in PyArrow's memory behave as a tuple of strings would."""

import csv
import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mixinfer as mi
from mixinfer._arrow import Texts, to_arrow, to_numpy
from mixinfer.cli import main

ROWS = 25_000
VALUES = np.random.default_rng(0).poisson(6, (ROWS, 3))
WRITTEN = [" =1+1 ", "e\u0301", "a,b", 'say "so"', "", *(f"site {row}" for row in range(5, ROWS))]
NAMES = ("=1+1", "é", *WRITTEN[2:])
COLUMNS = {"site": WRITTEN, **dict(zip("abc", VALUES.T, strict=True))}


@pytest.fixture
def path(tmp_path):
    pl.DataFrame(COLUMNS).write_csv(tmp_path / "long.csv")
    return tmp_path / "long.csv"


def test_names_survive_each_step(path, tmp_path):
    counts = mi.read_counts(path)
    fit = mi.DirichletMultinomial.fit(counts)
    fit.save(tmp_path / "fit")
    copies = [mi.load(tmp_path / "fit").counts, pickle.loads(pickle.dumps(counts))]
    copies += [counts.matched_to(("c", "a", "b")), counts.with_frequencies(np.full(ROWS, 2))]
    for table in (counts, *copies):
        assert "labels" not in vars(table)
        assert table.labels == NAMES


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_a_frame_gives_the_same_names(frame):
    counts = mi.Counts(frame({**COLUMNS, "site": [name or None for name in WRITTEN]}))
    assert isinstance(counts._labels, Texts) or frame is pd.DataFrame
    assert counts.labels == NAMES


def test_numbers_as_names_do_not_follow_their_frame():
    numbers = np.array([70, 8, 900])
    counts = mi.Counts(pd.DataFrame({"id": numbers, "a": [3, 0, 5], "b": [1, 4, 4]}, copy=False))
    numbers[0] = 1
    assert counts.labels == ("70", "8", "900")


def test_groups_keep_their_own_names(file):
    frame = pl.DataFrame({**COLUMNS, "area": ["north", "south"] * (ROWS // 2)})
    groups = mi.io.read_count_groups(file(frame.write_csv()), group="area")
    assert (groups["north"].labels, groups["south"].labels) == (NAMES[::2], NAMES[1::2])


@pytest.mark.parametrize("name", ["Subtotal", " TOTAL "])
def test_a_subtotal_far_down_is_skipped(path, name):
    lines = path.read_text().splitlines()
    lines.insert(9001, ",".join([name, *map(str, VALUES[:9000].sum(axis=0))]))
    path.write_text("\n".join(lines))
    counts = mi.read_counts(path)
    assert (counts.labels, counts.values.tolist()) == (NAMES, VALUES.tolist())


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("separator", ", ")
def test_a_footnote_keeps_a_long_file_in_arrow(file, ending, separator):
    rows = [("site", *"abc"), *((f"s{row}", *cells) for row, cells in enumerate(VALUES))]
    lines = [*(separator.join(map(str, row)) for row in rows), "", "#end", "", ""]
    counts = mi.read_counts(file(ending.join(lines)))
    assert isinstance(counts._labels, Texts)
    assert (counts.labels[-1], counts.values.tolist()) == (f"s{ROWS - 1}", VALUES.tolist())
    assert f'Skipped row {ROWS + 3}, "#end"' in counts.source


def test_a_bad_cell_far_down_is_named(path):
    path.write_text(path.read_text() + " , ,,\nlast,3,x,4\n")
    with pytest.raises(mi.InvalidInput, match=f'row {ROWS + 3}, column "b": "x" is not a number'):
        mi.read_counts(path)


def test_predict_writes_every_name_as_text(path, tmp_path, capsys):
    fit = mi.MultinomialMixture.fit(mi.read_counts(path), components=1)
    fit.save(tmp_path / "fit")
    assert main(["predict", str(tmp_path / "fit"), str(path)]) == 0
    names = [row[0] for row in csv.reader(io.StringIO(capsys.readouterr().out))]
    assert names == ["row", "'=1+1", *WRITTEN[1:]]


def test_pandas_is_not_imported(path):
    code = (
        "import sys; from mixinfer.cli import main\n"
        "assert main(['fit', 'long.csv', '--components', '1', '--save', 'fit']) == 0\n"
        "assert main(['predict', 'fit', 'long.csv']) == 0\n"
        "assert 'pandas' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=path.parent, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_numbers_pass_to_arrow_and_back():
    values = np.where(np.arange(30) % 7, np.arange(30) / 3, np.nan)
    array = to_arrow(values[::-1])
    assert array.to_pylist() == [None if np.isnan(value) else value for value in values[::-1]]
    np.testing.assert_array_equal(to_numpy(array[11:]), values[::-1][11:])
