"""Files as people really save them give the clean file's table, or name the cause."""

import gzip
import io

import numpy as np
import pytest

import mixinfer as mi

pytestmark = pytest.mark.usefixtures("either_parser")

VALUES = [[4, 0, 7], [1, 9, 2], [6, 3, 3], [0, 5, 1], [8, 2, 0], [3, 3, 9], [2, 7, 4], [5, 1, 6]]
VALUES += [[7, 7, 1], [1, 0, 3]]
HEADER = "plot name,oak,ash,elm"
ROWS = [f"p{i},{a},{b},{c}" for i, (a, b, c) in enumerate(VALUES)]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


def lines(*parts):
    return "\n".join(parts) + "\n"


def each_line(change):
    return lines(*map(change, CLEAN.splitlines()))


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace("plot name", '"plot name"').replace(",", "   "),
    "spaces round cells": CLEAN.replace(",", " , "),
    "all quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "title": lines("Trees of the north wood", "", HEADER, *ROWS),
    "padded title": lines("Trees,,,", "Counted,2024,,", ",,,", HEADER, *ROWS),
    "title with commas": lines("Trees, by plot; spring", HEADER, *ROWS).replace(",", ";"),
    "comments": lines("# made, checked, signed, sent", "# 2024", HEADER, *ROWS),
    "sep line": lines("sep=;", CLEAN.replace(",", ";")),
    "code fence": lines("```csv", HEADER, *ROWS, "```"),
    "names of groups above": lines(",Trees,,", HEADER, *ROWS),
    "empty rows": lines(HEADER, "", *ROWS[:8], "", ",,,", *ROWS[8:], "", ""),
    "row of spaces": lines(HEADER, *ROWS[:8], "   ", *ROWS[8:]),
    "empty columns": each_line(lambda line: f",{line},,"),
    "trailing separator in the data": lines(HEADER, *(f"{row}," for row in ROWS)),
    "row names as R writes them": lines("oak,ash,elm", *ROWS),
    "unnamed row names": lines(",oak,ash,elm", *ROWS),
    "total row": lines(HEADER, *ROWS, "TOTAL,37,37,36"),
    "total row without a label": lines(HEADER, *ROWS, ",37,37,36"),
    "total row on top": lines(HEADER, "Total,37,37,36", *ROWS),
    "subtotals": lines(HEADER, *ROWS[:2], "Subtotal,5,9,9", *ROWS[2:], "Mean,3.7,3.7,3.6"),
    "footnote": lines(HEADER, *ROWS, "", "Source: the spring survey"),
    "whole numbers with a point": lines(HEADER, *(f"{row}.0" for row in ROWS)),
    "one late point": lines(HEADER, *ROWS[:-1], ROWS[-1] + ".0"),
    "decimal commas": lines(HEADER, *(f"{r}.00" for r in ROWS)).replace(",", ";").replace(".", ","),
    "remarks": lines(HEADER + ",remarks", *(f'{row},"seen, twice\nor so"' for row in ROWS)),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAME)
def test_gives_the_clean_table(file, form):
    counts = mi.read_counts(file(SAME[form]))
    assert counts.values.tolist() == VALUES
    assert counts.categories == ("oak", "ash", "elm")
    assert counts.labels == tuple(f"p{i}" for i in range(10))


def with_cell(cell, row=8):
    return lines(HEADER, *ROWS[:row], f"p{row},7,{cell},1", *ROWS[row + 1 :])


REFUSED = {
    "word": (with_cell("about 7"), r'row 10, column "ash": "about 7" is not a number'),
    "word in the first row": (with_cell("x", row=0), r'row 2, column "ash": "x" is not a number'),
    "empty cell": (with_cell(""), r'row 10, column "ash": the cell is empty'),
    "missing": (with_cell("NA"), r'row 10, column "ash": "NA" is not a number'),
    "infinite": (with_cell("inf"), r'row 10, column "ash": "inf" is not a number'),
    "underscore": (with_cell("1_0"), r'row 10, column "ash": "1_0" is not a number'),
    "hexadecimal": (with_cell("0x10", row=0), r'row 2, column "ash": "0x10" is not a number'),
    "negative": (with_cell("-7"), r'row 10, column "ash": -7 is not a count'),
    "fraction": (with_cell("0.5"), r'row 10, column "ash": 0.5 is not a count'),
    "huge": (with_cell("5000000000"), r'row 10, column "ash": 5000000000 is past the limit'),
    "thousand or one": (with_cell('"1,000"'), r"could be 1000 or 1\b.*decimal"),
    "row number counts empty rows": ("\n\n" + with_cell("x").replace("\np7", "\n\np7"), "row 13,"),
    "short row": (CLEAN + "p10,3\n", r'row 12, column "ash": the cell is empty'),
    "long row": (CLEAN + "p10,3,4,5,6\n", "row 12 has 5 cells but the table has 4 columns"),
    "unclosed quote": (CLEAN.replace("p8", '"p8'), "line 10: a quotation mark"),
    "units": (lines(HEADER, ",(n),(n),(n)", *ROWS), "row 2, .* Delete it if it gives units"),
    "repeated header": (CLEAN + CLEAN, "row 12, .* the header is repeated"),
    "repeated name": (CLEAN.replace("elm", "oak"), 'more than one column named "oak"'),
    "only a header": (HEADER, "no data below its header"),
    "empty": ("\n \n", "is empty"),
    "another encoding": (CLEAN.replace("p9", "é").encode("cp1252"), "not utf-8 text.*encoding="),
    "utf-16": (CLEAN.encode("utf-16"), "not utf-8 text"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
    "numbers that may be names": (lines("1,2,3,4", "7,0,2,9", "3,3,1,0"), "header=1.*header=0"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_names_the_cause(file, form):
    contents, message = REFUSED[form]
    with pytest.raises(mi.InvalidInput, match=message):
        mi.read_counts(file(contents))


def test_an_unclosed_quote_in_the_last_column_loses_no_rows(file):
    rows = [f"{row},ok" for row in ROWS]
    rows[8] = rows[8].replace("ok", '"ok')
    with pytest.raises(mi.InvalidInput, match="line 10: a quotation mark"):
        mi.read_counts(file(lines(HEADER + ",note", *rows)))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(file, encoding):
    path = file(CLEAN.replace("oak", "chêne").encode(encoding))
    assert mi.read_counts(path, encoding=encoding).categories[0] == "chêne"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('a,b\n"1,200",5\n"2,000,000",7\n', {}),
        ("a;b\n1.200;5\n2.000.000;7\n", {}),
        ("a;b\n1 200;5\n2\u202f000\u202f000;7\n", {}),
        ("a;b\n1.200;5\n2000000;7\n", {"decimal": ","}),
        ('a,b\n"1,200",5\n2000000,7\n', {"decimal": "."}),
    ],
)
def test_thousands(file, text, options):
    assert mi.read_counts(file(text), **options).values.tolist() == [[1200, 5], [2_000_000, 7]]


def test_a_point_between_semicolons_may_mark_thousands(file):
    with pytest.raises(mi.InvalidInput, match=r"could be 1000 or 1\b"):
        mi.read_counts(file("a;b\n1.000;5\n20;7\n"))


def test_no_header(file):
    counts = mi.read_counts(file(lines(*(row[3:] for row in ROWS))))
    assert (counts.values.tolist(), counts.categories) == (VALUES, None)
    assert "no header" in counts.source


def test_a_bad_first_row_without_a_header_is_not_lost(file):
    with pytest.raises(mi.InvalidInput, match=r"row 1, column \"V2\""):
        mi.read_counts(file(lines("4,,", *(row[3:] for row in ROWS))))


def test_numbers_as_names(file):
    path = file(lines("1,2,3", "7,0,2", "3,3,1"))
    assert mi.read_counts(path, header=1).categories == ("1", "2", "3")
    assert len(mi.read_counts(path, header=0)) == 3
    assert mi.read_counts(file("id,1,2\na,7,0\nb,3,3\n")).categories == ("1", "2")


def test_what_numpy_writes(tmp_path):
    np.savetxt(tmp_path / "a.txt", VALUES)
    np.savetxt(tmp_path / "b.txt", VALUES, delimiter=",", header="oak,ash,elm")
    assert mi.read_counts(tmp_path / "a.txt").values.tolist() == VALUES
    assert mi.read_counts(tmp_path / "b.txt").categories == ("oak", "ash", "elm")


def test_identifiers_keep_their_zeros(file):
    assert mi.read_counts(file("id,a,b\n007,3,4\n010,5,1\n")).labels == ("007", "010")


def test_open_files():
    for stream in (io.StringIO(CLEAN), io.BytesIO(gzip.compress(CLEAN.encode()))):
        assert mi.read_counts(stream).values.tolist() == VALUES


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_past_the_limit(file, monkeypatch, pack):
    monkeypatch.setattr("mixinfer.io.sources.MAX_FILE_BYTES", 1000)
    with pytest.raises(mi.LimitExceeded, match="past the limit"):
        mi.read_counts(file(pack(CLEAN.encode() * 20)))


def test_any_damage_is_read_or_refused(file):
    rng = np.random.default_rng(1)
    refused = 0
    for _ in range(300):
        text = list(CLEAN[: rng.integers(1, 2 * len(CLEAN))])
        for place in rng.integers(len(text), size=rng.integers(1, 8)):
            text[place] = rng.choice([*',;"\n\r\t #-.e0x\0é', "", "Total", "nan", "1e999"])
        try:
            mi.read_counts(file("".join(text)))
        except mi.InvalidInput:
            refused += 1
    assert 0 < refused < 300


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("late", [65_535, 65_536, 2**32 - 1])
def test_a_large_count_far_below_small_ones(file, either_parser, separator, late):
    values = np.random.default_rng(0).poisson(200, (30, 3))
    values[25, :2] = late
    lines = [separator.join(map(str, row)) for row in ["abc", *values]]
    assert mi.read_counts(file("\n".join(lines))).values.tolist() == values.tolist()


def test_a_table_predicts_the_same_before_and_after_its_rows_are_merged(tmp_path):
    (tmp_path / "new.csv").write_text("b,a\n1,5\n4,0\n1,5\n")
    counts = mi.read_counts(tmp_path / "new.csv")
    for names, rows in (("ba", [[1, 5], [4, 0], [1, 5]]), ("ab", [[5, 1], [0, 4], [5, 1]])):
        model = mi.BinomialMixture([0.2, 0.7], [0.5, 0.5], categories=names)
        assert model.logpmf(counts).tolist() == model.logpmf(rows).tolist()
        assert counts.n_clusters == 3
        assert model.logpmf(counts).tolist() == model.logpmf(rows).tolist()
