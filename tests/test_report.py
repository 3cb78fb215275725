import csv
import io
import json

import numpy as np
import pytest

from mixinfer.report import Summary, Table, number, strict_json


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (0.5, "0.5000"), (-12.3456, "-12.35"), (123456.7, "123457"), (1e-7, "1e-07")],
)
def test_numbers_keep_four_digits(value, text):
    assert number(value) == text


def test_text_is_aligned_left_and_numbers_right():
    table = Table({"name": ["a", "long"], "n": np.array([5, 120]), "p": [0.5, np.nan]})
    assert str(table).splitlines() == ["name    n       p", "a       5  0.5000", "long  120"]


def test_wide_characters_keep_the_columns_in_line():
    assert str(Table({"name": ["松", "oak"], "n": [1, 2]})).splitlines()[1] == "松    1"


def test_a_name_cannot_steer_a_terminal():
    name = "\x1b[31mred\nline"
    text = str(Summary(name, {name: name}, [Table({name: [name]}, name)], [name]))
    assert "\x1b" not in text
    assert text.count(r"\x1b[31mred\nline") == 7


def test_a_name_stays_text_in_a_notebook():
    name = "<b>$x$ & y"
    page = Summary(name, {name: name}, [Table({name: [name]}, name)], [name])._repr_html_()
    assert "<b>" not in page
    assert page.count("&lt;b&gt;$x$ &amp; y") == 7
    assert "mathjax_ignore" in page


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@SUM(A1)", " =a", "\t=a", "\r=a"])
def test_a_name_cannot_become_a_formula(name):
    text = Table({name: [name], "x": [-1.5]}).to_csv()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [
        [f"'{name}", "x"],
        [f"'{name}", "-1.5"],
    ]


def test_csv_keeps_every_digit_and_leaves_a_missing_number_empty():
    text = Table({"name": ["a,b", "c"], "x": np.array([1 / 3, np.nan])}).to_csv()
    assert text == f'name,x\n"a,b",{1 / 3!r}\nc,\n'


def test_records_and_frames():
    table = Table({"name": ("a", "b"), "x": np.array([1, 2])})
    assert table.records() == [{"name": "a", "x": 1}, {"name": "b", "x": 2}]
    assert table.to_frame().to_dict("records") == table.records()


def test_json_is_strict():
    figures = {"a": np.array([1, np.nan]), "b": (np.float32(0.5), -np.inf), 3: np.bool_(True)}
    text = strict_json(figures)
    assert json.loads(text, parse_constant=pytest.fail) == {
        "a": [1, None],
        "b": [0.5, None],
        "3": True,
    }


def test_a_long_table_is_written_as_a_short_one_is(monkeypatch):
    columns = {
        "name": ["=1+1", 'say "a,b"', "two\nlines", "é"],
        "count": np.array([1, -2, 3, 4]),
        "share": np.array([0.1, np.nan, -1 / 3, 2.5e-300]),
        "flag": np.array([True, False, True, True]),
    }
    for more in ({}, {"mixed": [1, "@x", None, 2.5]}):
        table = Table(columns | more)
        monkeypatch.setattr("mixinfer._csv._BLOCK_ROWS", 5)
        short = list(csv.reader(io.StringIO(table.to_csv())))
        monkeypatch.setattr("mixinfer._csv._BLOCK_ROWS", 3)
        assert list(csv.reader(io.StringIO(table.to_csv()))) == short
