"""Which columns are categories."""

import numpy as np
import pandas as pd
import pytest

import mixinfer as mi
from shared_data import data_file

A = [3, 9, 0, 4, 7, 1, 8, 2, 6, 5, 3, 12]
B = [5, 2, 6, 1, 7, 9, 0, 4, 3, 8, 8, 2]
ROW_NUMBERS = list(range(1, 13))
TOTALS = [a + b for a, b in zip(A, B, strict=True)]
SCATTERED = [412, 77, 305, 918, 150, 633, 29, 780, 264, 541, 96, 857]


@pytest.fixture
def table(file):
    def write(**columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        return file("\n".join(",".join(map(str, row)) for row in rows))

    return write


@pytest.mark.parametrize(
    ("name", "values", "said"),
    [
        ("k", ROW_NUMBERS, "named by k"),
        ("k", ROW_NUMBERS[:7] + ROW_NUMBERS[:5], "k (identifier)"),
        ("k", [104, 109, 101, 112, 106, 103, 111, 108, 102, 110, 105, 107], "named by k"),
        ("PatientID", SCATTERED, "named by PatientID"),
        ("Sample No.", SCATTERED, "named by Sample No."),
        ("group", [1] * 5 + [2] * 7, "group (identifier)"),
        ("both", TOTALS, "both (the total of the others)"),
        ("colour", ["red", "blue"] * 6, "colour (text)"),
        ("when", ["2024-01-02"] * 12, "when (text)"),
        ("spare", [""] * 12, "spare (empty)"),
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_what_is_surely_no_category_is_left_out_and_named(table, name, values, said, first):
    columns = {name: values, "a": A, "b": B} if first else {"a": A, "b": B, name: values}
    counts = mi.read_counts(table(**columns))
    assert counts.categories == ("a", "b")
    assert counts.values.T.tolist() == [A, B]
    assert said in counts.source


@pytest.mark.parametrize(
    ("name", "values", "remedy"),
    [
        ("year", [2020, 2023, 2021] * 4, "group='year'"),
        ("age", SCATTERED, "ignore='age'"),
        ("Length", SCATTERED, "ignore='Length'"),
        ("total", [total + 2 for total in TOTALS], "trials='total'"),
        ("both", [TOTALS[0] + 1, *TOTALS[1:]], "sum of the others in most rows"),
        ("asked", [20] * 12, "trials='asked'"),
        ("k", list(range(12)), "ignore='k'"),
        ("weight", SCATTERED, "frequencies='weight'"),
    ],
)
def test_what_is_doubtful_is_refused_until_an_option_settles_it(table, name, values, remedy):
    path = table(a=A, b=B, **{name: values})
    with pytest.raises(mi.InvalidInput, match=f'"{name}" may not be a category') as error:
        mi.read_counts(path)
    assert remedy in str(error.value)
    assert mi.read_counts(path, ignore=name).categories == ("a", "b")
    assert mi.read_counts(path, columns=["a", "b", name]).categories == ("a", "b", name)


def test_a_column_outside_equal_totals_is_doubtful(table):
    path = table(a=A, b=[12 - a for a in A], w=SCATTERED)
    with pytest.raises(mi.InvalidInput, match="frequencies='w'"):
        mi.read_counts(path)
    assert mi.read_counts(path, frequencies="W").frequencies.tolist() == SCATTERED


def test_a_frequency_table(table):
    tally = [4, 19, 40, 22, 5]
    path = table(boys=range(5), girls=range(4, -1, -1), size=[4] * 5, families=tally)
    counts = mi.read_counts(path)
    assert (counts.categories, counts.frequencies.tolist()) == (("boys", "girls"), tally)
    assert "Frequencies from families" in counts.source

    path = table(boys=range(5), families=tally)
    with pytest.raises(mi.InvalidInput, match="frequencies='families' with trials="):
        mi.read_counts(path)
    same = mi.read_counts(path, frequencies="families", trials=4)
    assert same.values.tolist() == counts.values.tolist()


@pytest.mark.parametrize(("slip", "message"), [("?", "row 2"), (1, "may not be a category")])
def test_a_slip_does_not_turn_outcomes_into_identifiers(table, slip, message):
    path = table(boys=[slip, *range(1, 12)], girls=range(11, -1, -1), families=SCATTERED)
    with pytest.raises(mi.InvalidInput, match=message):
        mi.read_counts(path)


def test_successes_and_trials(table):
    counts = mi.read_counts(table(dead=A, litter_size=TOTALS))
    assert counts.categories == ("dead", "not dead")
    assert counts.values.T.tolist() == [A, B]
    with pytest.raises(mi.InvalidInput, match=r'row 3, column "dead": 9 is more than the 8 trials'):
        mi.read_counts(table(dead=A), trials=8)


def test_trials_that_only_their_values_reveal(table):
    with pytest.raises(mi.InvalidInput, match="trials='pups'"):
        mi.read_counts(table(dead=A, pups=[max(a, b) for a, b in zip(A, B, strict=True)]))
    assert "trials='pups'" in mi.read_counts(table(dead=A, pups=TOTALS)).source


def test_a_covariate_beside_trials_is_not_a_second_sort_of_success(table):
    path = table(dead=A, litter_size=TOTALS, diet=[0, 1] * 6)
    with pytest.raises(mi.InvalidInput, match="trials='litter_size'"):
        mi.read_counts(path)
    with pytest.raises(mi.InvalidInput, match="columns='dead'"):
        mi.read_counts(path, trials="litter_size")
    assert mi.read_counts(path, trials="litter_size", columns="dead").values.T.tolist() == [A, B]


def test_ordinary_tables_are_taken_whole(table):
    rng = np.random.default_rng(0)
    for _ in range(400):
        rows, width = rng.choice([2, 5, 12, 40]), rng.choice([2, 3, 6, 30])
        probs = rng.dirichlet(np.full(width, rng.choice([0.5, 5])), size=rows)
        trials = rng.choice([3, 20, 500]) + rng.integers(10, size=rows) * rng.integers(2)
        values = rng.multinomial(trials, probs)
        counts = mi.read_counts(table(**{f"c{j}": c for j, c in enumerate(values.T)}))
        assert counts.values.tolist() == values.tolist(), counts.source


@pytest.mark.parametrize(
    "values", [[[3, 7]] * 10, [[10, 0], [0, 10]] * 6, [[k, 9 - k] for k in range(10)]]
)
def test_regular_tables_are_taken_whole(table, values):
    yes, no = zip(*values, strict=True)
    assert mi.read_counts(table(yes=yes, no=no)).values.tolist() == values


def test_words_that_look_like_roles_stay_words(table):
    rng = np.random.default_rng(0)
    words = ["age", "id", "total", *(f"w{j}" for j in range(40)), "frequency", "year"]
    assert mi.read_counts(table(**{w: rng.poisson(0.7, 30) for w in words})).shape == (30, 45)


def test_choosing_columns(table):
    path = table(name=[f"r{i}" for i in range(12)], A=A, b=B, c=SCATTERED)
    for columns in (["a", "B"], "A,b", "A:b"):
        counts = mi.read_counts(path, columns=columns)
        assert (counts.categories, counts.labels[0]) == (("A", "b"), "r0")
    with pytest.raises(mi.InvalidInput, match=r'no column "nmae".*Did you mean "name"'):
        mi.read_counts(path, labels="nmae")


def test_samples_in_columns(table):
    path = table(genus=["x", "y", "y"], s1=[1, 0, 4], s2=[7, 2, 2])
    for source in (path, pd.read_csv(path, index_col=0)):
        with pytest.raises(mi.InvalidInput, match="transpose=True if each column is a sample"):
            mi.read_counts(source)
        assert mi.read_counts(source, columns=["s1", "s2"]).shape == (3, 2)
    counts = mi.read_counts(path, transpose=True)
    assert counts.values.tolist() == [[1, 0, 4], [7, 2, 2]]
    assert (counts.categories, counts.labels) == (("x", "y", "y (2)"), ("s1", "s2"))
    assert "2 columns as clusters" in counts.source


def test_long_format(table):
    path = table(
        site=list("uuvvu"), bird=["wren", "jay", "jay", "owl", "jay"], seen=[2, 1, 5, 3, 6]
    )
    with pytest.raises(mi.InvalidInput, match=r"long=\['site', 'bird', 'seen'\]"):
        mi.read_counts(path)
    counts = mi.read_counts(path, long=("site", "bird", "seen"))
    assert counts.values.tolist() == [[2, 7, 0], [0, 5, 3]]
    assert (counts.categories, counts.labels) == (("wren", "jay", "owl"), ("u", "v"))
    assert "Added up 1 repeat" in counts.source
    assert mi.read_counts(path, long="site,bird").values.tolist() == [[1, 2, 0], [0, 1, 1]]


@pytest.mark.parametrize("other", ["Blue jay", "blue jay.", "blue  jay", "ｂlue jay"])
def test_two_spellings_of_a_name_do_not_split_it(table, other):
    path = table(site=list("uuv"), bird=["blue jay", other, "owl"], a=[1, 5, 2], b=[4, 0, 9])
    message = 'row 3, column "bird": .* another spelling of "blue jay".*exact_names=True'
    with pytest.raises(mi.InvalidInput, match=message):
        mi.read_counts(path, long="site,bird")
    with pytest.raises(mi.InvalidInput, match=message):
        mi.io.read_count_groups(path, group="bird")
    assert mi.read_counts(path, long="site,bird", exact_names=True).shape == (2, 3)


def test_groups(table):
    groups = mi.io.read_count_groups(table(arm=["x", "y"] * 6, a=A, b=B), group="arm")
    assert list(groups) == ["x", "y"]
    assert groups["y"].values.T.tolist() == [A[1::2], B[1::2]]


def test_groups_in_long_format_keep_their_clusters_apart(table):
    path = table(arm=list("xxyy"), cage=[1] * 4, fate=["dead", "alive"] * 2, mice=[1, 2, 3, 4])
    groups = mi.io.read_count_groups(path, group="arm", long="cage,fate,mice")
    assert [counts.values.tolist() for counts in groups.values()] == [[[1, 2]], [[3, 4]]]


@pytest.mark.parametrize(
    ("name", "example"),
    [(name, getattr(mi.datasets, name)) for name in ("saxony", "rat_litters", "betablocker")],
)
def test_real_files_need_no_option(name, example):
    counts = mi.read_counts(data_file(f"{name}.csv"))
    assert counts.values.tolist() == example().values.tolist()
    assert counts.frequencies.tolist() == example().frequencies.tolist()


def test_real_files_with_other_columns():
    assert mi.read_counts(data_file("housing.csv")).categories == ("US", "S", "VS")
    assert mi.read_counts(data_file("twins.csv"), transpose=True).shape == (278, 130)


def test_names_that_differ_by_an_invisible_character(file):
    with pytest.raises(mi.InvalidInput, match=r"A\\u200b.*another spelling"):
        mi.read_counts(file("s,t\nA,x\nA\u200b,y\nB,x\n"), long="s,t")
