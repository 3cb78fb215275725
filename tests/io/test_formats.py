"""Workbooks, sparse formats and data frames."""

import datetime
import gzip
import json

import h5py
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse

import mixinfer as mi

VALUES = [[4, 0, 7], [1, 9, 2], [6, 3, 0], [0, 5, 1]]
TAXA, SAMPLES = ("oak", "ash", "elm"), ("s1", "s2", "s3", "s4")
TABLE = [["sample", *TAXA], *([name, *row] for name, row in zip(SAMPLES, VALUES, strict=True))]


def assert_is_the_table(counts):
    assert (counts.values.tolist(), counts.categories, counts.labels) == (VALUES, TAXA, SAMPLES)


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def test_a_workbook_with_notes_a_title_and_a_margin(workbook):
    rows = [["Trees", datetime.date(2024, 5, 1)], [], *([None, *row] for row in TABLE)]
    counts = mi.read_counts(workbook(Notes=[["Counted in spring"]], Data=rows))
    assert_is_the_table(counts)
    assert 'sheet "Data"' in counts.source


def test_a_workbook_with_two_tables(workbook):
    path = workbook(Old=TABLE[:3], New=TABLE)
    with pytest.raises(mi.InvalidInput, match=r"several sheets \(Old, New\).*sheet="):
        mi.read_counts(path)
    assert_is_the_table(mi.read_counts(path, sheet="new"))


def test_a_workbook_names_a_bad_cell_by_its_own_row_number(workbook):
    with pytest.raises(mi.InvalidInput, match=r'row 8, column "ash"'):
        mi.read_counts(workbook(Data=[[], [], *TABLE, ["s5", 1, "#DIV/0!", 2]]))


@pytest.mark.parametrize(
    ("text", "options"),
    [("2,5", {}), ("2.5", {}), ("2,5", {"decimal": ","}), (2.5, {"decimal": ","})],
)
def test_a_typed_number_is_never_read_as_thousands(workbook, text, options):
    cells = [1.234, text, 3.125]
    for source in (workbook(Data=[[c] for c in ["hours", *cells]]), pd.DataFrame({"hours": cells})):
        assert mi.read_sample(source, **options).values.tolist() == [1.234, 2.5, 3.125]


def test_a_damaged_workbook(workbook, file):
    with pytest.raises(mi.InvalidInput, match="not a workbook that can be read"):
        mi.read_counts(file(workbook(Data=TABLE).read_bytes()[:900]))


@pytest.mark.parametrize("matrix", [scipy.sparse.coo_matrix(VALUES), np.array(VALUES)])
def test_matrix_market(tmp_path, file, matrix):
    scipy.io.mmwrite(tmp_path / "m.mtx", matrix)
    packed = file(gzip.compress((tmp_path / "m.mtx").read_bytes()))
    assert mi.read_counts(tmp_path / "m.mtx").values.tolist() == VALUES
    assert mi.read_counts(packed, transpose=True).values.T.tolist() == VALUES


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("2 3 2\n1 1 4\n2 3 0.5\n", "row 2, column 3: 0.5 is not a count"),
        ("2 3 2\n1 1 4\n", "not a valid Matrix Market"),
        ("2 3 1\n1 9 4\n", "not a valid Matrix Market"),
        ("2 3 90000000000\n1 1 4\n", "too short"),
        ("90000000000 3 1\n1 1 4\n", "more than 50,000,000 rows"),
    ],
)
def test_bad_matrix_market(file, body, message):
    with pytest.raises((mi.InvalidInput, mi.LimitExceeded), match=message):
        mi.read_counts(file("%%MatrixMarket matrix coordinate real general\n" + body))


@pytest.mark.parametrize("layout", ["sparse", "dense"])
def test_biom_1(file, layout):
    by_taxon = np.transpose(VALUES)
    cells = [[int(i), int(j), float(by_taxon[i, j])] for i, j in np.argwhere(by_taxon)]
    table = {
        "rows": [{"id": name} for name in TAXA],
        "columns": [{"id": name} for name in SAMPLES],
        "matrix_type": layout,
        "data": cells if layout == "sparse" else by_taxon.tolist(),
    }
    assert_is_the_table(mi.read_counts(file(json.dumps(table))))
    assert mi.read_counts(file(json.dumps(table)), ignore="S2").labels == ("s1", "s3", "s4")
    del table["rows"]
    with pytest.raises(mi.InvalidInput, match="not a valid BIOM file: it has no 'rows'"):
        mi.read_counts(file(json.dumps(table)))


def test_biom_2(tmp_path):
    by_sample = scipy.sparse.csr_matrix(np.array(VALUES, dtype=float))
    with h5py.File(tmp_path / "t.biom", "w") as table:
        table["observation/ids"], table["sample/ids"] = TAXA, SAMPLES
        for part in ("data", "indices", "indptr"):
            table[f"sample/matrix/{part}"] = getattr(by_sample, part)
    assert_is_the_table(mi.read_counts(tmp_path / "t.biom"))
    assert_is_the_table(mi.read_counts(tmp_path / "t.biom", transpose=True))


def test_biom_as_text(file):
    rows = [
        ["#OTU ID", *SAMPLES, "taxonomy"],
        *([t, *map(float, row), "k__A; p__B; c__C"] for t, *row in zip(TAXA, *VALUES, strict=True)),
    ]
    text = "\n".join(["# Constructed from biom file", *("\t".join(map(str, r)) for r in rows)])
    assert_is_the_table(mi.read_counts(file(text)))


COLUMNS = {name: list(cells) for name, *cells in zip(*TABLE, strict=True)}
WITH_TOTAL = {**COLUMNS, "Total": np.sum(VALUES, axis=1)}


@pytest.mark.parametrize("read", [mi.read_counts, mi.Counts])
@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(WITH_TOTAL),
        pd.DataFrame(WITH_TOTAL).convert_dtypes(),
        pd.DataFrame(COLUMNS).set_index("sample"),
        pd.DataFrame(COLUMNS).set_index("sample").astype(pd.SparseDtype(int, 0)),
        pd.DataFrame(COLUMNS).astype(str),
        pl.DataFrame(WITH_TOTAL),
    ],
)
def test_a_frame_follows_the_rules_of_a_file(read, frame):
    assert_is_the_table(read(frame))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_missing_value_in_a_frame(library):
    with pytest.raises(mi.InvalidInput, match=r'row 2, column "ash": the cell is empty'):
        mi.Counts(library.DataFrame({**COLUMNS, "ash": [0, 9, None, 5]}))


def test_a_doubt_about_a_frame_names_the_way_out():
    with pytest.raises(mi.InvalidInput, match=r"(?s)ignore='age'.*read_counts"):
        mi.Counts(pd.DataFrame({**COLUMNS, "age": [31, 58, 44, 29]}))


def test_a_frame_without_names_is_an_array():
    values = [[k, 5, 5 + k] for k in range(1, 10)]
    counts = mi.Counts(pd.DataFrame(values))
    assert (counts.values.tolist(), counts.categories) == (values, None)
